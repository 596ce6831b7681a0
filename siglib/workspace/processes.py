"""Start jobs' processes. Loading its libraries takes longer than a small run, so one can start ahead of need."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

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


def keep_one_ready(home: Path, libraries: Sequence[str]) -> None:
    """The spare ends unused after a while, or with this process, since either closes its standard input."""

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


def start_job(home: Path, job_id: str, scheduler: str | None, libraries: Sequence[str]) -> int:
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
        [sys.executable, "-P", "-m", "siglib.workspace.worker", *libraries],
        env=os.environ | ONE_THREAD | BRIEF_SPIN | {"SIGLIB_HOME": str(home)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # ignored on Windows, as the flags are elsewhere
        creationflags=DETACHED,
    )
