"""The HTTP API. Each route parses, calls one function of the board, and answers."""

from typing import Annotated, Any

from fastapi import Query as Parameter
from fastapi import Response
from msgspec import Struct
from msgspec.structs import asdict

from doneness.board import claims, closing, moves, overview, terms
from doneness.board.board import NoSuchTaskError
from doneness.board.confirming import confirm_task
from doneness.board.listing import Query, Shown, briefs, count, described
from doneness.errors import RefusedError
from doneness.model.card import LOWEST_PRIORITY, Brief, Event, State
from doneness.model.result import Result
from doneness.server.requests import Changes, Closing, Confirmation, Holding, NewCheck, NewTask, Reason, Transcript
from doneness.server.routes import Actor, Reviewer, Routes, TheBoard, answer, sent

routes = Routes("/api")

Limit = Annotated[int, Parameter(ge=1, le=1000)]
Page = Annotated[int, Parameter(ge=1, le=10**9)]
Labels = Annotated[list[str], Parameter(default_factory=list)]


class Judged(Struct):
    task: Shown
    result: Result
    error: str | None = None
    """Why the task is not closed, when a close was asked for."""


def _page(board: TheBoard, query: Query) -> Response:
    response = answer(briefs(board, query))
    response.headers["X-Total-Count"] = str(count(board, query))
    return response


@routes.add("GET /tasks", list[Brief])
def list_tasks(
    board: TheBoard,
    status: Annotated[list[State], Parameter(default_factory=list)],
    label: Labels,
    search: str = "",
    parent: str | None = None,
    priority: Annotated[int | None, Parameter(ge=0, le=LOWEST_PRIORITY)] = None,
    limit: Limit = 100,
    page: Page = 1,
) -> Response:
    """A page of tasks, the oldest first. The header X-Total-Count says how many there are."""
    query = Query(
        statuses=status, labels=label, search=search, parent=parent, priority=priority, limit=limit, page=page
    )
    return _page(board, query)


@routes.add("GET /ready", list[Brief])
def list_ready(board: TheBoard, label: Labels, limit: Limit = 100, page: Page = 1) -> Response:
    """A page of what can be claimed now, the most urgent first."""
    return _page(board, Query(ready=True, labels=label, limit=limit, page=page))


@routes.add("POST /tasks", Shown, NewTask, 201)
def add_task(board: TheBoard, actor: Actor, body: Annotated[NewTask, sent(NewTask)]) -> Response:
    return answer(described(board, terms.add_task(board, body.draft(), actor)), 201)


@routes.add("GET /tasks/{ref}", Shown)
def show_task(board: TheBoard, ref: str) -> Response:
    return answer(described(board, board.get(ref)))


@routes.add("PATCH /tasks/{ref}", Shown, Changes)
def edit_task(board: TheBoard, actor: Actor, ref: str, body: Annotated[Changes, sent(Changes)]) -> Response:
    changes = {name: value for name, value in asdict(body).items() if value is not None}
    return answer(described(board, terms.edit_task(board, ref, actor, **changes)))


@routes.add("GET /tasks/{ref}/history", list[Event])
def task_history(board: TheBoard, ref: str) -> Response:
    """The oldest first. The `output` of a close is its diff."""
    return answer(board.history(board.get(ref).id))


@routes.add("GET /tasks/{ref}/attestation", dict[str, Any])
def task_attestation(board: TheBoard, ref: str) -> Response:
    if not (judged := board.last_judged(board.get(ref).id)):
        raise NoSuchTaskError(f"task {ref} has no attestation yet; get one with: POST /api/tasks/{ref}/close")
    return Response(judged.attestation, media_type="application/json")


@routes.add("POST /tasks/{ref}/checks", Shown, NewCheck)
def add_check(board: TheBoard, actor: Actor, ref: str, body: Annotated[NewCheck, sent(NewCheck)]) -> Response:
    return answer(described(board, terms.add_checks(board, ref, actor, [body.check()], blocking=body.blocking)))


@routes.add("DELETE /tasks/{ref}/checks/{name}", Shown)
def remove_check(board: TheBoard, actor: Actor, ref: str, name: str) -> Response:
    return answer(described(board, terms.remove_check(board, ref, actor, name)))


@routes.add("POST /tasks/{ref}/checks/run", Judged)
def run_checks(board: TheBoard, actor: Actor, ref: str) -> Response:
    """The verdict that a close would get. It closes nothing."""
    card, result = closing.run_checks(board, ref, actor)
    return answer(Judged(described(board, card), result))


