"""`audit finalize`: from a prepared audit and its review to an ordinary result, in the ledger and attested."""

import hashlib
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from doneness import __version__
from doneness.audit.bench import situate
from doneness.audit.bundle import ARTIFACTS, BUNDLE
from doneness.audit.citations import REPRODUCTION_SECONDS, Citations, reproduce
from doneness.audit.freezing import describe
from doneness.audit.prepare import STATE
from doneness.audit.probes import artifact_check, own_checks
from doneness.audit.staleness import changes_since, other_outcome
from doneness.config.audit_reviews import parse_review
from doneness.errors import InputError
from doneness.files.atomic import replace_file, replacing
from doneness.files.reading import read_file
from doneness.judge.audit.review import Inspections, claim_check, judge_review
from doneness.judge.outcomes import listing
from doneness.judge.recorded import amended
from doneness.ledger.attestation import write_attestation
from doneness.ledger.chain import open_ledger
from doneness.ledger.documents import read_document
from doneness.model.audit import Bundle, Prepared, Probed, Review
from doneness.model.digest import digest
from doneness.model.result import Result
from doneness.model.settings import Policy
from doneness.model.task import Check
from doneness.model.words import count
from doneness.repo.trees import changed_entries
from doneness.verify.api import settle
from doneness.verify.request import Progress, Request
from doneness.verify.subject import ATTESTATION, Subject
from doneness.verify.trust import InForce

RECORD, REVIEW, TRANSCRIPT = "record", "review.json", "transcript.txt"


class Submission(Struct, frozen=True, kw_only=True):
    folder: Path
    review: Path
    transcript: Path
    workspace: Path | None = None
    reproduce: bool = False
    reproduction_seconds: float = REPRODUCTION_SECONDS


def finalize(given: Submission, progress: Progress = lambda _: None) -> Result:
    """A result without an id is a refusal: nothing was recorded or attested."""
    started, folder = time.monotonic(), given.folder.resolve()
    prepared = _load(folder)
    workspace = (given.workspace or folder / prepared.workspace).resolve()
    if not workspace.is_dir():
        raise InputError(f"the audited project is no longer at {workspace}; say where it is with --workspace.")
    answer = read_file(given.review)
    if not given.transcript.is_file() or not given.transcript.stat().st_size:
        raise InputError(f"the transcript {given.transcript} is missing or empty; give the reviewer's raw output.")
    subject, force = situate(Request(folder=workspace, base=prepared.base, tasks=()))
    blank = _blank(prepared, subject, force, _artifact_checks(prepared, subject, workspace))
    with open_ledger(subject.repo.state_dir) as ledger:
        changes = list(changes_since(prepared, folder, workspace, ledger))
        checked = prepared.checked
        if not changes and subject.snapshot != prepared.snapshot:
            # Some other file came or went, such as the review itself, so the checks must hold on these files too.
            checked = own_checks(prepared.task, workspace, prepared.base, subject.snapshot, progress)
            changes += other_outcome(prepared.checked, checked)
        if changes:
            return amended(blank, changes, Policy())
        review = parse_review(answer, str(given.review), prepared.bundle, prepared.expected)
        _require_first(folder, answer, given.transcript)
        inspections = _inspect(review, given, prepared.bundle, workspace, progress)
        kept = _keep(folder, answer, given.transcript)
        result = _judged(blank, prepared, checked, review, inspections, force.settings.policy)
        result = replace(
            result,
            proved=(*_proved(prepared, inspections, kept), *checked.proved),
            limits=(*_limits(prepared, review, inspections), *checked.limits),
            seconds=round(time.monotonic() - started, 3),
        )
        body = {"audit": digest(prepared), **kept, "reviewer": review.reviewer, "summary": review.summary}
        ledger.append("review", digest(prepared), review.operator_id, body, snapshot=subject.snapshot)
        result = settle(ledger, result, force.settings, subject, Request(), prepared.task.waiver_issuers)
        write_attestation(ledger, result, folder / ATTESTATION, ())
    return result


def _load(folder: Path) -> Prepared:
    if not (folder / STATE).is_file():
        raise InputError(f"{folder} holds no prepared audit; make one with `doneness audit prepare`.")
    try:
        return msgspec.json.decode(read_document(folder / STATE), type=Prepared)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{folder / STATE} is damaged ({error}); prepare the audit again.") from None


def _artifact_checks(prepared: Prepared, subject: Subject, workspace: Path) -> list[Check]:
    """With paths from the repository's root, by which `attest check` finds the files."""
    inside = workspace.relative_to(subject.repo.root.resolve())
    return [replace(artifact_check(each), path=(inside / each.path).as_posix()) for each in prepared.bundle.artifacts]


