"""The settings that the user of one clone has put in force, kept beside the ledger and out of the tree."""

import os
from pathlib import Path

import msgspec

from doneness.errors import InputError
from doneness.files.atomic import replace_file
from doneness.model.settings import LocalSettings

_FILE_NAME = "local.json"


def in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def load_local(state_dir: Path) -> LocalSettings:
    path = state_dir / _FILE_NAME
    if not path.exists():
        return LocalSettings()
    try:
        return msgspec.json.decode(path.read_bytes(), type=LocalSettings)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise InputError(f"{path} is damaged; delete it and run `doneness init` again.") from None


def save_local(state_dir: Path, local: LocalSettings) -> None:
    replace_file(state_dir / _FILE_NAME, msgspec.json.encode(local))
