"""A Dask scheduler and its workers as separate programs on this computer, for the tests and the benchmarks."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from siglib.workspace.runs.cluster import connected

START_SECONDS = 60


@dataclass(frozen=True)
class Cluster:
    address: str
    scheduler: subprocess.Popen[bytes]
    workers: list[subprocess.Popen[bytes]]


@contextmanager
def local_cluster(folder: Path, workers: int) -> Iterator[Cluster]:
    """They work in `folder`, and are told of no workspace. Nothing restarts a worker that is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    environment, started = os.environ | {"SIGLIB_HOME": str(folder / "no-workspace")}, list[subprocess.Popen[bytes]]()

    def start(*arguments: str) -> None:
        common = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0", "--scheduler-file=address"]
        with (folder / f"{len(started)}.log").open("wb") as log:
            command = [sys.executable, "-m", "dask", *arguments, *common]
            started.append(subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log))

    try:
        start("scheduler", "--port=0")
        for _ in range(workers):
            start("worker", "--nthreads=1", "--no-nanny", "--memory-limit=0")
        deadline, file = time.monotonic() + START_SECONDS, folder / "address"
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        with connected(address) as client:
            client.wait_for_workers(workers, timeout=START_SECONDS)
        yield Cluster(address, started[0], started[1:])
    finally:
        for process in started:
            process.kill()
            process.wait()
