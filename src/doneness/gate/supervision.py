"""`attest lint` and `attest supervise`: judge someone else's report against the files, and against a reproduction.

The report is only ever compared. The base, the task and the command come from the supervisor.
"""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from doneness.config.decode import parse_json
from doneness.config.tasks import load_tasks
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.gate.checking import is_in_ledger
from doneness.gate.findings import flag, with_findings
from doneness.gate.freshness import staleness
from doneness.gate.mergen import read_decision, read_verification
from doneness.gate.reports import Report
from doneness.gate.terms import Terms
from doneness.judge.outcomes import listing
from doneness.judge.verdict import PRECEDENCE
from doneness.ledger.attestation import AlteredError, open_attestation
from doneness.ledger.documents import read_document
from doneness.model.attestation import OUTPUT_FILES
from doneness.model.result import CheckResult, Finding, Result
from doneness.model.task import Task
from doneness.model.words import short_id
from doneness.repo.repository import Repository
from doneness.repo.trees import changed_entries
from doneness.verify.api import verify
from doneness.verify.attested import omitted_findings, other_terms
from doneness.verify.request import Progress, Request
from doneness.verify.subject import path_in

_STATE = "tasks-state.json"
_MERGEN_FILES = ("verification-report.json", "milestone-decision.json", "milestone-decision.md")
_OWN_VERDICTS = {"fail": "report-negative", "unverifiable": "report-incomplete"}


class Lint(Struct, frozen=True):
    ok: bool
    """Nothing is wrong with the report. Only a reproduction can give a pass."""
    format: str
    claimed: str
    findings: tuple[Finding, ...]


def lint(repo: Repository, path: Path, terms: Terms) -> Lint:
    report = _read(repo, path)
    findings = list(report.findings)
    if report.result and report.verdict == "needs_review":
        findings.append(flag("report-unapproved", f"Its own verdict is: {report.result.headline}"))
    if not report.altered and not _is_from_here(repo, report):
        findings = [finding for finding in findings if finding.rule != "report-stale"]
        message = "It names no commit of this folder, so its freshness, coverage and risk were not checked."
        findings.append(flag("report-unchecked", message))
    elif not report.altered:
        request = replace(_request(repo, path, report, terms), execute=False, record=False)
        findings += _compared(repo, report, request, verify(request))
    findings.sort(key=lambda finding: PRECEDENCE.index(finding.effect))
    ok = all(finding.effect == "advisory" for finding in findings)
    return Lint(ok, report.format, report.verdict, tuple(findings))


def supervise(
    repo: Repository, path: Path, terms: Terms, *, execute: bool, sandbox: bool, progress: Progress
) -> Result:
    report = _read(repo, path)
    request = replace(_request(repo, path, report, terms), execute=execute and not report.altered, sandbox=sandbox)

    def amend(ours: Result) -> Result:
        findings = [*report.findings, *([] if report.altered else _compared(repo, report, request, ours))]
        if not request.execute and not report.altered:
            findings.append(flag("report-not-reproduced", "Nothing was run, so it was not reproduced."))
        elif not report.altered:
            findings += _unreproduced(report, request, ours)
        if all(finding.effect == "advisory" for finding in findings):
            ours = replace(ours, proved=(f"{path.name} agrees with itself, the files and this run.", *ours.proved))
        return with_findings(ours, findings)

    return verify(request, progress, amend)


def _read(repo: Repository, path: Path) -> Report:
    data = read_document(path)
    document = parse_json(data, str(path))
    keys = set(document) if isinstance(document, dict) else set()
    if keys & {"decision_hash", "advancement_action"}:
        return read_decision(document, path)
    if keys & {"summary", "verifier"}:
        return read_verification(document, path)
    if not keys & {"payload", "predicate", "_type"}:
        raise InputError(f"{path} is not a report; give an attestation.json, or Mergen's report or decision.")
    files = (path, path.with_name(OUTPUT_FILES[1])) if path.name == OUTPUT_FILES[0] else (path,)
    try:
        attestation = open_attestation(data)
        is_in_ledger(repo, attestation)
    except AlteredError as error:
        return Report(format="doneness", findings=(flag("report-altered", _sentence(str(error))),), files=files)
    result, findings = attestation.result, []
    if stale := staleness(repo, attestation, path):
        findings.append(flag("report-stale", f"It is stale: {stale}."))
    if rule := _OWN_VERDICTS.get(result.verdict):
        findings.append(flag(rule, f"Its own verdict is: {result.headline}"))
    return Report(
        format="doneness",
        verdict=result.verdict,
        findings=tuple(findings),
        files=files,
        high_risk=result.risk.level == "high",
        result=result,
    )


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _is_from_here(repo: Repository, report: Report) -> bool:
    names = (report.result.snapshot, report.result.base, report.result.head) if report.result else (report.commit,)
    return any(name and repo.find(name) == name != repo.empty_tree for name in names)


def _request(repo: Repository, path: Path, report: Report, terms: Terms) -> Request:
    files = report.files
    if report.format != "doneness":
        terms = replace(terms, task_file=terms.task_file or _tasks_state(repo, path))
        files += tuple(path.with_name(name + ending) for name in _MERGEN_FILES for ending in ("", ".sha256"))
    return replace(terms.request(), aside=files)


