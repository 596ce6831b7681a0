"""The workspace folder: short turns at its DuckDB file, and the uploads beside it."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
import platformdirs
from filelock import FileLock, Timeout

from siglib.core.arrays import bytes_if_any
from siglib.core.files import write_whole
from siglib.detection.upload import Upload
from siglib.errors import DamageError, WorkspaceError
from siglib.io.decoding import READING_VERSION
from siglib.workspace.database import (
    Connection,
    attached,
    files_of_rewrite,
    format_of,
    is_damage,
    log_of,
    query,
    rewrite,
)
from siglib.workspace.permissions import close_to_others, privately
from siglib.workspace.read_only import is_writable, locked_without_writing, reading
from siglib.workspace.schema import FORMAT_VERSION, migrate
from siglib.workspace.sweeping import holds_stored_files, sweep, sweep_stale_caches

LOCK_WAIT_SECONDS = 60  # erasing from a large workspace takes a good part of that
TEMPLATES, FEATURES = f"templates-{READING_VERSION}", f"features-{READING_VERSION}"
FOLDERS = ("files", TEMPLATES, "datasets", FEATURES, "models", "jobs", "snapshots", "checkpoints")
UNUSABLE = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException, duckdb.SerializationException)
FULL = "The disk that holds the workspace is full, so that was not done. Free some space and try again."
WAY_OUT = "Bring a backup back with siglib restore --replace, or move that folder away to start afresh."


def new_id() -> str:
    return uuid.uuid4().hex


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Store:
    def __init__(self, home: Path | None = None) -> None:
        chosen = home or os.environ.get("SIGLIB_HOME") or platformdirs.user_data_path("siglib", appauthor=False)
        self.home = Path(chosen).expanduser().resolve()
        self.database_path = self.home / "siglib.duckdb"
        self.erasing_mark = self.home / "erasing"  # so that a later turn finishes it, after a kill or a full disk
        self._lock_path = self.home / "siglib.lock"
        self._folders = [self.home / name for name in FOLDERS]
        self.files, self.cache, self.datasets, self.features, self.models, self.jobs = self._folders[:6]
        self.snapshots, self.checkpoints = self._folders[6:]

    @property
    def read_only(self) -> bool:
        with self.explained():
            return not all(map(is_writable, (self.home, self.database_path, self._lock_path)))

    def check_writable(self) -> None:
        if self.read_only:
            raise self._refusal()

    @contextmanager
    def connect(self, *, erasing: bool = False) -> Iterator[Connection]:
        """One transaction, alone among all threads and processes. Do nothing slow inside it.

        With `erasing`, whatever it deletes is gone from the disk afterwards, rows and files.
        """
        if erasing:
            self.check_writable()
        with self._locked() as writable, self.explained():
            if not self.database_path.exists():
                self._check_unused("missing")
                if writable:
                    log_of(self.database_path).unlink(missing_ok=True)  # it would not fit the new one
                    rewrite(self.database_path)
            with self._writing(erasing=erasing) if writable else reading(self.database_path) as database:
                yield database

    def query(self, sql: str, **values: object) -> list[tuple[Any, ...]]:
        with self.connect() as database:
            return query(database, sql, **values)

    def keep(self, upload: Upload) -> str:
        """Store an upload and return its key. Call it while connected, so that no sweep precedes its row."""
        if bytes_if_any(self.files / upload.sha256) != upload.data:  # a damaged copy is mended
            self.check_writable()
            write_whole(self.files / upload.sha256, upload.data)
        return upload.sha256

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder that goes afterwards, or with the next erasing if this process dies."""
        within = None if self.read_only else self.snapshots
        with self.explained(), privately(), tempfile.TemporaryDirectory(dir=within, ignore_cleanup_errors=True) as made:
            yield Path(made)

    @contextmanager
    def snapshot(self) -> Iterator[Path]:
        """A copy of the database, for work that is too slow for a turn."""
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
    def locked(self) -> Iterator[None]:
        with self._locked():
            yield

    @contextmanager
    def import_lock(self, dataset_id: str) -> Iterator[None]:
        """Held while a dataset's files are written, to tell them from the remains of an import that died."""
        self.check_writable()
        path = self.datasets / f"{dataset_id}.lock"
        with privately(), FileLock(path, timeout=0):
            yield
        path.unlink(missing_ok=True)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except Timeout as error:
            raise WorkspaceError("Another Siglib process has kept the workspace busy. Try again.") from error
        except (duckdb.Error, OSError) as error:
            if any(words in str(error) for words in ("No space left", "not enough space", "quota exceeded")):
                raise WorkspaceError(FULL) from error
            if isinstance(error, OSError):
                if error.errno == errno.EROFS:
                    raise self._refusal() from error
                raise WorkspaceError(f"The workspace in {self.home} cannot be used ({error.strerror}).") from error
            if is_damage(error):
                raise DamageError(f"The database of the workspace in {self.home} is damaged. {WAY_OUT}") from error
            if "read-only mode" in str(error):
                raise self._refusal() from error
            if isinstance(error, UNUSABLE):
                raise WorkspaceError(
                    f"The database cannot be used. If another program has it open, close that first. ({error})"
                ) from error
            raise

    @contextmanager
    def _locked(self) -> Iterator[bool]:
        """Yields whether the workspace can be written."""
        writable = not self.read_only
        with privately(), ExitStack() as held:
            with self.explained():
                if writable:
                    for folder in (self.home, *self._folders):
                        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    # A lock object of its own for each turn excludes other threads as it does other processes.
                    held.enter_context(FileLock(self._lock_path).acquire(LOCK_WAIT_SECONDS, poll_interval=0.005))
                    files = (self._lock_path, self.erasing_mark, log_of(self.database_path), self.database_path)
                    close_to_others((*files_of_rewrite(self.database_path), *files), self._folders)
                else:
                    held.enter_context(locked_without_writing(self._lock_path, LOCK_WAIT_SECONDS))
            yield writable

    @contextmanager
    def _writing(self, *, erasing: bool) -> Iterator[Connection]:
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
                sweep(self, database)
            elif version != FORMAT_VERSION:
                sweep_stale_caches(self)
        if self.erasing_mark.exists():
            try:
                rewrite(self.database_path)
                self.erasing_mark.unlink()
            except duckdb.Error as error:
                if erasing and is_damage(error):
                    raise
                if erasing:
                    raise WorkspaceError(
                        "It was deleted, but the disk is too full to erase its last traces from the database. "
                        "That happens as soon as there is room for a copy of that file."
                    ) from error

    def _check_unused(self, state: str) -> None:
        """A new database would name none of the stored files, so the next sweep would delete them."""
        if holds_stored_files(self):
            raise DamageError(
                f"The workspace in {self.home} holds stored files, but its database, {self.database_path.name}, "
                f"is {state}. Put that file back if you have it. {WAY_OUT}"
            )

    def _refusal(self) -> WorkspaceError:
        return WorkspaceError(
            f"The workspace in {self.home} is read-only, so nothing can be kept or changed in it. "
            "Checks work with --no-keep, or with Keep checks in History turned off."
        )
