"""`doneness mcp`."""

import signal
from pathlib import Path

import click

from doneness.board.board import open_board
from doneness.board.people import current_actor
from doneness.cli.extras import require_extra
from doneness.cli.options import actor_option
from doneness.cli.output import json_option
from doneness.cli.signals import on_ending_signals


@click.command("mcp")
@actor_option()
@json_option
def command(actor: str | None, as_json: bool) -> None:
    """Give an agent the board, verification, recorded-evidence judging and cost, over MCP on stdio.

    It offers no way to approve, waive or confirm. For Claude Code: claude mcp add doneness -- doneness mcp
    """
    require_extra("MCP", "mcp")
    from doneness.server.mcp_tools import mcp_server

    on_ending_signals(signal.SIG_DFL)  # Unwinding would wait for the thread that reads stdin.
    with open_board(Path.cwd()) as board:
        mcp_server(board, current_actor(actor)).run("stdio")
