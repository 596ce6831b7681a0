"""Ten browser sessions verify during a training job: python -m benchmarks.scale.sessions [--pause SECONDS]

Each has its own writer, half with scans and half with ink, and looks at a verdict for 0 to twice the pause. The
browser runs on the same cores.
"""

import argparse
import random
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.measuring import peak_memory, print_figures, spoken
from siglib.detection.upload import Upload
from siglib.methods import method_named
from siglib.reports.captions import score_line
from siglib.synthetic import demo_dataset
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from tests.support.browser import check_on_page, chromium, dashboard, give_references, open_page, upload
from training.material.public_sets import CEDAR, REFERENCES, SVC, open_set

WRITERS = range(31, 36)  # of each set
CHECKS = 10
# Timed in the page, since one script cannot wait for ten at once.
STOPWATCH = """name => {
    window.answer = null
    document.querySelector('.st-key-questioned').addEventListener('change', () => {
        const began = performance.now()
        const timer = setInterval(() => {
            if (document.querySelector('.st-key-questioned .plain-caption')?.textContent != name) return
            if (document.querySelector('.stApp').dataset.testScriptState != 'notRunning') return
            clearInterval(timer)
            window.answer = [(performance.now() - began) / 1000, document.body.innerText]
        }, 25)
    }, {once: true, capture: true})
}"""


@dataclass
class Session:
    page: Page
    mark: str  # in the name of each of its files
    waiting: list[tuple[Upload, str]]  # each with the score that it must get
    due: float = 0.0
    asked: str | None = None


def sessions_files() -> dict[str, list[Upload]]:
    files = {}
    for public in (CEDAR, SVC):
        with open_set(public, WRITERS) as dataset:
            for writer, own in dataset.by_writer.items():
                mark, samples = f"of-{public.kind}-{writer}-", own["genuine"][:11] + own["forged"][:5]
                files[mark] = [Upload.from_signature(one.load(), f"{mark}{n}") for n, one in enumerate(samples)]
    return files


def started(page: Page, url: str, mark: str, files: list[Upload]) -> Session:
    page.set_default_timeout(120_000)
    open_page(page, url)
    give_references(page, files[:REFERENCES])
    check_on_page(page, files[REFERENCES])
    verifier = Verifier(one.signature for one in files[:REFERENCES])
    return Session(page, mark, [(one, score_line(verifier.verify(one.signature))) for one in files[-CHECKS:]])


def answer_times(sessions: list[Session], pause: float) -> list[float]:
    chance, times = random.Random(0), list[float]()
    for session in sessions:
        session.due = time.monotonic() + chance.uniform(0, 2 * pause)
    while any(session.waiting or session.asked for session in sessions):
        for session in sessions:
            if session.asked and (answer := session.page.evaluate("window.answer")):
                took, text = answer
                assert session.asked in text, "a verdict differs from that of the same files alone"
                assert [one.mark for one in sessions if one.mark in text] == [session.mark], "another's upload shows"
                times.append(took)
                session.asked, session.due = None, time.monotonic() + chance.uniform(0, 2 * pause)
            elif not session.asked and session.waiting and time.monotonic() >= session.due:
                file, session.asked = session.waiting.pop()
                session.page.evaluate(STOPWATCH, file.name)
                upload(session.page, "questioned", [file])
        time.sleep(0.4)  # asking more often would take a good part of a core
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pause", type=float, default=5)
    pause, method = parser.parse_args().pause, method_named("ga-svm")
    with tempfile.TemporaryDirectory() as folder, dashboard(Path(folder)) as server, chromium() as browser:
        sessions = [started(browser.new_page(), server.url, *one) for one in sessions_files().items()]
        jobs = Workspace(Path(folder)).jobs
        job = jobs.submit(method, demo_dataset("ink"), [method.settings.build({"population": 500, "generations": 500})])
        try:
            with peak_memory(server.pid) as memory:
                times = answer_times(sessions, pause)
            assert job.process()
        finally:
            jobs.cancel(job)
    rows = [
        ("Answered within 2 s", f"{sum(one <= 2 for one in times)} of {len(times)}"),
        ("Median / 95th percentile / slowest", " / ".join(map(spoken, np.percentile(times, [50, 95, 100])))),
        ("The server's peak memory", str(memory)),
    ]
    print_figures(f"{len(sessions)} sessions that pause for {pause:g} s on average; none saw another's upload", rows)


if __name__ == "__main__":
    main()
