"""Read what `cargo test` prints: Cargo's own lines, and libtest's text."""

from __future__ import annotations

import json
import os
import re
import sys

from .session import Session, upwards

COLOUR = re.compile(r"\x1b(\[[\d;]*m|\(B)")
BINARY = re.compile(r"\s+Running (?:unittests )?(.+) \((.+)\)$")
DOCTESTS = re.compile(r"\s+Doc-tests (\S+)$")
RESULT = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)")
VERDICT = re.compile(r"(ok|FAILED|ignored)\b")
DOCTEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
CAPTURED = re.compile(r"---- (.+) stdout ----$")
LOCATION = re.compile(r"\s*--> (.+):\d+:\d+$")
CHECKED = re.compile(r"assertion|did not panic|panic did not contain|panic message:|[Ss]napshot")
STRAY = re.compile(r"called `(Option|Result)::|not (yet )?implemented|out of (bounds|range)|attempt to |unreachable")
STATES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
KEPT_LINES = 200


def module_file(target: str, test: str) -> str:
    """The file of the innermost module around a test that has a file of its own."""
    file, folder = target, os.path.dirname(target)
    for module in test.split("::")[:-1]:
        folder = os.path.join(folder, module[2:] if module.startswith("r#") else module)
        file = next(filter(os.path.isfile, (folder + ".rs", os.path.join(folder, "mod.rs"))), file)
    return file


def locate(path: str) -> str:
    """Cargo gives paths from the workspace's root, which is this folder or one above it."""
    places = [os.path.join(folder, path) for folder in upwards(os.getcwd())]
    return next(filter(os.path.exists, places), places[-1])


def in_source_order(test: str) -> tuple[str, int]:
    doctest = DOCTEST.fullmatch(test)
    return (doctest.group(1), int(doctest.group(3))) if doctest else (test, 0)


class Reader:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.sources: dict[str, str] = {}
        self.errors: dict[str, list[str]] = {}
        self.last_error = ""
        self.complete = True
        self.begin("")

    def begin(self, target: str) -> None:
        self.target = target
        self.states: dict[str, str] = {}
        self.captured: dict[str, list[str]] = {}
        self.capturing: list[str] | None = None
        self.pending = ""
        self.unfinished = self.crashed = False

    def read(self, line: str) -> None:
        if line.startswith('{"reason":'):
            message = json.loads(line)
            if message.get("executable"):
                self.sources[os.path.basename(message["executable"])] = message["target"]["src_path"]
            return
        sys.stdout.write(line)
        self.read_text(COLOUR.sub("", line).rstrip())

    def read_text(self, line: str) -> None:
        binary = BINARY.match(line)
        if (binary or DOCTESTS.match(line)) and not (self.unfinished and self.capturing is not None):
            self.finish_target()
            self.begin(self.sources.get(os.path.basename(binary[2])) or locate(binary[1]) if binary else os.getcwd())
        elif self.target:
            self.read_test_output(line)
        else:
            self.read_build_output(line)

    def read_build_output(self, line: str) -> None:
        location = LOCATION.match(line)
        if line.startswith(("error", "warning")):
            self.last_error = line if line.startswith("error") else ""
            if line.startswith(("error: could not compile", "error: failed to run custom build")) and not self.errors:
                self.errors[os.getcwd()] = [line]
        elif location and self.last_error:
            self.errors.setdefault(locate(location[1]), []).append(self.last_error)
            self.last_error = ""

    def read_test_output(self, line: str) -> None:
        result, captured = RESULT.match(line), CAPTURED.match(line)
        if captured:
            self.capturing = self.captured.setdefault(captured[1], [])
        elif line.startswith("test result: ") or line == "failures:":
            self.capturing, self.unfinished = None, self.unfinished and line == "failures:"
        elif self.capturing is not None:
            self.capturing.append(line)
            del self.capturing[:-KEPT_LINES]
        elif re.fullmatch(r"running \d+ tests?", line):
            self.unfinished = True
        elif re.match(r"error: (doc)?test failed", line):
            self.crashed = True
        elif result or self.pending:
            # What a test's child process prints comes between its name and its verdict.
            self.pending = result[1] if result else self.pending
            verdict = VERDICT.match(result[2]) if result else VERDICT.fullmatch(line)
            if verdict:
                self.states[self.pending], self.pending = STATES[verdict[1]], ""

    def finish_target(self) -> None:
        if self.crashed and self.pending:
            self.states[self.pending] = "failed"
        for test in sorted(self.states, key=in_source_order):
            self.record(test, self.states[test])
        if self.crashed and "failed" not in self.states.values():
            self.session.record("{file}", "failed", self.target, "the test binary failed")
        self.complete = self.complete and (self.crashed or not self.unfinished)
        self.begin("")

    def record(self, test: str, state: str) -> None:
        output = "\n".join(self.captured.get(test, ())) if state == "failed" else ""
        message = re.split(r"\nstack backtrace:|\nnote: run with", output[max(0, output.find("thread '")) :])[0].strip()
        doctest = DOCTEST.fullmatch(test)
        if doctest:
            file, item = locate(doctest[1]), doctest[2]
            label = "{file} - " + (item or "(crate)")
        else:
            file, item = module_file(self.target, test), test
            label = "{file}::" + test
        asserted = bool(CHECKED.search(message) or ("panicked" in message and not STRAY.search(message)))
        # One file can be a module of two targets, so the id starts from the target.
        anchor = file if doctest else self.target
        self.session.record(label, state, file, message, name=name_of(item), asserted=asserted, anchor=anchor)

    def finish(self) -> None:
        self.finish_target()
        for file, errors in self.errors.items():
            self.session.record("{file}", "broken", file, "\n".join(errors))
        self.errors = {}


def name_of(test: str) -> str:
    """Parametrising macros turn a function into a module of numbered cases."""
    parts = test.split("::")
    return parts[-2] if len(parts) > 1 and re.match(r"case_\d", parts[-1]) else parts[-1]
