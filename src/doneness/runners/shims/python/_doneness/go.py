"""Stands in for `go test`: runs it with -json, records each test, and prints the usual text."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections import defaultdict, deque

from .session import Selection, Session
from .stand_in import relay

TAKES_VALUE = re.compile(
    r"C|p|o|run|skip|list|bench|benchtime|count|cpu|parallel|timeout|shuffle|fuzz\w*|vet|exec|toolexec|tags|mod|modfile"
    r"|overlay|pgo|pkgdir|\w+flags|buildmode|compiler|installsuffix|cover(mode|pkg)|\w+profile\w*|outputdir|trace"
)
SWITCHES = re.compile(
    r"[anvxc]|race|[ma]san|work|cover|short|json|failfast|fullpath|benchmem|trimpath|modcacherw|buildvcs|linkshared"
    r"|artifacts"
)
TEST_FUNCTION = re.compile(r"^func ((?:Test|Fuzz|Example)(?![a-z])\w*)\((?!\w+ \*testing\.M\))", re.MULTILINE)
UNBUILT = re.compile(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")
COMPILER_ERROR = re.compile(r"(?:vet: )?(\S[^:]*\.go):\d+:\d+: ")
PROGRESS = re.compile(r"=== (RUN|PAUSE|CONT|NAME) |PASS$")
STATES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
KEPT_LINES = 200


class Command:
    def __init__(self, go: str, words: list[str]) -> None:
        self.go = go
        self.flags: dict[str, list[str]] = {}
        self.packages: list[str] = []
        self.rest: list[str] = []
        """From the first word that is meant for the test binary."""
        while words:
            name = re.sub(r"^--?(test\.)?", "", words[0]).partition("=")[0]
            if not words[0].startswith("-"):
                self.packages.append(words.pop(0))
            elif TAKES_VALUE.fullmatch(name) or SWITCHES.fullmatch(name):
                size = 2 if TAKES_VALUE.fullmatch(name) and "=" not in words[0] else 1
                self.flags[name], words = self.flags.get(name, []) + words[:size], words[size:]
            else:
                self.rest, words = words, []

    def words_of(self, *names: str) -> list[str]:
        return [word for name in names for word in self.flags.get(name, ())]

    def list_packages(self) -> dict[str, Package]:
        flags = self.words_of("tags", "mod", "modfile", "overlay", "race")
        template = '{{.ImportPath}}\t{{.Dir}}\t{{join .TestGoFiles "\\t"}}\t{{join .XTestGoFiles "\\t"}}'
        argv = [self.go, "list", *flags, "-e", "-find", "-f", template, *self.packages]
        listing = subprocess.run(argv, capture_output=True, check=False).stdout
        rows = (os.fsdecode(line).split("\t") for line in listing.splitlines())
        return {row[0]: Package(row[1], row[2:]) for row in rows if len(row) > 2}

    def narrow(self, selection: Selection, packages: dict[str, Package]) -> None:
        by_folder: dict[str, set[str]] = defaultdict(set)
        for path in selection.paths or ():
            by_folder[os.path.dirname(path) if os.path.isfile(path) else path].add(path)
        chosen = {name: each for name, each in packages.items() if selection.paths is None or each.folder in by_folder}
        if "command-line-arguments" not in packages:
            self.packages = list(chosen)
        tests = {test for package in chosen.values() for test in package.selected_tests(by_folder[package.folder])}
        if selection.names and tests >= set(selection.names):
            tests = set(selection.names)
        if tests and len(tests) < 1000 and not self.filters():
            self.flags["run"] = ["-run=^({})$".format("|".join(sorted(tests)))]
        for name in [name for name in self.flags if name.startswith("cover")]:
            del self.flags[name]

    def filters(self) -> bool:
        return bool(self.words_of("run", "skip") or re.search(r"-(run|skip)=", os.environ.get("GOFLAGS", "")))

    def argv(self, stop_at_failure: bool) -> list[str]:
        flags = {"count": ["-count=1"], **self.flags, "json": ["-json"]}
        flags["failfast"] = ["-failfast=" + str(stop_at_failure).lower()]
        words = [word for group in flags.values() for word in group]
        return [self.go, "test", *words, *self.packages, *self.rest]


class Package:
    def __init__(self, folder: str, test_files: list[str]) -> None:
        self.folder = os.path.realpath(folder)
        self.test_files = [os.path.join(self.folder, name) for name in test_files if name]
        self._tests: dict[str, str] | None = None

    def tests(self) -> dict[str, str]:
        """The file of each test function."""
        if self._tests is None:
            self._tests = {}
            for path in self.test_files:
                with open(path, encoding="utf-8", errors="replace") as file:
                    self._tests.update(dict.fromkeys(TEST_FUNCTION.findall(file.read()), path))
        return self._tests

    def selected_tests(self, here: set[str]) -> list[str]:
        """A selected folder, or a file without tests of its own, selects the whole package."""
        whole = not here or not here <= set(self.tests().values())
        return [name for name, file in self.tests().items() if whole or file in here]


class Reader:
    def __init__(self, session: Session, command: Command, packages: dict[str, Package]) -> None:
        self.session, self.packages = session, packages
        self.raw, self.verbose = "json" in command.flags, "v" in command.flags
        self.filtered = command.filters() or "list" in command.flags
        self.output: dict[tuple[str, str], deque[str]] = defaultdict(lambda: deque(maxlen=KEPT_LINES))
        self.running: dict[str, set[str]] = defaultdict(set)
        self.heard: dict[str, set[str]] = defaultdict(set)
        self.errors: dict[str, list[str]] = defaultdict(list)
        self.broken: set[str] = set()
        self.complete = True

    def read(self, line: str) -> None:
        try:
            event = json.loads(line)
            action = event["Action"]
        except (ValueError, TypeError, KeyError):
            (sys.stderr if self.raw else sys.stdout).write(line)
            self.read_build_output(line)
            return
        if self.raw:
            sys.stdout.write(line)
        package, test = event.get("Package", ""), event.get("Test", "")
        if action in ("output", "build-output"):
            self.read_output(package, test, event["Output"])
        elif action == "run":
            self.running[package].add(test)
        elif action in STATES and test:
            self.finish_test(package, test, STATES[action], event.get("Elapsed", 0))
        elif action in STATES:
            self.finish_package(package, STATES[action])

    def read_output(self, package: str, test: str, text: str) -> None:
        if not PROGRESS.match(text):
            self.output[package, test].append(text)
        if not self.raw and (self.verbose or not (test or PROGRESS.match(text))):
            sys.stdout.write(text)
        if not test:
            self.read_build_output(text)

    def read_build_output(self, line: str) -> None:
        error, unbuilt = COMPILER_ERROR.match(line), UNBUILT.match(line)
        if error:
            self.errors[os.path.dirname(os.path.realpath(error.group(1)))].append(line)
        elif unbuilt:
            self.record_broken(unbuilt.group(1))

    def record_broken(self, package: str) -> None:
        if package not in self.broken:
            self.broken.add(package)
            folder = self.package(package).folder
            errors = self.errors.get(folder) or [line for lines in self.errors.values() for line in lines]
            self.session.record(package, "broken", folder, "".join(errors) or "build failed")

    def package(self, name: str) -> Package:
        return self.packages.get(name) or Package(".", [])

    def finish_test(self, package: str, test: str, state: str, seconds: float) -> None:
        self.running[package].discard(test)
        self.heard[package].add(state)
        lines = self.output.pop((package, test), deque())
        if state == "failed" and not (self.raw or self.verbose):
            sys.stdout.writelines(sorted(lines, key=lambda line: not line.lstrip().startswith("--- ")))
        said = [line for line in lines if not line.lstrip().startswith("--- ")] if state != "passed" else []
        panics = [line for line in said if line.startswith(("panic: ", "fatal error: "))]
        if panics:
            self.heard[package].add("panicked")
        name, source = test.partition("/")[0], self.package(package)
        asserted = state == "failed" and "panicked" not in self.heard[package]
        file, message = source.tests().get(name, source.folder), "".join(panics or said).strip()
        self.session.record(f"{package}.{test}", state, file, message, name=name, asserted=asserted, seconds=seconds)

    def finish_package(self, package: str, state: str) -> None:
        unfinished = sorted(test for test in self.running.pop(package, ()) if not test.startswith("Benchmark"))
        source, said = self.package(package), "".join(self.output.pop((package, ""), ()))
        if state == "failed" and package not in self.broken:
            self.heard[package].add("panicked")
            for test in unfinished:
                self.finish_test(package, test, "failed", 0)
            if "failed" not in self.heard[package]:
                self.session.record(package, "failed", source.folder, said)
        elif unfinished:
            self.complete = False
        elif state == "passed" and not self.heard[package] and not (self.filtered and "no tests to run" in said):
            for name, file in source.tests().items():
                self.session.record(f"{package}.{name}", "skipped", file, "TestMain ran no test", name=name)

    def finish(self, exit_code: int) -> None:
        """An import that cannot be resolved stops older versions of go before they name any package."""
        if exit_code and not self.broken and not self.heard:
            for name, package in self.packages.items():
                if package.folder in self.errors:
                    self.record_broken(name)
        self.session.close(self.complete and exit_code >= 0 and not any(self.running.values()))


def main(go: str, words: list[str]) -> int:
    command = Command(go, list(words))
    if command.packages[:1] != ["test"] or "c" in command.flags or not Session.may_open():
        os.execv(go, [go, *words])
    del command.packages[0]
    if "C" in command.flags:  # The compiler gives paths from that folder.
        flag = command.flags.pop("C")
        os.chdir(flag[1] if len(flag) > 1 else flag[0].partition("=")[2])
        os.environ["PWD"] = os.getcwd()
    session = Session("go")
    packages = command.list_packages()
    # After a flag that we do not know, a word may be its value or a package, so all of them run.
    if session.selection.narrowed and packages and (command.packages or not command.rest):
        command.narrow(session.selection, packages)
        if not command.packages:
            session.close(complete=True)
            return 0
    reader = Reader(session, command, packages)
    exit_code = relay(command.argv(session.selection.stop_at_failure), reader.read)
    reader.finish(exit_code)
    return exit_code
