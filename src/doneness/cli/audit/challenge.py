"""`doneness audit challenge` and `selftest`."""

from collections.abc import Iterable
from pathlib import Path

import click

from doneness.audit.checkers import SLOT, challenge_command, challenge_task
from doneness.cli.options import all_option, cmd_option, task_option, timeout_option
from doneness.cli.output import json_option, live_progress, print_json, print_styled
from doneness.cli.values import PATH
from doneness.errors import InputError
from doneness.model.challenge import Trial, tally
from doneness.model.words import EXIT_CODES
from doneness.report.audits import challenge_text


@click.command("challenge")
@cmd_option(help="A checker, with {} for its input; or the test command.")
@click.option("--input", "reads", metavar="PATH", type=PATH, help="The file that the checker reads, instead of {}.")
@click.option("--good", metavar="FILE", type=PATH, multiple=True, help="Input that must pass.")
@click.option("--bad", metavar="FILE", type=PATH, multiple=True, help="Input that must fail.")
@click.option("--broken", metavar="FILE", type=PATH, multiple=True, help="Besides missing, empty and undecodable.")
@task_option(help="Challenge this task's command checks.")
@click.option("--misses", is_flag=True, help="Replay each recorded miss, through the verifier or through --cmd.")
@timeout_option(default="10m", help="For each run of a checker.")
@json_option
def command(
    cmd: str | None,
    reads: Path | None,
    good: tuple[Path, ...],
    bad: tuple[Path, ...],
    broken: tuple[Path, ...],
    task_file: Path | None,
    misses: bool,
    timeout: float,
    as_json: bool,
) -> int:
    """Ask whether a checker can fail: good input must pass, bad must fail, and broken must never pass.

    With no checker named, it plants a bug and fake fixes in a copy of this repository, and challenges the verifier.

    Exit codes: 0 all held, 1 something got through, 4 a kind of control was only skipped, 2 bad usage or input.
    """
    sampled = bool(reads or good or bad or broken or (cmd and SLOT in cmd))
    if sampled + bool(task_file) + misses > 1 or (task_file and cmd):
        raise InputError("challenge one thing at a time: a checker with its inputs, a --task, or the --misses.")
    if (sampled or cmd is not None) and not (cmd or "").strip():
        raise InputError("give the command to challenge with --cmd.")
    with live_progress() as progress:
        if cmd and sampled:
            trials = challenge_command(
                cmd, reads, {"positive": good, "negative": bad, "fault": broken}, timeout, progress
            )
        elif task_file:
            trials = challenge_task(task_file, timeout, progress)
        elif misses:
            from doneness.challenges.misses import challenge_misses

            trials = challenge_misses(cmd, timeout, progress)
        else:
            from doneness.audit.planting import challenge_verifier

            trials = challenge_verifier(cmd, progress)
        done = list(trials)
    return _show(done, as_json, everything=True)


@click.command("selftest")
@click.option("--only", metavar="TEXT", default="", help="Only the checkers whose name holds this, such as rule:.")
@all_option(help="Also list the controls that held.")
@json_option
def selftest_command(only: str, everything: bool, as_json: bool) -> int:
    """Challenge every rule, probe, scorer and importer that doneness ships."""
    from doneness.audit.selftest import run_controls
    from doneness.challenges.shipped import shipped_controls

    chosen = [controls for controls in shipped_controls() if only in controls.name]
    if not chosen:
        raise InputError(f"no checker's name holds {only!r}; try rule:, probe:, scorer: or importer:.")
    with live_progress() as progress:
        trials = list(run_controls(chosen, progress))
    return _show(trials, as_json, everything=everything)


def _show(trials: Iterable[Trial], as_json: bool, *, everything: bool) -> int:
    challenge = tally(trials)
    print_json(challenge) if as_json else print_styled(challenge_text(challenge, everything=everything))
    return EXIT_CODES[challenge.verdict]
