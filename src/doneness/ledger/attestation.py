"""Write an attestation, and tell whether one is as it was written.

Without a signature, anyone who knows the format can forge the digest. What then still catches a forgery is that the
verdict must follow from the checks and findings, and that the ledger which issued it must know it.
"""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from doneness.errors import RefusedError
from doneness.judge.verdict import conclude
from doneness.ledger.chain import Ledger
from doneness.ledger.documents import read_document, write_document
from doneness.ledger.keys import signers
from doneness.model.attestation import (
    OUTPUT_FILES,
    PREDICATE_TYPE,
    STATEMENT_TYPE,
    Anchor,
    Envelope,
    Predicate,
    Statement,
    Subject,
    TreeDigest,
)
from doneness.model.digest import digest
from doneness.model.entry import Head
from doneness.model.result import Result
from doneness.model.review import LOCAL_ACCEPT

PAYLOAD_TYPE = "application/vnd.in-toto+json"
_BASE64_FIELD = rb'"(?:payload|sig)"\s*:\s*"[^"]*"'


class AlteredError(RefusedError):
    """The attestation is not as it was written. The message says how we know."""


class Attestation(Struct, frozen=True):
    statement: Statement
    payload: bytes
    """The statement's own bytes."""
    signers: tuple[str, ...]
    """Public keys whose signatures are right, whether or not anyone trusts them."""

    @property
    def result(self) -> Result:
        return self.statement.predicate.result


def write_attestation(ledger: Ledger, result: Result, path: Path, left_out: Sequence[str]) -> Statement:
    """`left_out` are the repository's paths for this file and its `report.md`; none if they lie outside it."""
    if not _are_own_files(left_out):
        raise ValueError(f"an attestation can leave out only its own files, not {left_out}")
    result = _as_attested(result)
    with ledger.transaction():
        anchor = Anchor(_first_hash(ledger), ledger.head())
        predicate = Predicate(result, tuple(sorted(left_out)), anchor, digest="")
        statement = Statement(STATEMENT_TYPE, (Subject(".", TreeDigest(result.snapshot)),), PREDICATE_TYPE, predicate)
        seal = _statement_digest(msgspec.json.encode(statement))
        body = {"verdict": result.id, "head": anchor.head}
        ledger.append("attestation", seal, "", body, label=result.verdict, snapshot=result.snapshot)
    statement = replace(statement, predicate=replace(predicate, digest=seal))
    write_document(path, statement)
    return statement


def open_attestation(data: bytes) -> Attestation:
    """Read a statement or its envelope, and raise `AlteredError` unless it agrees with itself."""
    try:
        payload, signed_by = _unwrap(data) if "payload" in _decode(data) else (data, [])
        statement = msgspec.json.decode(payload, type=Statement)
        computed = _statement_digest(payload)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise AlteredError(f"it is not a well-formed doneness attestation ({error})") from error
    if computed != statement.predicate.digest:
        raise AlteredError("its contents do not match its digest")
    if contradiction := _contradiction(statement):
        raise AlteredError(contradiction)
    return Attestation(statement, payload, tuple(signed_by))


def head_of(path: Path) -> Head:
    try:
        return open_attestation(read_document(path)).statement.predicate.ledger.head
    except AlteredError as error:
        raise AlteredError(f"{path} is altered: {error}; give another attestation.") from error


def issued_by(ledger: Ledger, attestation: Attestation) -> bool:
    """False if it comes from another ledger. Raises `AlteredError` if it names this one, which does not bear it out."""
    predicate = attestation.statement.predicate
    record = ledger.entries(kind="attestation", subject=predicate.digest, limit=1, all_projects=True)
    if record and record[0].previous == predicate.ledger.head.hash:
        return True
    verdicts = ledger.entries(kind="verdict", snapshot=attestation.result.snapshot, all_projects=True)
    names_this_ledger = bool(predicate.ledger.first) and predicate.ledger.first == _first_hash(ledger)
    if record or names_this_ledger or any(entry.id == attestation.result.id for entry in verdicts):
        raise AlteredError("the ledger that it names never issued it, or has since lost entries")
    return False


def _as_attested(result: Result) -> Result:
    findings = tuple(
        replace(finding, cleared_by="") if finding.cleared_by.startswith(LOCAL_ACCEPT) else finding
        for finding in result.findings
    )
    if findings != result.findings:
        result = conclude(replace(result, findings=findings))
    return replace(result, runs=tuple(replace(run, output="") for run in result.runs))


def _unwrap(data: bytes) -> tuple[bytes, list[str]]:
    envelope = msgspec.json.decode(re.sub(_BASE64_FIELD, _in_standard_base64, data), type=Envelope)
    signed_by = signers(envelope)
    if not signed_by or envelope.payload_type != PAYLOAD_TYPE:
        raise AlteredError("its signature does not match its contents")
    return envelope.payload, signed_by


def _in_standard_base64(field: re.Match[bytes]) -> bytes:
    """DSSE also allows the URL-safe alphabet."""
    return field[0].translate(bytes.maketrans(b"-_", b"+/"))


def _contradiction(statement: Statement) -> str:
    result = statement.predicate.result
    if statement.subject[0].digest.git_tree != result.snapshot:
        return "its subject is not the snapshot that was judged"
    if not _are_own_files(statement.predicate.left_out):
        return "it leaves out files other than its own"
    if any(finding.cleared_by.startswith(LOCAL_ACCEPT) for finding in result.findings):
        return "it rests on a local accept"
    concluded = conclude(result)
    if (concluded.verdict, concluded.action) != (result.verdict, result.action):
        return f"it says {result.verdict} and {result.action}, but its checks and findings give {concluded.verdict}"
    return ""


def _are_own_files(left_out: Sequence[str]) -> bool:
    if not left_out:
        return True
    folder = PurePosixPath(left_out[0]).parent
    inside = not folder.is_absolute() and ".." not in folder.parts
    return inside and sorted(left_out) == [str(folder / name) for name in OUTPUT_FILES]


def _statement_digest(payload: bytes) -> str:
    """Over the JSON itself, not our types, so that it also covers any field that this version does not know."""
    document = _decode(payload)
    document["predicate"]["digest"] = ""
    return digest(document)


def _decode(data: bytes) -> dict[str, Any]:
    return msgspec.json.Decoder(dict[str, Any], float_hook=_number).decode(data)


def _number(text: str) -> float:
    """Other tools write 1.0 as 1, which alters nothing."""
    value = float(text)
    return int(value) if value.is_integer() else value


def _first_hash(ledger: Ledger) -> str:
    return next((entry.hash for entry in ledger.between(1, 1)), "")
