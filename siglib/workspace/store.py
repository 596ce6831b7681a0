"""The workspace folder: short turns at its DuckDB file, and the uploads beside it."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
import platformdirs
from filelock import FileLock, Timeout

from siglib.errors import WorkspaceError
from siglib.reading import Upload
from siglib.workspace.database import Connection, attached, log_of, query, rewrite
from siglib.workspace.schema import migrate
from siglib.workspace.sweeping import sweep
from siglib.writing import write_whole

LOCK_WAIT_SECONDS = 60  # erasing from a large workspace takes a good part of that
FOLDERS = ("files", "templates", "datasets", "features", "models", "jobs", "snapshots", "checkpoints")
UNUSABLE = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException, duckdb.SerializationException)
FULL = "The disk that holds the workspace is full, so that was not done. Free some space and try again."


def new_id() -> str:
    return uuid.uuid4().hex


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Store:
    def __init__(self, home: Path | None = None) -> None:
        chosen = home or os.environ.get("SIGLIB_HOME") or platformdirs.user_data_path("siglib", appauthor=False)
        self.home = Path(chosen).expanduser().resolve()
        self.database_path = self.home / "siglib.duckdb"
        self._folders = [self.home / name for name in FOLDERS]
        self.files, self.cache, self.datasets, self.features, self.models, self.jobs = self._folders[:6]
        self.snapshots, self.checkpoints = self._folders[6:]

    @contextmanager
    def connect(self, *, erasing: bool = False) -> Iterator[Connection]:
        """One transaction, alone among all threads and processes. Do nothing slow inside it.

        With `erasing`, whatever it deletes is gone from the disk afterwards, rows and files.
        """
        with self.locked(), self.explained():
            unfinished = self.home / "erasing"  # so that a later turn finishes it, after a kill or a full disk
            if not self.database_path.exists():
                rewrite(self.database_path)
            with attached(self.database_path) as database:
                database.begin()
                migrate(database)
                yield database
                if erasing:
                    unfinished.touch()
                database.commit()
                if unfinished.exists():
                    sweep(self, database)
            if unfinished.exists():
                try:
                    rewrite(self.database_path)
                    unfinished.unlink()
                except duckdb.Error as error:
                    if erasing:
                        raise WorkspaceError(
                            "It was deleted, but the disk is too full to erase its last traces from the database. "
                            "That happens as soon as there is room for a copy of that file."
                        ) from error

    def query(self, sql: str, **values: object) -> list[tuple[Any, ...]]:
        with self.connect() as database:
            return query(database, sql, **values)

    def keep(self, upload: Upload) -> str:
        """Store an upload and return its key. Call it while connected, so that no sweep precedes its row."""
        if not (self.files / upload.sha256).exists():
            write_whole(self.files / upload.sha256, upload.data)
        return upload.sha256

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder that goes afterwards, or with the next erasing if this process dies."""
        with self.explained(), tempfile.TemporaryDirectory(dir=self.snapshots, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    @contextmanager
    def snapshot(self) -> Iterator[Path]:
        """A copy of the database, for work that is too slow for a turn."""
        self.query("SELECT 1")  # creates or migrates it
        with self.scratch() as folder:
            with self.locked():
                copy = Path(shutil.copy(self.database_path, folder))
                with suppress(FileNotFoundError):
                    shutil.copy(log_of(self.database_path), folder)
            with attached(copy) as database:
                database.execute("CHECKPOINT")
            yield copy

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self.explained():
            for folder in (self.home, *self._folders):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A lock object of its own for each turn excludes other threads as it does other processes.
            lock = FileLock(self.home / "siglib.lock").acquire(LOCK_WAIT_SECONDS, poll_interval=0.005)
        with lock:
            yield

    @contextmanager
    def import_lock(self, dataset_id: str) -> Iterator[None]:
        """Held while a dataset's files are written, to tell them from the remains of an import that died."""
        path = self.datasets / f"{dataset_id}.lock"
        with FileLock(path, timeout=0):
            yield
        path.unlink(missing_ok=True)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except Timeout as error:
            raise WorkspaceError("Another Siglib process has kept the workspace busy. Try again.") from error
        except (*UNUSABLE, OSError) as error:
            if any(words in str(error) for words in ("No space left", "not enough space", "quota exceeded")):
                raise WorkspaceError(FULL) from error
            if isinstance(error, OSError):
                raise WorkspaceError(f"The workspace in {self.home} cannot be used ({error.strerror}).") from error
            raise WorkspaceError(
                f"The database cannot be used. If another program has it open, close that first. ({error})"
            ) from error
