"""Time the product against its targets, through the API, the command line and the page: python -m benchmarks.speed"""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil
from dtaidistance import dtw_ndim
from playwright.sync_api import Browser, Page

import siglib
from benchmarks.browser import chromium, dashboard, upload
from benchmarks.public_sets import CEDAR, DATA_FOLDER, SVC, PublicSet, open_set
from benchmarks.report import print_table
from siglib.ink.alignment import align
from siglib.reading import Upload
from siglib.scan.paper import resize
from siglib.signature import Scan, Signature
from siglib.verification.matchers import template_of
from siglib.workspace import Workspace

Item = TypeVar("Item")
Row = tuple[str, str, str]  # what, figure, target
WRITERS = range(31, 41)  # in no set were the matchers designed on these


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def timed(action: Callable[[Item], object], items: Iterable[Item]) -> str:
    """The median, and the slowest."""
    times = [1000 * seconds(lambda: action(item)) for item in items]  # noqa: B023  (called at once)
    return f"{statistics.median(times):,.0f} ms ({max(times):,.0f})"


def genuine_of(public: PublicSet) -> list[list[Signature]]:
    with open_set(public, WRITERS) as dataset:
        return [[sample.load() for sample in dataset.of(writer, "genuine")[:10]] for writer in dataset.writers]


def enlarged(signature: Signature, megapixels: float) -> Signature:
    assert isinstance(signature, Scan)
    return replace(signature, pixels=resize(signature.pixels, (megapixels * 1e6 / signature.pixels.size) ** 0.5))


def files_of(writers: Iterable[Iterable[Signature]]) -> list[list[Upload]]:
    return [[Upload.from_signature(one, f"{w}-{n}") for n, one in enumerate(own)] for w, own in enumerate(writers)]


def through_api(name: str, writers: list[list[Upload]], target: str) -> Iterator[Row]:
    def prepared(own: list[Upload]) -> siglib.Verifier:
        return siglib.Verifier(siglib.read(file.data) for file in own[:5])

    verifiers = [prepared(own) for own in writers]
    checks = [(verifier, file.data) for verifier, own in zip(verifiers, writers, strict=True) for file in own[5:]]
    yield f"API, {name}: read and check", timed(lambda check: check[0].verify(siglib.read(check[1])), checks), target
    yield f"API, {name}: read and prepare 5 references", timed(prepared, writers), ""


def alignment(writers: list[list[Signature]]) -> Iterator[Row]:
    """Both on one core, with the matcher's 64 channels and no window. Ours finds the path too."""
    for name, repeats in (("SVC2004", 1), ("five times as long", 5)):
        series = [
            np.tile(template_of(ink).views[0].moments[0, :, :-1].T, repeats) for own in writers for ink in own[:4]
        ]
        doubles = [np.ascontiguousarray(one.T, float) for one in series]
        ours, theirs = (
            min(seconds(lambda: list(map(function, inputs, inputs[1:]))) for _ in range(5))  # noqa: B023
            for function, inputs in ((align, series), (dtw_ndim.distance_fast, doubles))
        )
        yield f"Alignment against dtaidistance's C, {name}", f"{theirs / ours:.1f} times as fast", "4 times"


def through_command_line(home: Path, scans: list[list[Upload]], inks: list[list[Upload]]) -> Iterator[Row]:
    def command(*arguments: str) -> None:
        environment = os.environ | {"SIGLIB_HOME": str(home)}
        done = subprocess.run(
            [sys.executable, "-m", "siglib", *arguments], cwd=home, env=environment, capture_output=True
        )
        assert done.returncode in (0, 1), done.stderr
        assert done.stdout, done.stderr

    for name, own in (("ink", inks[0]), ("1-megapixel scan", scans[0])):
        for file in own:
            (home / file.name).write_bytes(file.data)
        references = [f"--ref={file.name}" for file in own[:5]]
        yield f"siglib verify, {name}", timed(lambda file: command("verify", file.name, *references), own[5:]), ""  # noqa: B023
    took = seconds(lambda: command("import", str((DATA_FOLDER / CEDAR.file).resolve()), "--name=CEDAR"))
    yield "siglib import, CEDAR (2,640 scans)", f"{took:.1f} s", "30 s"

    workspace = Workspace(home)
    cedar = workspace.datasets.open("CEDAR").dataset
    for writer in cedar.writers:
        workspace.people.enrol(writer, files_of([(one.load() for one in cedar.of(writer, "genuine")[:5])])[0])
    yield "siglib identify, among 55 people", timed(lambda file: command("identify", file.name), scans[0][5:]), ""


def check_on_page(page: Page, file: Upload) -> None:
    upload(page, "questioned", [file])
    # The new file's name and a verdict that is no longer marked as left over from the last run.
    page.wait_for_function(
        """name => document.querySelector('.st-key-questioned .plain-caption')?.innerText == name
            && document.querySelector('.answer')?.closest('[data-stale]').dataset.stale == 'false'
            && document.querySelector('.stApp').dataset.testScriptState == 'notRunning'""",
        arg=file.name,
    )


def through_page(browser: Browser, home: Path, files: dict[str, list[Upload]]) -> Iterator[Row]:
    """With an empty numba cache, as on the first start after installing."""
    page = browser.new_page(viewport={"width": 1280, "height": 1000})
    start = time.perf_counter()
    with dashboard(home, NUMBA_CACHE_DIR=str(home / "numba")) as server:
        page.goto(server.url)
        page.get_by_text("Signature to check").wait_for()
        yield "Page: first shown, from starting the server", f"{time.perf_counter() - start:.1f} s", "3 s"
        page.get_by_text("Genuine drawing").click()
        page.locator(".answer").wait_for()
        yield "Page: first verdict, from starting the server", f"{time.perf_counter() - start:.1f} s", "5 s"

        for name, own in files.items():
            page.goto(server.url)
            upload(page, "references", own[:5])
            page.locator(".st-key-references img").nth(4).wait_for()
            yield f"Page: upload to verdict, {name}", timed(partial(check_on_page, page), own[5:]), "1 s"
        memory = psutil.Process(server.pid).memory_info().rss
        for path, sign in (("people", "references"), ("datasets", "Fingerprint"), ("history", "newest first")):

            def visit(_: int, path: str = path, sign: str = sign) -> None:
                page.goto(f"{server.url}/{path}")
                page.get_by_text(sign).first.wait_for()

            yield f"Page: load {path.capitalize()}", timed(visit, range(3)), ""
        memory = max(memory, psutil.Process(server.pid).memory_info().rss)
        yield "Server memory after all of these", f"{memory / 1e6:.0f} MB", "1 GB"


def main() -> None:
    ink, scans = genuine_of(SVC), genuine_of(CEDAR)
    files = {
        "ink": files_of(ink),
        "1-megapixel scan": files_of([enlarged(one, 1) for one in own] for own in scans),
        "12-megapixel scan": files_of([enlarged(one, 12) for one in own] for own in scans[:2]),
    }
    rows: list[Row] = []
    for (name, writers), target in zip(files.items(), ("25 ms", "100 ms", ""), strict=True):
        rows += through_api(name, writers, target)
    rows += alignment(ink)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        rows += through_command_line(Path(folder), files["1-megapixel scan"], files["ink"])
        rows += through_page(browser, Path(folder), {name: writers[0] for name, writers in files.items()})
    machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    print_table(
        f"Speed on {machine}", [dict(zip(("", "Median (slowest)", "Target"), row, strict=True)) for row in rows]
    )


if __name__ == "__main__":
    main()
