"""A reused copy of the checkout in which checks run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from doneness.errors import InputError
from doneness.model.files import Overlay
from doneness.repo.carried import carried_paths
from doneness.repo.carrier import Carrier
from doneness.repo.kinds import Kind
from doneness.repo.mirror import Mirror
from doneness.repo.places import cache_dir, temporary_dir
from doneness.repo.repository import Repository
from doneness.repo.slots import Slot, claim_slot
from doneness.repo.trees import changed_entries
from doneness.repo.variables import Redirection


class Workspace:
    def __init__(self, repo: Repository, slot: Slot, carry: tuple[str, ...], head: str | None) -> None:
        # Some tests depend on the name of the checkout's folder.
        self.root = slot.folder / "files" / (repo.root.name or "project")
        self._repo, self._slot = repo, slot.folder
        self._carried = carried_paths(repo, carry)
        self._set_up: set[str] = set()
        self.has_secrets = Kind.SECRET in self._carried.values()
        self._carrier = Carrier(repo, self.root, slot.notes)
        self._mirror = Mirror(repo, self.root, slot, self._carrier.relocation, head)
        environments = [repo.root / path for path, kind in self._carried.items() if kind is Kind.ENVIRONMENT]
        self._redirection = Redirection(self._carrier, slot.folder, environments)

    def sync(
        self,
        tree: str,
        overlay: Overlay | None = None,
        *,
        borrowed: tuple[str, Sequence[str]] | None = None,
        secrets: bool = True,
    ) -> None:
        """Make the files exactly the tree, with the borrowed paths as they are in another tree, then the overlay."""
        overlay = overlay or {}
        lent = {}
        if borrowed and (paths := set(borrowed[1])):
            differing = changed_entries(self._repo, tree, borrowed[0])
            lent = {path: pair for path, pair in differing.items() if path in paths}
        carried = {path: kind for path, kind in self._carried.items() if secrets or kind is not Kind.SECRET}
        with self._writing():
            self._mirror.sync(tree, lent, overlay, {*carried, *self._carrier.installed_only, *self._set_up})
            self._carrier.sync(carried, self._mirror.tracked_among(carried) | overlay.keys())

    def keep_set_up(self) -> None:
        """Later syncs keep the files and packages that were added since the last one, until the workspace is closed."""
        self._set_up |= self._mirror.leftovers()
        self._carrier.accept_installs()

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        """The variables for a run, leading to the workspace wherever they led to the checkout or an install of it."""
        with self._writing():
            return self._redirection.environment(env)

    def localise(self, command: str) -> str:
        """The command, with absolute paths of the checkout, or of an environment that has it installed, moved."""
        with self._writing():
            return self._redirection.command(command)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"The workspace {self._slot} cannot be written ({error}); "
                "free some space, delete that folder, or set XDG_CACHE_HOME to another place."
            ) from None


def _home(repo: Repository) -> Path:
    home = cache_dir(outside=repo.root)
    # Express's `send` refuses to serve a file that lies below a hidden folder, such as `.cache`.
    if any(part.startswith(".") for part in home.parts):
        packages = [repo.root / path for path in repo.status().ignored if path.rstrip("/").endswith("node_modules")]
        if any((folder / name).exists() for folder in packages for name in ("send", ".pnpm/node_modules/send")):
            return temporary_dir()
    return home


@contextmanager
def open_workspace(repo: Repository, carry: tuple[str, ...] = (), *, head: str | None = None) -> Iterator[Workspace]:
    """Locked for as long as it is open. It holds nothing of use until its first `sync`."""
    commit = head and repo.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{head}^{{commit}}")
    with claim_slot(_home(repo) / "workspaces", repo.root) as slot:
        yield Workspace(repo, slot, carry, commit or repo.head())
