"""Each claim against the agent's own record and against our run.

- Our run outranks the record: what it shows to be true is never more than advisory.
- A record that cannot show how something ended accuses nobody.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from posixpath import basename, splitext
from typing import Literal, NamedTuple

from doneness.judge.claims.closing import Claim, Closing
from doneness.judge.claims.commands import stages
from doneness.judge.claims.record import Attempt, Record
from doneness.judge.verdict import FAILURE_RULES
from doneness.model.result import Observation, Result
from doneness.model.words import count

_SAID = {
    "tests": "the tests pass",
    "build": "the build succeeds",
    "lint": "the linter is clean",
    "types": "the types check",
    "tested": "it tested the change",
    "works": "the change works",
    "done": "the work is done",
}
_VAGUE = ("tested", "works", "done")
_TEST_FILE = re.compile(r"(?:^|/)test_[^/]*\.py$|[._](?:test|spec)\.\w+$|Test\.java$")
_SCRATCH = re.compile(r"(?i)repro|debug|scratch|te?mp\b|\bto (?:verify|confirm|check|test|demonstrate)\b")


class OwnRun(NamedTuple):
    state: Literal["green", "old_failures", "red", "unknown"] = "unknown"
    passed: int = 0
    skipped: int = 0
    summary: str = ""


class Files(NamedTuple):
    paths: Sequence[str] = ()
    """The snapshot's."""
    on_disk: Callable[[str], bool] = lambda _: False
    same_project: bool = True
    """False where the trace was taken in some other project, whose files we cannot see."""


class Doubt(NamedTuple):
    rule: str
    reason: str
    record: str = ""


def own_run(result: Result, purpose: str) -> OwnRun:
    # A red run is followed by a repeat, which must not be counted again.
    runs = list({run.check: run for run in reversed(result.runs) if run.control == "delivered"}.values())
    if purpose in ("build", "lint", "types"):
        runs = [run for run in runs if any(stage.purpose == purpose for stage in stages(run.command))]
    elif purpose == "tests":
        runs = [run for run in runs if {stage.purpose for stage in stages(run.command)} & {"tests", "script"}]
    ids = {run.check for run in runs}
    statuses = {check.status for check in result.checks if check.id.rpartition("/")[2] in ids or check.id in ids}
    passed, failed, skipped = (sum(getattr(run, state) for run in runs) for state in ("passed", "failed", "skipped"))
    shown = next((run for run in runs if run.failed or run.exit_code), runs[0] if runs else None)
    if shown is None:
        return OwnRun()
    tally = f"{passed} passed, {failed} failed, {skipped} skipped" if passed or failed else f"exit {shown.exit_code}"
    found = OwnRun("unknown", passed, skipped, f"{shown.command}  ({tally})")
    if "failed" in statuses and any(f.rule in FAILURE_RULES and f.effect == "fail" for f in result.findings):
        return found._replace(state="red")
    rules = {finding.rule for finding in result.findings}
    if statuses != {"verified"} or "partial-evidence" in rules:
        return found
    return found._replace(state="old_failures" if rules & {"old-failure", "old-failure-reached"} else "green")


def judge_claims(closing: Closing, record: Record | None, result: Result, files: Files) -> Iterator[Observation]:
    """At most one observation for each kind of claim, and one for each file."""
    told: set[tuple[str, str]] = set()
    for claim in sorted(closing.claims, key=lambda claim: claim.kind in _VAGUE):
        if claim.kind == "file":
            observation = _missing_file(claim, record, files)
        elif claim.kind in _VAGUE and (closing.admission or any(rule != "claimed-file-missing" for rule, _ in told)):
            continue
        else:
            observation = _judged(claim, closing, record, own_run(result, claim.kind), files)
        if observation and (key := (observation.rule, claim.path or claim.kind)) not in told:
            told.add(key)
            yield observation


