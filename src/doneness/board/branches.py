"""The git work behind `work` and `merge`. Nothing here touches the user's checkout or discards a file."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from doneness.errors import InputError, RefusedError
from doneness.files.removal import remove
from doneness.repo.carried import carried_paths
from doneness.repo.carrier import Carrier
from doneness.repo.git import GitError
from doneness.repo.kinds import Kind, is_cache
from doneness.repo.places import short_name
from doneness.repo.repository import Repository, find_repository
from doneness.repo.snapshot import take_snapshot
from doneness.runners.process import run_process

_NETWORK_SECONDS = 300


class ConflictError(RefusedError):
    """The message lists the paths."""


def work_home(repo: Repository) -> Path:
    """Not in the cache, which may be cleared, and not under `.git`, where agents refuse to write."""
    return user_data_path("doneness") / "work" / short_name(repo.common_dir)


def contains(repo: Repository, commit: str, ancestor: str) -> bool:
    return repo.ask("merge-base", commit, ancestor) == ancestor


def commit_snapshot(repo: Repository, snapshot: str, parents: Sequence[str], message: str, author: str) -> str:
    """A snapshot lives in our own store, so its objects are first copied to the repository's."""
    wanted = "\n".join([snapshot, *(f"^{repo.tree_of(parent)}" for parent in parents), ""]).encode()
    pack = repo.run("pack-objects", "-q", "--revs", "--stdout", "--window=0", env=repo.seeing_snapshots(), stdin=wanted)
    repo.run("unpack-objects", "-q", stdin=pack)
    options = [word for parent in parents for word in ("-p", parent)]
    text = message.replace("\0", " ").encode() + b"\n"
    return repo.run("commit-tree", "--no-gpg-sign", *options, snapshot, env=_as(author), stdin=text).decode().strip()


def _as(author: str) -> dict[str, str]:
    name = author if any(letter.isalnum() for letter in author) else "doneness"
    fields = {"NAME": name, "EMAIL": "doneness@invalid"}
    return {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in fields.items()}


def exchange(repo: Repository, verb: str, remote: str, branch: str) -> str | None:
    """Push or fetch a branch with the user's own git, since ours reaches no network. Gives git's complaint, if any."""
    ref = f"refs/heads/{branch}"
    refspec = f"{ref}:{ref}" if verb == "push" else f"+{ref}:refs/remotes/doneness-team/{branch}"
    done = run_process(["git", verb, "--quiet", "--", remote, refspec], cwd=repo.root, timeout=_NETWORK_SECONDS)
    return None if done.exit_code == 0 else " ".join(done.output.split())[:300] or "it timed out"


class Worktree:
    def __init__(self, repo: Repository, name: str, author: str) -> None:
        self._main, self._author = repo, author
        self._home = work_home(repo) / name.replace("/", "-")
        # Some tests depend on the name of the checkout's folder.
        self.root = self._home / "files" / (repo.common_dir.parent.name or "project")
        # git fails if it lists the worktrees while another one is half made.
        self._listing = FileLock(repo.state_dir / "worktrees.lock")

    @property
    def exists(self) -> bool:
        return (self.root / ".git").is_file()

    @property
    def repo(self) -> Repository:
        found = find_repository(self.root) if self.exists else None
        if found is None or found.common_dir != self._main.common_dir:
            raise InputError(f"{self.root} is no longer a worktree of this repository; move it aside.")
        return found

    def create(self, commit: str) -> None:
        """It appears in its place only when whole, so that a half-made one is never taken for deleted files."""
        unfinished = self._home / "unfinished"
        remove(unfinished)
        self.root.parent.mkdir(parents=True, exist_ok=True)
        if self.root.exists():
            raise InputError(f"{self.root} is in the way of a worktree; move it aside.")
        with self._listing:
            self._main.git("worktree", "add", "-q", "--force", "--force", "--detach", str(unfinished), commit)
            self._main.git("worktree", "move", "--force", str(unfinished), str(self.root))

    def add_dependencies(self) -> None:
        """The checkout's installed packages, leading to this worktree's code. Its secrets stay behind."""
        (self._home / "notes").mkdir(exist_ok=True)
        wanted = {path: kind for path, kind in self._dependencies().items() if not (self.root / path).exists()}
        if wanted:
            with self._listing:
                carrier = Carrier(self._main, self.root, self._home / "notes")
            carrier.sync(wanted, ())

    def _dependencies(self) -> dict[str, Kind]:
        carried = carried_paths(self._main, ())
        return {path: kind for path, kind in carried.items() if kind in (Kind.ENVIRONMENT, Kind.PACKAGES)}

    def switch(self, commit: str, branch: str | None = None) -> None:
        with self._listing:
            self.repo.git("checkout", "-q", *(("-B", branch) if branch else ("--detach",)), commit)

    def merge(self, commit: str, message: str) -> str:
        """The new HEAD. After a conflict the files are as they were."""
        repo = self.repo
        options = ("-q", "--ff", "--no-edit", "--no-gpg-sign", "--no-verify-signatures", "--no-squash", "--commit")
        try:
            repo.run("merge", *options, "-m", message.replace("\0", " "), commit, env=_as(self._author))
        except GitError:
            paths = repo.status(fresh=True).conflicts
            if not paths:
                raise
            repo.git("merge", "--abort")
            raise ConflictError(", ".join(paths[:5])) from None
        return repo.resolve("HEAD")

    def save(self, branch: str, message: str) -> str:
        """Commit the files to the branch, whatever state an agent left git in, and keep any commits that it made."""
        repo = self.repo
        (repo.git_dir / "index.lock").unlink(missing_ok=True)
        if repo.status(fresh=True).conflicts:
            repo.git("reset", "-q")
        snapshot = take_snapshot(repo)
        known = list(filter(None, (repo.head(), repo.find(f"refs/heads/{branch}"), repo.find("MERGE_HEAD"))))
        parents = repo.git("merge-base", "--independent", *known).split()
        if len(parents) == 1 and repo.tree_of(parents[0]) == snapshot:
            commit = parents[0]
        else:
            commit = commit_snapshot(repo, snapshot, parents, message, self._author)
        repo.git("update-ref", f"refs/heads/{branch}", commit)
        repo.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        repo.git("reset", "-q")
        return commit

    def tidy(self) -> bool:
        """Remove it, unless it holds anything that its commits do not. Says whether it is gone."""
        repo = self.repo
        status, ours = repo.status(fresh=True), self._dependencies()
        ignored = [path for path in (name.rstrip("/") for name in status.ignored) if path not in ours]
        precious = [path for path in ignored if not any(map(is_cache, path.split("/")))]
        nested = b"\x00160000 " in b"\0" + repo.run("ls-files", "-z", "--stage")
        if status.changes or status.untracked or precious or nested:
            return False
        self.discard()
        return True

    def discard(self) -> None:
        with self._listing:
            self._main.ask("worktree", "remove", "--force", "--force", str(self.root))
        remove(self._home)
