"""Policy packs: the shipped ones by name, and a project's own by path."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from doneness.config.decode import convert, parse_toml
from doneness.errors import InputError
from doneness.model.globs import matcher
from doneness.model.pack import Pack

SHIPPED = ("clinical", "payments", "security")


def load_packs(names: Sequence[str], read: Callable[[str], bytes | None]) -> list[Pack]:
    """`read` gives a file of the base revision, so that a change cannot edit the pack that judges it."""
    return [_shipped(name) if name in SHIPPED else _own(name, read) for name in dict.fromkeys(names)]


def parse_pack(data: bytes, origin: str) -> Pack:
    pack = convert(parse_toml(data, origin), Pack, origin, "docs/risk.md")
    try:
        matcher(pack.extra_high_trust_paths + pack.code_paths)
    except InputError as error:
        raise InputError(f"the pack {origin}: {error}") from error
    if not pack.name.strip():
        raise InputError(f"the pack {origin} has an empty name; give it one.")
    for pattern in pack.extra_high_trust_paths + pack.code_paths:
        if not pattern.strip() or pattern.startswith(("!", "#")) or ".." in pattern.split("/"):
            raise InputError(
                f"the pack {origin} has the pattern {pattern!r}, which adds no path of the repository; "
                "a pack can only raise the floor, so remove it."
            )
    return pack


def _shipped(name: str) -> Pack:
    return parse_pack((Path(__file__).parent / "shipped_packs" / f"{name}.toml").read_bytes(), name)


def _own(name: str, read: Callable[[str], bytes | None]) -> Pack:
    path = PurePosixPath(name.replace("\\", "/"))
    if PureWindowsPath(name).anchor or ".." in path.parts:
        raise InputError(f"the pack {name} lies outside the repository; give its path from the repository's root.")
    file = str(path if path.suffix == ".toml" else path / "pack.toml")
    data = read(file)
    if data is None:
        raise InputError(
            f"the pack {name} is not a shipped one ({', '.join(SHIPPED)}) and the base revision has no {file}; "
            "correct the name, or commit the pack first."
        )
    return parse_pack(data, file)
