"""Copy a dataset's files into the workspace, and check again those that an earlier release copied."""

import hashlib
import json
import shutil
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import astuple, replace
from pathlib import Path

from siglib.core.files import bytes_if_any
from siglib.core.parallel import in_processes, processes_for
from siglib.dataset import Dataset
from siglib.detection.screening import screen
from siglib.errors import InputError
from siglib.io.datasets.importing import (
    BATCH_FILES,
    MIN_FILES_FOR_PROCESSES,
    FileFacts,
    Found,
    Plan,
    Skipped,
    nothing_found,
    plan_import,
    survey,
)
from siglib.io.datasets.manifests import MANIFEST
from siglib.io.decoding import READING_VERSION, decode
from siglib.io.sources import Entry, Source, open_source
from siglib.workspace.people.names import id_named, tidy
from siglib.workspace.store import Store, new_id, now
from siglib.workspace.store.database import GIVEN_PAIRS, Connection, insert, query
from siglib.workspace.store.files import is_decodable
from siglib.workspace.store.garbage import collect_dataset_files

Progress = Callable[[int, int], object]  # files done, files in all

UNCHECKED = "SELECT position, digest FROM samples WHERE dataset_id = $id AND sha256 IS NULL AND source IS NULL"
PASSED = f"UPDATE samples SET sha256 = pair[2] FROM {GIVEN_PAIRS} WHERE dataset_id = $id AND position = pair[1]::INT"


class _Journal:
    """What an unfinished import has found out, so that it can resume. It holds hashes, and no names or signatures."""

    def __init__(self, store: Store, entries: Sequence[Entry]) -> None:
        listing = json.dumps([READING_VERSION, *sorted(one.path for one in entries)]).encode()
        self.path = store.datasets / f"unfinished-{hashlib.sha256(listing).hexdigest()[:16]}"
        self.known: dict[str, FileFacts] = {}  # by a file's SHA-256
        for line in bytes_if_any(self.path).splitlines():
            with suppress(ValueError, TypeError):  # the line that was being written
                facts = FileFacts(*json.loads(line))
                self.known[facts.sha256] = facts

    def note(self, found: Found) -> None:
        if found.facts.sha256 not in self.known:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(f"\n{json.dumps(astuple(found.facts))}")


def open_dataset(source: Source) -> AbstractContextManager[list[Entry]]:
    """A manifest stands for its folder."""
    return open_source(source.parent if isinstance(source, Path) and MANIFEST.search(source.name) else source)


def preview(source: Source) -> Plan:
    """What importing it would take, but for files that turn out to hold no signature. Nothing is stored."""
    with open_dataset(source) as entries:
        plan = plan_import(entries)
    if not plan.places:
        raise nothing_found(len(entries), plan.skipped)
    return plan


def import_dataset(
    store: Store, entries: list[Entry], name: str, layout: str, reserved: Collection[str], progress: Progress | None
) -> None:
    with store.connect() as database:
        _check_free(database, name, reserved)
        store.check_writable()
        collect_dataset_files(store, database)  # or each interruption would leave another copy
    key, journal = new_id(), _Journal(store, entries)
    folder = store.datasets / key
    with store.explained(), store.import_lock(key):
        folder.mkdir()
        try:
            found, skipped = _copy_files(entries, folder, journal, progress)
            fingerprint = Dataset(name, tuple(one.sample for one in found)).fingerprint
            layout = layout or ", ".join(sorted({one.layout for one in found}))
            synthetic = any(one.facts.synthetic for one in found)
            with store.connect() as database:
                _check_free(database, name, reserved)
                insert(database, "datasets", [(key, tidy(name), layout, fingerprint, synthetic, now())])
                insert(database, "samples", [(key, at, *_sample_row(one)) for at, one in enumerate(found)])
                insert(database, "skipped_files", [(key, at, one.path, one.reason) for at, one in enumerate(skipped)])
            journal.path.unlink(missing_ok=True)
        finally:  # Ctrl+C may come just after the commit
            if not store.query("SELECT 1 FROM datasets WHERE id = $id", id=key):
                shutil.rmtree(folder)


def _copy_files(
    entries: list[Entry], folder: Path, journal: _Journal, progress: Progress | None
) -> tuple[list[Found], list[Skipped]]:
    found: list[Found] = []
    skipped: list[Skipped] = []
    for done, result in enumerate(survey(entries, screen, journal.known), start=1):
        if isinstance(result, Found):
            (folder / str(len(found))).write_bytes(result.data)
            journal.note(result)
            found.append(replace(result, data=b""))
        else:
            skipped.append(result)
        if progress:
            progress(min(done, len(entries)), len(entries))
    if not found:
        raise nothing_found(len(entries), skipped)
    return found, skipped


def _sample_row(found: Found) -> tuple[object, ...]:
    one = found.sample
    return one.writer, one.label, one.name, one.kind, one.digest, one.source, one.split, found.facts.sha256


def _check_free(database: Connection, name: str, reserved: Collection[str]) -> None:
    if id_named(database, "datasets", name) or tidy(name).lower() in map(str.lower, reserved):
        raise InputError(f"There is already a dataset called {tidy(name)}. Choose another name.")


def refused_samples(store: Store, name: str, progress: Progress | None) -> set[str]:
    """The digests of what formats 1 to 4 imported, and an import now refuses.

    The first time takes as long as an import: a file that passes gets its SHA-256, as it does there. A damaged file is
    neither, and is left for whoever opens it to report.
    """
    with store.connect() as database:
        key = id_named(database, "datasets", name) or ""
        rows = query(database, UNCHECKED, id=key)
    refused, processes = set(), processes_for(len(rows), worth_it=MIN_FILES_FOR_PROCESSES)
    for start in range(0, len(rows), BATCH_FILES):
        if progress:
            progress(start, len(rows))
        batch, passed = rows[start : start + BATCH_FILES], []
        paths = ((store.datasets / key / str(position),) for position, _ in batch)
        for (position, digest), (undamaged, sha256) in zip(
            batch, in_processes(_recheck, paths, processes), strict=True
        ):
            if sha256:
                passed.append((str(position), sha256))
            elif undamaged:
                refused.add(digest)
        store.query(PASSED, pairs=passed, id=key)
    return refused


def _recheck(path: Path) -> tuple[bool, str | None]:
    """Whether it is undamaged, and its SHA-256 if it passes."""
    data = bytes_if_any(path)
    try:
        screen(decode(data))
    except InputError:
        return is_decodable(data), None
    return True, hashlib.sha256(data).hexdigest()
