"""Routes whose bodies and answers are msgspec types, decoded and described from those types."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, Depends, Request, Response
from fastapi.params import Depends as Dependency

from doneness.board.board import Board
from doneness.config.decode import parse_json
from doneness.errors import InputError
from doneness.server.requests import ForbiddenError
from doneness.server.tokens import Identity

F = TypeVar("F", bound=Callable[..., Any])

_REF = "#/components/schemas/{name}"
_ERRORS = {
    401: "The token is missing or unknown.",
    403: "The server never does this, or not for this token.",
    404: "There is no such task.",
    409: "The board's rules refuse it.",
    422: "The request is malformed.",
}


class Problem(msgspec.Struct):
    error: str
    """The cause, and the fix."""


def _board(request: Request) -> Board:
    board: Board = request.app.state.board
    return board


def _identity(request: Request) -> Identity:
    identity: Identity = request.state.identity
    return identity


def _actor(request: Request) -> str:
    return _identity(request).actor


def _reviewer(request: Request) -> str:
    if not _identity(request).reviewer:
        raise ForbiddenError("this token cannot confirm; get one that can: doneness serve token add NAME --can-confirm")
    return _actor(request)


TheBoard = Annotated[Board, Depends(_board)]
Actor = Annotated[str, Depends(_actor)]
Reviewer = Annotated[str, Depends(_reviewer)]


def sent(shape: type) -> Dependency:
    """As in `body: Annotated[Shape, sent(Shape)]`. An empty body is `{}`."""

    async def decode(request: Request) -> object:
        document = parse_json(await request.body() or b"{}", "the body")
        try:
            return msgspec.convert(document, shape)
        except msgspec.ValidationError as error:
            raise InputError(f"the body does not fit ({error}); /openapi.json lists its fields.") from None

    return Dependency(decode)


def answer(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


class Routes:
    def __init__(self, prefix: str) -> None:
        self.router = APIRouter(prefix=prefix)
        self.schemas: dict[str, Any] = {}

    def add(self, route: str, gives: object, takes: type | None = None, status: int = 200) -> Callable[[F], F]:
        """`route` is a method and a path."""
        method, path = route.split()
        responses: dict[int | str, dict[str, Any]] = {status: self._content(gives)}
        responses |= {code: {"description": text, **self._content(Problem)} for code, text in _ERRORS.items()}
        extra = {"requestBody": self._content(takes)} if takes else None

        def register(function: F) -> F:
            self.router.add_api_route(
                path,
                function,
                methods=[method],
                status_code=status,
                operation_id=function.__name__,
                response_class=Response,
                responses=responses,
                openapi_extra=extra,
            )
            return function

        return register

    def _content(self, shape: object) -> dict[str, Any]:
        (schema,), components = msgspec.json.schema_components([shape], ref_template=_REF)
        self.schemas |= components
        return {"content": {"application/json": {"schema": schema}}}
