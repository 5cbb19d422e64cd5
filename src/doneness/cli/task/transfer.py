"""`doneness task import` and `export`."""

import sys
from pathlib import Path

import click
import msgspec

from doneness.board.board import Board
from doneness.board.transfer.archive import exported
from doneness.board.transfer.importing import import_file
from doneness.cli.output import answer, print_json
from doneness.cli.task.options import as_actor, on_board
from doneness.cli.values import PATH
from doneness.errors import InputError
from doneness.files.atomic import replacing
from doneness.model.words import count


@click.command("import")
@click.argument("file", type=PATH)
@on_board
@as_actor
def import_command(board: Board, file: Path, actor: str, as_json: bool) -> None:
    """Add the tasks of a bevis database, a beads export or a doneness export, with their history."""
    done = import_file(board, file, actor)
    known = f"; {done.already_there:,} were there already" if done.already_there else ""
    agents = [f"Registered the agents: {', '.join(done.agents)}"] if done.agents else []
    answer(as_json, done, f"Imported {count(done.imported, 'task')} from {done.source}{known}.", *agents, *done.notes)


@click.command("export")
@click.argument("file", type=PATH, required=False)
@on_board
def export_command(board: Board, file: Path | None, as_json: bool) -> None:
    """Write every task with its history and evidence, as JSON Lines, to a new file or to stdout."""
    lines = (msgspec.json.encode(record) + b"\n" for record in exported(board))
    if file is None:
        print_json(list(exported(board))) if as_json else sys.stdout.buffer.writelines(lines)
        return
    if file.exists():
        raise InputError(f"{file} exists; name a new file, or run: doneness task export > FILE")
    with replacing(file) as out:
        out.writelines(lines)
    answer(as_json, {"file": str(file)}, f"Wrote {file}.")
