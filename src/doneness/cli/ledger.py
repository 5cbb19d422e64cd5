"""`doneness ledger`. Reading the log is timed, so whatever else a command needs is imported by that command."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import get_args

import click
import msgspec

from doneness.cli.ledger_provenance import graph, replay
from doneness.cli.options import limit_option, renamed_option
from doneness.cli.output import answer, json_option, print_json, print_styled, say
from doneness.cli.values import PATH, choice, parse_moment
from doneness.errors import InputError
from doneness.ledger.chain import Ledger, open_ledger
from doneness.ledger.verdicts import PART_KINDS, result_of, summary_of
from doneness.model.entry import Entry
from doneness.model.words import count
from doneness.repo.repository import project_at
from doneness.report.files import Format, render_report
from doneness.report.wording import visible

all_projects_option = click.option("--all-projects", is_flag=True, help="Include every project of a shared ledger.")


def ledger_here() -> Ledger:
    return open_ledger(project_at(Path.cwd()).state_dir)


def _end(text: str) -> datetime:
    return parse_moment(text, end_of_day=True)


@click.group("ledger", commands=[graph, replay])
def command() -> None:
    """Read and check the record of verdicts."""


@command.command()
@limit_option(type=click.IntRange(1, 100_000), default=20, show_default=True, help="How many entries.")
@renamed_option(
    "--type",
    "kind",
    formerly="--kind",
    metavar="WORD",
    default="verdict",
    show_default=True,
    help="Such as run, finding, approval, waiver; or all.",
)
@click.option("--task", metavar="ID", help="Only those about this task.")
@click.option("--snapshot", metavar="TREE", help="Only those about this snapshot, given in full.")
@click.option("--session", metavar="ID", help="Only those of this agent's session.")
@click.option("--branch", "subject", metavar="NAME", help="Only verdicts on this branch.")
@click.option("--since", type=parse_moment, metavar="DATE", help="The first day or moment, in UTC.")
@click.option("--until", type=_end, metavar="DATE", help="The last day, which is included.")
@all_projects_option
@json_option
def log(
    limit: int,
    kind: str,
    since: datetime | None,
    until: datetime | None,
    all_projects: bool,
    as_json: bool,
    **equal: str | None,
) -> None:
    """List entries, the newest first."""
    # A milestone's verdict is found through the entries of its tasks.
    through_tasks = kind == "verdict" and equal["task"] is not None and equal["subject"] is None
    wanted = "task" if through_tasks else None if kind == "all" else kind
    with ledger_here() as ledger:
        entries = ledger.entries(since=since, until=until, limit=limit, all_projects=all_projects, kind=wanted, **equal)
        if through_tasks:
            entries = [ledger.find(entry.subject) for entry in entries]
    if as_json:
        print_json([_document(entry, brief=True) for entry in entries])
    elif entries:
        from doneness.report.ledger_text import entries_table

        print_styled(entries_table(entries))
    else:
        click.echo("No entries match; `doneness verify` records a verdict.", err=True)


@command.command()
@click.argument("entry_id", metavar="[ID]", required=False)
@click.option("--format", "form", type=choice(get_args(Format)), help="Print a report.")
@json_option
def show(entry_id: str | None, form: Format | None, as_json: bool) -> None:
    """Show one entry; the latest verdict by default. The start of an id is enough."""
    if form and as_json:
        raise click.UsageError("give --format or --json, not both.")
    with ledger_here() as ledger:
        entry = ledger.find(entry_id) if entry_id else ledger.latest(kind="verdict")
        if entry is None:
            raise InputError("the ledger holds no verdict yet; run: doneness verify")
        if entry.kind != "verdict" and not form:
            _show_entry(entry, ledger.outputs(entry.seq, entry.seq).get(entry.seq), as_json)
            return
        result = result_of(ledger, ledger.find(entry.subject) if entry.kind in PART_KINDS else entry)
    if as_json:
        print_json(result)
    elif form:
        click.echo(render_report(result, form), nl=False)
    else:
        from doneness.report import record

        print_styled(record.render(result).rstrip())


@command.command()
@all_projects_option
@json_option
def stats(all_projects: bool, as_json: bool) -> None:
    """Count entries, verdicts and findings."""
    from doneness.ledger.upkeep import count_entries
    from doneness.report.tables import counts_table

    with ledger_here() as ledger:
        counts = count_entries(ledger, all_projects=all_projects)
    if as_json:
        print_json(counts)
        return
    span = f", from {counts.first[:10]} to {counts.last[:10]}" if counts.first and counts.last else ""
    say(f"{counts.entries:,} entries in {counts.location}{span}")
    click.echo(f"{counts.output_bytes:,} bytes of output, which `doneness ledger gc` can drop")
    for title, group in (("verdict", counts.verdicts), ("rule", counts.findings), ("type", counts.kinds)):
        if group:
            print_styled("\n" + counts_table(title, "entries", group))


@command.command()
@click.argument("attestations", nargs=-1, type=PATH)
@click.option("--head", "heads", metavar="SEQ:HASH", multiple=True, help="A head kept from an earlier check.")
@json_option
def check(attestations: tuple[Path, ...], heads: tuple[str, ...], as_json: bool) -> int:
    """Exit 0 if no entry was altered, removed or added out of turn.

    The chain must also still hold the head that each of the ATTESTATIONS carries, which shows up one that was cut
    short or rewritten whole.
    """
    from doneness.ledger.attestation import head_of
    from doneness.ledger.upkeep import check_chain, parse_head

    known = [*map(parse_head, heads), *map(head_of, attestations)]
    with ledger_here() as ledger:
        outcome = check_chain(ledger, known)
    if as_json:
        print_json(outcome)
    elif outcome.intact:
        head = f"; the head is {outcome.head.seq}:{outcome.head.hash}" if outcome.head.seq else ""
        click.echo(f"intact: {outcome.head.seq:,} entries{head}")
    else:
        say("altered: restore the ledger from a backup, or verify again", *(f"  {each}" for each in outcome.problems))
    return 0 if outcome.intact else 1


@command.command()
@json_option
def export(as_json: bool) -> None:
    """Print the whole chain as JSON Lines; with --json, as one array."""
    from doneness.ledger.upkeep import export_entries

    opening, between, closing = (b"[", b",\n", b"]\n") if as_json else (b"", b"\n", b"\n")
    write = sys.stdout.buffer.write
    with ledger_here() as ledger:
        write(opening)
        number = 0
        for number, row in enumerate(export_entries(ledger), 1):
            write((between if number > 1 else b"") + msgspec.json.encode(row))
        write(closing if number or as_json else b"")


@command.command()
@click.option(
    "--older-than",
    "days",
    metavar="DAYS",
    type=click.IntRange(0, 36_500),
    default=30,
    show_default=True,
    help="Keep the output of newer runs.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@json_option
def gc(days: int, dry_run: bool, as_json: bool) -> None:
    """Drop the captured output of old runs. Every entry stays, and the chain still checks."""
    from doneness.ledger.upkeep import collect_garbage

    with ledger_here() as ledger:
        dropped = collect_garbage(ledger, datetime.now(UTC) - timedelta(days), dry_run=dry_run)
    line = (
        f"{'Would drop' if dry_run else 'Dropped'} {count(dropped.outputs, 'output')}, {count(dropped.bytes, 'byte')}."
    )
    answer(as_json, {"outputs": dropped.outputs, "bytes": dropped.bytes, "dry_run": dry_run}, line)


def _document(entry: Entry, *, brief: bool = False) -> dict[str, object]:
    """A milestone's verdict runs to thousands of checks, so a listing gives only its headline."""
    document = {"id": entry.id, **msgspec.structs.asdict(entry)}
    if brief and entry.kind == "verdict":
        return document | {"verdict": entry.label, "body": {"headline": summary_of(entry).headline}}
    return document | {"body": entry.read(object)}


def _show_entry(entry: Entry, output: str | None, as_json: bool) -> None:
    if entry.hash != entry.computed_hash():
        raise InputError(f"the ledger entry {entry.id} was altered; run: doneness ledger check")
    if as_json:
        print_json(_document(entry) | {"output": output})
        return
    from doneness.report.ledger_text import entries_table

    dropped = "(gc dropped its output)" if entry.output_digest else ""
    print_styled(entries_table([entry]))
    click.echo(visible("\n".join(filter(None, [msgspec.json.format(entry.body), output or dropped]))))
