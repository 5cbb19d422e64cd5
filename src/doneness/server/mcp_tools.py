"""The board, verification, recorded evidence and cost, for agents. No tool approves, waives or confirms."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from msgspec.structs import replace
from pydantic import Field

from doneness import __version__
from doneness.board import claims, closing, moves, overview, terms
from doneness.board.board import Board
from doneness.board.listing import Query, briefs, count, described
from doneness.config.prices import MOST_DOLLARS, load_prices
from doneness.errors import DonenessError, InputError, RefusedError
from doneness.meter.cost import PlainView, cost_report, inline_report
from doneness.model.card import DEFAULT_PRIORITY, Card, State
from doneness.model.result import Result
from doneness.model.words import Kind
from doneness.server.requests import ForbiddenError, NewCheck, NewTask
from doneness.verify.api import verify
from doneness.verify.recorded import judge_inline
from doneness.verify.request import Request

Document = dict[str, Any]
Minutes = Annotated[float, Field(gt=0, le=60 * 24 * 366)]
Limit = Annotated[int, Field(ge=1, le=500)]
Page = Annotated[int, Field(ge=1, le=10**9)]

_INSTRUCTIONS = (
    "A job board on which nothing closes without proof. Claim a task before you change any file, do the work, then "
    "close it: its checks run, with controls that show whether they could have failed. Mend what the findings say; "
    "skipping or weakening a test does not pass. Only a person can confirm a task or approve a finding."
)
_READING = ("list_tasks", "ready_tasks", "show_task", "task_history", "judge_recorded_evidence", "cost")
_WRITING = ("add_task", "claim_task", "renew_claim", "release_task", "block_task")
_RUNNING = ("check_task", "close_task", "verify")
"""These run the project's code and a task's commands outside the client's sandbox, so the client should ask first."""


