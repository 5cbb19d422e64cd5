"""`doneness audit miss`."""

from pathlib import Path
from typing import get_args

import click

from doneness.audit.misses import add_misses, ledger_at, miss_stats, next_id, recorded_misses
from doneness.board.people import current_actor
from doneness.cli.output import json_option, print_json, print_styled
from doneness.cli.values import PATH, choice
from doneness.config.audit_reviews import load_misses
from doneness.config.problems import read_object, refuse
from doneness.errors import InputError
from doneness.model.audit import Level
from doneness.model.golden import Miss
from doneness.report.audits import miss_stats_text, misses_text


@click.group("miss")
def command() -> None:
    """Record what slipped through, who caught it, and what follows."""


@command.command("add")
@click.argument("file", type=PATH, required=False)
@click.option("--category", metavar="WORD", help="The kind of miss, such as skipped-test.")
@click.option("--detector", metavar="TEXT", help="The check that would catch it next time.")
@click.option("--caught-by", metavar="NAME", help="Who or what found it.")
@click.option("--severity", type=choice(get_args(Level)), help="How much it mattered.")
@click.option("--follow-up", metavar="TEXT", help="What was or will be done about it.")
@click.option("--verdict", metavar="ID", help="The verification that let it through, which makes it a challenge.")
@click.option("--id", metavar="ID", help="By default it is numbered.")
@json_option
def add(file: Path | None, as_json: bool, **options: str | None) -> None:
    """Record one miss, or those of FILE, which is JSON Lines such as Validity Audit's audit_ledger.jsonl."""
    given = {name: value for name, value in options.items() if value is not None}
    if file and given:
        raise InputError("give either a file of misses or the options for one.")
    if not file and (absent := [n for n in ("category", "detector", "caught_by", "severity") if n not in given]):
        raise InputError(f"a miss needs --{', --'.join(absent).replace('_', '-')}; add that, or give a file of misses.")
    with ledger_at(Path()) as ledger, ledger.transaction():
        if file:
            misses = load_misses(file)
        else:
            miss, problems = read_object({"id": next_id(ledger)} | given, Miss, "the miss")
            refuse(problems, "the miss")
            misses = [miss]
        added = add_misses(ledger, misses, current_actor())
    if as_json:
        print_json({"added": added, "already_there": len(misses) - len(added)})
    else:
        print_styled(misses_text(added) if added else "Nothing new was recorded.")


@command.command("list")
@click.option("--category", metavar="WORD", help="Only this kind.")
@json_option
def list_command(category: str | None, as_json: bool) -> None:
    """List the misses, the oldest first."""
    with ledger_at(Path()) as ledger:
        misses = [miss for miss in recorded_misses(ledger) if category in (None, miss.category)]
    print_json(misses) if as_json else print_styled(misses_text(misses))


@command.command("stats")
@json_option
def stats(as_json: bool) -> None:
    """Count the misses by category, severity and finder."""
    with ledger_at(Path()) as ledger:
        found = miss_stats(recorded_misses(ledger))
    print_json(found) if as_json else print_styled(miss_stats_text(found))
