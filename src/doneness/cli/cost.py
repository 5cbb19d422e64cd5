"""`doneness cost`, and its `export`, `import` and `accept`."""

import gc
import sys
from datetime import date, datetime
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from doneness.cli.options import all_option, model_option, out_option
from doneness.cli.output import answer, json_option, print_json, print_styled, say
from doneness.cli.values import FILE, PATH, Amount, choice
from doneness.config.prices import MOST_DOLLARS, Prices, load_prices
from doneness.errors import InputError
from doneness.files.atomic import write_output
from doneness.meter.calendar import Calendar
from doneness.meter.cost import cost_report, mark_session
from doneness.meter.outcomes import Mark
from doneness.model.cost import View
from doneness.model.words import count

DAY = click.DateTime(["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d"])


DOLLARS = Amount(0, MOST_DOLLARS)
paths_argument = click.argument("paths", nargs=-1, type=PATH)
since_option = click.option("--since", type=DAY, metavar="DATE", help="The first day, as 2026-04-30.")
until_option = click.option("--until", type=DAY, metavar="DATE", help="The last day, which is included.")
zone_option = click.option(
    "--timezone", default="", metavar="ZONE", help="Such as Europe/Berlin. By default this machine's."
)


class CostCommand(click.Command):
    """The report, unless the first word names one of the other commands."""

    def make_context(self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any) -> click.Context:
        if args and args[0] in OTHERS:
            return OTHERS[args[0]].make_context(f"{info_name} {args[0]}", args[1:], parent, **extra)
        return super().make_context(info_name, args, parent, **extra)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, other.get_short_help_str(70)) for name, other in OTHERS.items()])


def _command_or_path(ctx: click.Context, paths: click.Parameter, start: str) -> list[Any]:
    """A shell cannot offer both at once, so files come where no command fits."""
    commands = [name for name in OTHERS if start and name.startswith(start) and not ctx.params["paths"]]
    return commands or PATH.shell_complete(ctx, paths, start)


@click.command("cost", cls=CostCommand)
@click.argument("paths", nargs=-1, type=PATH, shell_complete=_command_or_path)
@click.option("--by", type=choice(get_args(View)), help="How to group. By default by day, or by session for PATHS.")
@since_option
@until_option
@zone_option
@click.option("--cap", type=DOLLARS, metavar="USD", help="Show the sessions that cost more than this.")
@click.option("--yield-floor", type=Amount(0, 1), metavar="SHARE", help="Show the sessions whose yield was below this.")
@click.option("--seat", multiple=True, metavar="[PERSON=]USD", help="A subscription's price a month; repeatable.")
@click.option("--prices", "prices_file", type=FILE, help="Your own prices, in place of your prices.toml.")
@model_option(help="The model to assume where a log names none.")
@click.option("--no-index", is_flag=True, help="Read the logs afresh, and remember nothing.")
@all_option(help="Show every row of the table.")
@click.option("--html", type=FILE, help="Also write a self-contained receipt to this file.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the table as CSV.")
@json_option
def command(
    paths: tuple[Path, ...], by: View | None, html: Path | None, as_csv: bool, as_json: bool, **given: Any
) -> None:
    """Show what agent sessions cost, and what the money bought.

    PATHS are logs or folders of them. With none, it finds the local agents' logs and adds what you have imported.
    """
    if as_csv and as_json:
        raise InputError("--csv and --json both print on stdout; give one of them.")
    gc.disable()  # a report makes many objects and no cycles
    try:
        report = cost_report(
            paths,
            _prices(given["prices_file"], given["model"], given["seat"]),
            by or ("session" if paths else "day"),
            _calendar(given["timezone"], given["since"], given["until"]),
            cap=given["cap"],
            yield_floor=given["yield_floor"],
            use_index=not given["no_index"],
        )
    finally:
        gc.freeze()
        gc.enable()
    if html:
        from doneness.report.cost.html import receipt

        _write(html, receipt(report).encode(), paths)
    if as_json:
        print_json(report)
    elif as_csv:
        from doneness.report.cost.csv import csv_text
        from doneness.report.cost.wording import caveats

        sys.stdout.buffer.write(csv_text(report).encode())
        _warn(caveats(report))
    else:
        from doneness.report.cost.terminal import render

        print_styled(render(report, all_rows=given["everything"]))


@click.command("export")
@paths_argument
@out_option(type=FILE)
@click.option("--person", metavar="NAME", default="", help="Whose work this is. By default git's user.name.")
@since_option
@until_option
@zone_option
@json_option
def export_command(paths: tuple[Path, ...], out: Path | None, person: str, as_json: bool, **given: Any) -> None:
    """Write your sessions' counts, with no content or paths, for a team."""
    from doneness.meter.team import export_records

    export, notes = export_records(
        paths, load_prices(), person, _calendar(given["timezone"], given["since"], given["until"])
    )
    data = msgspec.json.encode(export) + b"\n"
    _warn(notes)
    if out is None:
        sys.stdout.buffer.write(data)
        return
    _write(out, data, paths)
    sessions = len({(record.session.id, record.session.attempt) for record in export.sessions})
    answer(as_json, {"file": str(out), "sessions": sessions}, f"Wrote {count(sessions, 'session')} to {out}.")


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def import_command(files: tuple[Path, ...], as_json: bool) -> None:
    """Add other people's and CI's exports to your reports, each call once."""
    from doneness.meter.team import import_records

    done = import_records(files)
    people = ", ".join(done.people) or "nobody"
    answer(
        as_json,
        done._asdict(),
        f"Read {count(done.sessions, 'session')} of {people}; {done.new_calls:,} of {done.calls:,} calls are new.",
    )


@click.command("accept")
@click.argument("session")
@paths_argument
@click.option("--minutes", type=Amount(0, 1e6), default=0.0, metavar="N", help="Human time to add to its cost.")
@click.option("--failed", "outcome", flag_value="failed", help="Mark it failed instead.")
@click.option("--undo", "outcome", flag_value="unknown", help="Take your mark back.")
@json_option
def accept_command(session: str, paths: tuple[Path, ...], minutes: float, outcome: Any, as_json: bool) -> None:
    """Mark a session's outcome as accepted, by the start of its id."""
    mark = mark_session(paths, load_prices(), Mark(session, outcome or "marked", minutes))
    state = {"marked": "marked accepted", "failed": "marked failed", "unknown": "no longer marked"}[mark.outcome]
    answer(as_json, mark, f"{mark.session} is {state}.")


OTHERS = {"export": export_command, "import": import_command, "accept": accept_command}


def _prices(file: Path | None, model: str, seats: tuple[str, ...]) -> Prices:
    prices = load_prices(file)
    given = {person or "*": DOLLARS(usd) for person, _, usd in (seat.rpartition("=") for seat in seats)}
    return msgspec.structs.replace(prices, default_model=model or prices.default_model, seats=prices.seats | given)


def _calendar(zone: str, *days: datetime | None) -> Calendar:
    bounds: list[date | None] = [day.date() if day else None for day in days]
    return Calendar(zone, *bounds)


def _write(path: Path, data: bytes, logs: tuple[Path, ...]) -> None:
    if path.exists() and (path.suffix == ".jsonl" or any(log.exists() and path.samefile(log) for log in logs)):
        raise InputError(f"{path} is a log, and would be overwritten; give another file to write.")
    write_output(path, data)


def _warn(notes: list[str]) -> None:
    if notes:
        say(*notes, err=True)