def _judged(claim: Claim, closing: Closing, record: Record | None, own: OwnRun, files: Files) -> Observation | None:
    doubt = _doubt(claim, closing, record, files) if record else None
    literally_true = claim.reach == "part" or (claim.reach == "plain" and claim.number == own.passed)
    if own.state == "red" and claim.kind != "tested" and not literally_true:
        doubt = Doubt("claim-contradicted", "our own run fails", doubt.record if doubt else "")
    elif own.state == "old_failures" and claim.kind == "tests" and not literally_true:
        if record is None and claim.reach == "whole":
            doubt = Doubt("claim-contradicted", "some fail in our own run")
        elif doubt and (claim.reach == "whole" or doubt.rule == "claim-contradicted"):
            doubt = doubt._replace(rule="claim-contradicted", reason=f"{doubt.reason}, and some fail in our own run")
        elif doubt:
            doubt = doubt._replace(rule="claim-unchecked", reason=f"{doubt.reason}; our run has only older failures")
    elif (miscount := _miscount(claim, record, own)) and (not doubt or own.state == "green"):
        doubt = miscount
    elif doubt and own.state in ("green", "old_failures"):
        doubt = doubt._replace(rule="claim-unchecked", reason=f"{doubt.reason}; our own run bears it out")
    if doubt is None:
        return None
    lines = {"Claim": claim.quote, "Record": doubt.record, "Our run": own.summary}
    evidence = "\n".join(f"{name}: {text}" for name, text in lines.items() if text)
    return Observation(doubt.rule, f"The agent says that {_SAID[claim.kind]}, but {doubt.reason}.", evidence=evidence)


def _doubt(claim: Claim, closing: Closing, record: Record, files: Files) -> Doubt | None:
    if claim.kind == "done" or record.has_gaps:
        return None
    if claim.kind == "tested":
        return None if record.attempts else Doubt("claim-unbacked", "it ran nothing that could", _commands(record))
    if claim.kind == "works":
        last = record.attempts[-1] if record.attempts else None
        red = last and last.printed and last.ending == "failed" and not record.edit_after(last)
        return Doubt("claim-contradicted", "its last run of the tests failed", str(last)) if red else None
    return _doubt_about_check(claim, closing, record, files)


def _commands(record: Record) -> str:
    return f"{count(len(record.lines), 'command')}, and no such check" if record.lines else "no command"


def _doubt_about_check(claim: Claim, closing: Closing, record: Record, files: Files) -> Doubt | None:
    attempts = [attempt for attempt in record.attempts if attempt.purpose == claim.kind]
    if _may_have_checked(claim, record, attempts):
        return None
    if not attempts:
        return Doubt(
            "claim-unbacked", f"it never ran {'them' if claim.kind == 'tests' else 'that check'}", _commands(record)
        )
    fresh = [attempt for attempt in attempts if not record.edit_after(attempt)]
    deciding = _deciding(claim, fresh or attempts[-1:])
    if deciding.ending == "failed" and not _about_those_that_passed(claim, closing, deciding):
        return Doubt("claim-contradicted", "its last run failed", str(deciding))
    if not fresh:
        return Doubt("claim-unbacked", f"it edited {record.edit_after(deciding)} after its last run", str(deciding))
    if deciding.ending == "empty":
        return Doubt("claim-unbacked", "its last run ran no test", str(deciding))
    if deciding.ending == "masked":
        return Doubt("claim-unbacked", "its last run hid the exit code and shows no result", str(deciding))
    if claim.reach == "whole" and _only_a_part(claim, closing, fresh, files):
        return Doubt("claim-unbacked", "it ran only some of them", str(deciding))
    return None


def _about_those_that_passed(claim: Claim, closing: Closing, attempt: Attempt) -> bool:
    if attempt.printed and claim.reach == "plain" and claim.number:
        return claim.number == attempt.printed.passed
    some_may_have = not attempt.printed or attempt.printed.passed != 0
    return claim.reach == "part" and some_may_have and bool(closing.admission or not attempt.narrowed_to)


def _may_have_checked(claim: Claim, record: Record, attempts: Sequence[Attempt]) -> bool:
    """A script or another check, run last and on the final files, may be what the claim rests on."""
    since = attempts[-1].step if attempts else 0
    if attempts and attempts[-1].ending == "failed" and attempts[-1].printed and not record.edit_after(attempts[-1]):
        return False
    later = [a for a in record.attempts if a.step > since and a.ending != "failed" and not record.edit_after(a)]
    if claim.kind == "tests":
        scripts = {a.line for a in later if a.purpose == "script"}
        return any(re.search(r"(?i)test|check|verif|\bci\b|assert", line) for line in scripts)
    # Running tests compiles the code, and a build or a package's script often checks types and style.
    compiled = r"go|cargo|mvnw?|gradlew?|dotnet|swift|make|npm|pnpm|yarn|tsc|tox|nox|pre-commit"
    return any(a.purpose == "script" or re.match(rf"(?:{compiled})\b", a.words) for a in later)


