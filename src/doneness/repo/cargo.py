"""Giving cargo a build folder that is warm, and that holds no build of the user's own crates."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from doneness.files.removal import remove
from doneness.repo.disk import entries, text_of

_TARGET_VARIABLES = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")
_UNIT = re.compile(r"(.+)-([0-9a-f]{16})(\..*)?")


def shares_target(checkout: Path, env: Mapping[str, str]) -> bool:
    """In a folder shared with the checkout, cargo takes a build of either for a build of both."""
    if any(map(env.get, _TARGET_VARIABLES)):
        return True
    folders = (checkout / ".cargo", Path(env.get("CARGO_HOME") or Path.home() / ".cargo"))
    configs = (text_of(folder / name) for folder in folders for name in ("config", "config.toml"))
    return any(re.search(r"(?m)^[^#\n]*\b(target|build)-dir\s*=\s*.[/.]", config) for config in configs)


def seed_target(source: Path, copy: Path, scratch: Path) -> None:
    """Copy the debug builds of downloaded crates. cargo rewrites some of them in place, so they cannot be linked."""
    packages = text_of(source.parent / "Cargo.lock").split("[[package]]")[1:]
    named = [(found[1], "\nsource = " in text) for text in packages if (found := re.search(r'name = "(.+)"', text))]
    downloaded = {name for name, is_remote in named if is_remote} - {name for name, is_remote in named if not is_remote}
    units = (_UNIT.fullmatch(entry.name) for entry in entries(source / "debug/.fingerprint"))
    hashes = {unit[2] for unit in units if unit and unit[1] in downloaded}
    remove(scratch)
    try:
        for part in (".fingerprint", "build", "deps"):
            (scratch / "debug" / part).mkdir(parents=True)
            for entry in entries(source / "debug" / part):
                if (unit := _UNIT.fullmatch(entry.name)) and unit[2] in hashes:
                    (shutil.copytree if entry.is_dir() else shutil.copy2)(
                        entry.path, scratch / "debug" / part / entry.name
                    )
        for marker in entries(source):
            if marker.name in ("CACHEDIR.TAG", ".rustc_info.json"):
                shutil.copy2(marker.path, scratch)
        scratch.rename(copy)
    except OSError:
        # The user may be building or cleaning at this moment, and a cold build is only slower.
        remove(scratch)
