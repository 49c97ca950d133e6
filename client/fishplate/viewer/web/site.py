"""The web server, and who may use it."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, cast

import hypercorn.trio
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import FileResponse, PlainTextResponse
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketClose

from fishplate.viewer.web.desk import Common
from fishplate.viewer.web.relay import relay

STATIC = Path(__file__).with_name("static")
REQUEST_BYTES = 64 * 1024
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    """Lets in only requests for this machine's own name, from no other site, with the token.

    The files under /static/ are the same for everyone, and need no token.
    """

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {name + f":{port}" * (port != 80) for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (refusal := self._refusal(HTTPConnection(scope))):
            app = PlainTextResponse(refusal, 403) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, with_headers)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host", "")
        if host not in self._hosts:
            return "This page is served only to 127.0.0.1 and localhost."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "Other sites may not use this page."
        given = request.query_params.get("token", "").encode()
        public = request.scope["type"] == "http" and request.scope["path"].startswith("/static/")
        if not (public or secrets.compare_digest(given, self._token)):
            return "Open the whole URL that fishplate web printed, with its token."
        return None


async def serve(
    listener: socket.socket,
    address: str,
    control: bool | None,
    token: str,
    stop: Callable[[], Awaitable[Any]],
) -> None:
    """Show the server at ``address`` to browsers until ``stop`` returns. Closes ``listener``."""
    common = Common()

    async def page(_: Request) -> FileResponse:
        return FileResponse(STATIC / "index.html")

    async def websocket(browser: WebSocket) -> None:
        await relay(browser, address, control, common)

    app = Starlette(
        routes=[
            Route("/", page),
            WebSocketRoute("/relay", websocket),
            Mount("/static", StaticFiles(directory=STATIC)),
        ],
        middleware=[Middleware(Guard, listener.getsockname()[1], token)],
    )
    config = hypercorn.Config()
    config.bind = [f"fd://{listener.detach()}"]
    config.loglevel = "WARNING"
    config.graceful_timeout = 0.2
    config.websocket_max_message_size = REQUEST_BYTES
    await hypercorn.trio.serve(cast(Any, app), config, shutdown_trigger=stop)