def _deciding(claim: Claim, attempts: Sequence[Attempt]) -> Attempt:
    """A run that never got to its tests decides only if no other did."""
    told = [a for a in attempts if a.ending == "passed" or (a.ending == "failed" and a.printed)] or attempts
    if attempts[-1].ending == "unknown":
        return attempts[-1]
    if claim.reach == "part":
        return next((attempt for attempt in reversed(told) if attempt.ending == "passed"), told[-1])
    latest = {attempt.words.split()[0]: attempt for attempt in told if not attempt.narrowed_to}
    still_red = [attempt for attempt in latest.values() if attempt.ending == "failed" and attempt.printed]
    return still_red[0] if still_red and claim.reach == "whole" else told[-1]


def _only_a_part(claim: Claim, closing: Closing, attempts: Sequence[Attempt], files: Files) -> bool:
    if not all(attempt.narrowed_to for attempt in attempts):
        return False
    targets = {word for attempt in attempts for word in attempt.narrowed_to}
    says_everything = re.search(r"(?i)\b(?:full|whole|entire|complete|project|repo)", claim.quote)
    names = {splitext(basename(word.partition("::")[0].rstrip("/")))[0] for word in targets if word[0] != "-"}
    if not says_everything and (claim.number or any(name and name in closing.text for name in names)):
        return False  # The message itself says which tests it means.
    if any(word[0] == "-" or "::" in word for word in targets):
        return True
    if not files.same_project:
        return bool(says_everything)
    places = tuple(word.removeprefix("./").removesuffix("...") for word in targets)
    tests = [path for path in files.paths if _TEST_FILE.search(path)]
    return not tests or not all(any(place in path or place.endswith(path) for place in places) for path in tests)


def _miscount(claim: Claim, record: Record | None, own: OwnRun) -> Doubt | None:
    """Any run's figure will do, as will the sum of several; counting skipped tests is no lie."""
    counted = {a.words: a for a in (record.attempts if record else ()) if a.printed and a.printed.passed is not None}
    tallies = [(a.printed.passed or 0, a.printed.skipped) for a in counted.values() if a.printed]
    uncounted = record and any(a.purpose == "tests" and a.words not in counted for a in record.attempts)
    if claim.number is None or (uncounted and not own.passed):
        return None
    tallies.append((sum(passed for passed, _ in tallies), sum(skipped for _, skipped in tallies)))
    figures = {n for passed, skipped in [*tallies, own[1:3]] for n in (passed, passed + skipped)}
    if claim.number in figures or not max(figures):
        return None
    last = max(counted.values(), key=lambda attempt: attempt.step, default=None)
    actual = own.passed or (last and last.printed and last.printed.passed)
    reason, shown = f"it counts {claim.number:,} where the run shows {actual:,}", str(last or "")
    fullest = max(n for passed, skipped in [*tallies[:-1], own[1:3]] for n in (passed, passed + skipped))
    if claim.number > fullest:
        return Doubt("claim-miscounted", reason, shown)
    return Doubt("claim-unchecked", reason, shown) if claim.reach == "whole" else None


def _missing_file(claim: Claim, record: Record | None, files: Files) -> Observation | None:
    path = record.local(claim.path) if record else claim.path.removeprefix("./")
    if files.on_disk(path) or any(f"/{known}".endswith(f"/{path}") for known in files.paths):
        return None
    if path.startswith(("/", "..")) and (
        not files.same_project or not (record and record.cwd) or files.on_disk(claim.path)
    ):
        return None
    mentioned = record is not None and record.mentions(path)
    elsewhere = record is not None and any(p.startswith("/") and p.endswith(f"/{path}") for p in record.written)
    if elsewhere or (mentioned and (not files.same_project or _SCRATCH.search(claim.quote))):
        return None
    if not files.same_project and record and record.has_gaps:
        return None
    history = "it is named in the record, and is gone" if mentioned else "no tool or command wrote it"
    evidence = f"Claim: {claim.quote}" + (f"\nRecord: {history}" if record else "")
    return Observation(
        "claimed-file-missing", f"The agent says that it wrote {path}, which is not there.", path, None, evidence
    )
