"""JUnit XML, as Surefire, Gradle and most other tools write it."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from doneness.model.run import Outcome, State
from doneness.runners.events import MESSAGE_LIMIT, Report
from doneness.runners.launch import Launch

STATES: dict[str, State] = {"failure": "failed", "error": "failed", "skipped": "skipped"}
STATUSES: dict[str, State] = {"notrun": "skipped", "disabled": "skipped", "skipped": "skipped", "fail": "failed"}
"""GoogleTest and CTest say so in an attribute, and may add no element."""
BUILD_FOLDERS = ("target", "build")


def read_junit(file: Path, launch: Launch) -> Report | None:
    runner = "maven" if file.parent.name in ("surefire-reports", "failsafe-reports") else "junit"
    try:
        root = ElementTree.parse(file).getroot()
    except (ParseError, DefusedXmlException, LookupError, ValueError):
        return Report(runner, [], complete=False)
    if root is None or root.tag not in ("testsuites", "testsuite"):
        return None
    module = next((folder.parent for folder in file.parents if folder.name in BUILD_FOLDERS), launch.cwd)
    return Report(runner, [_outcome(case, suite, module, launch) for suite, case in _cases(root)])


def _cases(root: Element) -> Iterator[tuple[Element, Element]]:
    return ((suite, case) for suite in root.iter() for case in suite.findall("testcase"))


def _outcome(case: Element, suite: Element, module: Path, launch: Launch) -> Outcome:
    title, owner = case.get("name", ""), case.get("classname") or suite.get("name", "")
    verdict = next((found for tag in STATES if (found := case.find(tag)) is not None), None)
    parts = () if verdict is None else (verdict.get("type"), verdict.get("message") or (verdict.text or "").strip())
    seconds = re.match(r"\d+(\.\d+)?", case.get("time", "").replace(",", ""))
    # A nested class may go by its display name, and Surefire's suite is then the class around it.
    source = _source_of(owner, module) or _source_of(suite.get("name", ""), module)
    return Outcome(
        id=f"{owner}#{title}" if owner and owner != title else title,
        state=STATES[verdict.tag] if verdict is not None else STATUSES.get(case.get("status", ""), "passed"),
        path=launch.relative(case.get("file") or suite.get("file") or source),
        name=re.sub(r"^(\w+)[(\[{].*", r"\1", title),
        asserted=verdict is not None and verdict.tag == "failure",
        message=": ".join(filter(None, parts))[:MESSAGE_LIMIT],
        seconds=float(seconds[0]) if seconds else 0.0,
    )


def _source_of(owner: str, module: Path) -> str:
    if not re.fullmatch(r"[\w.$]{1,200}", owner):
        return ""
    stem = owner.partition("$")[0].strip(".").replace(".", "/")
    files = (module / "src/test" / name for name in (f"java/{stem}.java", f"kotlin/{stem}.kt"))
    return next((str(file) for file in files if file.is_file()), "")
