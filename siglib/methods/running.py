"""Plan the runs of a sweep, and execute one: the same in a job's own process and on a cluster's worker."""

import itertools
import math
import platform
import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version

from siglib.core.limits import MAX_SWEEP_RUNS
from siglib.core.wording import KIND_WORDS, duration
from siglib.dataset import Dataset
from siglib.errors import InputError, WorkspaceError
from siglib.methods import method_named
from siglib.methods.base import Method, Result, Settings
from siglib.methods.context import RunContext
from siglib.nn.hardware import Hardware, torch_version

RANGE = re.compile(r"(\d{1,10})\s*(?:-|\.\.)\s*(\d{1,10})")

LIBRARIES = ("siglib", "numpy", "scipy", "scikit-learn", "scikit-image", "opencv-python-headless", "numba")
OnStart = Callable[[Hardware, dict[str, str]], None]  # is given the libraries' versions too


@dataclass(frozen=True)
class RunRequest:
    method: str
    settings: Mapping[str, object]


@dataclass(frozen=True)
class FinishedRun:
    result: Result
    seconds: float


def parse_values(name: str, text: str) -> list[str]:
    """The values in a text such as "1, 3, 5-9"."""
    values: list[str] = []
    for part in filter(None, map(str.strip, text.split(","))):
        if ends := RANGE.fullmatch(part):
            low, high = sorted(map(int, ends.groups()))
            span = range(low, high + 1)
            _check_size(len(span))
            values += map(str, span)
        else:
            values.append(part)
    if not values:
        raise InputError(f"Give the values of {name} to sweep, such as 1, 2, 5-8.")
    return values


def plan(
    method: Method,
    dataset: Dataset,
    changes: Mapping[str, object],
    sweep: Mapping[str, Sequence[object]] | None = None,
    preset: str = "default",
    scheduler: str | None = None,
) -> list[Settings]:
    """The settings of each run. Raises InputError if any one of them is impossible on `dataset`."""
    sweep = sweep or {}
    _check_size(math.prod(map(len, sweep.values())))
    if not dataset.samples:
        raise InputError(f"{method.title} needs {KIND_WORDS[method.kind]}, and {dataset.name} has none.")
    combinations = (dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values()))
    runs = list(dict.fromkeys(method.settings.build({**changes, **swept}, preset) for swept in combinations))
    for settings in runs:
        settings.check(dataset)
        if not scheduler:
            settings.hardware()
    return runs


def _check_size(runs: int) -> None:
    if runs > MAX_SWEEP_RUNS:
        raise InputError(f"That sweep has {runs:,} runs; the limit is {MAX_SWEEP_RUNS}.")


def forecast(runs: Sequence[Settings], dataset: Dataset, scheduler: str | None = None) -> str:
    """Where the runs will train, and for how long."""
    if scheduler:
        return "Runs on the Dask cluster, whose workers are sent the signatures that they need."
    places = " and ".join(dict.fromkeys(settings.hardware().name for settings in runs))
    seconds = sum(settings.estimate(dataset) or 0 for settings in runs)
    if not seconds:
        return f"Runs on the {places}, where a run takes seconds."
    return f"Runs on the {places} and takes roughly {duration(float(f'{seconds:.2g}'))}, less what is already cached."


def execute(request: RunRequest, dataset: Dataset, context: RunContext, on_start: OnStart) -> FinishedRun | str:
    """A failure gives its cause instead of raising, so that the other runs of a sweep go on."""
    start = context.features_ready = context.clock()
    try:
        method = method_named(request.method)
        settings = method.settings.build(request.settings)
        settings.check(dataset)  # it may have changed while the job waited
        versions = {"python": platform.python_version()} | {library: version(library) for library in LIBRARIES}
        if torch := torch_version():
            versions["torch"] = torch
        on_start(settings.hardware(), versions)
        result = method.train(dataset, settings, context)
    except Exception as error:
        return cause_of(error)
    # Only a job's first run loads libraries and computes features, so runs are compared without that.
    result.metrics["training_seconds"] = context.clock() - context.features_ready
    return FinishedRun(result, context.clock() - start)


def cause_of(error: BaseException) -> str:
    with suppress(OSError):  # the log's disk may be what is full
        traceback.print_exception(error)
    return str(error) if isinstance(error, InputError | WorkspaceError) else f"{type(error).__name__}: {error}"
