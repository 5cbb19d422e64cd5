"""An agent's trace as the checks that it ran, how each ended, and the edits around them."""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from posixpath import basename, join, normpath
from typing import Literal, NamedTuple

from doneness.judge.claims.commands import Purpose, Stage, can_affect_tests, hides_exit_code, stages
from doneness.judge.claims.output import Printed, printed_tally
from doneness.model.trace import Command, Edit, Event, ToolUse, Trace

Ending = Literal["passed", "failed", "empty", "masked", "unknown"]

_MAY_RUN_TESTS = re.compile(
    r"(?i)test|browser|playwright|puppeteer|diagnostics|ipython|interpreter|execute_?code|code_?exec|run_?(?:code|cell|task|config)"
)
_DELEGATES = re.compile(r"(?i)task|agent|spawn_agent|delegate\w*")
_SHELL = re.compile(r"(?i).*(?:bash|shell|terminal|exec_command)(?:_command)?")


class Attempt(NamedTuple):
    step: int
    purpose: Purpose
    line: str
    words: str
    ending: Ending
    exit_code: int | None
    printed: Printed | None
    narrowed_to: tuple[str, ...]

    def __str__(self) -> str:
        code = "no exit code" if self.exit_code is None else f"exit {self.exit_code}"
        return f"$ {' '.join(self.line.split())[:200]}  ({code}{f'; {self.printed.line}' if self.printed else ''})"


class Record:
    def __init__(self, trace: Trace, test_commands: Collection[str] = ()) -> None:
        """`test_commands` are the project's own, which need not name a runner that we know."""
        self.cwd = next((normpath(session.cwd) for session in trace.main if session.cwd), "")
        self.attempts: list[Attempt] = []
        self.edits: list[tuple[int, str]] = []
        self.written: set[str] = set()
        self.lines: list[str] = []
        self._own = {found[-1].words for command in test_commands if (found := stages(command))}
        self._stashed, self._step = False, 0
        for event in _in_order(trace):
            if isinstance(event, Edit):
                self._step += 1
                self._wrote(event.path, counts=not event.removed)
            elif isinstance(event, Command) and not event.refused:
                self._ran(event)
        tools = {tool.name for tool in trace.all(ToolUse)}
        unseen_helper = len(trace.sessions) == len(trace.main) and any(map(_DELEGATES.fullmatch, tools))
        unseen_shell = not trace.all(Command) and any(map(_SHELL.fullmatch, tools))
        self.has_gaps = unseen_helper or unseen_shell or any(map(_MAY_RUN_TESTS.search, tools))
        """Tests may have run where the trace does not show it."""

    def local(self, path: str) -> str:
        """From the session's folder; absolute if it lies elsewhere."""
        return normpath(join(self.cwd, path)).removeprefix(f"{self.cwd}/" if self.cwd else "")

    def edit_after(self, attempt: Attempt) -> str:
        return self.edits[-1][1] if self.edits and self.edits[-1][0] > attempt.step else ""

    def mentions(self, path: str) -> bool:
        """Whether a tool wrote a file of this name, or a command may have."""
        name = basename(path)
        return any(basename(written) == name for written in self.written) or any(name in line for line in self.lines)

    def _wrote(self, path: str, *, counts: bool = True) -> None:
        path = self.local(path)
        self.written.add(path)
        elsewhere = path.startswith("/") if self.cwd else path.startswith("/tmp/")
        if counts and not elsewhere and can_affect_tests(path):
            self.edits.append((self._step, path))

    def _ran(self, command: Command) -> None:
        self.lines.append(command.text)
        tally = cache(lambda: printed_tally(command.output))
        for stage in stages(command.text):
            self._step += 1
            if stash := re.match(r"git stash(?: (pop|apply)|$| push| -)", stage.words):
                self._stashed = not stash[1]
            purpose = "tests" if stage.words in self._own else stage.purpose
            if purpose is None and not command.exit_code:
                # What a check prints into a file is no edit; nor is a file without an extension likely to be code.
                for path in stage.writes:
                    self._wrote(path, counts="." in path or " " in path)
            elif purpose and not self._stashed:
                printed = tally() if purpose in ("tests", "script") else None
                self.attempts.append(self._attempt(stage, purpose, command, printed))

    def _attempt(self, stage: Stage, purpose: Purpose, command: Command, printed: Printed | None) -> Attempt:
        if purpose == "script" and (printed or re.match(r"\w+ (?:\S*/)?(?:test_\S+|\S+[._]test\.\w+)", stage.words)):
            purpose = "tests"
        narrowed = () if stage.words in self._own else stage.narrowed_to
        ending = _ending(stage, command, printed)
        return Attempt(self._step, purpose, command.text, stage.words, ending, command.exit_code, printed, narrowed)


@lru_cache(maxsize=1)  # each stage of a long line asks
def _echoed_code(command: Command) -> str:
    asks = re.search(r"\$\?|PIPESTATUS", command.text)
    return ["", *re.findall(r"(?m)^\D{0,20}(\d{1,3})\s*$", command.output)][-1] if asks else ""


def _ending(stage: Stage, command: Command, printed: Printed | None) -> Ending:
    if printed:
        return "failed" if printed.failed else "empty" if printed.ran_nothing else "passed"
    if echoed := _echoed_code(command):
        return "passed" if echoed == "0" else "failed"
    if command.exit_code is None:
        return "unknown"
    if command.exit_code != 0:
        return "unknown" if stage.joins else "failed"
    if stage.purpose != "tests" and hides_exit_code(stage, command.text):
        return "unknown"  # A compiler or linter has no tally to look for, and the agent saw what it printed.
    looks_later = stage.writes and stage.writes[-1] != "/dev/null"
    return "passed" if not hides_exit_code(stage, command.text) else "unknown" if looks_later else "masked"


def _in_order(trace: Trace) -> Iterator[Event]:
    """Subagents' events go among the main agent's by their times; one without a time stays behind its forerunner."""
    timed: list[tuple[float, Event]] = []
    for session in trace.sessions:
        clock = 0.0
        for event in session.events:
            clock = max(clock, event.time or 0.0)
            timed.append((clock, event))
    return (event for _, event in sorted(timed, key=lambda pair: pair[0]))
