"""Approvals and waivers. Anyone can store one; whether it counts is decided each time it is used."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from doneness.errors import InputError
from doneness.ledger.chain import Ledger
from doneness.ledger.documents import read_document, write_document
from doneness.ledger.keys import SigningKey, signers
from doneness.model.attestation import Envelope
from doneness.model.digest import digest
from doneness.model.entry import Entry
from doneness.model.review import Approval, Reviews, Waiver
from doneness.model.settings import TrustedKey

PAYLOAD_TYPE = "application/vnd.doneness.review+json"


def sign_review(review: Approval | Waiver, key: SigningKey) -> Envelope:
    if isinstance(review, Waiver) and not review.reason.strip():
        raise InputError("a waiver needs a reason; say why the finding may stand.")
    if isinstance(review, Waiver) and review.expires <= review.created:
        raise InputError("the waiver would have expired already; give an expiry in the future.")
    return key.seal(PAYLOAD_TYPE, msgspec.json.encode(review))


def open_review(envelope: Envelope) -> Approval | Waiver | None:
    """What the envelope holds, if it is a review. This says nothing of its signature."""
    try:
        review: Approval | Waiver = msgspec.json.decode(envelope.payload, type=Approval | Waiver)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    is_local = isinstance(review, Approval) and review.local
    return review if envelope.payload_type == PAYLOAD_TYPE and not is_local else None


def store_review(ledger: Ledger, envelope: Envelope) -> Entry:
    """Storing the same one again changes nothing."""
    review = open_review(envelope)
    if review is None or not signers(envelope):
        raise InputError("this is not an intact, signed approval or waiver; ask its author to export it again.")
    with ledger.transaction():
        if isinstance(review, Approval):
            kind, subject, actor = "approval", review.findings_digest, review.person
            details = {"label": str(review.decision), "snapshot": review.snapshot}
        else:
            kind, subject, actor, details = "waiver", review.finding, review.issuer, {}
        same = (each for each in ledger.entries(kind=kind, subject=subject) if each.read(Envelope) == envelope)
        return next(same, None) or ledger.append(kind, subject, actor, envelope, **details)


def accept_locally(
    ledger: Ledger, snapshot: str, findings: Sequence[str], person: str, now: datetime, note: str = ""
) -> Entry:
    approval = Approval(
        decision="approve",
        person=person,
        snapshot=snapshot,
        findings=tuple(findings),
        created=now,
        note=note,
        local=True,
    )
    return ledger.append("accept", _checkout(ledger), person, approval, snapshot=snapshot)


def export_review(entry: Entry, path: Path) -> None:
    if entry.kind not in ("approval", "waiver"):
        raise InputError(f"{entry.id} is of kind {entry.kind}; only a signed approval or waiver can be exported.")
    write_document(path, entry.read(Envelope))


def import_review(ledger: Ledger, path: Path) -> Entry:
    try:
        envelope = msgspec.json.decode(read_document(path), type=Envelope)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not a signed approval or waiver ({error}); export it again.") from error
    return store_review(ledger, envelope)


def standing_reviews(
    ledger: Ledger, snapshot: str, keys: Sequence[TrustedKey], workers: Collection[str], now: datetime
) -> Reviews:
    """`keys` are those of the base revision. `workers` are the names, addresses or keys of whoever made the change."""
    accepts = ledger.entries(kind="accept", snapshot=snapshot, subject=_checkout(ledger), limit=1)
    approvals: dict[str, Approval] = {}
    waivers, ignored = [], []
    for entry in [*ledger.entries(kind="approval", snapshot=snapshot), *ledger.entries(kind="waiver")]:
        envelope = entry.read(Envelope)
        review = open_review(envelope)
        if objection := _lapse(review, snapshot, now) or objection_to(review, envelope, keys, workers):
            ignored.append(f"the {entry.kind} {entry.id} by {entry.actor} does not count: {objection}")
        elif isinstance(review, Waiver):
            waivers.append(review)
        elif review:
            # By the signed time, so that importing an old approval again cannot undo a later rejection.
            person = review.person.casefold()
            both = (review, approvals.get(person, review))
            approvals[person] = max(both, key=lambda each: (each.created, each.decision == "reject"))
    local = [entry.read(Approval) for entry in accepts]
    return Reviews(
        (*approvals.values(), *(msgspec.structs.replace(accept, local=True) for accept in local)),
        tuple(waivers),
        tuple(ignored),
    )


def _lapse(review: Approval | Waiver | None, snapshot: str, now: datetime) -> str:
    if isinstance(review, Waiver):
        return f"it expired on {review.expires:%Y-%m-%d}" if review.expires <= now else ""
    if review is None:
        return "it is unreadable"
    return "" if review.snapshot == snapshot else "it is about other files"


def objection_to(
    review: Approval | Waiver | None, envelope: Envelope, keys: Sequence[TrustedKey], workers: Collection[str]
) -> str:
    signed_by = signers(envelope)
    if review is None or not signed_by:
        return "its signature is wrong"
    listed = [key for key in keys if key.key.lower() in signed_by]
    if not listed:
        return "the base revision does not trust its key"
    if any(key.runner for key in listed):
        return "its key is a runner's, not a person's"
    author = review.person if isinstance(review, Approval) else review.issuer
    if not any(_aliases(author) & _aliases(key.name) for key in listed):
        return f"its key belongs to {listed[0].name}"
    names = {alias for key in listed for alias in (*_aliases(key.name), key.key.lower())}
    if any(names & _aliases(worker) for worker in workers):
        return "nobody can review their own work"
    return ""


def _aliases(person: str) -> set[str]:
    """`Name <address>` is known by either part."""
    return {part.strip().casefold() for part in re.split("[<>]", person)} - {""}


def _checkout(ledger: Ledger) -> str:
    """In a shared ledger, one person's local accept must not reach another machine."""
    if not ledger.shared:
        return "here"
    import platform

    return digest([platform.node(), str(ledger.state_dir.resolve())])[:16]
