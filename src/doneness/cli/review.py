"""`doneness review`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, TypedDict, Unpack

import click

from doneness.board.people import TASK_VARIABLE, current_actor, named_actor
from doneness.cli.options import actor_option, completing, out_option, together
from doneness.cli.output import answer, json_option, print_json, print_styled, say
from doneness.cli.values import NAME_OR_PATH, PATH, parse_moment
from doneness.config.local import in_ci
from doneness.errors import InputError, RefusedError
from doneness.gate import exchange, reviewing
from doneness.judge.rules import RULES
from doneness.ledger.chain import Ledger, open_ledger
from doneness.ledger.keys import load_key
from doneness.ledger.reviews import export_review, import_review, open_review
from doneness.model.attestation import Envelope
from doneness.model.entry import Entry
from doneness.model.words import short_id
from doneness.repo.repository import Repository, project_at
from doneness.report.ledger_text import reviews_table
from doneness.report.wording import place, spaced

_DONE = {"accept": "Accepted, in this checkout only,", "approve": "Approved", "reject": "Rejected", "waive": "Waived"}

source_option = click.option(
    "--of", "source", metavar="ID|FILE", type=NAME_OR_PATH, help="The verdict or attestation to review."
)
remote_option = click.option("--remote", metavar="NAME", default="origin", show_default=True, help="The git remote.")


class _Signing(TypedDict):
    source: str | None
    key_name: str | None
    out: Path | None
    push: bool
    remote: str
    as_json: bool


_signing_options = together(
    source_option,
    click.option(
        "--key",
        "key_name",
        metavar="NAME|FILE",
        type=NAME_OR_PATH,
        help="The key to sign with. By default the only key.",
    ),
    out_option(help="Write it here too, for `review import`."),
    click.option("--push", is_flag=True, help="Send it to the git remote, from which CI fetches it."),
    remote_option,
    json_option,
)


@contextmanager
def _here() -> Iterator[tuple[Repository, Ledger]]:
    repo = project_at(Path.cwd())
    with open_ledger(repo.state_dir) as ledger:
        yield repo, ledger


def _require_person() -> None:
    if TASK_VARIABLE in os.environ:
        raise RefusedError("an agent that `doneness work` started cannot review; leave the decision to a person.")


@click.group("review")
def command() -> None:
    """Accept, approve, reject or waive what needs a person."""


@command.command()
@click.option("--note", metavar="TEXT", default="", help="Why it is fine.")
@actor_option(help="Who is accepting. By default DONENESS_ACTOR, or git's user.name.")
@source_option
@json_option
def accept(note: str, source: str | None, actor: str | None, as_json: bool) -> None:
    """Clear needs_review for these files, in this checkout only. It takes no key."""
    _require_person()
    if in_ci():
        raise RefusedError("a local accept does not count in CI; have a person run `doneness review approve --push`.")
    with _here() as (repo, ledger):
        person = named_actor(actor) or repo.ask("config", "user.name") or current_actor()
        _show(reviewing.accept(ledger, reviewing.result_to_review(repo, ledger, source), person, note), as_json)


@command.command()
@click.option("--note", metavar="TEXT", default="", help="Why it is fine.")
@_signing_options
def approve(note: str, **options: Unpack[_Signing]) -> None:
    """Sign an approval of exactly these files and findings."""
    _decide("approve", note, options)


@command.command()
@click.option("--reason", "--note", "note", metavar="TEXT", default="", help="What is wrong.")
@_signing_options
def reject(note: str, **options: Unpack[_Signing]) -> None:
    """Sign a rejection, which fails exactly these files."""
    _decide("reject", note, options)


def _decide(choice: Literal["approve", "reject"], note: str, options: _Signing) -> None:
    _require_person()
    with _here() as (repo, ledger):
        result = reviewing.result_to_review(repo, ledger, options["source"])
        decision = reviewing.decide(repo, ledger, result, load_key(options["key_name"]), choice, note)
        _deliver(repo, ledger, decision, options)


def _expiry(text: str) -> datetime:
    if days := re.fullmatch(r"([0-9]{1,4}) ?d(?:ays?)?", text.strip().lower()):
        return datetime.now(UTC) + timedelta(int(days[1]))
    return parse_moment(text)


@command.command()
@click.argument("finding", shell_complete=completing(RULES))
@click.option("--reason", metavar="TEXT", required=True, help="Why the finding may stand.")
@click.option("--expires", required=True, type=_expiry, metavar="DATE|Nd", help="Such as 2030-01-31 or 14d.")
@_signing_options
def waive(finding: str, reason: str, expires: datetime, **options: Unpack[_Signing]) -> None:
    """Lift one FINDING, named by its id or rule, until a date. It stays on record."""
    _require_person()
    with _here() as (repo, ledger):
        result, key = reviewing.result_to_review(repo, ledger, options["source"]), load_key(options["key_name"])
        _deliver(repo, ledger, reviewing.waive(repo, ledger, result, key, finding, reason, expires), options)


def _deliver(repo: Repository, ledger: Ledger, decision: reviewing.Decision, options: _Signing) -> None:
    entry = ledger.find(decision.id)
    if options["out"]:
        export_review(entry, options["out"])
    if options["push"]:
        try:
            exchange.push_reviews(repo, [entry], options["remote"])
        except InputError as error:
            raise InputError(f"it is signed, and `doneness review push` sends it, but {error}") from None
    _show(decision, options["as_json"])
    if not (options["out"] or options["push"] or ledger.shared):
        click.echo("It is in this clone's ledger only; `doneness review push` sends it to CI.", err=True)


def _show(decision: reviewing.Decision, as_json: bool) -> None:
    lines = [
        f"{_DONE[decision.decision]} by {decision.person}; snapshot {short_id(decision.snapshot)}, entry {decision.id}"
    ]
    lines += [f"  {finding.rule}  {place(finding)}  {finding.message}" for finding in decision.findings]
    answer(as_json, decision, *lines, f"The verdict becomes {spaced(decision.verdict)}.")


@command.command("list")
@json_option
def list_reviews(as_json: bool) -> None:
    """List the signed reviews, the newest first."""
    with _here() as (_, ledger):
        _list(exchange.signed_reviews(ledger), "There are no signed reviews.", as_json)


@command.command()
@remote_option
@json_option
def push(remote: str, as_json: bool) -> None:
    """Send this ledger's signed reviews to the git remote."""
    with _here() as (repo, ledger):
        entries = exchange.signed_reviews(ledger)
        exchange.push_reviews(repo, entries, remote)
    _list(entries, "There are no signed reviews to send.", as_json)


@command.command()
@remote_option
@json_option
def fetch(remote: str, as_json: bool) -> None:
    """Take in the signed reviews on the git remote."""
    with _here() as (repo, ledger):
        _list(exchange.fetch_reviews(repo, ledger, remote), "There are no new reviews.", as_json)


@command.command("import")
@click.argument("files", nargs=-1, required=True, type=PATH)
@json_option
def import_reviews(files: tuple[Path, ...], as_json: bool) -> None:
    """Take in signed reviews that --out wrote."""
    with _here() as (_, ledger), ledger.transaction():
        entries = [import_review(ledger, file) for file in files]
    _list(entries, "", as_json)


def _list(entries: list[Entry], if_none: str, as_json: bool) -> None:
    reviews = [(entry.id, review) for entry in entries if (review := open_review(entry.read(Envelope)))]
    if as_json:
        print_json([{"id": name, "review": review} for name, review in reviews])
    elif reviews:
        print_styled(reviews_table(reviews))
    else:
        say(if_none, err=True)
