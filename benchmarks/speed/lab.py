"""Time jobs through the page and the command, with their memory: python -m benchmarks.speed.lab [demo] [jobs]"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.measuring import Row, peak_memory, print_figures, timed
from siglib.demo.contents import JOBS
from siglib.io.sources import open_source
from siglib.methods import METHODS, method_named
from siglib.methods.running import plan
from siglib.ui.examples import demo_upload
from siglib.workspace import Workspace
from siglib.workspace.runs.jobs import Job
from tests.support.browser import check_on_page, chromium, dashboard, give_references
from training.material.public_sets import DATA_FOLDER, HINDI, SVC

PATIENCE = 180_000  # ms
PAPER_SIZE = {"writers": 76, "instances_per_class": 20}


def start(workspace: Workspace, name: str, dataset: str, **changes: object) -> Job:
    method = method_named(name)
    data = workspace.datasets.for_training(dataset, method.kind)
    return workspace.jobs.submit(method, data, plan(method, data, changes))


def time_and_memory(workspace: Workspace, job: Job) -> str:
    with peak_memory(job.pid) as memory:
        while job.process():
            time.sleep(0.02)
    assert all(run.status == "done" for run in workspace.runs.all(job.id))
    return f"{time.time() - began(workspace, job):.1f} s, {memory}"


def began(workspace: Workspace, job: Job) -> float:
    return workspace.runs.all(job.id)[0].created_at.timestamp()


def through_page(page: Page, url: str, workspace: Workspace) -> Iterator[Row]:
    page.goto(f"{url}/hierarchy")
    for name, value in PAPER_SIZE.items():
        page.get_by_role("spinbutton", name=name.replace("_", " ").capitalize()).fill(str(value))
        page.keyboard.press("Enter")
        page.wait_for_timeout(1500)
    heading = page.locator("h3.plain", has_text="Run ")

    def train(_: int) -> None:
        before = heading.inner_text()
        page.get_by_role("button", name="Train", exact=True).click()
        shown = """before => [...document.querySelectorAll('h3')]
            .some(heading => heading.innerText.startsWith('Run ') && heading.innerText != before)"""
        page.wait_for_function(shown, arg=before)

    def after_a_look() -> Iterator[int]:
        for press in range(5):
            page.wait_for_timeout(2500)
            yield press

    what = "Page: Train to result, hierarchy on Hindi 76 x 20, features cached"
    yield what, timed(train, after_a_look())
    yield "The same, pressed again at once", timed(train, range(3))

    long = start(workspace, "ga-svm", SVC.name, population=500, generations=500)
    try:
        page.goto(url)
        files = [demo_upload("scan", 5, "genuine", attempt) for attempt in range(1, 11)]
        give_references(page, files[:5])
        yield "Page: upload to verdict, during a long job", timed(lambda file: check_on_page(page, file), files[5:])
        short = start(workspace, "hierarchy", HINDI.name, **PAPER_SIZE)
        yield "Job: that hierarchy run, started during a long job", time_and_memory(workspace, short)
    finally:
        workspace.jobs.cancel(long)
    network = start(workspace, "singan", HINDI.name, images=100, threads=8)
    try:
        page.wait_for_timeout(6000)
        checks = timed(lambda file: check_on_page(page, file), files[5:])
        yield "Page: upload to verdict, while a GAN trains on every core", checks
    finally:
        workspace.jobs.cancel(network)


def first_result(browser: Browser, name: str) -> Row:
    """On a new dashboard with an empty workspace, and pressed as soon as the button is there."""
    method = method_named(name)
    with tempfile.TemporaryDirectory() as folder, dashboard(Path(folder)) as server, browser.new_page() as page:
        page.goto(f"{server.url}/{name}")
        page.locator(f".st-key-{name}-train button").click(timeout=PATIENCE)
        pressed = time.perf_counter()
        page.get_by_text("Settings, versions and predictions").wait_for(timeout=PATIENCE)  # below the result
        page.locator(".js-plotly-plot, img[alt='Generated 1']").first.wait_for(timeout=PATIENCE)
        waited = time.perf_counter() - pressed
        (run,) = Workspace(Path(folder)).runs.all()
        assert run.status == "done"
    return f"Page: one click to a result on the demo set, {method.title}", f"{waited:.1f} s"


def demo_start(browser: Browser) -> Iterator[Row]:
    """On Linux, where XDG_CACHE_HOME moves the demo's folder."""
    with tempfile.TemporaryDirectory() as folder:
        for which in ("the first time", "again"):
            started = time.perf_counter()
            with (
                dashboard(Path(folder), options=["--demo"], XDG_CACHE_HOME=folder) as server,
                browser.new_page() as page,
            ):
                page.goto(f"{server.url}/people")
                page.get_by_text("Synthetic").first.wait_for(timeout=PATIENCE)
                yield f"`siglib app --demo` to a page, {which}", f"{time.perf_counter() - started:.1f} s"
                dashboard_process = psutil.Process(server.pid)
                while not is_filled(Path(folder)):
                    assert time.perf_counter() < started + 900, "a job of the demo failed"
                    time.sleep(1)
                if which != "again":
                    yield "The same, until all its runs are trained", f"{time.perf_counter() - started:.0f} s"
                dashboard_process.terminate()
                dashboard_process.wait(30)


def is_filled(cache: Path) -> bool:
    (master,) = cache.glob("siglib-demo/master-*")
    runs = Workspace(master).runs.all()
    return all(job.is_among(runs) for job in JOBS)


def demo() -> None:
    with chromium() as browser:
        rows = [*(first_result(browser, name) for name in METHODS), *demo_start(browser)]
    print_figures("The demo", rows)


def jobs() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        workspace.datasets.import_from(DATA_FOLDER / SVC.file, SVC.name)
        with open_source(DATA_FOLDER / HINDI.file) as entries:
            genuine = [entry for entry in entries if "-G-" in entry.path and int(entry.path.split("/")[-2]) <= 76]
            workspace.datasets.import_entries(genuine, HINDI.name)
        hierarchy = time_and_memory(workspace, start(workspace, "hierarchy", HINDI.name, **PAPER_SIZE))
        ga_svm = time_and_memory(workspace, start(workspace, "ga-svm", SVC.name))
        rows: list[Row] = [
            ("Job: hierarchy on Hindi 76 x 20, features computed", hierarchy),
            ("Job: default GA-SVM on SVC2004, features computed", ga_svm),
        ]
        with dashboard(Path(folder)) as server, chromium() as browser:
            rows += through_page(browser.new_page(viewport={"width": 1280, "height": 1000}), server.url, workspace)
    print_figures("Jobs; median (slowest)", rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["demo", "jobs"]:
        {"demo": demo, "jobs": jobs}[part]()
