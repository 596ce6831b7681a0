"""The workspace's folder: short transactions on its DuckDB file, and the uploads beside it.

One that cannot be written, such as on an archive disk, can still be read.
"""

import errno
import os
import shutil
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
import platformdirs
from filelock import FileLock, Timeout, lock_descriptor

from siglib.core.files import bytes_if_any, write_atomically
from siglib.detection.upload import Upload
from siglib.errors import DamageError, WorkspaceError
from siglib.workspace.store.database import (
    Connection,
    MemoryCache,
    attached,
    files_of_rewrite,
    format_of,
    in_memory,
    is_damage,
    log_of,
    query,
    rewrite,
)
from siglib.workspace.store.garbage import collect_garbage, delete_stale_caches
from siglib.workspace.store.layout import Layout
from siglib.workspace.store.permissions import close_to_others, privately
from siglib.workspace.store.schema import FORMAT_VERSION, migrate

LOCK_WAIT_SECONDS = 60  # erasing from a large workspace takes a good part of that
UNUSABLE = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException, duckdb.SerializationException)
FULL = "The disk that holds the workspace is full, so that was not done. Free some space and try again."
RECOVERY_ADVICE = "Bring a backup back with siglib restore --replace, or move that folder away to start afresh."

_upgraded: MemoryCache[Connection] = MemoryCache()
_threads = threading.Lock()  # there may be no lock file to do this


def new_id() -> str:
    return uuid.uuid4().hex


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Store(Layout):
    def __init__(self, home: Path | None = None) -> None:
        chosen = home or os.environ.get("SIGLIB_HOME") or platformdirs.user_data_path("siglib", appauthor=False)
        super().__init__(Path(chosen).expanduser().resolve())

    @property
    def read_only(self) -> bool:
        with self.explained():
            return not all(map(_is_writable, (self.home, self.database_path, self.lock_path)))

    def check_writable(self) -> None:
        if self.read_only:
            raise self._read_only_error()

    @contextmanager
    def connect(self, *, erasing: bool = False) -> Iterator[Connection]:
        """One transaction, alone among all threads and processes. Do nothing slow inside it.

        With `erasing`, whatever it deletes is gone from the disk afterwards, rows and files.
        """
        if erasing:
            self.check_writable()
        with self.locked() as writable, self.explained():
            if not self.database_path.exists():
                self._check_unused("missing")
                if writable:
                    log_of(self.database_path).unlink(missing_ok=True)  # it would not fit the new one
                    rewrite(self.database_path)
            transaction = self._write_transaction(erasing) if writable else _read_transaction(self.database_path)
            with transaction as database:
                yield database

    def query(self, sql: str, **values: object) -> list[tuple[Any, ...]]:
        with self.connect() as database:
            return query(database, sql, **values)

    def keep(self, upload: Upload) -> str:
        """Store an upload and return its key. Call it while connected, or it may be collected as garbage."""
        if bytes_if_any(self.files / upload.sha256) != upload.data:  # a damaged copy is mended
            self.check_writable()
            write_atomically(self.files / upload.sha256, upload.data)
        return upload.sha256

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder that goes afterwards, or with the next erasing if this process dies."""
        within = None if self.read_only else self.snapshots
        with self.explained(), privately(), tempfile.TemporaryDirectory(dir=within, ignore_cleanup_errors=True) as made:
            yield Path(made)

    @contextmanager
    def snapshot(self) -> Iterator[Path]:
        """A copy of the database, for work that is too slow to hold the lock."""
        self.query("SELECT 1")  # creates or migrates it, where it may
        with self.scratch() as folder:
            copy = folder / self.database_path.name
            with self.locked():
                for path in (self.database_path, log_of(self.database_path)):
                    if path.exists():
                        shutil.copyfile(path, folder / path.name)
            with attached(copy) as database:
                migrate(database)
                database.execute("CHECKPOINT")
            yield copy

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns errors of the disk and of DuckDB into ones that say what to do."""
        try:
            yield
        except Timeout as error:
            raise WorkspaceError("Another Siglib process has kept the workspace busy. Try again.") from error
        except (duckdb.Error, OSError) as error:
            if any(words in str(error) for words in ("No space left", "not enough space", "quota exceeded")):
                raise WorkspaceError(FULL) from error
            if isinstance(error, OSError):
                if error.errno == errno.EROFS:
                    raise self._read_only_error() from error
                raise WorkspaceError(f"The workspace in {self.home} cannot be used ({error.strerror}).") from error
            if is_damage(error):
                raise DamageError(
                    f"The database of the workspace in {self.home} is damaged. {RECOVERY_ADVICE}"
                ) from error
            if "read-only mode" in str(error):
                raise self._read_only_error() from error
            if isinstance(error, UNUSABLE):
                raise WorkspaceError(
                    f"The database cannot be used. If another program has it open, close that first. ({error})"
                ) from error
            raise

    @contextmanager
    def locked(self) -> Iterator[bool]:
        """Yields whether the workspace can be written."""
        writable = not self.read_only
        with privately(), ExitStack() as held:
            with self.explained():
                if writable:
                    for folder in (self.home, *self.folders):
                        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    # A lock object of its own for each use excludes other threads as it does other processes.
                    held.enter_context(FileLock(self.lock_path).acquire(LOCK_WAIT_SECONDS, poll_interval=0.005))
                    files = (self.lock_path, self.erasing_mark, log_of(self.database_path), self.database_path)
                    close_to_others((*files_of_rewrite(self.database_path), *files), self.folders)
                else:
                    held.enter_context(_locked_without_writing(self.lock_path, LOCK_WAIT_SECONDS))
            yield writable

    @contextmanager
    def _write_transaction(self, erasing: bool) -> Iterator[Connection]:
        with attached(self.database_path) as database:
            version = format_of(database)
            if not version:
                self._check_unused("damaged: it has no tables")
            database.begin()
            if version != FORMAT_VERSION:
                migrate(database)
            yield database
            if erasing:
                self.erasing_mark.touch()
            database.commit()
            if self.erasing_mark.exists():
                collect_garbage(self, database)
            elif version != FORMAT_VERSION:
                delete_stale_caches(self)
        if self.erasing_mark.exists():
            try:
                rewrite(self.database_path)
                self.erasing_mark.unlink()
            except duckdb.Error as error:
                if not erasing:  # it was only finishing an earlier erasure
                    return
                if is_damage(error):
                    raise
                raise WorkspaceError(
                    "It was deleted, but the disk is too full to erase its last traces from the database. "
                    "That happens as soon as there is room for a copy of that file."
                ) from error

    def _check_unused(self, state: str) -> None:
        """A new database would name none of the stored files, so they would all be collected as garbage."""
        if self.holds_stored_files():
            raise DamageError(
                f"The workspace in {self.home} holds stored files, but its database, {self.database_path.name}, "
                f"is {state}. Put that file back if you have it. {RECOVERY_ADVICE}"
            )

    def _read_only_error(self) -> WorkspaceError:
        return WorkspaceError(
            f"The workspace in {self.home} is read-only, so nothing can be kept or changed in it. "
            "Checks work with --no-keep, or with Keep checks in History turned off."
        )


def _is_writable(path: Path) -> bool:
    """Or, if it is missing, whether it can be made."""
    return os.access(next(one for one in (path, *path.parents) if one.exists()), os.W_OK)


@contextmanager
def _locked_without_writing(path: Path, seconds: float) -> Iterator[None]:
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
def _read_transaction(path: Path) -> Iterator[Connection]:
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
