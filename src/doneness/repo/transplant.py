"""Apply the difference between two trees to a third, without touching the user's files or index."""

from collections.abc import Container
from pathlib import Path

from doneness.files.scratch import scratch_folder
from doneness.repo.git import GitError, join_nul
from doneness.repo.repository import Repository
from doneness.repo.trees import Entry, changed_entries


def transplant(repo: Repository, onto: str, old: str, new: str, only: Container[str] | None = None) -> str:
    """The tree `onto`, changed as `old` was changed into `new`. Where both changed the same lines, `new` wins."""
    if old == new:
        return onto
    if old == onto and only is None:
        return new
    apart = changed_entries(repo, old, onto)
    with scratch_folder(repo.state_dir) as scratch:
        entries = {
            path: _combined(repo, scratch, before, apart[path][1], after) if path in apart else after
            for path, (before, after) in changed_entries(repo, old, new).items()
            if only is None or path in only
        }
        env = {**repo.writing_snapshots(), "GIT_INDEX_FILE": str(scratch / "index")}
        records = join_nul(f"{blob.mode} {blob.id}\t{path}" for path, blob in entries.items())
        repo.run("-c", "core.sparseCheckout=false", "read-tree", onto, env=env)
        repo.run("update-index", "-z", "--replace", "--index-info", env=env, stdin=records)
        return repo.run("write-tree", "--missing-ok", env=env).decode().strip()


def _combined(repo: Repository, scratch: Path, ancestor: Entry, ours: Entry, theirs: Entry) -> Entry:
    if not ours.exists:
        return ours
    if not (ancestor.is_file and ours.is_file and theirs.is_file):
        return theirs
    files = [scratch / name for name in ("ours", "ancestor", "theirs")]
    for file, blob in zip(files, (ours, ancestor, theirs), strict=True):
        file.write_bytes(repo.run("cat-file", "blob", blob.id))
    try:
        merged = repo.run("merge-file", "--stdout", "--theirs", *map(str, files))
    except GitError:
        return theirs  # Not text.
    written = repo.run("hash-object", "-w", "--stdin", env=repo.writing_snapshots(), stdin=merged)
    return Entry(theirs.mode, written.decode().strip())
