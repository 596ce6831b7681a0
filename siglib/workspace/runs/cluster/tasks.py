"""What a worker does: a whole run, or a part that another worker's run has handed out.

What goes in and out is pickled here, or Dask would search it for tasks of its own.
"""

import pickle
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from importlib.metadata import version

from distributed import get_client, secede
from threadpoolctl import threadpool_limits

from siglib.methods import method_named
from siglib.methods.context import CacheKind, Item, Outcome, Progress, RunContext
from siglib.methods.running import RunRequest, execute
from siglib.signature import Pixels
from siglib.workspace.runs.cluster.link import JobGone, Link

REPORT_SECONDS = 0.5
ABANDONED = b""
_task_lock = threading.Lock()  # torch's and DEAP's random generators belong to the process, so its tasks take turns


class _WorkerContext(RunContext):
    """Its progress tells the job nothing, but finds out whether it is still there."""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self.link, self._reported = link, 0.0

    def progress(self, share: float, doing: str) -> None:
        if time.monotonic() - self._reported > REPORT_SECONDS:
            self._report(share, doing)
            self._reported = time.monotonic()

    def picture(self, caption: str, pixels: Pixels) -> None:
        self.link.call("picture", caption, pixels)

    def recall(self, kept: CacheKind, names: Sequence[str]) -> list[bytes]:
        return list(self.link.call("recall", kept, names))

    def keep(self, kept: CacheKind, files: Mapping[str, bytes]) -> None:
        if files:
            self.link.call("keep", kept, files)

    def _report(self, share: float, doing: str) -> None:
        self.link.call("keep", "features", {})


class _WorkerRunContext(_WorkerContext):
    def __init__(self, link: Link, position: int) -> None:
        super().__init__(link)
        self._position = position

    def curve(self, name: str, x: float, **values: float) -> None:
        self.link.call("curve", self._position, name, x, values)

    def map(
        self, work: Callable[[Item, RunContext], Outcome], items: Sequence[Item], progress: Progress
    ) -> Iterator[Outcome]:
        if len(items) < 2:
            yield from super().map(work, items, progress)
            return
        client = get_client()
        parts = [client.submit(do_part, self.link, pickle.dumps((work, item)), pure=False) for item in items]
        with suppress(KeyError):  # it has left already
            secede()  # from the worker's threads, or the parts might have none
        try:
            for part in parts:
                with _lock_released():
                    while not part.done():
                        done = sum(one.done() for one in parts)
                        progress(done / len(parts), f"{done} of {len(parts)} parts done")
                        time.sleep(0.05)
                    outcome = part.result()
                if outcome == ABANDONED:
                    raise JobGone
                yield pickle.loads(outcome)
        finally:
            client.cancel(parts)

    def _report(self, share: float, doing: str) -> None:
        self.link.call("progress", self._position, share, doing)


def do_run(link: Link, position: int, order: bytes, expected_version: str) -> bytes:
    if (ours := version("siglib")) != expected_version:
        return pickle.dumps(f"A worker has Siglib {ours}, and this computer {expected_version}. Install the same.")
    wanted: RunRequest = pickle.loads(order)
    with _task_lock, suppress(JobGone):
        for library in method_named(wanted.method).slow_imports:  # only what is loaded can be held to one thread
            import_module(library)
        threadpool_limits(1)  # as in a job, so that sums come out the same
        began = partial(link.call, "began", position)
        return pickle.dumps(execute(wanted, link.call("dataset"), _WorkerRunContext(link, position), began))
    return ABANDONED


def do_part(link: Link, task: bytes) -> bytes:
    with _task_lock, suppress(JobGone):
        work, item = pickle.loads(task)
        threadpool_limits(1)
        return pickle.dumps(work(item, _WorkerContext(link)))
    return ABANDONED


@contextmanager
def _lock_released() -> Iterator[None]:
    _task_lock.release()
    try:
        yield
    finally:
        _task_lock.acquire()
