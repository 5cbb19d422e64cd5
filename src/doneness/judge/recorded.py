"""Checks judged by runs that someone else recorded, and by people's confirmations.

- Only the newest run of exactly the check's command, started at or after the last edit, is cited.
- Nothing missing is assumed, and an exit code that the run's own output belies verifies nothing.
- Our own run decides wherever there is one.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from doneness.judge.claims.commands import hides_exit_code, is_plain_test_command, stages
from doneness.judge.claims.output import printed_tally
from doneness.judge.outcomes import excerpt, listing
from doneness.judge.secrets import mask
from doneness.judge.tasks import Judged, check_result, failed, judge_human, unobserved
from doneness.judge.verdict import apply_policy, conclude
from doneness.model.recorded import Citation, DatedRun, RecordedRun
from doneness.model.result import CheckResult, Observation, Result
from doneness.model.settings import Policy
from doneness.model.task import Check, Task
from doneness.model.times import in_utc
from doneness.model.words import EvidenceClass, count, short_id

DigestOf = Callable[[str], str | None]
"""The SHA-256 of a file in the snapshot; None if it is not there."""

NOT_RUN = "it was not run"
SHORTEST_SNAPSHOT = 7

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+|\n""")
_INTERPRETER = re.compile(r"""["']?(?:.*[/\\])?(?:python|pypy|py)[\d.]*(?:\.exe)?["']?""")
_COULD_NOT_START = (126, 127)


def amended(result: Result, observations: Iterable[Observation], policy: Policy) -> Result:
    masked = (replace(one, message=mask(one.message), evidence=mask(one.evidence)) for one in observations)
    return conclude(replace(result, findings=result.findings + apply_policy(masked, policy)))


def command_key(command: str) -> tuple[str, ...]:
    words = _WORD.findall(command.strip())
    return tuple(words[1:] if len(words) > 1 and _INTERPRETER.fullmatch(words[0]) else words)


def checks_by_id(tasks: Sequence[Task]) -> dict[str, Check]:
    """Under the ids that their results have."""
    named = ((f"{task.id}/{c.id}" if len(tasks) > 1 else c.id, c) for task in tasks for c in task.checks)
    return {name: replace(check, id=name) for name, check in named}


def held_back(checks: Sequence[Check]) -> set[str]:
    """Whoever wrote a check to be looked up in a record did not agree to have a deployment run again."""
    return {
        check.command
        for check in checks
        if check.recorded == "failure" or (check.recorded and not is_plain_test_command(check.command))
    }


class History:
    """The recorded runs, by command."""

    def __init__(self, runs: Sequence[DatedRun], marker: float | None) -> None:
        """Without a marker, every run with a time can be cited."""
        self.runs, self._marker = runs, marker
        self._cited: set[int] = set()
        self.by_command: dict[tuple[str, ...], list[DatedRun]] = {}
        for dated in sorted(runs, key=lambda dated: dated.started or 0):
            self.by_command.setdefault(command_key(dated.run.command), []).append(dated)

    def cite(self, command: str) -> RecordedRun | str:
        """The run that decides, or why there is none."""
        runs = self.by_command.get(command_key(command))
        if not runs:
            return "no run of this command is recorded"
        if runs[-1].started is None:
            return "its recorded runs have no start time that can be read"
        if self._is_superseded(runs[-1]):
            return "its recorded runs started before the last edit"
        self._cited.add(id(runs[-1]))
        return runs[-1].run

    def citations(self) -> Iterator[Citation]:
        for dated in self.runs:
            run = dated.run
            started = None if dated.started is None else in_utc(dated.started)
            found = Citation(_short(run.label), _short(run.command), started, run.exit_code, "unused")
            if id(dated) in self._cited:
                yield replace(found, use="cited")
            elif self._is_superseded(dated):
                yield replace(found, use="superseded" if started else "undated")
            else:
                yield found

    def _is_superseded(self, dated: DatedRun) -> bool:
        return dated.started is None or dated.started < (self._marker or 0)


def _short(text: str) -> str:
    return mask(text[:2000])[:300]


def judge_run(check: Check, run: RecordedRun, evidence: EvidenceClass, digest_of: DigestOf) -> Judged:
    name = "its run" if evidence == "executed" else f"the run {_short(run.label)!r}"
    output = run.stdout + run.stderr
    if run.exit_code is None:
        return unobserved(check, f"{name} has no exit code")
    if run.exit_code in _COULD_NOT_START and run.exit_code != check.exit_code:
        return unobserved(check, f"{name} could not start (exit {run.exit_code})")
    as_expected = run.exit_code != 0 if check.recorded == "failure" else run.exit_code == check.exit_code
    if not as_expected:
        wanted = ", and a failure was expected" if check.recorded == "failure" else ""
        result, observations = failed(check, evidence, f"{name} exited {run.exit_code}{wanted}")
        return result, [replace(one, path=None, evidence=excerpt(output[-4000:])) for one in observations]
    if check.output not in output:
        return unobserved(check, f"the output of {name} lacks {check.output!r}")
    if doubt := _belied(run) or digest_mismatch(check, digest_of, run):
        return unobserved(check, doubt, "conflicting")
    return check_result(check, "verified", evidence, f"{name} exited {run.exit_code}"), []


