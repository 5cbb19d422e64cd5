"""The Test Anything Protocol."""

import re

from msgspec.structs import replace

from doneness.model.run import Outcome, State
from doneness.runners.events import MESSAGE_LIMIT, SEVERITY, Report

PLAN = re.compile(r"^1\.\.(\d+)\s*(?:#.*)?$", re.MULTILINE)
VERSION = re.compile(r"^TAP version \d+", re.MULTILINE)
POINT = re.compile(r"(not )?ok\b\s*(\d*)\s*-?\s*(.*)")
DIRECTIVE = re.compile(r"(?<!\\)#\s*(?:(skip|todo)|time=).*|(?<= )in \d+ms$", re.IGNORECASE)
DASHED = re.compile(r"^(not )?ok 1 - ", re.MULTILINE)
TAPE = re.compile(r"^TAP version 13\r?\n# (?!Subtest)", re.MULTILINE)


def read_tap(text: str, whole: bool = True) -> Report | None:
    """Indented subtests count through their parents. Without a plan or a version line, text is not TAP."""
    plans = PLAN.findall(text)
    if not plans and not VERSION.search(text):
        return None
    points = _points(text)
    as_planned = bool(plans) and (not whole or len(points) >= sum(map(float, plans)))
    outcomes = _tape_tests(text, crashed=not plans) if TAPE.search(text) and not DASHED.search(text) else []
    return Report("tap", outcomes or points, as_planned and "\nBail out!" not in text)


def _tape_tests(text: str, *, crashed: bool) -> list[Outcome]:
    """In tape a point is one assertion, and the comment above names its test. An exception ends the process."""
    tests, sections = [], re.split(r"^# ", text, flags=re.MULTILINE)[1:]
    for number, section in enumerate(sections, 1):
        heading, _, body = section.partition("\n")
        title = re.sub(r"^(SKIP|TODO) ", "", heading.strip())
        points = _points(body) or [Outcome("", "skipped")] * heading.startswith("SKIP ")
        if crashed and number == len(sections):
            points.append(Outcome("", "failed", message=body[-MESSAGE_LIMIT:]))
        if points:
            tests.append(replace(max(points, key=lambda point: SEVERITY[point.state]), id=title, name=title))
    return tests


def _points(text: str) -> list[Outcome]:
    points: list[tuple[re.Match[str], list[str]]] = []
    for line in text.splitlines():
        if point := POINT.match(line):
            points.append((point, []))
        elif points and points[-1][0][1] and line.startswith(("#", " ")):
            points[-1][1].append(line.lstrip("# "))
    return [_outcome(*point) for point in points]


def _outcome(point: re.Match[str], notes: list[str]) -> Outcome:
    directive = DIRECTIVE.search(point[3])
    title = (point[3][: directive.start()] if directive else point[3]).strip() or f"test {point[2]}"
    state: State = "skipped" if directive and directive[1] else "failed" if point[1] else "passed"
    return Outcome(title, state, name=title, asserted=state == "failed", message="\n".join(notes)[:MESSAGE_LIMIT])
