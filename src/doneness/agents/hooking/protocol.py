"""One shape for every client's events and replies. It is loaded at every stop, so it has no msgspec records."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from doneness.errors import InputError

Json = dict[str, Any]
Moment = Literal["start", "prompt", "stop", "interrupt", "subagent_start"]

TIMEOUT_SECONDS = 60
USUAL_MOMENTS: Mapping[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "stop",
    "SubagentStart": "subagent_start",
    "SubagentStop": "stop",
    "Interrupt": "interrupt",
}


class Event(NamedTuple):
    client: str
    name: str
    moment: Moment
    session: str
    folder: Path
    """Where the agent is now."""
    project: str = ""
    """Where the session began, if the client says."""
    agent: str = ""
    """A subagent's id."""
    transcript: str = ""
    prompt: str = ""
    from_user: bool = True
    """False for a prompt that the client wrote itself."""
    message: str | None = None
    whole_turn: bool = False
    """The message is all that the agent said since the user's prompt, and not only its last words."""
    continuing: bool = False
    """A hook has already kept the agent from stopping."""
    background: bool = False
    background_edits: bool = False
    """Some of the background work is another agent's."""


class Reply(NamedTuple):
    block: str = ""
    """Why the agent may not stop."""
    to_user: str = ""
    to_agent: str = ""


class Obstacle(NamedTuple):
    """Why a client would skip a hook that is installed."""

    cause: str
    fix: str


class Client(NamedTuple):
    name: str
    title: str
    folder: str
    file: str
    obstacles: Callable[[Path, Json], list[Obstacle]]
    """From a settings file's path and contents."""
    home: Callable[[], Path]
    """The folder of the user's own settings."""
    moments: Mapping[str, Moment] = USUAL_MOMENTS
    """By the client's own names for its events."""
    refine: Callable[[Event, Json], Event | None] = lambda event, _: event
    """Adds what only this client says. None is an event that is not about the user's work."""
    timeout: Callable[[str], int] = lambda _: TIMEOUT_SECONDS
    """For an event, in the client's unit."""
    project_variable: str = ""
    personal_file: str = ""
    """A project's settings that are not committed."""
    next_step: str = ""
    has_plugin: Callable[[Json], bool] = lambda _: False

    @property
    def stop_event(self) -> str:
        return next(name for name, moment in self.moments.items() if moment == "stop")


def read_event(client: Client, document: object) -> Event | None:
    """None for an event that we have no use for."""
    if not isinstance(document, dict) or not (name := text(document, "hook_event_name")):
        raise InputError(f"the input names no hook_event_name; it should be the JSON that {client.title} gives a hook.")
    if name not in client.moments:
        return None
    of_subagent = name.startswith("Subagent")
    if text(document, "agent_id") and not of_subagent:
        return None
    message = document.get("last_assistant_message")
    event = Event(
        client=client.name,
        name=name,
        moment=client.moments[name],
        session=text(document, "session_id") or "unnamed",
        folder=Path(text(document, "cwd")),
        project=os.environ.get(client.project_variable, ""),
        agent=(text(document, "agent_id") or "unnamed") if of_subagent else "",
        transcript=text(document, "agent_transcript_path" if of_subagent else "transcript_path"),
        prompt=text(document, "prompt"),
        message=message if isinstance(message, str) else None,
        continuing=document.get("stop_hook_active") is True,
    )
    return client.refine(event, document)


def write_reply(event_name: str, reply: Reply) -> Json:
    """All three clients read the same keys, and Codex refuses any other."""
    document: Json = {"decision": "block", "reason": reply.block} if reply.block else {}
    if reply.to_user:
        document["systemMessage"] = reply.to_user
    if reply.to_agent:
        document["hookSpecificOutput"] = {"hookEventName": event_name, "additionalContext": reply.to_agent}
    return document


def text(document: Json, key: str) -> str:
    value = document.get(key)
    return value if isinstance(value, str) else ""


def table(document: Json, key: str) -> Json:
    value = document.get(key)
    return value if isinstance(value, dict) else {}
