"""Turns at a workspace that cannot be written, such as one on an archive disk."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import Timeout, lock_descriptor

from siglib.workspace.database import Connection, attached, format_of, in_memory, log_of
from siglib.workspace.recent import Recent
from siglib.workspace.schema import FORMAT_VERSION, migrate

_upgraded: Recent[Connection] = Recent()
_threads = threading.Lock()  # there may be no lock file to do this


def is_writable(path: Path) -> bool:
    """Or, if it is missing, whether it can be made."""
    return os.access(next(one for one in (path, *path.parents) if one.exists()), os.W_OK)


@contextmanager
def locked_without_writing(path: Path, seconds: float) -> Iterator[None]:
    """The workspace may be read-only for us alone, so we still take turns with whoever writes it."""
    deadline = time.monotonic() + seconds
    with _threads, ExitStack() as stack:
        with suppress(FileNotFoundError, PermissionError):
            file = stack.enter_context(path.open("rb"))
            while not lock_descriptor(file.fileno(), blocking=False):
                if time.monotonic() > deadline:
                    raise Timeout(str(path))
                time.sleep(0.005)
        yield


@contextmanager
def reading(path: Path) -> Iterator[Connection]:
    """A transaction that refuses to write. An older format is upgraded in memory, once."""
    with ExitStack() as stack:
        database = stack.enter_context(attached(path, read_only=True)) if path.exists() else None
        if database is None or format_of(database) != FORMAT_VERSION:
            stack.close()
            stats = (one.stat() for one in (path, log_of(path)) if one.exists())
            state = path, *((one.st_mtime_ns, one.st_size) for one in stats)
            database = stack.enter_context(_upgraded.get(state, lambda: _upgrade(path)).cursor())
        database.execute("BEGIN TRANSACTION READ ONLY")
        yield database


def _upgrade(path: Path) -> Connection:
    database = in_memory(path)
    migrate(database)
    return database
