"""Agents known by name on a board."""

import re

from doneness.agents.local import anchored, require_program
from doneness.agents.preset import Preset
from doneness.agents.table import preset_for
from doneness.board.board import Board, now
from doneness.errors import InputError, RefusedError
from doneness.judge.secrets import find_secrets
from doneness.model.card import Agent, Event

# Where a command line carries a credential of any shape. A value that starts with $ or ` only refers to one.
_LITERAL = r"""["']?(?![$`"'/~<-]|\./)[^\s"']"""
_HEADER = r"authorization:\s*(?:bearer|basic|token)\s+|(?:api-?key|auth-token|private-token):\s*"
_PLACES = {
    "a header": rf"(?i)(?:{_HEADER}){_LITERAL}",
    "an option": rf"(?i)--(?:\w+-){{0,3}}(?:api[-_]?key|token|password|secret)(?:=|\s+){_LITERAL}",
    "a variable": rf"(?:(?<=_)KEY|APIKEY|TOKEN|SECRET|PASSWORD)={_LITERAL}",
    "a URL": rf"(?i)[?&](?:api_?key|key|(?:access_)?token)={_LITERAL}",
    "a login": rf"""\bcurl\b.{{0,500}}?\s(?:-u|--user)[\s=]*["']?[^\s:]{{1,100}}:{_LITERAL}""",
}


def literal_credential(command: str) -> str | None:
    """What kind of credential is written into the command, if one is."""
    shapes = (f"a {shape.name}" for shape, found in find_secrets(command) if not found[1].startswith(("$", "`")))
    places = (f"a credential in {place}" for place, pattern in _PLACES.items() if re.search(pattern, command))
    return next(shapes, None) or next(places, None)


def valid_command(command: str) -> str:
    if not command.strip() or len(command) > 20_000 or re.search("[\0\ud800-\udfff]", command):
        raise InputError("the agent's command is empty, too long or not text; give one, as in: --agent claude")
    if kind := literal_credential(command):
        raise RefusedError(
            f"the agent's command holds {kind}, which the board would store; "
            'export it as a variable, and write "$NAME" in its place inside single quotes.'
        )
    return command.strip()


def register_agent(board: Board, agent: Agent, actor: str) -> Agent:
    """It replaces any agent of that name."""
    if not re.fullmatch(r"\w[\w.-]{0,63}", agent.name):
        raise InputError(f"{agent.name!r} is no name for an agent; use up to 64 letters, digits, dots and dashes.")
    if not (agent.model + agent.note).isprintable():
        raise InputError("an agent's model and note are each one line of text; remove the other characters.")
    agent = Agent(agent.name, valid_command(agent.command), agent.model, agent.note)
    with board.transaction():
        _forget(board, agent.name)
        row = [board.project, agent.name, agent.command, agent.model, agent.note]
        board.database.execute("INSERT INTO board_agents VALUES (?, ?, ?, ?, ?)", row)
        board.append([("", Event(kind="agent added", actor=actor, at=now(), detail=f"{agent.name} = {agent.command}"))])
    return agent


def remove_agent(board: Board, name: str, actor: str) -> None:
    with board.transaction():
        if not name.isprintable() or not _forget(board, name):
            raise InputError(f"no agent is registered as {name!r}; list them with: doneness work agent list")
        board.append([("", Event(kind="agent removed", actor=actor, at=now(), detail=name))])


def _forget(board: Board, name: str) -> int:
    return board.database.execute("DELETE FROM board_agents WHERE project = ? AND name = ?", [board.project, name])


def registered_agents(board: Board) -> list[Agent]:
    sql = "SELECT name, command, model, note FROM board_agents WHERE project = ? ORDER BY name"
    return [Agent(*row) for row in board.database.query(sql, [board.project])]


def runnable_agent(board: Board, name_or_command: str, *, has_head: bool = True) -> tuple[Agent, Preset]:
    """A registered name, else a preset's name, else a command. `has_head`: it will start among HEAD's files."""
    agent = next((agent for agent in registered_agents(board) if agent.name == name_or_command), None)
    command = valid_command(agent.command if agent else name_or_command)
    preset = preset_for(anchored(command, lambda path: has_head and board.repo.ask("ls-tree", "HEAD", "--", path)))
    require_program(preset)
    name = preset_for(command).name
    return agent or Agent(name, name), preset
