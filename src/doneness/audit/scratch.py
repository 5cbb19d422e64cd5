"""A throwaway repository with its own ledger and cache, for the golden case and the self-test."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from doneness.files import scratch as temporary
from doneness.repo.git import run_git


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Meanwhile no shared ledger and no CI event applies."""
    saved = dict(os.environ)
    with temporary.scratch_folder() as scratch:
        for name in saved:
            if name == "CI" or name.startswith(("DONENESS_", "GITHUB_", "GITLAB_", "CI_")):
                del os.environ[name]
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        try:
            yield scratch
        finally:
            os.environ.clear()
            os.environ.update(saved)


def write_files(root: Path, files: Mapping[str, str | bytes | None]) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            (root / name).unlink(missing_ok=True)
        else:
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def start_repository(root: Path, files: Mapping[str, str | bytes | None]) -> str:
    """The tree of these files, which serves as a base without anyone's name on a commit."""
    write_files(root, files)
    run_git(("init", "-q", "--template="), root)
    run_git(("add", "--force", "."), root)
    return run_git(("write-tree",), root).decode().strip()
