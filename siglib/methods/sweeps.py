"""Every combination of some settings' values."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence

from siglib.core.limits import MAX_SWEEP_RUNS
from siglib.core.wording import KIND_WORDS, duration
from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.methods.base import Method, Settings

RANGE = re.compile(r"(\d{1,10})\s*(?:-|\.\.)\s*(\d{1,10})")


def parse_values(name: str, text: str) -> list[str]:
    """The values in a text such as "1, 3, 5-9"."""
    values: list[str] = []
    for part in filter(None, map(str.strip, text.split(","))):
        if whole := RANGE.fullmatch(part):
            low, high = sorted(map(int, whole.groups()))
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


def forecast(runs: Sequence[Settings], dataset: Dataset, scheduler: str | None = None) -> str:
    """Where the runs will train, and for how long."""
    if scheduler:
        return "Runs on the Dask cluster, whose workers are sent the signatures that they need."
    places = " and ".join(dict.fromkeys(settings.hardware().name for settings in runs))
    seconds = sum(settings.estimate(dataset) or 0 for settings in runs)
    if not seconds:
        return f"Runs on the {places}, where a run takes seconds."
    return f"Runs on the {places} and takes roughly {duration(float(f'{seconds:.2g}'))}, less what is already cached."


def _check_size(runs: int) -> None:
    if runs > MAX_SWEEP_RUNS:
        raise InputError(f"That sweep has {runs:,} runs; the limit is {MAX_SWEEP_RUNS}.")
