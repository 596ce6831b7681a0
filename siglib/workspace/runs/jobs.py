"""Training jobs. Each is a process of its own that outlives whoever started it, and does one run or one sweep."""

from __future__ import annotations

import json
import math
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from siglib.core.files import write_atomically
from siglib.core.limits import MAX_ACTIVE_JOBS
from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.workspace.runs import ACTIVE, Status
from siglib.workspace.store import FULL, Store, new_id, now
from siglib.workspace.store.database import Connection, insert, query, scalars

if TYPE_CHECKING:  # no check waits for the methods' classes
    from siglib.methods.base import Method, Settings


NEARLY_FULL = 1_000_000  # bytes free
DIED = "The job's process ended unexpectedly: it was killed, ran out of memory, or the computer restarted."

# One thread leaves a core for the dashboard, and makes sums come out the same on every run.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# A network raises torch's threads again. One that spun for long while waiting would take the dashboard's core.
BRIEF_SPIN = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "1"}
DETACHED = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
SPARE_SECONDS = 300

_spares: dict[Path, subprocess.Popen[bytes]] = {}
_lock = threading.Lock()

SHORT_JOB_SECONDS = 5


@dataclass(frozen=True)
class Job:
    id: str
    method: str
    dataset: str
    pid: int
    process_started: float

    def process(self) -> psutil.Process | None:
        return living_process(self.pid, self.process_started)


@dataclass
class JobProgress:
    """It is a file for each job, so that following one never takes the database's lock."""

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


class Jobs:
    def __init__(self, store: Store) -> None:
        self._store = store

    def submit(self, method: Method, dataset: Dataset, runs: Sequence[Settings], scheduler: str | None = None) -> Job:
        """`scheduler` is the address of a Dask cluster's. If the very same job is under way, that one is returned."""
        self._store.check_writable()
        job_id, created = new_id()[:8], now()
        with self._store.connect() as database:
            active, wanted = self._active(database), [json.dumps(one.model_dump()) for one in runs]
            sql = "SELECT settings FROM runs WHERE job_id = $job AND fingerprint = $data ORDER BY position"
            for job in active:  # such as after a double click
                if scalars(database, sql, job=job.id, data=dataset.fingerprint) == wanted:
                    return job
            if len(active) >= MAX_ACTIVE_JOBS:
                raise InputError(f"{MAX_ACTIVE_JOBS} jobs are under way, which is the limit. Wait, or cancel one.")
            # It finds its rows, since it has to wait for this lock.
            pid = _start_process(self._store.home, job_id, scheduler, () if scheduler else method.slow_imports)
            job = Job(job_id, method.name, dataset.name, pid, psutil.Process(pid).create_time())
            insert(database, "jobs", [(job.id, job.pid, job.process_started)])
            data = (method.name, dataset.name, dataset.fingerprint, dataset.synthetic)
            not_yet = ("queued", None, None, None, "{}", "[]", None)
            rows = [
                (new_id()[:8], job.id, position, created, *data, wanted[position], one.seed, *not_yet)
                for position, one in enumerate(runs)
            ]
            insert(database, "runs", rows)
        return job

    def active(self) -> list[Job]:
        """Oldest first. The runs of a job whose process has died are marked as failed on the way."""
        with self._store.connect() as database:
            return self._active(database)

    def progress(self, job: Job) -> JobProgress | None:
        return read_progress(self._store.jobs / f"{job.id}.json")

    def cancel(self, job: Job) -> None:
        """Runs that it has finished are kept."""
        self._store.check_writable()
        with self._store.connect() as database:  # with the lock here, the job is not halfway through a write
            if process := job.process():
                with suppress(psutil.Error):
                    processes = [*process.children(recursive=True), process]
                    for one in processes:
                        one.kill()
                    psutil.wait_procs(processes, timeout=1)
            self._end(database, job, "cancelled", None)

    def get_ready(self, method: Method) -> None:
        """Make the next job start sooner."""
        _keep_one_ready(self._store.home, method.slow_imports)

    def _active(self, database: Connection) -> list[Job]:
        sql = f"""SELECT DISTINCT jobs.id, method, dataset, pid, process_started FROM jobs JOIN runs ON job_id = jobs.id
                  WHERE status IN {ACTIVE} ORDER BY process_started"""
        living = []
        for job in (Job(*row) for row in query(database, sql)):
            if job.process():
                living.append(job)
            elif not self._store.read_only:
                self._end(database, job, "failed", self._cause_of_death(job))
        return living

    def _cause_of_death(self, job: Job) -> str:
        if shutil.disk_usage(self._store.home).free < NEARLY_FULL:
            return FULL
        log = self._store.jobs / f"{job.id}.log"
        lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.exists() else []
        errors = [line for line in lines if "error" in line.lower() and not line.startswith(" ")]
        return f"{DIED} Its last error: {errors[-1][:300]}" if errors else DIED

    def _end(self, database: Connection, job: Job, status: Status, error: str | None) -> None:
        sql = f"UPDATE runs SET status = $status, error = $error WHERE job_id = $job AND status IN {ACTIVE}"
        query(database, sql, status=status, error=error, job=job.id)
        (self._store.jobs / f"{job.id}.json").unlink(missing_ok=True)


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


def _keep_one_ready(home: Path, libraries: Sequence[str]) -> None:
    """Loading its libraries takes a process longer than a small run does, so a spare one starts ahead of need.

    It ends unused after a while, or with this process, since either closes its standard input.
    """

    def dismiss(spare: subprocess.Popen[bytes]) -> None:
        with _lock:
            if _spares.get(home) is not spare:
                return
            del _spares[home]
        spare.communicate()

    with _lock:
        if home not in _spares:
            _spares[home] = _launch(home, libraries)
            timer = threading.Timer(SPARE_SECONDS, dismiss, [_spares[home]])
            timer.daemon = True
            timer.start()


def _start_process(home: Path, job_id: str, scheduler: str | None, libraries: Sequence[str]) -> int:
    """Returns the pid."""
    with _lock:
        spare = _spares.pop(home, None)
    process = spare if spare and spare.poll() is None else _launch(home, libraries)
    assert process.stdin
    with suppress(BrokenPipeError), process.stdin:  # if it has died, the job shows as failed
        process.stdin.write(json.dumps([job_id, scheduler]).encode())
    return process.pid


def _launch(home: Path, libraries: Sequence[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "siglib.workspace.runs.worker", *libraries],
        env=os.environ | ONE_THREAD | BRIEF_SPIN | {"SIGLIB_HOME": str(home)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # ignored on Windows, as the flags are elsewhere
        creationflags=DETACHED,
    )
