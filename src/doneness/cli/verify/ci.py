"""The options of `doneness verify` for CI."""

from pathlib import Path
from typing import TypedDict

import click
from msgspec.structs import replace

from doneness.cli.options import together
from doneness.cli.output import live_progress, print_json, say
from doneness.cli.values import PATH, choice
from doneness.errors import InputError
from doneness.model.result import Result
from doneness.model.words import EXIT_CODES, Verdict
from doneness.report.files import require_report_files, write_report
from doneness.verify.request import Request
from doneness.verify.subject import REPORT

_GRAVEST_FIRST = ("never", "fail", "unverifiable", "needs_review")


fail_on_option = click.option(
    "--fail-on",
    type=choice(_GRAVEST_FIRST),
    default="needs_review",
    metavar="VERDICT",
    help="The mildest verdict that fails: needs_review (the default), unverifiable, fail or never.",
)
report_option = click.option(
    "--report", metavar="FILE", type=PATH, multiple=True, help="Write a report: .html, .md, .sarif, or .xml for JUnit."
)
ci_options = together(
    report_option,
    fail_on_option,
    click.option("--report-only", is_flag=True, help="Exit 0 whatever the verdict."),
    click.option("--impacted", is_flag=True, help="Judge only the tasks that the change touches, and dependants."),
    click.option("--shard", metavar="K/N", help="Only run this part of the suite, for --save."),
    click.option("--shard-cmd", metavar="CMD", help="Runs the shard's tests, if you split them yourself."),
    click.option("--save", metavar="FILE", type=PATH, help="Save the suite's runs, for --shards or --baseline."),
    click.option("--shards", metavar="PATH", type=PATH, multiple=True, help="The shards' saved runs, or a folder."),
    click.option("--baseline", metavar="FILE", type=PATH, help="The base's saved runs."),
    click.option("--attested", metavar="FILE", type=PATH, help="Use this verdict if a trusted runner signed it."),
)


class CiOptions(TypedDict):
    report: tuple[Path, ...]
    fail_on: str
    report_only: bool
    impacted: bool
    shard: str | None
    shard_cmd: str | None
    save: Path | None
    shards: tuple[Path, ...]
    baseline: Path | None
    attested: Path | None


def with_ci(request: Request, options: CiOptions) -> Request:
    shard, save, shards, baseline = options["shard"], options["save"], options["shards"], options["baseline"]
    misuses = {
        "--impacted chooses among tasks; give them with --task FILE.": options["impacted"] and request.tasks is None,
        "--shard-cmd runs a shard; say which with --shard K/N.": options["shard_cmd"] and not shard,
        "a shard's runs must be kept; add --save FILE.": shard and not save,
        "a shard gives no verdict, so no report; put --out, --report and --shards on the job that merges.": shard
        and (request.out or options["report"] or shards),
        "--no-exec takes and uses no runs; leave out --save and --shards.": not request.execute and (save or shards),
    }
    if message := next((message for message, applies in misuses.items() if applies), None):
        raise InputError(message)
    require_report_files(options["report"])
    aside = options["report"]
    if attested := options["attested"]:
        aside += (attested, attested.with_name(REPORT))
    request = replace(request, impacted=options["impacted"], attested=attested, aside=aside)
    if not (save or shards or baseline):
        return request
    from doneness.verify.other_jobs import with_other_jobs

    return with_other_jobs(request, shards, baseline, save)


def write_reports(result: Result, paths: tuple[Path, ...], out: Path | None = None) -> None:
    for path in paths:
        write_report(result, path)
        if out and _counts_as_work(path) and path.resolve() != (out / REPORT).resolve():
            say(f"{path} makes the attestation stale; have git ignore it, or write it elsewhere.", err=True)


def _counts_as_work(path: Path) -> bool:
    from doneness.repo.repository import find_repository

    repo = find_repository(Path())
    inside = repo is not None and path.resolve().is_relative_to(repo.root)
    return bool(repo and inside and not repo.ask("check-ignore", "--", str(path.resolve())))


def exit_code(verdict: Verdict, fail_on: str) -> int:
    return EXIT_CODES[verdict] if verdict in _GRAVEST_FIRST[: _GRAVEST_FIRST.index(fail_on) + 1] else 0


def record_shard(request: Request, shard: str, command: str | None, save: Path, *, as_json: bool) -> int:
    """A red shard exits 0 too: the job that merges gives the verdict."""
    from doneness.judge.suites import tally
    from doneness.report.wording import visible
    from doneness.verify.other_jobs import parse_shard
    from doneness.verify.recordings import save_recording
    from doneness.verify.shards import run_shard

    part = parse_shard(shard)
    with live_progress() as progress:
        recording = run_shard(request, part, command, progress)
    save_recording(save, recording)
    if as_json:
        print_json(recording)
        return 0
    for run in recording.runs.values():
        if run.failures or run.obstacle:
            click.echo(visible(run.obstacle_detail or run.output), err=True)
        say(f"Shard {shard} of `{run.command}`: {tally(run)}; saved to {save}.")
    return 0
