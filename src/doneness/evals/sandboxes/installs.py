"""Where this machine's programs are installed, so that a sandbox can hold them and nothing else of the user's."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from doneness.repo.disk import text_of
from doneness.repo.environments import environment_of
from doneness.runners.process import run_process

_TOOL_HOMES = {"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "GOMODCACHE": "go/pkg/mod"}
_PLAIN = ("LANG", "LC_ALL", "TZ", "JAVA_HOME", "GOROOT", "PYENV_VERSION", "VIRTUAL_ENV", "CONDA_PREFIX")


def tool_homes() -> dict[str, str]:
    places = {name: Path(os.environ.get(name) or Path.home() / usual) for name, usual in _TOOL_HOMES.items()}
    return {name: str(place) for name, place in places.items() if place.is_dir()}


def tool_variables() -> dict[str, str]:
    return {name: os.environ[name] for name in _PLAIN if name in os.environ} | tool_homes()


def toolchains(search_path: str) -> set[Path]:
    found = set(map(Path, tool_homes().values()))
    for folder in (Path(entry) for entry in search_path.split(os.pathsep) if entry.startswith("/")):
        found.add(folder)
        if folder.name == "shims" or any((folder.parent / name).is_dir() for name in ("lib", "libexec")):
            # The rest of ~/.local is the user's data.
            found.add(folder.parent / "lib" if folder.parent.name == ".local" else folder.parent)
    for name in ("python3", "python", "pytest", "node", "npm", "pnpm", "yarn", "go", "java", "uv"):
        if program := shutil.which(name, path=search_path):
            found.update(installation(Path(program)))
    return {path for path in found if path.exists() and path not in (Path("/"), Path.home())}


def installation(program: Path) -> Iterator[Path]:
    """The folders that a program needs, wherever its links and its interpreter lead."""
    real = program.resolve()
    packages = [parent for parent in real.parents if parent.name == "node_modules"]
    yield packages[-1] if packages else real
    if environment := environment_of(program) or environment_of(real):
        yield environment.prefix
        yield environment.python.resolve().parent.parent
        if home := re.search(r"(?m)^home\s*=\s*(/.+)/bin\s*$", text_of(environment.prefix / "pyvenv.cfg")):
            yield Path(home[1])


def own_installation(program: Path) -> list[Path]:
    """Less the system's folders, which every sandbox has its own way."""
    return sorted(set(installation(program)) - {Path("/"), Path("/usr"), Path("/usr/local")})


def installed_version(program: Path, distribution: str) -> str:
    """From the package's records where it has any, since some agents take seconds to start."""
    environment = environment_of(program.resolve())
    for site in environment.sites if environment else ():
        for record in site.glob(f"{distribution}-*.dist-info"):
            return record.stem.partition("-")[2]
    found = re.search(r"\d+\.\d+[\w.+-]*", version_line(str(program)))
    return found[0] if found else ""


@cache
def version_line(program: str) -> str:
    argument = "version" if Path(program).name == "go" else "--version"
    return run_process([program, argument], cwd=Path("/"), timeout=60).output.strip().partition("\n")[0]
