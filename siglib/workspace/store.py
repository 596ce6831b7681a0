"""The workspace folder: short turns at its DuckDB file, the uploads beside it, and erasing for real."""

import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
import platformdirs
from filelock import FileLock, Timeout

from siglib.errors import WorkspaceError
from siglib.reading import Upload
from siglib.workspace.index import thinned_indexes
from siglib.workspace.schema import migrate

Connection = duckdb.DuckDBPyConnection

LOCK_WAIT_SECONDS = 20
OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
FOLDERS = ("files", "templates", "datasets", "features", "models", "jobs", "snapshots", "checkpoints")
FRESH = "fresh.duckdb"
THINNED = "thinned"  # marks the folder of a dataset that has lost some of its rows
GIVEN_IDS = """(SELECT unnest(from_json($ids, '["VARCHAR"]')))"""
FILES_IN_USE = "SELECT file FROM enrolments UNION SELECT file FROM check_inputs"
DIGESTS_IN_USE = "SELECT digest FROM enrolments UNION SELECT digest FROM samples"


def new_id() -> str:
    return uuid.uuid4().hex


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def query(database: Connection, sql: str, **values: object) -> list[tuple[Any, ...]]:
    """Run `sql` with its $names bound to `values`."""
    return database.execute(sql, values).fetchall()


def insert(database: Connection, table: str, rows: Sequence[Sequence[object]]) -> None:
    """Add rows in one statement. DuckDB parses JSON far faster than it binds Python values one by one."""
    if rows:
        cells = ", ".join(f"row[{column + 1}]" for column in range(len(rows[0])))
        sql = f"""INSERT INTO {table} SELECT {cells} FROM (SELECT unnest(from_json($rows, '[["VARCHAR"]]')) AS row)"""
        query(database, sql, rows=json.dumps(rows, default=str))


def write_whole(path: Path, data: bytes) -> None:
    """The file appears complete or not at all."""
    partial = path.with_name(f"{path.name}.{new_id()}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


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
            unfinished = self.home / "erasing"  # so that the next turn finishes it, if this process dies
            with duckdb.connect(self.database_path, config=OFFLINE) as database:
                database.begin()
                migrate(database)
                yield database
                if asked := erasing:
                    unfinished.touch()
                database.commit()
                if erasing := unfinished.exists():
                    self._sweep(database)
            if erasing:
                try:
                    self._rewrite()
                except duckdb.Error:  # a full disk: the erasing waits, and the workspace still opens
                    self.database_path.with_name(FRESH).unlink(missing_ok=True)
                    if asked:
                        raise
                else:
                    unfinished.unlink()

    def query(self, sql: str, **values: object) -> list[tuple[Any, ...]]:
        with self.connect() as database:
            return query(database, sql, **values)

    def keep(self, upload: Upload) -> str:
        """Store an upload and return its key. Call it while connected, so that no sweep precedes its row."""
        if not (self.files / upload.sha256).exists():
            write_whole(self.files / upload.sha256, upload.data)
        return upload.sha256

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
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise WorkspaceError(
                f"The database cannot be used. If another program has it open, close that first. ({error})"
            ) from error
        except OSError as error:
            raise WorkspaceError(f"The workspace in {self.home} cannot be used ({error.strerror}).") from error

    def _sweep(self, database: Connection) -> None:
        """Delete every file of ours that no row names. Our names start with a hexadecimal key."""
        for folder, key_length, in_use_sql in (
            (self.files, 64, FILES_IN_USE),
            (self.cache, 64, FILES_IN_USE),
            (self.features, 32, DIGESTS_IN_USE),
            (self.models, 8, "SELECT id FROM runs"),
            (self.jobs, 8, "SELECT job_id FROM runs WHERE status IN ('queued', 'running')"),
        ):
            in_use = {key for (key,) in query(database, in_use_sql)}
            for name in os.listdir(folder):  # noqa: PTH208  (a Path for each of 100,000 files takes a second)
                if name[:key_length] not in in_use and re.match(f"[0-9a-f]{{{key_length}}}", name):
                    (folder / name).unlink(missing_ok=True)
        for path, rest in thinned_indexes(
            self.cache, {key for (key,) in query(database, "SELECT file FROM enrolments")}
        ):
            path.unlink()
            if rest:
                with suppress(OSError):  # it is a cache
                    write_whole(path, rest)
        owners = {key for (key,) in query(database, f"{DIGESTS_IN_USE} UNION SELECT fingerprint FROM runs")}
        for path in self.checkpoints.glob("[0-9a-f]" * 16 + "*"):
            if path.name.partition(".")[0] not in owners:
                path.unlink(missing_ok=True)
        for snapshot in self.snapshots.glob("tmp*"):
            shutil.rmtree(snapshot, ignore_errors=True)
        imported = {key for (key,) in query(database, "SELECT id FROM datasets")}
        for folder in self.datasets.glob("[0-9a-f]" * 32):
            if folder.name not in imported:
                with suppress(Timeout), self.import_lock(folder.name):
                    shutil.rmtree(folder)
            elif (folder / THINNED).exists():
                sql = "SELECT position::TEXT FROM samples WHERE dataset_id = $id"
                named = {position for (position,) in query(database, sql, id=folder.name)}
                for name in sorted(set(os.listdir(folder)) - named):  # noqa: PTH208  (the mark goes last)
                    (folder / name).unlink()

    def _rewrite(self) -> None:
        """DELETE, CHECKPOINT and VACUUM all leave the bytes in the file. A copy holds only the living rows."""
        fresh = self.database_path.with_name(FRESH)
        for leftover in (fresh, fresh.with_suffix(".duckdb.wal")):
            leftover.unlink(missing_ok=True)
        with duckdb.connect(self.database_path, config=OFFLINE) as database:
            quoted = str(fresh).replace("'", "''")
            database.execute(f"ATTACH '{quoted}' AS fresh; COPY FROM DATABASE siglib TO fresh; DETACH fresh")
        os.replace(fresh, self.database_path)
