"""A job's process. Its arguments are libraries to load while it waits for the job's id on standard input."""

import base64
import faulthandler
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import psutil

from siglib.core.wording import counted
from siglib.dataset import Dataset
from siglib.io.images.raster import encode_png
from siglib.methods import method_named
from siglib.methods.context import RunContext
from siglib.methods.running import FinishedRun, RunRequest, cause_of, execute
from siglib.nn.hardware import Hardware
from siglib.signature import Pixels, Scan
from siglib.workspace.datasets import Datasets
from siglib.workspace.people import People
from siglib.workspace.runs import Run, Runs
from siglib.workspace.runs.jobs import JobProgress, living_process, read_progress
from siglib.workspace.store import Store
from siglib.workspace.store.permissions import OTHERS

MAX_THREADS = max(1, (os.cpu_count() or 1) - 1)
REPORT_SECONDS = 0.2
MAX_PICTURES, MAX_POINTS = 12, 600


class JobContext(RunContext):
    """Reports to the job's progress file, and waits while other jobs have precedence."""

    def __init__(self, path: Path, live: JobProgress, cache: Path, checkpoints: Path | None = None) -> None:
        super().__init__(cache, checkpoints)
        self.path, self.live = path, live
        self._reported = time.monotonic()

    def clock(self) -> float:
        return self.live.worked + time.monotonic() - self._reported

    def progress(self, share: float, doing: str) -> None:
        self.live.share, self.live.doing = share, doing
        if time.monotonic() - self._reported >= REPORT_SECONDS:
            self.report()
            self.wait_turn()

    def curve(self, name: str, x: float, **values: float) -> None:
        points = self.live.curves.setdefault(name, [])
        if points and x < points[-1]["x"]:
            points.clear()
        elif len(points) >= MAX_POINTS:
            del points[1::2]
        points.append({key: float(value) for key, value in {"x": x, **values}.items()})

    def picture(self, caption: str, pixels: Pixels) -> None:
        self.live.pictures[caption] = base64.b64encode(encode_png(Scan(pixels))).decode()
        self.live.pictures = dict(list(self.live.pictures.items())[-MAX_PICTURES:])

    def report(self) -> None:
        self.live.worked, self._reported = self.clock(), time.monotonic()
        self.live.save(self.path)

    def wait_turn(self) -> None:
        while self.live.threads and self._threads_ahead() >= MAX_THREADS:
            self.live.waiting = True
            self.live.save(self.path)
            time.sleep(REPORT_SECONDS)
            self._reported = time.monotonic()
        self.live.waiting = False

    def _threads_ahead(self) -> int:
        others = filter(None, map(read_progress, self.path.parent.glob("*.json")))
        ahead = (other for other in others if other.pid != self.live.pid and other.precedence < self.live.precedence)
        return sum(other.threads for other in ahead if living_process(other.pid, other.process_started))


def work(job_id: str, scheduler: str | None) -> None:
    process, store = psutil.Process(), Store()
    records = Runs(store)
    runs = records.all(job_id)
    log = (store.jobs / f"{job_id}.log").open("wb")
    os.dup2(log.fileno(), sys.stderr.fileno())
    faulthandler.enable()
    if not runs:  # its starter died before storing them
        return
    live = JobProgress(process.pid, process.create_time(), len(runs), time.time(), threads=0 if scheduler else 1)
    context = JobContext(store.jobs / f"{job_id}.json", live, store.features, store.checkpoints)

    def began(position: int, hardware: Hardware, versions: dict[str, str]) -> None:
        live.device = f"{hardware.name} of a cluster" if scheduler else hardware.name
        live.threads = 0 if scheduler else hardware.threads
        records.start(runs[position], dataset.fingerprint, live.device, versions)

    def outcomes() -> Iterator[tuple[int, FinishedRun | str]]:
        orders = [RunRequest(run.method, run.settings) for run in runs]
        if scheduler:
            from siglib.workspace.runs.remote import attempts_on

            yield from attempts_on(scheduler, orders, dataset, context, began)
            return
        for position, order in enumerate(orders):
            context.wait_turn()
            context.report()
            yield position, execute(order, dataset, context, partial(began, position))

    try:
        dataset, notes = _training_data(store, runs[0], context)
        for position, outcome in outcomes():
            if isinstance(outcome, str):
                records.fail([runs[position]], outcome)
            else:
                result = replace(outcome.result, notes=[*outcome.result.notes, *notes])
                records.finish(runs[position], result, outcome.seconds)
            live.ended, live.share, live.curves, live.pictures = live.ended + 1, 0.0, {}, {}
    except Exception as error:
        records.fail(runs, cause_of(error))
    context.path.unlink(missing_ok=True)


def _training_data(store: Store, run: Run, context: RunContext) -> tuple[Dataset, list[str]]:
    """Without the signatures that can no longer be trained on, and a note if there are any."""

    def progress(done: int, total: int) -> None:
        context.progress(0, f"Reading the dataset again after an upgrade: {done:,} of {total:,} files")

    datasets = Datasets(store, People(store))
    dataset = datasets.for_training(run.dataset, method_named(run.method).kind)
    refused = datasets.refused(run.dataset, progress) & {one.digest for one in dataset.samples}
    if not refused:
        return dataset, []
    usable = replace(dataset, samples=tuple(one for one in dataset.samples if one.digest not in refused))
    vars(usable)["fingerprint"] = dataset.fingerprint  # by which a run finds its dataset again
    count = counted(len(refused), "signature")
    return usable, [f"Left out: {count} that an earlier release stored, and this one refuses."]


def main() -> None:
    os.umask(OTHERS)  # all that it writes is the workspace's
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or min(process.nice() + 10, 19))
    for library in sys.argv[1:]:
        with suppress(ImportError):  # without torch, the run itself says so
            import_module(library)
    if job := sys.stdin.read():
        work(*json.loads(job))


if __name__ == "__main__":
    main()
