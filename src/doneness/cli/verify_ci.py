"""The options of `doneness verify` for CI, and the short help that leaves them out."""

import re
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
from doneness.report.files import FORMATS, write_report
from doneness.verify.request import OtherJobs, Request

_GRAVEST_FIRST = ("never", "fail", "unverifiable", "needs_review")
_MOST_SHARDS = 1000
_EVERYDAY = {"base", "cmd", "kind", "task_file", "trace", "thorough", "sandbox", "out", "everything", "as_json"}


class BriefCommand(click.Command):
    """`--help` describes the everyday options and names the others."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if ctx.meta.get("help_all"):
            super().format_options(ctx, formatter)
            return
        with formatter.section("Options"):
            formatter.write_dl([r for p in self.params if p.name in _EVERYDAY and (r := p.get_help_record(ctx))])
        others = [param.opts[0] for param in self.params if param.name not in _EVERYDAY and param.expose_value]
        with formatter.section("More, which --help-all describes"):
            # The formatter would break a line at a hyphen.
            for start in range(0, len(others), 6):
                formatter.write(f"  {' '.join(others[start : start + 6])}\n")


def _help_all(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked and not ctx.resilient_parsing:
        ctx.meta["help_all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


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
    click.option(
        "--help-all", is_flag=True, is_eager=True, expose_value=False, callback=_help_all, help="Describe every option."
    ),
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
        aside += (attested, attested.with_name("report.md"))
    jobs = None
    if save or shards or baseline:
        from doneness.verify.recordings import recordings_among

        jobs = OtherJobs(tuple(dict.fromkeys(file for path in shards for file in _shard_files(path))), baseline, save)
        beside = recordings_among(save.parent.glob("*.json")) if save else ()
        aside += (*jobs.shards, *beside, *filter(None, [baseline]))
    return replace(request, impacted=options["impacted"], other_jobs=jobs, attested=attested, aside=aside)


def _shard_files(path: Path) -> tuple[Path, ...]:
    from doneness.verify.recordings import recordings_among

    files = recordings_among(path.rglob("*")) if path.is_dir() else (path,)
    if not files:
        raise InputError(f"{path} holds no saved runs; write them with `doneness verify --shard K/N --save FILE`.")
    return files


def require_report_files(paths: tuple[Path, ...]) -> None:
    for path in paths:
        if path.suffix.lower() not in FORMATS or path.is_dir():
            raise InputError(f"--report {path} names no format; give a file that ends in {', '.join(FORMATS)}.")


def write_reports(result: Result, paths: tuple[Path, ...], out: Path | None = None) -> None:
    for path in paths:
        write_report(result, path)
        if out and _counts_as_work(path) and path.resolve() != (out / "report.md").resolve():
            say(f"{path} makes the attestation stale; have git ignore it, or write it elsewhere.", err=True)


def _counts_as_work(path: Path) -> bool:
    from doneness.repo.repository import find_repository

    repo = find_repository(Path())
    inside = repo is not None and path.resolve().is_relative_to(repo.root)
    return bool(repo and inside and not repo.ask("check-ignore", "--", str(path.resolve())))


def exit_code(verdict: Verdict, fail_on: str) -> int:
    return EXIT_CODES[verdict] if verdict in _GRAVEST_FIRST[: _GRAVEST_FIRST.index(fail_on) + 1] else 0


def record_shard(request: Request, shard: str, command: str | None, *, as_json: bool) -> int:
    """A red shard exits 0 too: the job that merges gives the verdict."""
    from doneness.judge.suites import tally
    from doneness.report.wording import visible
    from doneness.verify.recordings import save_recording
    from doneness.verify.shards import run_shard

    parts = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", shard)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]) <= _MOST_SHARDS:
        raise InputError(f"--shard {shard} is not K/N; write it as in 2/4, with K from 1 and N up to {_MOST_SHARDS}.")
    assert request.other_jobs
    assert request.other_jobs.save
    with live_progress() as progress:
        recording = run_shard(request, (int(parts[1]), int(parts[2])), command, progress)
    save_recording(request.other_jobs.save, recording)
    if as_json:
        print_json(recording)
        return 0
    for run in recording.runs.values():
        if run.failures or run.obstacle:
            click.echo(visible(run.obstacle_detail or run.output), err=True)
        say(f"Shard {shard} of `{run.command}`: {tally(run)}; saved to {request.other_jobs.save}.")
    return 0
