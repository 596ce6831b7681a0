"""One run from start to end, the same in a job's own process and on a cluster's worker."""

import platform
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version

from siglib.dataset import Dataset
from siglib.errors import InputError, WorkspaceError
from siglib.methods import method_named
from siglib.methods.base import Result
from siglib.methods.context import RunContext
from siglib.nn.hardware import Hardware

LIBRARIES = ("siglib", "numpy", "scipy", "scikit-learn", "scikit-image", "opencv-python-headless", "numba", "torch")
Began = Callable[[Hardware, dict[str, str]], None]  # is given the libraries' versions too


@dataclass(frozen=True)
class Order:
    method: str
    settings: Mapping[str, object]


@dataclass(frozen=True)
class Finished:
    result: Result
    seconds: float


def attempt(order: Order, dataset: Dataset, context: RunContext, began: Began) -> Finished | str:
    """Or why it failed, so that the other runs of a sweep go on."""
    start = context.features_ready = context.clock()
    try:
        method = method_named(order.method)
        settings = method.settings.build(order.settings)
        settings.check(dataset)  # it may have changed while the job waited
        began(settings.hardware(), {"python": platform.python_version()} | {one: version(one) for one in LIBRARIES})
        result = method.train(dataset, settings, context)
    except Exception as error:
        return cause_of(error)
    # Only a job's first run loads libraries and computes features, so runs are compared without that.
    result.metrics["training_seconds"] = context.clock() - context.features_ready
    return Finished(result, context.clock() - start)


def cause_of(error: BaseException) -> str:
    with suppress(OSError):  # the log's disk may be what is full
        traceback.print_exception(error)
    return str(error) if isinstance(error, InputError | WorkspaceError) else f"{type(error).__name__}: {error}"
