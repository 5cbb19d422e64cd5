"""The JSON files that travel between machines: attestations and signed reviews."""

from codecs import BOM_UTF8
from pathlib import Path

import msgspec

from doneness.files.atomic import replace_file
from doneness.files.reading import read_file_or_pipe
from doneness.limits import LARGEST_ATTESTATION


def read_document(path: Path) -> bytes:
    return read_file_or_pipe(path, LARGEST_ATTESTATION).removeprefix(BOM_UTF8)


def write_document(path: Path, document: object) -> None:
    """Whole or not at all. A link at the path is replaced, never followed."""
    replace_file(path, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
