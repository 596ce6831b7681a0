"""Start the dashboard and drive it in Chromium, for the speed benchmark and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, FilePayload, Page, sync_playwright

from siglib.detection.upload import Upload
from siglib.ui.server import TOKEN_VARIABLE, required_token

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
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-gpu"])
        if token := required_token():  # as on macOS and Windows: each page has been to the printed link
            state = {"cookies": [{"name": "siglib", "value": token, "domain": "127.0.0.1", "path": "/"}]}
            for opener in ("new_context", "new_page"):
                setattr(browser, opener, partial(getattr(browser, opener), storage_state=state))
        yield browser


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
    usual = {"SIGLIB_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true", TOKEN_VARIABLE: required_token() or ""}
    environment = os.environ | usual | environment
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


def answered(page: Page, action: Callable[[], object]) -> None:
    """Do `action`, and wait until the script that it sets off has ended."""
    page.evaluate(
        """() => {
            const app = document.querySelector('.stApp')
            window.answered = false
            const observer = new MutationObserver(() => {
                if (app.dataset.testScriptState != 'notRunning') return
                window.answered = true
                observer.disconnect()
            })
            observer.observe(app, {attributeFilter: ['data-test-script-state']})
        }"""
    )
    action()
    page.wait_for_function("window.answered")
    assert not page.get_by_test_id("stException").count()


def open_page(page: Page, url: str) -> None:
    page.goto(url)
    page.wait_for_function(
        "document.querySelector('h1') && document.querySelector('.stApp').dataset.testScriptState == 'notRunning'"
    )


def give_references(page: Page, files: Sequence[Upload]) -> None:
    upload(page, "references", files)
    page.locator(".st-key-references img").nth(len(files) - 1).wait_for()


def check_on_page(page: Page, file: Upload, intake: str = "questioned") -> None:
    upload(page, intake, [file])
    # The new file's name, and an answer that is no longer marked as left over from the last run.
    page.wait_for_function(
        """([intake, name]) => document.querySelector(`.st-key-${intake} .plain-caption`)?.innerText.endsWith(name)
            && document.querySelector('.answer')?.closest('[data-stale]').dataset.stale == 'false'
            && document.querySelector('.stApp').dataset.testScriptState == 'notRunning'""",
        arg=[intake, file.name],
    )


def fill_in(page: Page, label: str, text: str) -> None:
    field = page.get_by_label(label, exact=True).first
    if field.input_value() != text:
        field.fill(text)
        answered(page, lambda: field.press("Enter"))


def choose(page: Page, label: str, option: str) -> None:
    box = page.get_by_role("combobox", name=label).first
    if box.input_value() != option:
        box.click()
        box.fill(option)
        answered(page, page.get_by_role("option", name=option, exact=True).click)


def press(page: Page, button: str, until: str) -> None:
    """Wait until that text shows."""
    page.get_by_role("button", name=button, exact=True).click()
    page.get_by_text(until).wait_for()
