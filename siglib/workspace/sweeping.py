"""Delete every file of the workspace that no row names. Such files' names start with a hexadecimal key."""

import os
import re
import shutil
from contextlib import suppress
from typing import TYPE_CHECKING

from filelock import Timeout

from siglib.core.files import write_whole
from siglib.workspace.database import Connection, query
from siglib.workspace.index import PREFIX, thinned_indexes

if TYPE_CHECKING:
    from siglib.workspace.store import Store

THINNED = "thinned"  # marks the folder of a dataset that has lost some of its rows
CACHE_FOLDER = re.compile(r"(templates|features)(-\d+)?")
CACHED = re.compile(rf"([0-9a-f]{{32}}){{1,2}}\.|{re.escape(PREFIX)}(ink|scan)-")
FILES_IN_USE = """SELECT file FROM enrolments UNION SELECT file FROM check_inputs
                  UNION SELECT fingerprint FROM sightings WHERE fingerprint NOT NULL"""
DIGESTS_IN_USE = "SELECT digest FROM enrolments UNION SELECT digest FROM samples"


def sweep(store: "Store", database: Connection) -> None:
    files, digests = _keys(database, FILES_IN_USE), _keys(database, DIGESTS_IN_USE)
    for folder, key_length, in_use in (
        (store.files, 64, files),
        (store.cache, 64, files),
        (store.features, 32, digests),
        (store.models, 8, _keys(database, "SELECT id FROM runs")),
        (store.jobs, 8, _keys(database, "SELECT job_id FROM runs WHERE status IN ('queued', 'running')")),
    ):
        for name in os.listdir(folder):  # noqa: PTH208  (a Path for each of 100,000 files takes a second)
            if name[:key_length] not in in_use and re.match(f"[0-9a-f]{{{key_length}}}", name):
                (folder / name).unlink(missing_ok=True)
    for path, rest in thinned_indexes(store.cache, _keys(database, "SELECT file FROM enrolments")):
        path.unlink()
        if rest:
            with suppress(OSError):  # it is a cache
                write_whole(path, rest)
    owners = digests | _keys(database, "SELECT fingerprint FROM runs")
    for path in store.checkpoints.glob("[0-9a-f]" * 16 + "*"):
        if path.name.partition(".")[0] not in owners:
            path.unlink(missing_ok=True)
    for snapshot in store.snapshots.glob("tmp*"):
        shutil.rmtree(snapshot, ignore_errors=True)
    sweep_datasets(store, database)
    sweep_stale_caches(store)


def sweep_stale_caches(store: "Store") -> None:
    """Those of releases that read files otherwise."""
    for folder in set(store.home.iterdir()) - {store.cache, store.features}:
        if CACHE_FOLDER.fullmatch(folder.name) and folder.is_dir():
            for name in filter(CACHED.match, os.listdir(folder)):  # noqa: PTH208
                (folder / name).unlink(missing_ok=True)
            with suppress(OSError):  # it holds something that is not ours
                folder.rmdir()


def sweep_datasets(store: "Store", database: Connection) -> None:
    imported = _keys(database, "SELECT id FROM datasets")
    for folder in store.datasets.glob("[0-9a-f]" * 32):
        if folder.name not in imported:
            with suppress(Timeout, FileNotFoundError), store.import_lock(folder.name):
                shutil.rmtree(folder)
        elif (folder / THINNED).exists():
            named = _keys(database, "SELECT position::TEXT FROM samples WHERE dataset_id = $id", id=folder.name)
            for name in sorted(set(os.listdir(folder)) - named):  # noqa: PTH208  (the mark goes last)
                (folder / name).unlink()


def holds_stored_files(store: "Store") -> bool:
    """Of the kinds that only a row can bring back into use."""
    key = "[0-9a-f]"
    kinds = (store.files, key * 64), (store.datasets, key * 32), (store.models, f"{key * 8}.safetensors")
    return any(any(folder.glob(pattern)) for folder, pattern in kinds)


def _keys(database: Connection, sql: str, **values: object) -> set[str]:
    return {key for (key,) in query(database, sql, **values)}
