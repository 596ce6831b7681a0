"""The web server around the pages: how it starts, and whom it answers."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from siglib.paths import BUNDLE


class SameOriginOnly:
    """Turn other sites' requests away before Streamlit does, which would first ask the internet for our address."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        app = self.app
        if "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host"):
            app = WebSocketClose(1008) if scope["type"] == "websocket" else PlainTextResponse("Forbidden", 403)
        await app(scope, receive, send)


MIDDLEWARE = [Middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1"]), Middleware(SameOriginOnly)]


def serve(port: int | None) -> None:
    from streamlit.web import cli

    # As a flag, the address outranks any STREAMLIT_SERVER_ADDRESS or config file left by another project.
    options = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    cli.main(["run", str(BUNDLE / "app.py"), *options, *([f"--server.port={port}"] if port else [])])
