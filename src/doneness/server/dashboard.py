"""The dashboard's routes. Its pages hold no script, and its forms carry a value that only their reader knows."""

from secrets import compare_digest
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request, Response
from fastapi import Query as Parameter
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool

from doneness.board import moves, overview
from doneness.board.confirming import confirm_task
from doneness.report import html
from doneness.report.board import pages
from doneness.report.board.pages import Viewer
from doneness.server.guard import cookie_name
from doneness.server.requests import ForbiddenError
from doneness.server.routes import Actor, Reviewer, TheBoard
from doneness.server.tokens import digest_of

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


def viewer_of(request: Request) -> Viewer:
    identity = request.state.identity
    return Viewer(identity.actor, identity.reviewer, digest_of(f"form {request.state.token}"))


async def _fields(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


async def _own_form(request: Request) -> dict[str, str]:
    fields = await _fields(request)
    if not compare_digest(fields.get("form_key", "").encode(), viewer_of(request).form_key.encode()):
        raise ForbiddenError("this form is not from the dashboard; load its page again.")
    return fields


TheViewer = Annotated[Viewer, Depends(viewer_of)]
Form = Annotated[dict[str, str], Depends(_own_form)]


@router.api_route("/login", methods=["GET", "POST"])
async def login(request: Request, token: str = "") -> Response:
    token = (await _fields(request)).get("token", token).strip()
    if not token or not await run_in_threadpool(request.app.state.identify, token):
        return HTMLResponse(pages.login(wrong=bool(token)), 401 if token else 200)
    response = RedirectResponse("/", 303)
    response.set_cookie(cookie_name(request), token, httponly=True, samesite="strict")
    return response


@router.get("/")
def board_page(
    board: TheBoard,
    viewer: TheViewer,
    search: str = "",
    label: str = "",
    column: str = "",
    page: Annotated[int, Parameter(ge=1, le=10**9)] = 1,
) -> str:
    return pages.board_page(board, viewer, search, label, column, page)


@router.get("/tasks/{ref}")
def task_page(board: TheBoard, viewer: TheViewer, ref: str) -> str:
    return pages.task_page(board, viewer, ref)


@router.post("/tasks/{ref}/confirm")
def confirm(board: TheBoard, actor: Reviewer, ref: str, form: Form) -> Response:
    card = confirm_task(board, ref, actor, reviewed=True, note=form.get("note", ""), seen=form.get("seen", ""))
    return RedirectResponse(f"/tasks/{card.id}", 303)


@router.post("/tasks/{ref}/reopen")
def reopen(board: TheBoard, actor: Actor, ref: str, form: Form) -> Response:
    return RedirectResponse(f"/tasks/{moves.reopen(board, ref, actor, form.get('reason', '')).id}", 303)


@router.post("/tasks/{ref}/requeue")
def requeue(board: TheBoard, actor: Actor, ref: str, _: Form) -> Response:
    return RedirectResponse(f"/tasks/{moves.requeue(board, ref, actor).id}", 303)


@router.get("/review")
def review_page(board: TheBoard, viewer: TheViewer) -> str:
    return pages.page("review", board, viewer, queue=overview.review_queue(board))


@router.get("/provenance")
def provenance_page(board: TheBoard, viewer: TheViewer) -> str:
    return pages.page("provenance", board, viewer, links=overview.provenance(board), head=board.ledger.head())


@router.get("/verdicts/{verdict}")
def verdict_page(board: TheBoard, verdict: str) -> str:
    return html.render(overview.own_result(board, verdict))


@router.get("/trends")
def trends_page(board: TheBoard, viewer: TheViewer) -> str:
    return pages.page("trends", board, viewer, trends=overview.trends(board))


@router.get("/cost")
def cost_page(board: TheBoard, viewer: TheViewer) -> str:
    return pages.page("cost", board, viewer, costs=overview.costs(board))
