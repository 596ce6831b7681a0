"""Start the dashboard and drive it in Chromium, for the speed benchmark and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, FilePayload, Page, sync_playwright

from siglib.reading import Upload

START_SECONDS = 60


@dataclass(frozen=True)
class Server:
    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def find_chromium() -> str | None:
    """The headless shell first: it is the same engine, and has no windows of its own to draw."""
    names = (
        os.environ.get("SIGLIB_CHROMIUM", "chromium-headless-shell"),
        "chromium",
        "chromium-browser",
        "google-chrome",
    )
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-gpu"])


@contextmanager
def dashboard(
    home: Path,
    command: Sequence[str] = (sys.executable, "-m", "siglib"),
    options: Sequence[str] = (),
    **environment: str,
) -> Iterator[Server]:
    """`siglib app` on a free port, with `home` as its workspace and its working folder."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    home.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {"SIGLIB_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"} | environment
    process = subprocess.Popen(
        [*command, "app", "--port", str(port), *options], cwd=home, env=environment, stdout=subprocess.DEVNULL
    )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("the dashboard did not start")
            time.sleep(0.02)
        yield Server(port, process.pid)
    finally:
        process.kill()
        process.wait()


def upload(page: Page, intake: str, files: Sequence[Upload]) -> None:
    """Hand files to the intake whose key starts with `intake`."""
    page.locator(f"[class*='st-key-{intake}'] input[type=file]").first.set_input_files(
        [FilePayload(name=file.name, mimeType="application/octet-stream", buffer=file.data) for file in files]
    )


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
