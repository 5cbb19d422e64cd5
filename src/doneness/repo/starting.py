"""A new repository for a demonstration or a self-test."""

from collections.abc import Mapping
from pathlib import Path

from doneness.repo.disk import write_files
from doneness.repo.git import run_git


def start_repository(root: Path, files: Mapping[str, str | bytes | None]) -> str:
    """The tree of these files, which serves as a base without anyone's name on a commit."""
    root.mkdir(exist_ok=True)
    write_files(root, files)
    run_git(("init", "-q", "--template="), root)
    run_git(("add", "--force", "."), root)
    return run_git(("write-tree",), root).decode().strip()
