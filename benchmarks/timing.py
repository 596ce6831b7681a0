"""Measuring time and memory from outside."""

import os
import platform
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import psutil

from training.tables import print_table

Item = TypeVar("Item")
MACHINE = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
Row = tuple[str, str, str]  # what, figure, target


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def each_timed(action: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    return [seconds(partial(action, item)) for item in items]


def spoken(time: float) -> str:
    amount, unit = (1000 * time, "ms") if time < 0.995 else (time, "s")
    return f"{amount:.{int(amount < 9.95)}f} {unit}"


def timed(action: Callable[[Item], object], items: Iterable[Item]) -> str:
    """The median, and the slowest."""
    times = each_timed(action, items)
    return f"{spoken(statistics.median(times))} ({spoken(max(times))})"


def print_figures(title: str, rows: Iterable[Row]) -> None:
    print_table(f"{title} ({MACHINE})", [dict(zip(("", "Measured", "Target"), row, strict=True)) for row in rows])


def start_command(home: Path, *arguments: object) -> subprocess.Popen[str]:
    command, environment = (
        [sys.executable, "-m", "siglib", *map(str, arguments)],
        os.environ | {"SIGLIB_HOME": str(home)},
    )
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def command(home: Path, *arguments: object) -> str:
    """What it printed. A check may end in any verdict; any other failure is an error."""
    process = start_command(home, *arguments)
    said, errors = process.communicate()
    assert process.returncode == 0 or (process.returncode == 1 and arguments[0] in ("verify", "batch")), errors
    assert "Traceback" not in errors, errors
    return said


@dataclass
class Peak:
    bytes: int = 0

    def __str__(self) -> str:
        return f"{self.bytes / 1e6:,.0f} MB"


@contextmanager
def peak_memory(pid: int | None = None) -> Iterator[Peak]:
    """Resident, of a process with all that it starts. By default, of what this one starts."""
    peak, done, root = Peak(), threading.Event(), psutil.Process(pid)

    def watch() -> None:
        while not done.wait(0.1):
            with suppress(psutil.Error):
                family = [root] * bool(pid) + root.children(recursive=True)
                peak.bytes = max(peak.bytes, sum(one.memory_info().rss for one in family))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()
