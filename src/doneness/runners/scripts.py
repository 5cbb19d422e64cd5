"""Read the package scripts, Makefile and shell scripts that a command calls."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

PACKAGE_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn)\s+(?:(?:-s|--silent|run|run-script)\s+)*([\w:.-]+)([^;&|\n]*)")
OTHER_PACKAGE = re.compile(r"\s(-[wrCF]|-ws|--(workspaces?|prefix|filter|recursive|dir|cwd))\b")
SCRIPT_SIZE = 256 * 1024


class Scripts(Struct, frozen=True):
    certain: str
    """The command and the package scripts that it runs."""
    everything: str
    """Also the files of which it may run only a part."""


class _Manifest(Struct):
    scripts: dict[str, str] = {}


def follow_scripts(command: str, cwd: Path) -> Scripts:
    certain = "\n".join([command, *_package_scripts(command, cwd)])
    names = {word for word in re.findall(r"[\w./-]+", certain) if "/" in word or word.endswith(".sh")}
    names.update(("Makefile", "makefile", "GNUmakefile") if re.search(r"\bmake\b", certain) else ())
    names.update(("justfile", "Justfile") if re.search(r"\bjust\b", certain) else ())
    return Scripts(certain, "\n".join([certain, *(read_text(cwd / name) for name in sorted(names))]))


def read_text(path: Path, size: int = SCRIPT_SIZE) -> str:
    """The start of a file, or all of it for a size of -1; nothing if there is no such file."""
    try:
        if not path.is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(size)
    except OSError:
        return ""


def _package_scripts(command: str, cwd: Path) -> Iterator[str]:
    if not PACKAGE_SCRIPT.search(command) or re.search(r"\bcd\s", command):
        return
    try:
        scripts = msgspec.json.decode(read_text(cwd / "package.json"), type=_Manifest).scripts
    except (msgspec.DecodeError, RecursionError):
        return
    pending = [command]
    while pending:
        for name, arguments in PACKAGE_SCRIPT.findall(pending.pop()):
            if not OTHER_PACKAGE.search(arguments) and (body := scripts.pop("test" if name == "t" else name, "")):
                pending.append(body)
                yield body
