"""Garbage collection: delete every file of the workspace that no row names."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from siglib.core.files import write_atomically
from siglib.workspace.store.database import Connection, scalars
from siglib.workspace.store.layout import INDEX_PREFIX, THINNED, Layout, index_bytes, read_index

CACHE_FOLDER = re.compile(r"(templates|features)(-\d+)?")
CACHED = re.compile(rf"([0-9a-f]{{32}}){{1,2}}\.|{re.escape(INDEX_PREFIX)}(ink|scan)-")
FILES_IN_USE = """SELECT file FROM enrolments UNION SELECT file FROM check_inputs
                  UNION SELECT fingerprint FROM sightings WHERE fingerprint NOT NULL"""
DIGESTS_IN_USE = "SELECT digest FROM enrolments UNION SELECT digest FROM samples"


def collect_garbage(layout: Layout, database: Connection) -> None:
    """Only names that start with a hexadecimal key are ours."""
    files, digests = _keys(database, FILES_IN_USE), _keys(database, DIGESTS_IN_USE)
    for folder, key_length, in_use in (
        (layout.files, 64, files),
        (layout.cache, 64, files),
        (layout.features, 32, digests),
        (layout.models, 8, _keys(database, "SELECT id FROM runs")),
        (layout.jobs, 8, _keys(database, "SELECT job_id FROM runs WHERE status IN ('queued', 'running')")),
    ):
        for name in os.listdir(folder):  # noqa: PTH208  (a Path for each of 100,000 files takes a second)
            if name[:key_length] not in in_use and re.match(f"[0-9a-f]{{{key_length}}}", name):
                (folder / name).unlink(missing_ok=True)
    _prune_indexes(layout.cache, _keys(database, "SELECT file FROM enrolments"))
    owners = digests | _keys(database, "SELECT fingerprint FROM runs")
    for path in layout.checkpoints.glob("[0-9a-f]" * 16 + "*"):
        if path.name.partition(".")[0] not in owners:
            path.unlink(missing_ok=True)
    for snapshot in layout.snapshots.glob("tmp*"):
        shutil.rmtree(snapshot, ignore_errors=True)
    collect_dataset_files(layout, database)
    delete_stale_caches(layout)


def delete_stale_caches(layout: Layout) -> None:
    """Those of releases that read files otherwise."""
    for folder in set(layout.home.iterdir()) - {layout.cache, layout.features}:
        if CACHE_FOLDER.fullmatch(folder.name) and folder.is_dir():
            for name in filter(CACHED.match, os.listdir(folder)):  # noqa: PTH208
                (folder / name).unlink(missing_ok=True)
            with suppress(OSError):  # it holds something that is not ours
                folder.rmdir()


def collect_dataset_files(layout: Layout, database: Connection) -> None:
    imported = _keys(database, "SELECT id FROM datasets")
    for folder in layout.datasets.glob("[0-9a-f]" * 32):
        if folder.name not in imported:
            with suppress(Timeout, FileNotFoundError), layout.import_lock(folder.name):
                shutil.rmtree(folder)
        elif (folder / THINNED).exists():
            named = _keys(database, "SELECT position::TEXT FROM samples WHERE dataset_id = $id", id=folder.name)
            for name in sorted(set(os.listdir(folder)) - named):  # noqa: PTH208  (the mark goes last)
                (folder / name).unlink()


def _prune_indexes(folder: Path, in_use: set[str]) -> None:
    for name in os.listdir(folder):  # noqa: PTH208
        if name.startswith(INDEX_PREFIX):
            rows = read_index(folder / name)
            kept = {key: row for key, row in rows.items() if key in in_use}
            if len(kept) < len(rows) or not kept:
                (folder / name).unlink()
            if 0 < len(kept) < len(rows):
                with suppress(OSError):  # it is a cache
                    write_atomically(folder / name, index_bytes(kept))


def _keys(database: Connection, sql: str, **values: object) -> set[str]:
    return set(scalars(database, sql, **values))
