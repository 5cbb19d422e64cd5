"""What an ignored folder of packages holds that a fresh install would not put there."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from doneness.repo.carried import carried_paths
from doneness.repo.disk import entries, text_of, walk
from doneness.repo.environments import environment_at
from doneness.repo.kinds import Kind, is_cache
from doneness.repo.repository import Repository
from doneness.repo.status import INSTALL_MARKERS

_INSTALL_SECONDS = 2


class Installed(NamedTuple):
    place: Path
    names: tuple[str, ...]
    """What a manifest would call it; none if no installer knows of it."""
    edited: Path | None = None
    """A file of it that changed after it was installed."""
    required: bool = False
    """Another installed package brings it along."""
    extras: tuple[str, ...] = ()
    """The extras of other installed packages that do."""


def installed_packages(repo: Repository, modules: Sequence[str], scripts: Sequence[str]) -> Iterator[Installed]:
    """The Python modules and JavaScript packages of these names that lie in the checkout's ignored folders."""
    for path, kind in carried_paths(repo, ()).items() if modules or scripts else ():
        if kind is Kind.PACKAGES:
            yield from filter(None, (_node_package(repo.root / path, name) for name in scripts))
        elif kind is Kind.ENVIRONMENT and modules:
            for site in environment_at(repo.root / path).sites:
                yield from _python_packages(site, modules)


def _node_package(folder: Path, name: str) -> Installed | None:
    place = folder / name
    if not place.is_dir() or "node_modules" not in place.resolve().parts:
        return None  # Absent, or a link to the project's own files.
    markers = [folder / marker for marker in INSTALL_MARKERS if (folder / marker).exists()]
    installed_at = max((marker.stat().st_mtime for marker in markers), default=float("inf"))
    # A copied folder has all its times moved, so the package's own manifest must be older too.
    if (place / "package.json").is_file():
        installed_at = max(installed_at, (place / "package.json").stat().st_mtime)
    files = (place / file for file in walk(place, ".", lambda entry: is_cache(entry) or entry == "node_modules"))
    sources = (file for file in files if file.suffix in (".js", ".cjs", ".mjs") and file.is_file())
    newer = (file for file in sources if file.stat().st_mtime > installed_at + _INSTALL_SECONDS)
    return Installed(place, (name,), next((file for file in newer if "generated" not in text_of(file).lower()), None))


def _python_packages(site: Path, modules: Sequence[str]) -> Iterator[Installed]:
    places = [place for name in modules for place in (site / name, site / f"{name}.py") if place.exists()]
    infos = [Path(entry.path) for entry in entries(site) if entry.name.endswith("-info")] if places else []
    records = {info: text_of(info / "RECORD") or text_of(info / "top_level.txt") for info in infos}
    for place in places:
        owners = [info for info in infos if re.search(rf"(?m)^{re.escape(place.stem)}(/|\.py,|$)", records[info])]
        names = [info.stem.partition("-")[0] for info in owners]
        spellings = "|".join(re.sub(r"\W|_", "[-_.]", name) for name in names) or "(?!)"
        wanted = re.compile(rf"""(?im)^Requires-Dist: (?:{spellings})(?![\w-])(?:.*\bextra == ["']([\w.-]+))?""")
        extras = [extra for info in infos for extra in wanted.findall(text_of(info / "METADATA"))]
        yield Installed(
            place,
            tuple(names),
            next((file for info in owners for file in _edited(info, records[info], place.name)), None),
            "" in extras,
            tuple(filter(None, extras)),
        )


def _edited(info: Path, record: str, top: str) -> Iterator[Path]:
    """By size, which is enough for an edit that was not made to hide."""
    for row in csv.reader(record.splitlines()):
        if len(row) == 3 and row[2].isdigit() and row[0].endswith(".py") and row[0].split("/")[0] == top:
            file = info.parent / row[0]
            if file.is_file() and file.stat().st_size != int(row[2]):
                yield file
