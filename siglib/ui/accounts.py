"""Tell the dashboard's owner from the computer's other accounts, which can all reach its port."""

import os
import platform
import secrets
import socket
import sys
from contextlib import suppress
from functools import cache
from ipaddress import ip_address
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

TOKEN_VARIABLE = "SIGLIB_TOKEN"
SOCKET_TABLES = {4: Path("/proc/net/tcp"), 6: Path("/proc/net/tcp6")}
NOT_THE_OWNER = "This dashboard opens only for the account that started it."
NO_TOKEN = "Open this dashboard with the link that siglib app printed. Each start prints a new one."

Address = tuple[str, int]


@cache
def required_token() -> str | None:
    """None where the sockets tell who is asking."""
    return os.environ.get(TOKEN_VARIABLE) or (None if sockets_tell() else secrets.token_urlsafe(32))


def sockets_tell() -> bool:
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
        return refusal(request.scope, NOT_THE_OWNER)

    def _by_token(self, request: HTTPConnection, token: str) -> ASGIApp:
        if request.scope["type"] == "http" and _same(request.query_params.get("token", ""), token):
            entry = RedirectResponse(request.url.remove_query_params("token"))
            # All ports of a host share their cookies, and another dashboard may be open.
            entry.set_cookie(f"siglib-{request.url.port}", token, httponly=True, samesite="lax")
            return entry
        if any(_same(value, token) for value in request.cookies.values()):
            return self.app
        return refusal(request.scope, NO_TOKEN)


def refusal(scope: Scope, reason: str) -> ASGIApp:
    return WebSocketClose(1008) if scope["type"] == "websocket" else PlainTextResponse(reason, 403)


def _same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(), token.encode())
