"""What `git status` knows of a checkout. One pass over the files serves the snapshot and the carried files."""

from collections.abc import Callable

from doneness.repo.git import split_nul

ARGUMENTS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=all", "--ignored=matching", "--ignore-submodules=none"),
)

INSTALL_MARKERS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
# A tool writes one of these at the top of a folder that it owns. Such a folder is nobody's work, ignored or not.
_MARKERS = (
    "/pyvenv.cfg",
    "/conda-meta/history",
    "/CACHEDIR.TAG",
    "/.rustc_info.json",
    ".egg-info/PKG-INFO",
    *(f"node_modules/{name}" for name in INSTALL_MARKERS),
)
_NEVER_SOURCE = ("/.venv/", "/.pytest_cache/", "/.mypy_cache/", "/.ruff_cache/")


class Change:
    """A tracked path that differs between HEAD, the index and the files."""

    __slots__ = ("edited", "in_head", "is_submodule", "missing", "path", "record")

    def __init__(self, record: str) -> None:
        _, state, _, head_mode, _, file_mode, head_id, _, self.path = record.split(" ", 8)
        self.record = record
        self.edited = state[1] != "."
        self.missing = state[1] == "D"
        self.is_submodule = file_mode == "160000"
        self.in_head = f"{head_mode} {head_id}"


class Status:
    """Folders end with a slash. An untracked folder is a repository of its own."""

    def __init__(self, output: bytes, tracks_files_in: Callable[[str], bool]) -> None:
        self.head: str | None = None
        self.changes: list[Change] = []
        self.conflicts: list[str] = []
        others: dict[str, list[str]] = {"?": [], "!": []}
        for record in split_nul(output):
            if record[0] in others:
                others[record[0]].append(record[2:])
            elif record[0] == "1":
                self.changes.append(Change(record))
            elif record[0] == "u":
                self.conflicts.append(record.split(" ", 10)[10])
            elif record.startswith("# branch.oid ") and not record.endswith("(initial)"):
                self.head = record.split()[2]
        marked = {_owned_folder(path) for paths in others.values() for path in paths if path.endswith(_MARKERS)}
        owned = tuple(path for path in marked if f"/{path}".endswith(_NEVER_SOURCE) or not tracks_files_in(path))
        self.untracked = [path for path in others["?"] if not path.startswith(owned) and "__pycache__/" not in path]
        self.ignored = sorted(
            [path for path in others["!"] if not path.startswith(owned)]
            + [folder for folder in owned if not folder[:-1].startswith(owned)]
        )


def _owned_folder(marker: str) -> str:
    return marker[: marker.removesuffix("/history").rindex("/") + 1]
