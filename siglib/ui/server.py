"""The web server around the pages: how it starts, and whom it answers."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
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


@asynccontextmanager
async def warm_up(_app: object) -> AsyncIterator[None]:
    """Load and compile the matchers and the charts while the browser is still starting."""

    def check_once() -> None:
        from siglib.ink.synthetic.demo import demo_signature
        from siglib.verification.matchers import MATCHER_TYPES
        from siglib.verification.verifier import Verifier

        for kind in MATCHER_TYPES:
            signature = demo_signature(kind, 1, "genuine", 1)
            Verifier([signature]).verify(signature)
        import plotly.graph_objects as go

        go.Figure(go.Scatter()).to_json()

    threading.Thread(target=check_once, daemon=True).start()
    yield


def serve(port: int | None) -> None:
    from streamlit.web import cli

    # As a flag, the address outranks any STREAMLIT_SERVER_ADDRESS or config file left by another project.
    options = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    cli.main(["run", str(BUNDLE / "app.py"), *options, *([f"--server.port={port}"] if port else [])])
