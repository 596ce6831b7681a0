"""Kill the dashboard, jobs and commands at random, all at once on one workspace: python -m benchmarks.faults.kills

After each kill the workspace must open, hold all that was acknowledged, show nothing half done, and hold no byte of
anyone who shows as forgotten. The first fault ends the run.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.measuring import print_table
from siglib.methods import method_named
from siglib.synthetic import demo_dataset
from siglib.workspace import Workspace
from tests.support.browser import answered, choose, chromium, dashboard, fill_in, open_page, upload
from tests.support.kills import (
    QUICK_RUN,
    REFERENCES,
    TASKS,
    Kill,
    Ledger,
    Operation,
    commands,
    kill_at_random,
    killed,
)


def jobs(ledger: Ledger, _: Path) -> Iterator[Kill]:
    workspace, method = ledger.workspace, method_named("ga-svm")
    while True:
        operation = ledger.next_operation("train")
        settings = method.settings.build(QUICK_RUN | {"seed": operation.number})
        job = workspace.jobs.submit(method, demo_dataset("ink"), [settings])
        time.sleep(ledger.random.uniform(0, 4))
        caught = kill_at_random(job.pid, lambda: job.process() is None, ledger.random)  # noqa: B023
        while job in workspace.jobs.active():
            time.sleep(0.02)
        (run,) = workspace.runs.all(job.id)
        assert run.status == "done" or (run.status == "failed" and caught is not None), run
        if run.status == "done":
            ledger.acknowledge(operation)
        if caught is not None:
            yield "train", caught


def prepared(page: Page, url: str, operation: Operation, folder: Path) -> tuple[str, str]:
    """Up to the last click. Returns that button, and the words that acknowledge it."""
    open_page(page, f"{url}/" + {"import": "datasets", "train": "ga-svm"}.get(operation.task, "people"))
    if operation.task == "enrol":
        fill_in(page, "Name", operation.name)
        upload(page, "new-person", operation.files())
        page.locator(".st-key-new-person img").nth(REFERENCES - 1).wait_for()
        return "Enrol", f"{operation.name} now has"
    if operation.task == "forget":
        choose(page, "Person", operation.name)
        page.locator("summary", has_text="Forget").click()
        return "Forget for good", f"{operation.name} was forgotten"
    if operation.task == "import":
        page.locator("summary", has_text="Import a dataset").click()
        answered(page, page.get_by_text("A path on this computer").click)
        fill_in(page, "Folder or zip", str(operation.saved(folder)[0].parent))
        return "Import", f"{operation.name} (one folder a person)"
    choose(page, "Dataset", demo_dataset("ink").name)
    page.locator("summary", has_text="More settings").click()
    for key, value in (QUICK_RUN | {"seed": operation.number}).items():
        fill_in(page, key.capitalize(), str(value))
    return "Train", ""


def dashboards(ledger: Ledger, folder: Path) -> Iterator[Kill]:
    def attempt(page: Page, url: str, pid: int, operation: Operation) -> bool | None:
        button, words = prepared(page, url, operation, folder)
        over: list[bool] = []
        page.get_by_role("button", name=button, exact=True).click()
        killing = pool.submit(kill_at_random, pid, lambda: bool(over), ledger.random)
        while not killing.done() and not (words and page.get_by_text(words).count()):
            page.wait_for_timeout(20)
        over.append(True)
        if words and page.get_by_text(words).count():
            ledger.acknowledge(operation)
        return killing.result()

    with chromium() as browser, ThreadPoolExecutor(1) as pool:
        while True:
            with dashboard(ledger.workspace.store.home) as server, browser.new_page() as page:
                page.set_default_timeout(120_000)
                caught = None
                while caught is None:
                    operation = ledger.next_operation(ledger.random.choice(TASKS))
                    caught = attempt(page, server.url, server.pid, operation)
            yield operation.task, caught


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    shares = {dashboards: 0.15, jobs: 0.25, commands: 0.6}  # so that they end at about the same time
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(shares)) as pool:
        lanes = [
            pool.submit(killed, one, round(given.kills * share), Path(folder), given.seed)
            for one, share in shares.items()
        ]
        print_table("Kills, with no fault found", [lane.result() for lane in lanes])
        while Workspace(Path(folder, "home")).jobs.active():
            time.sleep(0.2)


if __name__ == "__main__":
    main()
