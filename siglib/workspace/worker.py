"""The process of one job, whose id comes on standard input. Its arguments are libraries to load meanwhile."""

import base64
import faulthandler
import os
import sys
import time
import traceback
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil
from numpy.typing import NDArray

from siglib.dataset import Sample
from siglib.errors import InputError
from siglib.methods import method_named
from siglib.methods.context import FeatureSet, RunContext
from siglib.readers.image import encode_png
from siglib.signature import Pixels, Scan
from siglib.workspace import Workspace
from siglib.workspace.live import Live, living_process, read_live

AT_ONCE = max(1, (os.cpu_count() or 1) - 1)
REPORT_SECONDS = 0.2
MOST_PICTURES, MOST_POINTS = 12, 600


class JobContext(RunContext):
    """Reports to the job's live file, and stands aside while other jobs have precedence."""

    def __init__(self, path: Path, live: Live, cache: Path, checkpoints: Path | None = None) -> None:
        super().__init__(cache, checkpoints)
        self.path, self.live = path, live
        self.features_ready = 0.0  # in seconds worked
        self._clock = time.monotonic()

    def features(self, features: FeatureSet, samples: Sequence[Sample], until: float = 0.3) -> NDArray[Any]:
        rows = super().features(features, samples, until)
        self.report()
        self.features_ready = self.live.worked
        return rows

    def progress(self, share: float, doing: str) -> None:
        self.live.share, self.live.doing = share, doing
        if time.monotonic() - self._clock >= REPORT_SECONDS:
            self.report()
            self.wait_turn()

    def curve(self, name: str, x: float, **values: float) -> None:
        points = self.live.curves.setdefault(name, [])
        if points and x < points[-1]["x"]:
            points.clear()
        elif len(points) >= MOST_POINTS:
            del points[1::2]
        points.append({key: float(value) for key, value in {"x": x, **values}.items()})

    def picture(self, caption: str, pixels: Pixels) -> None:
        self.live.pictures[caption] = base64.b64encode(encode_png(Scan(pixels))).decode()
        self.live.pictures = dict(list(self.live.pictures.items())[-MOST_PICTURES:])

    def report(self) -> None:
        self.live.worked += time.monotonic() - self._clock
        self._clock = time.monotonic()
        self.live.save(self.path)

    def wait_turn(self) -> None:
        while self._threads_ahead() >= AT_ONCE:
            self.live.waiting = True
            self.live.save(self.path)
            time.sleep(REPORT_SECONDS)
            self._clock = time.monotonic()
        self.live.waiting = False

    def _threads_ahead(self) -> int:
        others = filter(None, map(read_live, self.path.parent.glob("*.json")))
        ahead = (other for other in others if other.pid != self.live.pid and other.precedence < self.live.precedence)
        return sum(other.threads for other in ahead if living_process(other.pid, other.process_started))


def work(job_id: str) -> None:
    process, workspace = psutil.Process(), Workspace()
    log = (workspace.store.jobs / f"{job_id}.log").open("wb")
    os.dup2(log.fileno(), sys.stderr.fileno())
    faulthandler.enable()
    runs = workspace.runs.all(job_id)
    live = Live(process.pid, process.create_time(), len(runs), arrived=time.time())
    store = workspace.store
    context = JobContext(store.jobs / f"{job_id}.json", live, store.features, store.checkpoints)
    dataset = None
    for run in runs:
        context.wait_turn()
        context.report()
        before = context.features_ready = live.worked
        try:
            method = method_named(run.method)
            dataset = dataset or workspace.datasets.for_training(run.dataset, method.kind)
            settings = method.settings.build(run.settings)
            settings.check(dataset)  # it may have changed while the job waited
            hardware = settings.hardware()
            live.device, live.threads = hardware.name, hardware.threads
            workspace.runs.start(run, dataset.fingerprint, hardware.name)
            result = method.train(dataset, settings, context)
            context.report()
            # Only a job's first run loads libraries and computes features, so runs are compared without that.
            result.metrics["training_seconds"] = live.worked - context.features_ready
            workspace.runs.finish(run, result, live.worked - before)
        except Exception as error:  # the sweep's other runs go on
            traceback.print_exc()
            workspace.runs.fail(
                run, str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            )
        live.ended, live.share, live.curves, live.pictures = live.ended + 1, 0.0, {}, {}
    context.path.unlink(missing_ok=True)


def main() -> None:
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or min(process.nice() + 10, 19))
    for library in sys.argv[1:]:
        import_module(library)
    if job_id := sys.stdin.read():
        work(job_id)


if __name__ == "__main__":
    main()
