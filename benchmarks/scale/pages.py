"""Time every page of a very large workspace: python -m benchmarks.scale.pages"""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from playwright.sync_api import Page

from benchmarks.measuring import Row, each_timed, print_figures, print_table, seconds, spoken, timed
from benchmarks.scale.workspaces import PEOPLE, invented, large_store, linked_copy, name_of
from tests.support.browser import (
    answered,
    check_on_page,
    choose,
    chromium,
    dashboard,
    fill_in,
    open_page,
    press,
    upload,
)
from training.material.public_sets import CACHE, REFERENCES

PAGES = {
    "": ("Identify", "Batch", "People", "Datasets", "History", "Runs", "Verify"),
    "Lab": ("Scan matcher", "Ink matcher", "Hierarchy", "GA-SVM", "SinGAN", "SigNet"),
    "Demo": ("Forgery challenge", "How it works"),
}
LOOK = 1200  # ms between clicks, as a person takes


def visit(page: Page, title: str, section: str = "") -> float:
    """From the click in the menu."""
    page.wait_for_timeout(LOOK)
    if section:
        page.get_by_role("button", name=section).first.click()
    link = page.get_by_role("menuitem" if section else "link", name=title).first
    link.hover()
    return seconds(lambda: answered(page, lambda: link.dispatch_event("click")))


def visits(page: Page) -> list[dict[str, object]]:
    order = [(title, section) for section, titles in PAGES.items() for title in titles]
    rounds = [[visit(page, *one) for one in order] for _ in range(3)]
    return [
        {"Page": title, "First visit": spoken(first), "Later": spoken(statistics.mean(later))}
        for (title, _), first, *later in zip(order, *rounds, strict=True)
    ]


def actions(page: Page) -> Iterator[Row]:
    def click(role: str, name: str) -> str:
        target = page.get_by_role(role, name=name, exact=True).first  # type: ignore[arg-type]
        return waited(lambda: answered(page, target.click))

    def waited(action: Callable[[], object]) -> str:
        page.wait_for_timeout(LOOK)
        return spoken(seconds(action))

    visit(page, "Verify")
    answered(page, page.get_by_text("An enrolled person").click)
    choose(page, "Person", name_of(7))
    questioned = [invented("ink", 7, attempt) for attempt in range(6, 11)]
    yield "Verify: upload to verdict", timed(lambda file: check_on_page(page, file), questioned)
    visit(page, "Identify")
    yield "Identify: upload to answer", timed(lambda file: check_on_page(page, file, "unknown"), questioned)

    visit(page, "People")
    fill_in(page, "Name", "One more")
    upload(page, "new-person", [invented("ink", PEOPLE, attempt) for attempt in range(REFERENCES)])
    page.locator(".st-key-new-person img").nth(REFERENCES - 1).wait_for()
    yield "People: enrol", waited(lambda: press(page, "Enrol", "One more now has"))
    page.locator("summary", has_text="Forget").click()
    yield "People: forget", waited(lambda: press(page, "Forget for good", "was forgotten"))

    visit(page, "History")
    searches = each_timed(lambda text: fill_in(page, "Search", text), ("Writer 004", "Case 12", "no match"))
    yield "History: search", spoken(statistics.median(searches))
    visit(page, "Datasets")
    yield "Datasets: list the writers", click("tab", "Writers")
    visit(page, "Runs")
    yield "Runs: filter by method", waited(lambda: choose(page, "Method", "hierarchy"))
    yield "Runs: charts", click("tab", "Charts")
    click("tab", "SQL")
    yield "Runs: the example query", click("button", "Run the query")


def main() -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder, chromium() as browser:
        home = linked_copy(large_store().store.home, Path(folder, "home")).store.home
        with dashboard(home) as server:
            page = browser.new_page(viewport={"width": 1500, "height": 1000})
            page.set_default_timeout(120_000)
            open_page(page, server.url)
            page.wait_for_timeout(2 * LOOK)
            print_table("From the click to the whole page", visits(page))
            rows = list(actions(page))
            memory = f"{psutil.Process(server.pid).memory_info().rss / 1e6:,.0f} MB"
            print_figures("On those pages", [*rows, ("The server's memory afterwards", memory)])


if __name__ == "__main__":
    main()
