"""`doneness work`, and the agents that it knows by name."""

from pathlib import Path
from typing import Any

import click

from doneness.agents.table import PRESETS
from doneness.board.board import Board, open_board
from doneness.board.people import current_actor, named_actor
from doneness.board.registry import register_agent, registered_agents, remove_agent
from doneness.cli.options import actor_option, labels_option, max_usd_option, model_option, timeout_option
from doneness.cli.output import answer, json_option, print_json, print_styled, say
from doneness.cli.task.options import as_actor, on_board
from doneness.cli.values import Duration
from doneness.errors import InputError
from doneness.model.card import Agent
from doneness.model.words import EXIT_CODES
from doneness.report.tables import table


@click.group("work", invoke_without_command=True)
@click.option("--agent", metavar="NAME|CMD", help=f"A registered agent, one of {', '.join(PRESETS)}, or a command.")
@click.option(
    "-j", "--slots", metavar="N", type=click.IntRange(1, 64), default=1, show_default=True, help="Tasks at once."
)
@model_option()
@click.option("--option", "options", metavar="ARG", multiple=True, help="One more argument for the agent's program.")
@click.option(
    "--attempts", metavar="N", type=click.IntRange(1, 100), default=3, show_default=True, help="Attempts at each task."
)
@timeout_option(default="1h", help="The agent's time for each task.")
@max_usd_option(help="The agent's cost for each task.")
@click.option("--max-tasks", metavar="N", type=click.IntRange(1), help="Stop after this many.")
@labels_option(help="Take only tasks with this label.")
@click.option("--merge", is_flag=True, help="At the end, merge what closed, and verify it again.")
@click.option("--remote", metavar="NAME", help="Share the tasks' branches with other machines through this remote.")
@click.option("--watch", is_flag=True, help="Wait for more tasks, until interrupted.")
@click.option(
    "--lease", type=Duration(), default="2m", show_default=True, help="How long a silent worker keeps a task."
)
@actor_option(help="The worker's name. By default DONENESS_ACTOR, or AGENT@HOST.")
@json_option
@click.pass_context
def command(context: click.Context, /, actor: str | None, merge: bool, as_json: bool, **orders: Any) -> int | None:
    """Hand ready tasks to an agent, each in its own worktree and branch. Only the verdict closes a task.

    A command gets the task on stdin, in the file $DONENESS_PROMPT_FILE, and in $DONENESS_TASK_ID, _TITLE, _ACCEPTANCE
    and _DESCRIPTION. Exit codes: 0 all closed, 1 some are blocked, 3 some need review.
    """
    if context.invoked_subcommand:
        return None
    from doneness.board.dispatch import work
    from doneness.board.orders import Orders
    from doneness.cli.task.finish import merge_and_tell
    from doneness.cli.work_progress import audience

    if orders["agent"] is None:
        raise InputError("no agent was named; run, for example: doneness work --agent claude")
    with open_board(Path.cwd()) as board:
        with audience(as_json=as_json) as shown:
            finished = work(board, Orders(actor=named_actor(actor), **orders), shown)
        closed = tuple(done.id for done in finished if done.status == "closed" and done.branch)
        if merge:
            merge_and_tell(board, closed, current_actor(actor), as_json=as_json)
        elif closed:
            say("Your branch is as it was; bring the work in with: doneness task merge --all", err=True)
    if as_json:
        print_json(finished)
    elif not finished:
        say("Nothing is ready; see why with: doneness task list")
    left = {done.status for done in finished} - {"closed"}
    return EXIT_CODES["pass" if not left else "needs_review" if left == {"review"} else "fail"]


@command.group("agent")
def agents() -> None:
    """Register, list and remove agents."""


@agents.command("add")
@click.argument("name")
@click.argument("shell_command", metavar="CMD")
@model_option()
@click.option("--note", metavar="TEXT", default="", help="Shown in the list of agents.")
@on_board
@as_actor
def add(board: Board, name: str, shell_command: str, model: str, note: str, actor: str, as_json: bool) -> None:
    """Register a command, or a preset with a model, under a name. It must hold no credential."""
    agent = register_agent(board, Agent(name, shell_command, model, note), actor)
    answer(as_json, agent, f"Registered {name}; try it with: doneness doctor --agent {name}")


@agents.command("list")
@on_board
def list_agents(board: Board, as_json: bool) -> None:
    """List the registered agents, and then the presets."""
    own = registered_agents(board)
    presets = [Agent(name, name, note="a preset") for name in PRESETS if all(name != agent.name for agent in own)]
    if as_json:
        print_json([*own, *presets])
    else:
        rows = [(each.name, each.command * (each in own), each.model, each.note) for each in (*own, *presets)]
        print_styled(table(("name", "command", "model", "note"), rows))


@agents.command("remove")
@click.argument("name")
@on_board
@as_actor
def remove(board: Board, name: str, actor: str, as_json: bool) -> None:
    """Forget a registered agent."""
    remove_agent(board, name, actor)
    answer(as_json, {"removed": name}, f"Removed {name}.")
