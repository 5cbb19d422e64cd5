"""What a project takes from outside its own folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from doneness.repo.disk import entries, text_of
from doneness.repo.repository import Repository

_MANIFESTS = (
    "go.mod",
    "go.work",
    "Cargo.toml",
    "package.json",
    "pnpm-workspace.yaml",
    "pyproject.toml",
    "tsconfig.json",
)


def spellings(repo: Repository) -> list[str]:
    """The checkout's real path, and the one by which the user's shell reached it through a link."""
    shell = Path(os.environ.get("PWD") or repo.root).absolute()
    return [str(repo.root), *(str(folder) for folder in (shell, *shell.parents) if folder.resolve() == repo.root)]


def other_worktrees(repo: Repository) -> list[str]:
    """An environment that worktrees share has the project installed from just one of them."""
    folders = [Path(entry.path) for entry in entries(repo.common_dir / "worktrees")]
    # Under `worktree.useRelativePaths`, the path is from that folder.
    noted = (os.path.normpath(folder / text_of(folder / "gitdir").removesuffix("\n")) for folder in folders)
    return [str(marker.parent) for marker in (repo.common_dir, *map(Path, noted)) if marker.name == ".git"]


def inherited_packages(root: Path) -> Path | None:
    """The `node_modules` above the checkout that Node falls back on, as a worktree inside another checkout does."""
    if not (root / "package.json").exists() or (root / "node_modules").exists():
        return None
    return next((folder for parent in root.parents if (folder := parent / "node_modules").is_dir()), None)


def neighbours(root: Path) -> Iterator[Path]:
    """The folders beside the checkout that a manifest depends on by path."""
    text = "\n".join(text_of(root / name) for name in _MANIFESTS)
    for name in sorted(set(re.findall(r"(?<![\w./])\.\./(\w[\w.@+-]*)", text)) - {root.name, "node_modules"}):
        if (root.parent / name).exists():
            yield root.parent / name
