"""Find the JUnit XML and TAP files that a run wrote."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from doneness.files.reading import require_file
from doneness.limits import LARGEST_REPORT
from doneness.runners.events import Report
from doneness.runners.launch import Launch
from doneness.runners.scripts import read_text
from doneness.runners.tap import read_tap

USUAL_PLACES = (
    "junit*.xml",
    "*.junit.xml",
    "report.xml",
    "test-*.xml",
    "TEST-*.xml",
    "*.tap",
    "test-re[sp]*/**/*.xml",
    "reports/*.xml",
    "build/junit*.xml",
    "build/test-results/**/*.xml",
    "*/build/test-results/**/*.xml",
    "target/nextest/*/junit.xml",
    "*/target/surefire-reports/TEST-*.xml",
)
MAVEN_REPORTS = ("target/surefire-reports/TEST-*.xml", "target/failsafe-reports/TEST-*.xml")


class ReportFiles:
    """Made before the run, to tell its files from those that were already there."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.certain = [*launch.reports]
        self.certain += [
            f"{glob.escape(str(m))}/{place}" for m in _modules(launch.cwd, set()) for place in MAVEN_REPORTS
        ]
        self.before = self._stamps([*self.certain, *USUAL_PLACES])

    def read(self, heard: list[Report]) -> list[Report]:
        """A runner that was heard may also write a report, which then adds nothing."""
        stamps = self._stamps(self.certain if heard else [*self.certain, *USUAL_PLACES])
        written = (self._read(file) for file, stamp in sorted(stamps.items()) if self.before.get(file) != stamp)
        names = {outcome.name for report in heard for outcome in report.outcomes} - {""}
        return [report for report in written if report and not (heard and _repeats(report, names))]

    def _read(self, file: Path) -> Report | None:
        require_file(file, LARGEST_REPORT)
        if file.suffix.lower() != ".xml" and not read_text(file).lstrip().startswith("<"):
            return read_tap(file.read_text(encoding="utf-8-sig", errors="replace"))
        from doneness.runners.junit import read_junit

        return read_junit(file, self.launch)

    def _stamps(self, patterns: list[str]) -> dict[Path, tuple[int, int, int]]:
        cwd = self.launch.cwd
        found = (cwd / name for pattern in patterns for name in glob.iglob(pattern, root_dir=cwd, recursive=True))  # noqa: PTH207
        return {file: _stamp(file.stat()) for file in found if file.is_file()}


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_mtime_ns, status.st_size, status.st_ino


def _repeats(report: Report, names: set[str]) -> bool:
    """Reporters put the titles of suites before a test's own."""
    if report.runner == "maven":
        return False
    titles = (outcome.name.split(" ") for outcome in report.outcomes)
    return not report.outcomes or any(" ".join(words[n:]) in names for words in titles for n in range(len(words)))


def _modules(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder not in seen and (pom := read_text(folder / "pom.xml")):
        seen.add(folder)
        yield folder
        for module in re.findall(r"<(?:module|subproject)>\s*+([^<]{1,500}?)(?:/pom\.xml)?\s*+</", pom):
            yield from _modules((folder / module).resolve(), seen)
