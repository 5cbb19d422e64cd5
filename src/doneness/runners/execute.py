"""Run a command, and learn what each test did without changing the command."""

import time
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from doneness.files.scratch import scratch_folder
from doneness.limits import OUTPUT_SEARCHED
from doneness.model.run import Run
from doneness.runners.diagnosis import find_obstacle, says_nothing_ran
from doneness.runners.events import Report, merge, read_reports
from doneness.runners.foreign import foreign_code
from doneness.runners.launch import Launch
from doneness.runners.linters import pass_over_linters
from doneness.runners.listener import SHIMS, Listener
from doneness.runners.process import Finished, clip, run_process, shell_argv
from doneness.runners.report_files import ReportFiles
from doneness.runners.sandbox import sandboxed
from doneness.runners.scripts import follow_scripts
from doneness.runners.table import RUNNERS, runners_named
from doneness.runners.tap import read_tap

__all__ = ["Launch", "execute"]


def execute(launch: Launch) -> Run:
    launch = replace(launch, root=launch.root.resolve(), cwd=(launch.root / launch.cwd).resolve())
    if launch.observe:
        with scratch_folder() as folder:
            run, finished = _observe(launch, folder)
    else:
        finished = _start(launch, dict(launch.env))
        run = Run(launch.command, finished.exit_code, finished.seconds)
    obstacle, detail = find_obstacle(run, finished.output, launch)
    return replace(run, output=clip(finished.output), obstacle=obstacle, obstacle_detail=detail)


def _start(launch: Launch, env: dict[str, str], *shared: Path) -> Finished:
    argv = shell_argv(launch.command)
    if "PWD" in env:
        env["PWD"] = str(launch.cwd)
    with ExitStack() as stack:
        if launch.enclose:
            argv, env = launch.enclose(argv, launch.cwd, env, [launch.root, *shared, SHIMS])
        elif launch.sandbox:
            sandbox = replace(
                launch.sandbox,
                writable=(*launch.sandbox.writable, launch.root, *shared),
                readable=(*launch.sandbox.readable, launch.checkout, SHIMS),
            )
            argv = stack.enter_context(sandboxed(sandbox, argv, cwd=launch.cwd, env=env))
        return run_process(
            argv,
            cwd=launch.cwd,
            env=env,
            timeout=launch.timeout,
            keep_children=launch.keep_children,
            limit=OUTPUT_SEARCHED,
        )


def _observe(launch: Launch, folder: Path) -> tuple[Run, Finished]:
    scripts = follow_scripts(launch.command, launch.cwd)
    listener = Listener(launch, folder, scripts.everything)
    for prepare in dict.fromkeys(runner.prepare for runner in RUNNERS.values()):
        prepare(listener)
    if listener.selection.tests_only:
        pass_over_linters(listener)
    listener.save()
    files, started = ReportFiles(launch), time.time()
    finished = _start(launch, listener.env, folder)
    reports = read_reports(folder, launch)
    reports += _written_reports(launch, files, reports, finished)
    outcomes = merge(reports)
    tested = any(outcome.state != "skipped" for outcome in outcomes)
    run = Run(
        launch.command,
        finished.exit_code,
        finished.seconds,
        outcomes=outcomes,
        runners=tuple(dict.fromkeys(report.runner for report in reports)),
        expected_runners=runners_named(scripts.certain),
        cut_short=not all(report.complete for report in reports),
        measured_nothing=not tested if reports else says_nothing_ran(finished.output),
        foreign_code=foreign_code(folder / "loaded", launch, started),
    )
    return run, finished


def _written_reports(launch: Launch, files: ReportFiles, heard: list[Report], finished: Finished) -> list[Report]:
    """Results from the runners that no shim hears: in report files, or in the output."""
    reports = files.read(heard)
    for runner in RUNNERS.values():
        reports += runner.read_output(finished.output, launch) if runner.read_output else []
    if not heard and not reports and (printed := read_tap(finished.output, whole=not finished.clipped)):
        reports.append(printed)
    return reports
