"""What `import doneness` offers. Each function does what its command does, and gives what `--json` prints."""

import os
from datetime import date
from pathlib import Path
from typing import get_args

from doneness.config.prices import load_prices
from doneness.errors import DonenessError, InputError
from doneness.gate import checking
from doneness.gate.checking import Standing
from doneness.gate.terms import Terms
from doneness.meter import cost
from doneness.meter.calendar import Calendar
from doneness.model.cost import CostReport, View
from doneness.model.result import CheckResult, Finding, Result
from doneness.model.words import Kind
from doneness.repo.repository import project_at
from doneness.report.files import render_report, write_summary
from doneness.verify.api import verify
from doneness.verify.asking import checked_request
from doneness.verify.request import Progress, Request

__all__ = [
    "CheckResult",
    "CostReport",
    "DonenessError",
    "Finding",
    "InputError",
    "Result",
    "Standing",
    "check_attestation",
    "cost_report",
    "render_report",
    "verify_work",
]

StrPath = str | os.PathLike[str]


def verify_work(
    folder: StrPath = ".",
    *,
    base: str | None = None,
    cmd: str | None = None,
    kind: Kind | None = None,
    task: StrPath | None = None,
    trace: StrPath | None = None,
    out: StrPath | None = None,
    execute: bool = True,
    thorough: bool = False,
    sandbox: bool = False,
    cache: bool = True,
    progress: Progress = lambda _: None,
) -> Result:
    """Say whether the work in `folder` is really done, as `doneness verify` does there, and record the verdict."""
    _require_among("kind", kind, get_args(Kind))
    request = Request(
        folder=_folder(folder),
        base=base,
        command=cmd,
        kind=kind,
        task_file=_path(task),
        trace=_path(trace),
        out=_path(out),
        execute=execute,
        thorough=thorough,
        sandbox=sandbox,
        use_cache=cache,
    )
    result = verify(checked_request(request), progress)
    if request.out:
        write_summary(result, request.out)
    return result


def check_attestation(
    file: StrPath,
    folder: StrPath = ".",
    *,
    base: str | None = None,
    require_signed: bool = False,
    require_pass: bool = False,
    pin: bool = False,
    cmd: str | None = None,
    kind: Kind | None = None,
    task: StrPath | None = None,
) -> Standing:
    """Say whether `file` is intact and about the files in `folder` as they are now, as `doneness attest check` does."""
    _require_among("kind", kind, get_args(Kind))
    terms = Terms(base, cmd, kind, _path(task), _folder(folder))
    return checking.check_attestation(
        project_at(terms.folder),
        Path(file).absolute(),
        base=base,
        require_signed=require_signed,
        require_pass=require_pass,
        terms=terms if pin or (cmd, kind, task) != (None, None, None) else None,
    )


def cost_report(
    *paths: StrPath,
    by: View | None = None,
    since: date | None = None,
    until: date | None = None,
    timezone: str = "",
    prices: StrPath | None = None,
    index: bool = True,
) -> CostReport:
    """Price these logs or folders of them, or else the local agents' logs, as `doneness cost` does."""
    _require_among("by", by, get_args(View))
    days = (date(day.year, day.month, day.day) if day else None for day in (since, until))  # A datetime is a date too.
    view = by or ("session" if paths else "day")
    return cost.cost_report(
        [*map(Path, paths)], load_prices(_path(prices)), view, Calendar(timezone, *days), use_index=index
    )


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path).absolute()


def _folder(folder: StrPath) -> Path:
    if not Path(folder).is_dir():
        raise InputError(f"{os.fspath(folder)} is not a folder; check the path.")
    return Path(folder).absolute()


def _require_among(name: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value not in (None, *choices):
        raise InputError(f"{name} cannot be {value!r}; choose one of: {', '.join(choices)}.")