def _blank(prepared: Prepared, subject: Subject, force: InForce, artifacts: Sequence[Check]) -> Result:
    task = prepared.task
    checks = (*map(claim_check, task.claims), *task.task.checks, *artifacts)
    return Result(
        verdict="unverifiable",
        action="hold",
        headline="",
        base=prepared.base,
        snapshot=subject.snapshot,
        unknown_rate=None,
        checks=(),
        findings=(),
        base_reason=prepared.base_reason,
        base_guessed=prepared.base_guessed,
        head=subject.head,
        branch=subject.repo.branch(),
        tasks=(replace(task.task, checks=checks),),
        task_digest=digest([task, prepared.bundle]),
        policy_digest=digest([__version__, force.settings.policy, task.overrides]),
        local_settings=force.local,
        changed=tuple(changed_entries(subject.repo, subject.base.tree, subject.snapshot)) if subject.base else (),
        version=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _require_first(folder: Path, answer: bytes, transcript: Path) -> None:
    """The same review may come again, to take up a waiver or an approval. Another may not replace it."""
    earlier = describe(folder / RECORD, REVIEW), describe(folder / RECORD, TRANSCRIPT)
    given = describe(transcript.parent, transcript.name)
    digests = hashlib.sha256(answer).hexdigest(), given and given.sha256
    if any(kept and kept.sha256 != new for kept, new in zip(earlier, digests, strict=True)):
        raise InputError(f"{folder} was finalized with another review or transcript; prepare a new audit for this one.")


def _keep(folder: Path, answer: bytes, transcript: Path) -> dict[str, str]:
    record = folder / RECORD
    with transcript.open("rb") as source, replacing(record / TRANSCRIPT) as copy:
        shutil.copyfileobj(source, copy)
    replace_file(record / REVIEW, answer)
    return {Path(name).stem: found.sha256 for name in (REVIEW, TRANSCRIPT) if (found := describe(record, name))}


def _inspect(review: Review, given: Submission, bundle: Bundle, workspace: Path, progress: Progress) -> Inspections:
    digests = {bundle.manifest_sha256, *(artifact.sha256 for artifact in bundle.artifacts)}
    citations, found = Citations(given.folder / BUNDLE, workspace, digests), {}
    for exhibit in sorted(set(review.exhibits), key=lambda exhibit: exhibit.locator or ""):
        if given.reproduce and exhibit.kind == "command" and exhibit.locator:
            progress(f"reproducing {exhibit.evidence_id}")
            found[exhibit] = reproduce(exhibit, given.folder / BUNDLE / ARTIFACTS, given.reproduction_seconds)
        else:
            found[exhibit] = citations.inspect(exhibit)
    return found


def _judged(
    blank: Result, prepared: Prepared, checked: Probed, review: Review, inspections: Inspections, policy: Policy
) -> Result:
    claims, observations = judge_review(prepared.task, review, inspections, datetime.now(UTC))
    result = replace(
        blank,
        checks=tuple(replace(c, task=blank.tasks[0].id) for c in (*claims, *checked.checks, *prepared.probed.checks)),
        findings=checked.findings + prepared.probed.findings,
        runs=checked.runs,
        cached=any(run.cached for run in checked.runs),
    )
    return amended(result, observations, policy)


def _proved(prepared: Prepared, inspections: Inspections, kept: dict[str, str]) -> Iterator[str]:
    bundle = prepared.bundle
    yield f"As frozen: {count(len(bundle.artifacts), 'artifact')}, with the manifest digest {bundle.manifest_sha256}."
    yield f"The review has the digest {kept['review']}, and its transcript {kept['transcript']}."
    confirmed = Counter(each.kind == "command" for each, found in inspections.items() if found.state == "confirmed")
    yield from (f"{c.id} {c.detail}." for c in prepared.probed.checks if c.can_fail)
    if confirmed[False]:
        yield f"The files bear out {count(confirmed[False], 'citation')}."
    if confirmed[True]:
        yield f"The sandbox gave the result that the review states for {count(confirmed[True], 'command')}."


def _limits(prepared: Prepared, review: Review, inspections: Inspections) -> Iterator[str]:
    who = f"{review.reviewer.label} ({review.reviewer.kind}, {review.review_context})"
    yield f"That the review is right. It is the unsigned word of {who}: {review.summary}"
    if review.priming_sources:
        yield f"That the reviewer would have found this unaided: it was primed with {listing(review.priming_sources)}."
    if unrun := sum(each.kind == "command" and found.state == "unchecked" for each, found in inspections.items()):
        yield f"The result of {count(unrun, 'command')} in the review (`--reproduce` checks those that state one)."
    for override in prepared.task.overrides:
        yield f"The task sets the error class {override.error_class} to {override.gate_effect}: {override.reason}"
