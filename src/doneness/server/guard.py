"""What every request must pass. Nothing but the sign-in page and the health check is served without a token."""

from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doneness.limits import LARGEST_REQUEST, size_in_words
from doneness.server.tokens import Identity
from doneness.store.database import StoreError

Identify = Callable[[str], Identity | None]

_PUBLIC = ("/login", "/healthz")
_FOR_PROGRAMS = ("/api/", "/mcp", "/openapi.json")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def cookie_name(request: Request) -> str:
    """Cookies ignore ports, and each board has its own."""
    return f"doneness-{(request.scope.get('server') or ('', 0))[1]}"


class Guard:
    def __init__(self, app: ASGIApp, identify: Identify) -> None:
        self._app, self._identify = app, identify

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        refusal = _malformed(request) or await self._unknown(request)
        return await (refusal or self._app)(scope, receive, with_headers)

    async def _unknown(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if path in _PUBLIC:
            return None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        for_programs = path.startswith(_FOR_PROGRAMS)
        if scheme.lower() != "bearer":
            # A browser sends its cookie unasked, so a cookie alone never changes anything through the API.
            by_cookie = not for_programs or (request.method == "GET" and not path.startswith("/mcp"))
            token = request.cookies.get(cookie_name(request), "") if by_cookie else ""
        try:
            identity = await run_in_threadpool(self._identify, token.strip()) if token else None
        except StoreError:
            return _error(503, "the board's database is out of reach; try again.")
        if identity:
            request.state.identity, request.state.token = identity, token.strip()
            return None
        if not for_programs and "text/html" in request.headers.get("accept", ""):
            return RedirectResponse("/login", 303)
        refusal = _error(401, "send `Authorization: Bearer TOKEN`; get a token with: doneness serve token add NAME")
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal


def _malformed(request: Request) -> Response | None:
    headers = request.headers
    if "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host"):
        return _error(403, "the request comes from another site's page; send it from the dashboard or a program.")
    if "transfer-encoding" in headers:
        return _error(411, "the body's length is not given; send a Content-Length header.")
    if int(headers.get("content-length", 0)) > LARGEST_REQUEST:
        return _error(413, f"the body is over {size_in_words(LARGEST_REQUEST)}; send less.")
    return None


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
