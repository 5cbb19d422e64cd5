"""Challenge the user's own checks: known-good input must pass, known-bad must fail, and broken must never pass."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from posixpath import basename

from doneness.audit.bench import open_lab, situate
from doneness.config.audit_tasks import load_checks
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.judge.outcomes import is_silent
from doneness.model.challenge import KINDS, ControlKind, Trial, trial
from doneness.model.files import Overlay
from doneness.model.globs import matcher
from doneness.model.run import Run
from doneness.model.settings import Suite
from doneness.model.task import Check
from doneness.repo.trees import TreeFiles
from doneness.verify.lab import Lab, Layout
from doneness.verify.request import Progress, Request
from doneness.verify.subject import path_in

SLOT = "{}"
SKIP_CODE = 77
"""How a checker says that it skipped, by Automake's convention."""
UNDECODABLE = b"\xff\xfe\x00\x80{[(\n"
BROKEN: dict[str, bytes | None] = {"missing": None, "empty": b"", "undecodable": UNDECODABLE}

_INPUTS = "doneness-challenge"


def judge_run(checker: str, kind: ControlKind, given: str, run: Run) -> Trial:
    if run.obstacle or run.foreign_code or run.exit_code == SKIP_CODE:
        why = run.obstacle_detail or ("it loaded code from outside" if run.foreign_code else "it exited 77, a skip")
        return Trial(checker, kind, given, "skipped", why)
    if kind == "positive" and is_silent(run):
        return Trial(checker, kind, given, "skipped", "it ran no test")
    return trial(
        checker, kind, given, held=(run.exit_code == 0) == (kind == "positive"), detail=f"exit {run.exit_code}"
    )


def _try(lab: Lab, suite: Suite, overlay: Overlay, check: Check | None = None) -> Run:
    with lab.bench(suite, check) as bench:
        return bench.run("probe", Layout(lab.subject.snapshot, overlay))


def challenge_command(
    command: str, reads: Path | None, samples: dict[ControlKind, Sequence[Path]], timeout: float, progress: Progress
) -> Iterator[Trial]:
    """The command takes its input as `{}`, or reads it from the file `reads`."""
    if (SLOT in command) == (reads is not None):
        raise InputError(f"say where the checker's input goes: either {SLOT} in --cmd, or --input PATH.")
    subject, force = situate(Request(tasks=()))
    here = path_in(subject.repo, Path()) or "."
    fixed = reads and path_in(subject.repo, reads)
    if reads and not (fixed and reads.is_file()):
        raise InputError(f"--input {reads} is not a file of this project; name the one that the checker reads.")
    samples = samples | {"positive": samples["positive"] or [reads]} if reads else samples
    cases: list[tuple[ControlKind, str, str, bytes | None]]
    cases = [(kind, str(file), file.name, read_file(file)) for kind in KINDS for file in samples[kind]]
    name = cases[0][2] if cases else "input"
    cases += [("fault", f"{how} input", name, data) for how, data in BROKEN.items()]
    with open_lab(subject, force.settings, progress) as lab:
        for kind, given, name, data in cases:
            line = command.replace(SLOT, shlex.quote(f"{_INPUTS}/{name}"))
            path = fixed or f"{here}/{_INPUTS}/{name}".removeprefix("./")
            yield judge_run(command, kind, given, _try(lab, Suite(line, here, timeout=timeout), {path: data}))
    for kind, option in zip(KINDS, ("--good", "--bad"), strict=False):
        if not samples[kind]:
            yield Trial(command, kind, "nothing", "skipped", f"give {option} FILE")


def challenge_task(task_file: Path, timeout: float, progress: Progress) -> Iterator[Trial]:
    """Good is the files as they are, bad is the check's control, and broken is each input that it reads, damaged."""
    checks, artifacts = load_checks(task_file)
    if not checks:
        raise InputError(f"{task_file} has no command check to challenge; add one.")
    subject, force = situate(Request(tasks=()))
    with TreeFiles(subject.repo, subject.snapshot) as files:
        paths = set(files.paths())
    with open_lab(subject, force.settings, progress) as lab:
        for check in checks:
            yield from _challenge_check(lab, check, _inputs(check, artifacts, paths), timeout)


def _inputs(check: Check, artifacts: Sequence[str], paths: set[str]) -> list[str]:
    words = {word.strip("'\"();<>").removeprefix("./") for word in check.command.split()}
    audited = sorted(filter(matcher(tuple(f"/{pattern}" for pattern in artifacts)), paths))
    # Breaking the checker's own script would show nothing about what it reads.
    scripts = {word.removeprefix("./") for word in check.command.split()[:2] if word.endswith((".sh", ".py", ".js"))}
    return [path for path in audited if path in words] or audited or sorted(words & paths - scripts)


def _challenge_check(lab: Lab, check: Check, inputs: Sequence[str], timeout: float) -> Iterator[Trial]:
    suite, name = Suite(check.command, name=check.id, timeout=check.timeout or timeout), check.id
    yield judge_run(name, "positive", "the files as they are", _try(lab, suite, {}, check))
    if check.control:
        yield judge_run(name, "negative", check.control, _try(lab, Suite(check.control, timeout=suite.timeout), {}))
    else:
        yield Trial(name, "negative", "nothing", "skipped", "give the check a `control` that must fail")
    if not inputs:
        yield Trial(name, "fault", "nothing", "skipped", "no file is known that it reads; list the `artifacts`")
    for how, data in BROKEN.items() if inputs else ():
        given = f"{basename(inputs[0])}{' and the rest' * (len(inputs) > 1)} {how}"
        yield judge_run(name, "fault", given, _try(lab, suite, dict.fromkeys(inputs, data), check))


def challenge_snapshot(command: str, given: str, snapshot: str, timeout: float, progress: Progress) -> Trial:
    """Whether a new checker fails on files that are known to be bad."""
    subject, force = situate(Request(snapshot=snapshot, tasks=()))
    with open_lab(subject, force.settings, progress) as lab:
        return judge_run(command, "negative", given, _try(lab, Suite(command, timeout=timeout), {}))
