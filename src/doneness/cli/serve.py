"""`doneness serve`, and its tokens."""

from pathlib import Path

import click

from doneness.board.board import Board, open_board
from doneness.board.people import current_actor
from doneness.cli.extras import require_extra
from doneness.cli.options import actor_option, renamed_option
from doneness.cli.output import answer, json_option, print_json, print_styled, say
from doneness.cli.task.options import as_actor, on_board
from doneness.report.tables import table
from doneness.server.tokens import holders, issue_token, revoke_tokens


@click.group("serve", invoke_without_command=True)
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=8420, show_default=True, help="0 picks a free one."
)
@actor_option()
@json_option
@click.pass_context
def command(context: click.Context, port: int, actor: str | None, as_json: bool) -> None:
    """Serve the dashboard, the API and MCP on 127.0.0.1. Every request needs a token, which names its actor."""
    if context.invoked_subcommand:
        return
    require_extra("the server", "server")
    from doneness.server.app import serve

    def announce(url: str, token: str) -> None:
        answer(
            as_json,
            {"url": url, "token": token},
            f"Dashboard  {url}/login?token={token}",
            f"API        {url}/openapi.json",
            f"MCP        {url}/mcp",
            "That token lasts until you stop the server. For others: doneness serve token add NAME",
        )

    with open_board(Path.cwd()) as board:
        serve(board, port, current_actor(actor), announce)


@command.group("token")
def tokens() -> None:
    """Issue, list and revoke tokens."""


@tokens.command("add")
@click.argument("name")
@renamed_option(
    "--can-confirm",
    "reviewer",
    formerly="--reviewer",
    is_flag=True,
    help="It may confirm other people's work. Never give this to an agent.",
)
@on_board
@as_actor
def add(board: Board, name: str, reviewer: bool, actor: str, as_json: bool) -> None:
    """Issue a token that acts as NAME. It is shown only this once."""
    token = issue_token(board, name, actor, reviewer=reviewer)
    answer(as_json, {"actor": name.strip(), "reviewer": reviewer, "token": token}, token)


@tokens.command("list")
@on_board
def list_tokens(board: Board, as_json: bool) -> None:
    """List who holds a token."""
    found = holders(board)
    if as_json:
        print_json(found)
    elif found:
        rows = [(each.actor, each.created[:10], "yes" if each.reviewer else "no") for each in found]
        print_styled(table(("actor", "issued", "can confirm"), rows))
    else:
        say("Nobody holds a token.")


@tokens.command("revoke")
@click.argument("name")
@on_board
@as_actor
def revoke(board: Board, name: str, actor: str, as_json: bool) -> None:
    """Revoke all of NAME's tokens, at once."""
    revoked = revoke_tokens(board, name, actor)
    answer(as_json, {"revoked": revoked}, f"{name} no longer holds a token.")
