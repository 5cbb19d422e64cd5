"""What a command's output says about why it proves nothing."""

import re
import shutil
import tempfile
from contextlib import suppress

from doneness.model.run import Obstacle, Run
from doneness.runners.launch import Launch
from doneness.runners.process import NOT_EXECUTABLE, NOT_FOUND

_NO_ROOM, _LITTLE_ROOM = 64 * 1024, 256 << 20
_THINGS = r"(?:tests?|test cases?|specs?|examples?|scenarios?|assertions?|checks?|files?|items?)"
_DONE = r"(?:ran|run|found|collected|executed|checked|scanned|matched|passed|passing)"
_COUNTS = re.compile(
    rf"(?<![\w.])(\d+) (?:{_THINGS}(?: were)? {_DONE}|passed|passing|tests|examples?|specs?|scenarios?|assertions?)\b"
    rf"|\b(?:{_DONE}|running) (\d+) {_THINGS}\b"
    r"|^[^\w\n]*+(?:tests|tests run|pass|passed)\s*[:= ]\s*(\d+)\b"
    r"|^1\.\.(\d+)",
    re.IGNORECASE | re.MULTILINE,
)
_NOTHING = re.compile(
    rf"\bno (?:test files|{_THINGS})(?: were| was)? (?:{_DONE}|to (?:run|check|test))\b"
    r"|\[no test files\]|\bnothing to (?:verify|check|test|run)\b|^g?make\S*: Nothing to be done for",
    re.IGNORECASE | re.MULTILINE,
)
_SOMETHING = re.compile(
    r"^ok\b(?!.*\[no tests to run\])|^[ \t]*+(?:PASS|✓|✔):? +(?!no\b|nothing\b)[^\W\d]", re.MULTILINE
)

_INSTALL = "install the project's dependencies"
_NOT_STARTED = [
    (r"^\S*python[\d.]*: No module named '?([\w.]+)", "Python has no module {}; install it for the project"),
    (r"No rule to make target [`'‘](.+?)['’]\.  Stop", "make has no target {}; set the right test command"),  # noqa: RUF001
    (r"No targets specified and no (makefile) found", "There is no {}; set the right test command"),
    (r'(?:Missing script: "?|error Command "|find a script named ")([\w:.-]+)', "The script {} is missing; add it"),
    (r"(?:npm (?:error|ERR!) enoent).*(package\.json)", "There is no {} here; set the right folder or command"),
    (r"error: unrecognized arguments: (--cov\S*|-n|--numprocesses)", "pytest lacks the plugin for {}; install it"),
    (r"Missing required plugins: (.+)", "pytest lacks {}; install it"),
    (r"Couldn't import (Django)", "{} is not installed; " + _INSTALL),
    (r"(?:Failed to spawn: `|Command not found: |pyenv: )([\w.-]+)(?:`|$|: command not)", "{} is missing; " + _INSTALL),
    (r"(?:could not determine (executable) to run|(node_modules) (?:missing|state file))", "No {} found; " + _INSTALL),
    (r"no matching package named `(.+?)` found(?=[\s\S]*offline)", "The crate {} is not fetched; run `cargo fetch`"),
    (r"failed to (?:download|get) `(.+?)`", "The crate {} is not fetched; run `cargo fetch`"),
    (r"(rustup) could not choose|toolchain '(.+?)' is not installed", "Rust's toolchain is missing ({}); install it"),
    (r"Could not resolve dependencies for project (\S+)|Plugin (\S+) or one of its dep", "Maven cannot fetch for {}; "
     "run it once with a network"),
    (r"(?:Failed to (?:fetch|download)):? `(.+?)`", "uv could not fetch {}; run `uv sync` with a network"),
    (r"^bwrap: (.+)", "The sandbox did not start ({}); mend that or run without --sandbox"),
]  # fmt: skip
_GO_UNFETCHED = re.compile(
    r"(?<!\S)([^\s@]++@v\S+): (?:Get \"|reading https?:|module lookup disabled)"
    r"|go: download (go[\d.]+)|go.mod requires (go >= \S+)"
)
_MISSING_PROGRAM = re.compile(
    r"^(?:\S*sh|g?make\S*|\S*env|\S+\.sh)(?:: (?:line )?\d+)?: (?:exec: )?(\S+?): "
    r"(?:(?:command )?not found|No such file or directory|Permission denied|cannot execute)",
    re.MULTILINE,
)
_REFUSED = re.compile(
    r"connection refused|ECONNREFUSED|could not connect to server|can't connect to (?:local )?\w+ server"
    r"|Is the server running|ServerSelectionTimeoutError|Error \d+ connecting to|Connect call failed"
    r"|could not translate host name|Cannot connect to the Docker daemon",
    re.IGNORECASE,
)


