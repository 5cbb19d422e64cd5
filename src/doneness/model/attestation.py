"""A verdict as an in-toto statement, and the DSSE envelope that signs it."""

from typing import Annotated, Final, Literal

from msgspec import Meta, Struct, field

from doneness.model.entry import Head
from doneness.model.result import Result

STATEMENT_TYPE: Final = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE: Final = "urn:doneness:verdict:v1"
OUTPUT_FILES = ("attestation.json", "report.md")


class TreeDigest(Struct, frozen=True, rename="camel"):
    git_tree: str


class Subject(Struct, frozen=True):
    name: str
    digest: TreeDigest


class Anchor(Struct, frozen=True):
    """Where the ledger stood when the attestation was written."""

    first: str
    """The hash of its first entry, which tells one ledger from another."""
    head: Head


class Predicate(Struct, frozen=True):
    result: Result
    """Without the output of its runs."""
    left_out: tuple[str, ...]
    """The attestation's own two files, if they were written inside the repository."""
    ledger: Anchor
    digest: str
    """SHA-256 of the statement as compact JSON with sorted keys, with this field empty."""


class Statement(Struct, frozen=True, rename="camel"):
    type: Literal["https://in-toto.io/Statement/v1"] = field(name="_type")
    subject: Annotated[tuple[Subject, ...], Meta(min_length=1, max_length=1)]
    predicate_type: Literal["urn:doneness:verdict:v1"]
    predicate: Predicate


class Signature(Struct, frozen=True, kw_only=True):
    keyid: str = ""
    """In ours, the Ed25519 public key itself, in hex."""
    sig: bytes


class Envelope(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    payload_type: str
    payload: bytes
    signatures: Annotated[tuple[Signature, ...], Meta(min_length=1, max_length=16)]
