"""A person's decision about a verdict: which verdict, under whose key, and whether it will count."""

from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from doneness.config.settings import FILE_NAME
from doneness.errors import InputError, RefusedError
from doneness.judge.reviews import apply_reviews
from doneness.ledger.attestation import AlteredError, open_attestation
from doneness.ledger.chain import Ledger
from doneness.ledger.documents import read_document
from doneness.ledger.keys import SigningKey
from doneness.ledger.reviews import accept_locally, objection_to, sign_review, store_review
from doneness.ledger.verdicts import latest_result, load_result
from doneness.model.attestation import OUTPUT_FILES
from doneness.model.entry import Entry
from doneness.model.result import Finding, Result
from doneness.model.review import Approval, Waiver
from doneness.model.settings import TrustedKey
from doneness.model.words import Verdict, short_id
from doneness.repo.repository import Repository
from doneness.repo.snapshot import take_snapshot
from doneness.repo.trees import changed_entries
from doneness.verify.attested import keys_at

_SHORTEST_ID = 4
_RECORDS = (".json", ".jsonl", ".sha256", ".md", ".html", ".sarif", ".xml")


class Decision(Struct, frozen=True):
    id: str
    """Its entry in the ledger."""
    decision: Literal["accept", "approve", "reject", "waive"]
    person: str
    snapshot: str
    findings: tuple[Finding, ...]
    verdict: Verdict
    """What the verdict becomes."""


def result_to_review(repo: Repository, ledger: Ledger, source: str | None) -> Result:
    """`source` is a ledger id or an attestation. Without it, the latest verdict on the files as they are."""
    if source and (Path(source).exists() or not source.isalnum()):
        try:
            return open_attestation(read_document(Path(source))).result
        except AlteredError as error:
            raise AlteredError(f"{source} is altered: {error}; ask for a new one.") from None
    if source:
        return load_result(ledger, source)
    snapshot = take_snapshot(repo)
    latest = latest_result(ledger)
    # A verification leaves its reports and records out of the snapshot. The review is bound to that snapshot only.
    if latest and repo.find(latest.snapshot):
        differing = changed_entries(repo, latest.snapshot, snapshot)
        if all(_may_be_record(path, is_new=not old.exists) for path, (old, _) in differing.items()):
            return latest
    if result := latest_result(ledger, snapshot):
        return result
    raise InputError("there is no verdict on the files as they are now; run `doneness verify`, and read it first.")


def _may_be_record(path: str, *, is_new: bool) -> bool:
    return PurePosixPath(path).name in OUTPUT_FILES or (is_new and path.endswith(_RECORDS))


def accept(ledger: Ledger, result: Result, person: str, note: str) -> Decision:
    awaiting = _awaiting(result)
    if result.verdict != "needs_review":
        raise RefusedError(f"the verdict is {result.verdict}, and only needs_review can be accepted; {_way(result)}.")
    entry = accept_locally(ledger, result.snapshot, [finding.id for finding in awaiting], person, _now(), note)
    after = apply_reviews(result, [entry.read(Approval)], ())
    return Decision(entry.id, "accept", person, result.snapshot, awaiting, after.verdict)


def decide(
    repo: Repository, ledger: Ledger, result: Result, key: SigningKey, decision: Literal["approve", "reject"], note: str
) -> Decision:
    awaiting, person = _awaiting(result), _listed(repo, result, key).name
    overrules = any(finding.rule == "rejected" for finding in result.findings)
    if decision == "approve" and not awaiting and result.verdict != "pass" and not overrules:
        raise RefusedError(f"the verdict is {result.verdict}, which no approval clears; {_way(result)}.")
    approval = Approval(
        decision=decision,
        person=person,
        snapshot=result.snapshot,
        findings=tuple(finding.id for finding in awaiting),
        created=_now(),
        note=note,
    )
    entry = _stored(repo, ledger, result, approval, key)
    earlier = f"{person} rejected these files."
    result = replace(result, findings=tuple(f for f in result.findings if f.message != earlier))
    return Decision(
        entry.id, decision, person, result.snapshot, awaiting, apply_reviews(result, [approval], ()).verdict
    )


def waive(
    repo: Repository, ledger: Ledger, result: Result, key: SigningKey, name: str, reason: str, expires: datetime
) -> Decision:
    finding, person = _named(result, name), _listed(repo, result, key).name
    waiver = Waiver(finding=finding.id, issuer=person, reason=reason, created=_now(), expires=expires)
    entry = _stored(repo, ledger, result, waiver, key)
    return Decision(entry.id, "waive", person, result.snapshot, (finding,), apply_reviews(result, (), [waiver]).verdict)


def authors(repo: Repository, result: Result) -> list[str]:
    """The names and addresses on the commits that were judged, if this clone has them."""
    ends = [name for name in (result.base, result.head) if name and repo.find(name) == name != repo.tree_of(name)]
    return repo.git("log", "--format=%an%n%ae", "..".join(ends)).splitlines() if len(ends) == 2 else []


def trusted_keys(repo: Repository, result: Result) -> tuple[TrustedKey, ...]:
    return keys_at(repo, result.base) if result.base and repo.find(result.base) == result.base else ()


def _now() -> datetime:
    return datetime.now(UTC)


def _awaiting(result: Result) -> tuple[Finding, ...]:
    return tuple(finding for finding in result.findings if finding.effect == "needs_review")


def _way(result: Result) -> str:
    if result.verdict == "pass":
        return "nothing is left to do"
    return "mend what `doneness verify` shows, or have a trusted person run `doneness review waive`"


def _named(result: Result, name: str) -> Finding:
    name = name.strip().lower()
    live = [finding for finding in result.findings if finding.effect != "advisory" and finding.rule != "rejected"]
    found = [f for f in live if f.rule == name or (len(name) >= _SHORTEST_ID and f.id.startswith(name))]
    if len(found) != 1:
        choices = ", ".join(f"{finding.id} ({finding.rule})" for finding in (found or live)[:10])
        advice = f"give one of {choices}" if choices else "this verdict has none that a waiver lifts"
        raise InputError(f"{name!r} names {'several findings' if found else 'no finding'}; {advice}.")
    return found[0]


def _listed(repo: Repository, result: Result, key: SigningKey) -> TrustedKey:
    if result.base and repo.find(result.base) is None:
        raise InputError(f"this clone lacks the verdict's base, {short_id(result.base)}; run `git fetch` first.")
    listed = next((each for each in trusted_keys(repo, result) if each.key.lower() == key.public), None)
    if listed is None:
        raise RefusedError(
            f"{FILE_NAME} at the base does not list this key, so its signature would not count; commit there what "
            "`doneness attest key NAME` prints, or, if you work alone, run `doneness review accept`."
        )
    return listed


def _stored(repo: Repository, ledger: Ledger, result: Result, review: Approval | Waiver, key: SigningKey) -> Entry:
    envelope = sign_review(review, key)
    if objection := objection_to(review, envelope, trusted_keys(repo, result), authors(repo, result)):
        raise RefusedError(
            f"this would not count: {objection}; ask another person or, working alone, run `doneness review accept`."
        )
    return store_review(ledger, envelope)
