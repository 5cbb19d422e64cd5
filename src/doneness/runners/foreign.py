"""Which project files a run loaded from somewhere other than its workspace."""

import os
import re
from functools import cache
from pathlib import Path

from doneness.runners.ecosystems.python import canonical
from doneness.runners.launch import Launch
from doneness.runners.listener import SHIMS
from doneness.runners.scripts import read_text

INSTALLED = re.compile(r"(.*/(?:site|dist)-packages)/(.+)")
PNPM_COPY = re.compile(r"/\.pnpm/[^/]*?file\+([^/_]+)[^/]*/node_modules/(?:@[^/]+/)?[^/]+/(.+)")
PROJECT_NAME = re.compile(r"""^[ \t]*(?:setup\()?name\s*=\s*["']?([\w.-]+)""", re.MULTILINE)
COMPILED = (".so", ".pyd", ".pyc")


def foreign_code(log: Path, launch: Launch, started: float) -> tuple[str, ...]:
    """Their paths from the repository's root, given the shims' list of loaded files."""
    if not log.exists():
        return ()
    origins = _Origins(launch, started)
    files = (os.fsdecode(file) for file in set(log.read_bytes().split(b"\0")) if file.startswith(b"/"))
    return tuple(sorted({path for file in files if not file.endswith(COMPILED) and (path := origins.foreign(file))}))


class _Origins:
    def __init__(self, launch: Launch, started: float) -> None:
        self.launch, self.started = launch, started
        self.root, self.checkout = f"{launch.root}/", f"{launch.checkout.resolve()}/"
        self.real_folder = cache(os.path.realpath)
        self.source_folder = cache(self._source_folder)
        self.is_environment = cache(self._is_environment)

    def foreign(self, file: str) -> str:
        folder, _, name = file.rpartition("/")
        real = f"{self.real_folder(folder)}/{name}"
        if installed := INSTALLED.match(real):
            source = self.source_folder(installed[1], installed[2].partition("/")[0])
            if source and self._is_stale(real):
                return self.launch.relative(source / installed[2])
        elif copy := PNPM_COPY.search(real):
            source = self.launch.root.joinpath(*copy[1].split("+"), copy[2])
            return self.launch.relative(source) if source.is_file() and not _same_file(source, real) else ""
        return self._in_checkout(os.path.realpath(real) if os.path.islink(real) else real)  # noqa: PTH114

    def _is_stale(self, file: str) -> bool:
        """A tool such as tox installs the workspace's own code during the run, and a link may lead back to it."""
        path = Path(file)
        return path.exists() and not path.is_symlink() and path.stat().st_ctime < self.started

    def _in_checkout(self, file: str) -> str:
        if not file.startswith(self.checkout) or file.startswith((self.root, f"{SHIMS}/")) or INSTALLED.match(file):
            return ""
        return "" if self.is_environment(Path(file).parent) else file.removeprefix(self.checkout)

    def _is_environment(self, folder: Path) -> bool:
        if not f"{folder}".startswith(self.checkout):
            return False
        marked = folder.name in ("node_modules", ".yarn") or any(
            (folder / m).exists() for m in ("pyvenv.cfg", "conda-meta")
        )
        return marked or self.is_environment(folder.parent)

    def _source_folder(self, site: str, top: str) -> Path | None:
        """Where the project keeps the package `top`, if the one in `site` was installed from this project."""
        for project in dict.fromkeys((self.launch.cwd, self.launch.root)):
            for folder in (project / "src", project / "lib", project):
                if (folder / top).exists() and _installed_by(project, Path(site), top):
                    return folder
        return None


def _same_file(one: Path, other: str) -> bool:
    return Path(other).exists() and one.samefile(other)


def _installed_by(project: Path, site: Path, top: str) -> bool:
    manifests = "\n".join(read_text(project / name) for name in ("pyproject.toml", "setup.cfg", "setup.py"))
    names = {canonical(name) for name in PROJECT_NAME.findall(manifests)}
    records = (info / "RECORD" for info in site.glob("*.dist-info") if canonical(info.name.partition("-")[0]) in names)
    return any(re.search(rf"^{re.escape(top)}[/,]", read_text(record), re.MULTILINE) for record in records)
