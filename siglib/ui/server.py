"""The web server around the pages: how it starts, and whom it answers.

All of the computer's accounts can reach its port, so it tells its owner from the others: by the socket, or by a token.
"""

import os
import platform
import secrets
import socket
import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from siglib.core.files import BUNDLE
from siglib.errors import InputError

TOKEN_VARIABLE = "SIGLIB_TOKEN"
SOCKET_TABLES = {4: Path("/proc/net/tcp"), 6: Path("/proc/net/tcp6")}
NOT_THE_OWNER = "This dashboard opens only for the account that started it."
NO_TOKEN = "Open this dashboard with the link that siglib app printed. Each start prints a new one."

Address = tuple[str, int]


class SameOriginOnly:
    """Turn other sites' requests away before Streamlit does, which would first ask the internet for our address."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        app = self.app
        if "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host"):
            app = _refusal(scope, "Forbidden")
        await app(scope, receive, send)


class OwnerOnly:
    """Guards every route, and the websocket."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self.token = app, required_token()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            app = self.app
        elif self.token:
            app = self._by_token(HTTPConnection(scope), self.token)
        else:
            app = await self._by_socket(HTTPConnection(scope))
        await app(scope, receive, send)

    async def _by_socket(self, request: HTTPConnection) -> ASGIApp:
        # Uvicorn takes the client's address from that header, which anyone can write.
        client, server = None if "x-forwarded-for" in request.headers else request.client, request.scope.get("server")
        if client and server and await run_in_threadpool(is_ours, client, server):
            return self.app
        return _refusal(request.scope, NOT_THE_OWNER)

    def _by_token(self, request: HTTPConnection, token: str) -> ASGIApp:
        if request.scope["type"] == "http" and _same(request.query_params.get("token", ""), token):
            entry = RedirectResponse(request.url.remove_query_params("token"))
            # All ports of a host share their cookies, and another dashboard may be open.
            entry.set_cookie(f"siglib-{request.url.port}", token, httponly=True, samesite="lax")
            return entry
        if any(_same(value, token) for value in request.cookies.values()):
            return self.app
        return _refusal(request.scope, NO_TOKEN)


MIDDLEWARE = [
    Middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1"]),
    Middleware(SameOriginOnly),
    Middleware(OwnerOnly),
]


@asynccontextmanager
async def announcing(_: object) -> AsyncIterator[None]:
    """Print the link, now that the port is settled."""
    from streamlit import get_option
    from streamlit.web.server.server_util import get_url

    token = required_token()
    link = get_url("127.0.0.1") + (f"/?{urlencode({'token': token})}" if token else "")
    print(f"The dashboard is at {link}", flush=True)
    # Elsewhere the link would stand in the browser's command line, which other accounts can read.
    if token and sys.platform in ("darwin", "win32") and not get_option("server.headless"):
        webbrowser.open(link)
    yield


def serve(port: int | None) -> None:
    from click import Abort
    from streamlit.web import cli

    # As a flag, the address outranks any STREAMLIT_SERVER_ADDRESS or config file left by another project.
    options = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--logger.hideWelcomeMessage=true"]
    if port:
        options.append(f"--server.port={port}")
    try:
        with suppress(Abort):  # Ctrl-C
            cli.main(["run", str(BUNDLE / "app.py"), *options], standalone_mode=False)
    except SystemExit as ending:
        if ending.code:
            raise InputError("The dashboard did not start. If its port is taken, give another with --port.") from ending


@cache
def required_token() -> str | None:
    """None where the sockets tell who is asking."""
    return os.environ.get(TOKEN_VARIABLE) or (None if sockets_show_owner() else secrets.token_urlsafe(32))


def sockets_show_owner() -> bool:
    """Tried on a connection of our own. Under WSL, a relay stands between us and the browser."""
    if sys.platform == "linux" and "microsoft" not in platform.release().lower():
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", 0)) as server,
            socket.create_connection(server.getsockname()) as client,
        ):
            return is_ours(client.getsockname(), server.getsockname())
    return False


def is_ours(client: Address, server: Address) -> bool:
    """Whether this account holds the client's end. So it does for `ssh -L`, which connects as the user."""
    for version, table in SOCKET_TABLES.items():
        with suppress(OSError, ValueError), table.open(encoding="ascii") as lines:
            ends = f" {_as_listed(client, version)} {_as_listed(server, version)} "
            for fields in (line.split() for line in lines if ends in line):
                if fields[9] != "0":  # a closed socket has no inode, and is listed as root's
                    return int(fields[7]) == os.geteuid()
    return False


def _as_listed(address: Address, version: int) -> str:
    """In words of 32 bits, in the processor's byte order. An IPv6 socket may hold a mapped IPv4 address."""
    host = ip_address(address[0])
    packed = (getattr(host, "ipv4_mapped", None) or host).packed
    if version == 6 and len(packed) == 4:
        packed = bytes(10) + b"\xff\xff" + packed
    return "".join(f"{word:08X}" for word in memoryview(packed).cast("I")) + f":{address[1]:04X}"


def _refusal(scope: Scope, reason: str) -> ASGIApp:
    return WebSocketClose(1008) if scope["type"] == "websocket" else PlainTextResponse(reason, 403)


def _same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(), token.encode())
