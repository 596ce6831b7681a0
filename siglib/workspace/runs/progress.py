"""What a job is doing right now. It is a file per job, so that following a job never takes the database's lock."""

import json
import math
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from siglib.core.files import write_atomically

SHORT_JOB_SECONDS = 5


@dataclass
class JobProgress:
    pid: int
    process_started: float  # tells the job from a later process that got the same pid
    runs: int
    arrived: float  # seconds since the epoch
    ended: int = 0
    share: float = 0.0  # of the current run
    doing: str = "Starting"
    waiting: bool = False
    worked: float = 0.0  # seconds, without waiting
    curves: dict[str, list[dict[str, float]]] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict)  # PNGs in base 64, by caption
    device: str = ""
    threads: int = 1  # of this computer, so none on a cluster

    @property
    def overall(self) -> float:
        return min((self.ended + self.share) / self.runs, 1.0)

    @property
    def seconds_left(self) -> float | None:
        return self.worked * (1 / self.overall - 1) if self.overall > 0.02 and not self.waiting else None

    @property
    def precedence(self) -> tuple[int, float, int]:
        """Lower goes first: in order of arrival, but a job steps back each time its work has grown fourfold."""
        level = math.ceil(math.log(max(self.worked / SHORT_JOB_SECONDS, 1), 4))
        return level, self.arrived, self.pid

    def save(self, path: Path) -> None:
        with suppress(OSError):  # a full disk, or Windows while it is being read; the next save is a moment away
            write_atomically(path, json.dumps(asdict(self)).encode(), durable=False)


def read_progress(path: Path) -> JobProgress | None:
    try:
        return JobProgress(**json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return None


def living_process(pid: int, started: float) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        # Linux derives the start from the clock, which may be adjusted by a little.
        if abs(process.create_time() - started) < 5 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
