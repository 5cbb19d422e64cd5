"""The verifier's one entry point."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from doneness.config.local import in_ci
from doneness.files.upkeep import once_a_day
from doneness.judge.reviews import apply_reviews
from doneness.ledger.chain import Ledger, open_ledger
from doneness.ledger.reviews import standing_reviews
from doneness.ledger.verdicts import record_result
from doneness.model.digest import digest
from doneness.model.result import Result
from doneness.model.settings import Settings
from doneness.verify.cache import Cache, surroundings
from doneness.verify.request import Progress, Request
from doneness.verify.subject import ATTESTATION, Subject, locate

# What these report can change while the snapshot stays the same.
_PASSING_STATES = frozenset({"could-not-run", "flaky-test", "hidden-file", "local-package", "check-failed"})


class _Remembered(Struct):
    settings: Settings
    surroundings: str
    result: Result


def verify(
    request: Request, progress: Progress = lambda _: None, amend: Callable[[Result], Result] = lambda result: result
) -> Result:
    """`amend` has its say before reviews are applied and the verdict is recorded."""
    started = time.monotonic()
    subject = locate(request)
    request, settings, result = _with_testimony(subject, request, progress, started)
    result = replace(
        amend(result),
        base_reason=request.base_reason or result.base_reason,
        head=subject.head,
        branch=subject.repo.branch(),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - started, 3),
    )
    if not request.record:
        return result
    with open_ledger(subject.repo.state_dir) as ledger:
        result = settle(ledger, result, settings, subject, request)
        if once_a_day(subject.repo.state_dir / "trimmed"):
            from doneness.verify.upkeep import trim_snapshots

            trim_snapshots(subject.repo, ledger)
        return result


def _with_testimony(
    subject: Subject, request: Request, progress: Progress, started: float
) -> tuple[Request, Settings, Result]:
    """Records and claims stay out of the cached examination, so that a repeat with others is instant."""
    account = None
    if request.trace or request.closing:
        from doneness.verify.claims import read_account, with_claims

        account = read_account(request)
        request = replace(request, session=request.session or account.session)
    plain = replace(request, trace=None, closing=None, records=None, runs_file=None, aside=())
    if request.attested:
        from doneness.verify.attested import attested_or_examined

        settings, result = attested_or_examined(
            subject.repo, request.attested, plain, lambda asked: _examined(subject, asked, progress, started)
        )
    else:
        settings, result = _examined(subject, plain, progress, started)
    if request.records or any(check.recorded for task in result.tasks for check in task.checks):
        from doneness.verify.recorded import with_records

        result = with_records(result, request, subject, settings, progress)
    return request, settings, with_claims(result, account, subject, settings.policy) if account else result


def _examined(subject: Subject, request: Request, progress: Progress, started: float) -> tuple[Settings, Result]:
    cache = Cache(subject.repo.state_dir, enabled=request.use_cache)
    asked = replace(request, budget=None, use_cache=True, out=None, record=True, session="", actor="", local=None)
    base = subject.base and tuple(subject.base)
    key = digest([repr(replace(asked, folder=request.folder.resolve())), subject.snapshot, base, subject.local])
    known = None if request.other_jobs else cache.get(key, _Remembered)
    if known and known.surroundings == surroundings(subject.repo, known.settings.carry):
        runs = tuple(replace(run, cached=True) for run in known.result.runs)
        return known.settings, replace(known.result, cached=True, runs=runs)

    from doneness.verify.examine import examine  # Most of the program, which a repeat never loads.

    settings, around, result = examine(subject, request, cache, progress, started)
    uses_services = any(suite.services for suite in settings.suites) and result.verdict != "pass"
    if not uses_services and not any(finding.rule in _PASSING_STATES for finding in result.findings):
        cache.put(key, _Remembered(settings, around, result))
    cache.trim()
    return settings, result


def settle(
    ledger: Ledger, result: Result, settings: Settings, subject: Subject, request: Request, issuers: Sequence[str] = ()
) -> Result:
    """Apply people's decisions, and record the verdict. A local acceptance is shown and never recorded in it.

    With `issuers`, only those people's waivers count.
    """
    workers = _workers(subject, request) if settings.keys else set()
    reviews = standing_reviews(ledger, result.snapshot, settings.keys, workers, datetime.now(UTC))
    signed = [approval for approval in reviews.approvals if not approval.local]
    waivers = [waiver for waiver in reviews.waivers if not issuers or waiver.issuer in issuers]
    if signed or waivers:
        result = apply_reviews(result, signed, waivers)
    result = replace(result, limits=(*result.limits, *reviews.ignored))
    result = record_result(ledger, result, session=request.session, actor=request.actor)
    if request.out:
        from doneness.ledger.attestation import write_attestation

        request.out.mkdir(parents=True, exist_ok=True)
        write_attestation(ledger, result, request.out / ATTESTATION, subject.left_out)
    accepted = [approval for approval in reviews.approvals if approval.local]
    return apply_reviews(result, accepted, ()) if accepted and not in_ci() else result


def _workers(subject: Subject, request: Request) -> set[str]:
    names = {request.actor} if request.actor else set()
    if subject.base and subject.head and subject.base.id != subject.base.tree:
        names.update(subject.repo.git("log", "--format=%an%n%ae", f"{subject.base.id}..{subject.head}").splitlines())
    return names
