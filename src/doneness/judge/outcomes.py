"""Comparing test outcomes across runs, and with the tests in the source."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from posixpath import splitext

from doneness.model.reading import Reading, TestCase, TestEdit
from doneness.model.result import Observation
from doneness.model.run import Outcome, Run
from doneness.model.words import first_few

WHOLE_COMMAND = Outcome(id="the command", state="failed")
"""Stands for a failure that no single test accounts for."""

_PLACEHOLDER = re.compile(r"\$\{[^}]*\}|\$[\w.]+|%[sdifjop#]")
_NAMES_SHOWN = 3
_EVIDENCE_LINES = 8


def failing(run: Run) -> dict[str, Outcome]:
    if run.failures or run.exit_code == 0 or run.obstacle:
        return {outcome.id: outcome for outcome in run.failures}
    return {WHOLE_COMMAND.id: WHOLE_COMMAND}


def is_silent(run: Run) -> bool:
    """It did not fail, and yet it did not report on its tests."""
    unheard = bool(run.expected_runners) and not run.runners
    nothing_ran = bool(run.outcomes) and all(outcome.state == "skipped" for outcome in run.outcomes)
    if run.failures or run.obstacle:
        return False
    return run.measured_nothing or nothing_ran or (run.exit_code == 0 and (run.cut_short or unheard))


class Tally:
    """One run's outcomes, looked up by a test from another run."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.named = Named(run.outcomes)
        self._by_id = {outcome.id: outcome for outcome in run.outcomes}
        self._by_function: dict[tuple[str, str], list[Outcome]] = defaultdict(list)
        self._broken = [outcome for outcome in run.outcomes if outcome.state == "broken"]
        for outcome in run.outcomes:
            self._by_function[outcome.path, outcome.name].append(outcome)

    def exact(self, test: Outcome) -> Outcome | None:
        return self._by_id.get(test.id)

    def like(self, test: Outcome) -> list[Outcome]:
        """The same test; or, since parametrised ids can differ between runs, all cases of its function."""
        same = self.exact(test)
        return [same] if same else self._by_function.get((test.path, test.name), []) if test.name else []

    def passes(self, test: Outcome) -> bool:
        if test == WHOLE_COMMAND:
            return self.run.green
        states = {outcome.state for outcome in self.like(test)}
        return "passed" in states and states <= {"passed", "skipped"}

    def fails(self, test: Outcome) -> bool:
        if test == WHOLE_COMMAND:
            return bool(failing(self.run))
        found = self.like(test)
        if found:
            return any(outcome.state in ("failed", "broken") for outcome in found)
        return any(within(test.path, broken.path) for broken in self._broken)


def within(path: str, place: str) -> bool:
    """Whether `path` is the file `place`, or lies in the folder `place`."""
    return place in ("", ".", path) or path.startswith(f"{place}/")


def is_case(outcome: Outcome, case: TestCase) -> bool:
    return _title(case.name).fullmatch(outcome.name) is not None and within(case.path, outcome.path)


class Named:
    """Outcomes, looked up by a test in the source."""

    def __init__(self, outcomes: Iterable[Outcome]) -> None:
        self._by_name: dict[str, list[Outcome]] = defaultdict(list)
        for outcome in outcomes:
            self._by_name[outcome.name].append(outcome)

    def of(self, case: TestCase) -> list[Outcome]:
        names = self._by_name if _PLACEHOLDER.search(case.name) else [case.name]
        return [outcome for name in names for outcome in self._by_name.get(name, ()) if is_case(outcome, case)]


def of_cases(outcomes: Sequence[Outcome], cases: Iterable[TestCase]) -> list[Outcome]:
    named = Named(outcomes)
    found = {id(outcome) for case in cases for outcome in named.of(case)}
    return [outcome for outcome in outcomes if id(outcome) in found]


def best_case(outcome: Outcome, cases: Iterable[TestCase]) -> TestCase | None:
    """Two classes in one file may each have a test of this name."""
    found = [case for case in cases if is_case(outcome, case)]
    return max(found, key=lambda case: _suite_words_in(case, outcome), default=None)


def edit_of(test: Outcome, reading: Reading) -> TestEdit | None:
    edits = [edit for name in (test.name, None) for edit in reading.edits_by_old_name.get(name, ())]
    case = best_case(test, (edit.old for edit in edits if edit.old))
    return next((edit for edit in edits if edit.old is case), None)


def _suite_words_in(case: TestCase, outcome: Outcome) -> float:
    words = set(re.findall(r"\w+", case.suite))
    return len(words & set(re.findall(r"\w+", outcome.id))) / (len(words) or 1) + (case.name == outcome.name)


@cache
def _title(name: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, _PLACEHOLDER.split(name))), re.DOTALL)


def is_known(test: Outcome, known_failures: Sequence[str]) -> bool:
    return any(test.id == known or ("*" in known and fnmatchcase(test.id, known)) for known in known_failures)


def listing(names: Iterable[str]) -> str:
    return first_few(list(dict.fromkeys(names)), _NAMES_SHOWN)


def label(test: Outcome) -> str:
    """The id without the file, which a finding gives as its place."""
    has_file = bool(splitext(test.path)[1])
    return (test.id.removeprefix(test.path).lstrip(":> ") if has_file else _without_package(test)) or test.id


def _without_package(test: Outcome) -> str:
    return test.id[test.id.find(f".{test.name}") + 1 :] if test.name and "/" in test.id.partition(test.name)[0] else ""


def excerpt(text: str) -> str:
    return "\n".join([line for line in text.splitlines() if line.strip()][-_EVIDENCE_LINES:])


def by_file(
    rule: str, message: str, tests: Iterable[Outcome], run: Run, cases: Sequence[TestCase]
) -> Iterator[Observation]:
    """One observation for each file, with `{}` in the message standing for its tests."""
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for test in tests:
        groups[test.path].append(test)
    for path, group in groups.items():
        case = best_case(group[0], cases)
        yield Observation(
            rule,
            message.replace("{}", listing(map(label, group))),
            case.path if case else path or None,
            case.line if case else None,
            excerpt(group[0].message or (run.output if group[0].state != "skipped" else "")),
        )
