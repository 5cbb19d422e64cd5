"""Read what `cargo nextest run` prints. Its JSON is experimental, so the status lines are read instead."""

from __future__ import annotations

import os
import re

from . import cargo_command, libtest
from .cargo_command import NO_CAPTURE, kind_of, spell
from .session import Session

OVERRULED = re.compile(
    r"--((final-)?status-level|(failure|success)-output|max-fail|fail-fast|n?ff|no-?capture|no-output-indent"
    r"|(cargo-)?message-format(-version)?|cargo-quiet|cargo-verbose)"
)
# The status is right-aligned in 12 columns, and what a test prints is indented past them.
STATUS = re.compile(r"(?=.{12} \[) *(?:TRY \d+ )?([A-Z][A-Z\d +/-]*) \[[^\]]*\](?: \([^)]*\))? +(\S+) +(\S.*)")
PROGRESS = re.compile(r"SLOW|START|RETRY|DELAY|TERMINATING|TRMNTG|SETUP")
STATES = {"PASS": "passed", "LEAK": "passed", "TIMEOUT-PASS": "passed", "TMPASS": "passed", "SKIP": "skipped"}


class Command(cargo_command.Command):
    SPELLINGS = (["nextest", "run"], ["nextest", "r"])
    HAS_DOCTESTS = False
    TAKES_VALUE = re.compile(
        cargo_command.TAKES_VALUE.pattern + r"|-[EPR]|--(filterset|filter-expr|retries|partition|run-ignored|max-fail"
        r"|no-tests|build-jobs|show-progress|flaky-result|[\w-]+-(level|file|profile|format|version|remap|metadata)"
        r"|(failure|success)-output)"
    )

    def __init__(self, start: list[str], own: list[str], for_tests: list[str]) -> None:
        super().__init__(start, own, [word for word in for_tests if not NO_CAPTURE.fullmatch(word)])
        if any(map(NO_CAPTURE.fullmatch, own + for_tests)):  # Which also means one test at a time.
            os.environ["NEXTEST_TEST_THREADS"] = "1"

    def flags(self) -> list[str]:
        return spell([words for words in self.own if not OVERRULED.fullmatch(words[0])])


class Reader(libtest.Reader):
    def __init__(self, session: Session, command: Command) -> None:
        super().__init__(session)
        self.binaries = {
            binary_id(package["name"], kind_of(target), target["name"]): target["src_path"]
            for package in command.metadata()["packages"]
            for target in package["targets"]
        }
        self.heard: dict[tuple[str, str], tuple[str, list[str]]] = {}
        self.started = self.summed_up = False
        os.environ.update(NEXTEST_STATUS_LEVEL="all", NEXTEST_FINAL_STATUS_LEVEL="none")
        os.environ.update(NEXTEST_FAILURE_OUTPUT="immediate", NEXTEST_SUCCESS_OUTPUT="never")
        if session.selection.narrowed:
            os.environ["NEXTEST_NO_TESTS"] = "pass"

    def read_text(self, line: str) -> None:
        status = STATUS.fullmatch(line)
        if re.match(r" {4}Starting \d+ ", line):
            self.started = True
        elif re.match(r" {5}Summary \[", line):
            self.summed_up = True
        elif not self.started:
            self.read_build_output(line)
        elif status and status[2] in self.binaries and not self.summed_up:
            self.capturing = []
            if not PROGRESS.search(status[1]):  # A later try replaces an earlier one.
                self.heard[status[2], status[3]] = (STATES.get(status[1], "failed"), self.capturing)
        elif self.capturing is not None:
            self.capturing.append(line.strip())
            del self.capturing[: -libtest.KEPT_LINES]

    def finish(self) -> None:
        names = self.session.selection.names
        for (binary, test), (state, output) in sorted(self.heard.items()):
            # The tests that our own filter left out are listed as skipped.
            if state != "skipped" or not names or libtest.name_of(test) in names:
                self.target, self.captured = self.binaries[binary], {test: output}
                self.record(test, state)
        self.complete = self.complete and self.summed_up == self.started
        self.heard, self.started, self.summed_up = {}, False, False
        super().finish()


def binary_id(package: str, kind: str, name: str) -> str:
    if kind == "lib":
        return package
    return f"{package}::{name}" if kind == "test" else f"{package}::{kind}/{name}"
