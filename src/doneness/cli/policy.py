"""`doneness policy`."""

from pathlib import Path

import click

from doneness.cli.options import base_option
from doneness.cli.output import answer, json_option
from doneness.cli.values import PATH
from doneness.config.settings import FILE_NAME
from doneness.judge.rules import RULES
from doneness.model.pack import Pack
from doneness.verify import setup
from doneness.verify.setup import check_policy_file
from doneness.verify.subject import require_repository


@click.group("policy")
def command() -> None:
    """Show or check the policy in force."""


@command.command()
@base_option(help="The revision whose policy to show.")
@json_option
def show(base: str | None, as_json: bool) -> None:
    """Say which policy would judge a change here, and where it comes from."""
    now = setup.situation(Path(), base)
    answer(as_json, now, *_described(now))


def _described(now: setup.Situation) -> list[str]:
    policy = now.settings.policy
    lines = [
        f"From {now.source}.",
        f"High-risk changes {'need a review' if policy.review_high_risk else 'are only shown'}.",
    ]
    lines += [f"High risk: {pattern}" for pattern in policy.high_risk_paths]
    lines += [f"Pack {pack.name}: {pack.safety_note}".rstrip(": ") for pack in now.packs]
    lines += [f"No test needed: {pattern}" for pattern in policy.no_test_needed]
    lines += [f"Known failure: {name}" for name in now.settings.known_failures]
    lines += [f"Trusted {'runner' if key.runner else 'person'}: {key.name}" for key in now.settings.keys]
    lines += [
        f"{entry.rule}: {entry.effect}, not {RULES[entry.rule].effect}, in {', '.join(entry.paths) or 'every path'}"
        for entry in policy.rules
    ]
    lines.append(f"{'Other rules' if policy.rules else 'Rules'} have the effects that `doneness explain` lists.")
    return lines


@command.command()
@click.argument("file", type=PATH, required=False)
@json_option
def check(file: Path | None, as_json: bool) -> None:
    """Validate a settings file with the packs that it names, or a pack. By default, the repository's doneness.toml."""
    path = file or require_repository(Path()).root / FILE_NAME
    checked = check_policy_file(path)
    if isinstance(checked, Pack):
        answer(as_json, {"valid": True, "pack": checked}, f"{path} is a valid pack, named {checked.name}.")
    else:
        answer(as_json, {"valid": True, "settings": checked}, f"{path} is valid.")
