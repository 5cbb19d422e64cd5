"""The JSON files that travel between machines: attestations and signed reviews."""

from pathlib import Path

import msgspec

from doneness.errors import InputError
from doneness.files.atomic import replace_file

LARGEST_MB = 128


def read_document(path: Path) -> bytes:
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} is not a file; check the path.")
    with path.open("rb") as file:
        data = file.read(LARGEST_MB * 2**20 + 1)
    if len(data) > LARGEST_MB * 2**20:
        raise InputError(f"{path} is over {LARGEST_MB} MB, which no attestation or review is; check the path.")
    return data.removeprefix(b"\xef\xbb\xbf")


def write_document(path: Path, document: object) -> None:
    """Whole or not at all. A link at the path is replaced, never followed."""
    replace_file(path, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