def _tasks_state(repo: Repository, path: Path) -> Path | None:
    """Mergen's own list names only files and tests. A file with a command in it must be named by the supervisor."""
    found = next((file for file in (path.with_name(_STATE), repo.root / _STATE) if file.is_file()), None)
    if found and any(check.command or check.control for task in load_tasks(found) for check in task.checks):
        return None
    return found


def _compared(repo: Repository, report: Report, request: Request, ours: Result) -> list[Finding]:
    if report.result:
        findings = list(_own_coverage(report.result, ours))
    else:
        findings = [*_mergen_freshness(repo, report, request, ours), *_mergen_coverage(report, request, ours)]
    comparable = not any(finding.rule == "report-stale" for finding in (*report.findings, *findings))
    comparable = comparable and (report.result is None or report.result.base == ours.base)
    if comparable and ours.risk.level == "high" and not report.high_risk:
        findings.append(flag("report-overclaims", f"It does not give the risk as high: {listing(ours.risk.reasons)}."))
    if comparable and report.result and not other_terms(report.result, ours):
        omitted = [finding for finding in omitted_findings(report.result, ours) if finding.rule != "check-failed"]
        findings += [flag("report-overclaims", f"It leaves out the finding {f.rule}.", f.path) for f in omitted]
    if comparable and (refuted := _refuted(report, ours)):
        findings.append(flag("report-overclaims", f"It passes what fails here: {listing(refuted)}."))
    return findings


def _own_coverage(theirs: Result, ours: Result) -> Iterator[Finding]:
    if theirs.base != ours.base and (unseen := sorted(set(ours.changed) - set(theirs.changed))):
        message = f"It was judged against another base, and does not cover the change to {listing(unseen)}."
        yield flag("report-incomplete", message)
    told = {_terms_of(task) for task in theirs.tasks}
    if lacking := [task.id for task in ours.tasks if _terms_of(task) not in told]:
        yield flag("report-incomplete", f"It does not judge {listing(lacking)} by the terms that were given.")


def _terms_of(task: Task) -> Task:
    """A lone task's id is its file's name, which may differ between machines."""
    return replace(task, id="", checks=tuple(replace(check, by_worker=False) for check in task.checks))


def _mergen_freshness(repo: Repository, report: Report, request: Request, ours: Result) -> Iterator[Finding]:
    if not report.commit:
        yield flag("report-incomplete", "It does not say which commit it is about.")
    elif repo.find(report.commit) != report.commit:
        yield flag("report-stale", f"It is about the commit {short_id(report.commit)}, which is not here.")
    else:
        lists = (request.task_file, request.task_file.with_name("tasks-dag.json")) if request.task_file else ()
        evidence = {path_in(repo, file) for file in (*request.aside, *lists)}
        now = ours.snapshot if report.clean else repo.tree_of("HEAD")
        if changed := [
            name for name in changed_entries(repo, repo.tree_of(report.commit), now) if name not in evidence
        ]:
            yield flag("report-stale", f"It is stale: {listing(changed)} changed since it was written.")
        elif not report.clean:
            yield flag("report-unchecked", "It is about uncommitted work, and does not say exactly which files.")
    if request.task_file and report.tasks_digest not in ("", hashlib.sha256(read_file(request.task_file)).hexdigest()):
        yield flag("report-stale", f"It is about another list of tasks than {request.task_file.name}.")


def _mergen_coverage(report: Report, request: Request, ours: Result) -> Iterator[Finding]:
    if request.tasks is None or report.tasks is None:
        return
    listed = {task.id for task in ours.tasks}
    if lacking := [task.id for task in ours.tasks if task.id not in report.tasks]:
        yield flag("report-incomplete", f"It leaves out {listing(lacking)}.")
    if unknown := [name for name in report.tasks if name not in listed]:
        yield flag("report-stale", f"It has tasks that are not on the list: {listing(unknown)}.")


def _refuted(report: Report, ours: Result) -> list[str]:
    failed = [check for check in ours.checks if check.status == "failed"]
    if report.result:
        claimed = {_identity(check) for check in report.result.checks if check.status == "verified"}
        return [check.command or check.id for check in failed if _identity(check) in claimed]
    passes = report.tasks or {task.id: report.verdict == "pass" for task in ours.tasks}
    return [check.task for check in failed if passes.get(check.task)]


def _identity(check: CheckResult) -> tuple[str, str]:
    return check.type, check.command or check.id


def _unreproduced(report: Report, request: Request, ours: Result) -> Sequence[Finding]:
    if report.result is None:
        message = f"Its tasks were not checked again, since no {_STATE} was given or found."
        return [flag("report-not-reproduced", message)] if request.tasks is None else []
    taken = {_identity(check) for check in ours.checks}
    claimed = [_identity(check) for check in report.result.checks if check.status != "not_applicable"]
    others = [f"`{identity[1]}`" for identity in claimed if identity not in taken]
    return [flag("report-not-reproduced", f"It rests on {listing(others)}, which you did not give.")] if others else []
