"""Spread work over the cores. Threads would mostly wait for each other's Python, so it takes processes."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import cv2

Outcome = TypeVar("Outcome")
MAX_PROCESSES = 8


def processes_for(items: int, *, worth_it: int) -> int:
    """One, which means none but this, unless there are enough items to pay for starting them."""
    return min(MAX_PROCESSES, os.cpu_count() or 1) if items > worth_it else 1


def in_processes(work: Callable[..., Outcome], calls: Iterable[tuple[Any, ...]], processes: int) -> Iterator[Outcome]:
    """In order. All outcomes are held at once, so give a bounded number of calls at a time."""
    if processes == 1:
        yield from (work(*arguments) for arguments in calls)
    else:
        from joblib import Parallel, delayed

        yield from Parallel(processes)(delayed(_on_one_core)(work, *arguments) for arguments in calls)


def _on_one_core(work: Callable[..., Outcome], *arguments: Any) -> Outcome:
    cv2.setNumThreads(1)
    return work(*arguments)
