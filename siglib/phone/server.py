"""The guest server's process. It is run as a script and imports nothing of siglib, so it has no way to the workspace.

Standard input brings one line, the `ServerConfig`, and its closing ends the server. Standard output gives the port,
then one line for each drawing.
"""

import asyncio
import os
import secrets
import socket
import sys
import threading
import time
from typing import Annotated, Literal

import uvicorn
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

MAX_BYTES = 2_000_000  # a minute of a pen at 240 Hz
MAX_DRAWINGS = 100
MAX_CONNECTIONS = 64
UPLOAD_SECONDS = 20
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
MEDIA_TYPES = {"": "text/html", ".js": "text/javascript", ".css": "text/css"}


class ServerConfig(BaseModel):
    address: str
    token: str
    expires: float  # seconds since the epoch, which go on while a laptop sleeps
    certificate: str
    key: str
    files: dict[str, str]  # by name; the page's is empty


class Drawing(BaseModel):
    """Only numbers get through, so nothing from the network reaches a decoder of pictures."""

    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal["siglib-ink"]
    version: Literal[1]
    pointer: Literal["pen", "touch", "mouse"]
    strokes: Annotated[
        list[
            dict[Literal["x", "y", "t", "pressure", "tilt_x", "tilt_y"], Annotated[list[float], Field(fail_fast=True)]]
        ],
        Field(min_length=1, fail_fast=True),
    ]


class Pad:
    def __init__(self, config: ServerConfig) -> None:
        self.config, self.drawings = config, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._answer(Request(scope, receive)))(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        token, _, name = request.scope["path"].removeprefix("/").partition("/")
        if secrets.compare_digest(token.encode(), self.config.token.encode()) and time.time() < self.config.expires:
            if request.method == "GET" and name in self.config.files:
                return Response(self.config.files[name], 200, HEADERS, MEDIA_TYPES[name[name.rfind(".") :]])
            if request.method == "POST" and name == "sign":
                return await self._take(request)
        return _text_response(404, "This link does not work. Scan the code on the presenter's screen.")

    async def _take(self, request: Request) -> Response:
        self.drawings += 1
        if self.drawings > MAX_DRAWINGS:
            return _text_response(
                429, f"This code has taken its {MAX_DRAWINGS} signatures. Ask the presenter for a new one."
            )
        body = bytearray()
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > MAX_BYTES:
                        return _text_response(413, "That is too long for a signature. Clear the pad and sign again.")
            drawing = Drawing.model_validate_json(body)
        except (TimeoutError, ClientDisconnect):
            return _text_response(408, "The network is too slow. Send it again.")
        except ValidationError:
            return _text_response(400, "That is not a drawing from the pad.")
        print(drawing.model_dump_json(), flush=True)
        return _text_response(200, "Sent. Look at the presenter's screen.")


def _text_response(status: int, text: str) -> Response:
    return Response(text, status, HEADERS | {"Connection": "close"}, "text/plain")


def _end_with_the_dashboard() -> None:
    sys.stdin.read()
    os._exit(0)


def _end_at(expires: float) -> None:
    while time.time() < expires:
        time.sleep(0.25)
    os._exit(0)


def main() -> None:
    config = ServerConfig.model_validate_json(sys.stdin.readline())
    uvicorn_config = uvicorn.Config(
        Pad(config),
        ssl_certfile=config.certificate,
        ssl_keyfile=config.key,
        limit_concurrency=MAX_CONNECTIONS,
        http="h11",  # which bounds the size of the headers
        ws="none",
        lifespan="off",
        workers=1,
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_level="critical",
    )
    uvicorn_config.load()
    try:
        listener = socket.create_server((config.address, 0))
    except OSError as error:
        sys.exit(error.strerror)
    threading.Thread(target=_end_with_the_dashboard, daemon=True).start()
    threading.Thread(target=_end_at, args=[config.expires], daemon=True).start()
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn_config).run([listener])


if __name__ == "__main__":
    main()
