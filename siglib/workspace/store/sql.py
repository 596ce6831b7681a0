"""Users' own SQL. It runs on a read-only snapshot, in a process that can be stopped whatever the query does."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from siglib.errors import InputError
from siglib.workspace.store import Store
from siglib.workspace.store.database import OFFLINE

SECONDS = 5
MEGABYTES = 500
MAX_ROWS = 1000
CONFINED: dict[str, Any] = OFFLINE | {"threads": 1, "memory_limit": f"{MEGABYTES // 2}MB", "temp_directory": ""}


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    rows: list[list[Any]]
    cut_short: bool


def ask(store: Store, sql: str) -> Answer:
    with store.snapshot() as snapshot:
        command = [sys.executable, "-P", str(Path(__file__).with_name("sql_process.py"))]
        request = json.dumps([str(snapshot), sql, CONFINED, MAX_ROWS + 1]).encode()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            reply = json.loads(_within_limits(process, request) or '{"error": "The query failed."}')
    if "error" in reply:
        raise InputError(reply["error"])
    return Answer(reply["columns"], reply["rows"][:MAX_ROWS], len(reply["rows"]) > MAX_ROWS)


def _within_limits(process: subprocess.Popen[bytes], request: bytes | None) -> bytes:
    deadline, watched = time.monotonic() + SECONDS, psutil.Process(process.pid)
    while True:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(request, timeout=0.05)[0]
        request = None
        with suppress(psutil.NoSuchProcess):
            processes = [*watched.children(), watched]  # on Windows, a venv's python is a launcher
            late = time.monotonic() > deadline
            if late or sum(one.memory_info().rss for one in processes) > MEGABYTES * 1e6:
                for one in processes:
                    one.kill()
                limit = f"{SECONDS} s" if late else f"{MEGABYTES} MB"
                raise InputError(f"The query was stopped at the limit of {limit}.")
