"""What each feature is timed with: a folder, a workspace and a dashboard of its own."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.measuring import Item, command, each_timed, spoken
from siglib.detection.upload import Upload
from siglib.scan.paper import resize
from siglib.signature import Scan, Signature
from tests.support.browser import Server, dashboard, open_page
from training.material.public_sets import PublicSet, open_set

WRITERS = range(31, 41)  # in no set were the matchers designed on these
PATIENCE = 150_000  # ms


@dataclass(frozen=True)
class Line:
    """Times are in seconds, and None where there is no such way in."""

    feature: str
    size: str
    python: float | None = None
    command: float | None = None
    page: float | None = None
    peer: tuple[str, float] | None = None  # in Python too

    def cells(self) -> dict[str, str]:
        ways = {"Python": self.python, "Command": self.command, "Page": self.page}
        peer = f"{self.peer[0]}: {spoken(self.peer[1])}" if self.peer else ""
        ratio = f"{self.peer[1] / self.python:.1f}" if self.peer and self.python else ""
        times = {way: "" if time is None else spoken(time) for way, time in ways.items()}
        return {
            "Feature": self.feature,
            "Size": self.size,
            **times,
            "Peer or baseline": peer,
            "Its time over ours": ratio,
        }


class Bench(ExitStack):
    def __init__(self, browser: Browser, folder: Path) -> None:
        super().__init__()
        self.browser, self.folder, self.home = browser, folder, folder / "home"

    @cached_property
    def server(self) -> Server:
        """Warmed up."""
        server = self.enter_context(dashboard(self.home))
        self.callback(_end_children, server.pid)
        open_page(self.tab, server.url)
        self.tab.get_by_text("Genuine drawing").click()
        self.tab.locator(".js-plotly-plot").wait_for()
        self.tab.wait_for_timeout(2000)
        return server

    @cached_property
    def tab(self) -> Page:
        page = self.enter_context(self.browser.new_page(viewport={"width": 1280, "height": 1000}))
        page.set_default_timeout(PATIENCE)
        return page

    def page(self, path: str = "") -> Page:
        """In a new session."""
        self.tab.context.clear_cookies()  # or the last batch would still be shown
        open_page(self.tab, f"{self.server.url}/{path}")
        return self.tab

    def run(self, *arguments: object) -> str:
        return command(self.home, *arguments)

    def saved(self, file: Upload) -> Path:
        (path := self.folder / file.name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)
        return path


def _end_children(pid: int) -> None:
    """A killed dashboard cannot end a batch's workers. They would hold our stderr open, and a pipe would not end."""
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.terminate()  # which joblib's tracker outlasts, to free their semaphores


def median(action: Callable[[Item], object], items: Iterable[Item]) -> float:
    return statistics.median(each_timed(action, items))


@cache
def signatures_of(public: PublicSet, writers: Sequence[int] = WRITERS) -> list[list[Signature]]:
    """Each writer's genuine ones, then their forgeries."""
    with open_set(public, writers) as dataset:
        return [[one.load() for one in own["genuine"] + own["forged"]] for own in dataset.by_writer.values()]


def files_of(signatures: Iterable[Signature], stem: str, megapixels: float = 0) -> list[Upload]:
    def sized(one: Signature) -> Signature:
        if isinstance(one, Scan) and megapixels:
            return replace(one, pixels=resize(one.pixels, (megapixels * 1e6 / one.pixels.size) ** 0.5))
        return one

    return [Upload.from_signature(sized(one), f"{stem}-{number}") for number, one in enumerate(signatures)]
