"""A throwaway repository with its own ledger and cache, for the golden case and the self-test."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from doneness.files.scratch import scratch_folder
from doneness.repo.disk import write_files
from doneness.repo.git import run_git


@contextmanager
def secluded_folder() -> Iterator[Path]:
    """Meanwhile no shared ledger and no CI event applies."""
    saved = dict(os.environ)
    with scratch_folder() as scratch:
        for name in saved:
            if name == "CI" or name.startswith(("DONENESS_", "GITHUB_", "GITLAB_", "CI_")):
                del os.environ[name]
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        try:
            yield scratch
        finally:
            os.environ.clear()
            os.environ.update(saved)


def start_repository(root: Path, files: Mapping[str, str | bytes | None]) -> str:
    """The tree of these files, which serves as a base without anyone's name on a commit."""
    root.mkdir(exist_ok=True)
    write_files(root, files)
    run_git(("init", "-q", "--template="), root)
    run_git(("add", "--force", "."), root)
    return run_git(("write-tree",), root).decode().strip()
