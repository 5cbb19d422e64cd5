"""A shadow of a Python environment: the same packages, with every way to the project leading into the workspace."""

import os
import re
import shlex
from pathlib import Path

from doneness.repo.clone import Place, clone, copy_relocated, link_unwritable
from doneness.repo.disk import entries, text_of
from doneness.repo.environments import Environment
from doneness.repo.installs import Install, is_path_file, project_installs, reaches_checkout
from doneness.repo.relocation import Relocation

_DATA_FOLDERS = ("share", "etc", "include", "man")
_LONGEST_SHEBANG = 127
_LARGEST_SCRIPT = 1 << 18
# A script names its interpreter in its first line or, where the path does not fit there, in the second.
_LAUNCHER = re.compile(
    r"""#!/bin/sh\n'''exec' (?P<quoted>.+?) "\$0" "\$@"\n' '''\n"""
    r"""|#!(?P<plain>/.*?/(?:python|pypy)[\d.t]*)(?P<flags> .*)?\n"""
)


def make_shadow(environment: Environment, shadow: Path, root: Path, relocation: Relocation, place: Place) -> None:
    if (system := environment.inherited) and reaches_checkout(system, root, relocation):
        environment = environment.with_inherited()
    installs = list(project_installs(environment, root, relocation))
    moves = {install.origin: relocation.text(str(install.project)) for install in installs if install.origin}
    if environment.is_virtual:
        moves |= dict.fromkeys((str(environment.prefix), str(environment.prefix.resolve())), str(shadow))
    relocation = relocation.plus(moves)
    (shadow / "bin").mkdir(parents=True)
    place = link_unwritable(place)
    for name in _DATA_FOLDERS if environment.is_virtual else ():
        if (environment.prefix / name).is_dir():
            clone(str(environment.prefix / name), str(shadow / name), relocation, place, lambda _: False)
    site = _lay_out(environment, shadow)
    _fill_site(environment, site, installs, relocation, place)
    _fill_bin(environment, shadow / "bin", relocation, place)


def _lay_out(environment: Environment, shadow: Path) -> Path:
    """Make it a virtual environment, and return its site-packages."""
    if environment.is_virtual:
        config = text_of(environment.prefix / "pyvenv.cfg")
        inside = [
            site.relative_to(environment.prefix)
            for site in environment.sites
            if site.is_relative_to(environment.prefix)
        ]
        if len(inside) < len(environment.sites):
            config = re.sub(r"(?im)^(include-system-site-packages).*", r"\1 = false", config)
        site = shadow / (inside[0] if inside else "lib/site-packages")
    else:
        python = environment.python.resolve()
        config = f"home = {python.parent}\ninclude-system-site-packages = false\n"
        names = [python.name, *(site.parent.name for site in environment.sites)]
        site = shadow / "lib" / next((name for name in names if "3." in name), python.name) / "site-packages"
    site.mkdir(parents=True)
    (shadow / "pyvenv.cfg").write_bytes(os.fsencode(config))
    (shadow / ".gitignore").write_text("*\n")
    (shadow / "lib64").symlink_to("lib")
    for entry in entries(environment.prefix) if environment.is_virtual else ():
        if not os.path.lexists(shadow / entry.name):
            (shadow / entry.name).symlink_to(entry.path)
    # Wheels put shared libraries here, and find them relative to their own files.
    for entry in entries(environment.prefix / "lib") if environment.prefix != Path("/usr") else ():
        if not entry.name.startswith(("python", "pypy")) and not os.path.lexists(shadow / "lib" / entry.name):
            (shadow / "lib" / entry.name).symlink_to(entry.path)
    return site


def _fill_site(
    environment: Environment, site: Path, installs: list[Install], relocation: Relocation, place: Place
) -> None:
    homes: list[Path] = []
    for source in environment.sites:
        copied = {
            file: home
            for install in installs
            if install.record.parent == source
            for file, home in install.copied_sources().items()
        }
        homes += copied.values()
        pointers = {entry.path for entry in entries(source) if is_path_file(entry.name) and entry.is_file()}
        skipped = pointers | {f"{source}/{path}" for path in _whole_folders(source, set(copied))}
        # A rewritten finder must not be outranked by the bytecode of the original.
        stems = tuple(f"{Path(pointer).stem}." for pointer in pointers)
        skipped |= {entry.path for entry in entries(source / "__pycache__") if entry.name.startswith(stems)}
        clone(str(source), str(site), relocation, place, skipped.__contains__)
        for pointer in map(Path, pointers):
            if not (site / pointer.name).exists():
                _copy_pointer(pointer, site / pointer.name, relocation)
    if homes:
        lines = "".join(f"{relocation.text(str(home))}\n" for home in dict.fromkeys(homes))
        (site / "doneness-project.pth").write_bytes(os.fsencode(lines))


def _whole_folders(site: Path, files: set[str]) -> set[str]:
    """These files, and the packages that they make up. A namespace that others share is not one."""
    packages = {file.removesuffix("/__init__.py") for file in files if file.endswith("/__init__.py")}
    return files | {package for package in packages if (site / package).is_dir()}


def _copy_pointer(pointer: Path, copy: Path, relocation: Relocation) -> None:
    if pointer.suffix == ".py":
        copy_relocated(str(pointer), str(copy), relocation)
        return
    lines = text_of(pointer).splitlines()
    # A path may be relative to site-packages, or spelled through a link.
    real = [os.path.realpath(pointer.parent / line) if line.startswith(("..", "/")) else line for line in lines]
    copy.write_bytes(os.fsencode(relocation.text("\n".join(real) + "\n")))


def _fill_bin(environment: Environment, folder: Path, relocation: Relocation, place: Place) -> None:
    real_python = environment.python.resolve()
    sources = [environment.prefix / "bin"]
    if not environment.is_virtual:
        sources = [Path.home() / ".local/bin", environment.prefix / "local/bin", *sources]
        for name in {"python", "python3", real_python.name}:
            (folder / name).symlink_to(real_python)
    for entry in (entry for source in sources for entry in entries(source)):
        copy = folder / entry.name
        if os.path.lexists(copy) or not entry.is_file():
            continue
        text = text_of(entry.path) if entry.stat().st_size < _LARGEST_SCRIPT else "\0"
        launcher = _LAUNCHER.match(text)
        if launcher and (environment.is_virtual or Path(_interpreter(launcher)).resolve() == real_python):
            start = _launch(folder / "python", launcher["flags"] or "")
            copy.write_bytes(os.fsencode(start + relocation.text(text[launcher.end() :])))
            copy.chmod(0o755)
        elif environment.is_virtual and "\0" in text:
            if entry.is_symlink() or entry.name.startswith(("python", "pypy")):
                copy.symlink_to(Path(entry.path).resolve())
            else:
                place(entry.path, str(copy))
        elif environment.is_virtual:
            copy_relocated(entry.path, str(copy), relocation)


def _interpreter(launcher: re.Match[str]) -> str:
    return launcher["plain"] or launcher["quoted"].strip("\"'")


def _launch(python: Path, flags: str) -> str:
    line = f"#!{python}{flags}\n"
    if len(os.fsencode(line)) <= _LONGEST_SHEBANG and not re.search(r"\s", str(python)):
        return line
    return f"#!/bin/sh\n'''exec' {shlex.quote(str(python))}{flags} \"$0\" \"$@\"\n' '''\n"
