"""A workspace's own `.git`: it reads the user's objects, and has copies of their refs, so nothing can reach back."""

import os
import shutil
from pathlib import Path

from doneness.files.removal import remove
from doneness.repo.disk import entries, stamp, text_of
from doneness.repo.git import quoted
from doneness.repo.repository import Repository

_SHARED_SETTINGS = r"^(user\.(name|email)|core\.(autocrlf|eol|ignorecase)|remote\..*\.url|submodule\..*\.(url|active))$"


def set_up_git(repo: Repository, root: Path, head: str | None, index: Path, last: str) -> str:
    """Make it afresh unless it is as `last` left it. Returns what to pass as `last` next time."""
    git_dir = root / ".git"
    if _state(git_dir, head) != last:
        _create(repo, git_dir, head)
    # git replaces an index and never writes into it, so ours is safe from a run's `git add`.
    remove(git_dir / "index")
    try:
        os.link(index, git_dir / "index")
    except OSError:
        shutil.copy2(index, git_dir / "index")
    return _state(git_dir, head)


def _state(git_dir: Path, head: str | None) -> str:
    folders = ("", "refs", "refs/heads", "refs/tags", "info")
    found = [entry for folder in folders for entry in entries(git_dir / folder) if entry.name != "index"]
    return f"{head} {[(entry.name, stamp(entry.path)) for entry in found]}"


def _create(repo: Repository, git_dir: Path, head: str | None) -> None:
    remove(git_dir)
    for folder in ("objects/info", "refs/heads", "refs/tags", "info", "hooks"):
        (git_dir / folder).mkdir(parents=True)
    refs = repo.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
    branch = repo.branch() or ""
    on_branch = head is None or os.fsencode(f"{head} refs/heads/{branch}\n") in refs
    files = {
        "HEAD": f"ref: refs/heads/{branch or 'main'}\n" if on_branch else f"{head}\n",
        "packed-refs": os.fsdecode(refs),
        "objects/info/alternates": f"{quoted(repo.common_dir / 'objects')}\n{quoted(repo.store)}\n",
        "config": _config(repo),
        "info/exclude": text_of(repo.common_dir / "info" / "exclude"),
        "info/attributes": text_of(repo.common_dir / "info" / "attributes"),
        "shallow": text_of(repo.common_dir / "shallow"),
    }
    for name, text in files.items():
        if text:
            (git_dir / name).write_bytes(os.fsencode(text))


def _config(repo: Repository) -> str:
    lines = ["[core]", "bare = false", "fsmonitor =", "[gc]", "auto = 0"]
    if repo.hash_name != "sha1":
        lines += ["[core]", "repositoryformatversion = 1", "[extensions]", f"objectformat = {repo.hash_name}"]
    for record in (repo.ask("config", "--local", "-z", "--get-regexp", _SHARED_SETTINGS) or "").split("\0")[:-1]:
        key, _, value = record.partition("\n")
        section, *middle, name = key.split(".")
        lines += [f"[{section} {quoted('.'.join(middle))}]" if middle else f"[{section}]"]
        lines += [f"{name} = {quoted(value or 'true')}"]
        if section == "remote":
            lines += [f"pushurl = {os.devnull}"]
    return "\n".join(lines) + "\n"
