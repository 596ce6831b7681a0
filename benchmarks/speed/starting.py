"""Starting the dashboard and the command."""

import time
from collections.abc import Iterator

from benchmarks.speed.bench import Bench, Line, median
from tests.support.browser import dashboard


def start(bench: Bench) -> Iterator[Line]:
    """With nothing compiled by numba, as after installing."""
    page, began = bench.tab, time.perf_counter()
    with dashboard(bench.home, NUMBA_CACHE_DIR=str(bench.folder / "numba")) as server:
        page.goto(server.url)
        page.get_by_text("Signature to check").wait_for()
        shown = time.perf_counter() - began
        page.get_by_text("Genuine drawing").click()
        page.locator(".answer").wait_for()
        answered = time.perf_counter() - began
    yield Line("Start", "to the first page, or `--version`", None, median(bench.run, ["--version"] * 3), shown)
    yield Line("Start", "to the first verdict", page=answered)
