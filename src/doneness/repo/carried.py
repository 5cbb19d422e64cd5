"""The ignored files of a checkout that its workspaces get, and a fingerprint of them."""

import hashlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from doneness.errors import InputError
from doneness.limits import MOST_CARRIED_FILES
from doneness.model.globs import matcher
from doneness.repo.disk import entries, stamp, walk
from doneness.repo.environments import active_environments, environment_at
from doneness.repo.kinds import Kind, is_cache, is_secret, kind_of
from doneness.repo.repository import Repository
from doneness.repo.surroundings import inherited_packages

_BYTES_TO_READ = 4_000_000
_FILES_TO_READ = 400


def ignored_paths(repo: Repository) -> Iterator[str]:
    """Those of its submodules too. A folder stands for all that is in it."""
    yield from (path.removesuffix("/") for path in repo.status().ignored)
    for path, inner in submodules(repo).items():
        yield from (f"{path}/{name}" for name in ignored_paths(inner))


def submodules(repo: Repository) -> dict[str, Repository]:
    if not (repo.root / ".gitmodules").exists():
        return {}
    listing = repo.ask("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$") or ""
    paths = [record.partition("\n")[2] for record in listing.split("\0")[:-1]]
    inside = [path for path in paths if (repo.root / path).resolve().is_relative_to(repo.root)]
    return {path: inner for path in inside if (inner := repo.nested(path))}


def carried_paths(repo: Repository, carry: tuple[str, ...]) -> dict[str, Kind]:
    """Environments and installed packages by folder, and everything else file by file."""
    carried: dict[str, Kind] = {}
    for path in ignored_paths(repo):
        kind = kind_of(repo.root / path)
        if kind in (Kind.ENVIRONMENT, Kind.PACKAGES, Kind.CARGO_TARGET):
            carried[path] = kind
            continue
        files = list(islice(walk(repo.root, path, is_cache), MOST_CARRIED_FILES + 1)) if kind else []
        if kind and len(files) <= MOST_CARRIED_FILES:
            carried |= dict.fromkeys(files, kind)
        elif carry:
            carried |= {
                file: Kind.SECRET if is_secret(Path(file).name) else Kind.FILE for file in _listed(repo, path, carry)
            }
    return carried


def _listed(repo: Repository, path: str, carry: tuple[str, ...]) -> list[str]:
    """The files at or under an ignored path that the configuration asks for."""
    matches = matcher(carry)
    if is_cache(Path(path).name) and not any(Path(path).name in pattern for pattern in carry):
        return []
    if not any(_may_match_under(pattern, path) for pattern in carry):
        return []
    under = walk(repo.root, path, lambda name: name in ("__pycache__", ".git"))
    files = list(islice((file for file in under if matches(file)), MOST_CARRIED_FILES + 1))
    if len(files) > MOST_CARRIED_FILES:
        raise InputError(f"`carry` takes over {MOST_CARRIED_FILES:,} files from {path}; list only what the tests need.")
    return files


def _may_match_under(pattern: str, path: str) -> bool:
    """False only where an anchored pattern plainly leads elsewhere, which saves walking a large folder."""
    if "/" not in pattern.rstrip("/"):
        return True
    for wanted, name in zip(pattern.strip("/").split("/"), path.split("/"), strict=False):
        if set(wanted) & set("*?[\\!"):
            return True
        if wanted != name:
            return False
    return True


def packages_state(folder: Path) -> str:
    """Changes when a package is installed, removed or replaced, and not when a tool writes its cache."""
    found = [entry for entry in entries(folder) if not is_cache(entry.name)]
    groups = [entry for entry in found if entry.name.startswith(("@", ".")) and entry.name != ".pnpm"]
    found += [entry for group in groups for entry in entries(group.path)]
    if folder.is_file():
        return stamp(folder)
    return hashlib.sha256(ascii([(entry.name, stamp(entry.path)) for entry in found]).encode()).hexdigest()


def carried_fingerprint(repo: Repository, carry: tuple[str, ...] = ()) -> str:
    """Covers the carried files and the active Python environment, as of the last snapshot."""
    facts: list[object] = [environment.state() for environment in active_environments(repo.root, os.environ)]
    if inherited := inherited_packages(repo.root):
        facts.append(packages_state(inherited))
    bytes_left, files_left = _BYTES_TO_READ, _FILES_TO_READ
    # Secrets and listed files come first, so that build output cannot use up what may be read.
    for path, kind in sorted(carried_paths(repo, carry).items(), key=lambda item: item[1] is Kind.BUILT):
        place = repo.root / path
        if kind is Kind.CARGO_TARGET:
            continue
        if kind is Kind.ENVIRONMENT:
            facts.append((path, environment_at(place).state()))
        elif kind is Kind.PACKAGES:
            facts.append((path, packages_state(place)))
        elif (
            files_left
            and place.is_file()
            and os.access(place, os.R_OK)
            and (size := place.stat().st_size) <= bytes_left
        ):
            # By contents, since a test command that builds first writes the same files again.
            bytes_left, files_left = bytes_left - size, files_left - 1
            facts.append((path, hashlib.sha256(place.read_bytes()).hexdigest()))
        else:
            facts.append((path, stamp(place)))
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
