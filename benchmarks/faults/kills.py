"""Kill the dashboard, jobs and commands at random, all at once on one workspace: python -m benchmarks.faults.kills

After each kill the workspace must open, hold all that was acknowledged, show nothing half done, and hold no byte of
anyone who shows as forgotten. The first fault ends the run.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import Page

from benchmarks.timing import start_command
from siglib.methods import method_named
from siglib.synthetic.demo import demo_dataset
from siglib.workspace import Workspace
from tests.support.browser import answered, choose, chromium, dashboard, fill_in, open_page, upload
from tests.support.ledger import QUICK_RUN, REFERENCES, TASKS, Errand, Ledger, Task
from training.tables import print_table

POLL_SECONDS = 0.003
IN_A_TURN = 0.025  # the chance a poll while it has the database open, where a kill can do most harm
OTHERWISE = 0.0012
Kill = tuple[Task, bool]  # during what, and whether it had the database open


def strike(pid: int, is_over: Callable[[], bool], chance: random.Random) -> bool | None:
    """Whether it had the database open when it was killed, or None if it finished first."""

    def in_a_turn() -> bool:
        return any(".duckdb" in file.path for file in victim.open_files())

    with suppress(psutil.NoSuchProcess):
        victim = psutil.Process(pid)
        while not is_over():
            if chance.random() < (IN_A_TURN if in_a_turn() else OTHERWISE):
                victim.suspend()
                caught = in_a_turn()
                victim.kill()
                return caught
            time.sleep(POLL_SECONDS)
    return None


def commands(ledger: Ledger, folder: Path) -> Iterator[Kill]:
    while True:
        errand = ledger.next_errand(ledger.chance.choice(TASKS))
        process = start_command(ledger.workspace.store.home, *errand.arguments(folder))
        time.sleep(0.3)  # it does nothing yet but load libraries
        caught = strike(process.pid, lambda: process.poll() is not None, ledger.chance)  # noqa: B023
        errors = process.communicate()[1]
        if process.returncode == 0:
            ledger.acknowledge(errand)
        else:
            assert caught is not None, errors
            yield errand.task, caught


def jobs(ledger: Ledger, _: Path) -> Iterator[Kill]:
    workspace, method = ledger.workspace, method_named("ga-svm")
    while True:
        errand = ledger.next_errand("train")
        settings = method.settings.build(QUICK_RUN | {"seed": errand.number})
        job = workspace.jobs.submit(method, demo_dataset("ink"), [settings])
        time.sleep(ledger.chance.uniform(0, 4))
        caught = strike(job.pid, lambda: job.process() is None, ledger.chance)  # noqa: B023
        while job in workspace.jobs.active():
            time.sleep(0.02)
        (run,) = workspace.runs.all(job.id)
        assert run.status == "done" or (run.status == "failed" and caught is not None), run
        if run.status == "done":
            ledger.acknowledge(errand)
        if caught is not None:
            yield "train", caught


def prepared(page: Page, url: str, errand: Errand, folder: Path) -> tuple[str, str]:
    """Up to the last click. Returns that button, and the words that acknowledge it."""
    open_page(page, f"{url}/" + {"import": "datasets", "train": "ga-svm"}.get(errand.task, "people"))
    if errand.task == "enrol":
        fill_in(page, "Name", errand.name)
        upload(page, "new-person", errand.files())
        page.locator(".st-key-new-person img").nth(REFERENCES - 1).wait_for()
        return "Enrol", f"{errand.name} now has"
    if errand.task == "forget":
        choose(page, "Person", errand.name)
        page.locator("summary", has_text="Forget").click()
        return "Forget for good", f"{errand.name} was forgotten"
    if errand.task == "import":
        page.locator("summary", has_text="Import a dataset").click()
        answered(page, page.get_by_text("A path on this computer").click)
        fill_in(page, "Folder or zip", str(errand.saved(folder)[0].parent))
        return "Import", f"{errand.name} (one folder a person)"
    choose(page, "Dataset", demo_dataset("ink").name)
    page.locator("summary", has_text="More settings").click()
    for key, value in (QUICK_RUN | {"seed": errand.number}).items():
        fill_in(page, key.capitalize(), str(value))
    return "Train", ""


def dashboards(ledger: Ledger, folder: Path) -> Iterator[Kill]:
    def attempt(page: Page, url: str, pid: int, errand: Errand) -> bool | None:
        button, words = prepared(page, url, errand, folder)
        over: list[bool] = []
        page.get_by_role("button", name=button, exact=True).click()
        striking = pool.submit(strike, pid, lambda: bool(over), ledger.chance)
        while not striking.done() and not (words and page.get_by_text(words).count()):
            page.wait_for_timeout(20)
        over.append(True)
        if words and page.get_by_text(words).count():
            ledger.acknowledge(errand)
        return striking.result()

    with chromium() as browser, ThreadPoolExecutor(1) as pool:
        while True:
            with dashboard(ledger.workspace.store.home) as server, browser.new_page() as page:
                page.set_default_timeout(120_000)
                caught = None
                while caught is None:
                    errand = ledger.next_errand(ledger.chance.choice(TASKS))
                    caught = attempt(page, server.url, server.pid, errand)
            yield errand.task, caught


def killed(victims: Callable[[Ledger, Path], Iterator[Kill]], times: int, folder: Path, seed: int) -> dict[str, object]:
    ledger = Ledger(Workspace(folder / "home"), random.Random(f"{seed} {victims.__name__}"))
    kills, happening = list[Kill](), victims(ledger, folder / "given")
    for _ in range(times):
        kills.append(next(happening))
        ledger.inspect()
    during = Counter(task for task, _ in kills)
    return {
        "Killed": victims.__name__.capitalize(),
        **{f"During {task}": during[task] for task in TASKS},
        "With the database open": sum(caught for _, caught in kills),
        "Acknowledged or seen, and still there": len(ledger.kept),
    }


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