def _belied(run: RecordedRun) -> str:
    output = run.stdout + run.stderr
    # Some recorders keep the digest alone.
    if output and len(run.stated_digest) >= 8 and not run.matches_digest:
        return "digest mismatch: the recorded output is not the one that was digested"
    tests = [stage for stage in stages(run.command) if stage.purpose == "tests"]
    if run.exit_code != 0 or not tests:
        return ""
    printed = printed_tally(f"{run.stdout}\n{run.stderr}")
    if printed and (printed.failed or printed.ran_nothing):
        return f"it exited 0, and its output says {_short(printed.line)!r}"
    hidden = not printed and any(hides_exit_code(stage, run.command) for stage in tests)
    return "the command hides the tests' exit code, and its output shows no result" if hidden else ""


def digest_mismatch(check: Check, digest_of: DigestOf, run: RecordedRun | None = None) -> str:
    """The digest is of the file that the check names, or else of the run's output."""
    if check.sha256 and check.path and digest_of(check.path) != check.sha256:
        return f"digest mismatch: {check.path} is not shown to have the expected digest"
    if check.sha256 and not check.path and run and run.stated_digest != check.sha256:
        return "digest mismatch: the output does not have the expected digest"
    return ""


def judge_confirmation(check: Check, snapshot: str) -> Judged:
    confirmation = check.confirmation
    if confirmation is None:
        return judge_human(check)
    named = confirmation.snapshot.lower()
    if named and not (len(named) >= SHORTEST_SNAPSHOT and snapshot.startswith(named)):
        result, observations = judge_human(check)
        return replace(
            result, detail=f"{confirmation.tester} confirmed another snapshot, {short_id(named)}"
        ), observations
    if confirmation.result == "fail":
        return failed(check, "human", f"{confirmation.tester} saw it fail: {check.procedure}")
    result = check_result(check, "verified", "human", f"confirmed by {confirmation.tester}: {check.procedure}")
    message = f"{confirmation.tester} confirmed {check.id} without naming a snapshot."
    return result, [] if named else [Observation("confirmation-unbound", message)]


def with_judgements(result: Result, judged: dict[str, Judged], more: Sequence[Observation], policy: Policy) -> Result:
    """Put new results in the place of those checks' earlier ones, and of the finding that they were not run."""
    outdated = {unobserved(Check(name), NOT_RUN)[1][0].message for name in judged}
    checks = tuple(
        replace(judged[check.id][0], task=check.task, scope=check.scope) if check.id in judged else check
        for check in result.checks
    )
    observations = [observation for _, found in judged.values() for observation in found]
    if imported := [check.id for check in checks if (check.status, check.evidence) == ("verified", "imported")]:
        observations.append(Observation("imported-evidence", f"Only a record shows {listing(imported)}."))
    findings = tuple(finding for finding in result.findings if finding.message not in outdated)
    return amended(replace(result, checks=checks, findings=findings), [*observations, *more], policy)


def disagreement(ours: CheckResult, theirs: CheckResult) -> list[Observation]:
    if {ours.status, theirs.status} != {"verified", "failed"}:
        return []
    message = f"The check {ours.id} is {ours.status} in our own run, and {theirs.status} by the record."
    return [Observation("record-disagrees", message, evidence=f"Record: {theirs.detail}\nOur run: {ours.detail}")]


def inferred_checks(history: History, checks: Sequence[CheckResult]) -> Iterator[CheckResult]:
    """A command that ran is not a check that anyone asked for."""
    written = {command_key(check.command) for check in checks}
    unasked = (runs for key, runs in history.by_command.items() if key not in written)
    for number, runs in enumerate(unasked, 1):
        scope = "An inferred check proves nothing: it lists a command that was seen, which nobody wrote a check for."
        detail = f"inferred from {count(len(runs), 'run')}"
        command = _short(runs[-1].run.command)
        yield CheckResult(f"inferred-{number}", "not_observed", "inferred", scope, command=command, detail=detail)


def summary(citations: Sequence[Citation]) -> str:
    uses = Counter[str](citation.use for citation in citations)
    parts = {"cited": "cited", "superseded": "from before the last edit", "undated": "without a start time"}
    told = ", ".join(f"{uses[use]:,} {words}" for use, words in parts.items() if uses[use])
    return f"That the record is true: it holds {count(len(citations), 'run')}{f' ({told})' if told else ''}."
