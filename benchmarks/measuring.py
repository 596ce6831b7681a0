"""What every benchmark shares: timing, watching memory, and printing Markdown tables."""

import os
import platform
import statistics
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import psutil

from tests.support.command import start_command

Item = TypeVar("Item")
MACHINE = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
Row = tuple[str, str]  # what, and its figure


def print_table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    columns = list(rows[0])
    lines = [columns, ["---"] * len(columns), *([str(row.get(column, "")) for column in columns] for row in rows)]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def print_figures(title: str, rows: Iterable[Row]) -> None:
    print_table(f"{title} ({MACHINE})", [{"": what, "Measured": figure} for what, figure in rows])


def percent(share: float, digits: int = 1) -> str:
    return f"{100 * share:.{digits}f}"


def spoken(time: float) -> str:
    amount, unit = (1000 * time, "ms") if time < 0.995 else (time, "s")
    return f"{amount:.{1 if amount < 9.95 else 0}f} {unit}"


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def each_timed(action: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    return [seconds(partial(action, item)) for item in items]


def timed(action: Callable[[Item], object], items: Iterable[Item]) -> str:
    """The median, and the slowest."""
    times = each_timed(action, items)
    return f"{spoken(statistics.median(times))} ({spoken(max(times))})"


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
                family = [root, *root.children(recursive=True)] if pid else root.children(recursive=True)
                peak.bytes = max(peak.bytes, sum(one.memory_info().rss for one in family))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()
