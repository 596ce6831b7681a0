"""DuckDB itself: opening a file for a moment, asking it, and writing it anew."""

import gc
import json
import os
import threading
import uuid
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import duckdb

Connection = duckdb.DuckDBPyConnection
OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# DuckDB has no class of error for these.
DAMAGE = ("Corrupt ", "not a valid DuckDB", "Could not read", "replaying WAL", "Serialization Error")
GIVEN_IDS = """(SELECT unnest(from_json($ids, '["VARCHAR"]')))"""
GIVEN_PAIRS = """unnest(from_json($pairs, '[["VARCHAR"]]')) AS given(pair)"""

Loaded = TypeVar("Loaded")


def query(database: Connection, sql: str, **values: object) -> list[tuple[Any, ...]]:
    """Run `sql` with its $names bound to `values`. For `GIVEN_IDS` and its like, give any collection."""
    for name, value in values.items():
        if f"from_json(${name}," in sql and isinstance(value, Collection):
            values[name] = json.dumps(list(value), default=str)
    return database.execute(sql, values).fetchall()


def scalars(database: Connection, sql: str, **values: object) -> list[Any]:
    return [cell for (cell,) in query(database, sql, **values)]


def insert(database: Connection, table: str, rows: Sequence[Sequence[object]]) -> None:
    """Add rows in one statement. DuckDB parses JSON far faster than it binds Python values one by one."""
    if rows:
        cells = ", ".join(f"row[{column + 1}]" for column in range(len(rows[0])))
        sql = f"""INSERT INTO {table} SELECT {cells} FROM (SELECT unnest(from_json($rows, '[["VARCHAR"]]')) AS row)"""
        query(database, sql, rows=rows)


def log_of(path: Path) -> Path:
    """It holds what was committed but is not yet in the file, as after a kill or on a full disk."""
    return path.with_name(f"{path.name}.wal")


def is_damage(error: Exception) -> bool:
    return isinstance(error, duckdb.Error) and any(words in str(error) for words in DAMAGE)


def format_of(database: Connection) -> int:
    """0 before it has any tables."""
    try:
        return int(scalars(database, "SELECT coalesce(max(version), 0) FROM store_format")[0])
    except duckdb.CatalogException:
        return 0


def in_memory(path: Path | None = None) -> Connection:
    """A copy of the file, if there is one."""
    database = duckdb.connect(config=OFFLINE | {"temp_directory": ""})
    if path and path.exists():
        database.execute(f"ATTACH {_quoted(path)} AS old (READ_ONLY); COPY FROM DATABASE old TO memory; DETACH old")
    return database


@contextmanager
def attached(path: Path, *, read_only: bool = False) -> Iterator[Connection]:
    """A transaction that is left open is rolled back."""
    engine, name = _engine(), f"store_{uuid.uuid4().hex}"
    try:
        with engine.cursor() as database:
            database.execute(f"ATTACH {_quoted(path)} AS {name} (TYPE duckdb, READ_ONLY {read_only}); USE {name}")
            yield database
    finally:
        try:
            with engine.cursor() as database:
                database.execute(f"DETACH DATABASE IF EXISTS {name}")
        except duckdb.Error:  # a full disk: what was committed stays in the log
            _engine.cache_clear()
            engine.close()


def files_of_rewrite(path: Path) -> tuple[Path, Path]:
    fresh = path.with_name("fresh.duckdb")
    return fresh, log_of(fresh)


def rewrite(path: Path) -> None:
    """Replace the file by a copy of its living rows, since DELETE, CHECKPOINT and VACUUM all leave the bytes in it.

    A file that is missing is created. Either way it appears complete or not at all.
    """
    fresh, _ = leftovers = files_of_rewrite(path)
    for leftover in leftovers:
        leftover.unlink(missing_ok=True)
    try:
        with duckdb.connect(config=OFFLINE) as database:
            database.execute(f"ATTACH {_quoted(fresh)} AS fresh")
            if path.exists():  # its log is folded in first, or it would be replayed into the copy
                database.execute(f"ATTACH {_quoted(path)} AS old; CHECKPOINT old; COPY FROM DATABASE old TO fresh")
            database.execute("CHECKPOINT fresh")  # closing would do it too, but hide a failure
        os.replace(fresh, path)
    finally:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)


@cache
def _engine() -> Connection:
    """Starting one takes 25 ms, and attaching a file to it 3."""
    return in_memory()


def _quoted(path: Path) -> str:
    return "'{}'".format(str(path).replace("'", "''"))


class MemoryCache(Generic[Loaded]):
    """What was last loaded, under the state of the rows that it came from."""

    def __init__(self, size: int = 1) -> None:
        self._size, self._entries, self._lock = size, dict[Hashable, Loaded](), threading.RLock()

    def get(self, state: Hashable, load: Callable[[], Loaded]) -> Loaded:
        """Sessions that ask at the same time share one load."""
        with self._lock:
            self._entries[state] = self._entries.pop(state) if state in self._entries else _without_collecting(load)
            if len(self._entries) > self._size:
                del self._entries[next(iter(self._entries))]
            return self._entries[state]


def _without_collecting(load: Callable[[], Loaded]) -> Loaded:
    """Python would look for cycles again and again among 100,000 new objects, which doubles the time."""
    gc.disable()
    try:
        return load()
    finally:
        gc.enable()
