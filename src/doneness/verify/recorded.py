"""Judge checks by recorded runs: beside a verification, or in memory alone."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from doneness import __version__
from doneness.errors import InputError
from doneness.judge import recorded as judge
from doneness.judge.recorded import DigestOf, History
from doneness.judge.tasks import Judged, check_result, unobserved
from doneness.model.digest import digest
from doneness.model.recorded import DatedRun, RecordedRun, Records, RunsFile
from doneness.model.result import CheckResult, Observation, Result
from doneness.model.settings import Policy, Settings
from doneness.model.task import Check, Task
from doneness.model.times import in_utc
from doneness.model.words import count
from doneness.repo.trees import TreeFiles
from doneness.traces.runs import moment, parse_runs, runs_of
from doneness.verify.request import Progress, Request
from doneness.verify.subject import Subject, path_in

_SPELLINGS = "give ISO 8601, YYYY/MM/DD HH:MM:SS, MM/DD/YYYY HH:MM:SS or a time since 1970"


def marker_in(records: Records) -> tuple[float, str] | None:
    """The time of the last edit and its source, if one is given."""
    given = {"--final-edit": records.marker, "the runs file": records.file and records.file.final_edit_marker}
    for source, marker in given.items():
        if marker is not None:
            if (time := moment(marker)) is None:
                raise InputError(
                    f"The last edit's time in {source}, {str(marker)[:60]!r}, is unreadable; {_SPELLINGS}."
                )
            return time, source
    return None


def with_records(result: Result, request: Request, subject: Subject, settings: Settings, progress: Progress) -> Result:
    records = request.records or Records()
    with TreeFiles(subject.repo, subject.snapshot) as tree:

        def digest_of(path: str) -> str | None:
            return None if (content := tree.read(path)) is None else hashlib.sha256(content).hexdigest()

        if records.allowlist:
            from doneness.verify.recorded_allowlist import run_allowed

            result = run_allowed(result, records.allowlist, subject, settings, digest_of, progress)
        marker = marker_in(records) or (_newest_edit(subject, request, tree.paths()) if records.file else None)
        return _judged(result, records, marker, digest_of, settings.policy, executed=request.execute)


def _newest_edit(subject: Subject, request: Request, paths: Sequence[str]) -> tuple[float, str]:
    inputs = {path_in(subject.repo, path) for path in (*request.evidence_files, request.task_file) if path}
    newest = 0.0
    for path in set(paths) - inputs:
        with suppress(OSError):
            newest = max(newest, (subject.repo.root / path).lstat().st_mtime)
    return newest, "the newest modification time, which does not prove the order of edits"


def _judged(
    result: Result,
    records: Records,
    marker: tuple[float, str] | None,
    digest_of: DigestOf,
    policy: Policy,
    *,
    executed: bool = False,
) -> Result:
    runs = records.file.runs if records.file else ()
    history = History([DatedRun(run, moment(run.start_timestamp)) for run in runs], marker[0] if marker else None)
    written = judge.checks_by_id(result.tasks)
    held = judge.held_back(list(written.values())) if executed else set()
    judged: dict[str, Judged] = {}
    notes: list[Observation] = []
    for ours in (check for check in result.checks if check.command and check.status != "not_applicable"):
        check = written.get(ours.id) or Check(ours.id, command=ours.command)
        cited = history.cite(check.command) if records.file else judge.NOT_RUN
        if ours.detail != judge.NOT_RUN:
            if isinstance(cited, RecordedRun):
                notes += judge.disagreement(ours, judge.judge_run(check, cited, "imported", digest_of)[0])
            if ours.status == "verified" and (mismatch := judge.digest_mismatch(check, digest_of)):
                judged[ours.id] = unobserved(check, mismatch, "conflicting")
        elif isinstance(cited, RecordedRun):
            judged[ours.id] = judge.judge_run(check, cited, "imported", digest_of)
        else:
            why = ", and only a test command runs without --allowlist" if check.command in held else ""
            judged[ours.id] = unobserved(check, cited + why)
    if records.file:
        inferred = tuple(judge.inferred_checks(history, result.checks)) if records.infer_checks else ()
        citations = tuple(history.citations())
        limits = (judge.summary(citations), *_limits(records.file, marker), *result.limits)
        result = replace(result, checks=result.checks + inferred, recorded=citations, limits=limits)
    return judge.with_judgements(result, judged, notes, policy)


def _limits(file: RunsFile, marker: tuple[float, str] | None) -> Iterator[str]:
    if marker:
        yield f"That the last edit was at {in_utc(marker[0])}, according to {marker[1]}."
    else:
        yield "That the runs came after the last edit, whose time is not given."
    if file.bad_lines:
        yield f"{count(file.bad_lines, 'line')} of the record could not be read."
    if file.events:
        yield f"{count(len(file.events), 'record')} without a command counted for nothing."
    if file.claims:
        yield f"{count(len(file.claims), 'claim')} in the record, such as {file.claims[0].text[:120]!r}, with no run."


def judge_inline(checks: Any, runs: Any = None, *, marker: str | None = None, infer_checks: bool = False) -> Result:
    """Reads no file, runs nothing and stores nothing.

    `checks` is a checks file's JSON, or just its list. `runs` is text in any accepted shape, or parsed JSON.
    """
    from doneness.config.averth import averth_task
    from doneness.config.tasks import checked_tasks

    document = {"checks": checks} if isinstance(checks, list) else checks
    tasks = checked_tasks([averth_task(document, "checks")], "checks")
    file = parse_runs(runs) if isinstance(runs, str) else runs_of(runs or [])
    records = Records(file, marker, infer_checks)
    blank = _without_files(tasks)
    first = {check.id: _without_evidence(check) for check in tasks[0].checks}
    results = tuple(replace(result, task=tasks[0].id) for result, _ in first.values())
    observations = [observation for _, found in first.values() for observation in found]
    observations.append(Observation("partial-evidence", "No files were examined."))
    result = judge.amended(replace(blank, checks=results), observations, Policy())
    return _judged(result, records, marker_in(records), lambda _: None, Policy())


def _without_evidence(check: Check) -> tuple[CheckResult, list[Observation]]:
    if check.not_applicable:
        return check_result(check, "not_applicable", "unavailable", check.not_applicable), []
    if check.type == "human":
        return judge.judge_confirmation(check, "")
    return unobserved(check, "there are no files to look at" if check.type == "file" else judge.NOT_RUN)


def _without_files(tasks: tuple[Task, ...]) -> Result:
    return Result(
        verdict="unverifiable",
        action="hold",
        headline="",
        base=None,
        snapshot="",
        unknown_rate=None,
        checks=(),
        findings=(),
        tasks=tasks,
        task_digest=digest([tasks, None, None]),
        limits=("Anything about the files: only the given text was judged.",),
        version=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def load_runs(path: Path) -> RunsFile:
    """A pull request, or anything that `read_runs` takes."""
    from doneness.traces.pull_request import is_pull_request
    from doneness.traces.runs import read_runs

    found = read_runs(path)
    return pull_request_runs(found.events[0]) if len(found.events) == 1 and is_pull_request(found.events[0]) else found


def pull_request_runs(document: dict[str, Any]) -> RunsFile:
    """Its CI runs, and every claim that is not just the command of one of them."""
    from doneness.judge.claims.closing import read_closing
    from doneness.traces.pull_request import read_pull_request

    runs, listed, prose = read_pull_request(document)
    read = (replace(text, text=claim.quote) for text in prose for claim in read_closing(text.text).claims)
    commands = {run.command for run in runs.runs if run.exit_code is not None}
    return replace(runs, claims=tuple(claim for claim in dict.fromkeys([*listed, *read]) if claim.text not in commands))
