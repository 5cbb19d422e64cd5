"""The server: the API, the dashboard and MCP, behind one guard, on loopback."""

import socket
from collections.abc import Callable
from secrets import compare_digest
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from mcp.server.transport_security import TransportSecuritySettings
from starlette.exceptions import HTTPException

from doneness import __version__
from doneness.board.board import Board, NoSuchTaskError
from doneness.errors import DonenessError, InputError, RefusedError
from doneness.report.board import pages
from doneness.server import api, dashboard
from doneness.server.guard import Guard
from doneness.server.mcp_tools import mcp_server
from doneness.server.requests import ForbiddenError
from doneness.server.routes import Problem, answer
from doneness.server.tokens import Identity, digest_of, holders, new_token
from doneness.store.database import StoreError

LOOPBACK = "127.0.0.1"
_STATUSES = ((ForbiddenError, 403), (NoSuchTaskError, 404), (RefusedError, 409), (StoreError, 503))


def serve(board: Board, port: int, actor: str, announce: Callable[[str, str], None]) -> None:
    """Until interrupted. `announce` gets the address, and a token for the actor that lasts as long as this run."""
    token = new_token()
    app = create_app(board, token, Identity(actor, reviewer=True))
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port} ({error.strerror}); choose another with --port.") from None
    with listener:
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}", token)
        # An access log would record the token of a sign-in link.
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=5)
        uvicorn.Server(config).run([listener])


def create_app(board: Board, own_token: str, owner: Identity) -> FastAPI:
    def identify(token: str) -> Identity | None:
        is_own = compare_digest(digest_of(token), digest_of(own_token))
        return owner if is_own else next(iter(holders(board, token)), None)

    tools = mcp_server(board, None)
    # The guard checks the token and origin of every request, and a team's proxy or tunnel may use any host name.
    any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp_app = tools.streamable_http_app(stateless_http=True, json_response=True, transport_security=any_host)
    app = FastAPI(
        title="doneness",
        summary="A job board on which nothing closes without proof.",
        version=__version__,
        docs_url=None,  # Those pages load scripts from another site.
        redoc_url=None,
        lifespan=lambda _: tools.session_manager.run(),
        exception_handlers=dict.fromkeys((DonenessError, RequestValidationError, HTTPException), _explain),
    )
    app.state.board, app.state.identify = board, identify
    app.include_router(api.routes.router)
    app.include_router(dashboard.router)
    app.add_api_route("/healthz", lambda: answer({"ok": True}), include_in_schema=False)
    app.router.routes.extend(mcp_app.routes)
    app.add_middleware(Guard, identify=identify)
    _complete(app.openapi())
    return app


def _complete(description: dict[str, Any]) -> None:
    components = description.setdefault("components", {})
    components["schemas"] = components.get("schemas", {}) | api.routes.schemas
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 422, f"`{first['loc'][1]}` does not fit ({first['msg']}); /openapi.json lists what does."
    elif isinstance(error, HTTPException):
        status, message = error.status_code, f"{error.detail.lower()}; /openapi.json lists the routes."
    else:
        status, message = next((code for kind, code in _STATUSES if isinstance(error, kind)), 422), str(error)
    if request.url.path.startswith("/api/"):
        return answer(Problem(message), status)
    return HTMLResponse(pages.problem(message), status)
