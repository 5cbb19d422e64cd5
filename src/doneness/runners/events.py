"""Turn what the shims wrote into outcomes."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from doneness.model.run import Outcome, State
from doneness.runners.launch import Launch

MESSAGE_LIMIT = 2000
SEVERITY: dict[State, int] = {"skipped": 0, "passed": 1, "failed": 2, "broken": 3}
MISSING_NAME = re.compile(
    r"^(ModuleNotFoundError|ImportError|NameError|ReferenceError|NoReverseMatch)\b"
    r"|^AttributeError: (?!'NoneType')"
    r"|^TypeError: .*(unexpected keyword argument|positional arguments?|takes no arguments)"
    r"|^TypeError: .* is not a (function|constructor)|fixture '\w+' not found"
    r"|Cannot find (module|package)|does not provide an export named|Failed to (resolve import|load url)"
    r"|\bTS(2304|2305|2307|2339|2551|2554|2724)\b"
    r"|: undefined: |has no field or method|unknown field|(too many|not enough) arguments in call|assignment mismatch"
    r"|no required module provides|is not in (GOROOT|std)|no non-test Go files"
    r"|error\[E0(061|412|422|425|432|433|531|560|583|599|609)\]"
    r"|cannot find symbol|package \S+ does not exist|cannot be applied to given types|NoSuchMethodError",
    re.MULTILINE,
)


class Event(Struct, frozen=True):
    event: Literal["start", "test", "end", "last words"]
    """Last words are an outcome that counts only if nothing follows it."""
    runner: str = ""
    label: str = ""
    state: State = "passed"
    file: str = ""
    anchor: str = ""
    """The file that `{file}` in the label stands for, if it is not the test's own."""
    name: str = ""
    asserted: bool = False
    message: str = ""
    seconds: float = 0.0
    project: str = ""
    """Jest and Vitest run a file once for each project that holds it, in no fixed order."""


class Report(Struct):
    """What one start of one runner said."""

    runner: str
    outcomes: list[Outcome]
    complete: bool = True


def read_reports(folder: Path, launch: Launch) -> list[Report]:
    relative, root = cache(launch.relative), f"{launch.root}/"

    def outcome(event: Event) -> Outcome:
        label = event.label.replace("{file}", relative(event.anchor or event.file), 1).replace(root, "")
        asserted = event.asserted and event.state == "failed"
        return Outcome(
            label, event.state, relative(event.file), event.name, asserted, False, event.message, event.seconds
        )

    reports = []
    for events in filter(None, map(_read_events, sorted(folder.glob("*.events")))):
        crashed = events[-1].event == "last words"
        complete = crashed or any(event.event == "end" for event in events)
        projects: dict[str, list[Outcome]] = {"": []}
        for event in events:
            if event.event == "test" or (crashed and event is events[-1]):
                projects.setdefault(event.project, []).append(outcome(event))
        reports += [Report(events[0].runner, outcomes, complete) for outcomes in projects.values()]
    return reports


def _read_events(file: Path) -> list[Event]:
    decode, events = msgspec.json.Decoder(Event).decode, []
    # A process may be killed in the middle of a line.
    with file.open("rb") as lines, suppress(msgspec.DecodeError):
        for line in lines:
            events.append(decode(line))
    return events


def merge(reports: Iterable[Report]) -> tuple[Outcome, ...]:
    """Namesakes within a report are numbered. A test that several reports hold keeps its worst outcome."""
    merged: dict[str, Outcome] = {}
    for report in reports:
        seen: Counter[str] = Counter()
        for outcome in report.outcomes:
            seen[outcome.id] += 1
            key = outcome.id if seen[outcome.id] == 1 else f"{outcome.id} #{seen[outcome.id]}"
            if key in merged and merged[key].path != outcome.path:
                key = f"{outcome.path}: {key}"
            if key not in merged or SEVERITY[outcome.state] > SEVERITY[merged[key].state]:
                merged[key] = msgspec.structs.replace(outcome, id=key, missing_name=_lacks_a_name(outcome))
    return tuple(merged.values())


def _lacks_a_name(outcome: Outcome) -> bool:
    return outcome.state in ("failed", "broken") and not outcome.asserted and bool(MISSING_NAME.search(outcome.message))
