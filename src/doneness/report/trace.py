"""One trace, summarised."""

import click
from msgspec import Struct

from doneness.model.cost import Total
from doneness.model.times import in_utc
from doneness.model.trace import Command, Edit, Message, ModelCall, ToolUse, Trace
from doneness.model.words import count
from doneness.report.cost.terminal import facts, wrapped
from doneness.report.cost.wording import cost_of
from doneness.report.tables import table
from doneness.report.wording import cut, visible

COMMANDS_SHOWN = 15
COMMAND_SHOWN = 110
EDITS_SHOWN = 10
CLOSING_SHOWN = 1200


class ShownCommand(Struct):
    command: str
    exit_code: int | None
    started: str | None
    ended: str | None
    cwd: str
    background: bool
    refused: bool
    agent: str
    output: str


class Overview(Struct):
    format: str
    sessions: list[str]
    subagents: list[str]
    started: str | None
    ended: str | None
    models: list[str]
    cost: Total
    turns: int
    tool_calls: int
    commands: list[ShownCommand]
    edits: list[str]
    closing_message: str | None
    skipped_lines: int
    notes: list[str]


def overview(trace: Trace, cost: Total) -> Overview:
    times = [event.time for session in trace.sessions for event in session.events if event.time]
    closing = trace.closing
    return Overview(
        trace.format,
        sessions=list(dict.fromkeys(session.id for session in trace.sessions)),
        subagents=list(dict.fromkeys(session.agent for session in trace.sessions if session.agent)),
        started=_iso(min(times, default=None)),
        ended=_iso(max(times, default=None)),
        models=list(dict.fromkeys(call.model for call in trace.all(ModelCall) if call.model)),
        cost=cost,
        turns=sum(isinstance(event, Message) and event.role == "user" for event in trace.events),
        tool_calls=len(trace.all(ToolUse)),
        commands=[
            _shown(event, session.agent)
            for session in trace.sessions
            for event in session.events
            if isinstance(event, Command)
        ],
        edits=list(dict.fromkeys(edit.path for edit in trace.all(Edit))),
        closing_message=closing.text if closing else None,
        skipped_lines=trace.skipped_lines,
        notes=[f"{note}: {count:,}." for note, count in trace.notes.items()],
    )


def _shown(command: Command, agent: str) -> ShownCommand:
    started, ended = _iso(command.time), _iso(command.ended)
    flags = (command.background, command.refused)
    return ShownCommand(command.text, command.exit_code, started, ended, command.cwd, *flags, agent, command.output)


def _iso(time: float | None) -> str | None:
    return in_utc(time) if time else None


def render(shown: Overview, *, everything: bool = False) -> str:
    cost, tokens = shown.cost, shown.cost.tokens
    found = {
        "Session": shown.sessions[0] if len(shown.sessions) == 1 else count(len(shown.sessions), "session"),
        "Subagents": f"{len(shown.subagents)}" if shown.subagents else "",
        "Time": f"{shown.started} to {shown.ended}" if shown.started else "",
        "Models": ", ".join(shown.models),
        "Work": ", ".join(map(count, (shown.turns, cost.calls, shown.tool_calls), ("turn", "model call", "tool call"))),
        "Tokens": f"{tokens.input:,} input, {tokens.output:,} output, {tokens.cache_read:,} cache read, "
        f"{tokens.cache_write:,} cache write",
        "Cost": f"{cost_of(cost)} ({cost.label})",
    }
    lines = [
        click.style(f"{shown.format} trace", bold=True),
        *facts({name: text for name, text in found.items() if text}),
    ]
    commands = shown.commands if everything else shown.commands[-COMMANDS_SHOWN:]
    if commands:
        rows = [(_result(each), each.command if everything else cut(each.command, COMMAND_SHOWN)) for each in commands]
        lines += _titled(
            "Commands", len(commands), len(shown.commands), [table(("exit", "command"), rows, fit=not everything)]
        )
    edits = shown.edits if everything else shown.edits[-EDITS_SHOWN:]
    if edits:
        lines += _titled("Edited files", len(edits), len(shown.edits), [wrapped(path, "  ") for path in edits])
    if closing := shown.closing_message:
        text = closing if everything else cut(closing, CLOSING_SHOWN)
        lines += _titled("Closing message", 1, 1, [f"  {line}" for line in visible(text).strip().split("\n")])
    return "\n".join([*lines, *[""] * bool(shown.notes), *map(wrapped, shown.notes)])


def _result(command: ShownCommand) -> str:
    if command.exit_code is not None:
        return str(command.exit_code)
    return "refused" if command.refused else "running" if command.background else "unknown"


def _titled(title: str, shown: int, of: int, lines: list[str]) -> list[str]:
    more = f" (the last {shown} of {of:,}; --all shows them)" if shown < of else ""
    return ["", click.style(title, bold=True) + more, *lines]
