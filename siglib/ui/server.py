"""The web server around the pages: how it starts, and whom it answers."""

import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from siglib.core.files import BUNDLE
from siglib.errors import InputError
from siglib.ui.accounts import OwnerOnly, refusal, required_token


class SameOriginOnly:
    """Turn other sites' requests away before Streamlit does, which would first ask the internet for our address."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        app = self.app
        if "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host"):
            app = refusal(scope, "Forbidden")
        await app(scope, receive, send)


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
    from streamlit.web import cli

    # As a flag, the address outranks any STREAMLIT_SERVER_ADDRESS or config file left by another project.
    options = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--logger.hideWelcomeMessage=true"]
    try:
        cli.main(["run", str(BUNDLE / "app.py"), *options, *([f"--server.port={port}"] if port else [])])
    except SystemExit as ending:
        if ending.code:
            raise InputError("The dashboard did not start. If its port is taken, give another with --port.") from ending
