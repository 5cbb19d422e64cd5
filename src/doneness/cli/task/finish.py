"""`doneness task close`, `confirm`, `attestation` and `merge`."""

from typing import Any

import click
from msgspec.structs import asdict

from doneness.board.board import Board
from doneness.board.closing import close_on_transcript, close_task
from doneness.board.confirming import confirm_task
from doneness.board.listing import described
from doneness.board.terms import add_checks
from doneness.cli.options import all_option, revision_option
from doneness.cli.output import live_progress, print_json, print_styled, say
from doneness.cli.task.options import as_actor, check_options, moves_task, on_board, take_checks
from doneness.cli.values import PATH
from doneness.errors import InputError, RefusedError
from doneness.files.reading import read_file
from doneness.model.card import Card
from doneness.model.words import EXIT_CODES, short_id
from doneness.report.board.terminal import after_close
from doneness.report.terminal import render

_ID = click.argument("ref", metavar="ID")


@click.command("close")
@_ID
@revision_option("--rev", "revision", help="Judge this commit or branch, not the files here.")
@check_options
@click.option("--ran", metavar="CMD", help="Evidence from elsewhere: the command, which is not run here.")
@click.option("--ran-exit", type=int, metavar="CODE", help="Its exit code.")
@click.option("--ran-output", type=PATH, metavar="FILE", help="What it printed.")
@on_board
@as_actor
def close_command(
    board: Board, ref: str, actor: str, revision: str | None, blocking: bool, as_json: bool, **options: Any
) -> int:
    """Verify the work against the files at the claim, and close the task if it passes.

    Any check given here is first added to the task. Exit codes: 0 closed, 1 fail or refused, 3 sent to review,
    4 unverifiable.
    """
    checks = take_checks(options)
    if any(value is not None for value in options.values()):
        if checks or revision or None in options.values():
            raise InputError("transcribed evidence takes all of --ran, --ran-exit and --ran-output, and nothing else.")
        output = read_file(options["ran_output"]).decode("utf-8-sig", "replace")
        card = close_on_transcript(board, ref, actor, options["ran"], options["ran_exit"], output)
        print_json(described(board, card)) if as_json else say(*after_close(card).split("\n"))
        return EXIT_CODES["needs_review"]
    if checks:
        add_checks(board, ref, actor, checks, blocking=blocking)
    with live_progress() as progress:
        card, result = close_task(board, ref, actor, revision=revision, progress=progress)
    if as_json:
        print_json(asdict(described(board, card)) | {"verdict": result.verdict, "result": result})
    else:
        print_styled(render(result))
    say("", *after_close(card).split("\n"), err=as_json)
    return EXIT_CODES[result.verdict]


@click.command("confirm")
@_ID
@click.option("--reviewed", is_flag=True, help="Accept what sent the task to review, which finishes it.")
@click.option("--note", metavar="TEXT", default="", help="Why it is fine.")
@moves_task
def confirm_command(board: Board, ref: str, actor: str, reviewed: bool, note: str) -> tuple[Card, str]:
    """Vouch for a close. Neither its worker nor its closer can."""
    card = confirm_task(board, ref, actor, reviewed=reviewed, note=note)
    return card, f"{actor} confirmed task {card.id}: {card.title}"


@click.command("attestation")
@_ID
@on_board
def attestation_command(board: Board, ref: str, as_json: bool) -> None:
    """Print the attestation of a task's latest close, for `doneness attest check`. It is always JSON."""
    card = board.get(ref)
    judged = board.last_judged(card.id)
    if not judged:
        raise RefusedError(f"task {card.id} has no attestation yet; get one with: doneness task close {card.id}")
    click.echo(judged.attestation.encode(), nl=False)


@click.command("merge")
@click.argument("refs", metavar="[ID]...", nargs=-1)
@all_option(help="Every closed task whose branch is not merged.")
@on_board
@as_actor
def merge_command(board: Board, refs: tuple[str, ...], everything: bool, actor: str, as_json: bool) -> None:
    """Merge closed tasks' branches into the one checked out, each only if the merged files pass again."""
    from doneness.board.merging import unmerged

    if bool(refs) == everything:
        raise InputError("name the tasks to merge, or give --all: doneness task merge --all")
    merged = merge_and_tell(board, refs or tuple(unmerged(board)), actor, as_json=as_json)
    if as_json:
        print_json(merged)
    elif not merged:
        say("There is nothing to merge.")


def merge_and_tell(board: Board, refs: tuple[str, ...], actor: str, *, as_json: bool) -> list[object]:
    from doneness.board.merging import merge_tasks

    merged: list[object] = []
    with live_progress() as progress:
        for each in merge_tasks(board, refs, actor, progress):
            say(f"Merged task {each.id} as {short_id(each.commit)}, and verified it again: {each.title}", err=as_json)
            merged.append(each)
    return merged
