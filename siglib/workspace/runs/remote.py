"""Runs on Dask's workers. They keep nothing, and call the job for signatures, features and checkpoints.

Calls go through the scheduler, so the job opens no port. What goes in and out is pickled here, or Dask would search
it for tasks of its own.
"""

import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from importlib.metadata import version
from typing import Any

from distributed import Client, Future, KilledWorker, Queue, Scheduler, get_client, secede
from threadpoolctl import threadpool_limits

from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.methods import method_named
from siglib.methods.context import CacheKind, Item, Outcome, Progress, RunContext
from siglib.methods.running import FinishedRun, RunRequest, cause_of, execute
from siglib.nn.hardware import Hardware
from siglib.signature import Pixels, Scan, Signature
from siglib.workspace.runs.cluster import connected

REPLY_SECONDS = 1

REPORT_SECONDS = 0.5
ABANDONED = b""
_task_lock = threading.Lock()  # torch's and DEAP's random generators belong to the process, so its tasks take turns

POLL_SECONDS = 0.1
KILLED = "Each worker that tried this run died. Did it run out of memory?"
LOST = "The connection to the scheduler was lost. Train again once it is back: features and checkpoints are kept."
NOT_INSTALLED = "A worker could not load Siglib. Install it on each, and on the scheduler."


class JobGone(BaseException):
    """It was cancelled or killed, so its tasks can stop. Like Ctrl+C, that is no failure of theirs."""


@dataclass(frozen=True)
class Link:
    requests: str  # a queue's name
    job: str  # its client's id

    def call(self, name: str, *arguments: object) -> Any:
        client = get_client()
        with closing(Queue(client=client)) as replies, closing(Queue(self.requests, client)) as requests:
            requests.put(pickle.dumps((replies.name, name, arguments)))
            while True:
                try:
                    answer = pickle.loads(replies.get(timeout=REPLY_SECONDS))
                    break
                except TimeoutError:
                    if not client.run_on_scheduler(_is_connected, self.job):
                        raise JobGone from None
        if isinstance(answer, Exception):
            raise answer
        return answer


def _is_connected(client_id: str, dask_scheduler: Scheduler) -> bool:
    return client_id in dask_scheduler.clients


@contextmanager
def _answering(client: Client, services: object) -> Iterator[Link]:
    """Meanwhile a thread answers each call with the method of `services` that has its name."""
    stopping = threading.Event()

    def answer(request: bytes) -> None:
        reply_to, name, arguments = pickle.loads(request)
        try:
            reply = getattr(services, name)(*arguments)
        except Exception as error:
            reply = error
        with closing(Queue(reply_to, client)) as replies:
            replies.put(pickle.dumps(reply))

    def serve() -> None:
        with suppress(OSError):  # the scheduler is gone, which the job notices too
            while not stopping.is_set():
                with suppress(TimeoutError):
                    answer(requests.get(timeout=REPLY_SECONDS / 5))

    with closing(Queue(f"siglib-{uuid.uuid4().hex}", client)) as requests:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield Link(requests.name, client.id)
        finally:
            stopping.set()
            thread.join()


class _Services:
    """What a worker may call."""

    link: Link

    def __init__(
        self, dataset: Dataset, context: RunContext, began: Callable[[int, Hardware, dict[str, str]], None]
    ) -> None:
        self._dataset, self._context, self._samples = dataset, context, (*dataset.samples, *dataset.generated)
        self.began, self.recall, self.keep, self.picture = began, context.recall, context.keep, context.picture
        self.under_way: dict[int, tuple[float, str]] = {}  # each run's progress

    def dataset(self) -> Dataset:
        return self._portable

    def signature(self, position: int) -> Signature:
        signature = self._samples[position].load()
        return replace(signature, colours=None) if isinstance(signature, Scan) else signature

    def progress(self, position: int, share: float, doing: str) -> None:
        self.under_way[position] = (share, doing)

    def curve(self, position: int, name: str, x: float, values: Mapping[str, float]) -> None:
        if position == min(self.under_way.copy(), default=position):
            self._context.curve(name, x, **values)

    @cached_property
    def _portable(self) -> Dataset:
        samples = tuple(
            replace(sample, load=partial(self.link.call, "signature", at)) for at, sample in enumerate(self._samples)
        )
        signed = len(self._dataset.samples)
        return replace(self._dataset, samples=samples[:signed], generated=samples[signed:])


def attempts_on(
    scheduler: str,
    orders: Sequence[RunRequest],
    dataset: Dataset,
    context: RunContext,
    began: Callable[[int, Hardware, dict[str, str]], None],
) -> Iterator[tuple[int, FinishedRun | str]]:
    """Each run's position and outcome, as they end. Dask starts a task anew if its worker dies."""
    services, waiting, sent = _Services(dataset, context, began), list(enumerate(orders)), dict[int, Future[bytes]]()
    with connected(scheduler) as client, _answering(client, services) as services.link:
        while waiting or sent:
            try:
                workers = len(client.nthreads())
            except (OSError, RuntimeError) as error:
                raise InputError(LOST) from error
            while waiting and len(sent) < workers:  # more would all start, since a run that waits frees its worker
                position, order = waiting.pop(0)
                sent[position] = client.submit(
                    _do_run, services.link, position, pickle.dumps(order), version("siglib"), pure=False
                )
            reports = [services.under_way.get(position, (0, "Starting")) for position in sent]
            doing = reports[0][1] if workers else "Waiting for a worker"
            context.progress(sum(share for share, _ in reports), doing)
            for position in [position for position, future in sent.items() if future.done()]:
                outcome = _outcome(sent.pop(position))
                services.under_way.pop(position, None)
                yield position, outcome
            time.sleep(POLL_SECONDS)


def _outcome(future: Future[bytes]) -> FinishedRun | str:
    try:
        outcome: FinishedRun | str = pickle.loads(future.result())
    except (CancelledError, OSError):
        return LOST
    except KilledWorker:
        return KILLED
    except Exception as error:
        return NOT_INSTALLED if isinstance(error.__cause__ or error, ModuleNotFoundError) else cause_of(error)
    return outcome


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
        parts = [client.submit(_do_part, self.link, pickle.dumps((work, item)), pure=False) for item in items]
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


def _do_run(link: Link, position: int, order: bytes, expected_version: str) -> bytes:
    if (ours := version("siglib")) != expected_version:
        return pickle.dumps(f"A worker has Siglib {ours}, and this computer {expected_version}. Install the same.")
    wanted: RunRequest = pickle.loads(order)
    with _task_lock, suppress(JobGone):
        for library in method_named(wanted.method).slow_imports:  # only what is loaded can be held to one thread
            with suppress(ImportError):  # without torch, the run itself says so
                import_module(library)
        threadpool_limits(1)  # as in a job, so that sums come out the same
        began = partial(link.call, "began", position)
        return pickle.dumps(execute(wanted, link.call("dataset"), _WorkerRunContext(link, position), began))
    return ABANDONED


def _do_part(link: Link, task: bytes) -> bytes:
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
