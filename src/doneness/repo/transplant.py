"""Apply the difference between two trees to a third, without touching the user's files or index."""

from collections.abc import Container

from doneness.repo.editing import Trees
from doneness.repo.repository import Repository
from doneness.repo.trees import Entry


def transplant(repo: Repository, onto: str, old: str, new: str, only: Container[str] | None = None) -> str:
    """The tree `onto`, changed as `old` was changed into `new`. Where both changed the same lines, `new` wins."""
    if old == new:
        return onto
    if old == onto and only is None:
        return new
    trees = Trees(repo)
    apart = trees.changed(old, onto)
    entries = {
        path: _combined(trees, before, apart[path][1], after) if path in apart else after
        for path, (before, after) in trees.changed(old, new).items()
        if only is None or path in only
    }
    return trees.put(onto, entries)


def _combined(trees: Trees, ancestor: Entry, ours: Entry, theirs: Entry) -> Entry:
    if not ours.exists:
        return ours
    return trees.merge(ours, ancestor, theirs) if ancestor.is_file and ours.is_file and theirs.is_file else theirs