@routes.add("POST /claim", Shown, Holding)
def claim_next(board: TheBoard, actor: Actor, label: Labels, body: Annotated[Holding, sent(Holding)]) -> Response:
    """Take the most urgent task that is ready."""
    if not (card := claims.claim_next(board, actor, body.lease, label)):
        raise RefusedError("no task is ready; see what there is with: GET /api/tasks")
    return answer(described(board, card))


@routes.add("POST /tasks/{ref}/claim", Shown, Holding)
def claim_task(board: TheBoard, actor: Actor, ref: str, body: Annotated[Holding, sent(Holding)]) -> Response:
    return answer(described(board, claims.claim_task(board, ref, actor, body.lease)))


@routes.add("POST /tasks/{ref}/renew", Shown, Holding)
def renew_lease(board: TheBoard, actor: Actor, ref: str, body: Annotated[Holding, sent(Holding)]) -> Response:
    return answer(described(board, claims.renew(board, ref, actor, body.lease)))


@routes.add("POST /tasks/{ref}/release", Shown)
def release_task(board: TheBoard, actor: Actor, ref: str) -> Response:
    return answer(described(board, claims.release(board, ref, actor)))


@routes.add("POST /reclaim", list[Shown])
def reclaim(board: TheBoard, actor: Actor) -> Response:
    """Free the tasks whose leases have run out."""
    return answer([described(board, card) for card in claims.reclaim(board, actor)])


@routes.add("POST /tasks/{ref}/block", Shown, Reason)
def block_task(board: TheBoard, actor: Actor, ref: str, body: Annotated[Reason, sent(Reason)]) -> Response:
    return answer(described(board, moves.block(board, ref, actor, body.reason)))


@routes.add("POST /tasks/{ref}/requeue", Shown)
def requeue_task(board: TheBoard, actor: Actor, ref: str) -> Response:
    return answer(described(board, moves.requeue(board, ref, actor)))


@routes.add("POST /tasks/{ref}/reopen", Shown, Reason)
def reopen_task(board: TheBoard, actor: Actor, ref: str, body: Annotated[Reason, sent(Reason)]) -> Response:
    return answer(described(board, moves.reopen(board, ref, actor, body.reason)))


@routes.add("POST /tasks/{ref}/close", Judged, Closing)
def close_task(board: TheBoard, actor: Actor, ref: str, body: Annotated[Closing, sent(Closing)]) -> Response:
    """Run the task's stored checks. 200: closed. 202: sent to review. 409, with the same body: not closed."""
    card, result = closing.close_task(board, ref, actor, revision=body.revision)
    status = {"closed": 200, "review": 202}.get(card.status, 409)
    return answer(Judged(described(board, card), result, None if status == 200 else result.headline), status)


@routes.add("POST /tasks/{ref}/transcript", Shown, Transcript, 202)
def transcribe(board: TheBoard, actor: Actor, ref: str, body: Annotated[Transcript, sent(Transcript)]) -> Response:
    """Offer evidence from elsewhere, which sends the task to review."""
    card = closing.close_on_transcript(board, ref, actor, body.command, body.exit_code, body.output)
    return answer(described(board, card), 202)


@routes.add("POST /tasks/{ref}/confirm", Shown, Confirmation)
def confirm(board: TheBoard, actor: Reviewer, ref: str, body: Annotated[Confirmation, sent(Confirmation)]) -> Response:
    """Needs a reviewer's token, of someone who neither worked on the task nor closed it."""
    return answer(described(board, confirm_task(board, ref, actor, **asdict(body))))


@routes.add("GET /review", overview.Queue)
def review_queue(board: TheBoard, limit: Limit = 100) -> Response:
    return answer(overview.review_queue(board, limit))


@routes.add("GET /verdicts/{verdict}", Result)
def show_verdict(board: TheBoard, verdict: str) -> Response:
    return answer(overview.own_result(board, verdict))


@routes.add("GET /provenance", list[overview.Link])
def provenance(board: TheBoard, limit: Limit = 100) -> Response:
    return answer(overview.provenance(board, limit))


@routes.add("GET /trends", overview.Trends)
def trends(board: TheBoard, days: Annotated[int, Parameter(ge=1, le=366)] = 30) -> Response:
    return answer(overview.trends(board, days))


@routes.add("GET /cost", overview.Costs)
def cost(board: TheBoard) -> Response:
    return answer(overview.costs(board))