def mcp_server(board: Board, local_actor: str | None) -> MCPServer[Any]:
    """With `local_actor` it serves that user's own process. Without, it is behind `serve`, which knows the actor."""
    server: MCPServer[Any] = MCPServer("doneness", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools = _Tools(board, local_actor)
    for name in (*_READING, *_WRITING, *_RUNNING):
        runs = name in _RUNNING
        hints = ToolAnnotations(read_only_hint=name in _READING, destructive_hint=runs, open_world_hint=runs)
        server.add_tool(_explaining(getattr(tools, name)), annotations=hints)
    return server


def _explaining(tool: Callable[..., Document]) -> Callable[..., Document]:
    """The SDK hides the text of any other exception from the agent."""

    @wraps(tool)
    def call(**arguments: Any) -> Document:
        try:
            document: Document = msgspec.json.decode(msgspec.json.encode(tool(**arguments)))
        except DonenessError as error:
            raise ToolError(str(error)) from None
        return document

    return call


def _brief(result: Result) -> Result:
    """The findings carry what matters of the runs, whose whole output would flood an agent's context."""
    return replace(result, runs=(), tasks=(), changed=result.changed[:100])


class _Tools:
    def __init__(self, board: Board, local_actor: str | None) -> None:
        self._board, self._local_actor = board, local_actor

    def _actor(self, context: Context[Any, Any]) -> str:
        request: Any = context.request_context.request
        return self._local_actor or str(request.state.identity.actor)

    def _task(self, card: Card) -> Document:
        return msgspec.structs.asdict(described(self._board, card))

    def _page(self, query: Query) -> Document:
        return {"tasks": briefs(self._board, query), "total": count(self._board, query)}

    def list_tasks(
        self, status: State | None = None, label: str = "", search: str = "", limit: Limit = 50, page: Page = 1
    ) -> Document:
        """List and search the board's tasks, the oldest first."""
        statuses, labels = [status] if status else [], [label] if label else []
        return self._page(Query(statuses=statuses, labels=labels, search=search, limit=limit, page=page))

    def ready_tasks(self, label: str = "", limit: Limit = 20) -> Document:
        """List the tasks that can be claimed now, the most urgent first."""
        return self._page(Query(ready=True, labels=[label] if label else [], limit=limit))

    def show_task(self, task: str | int) -> Document:
        """A task's acceptance bar, checks, state and evidence."""
        return self._task(self._board.get(str(task)))

    def task_history(self, task: str | int) -> Document:
        """What happened to a task, the oldest first."""
        events = self._board.history(self._board.get(str(task)).id)
        return {"events": [replace(event, card=None, attestation="", output="", result=None) for event in events]}

    def add_task(
        self,
        context: Context[Any, Any],
        title: str,
        acceptance: str,
        description: str = "",
        commands: tuple[str, ...] = (),
        tests: tuple[str, ...] = (),
        files: tuple[str, ...] = (),
        after: tuple[str | int, ...] = (),
        parent: str | int | None = None,
        priority: int = DEFAULT_PRIORITY,
        labels: tuple[str, ...] = (),
    ) -> Document:
        """Add a task. `acceptance` says what done means. Its checks are `commands` that must pass (refused over HTTP),
        `tests` of the project's suite by path, and `files` that must change."""
        checks = [NewCheck(command=c) for c in commands] + [NewCheck(tests=t) for t in tests]
        task = NewTask(
            title=title,
            acceptance=acceptance,
            description=description,
            checks=(*checks, *(NewCheck(path=path) for path in files)),
            after=tuple(map(str, after)),
            parent=None if parent is None else str(parent),
            priority=priority,
            labels=labels,
        )
        draft = task.draft(commands=self._local_actor is not None)
        return self._task(terms.add_task(self._board, draft, self._actor(context)))

    def claim_task(self, context: Context[Any, Any], task: str | int | None = None, minutes: Minutes = 120) -> Document:
        """Take a task, or the most urgent one that is ready. The work is judged against the files as they are now."""
        actor, lease = self._actor(context), minutes * 60
        if task is not None:
            return self._task(claims.claim_task(self._board, str(task), actor, lease))
        if not (card := claims.claim_next(self._board, actor, lease)):
            raise RefusedError("no task is ready; see what there is with list_tasks.")
        return self._task(card)

    def renew_claim(self, context: Context[Any, Any], task: str | int, minutes: Minutes = 120) -> Document:
        """Extend your lease on a task."""
        return self._task(claims.renew(self._board, str(task), self._actor(context), minutes * 60))

    def release_task(self, context: Context[Any, Any], task: str | int) -> Document:
        """Give back a task that you hold."""
        return self._task(claims.release(self._board, str(task), self._actor(context)))

    def block_task(self, context: Context[Any, Any], task: str | int, reason: str) -> Document:
        """Say that a task cannot be finished, and why, so that a person looks at it."""
        return self._task(moves.block(self._board, str(task), self._actor(context), reason))

    def check_task(self, context: Context[Any, Any], task: str | int) -> Document:
        """Get the verdict that closing the task would get, without closing it."""
        return msgspec.structs.asdict(_brief(closing.run_checks(self._board, str(task), self._actor(context)).result))

    def close_task(self, context: Context[Any, Any], task: str | int, revision: str | None = None) -> Document:
        """Verify the work, and close the task if it passes. `revision` is a commit to judge in place of the files."""
        card, result = closing.close_task(self._board, str(task), self._actor(context), revision=revision)
        return {"closed": card.status == "closed", "status": card.status, "result": _brief(result)}

    def verify(self, context: Context[Any, Any], base: str | None = None, kind: Kind | None = None) -> Document:
        """Say whether the change in the repository is really done, by the project's own tests and the controls."""
        request = Request(folder=self._board.repo.root, base=base, kind=kind, actor=self._actor(context))
        return msgspec.structs.asdict(_brief(verify(request)))

    def judge_recorded_evidence(
        self,
        checks: Document | list[Document],
        runs: str | Document | list[Document] | None = None,
        final_edit_marker: str | None = None,
    ) -> Document:
        """Judge runs that were recorded elsewhere, in memory: nothing is run, read or stored, so it never passes.
        A check is {id, check_type: "recorded_run", required_command}. A run is {command, exit_code, stdout,
        start_timestamp}; `runs` may also be a log as text. Runs before `final_edit_marker`, an ISO time, are stale."""
        return msgspec.structs.asdict(judge_inline(checks, runs, marker=final_edit_marker))

    def cost(
        self,
        by: Literal["board"] | PlainView = "board",
        paths: tuple[str, ...] = (),
        trace: str | Document | list[Document] | None = None,
        cap: Annotated[float, Field(ge=0, le=MOST_DOLLARS)] | None = None,
        yield_floor: Annotated[float, Field(ge=0, le=1)] | None = None,
    ) -> Document:
        """What the board's tasks cost; or the receipt of `trace`, an agent's log as JSON or JSON Lines, which is priced
        in memory and not stored. On stdio, any other `by` prices the logs in `paths`, or all here. `cap` (dollars) and
        `yield_floor` show the sessions that such a rule would have stopped."""
        if by == "board" and not paths and trace is None and cap is None and yield_floor is None:
            return msgspec.structs.asdict(overview.costs(self._board))
        view: PlainView = "session" if by == "board" else by
        if trace is not None and paths:
            raise InputError("both a trace and paths were given; give one of them.")
        if trace is not None:
            data = trace.encode(errors="replace") if isinstance(trace, str) else msgspec.json.encode(trace)
            report = inline_report(data, load_prices(), view, cap=cap, yield_floor=yield_floor)
        elif self._local_actor is None:
            raise ForbiddenError("the server reads no logs of its machine for a client; send the log as `trace`.")
        else:
            report = cost_report([Path(path) for path in paths], load_prices(), view, cap=cap, yield_floor=yield_floor)
        return msgspec.structs.asdict(replace(report, groups=report.groups[:100], daily_usd={}))
