"""Keeping a workspace's copies of the carried files equal to the user's."""

import os
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from doneness.files.removal import remove
from doneness.repo.cargo import seed_target
from doneness.repo.carried import packages_state
from doneness.repo.clone import Place, clone_packages, files_state, renewing
from doneness.repo.disk import entries, forget_bytecode, make_room, stamp, through_link
from doneness.repo.environments import Environment, environment_at
from doneness.repo.installs import project_installs
from doneness.repo.kinds import Kind
from doneness.repo.notes import take_notes, write_notes
from doneness.repo.places import short_name
from doneness.repo.relocation import Relocation
from doneness.repo.repository import Repository
from doneness.repo.shadow import make_shadow
from doneness.repo.surroundings import inherited_packages, neighbours, other_worktrees, spellings

# Older than any source, so that a build tool never takes the user's output for a build of this run's code.
_LONG_AGO = 946_684_800


class Carrier:
    def __init__(self, repo: Repository, root: Path, notes: Path) -> None:
        self.checkout, self.root, self._notes = repo.root, root, notes
        self.relocation = Relocation(
            {**dict.fromkeys(spellings(repo), str(root)), str(notes.parent): str(notes.parent)}
        )
        self.from_any_worktree = self.relocation.plus(dict.fromkeys(other_worktrees(repo), str(root)))
        self.installed_only: dict[str, Path] = {}
        """What building the project added to an installed copy of it, by the path at which its sources need it."""
        self._examined: set[Path] = set()
        self._state_of: dict[Path, Callable[[Path], str]] = {}
        self._accepted: dict[Path, str] = {}

    def sync(self, carried: Mapping[str, Kind], taken: Collection[str]) -> None:
        """Paths in `taken` hold a file of the tree or the overlay, which wins."""
        file = self._notes / "carried"
        known = next(iter(take_notes(file)), {})
        now = {}
        for path, kind in carried.items():
            if path in taken:
                continue
            source, copy = self.checkout / path, self.root / path
            if kind in (Kind.ENVIRONMENT, Kind.PACKAGES, Kind.CARGO_TARGET) and source.is_dir():
                if through_link(self.root, path) or copy.is_symlink() or not copy.is_dir():
                    make_room(self.root, path)
                self._sync_folder(source, copy, kind)
                continue
            original = stamp(source)
            if original and known.get(path) != f"{original} {stamp(copy)}":
                self._copy(source, path, kind)
            elif path.endswith(".py") and copy.is_symlink():
                # The bytecode lies beside the link, where a write to the file itself does not clear it.
                forget_bytecode(copy)
            now[path] = f"{original} {stamp(copy)}"
        self._add_installed_only()
        self._sync_surroundings()
        write_notes(file, [now])

    def shadow(self, environment: Environment, copy: Path) -> None:
        make = partial(make_shadow, environment, copy, self.checkout, self.from_any_worktree)
        self._refresh(copy, environment.state(), lambda folder: environment_at(folder).state(), environment.sites, make)
        if environment.prefix not in self._examined:
            self._examined.add(environment.prefix)
            for install in project_installs(environment, self.checkout, self.from_any_worktree):
                for place, built in install.built_files().items():
                    if place.is_relative_to(self.checkout):
                        self.installed_only[place.relative_to(self.checkout).as_posix()] = built
            self._add_installed_only()

    def accept_installs(self) -> None:
        """Until the workspace is closed, leave its environments and packages as they now are."""
        self._accepted = {copy: state(copy) for copy, state in self._state_of.items()}

    def _sync_folder(self, source: Path, copy: Path, kind: Kind) -> None:
        if kind is Kind.ENVIRONMENT:
            self.shadow(environment_at(source), copy)
        elif kind is Kind.PACKAGES:
            make = partial(clone_packages, source, copy, self.from_any_worktree)
            self._refresh(copy, packages_state(source), packages_state, [source], make)
        elif not copy.exists():
            seed_target(source, copy, self._notes / "seed")

    def _refresh(
        self,
        copy: Path,
        original: str,
        state: Callable[[Path], str],
        sources: Sequence[Path],
        make: Callable[[Place], None],
    ) -> None:
        """Make the copy again if the user's folder has changed, or a run has changed ours.

        Installs are looked for at each sync. Single files are too many for that, and are looked at in the first.
        """
        file = self._notes / f"{short_name(copy)}.state"
        is_first = copy not in self._state_of
        self._state_of[copy], now = state, state(copy)
        if self._accepted.get(copy) == now:
            return
        installs, files = [*take_notes(file), {}, {}][:2]
        if installs != {original: now} or (is_first and files != {files_state(sources): files_state([copy])}):
            before = files_state(sources)
            with renewing(copy, self._notes / "earlier") as place:
                make(place)
            installs, files = {original: state(copy)}, {before: files_state([copy])}
        write_notes(file, [installs, files])

    def _add_installed_only(self) -> None:
        for path, built in self.installed_only.items():
            if not os.path.lexists(self.root / path):
                self._copy(built, path, Kind.BUILT)

    def _sync_surroundings(self) -> None:
        """The folder above the root holds what the checkout's does for the project, and nothing that a run left."""
        above = self.root.parent
        inherited = inherited_packages(self.checkout)
        for entry in entries(above):
            if entry.name != self.root.name and not (inherited and entry.name == inherited.name):
                remove(Path(entry.path))
        for folder in neighbours(self.checkout):
            (above / folder.name).symlink_to(folder)
        if inherited:
            self._sync_folder(inherited, above / inherited.name, Kind.PACKAGES)

    def _copy(self, source: Path, path: str, kind: Kind) -> None:
        copy = make_room(self.root, path)
        forget_bytecode(copy)
        if source.is_symlink() and kind is not Kind.SECRET:
            copy.symlink_to(self.relocation.link_target(source, copy))
        elif source.is_file() and os.access(source, os.R_OK):
            shutil.copy(source, copy)
            if kind is Kind.SECRET:
                copy.chmod(0o600)
                copy.write_bytes(os.fsencode(self.relocation.text(os.fsdecode(copy.read_bytes()))))
            elif kind is Kind.BUILT:
                os.utime(copy, (_LONG_AGO, _LONG_AGO))
