"""`doneness attest`."""

from pathlib import Path
from typing import Unpack

import click
import msgspec

from doneness.cli.attest_gate import TermOptions, file_argument, lint, publish, supervise, term_options
from doneness.cli.options import base_option
from doneness.cli.output import answer, json_option, print_json, print_styled, say
from doneness.cli.values import NAME_OR_PATH
from doneness.gate.checking import check_attestation
from doneness.gate.signing import sign_attestation
from doneness.gate.terms import Terms
from doneness.ledger.keys import KEY_VARIABLE, create_key, key_path, load_key
from doneness.model.words import short_id
from doneness.repo.repository import project_at
from doneness.report.wording import one_line

_pin_option = click.option("--pin", is_flag=True, help="It must be judged by the base's own suites and policy.")

_MEANINGS = {
    "intact": "unaltered, about the files as they are now, and signed by {signer}",
    "unsigned": "unaltered and about the files as they are now, but nobody vouches for it",
    "untrusted": "unaltered and about the files as they are now, but signed by an untrusted key",
    "stale": "unaltered, but not about the files as they are now; verify again",
    "altered": "not as it was written; do not rely on it",
}


def _pinned(pin: bool, base: str | None, terms: TermOptions) -> Terms | None:
    return Terms(base, **terms) if pin or any(value is not None for value in terms.values()) else None


@click.group("attest", commands=[lint, supervise, publish])
def command() -> None:
    """Check, sign and supervise attestations."""


@command.command()
@file_argument
@base_option(help="The branch whose keys are trusted. By default that of origin/HEAD.")
@click.option("--require-signed", is_flag=True, help="Fail unless a trusted runner signed it.")
@click.option("--require-pass", is_flag=True, help="Fail unless its verdict is a pass.")
@_pin_option
@term_options
@json_option
def check(
    file: Path,
    base: str | None,
    require_signed: bool,
    require_pass: bool,
    pin: bool,
    as_json: bool,
    **terms: Unpack[TermOptions],
) -> int:
    """Exit 0 if FILE is intact and about the files as they are now."""
    repo = project_at(Path.cwd())
    standing = check_attestation(
        repo, file, base=base, require_signed=require_signed, require_pass=require_pass, terms=_pinned(pin, base, terms)
    )
    if as_json:
        print_json(standing)
    else:
        status = click.style(standing.status, fg="green" if standing.ok else "red", bold=True)
        print_styled(f"{status}: {one_line(_MEANINGS[standing.status].format(signer=standing.signer))}")
        if standing.verdict:
            click.echo(f"  its verdict is {standing.verdict}")
        for reason in standing.reasons:
            say(f"  {reason}")
    return 0 if standing.ok else 1


@command.command()
@file_argument
@click.option(
    "--key",
    "key_name",
    metavar="NAME|FILE",
    type=NAME_OR_PATH,
    help=f"The key to sign with. By default {KEY_VARIABLE}, or the only key.",
)
@click.option("--separate-job", is_flag=True, help="Vouch that none of the project's code has run in this job.")
@base_option(help="Refuse unless it was judged against this branch.")
@_pin_option
@term_options
@json_option
def sign(
    file: Path,
    key_name: str | None,
    separate_job: bool,
    base: str | None,
    pin: bool,
    as_json: bool,
    **terms: Unpack[TermOptions],
) -> None:
    """Replace FILE with a signed DSSE envelope."""
    repo = project_at(Path.cwd())
    signer = load_key(key_name)
    pinned = _pinned(pin, base, terms)
    result = sign_attestation(repo, file, signer, separate_job=separate_job, base=base, terms=pinned).result
    signed = {"file": str(file), "key": signer.public, "verdict": result.verdict, "snapshot": result.snapshot}
    answer(
        as_json, signed, f"Signed {file}, whose verdict is {result.verdict}, with the key {short_id(signer.public)}."
    )


@command.command()
@click.argument("name", default="runner")
@click.option("--runner/--person", default=None, help="A runner signs verdicts; a person signs approvals and waivers.")
@json_option
def key(name: str, runner: bool | None, as_json: bool) -> None:
    """Make the key NAME, if it is new, and print the settings that trust it.

    It is a person's key, unless it is named "runner" or --runner is given.
    """
    is_new = not key_path(name).exists()
    signer = create_key(name) if is_new else load_key(str(key_path(name)))
    runner = name == "runner" if runner is None else runner
    if as_json:
        print_json({"name": name, "key": signer.public, "runner": runner, "path": str(signer.path), "created": is_new})
        return
    click.echo(f"{'Made' if is_new else 'Found'} the private key {signer.path}", err=True)
    click.echo("To trust it, commit this to doneness.toml on the base branch:", err=True)
    click.echo(f'\n[[keys]]\nname = {msgspec.json.encode(name).decode()}\nkey = "{signer.public}"')
    if runner:
        click.echo("runner = true")
