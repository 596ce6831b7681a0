"""The job's side: send runs out, and serve them with what it alone has."""

import pickle
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import cached_property, partial
from importlib.metadata import version

from distributed import Future, KilledWorker

from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.methods.context import RunContext
from siglib.methods.running import FinishedRun, RunRequest, cause_of
from siglib.nn.hardware import Hardware
from siglib.signature import Scan, Signature
from siglib.workspace.runs.cluster import connected
from siglib.workspace.runs.cluster.link import Link, answering
from siglib.workspace.runs.cluster.tasks import do_run

POLL_SECONDS = 0.1
KILLED = "Each worker that tried this run died. Did it run out of memory?"
LOST = "The connection to the scheduler was lost. Train again once it is back: features and checkpoints are kept."
NOT_INSTALLED = "A worker could not load Siglib. Install it on each, and on the scheduler."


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
    with connected(scheduler) as client, answering(client, services) as services.link:
        while waiting or sent:
            try:
                workers = len(client.nthreads())
            except (OSError, RuntimeError) as error:
                raise InputError(LOST) from error
            while waiting and len(sent) < workers:  # more would all start, since a run that waits frees its worker
                position, order = waiting.pop(0)
                sent[position] = client.submit(
                    do_run, services.link, position, pickle.dumps(order), version("siglib"), pure=False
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