def says_nothing_ran(output: str) -> bool:
    """A count of zero or a phrase such as "no tests found", and no other count that is above zero."""
    counts = ["".join(groups) for groups in _COUNTS.findall(output)]
    if any(count.strip("0") for count in counts) or _SOMETHING.search(output):
        return False
    return bool(counts or _NOTHING.search(output))


def find_obstacle(run: Run, output: str, launch: Launch) -> tuple[Obstacle | None, str]:
    if run.exit_code is None:
        return "timeout", f"It was stopped after {launch.timeout:g} s; raise `timeout` if it needs longer."
    unheard = run.cut_short or bool(run.expected_runners and not run.outcomes)
    if (unheard or not run.green) and (full := _full_disk(output, launch)):
        return "interrupted", f"The disk that holds {full} is full; free some space."
    if run.green:
        return None, ""
    if detail := _why_not_started(run, output):
        return "not_started", detail + "."
    if line := _refused_connection(run, output):
        return "service", f"A service is not reachable ({line[:200]}); start it, or give the suite a `setup` command."
    return None, ""


def _full_disk(output: str, launch: Launch) -> str:
    """Tests also raise this error on purpose, so the disk is asked. Their files may be gone by now."""
    blamed = any(words in output.lower() for words in ("no space left on device", "disk is full", "enospc"))
    for folder in (str(launch.root), tempfile.gettempdir()):
        with suppress(OSError):
            usage = shutil.disk_usage(folder)
            if usage.total and usage.free < (_LITTLE_ROOM if blamed else _NO_ROOM):
                return folder
    return ""


def _why_not_started(run: Run, output: str) -> str:
    if any(outcome.state == "failed" for outcome in run.outcomes):
        return ""
    if unfetched := _GO_UNFETCHED.search(output):
        return f"Go lacks {_captured(unfetched)}; run `go mod download` with a network"
    if run.failures:
        return ""
    for pattern, advice in _NOT_STARTED:
        if found := re.search(pattern, output, re.MULTILINE):
            return advice.format(_captured(found))
    # make and npm turn the shell's code into their own, but print it.
    if run.exit_code in (NOT_EXECUTABLE, NOT_FOUND) or re.search(r"(Error|exit code) 12[67]\b|spawn ENOENT", output):
        programs = _MISSING_PROGRAM.findall(output)
        program = programs[-1] if programs else f"A program in `{run.command}`"
        return (
            f"{program} is missing or not executable; install it (with the project's dependencies) or mend the command"
        )
    return ""


def _captured(found: re.Match[str]) -> str:
    return next(filter(None, found.groups()))


def _refused_connection(run: Run, output: str) -> str:
    """The line that says so, if every failure is a refused connection."""
    if run.failures:
        texts = [failure.message for failure in run.failures]
    elif run.outcomes or re.search(r"^(not ok|FAIL)", output, re.MULTILINE):
        return ""
    else:
        texts = ["\n".join(output.splitlines()[-15:])]
    if not all(_REFUSED.search(text) for text in texts):
        return ""
    return next(line.strip() for line in texts[0].splitlines() if _REFUSED.search(line))
