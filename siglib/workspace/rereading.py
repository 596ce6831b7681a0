"""Go through a dataset that formats 1 to 4 imported, since some of what they took is now refused."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from siglib.core.arrays import bytes_if_any
from siglib.core.parallel import in_processes, processes_for
from siglib.detection.screening import screen
from siglib.errors import InputError
from siglib.io.datasets.importing import BATCH_FILES, MIN_FILES_FOR_PROCESSES
from siglib.io.decoding import decode
from siglib.workspace.database import query
from siglib.workspace.integrity import is_whole
from siglib.workspace.names import id_named
from siglib.workspace.store import Store

UNTRIED = "SELECT position, digest FROM samples WHERE dataset_id = $id AND sha256 IS NULL AND source IS NULL"
PASSED = """UPDATE samples SET sha256 = file[2] FROM unnest(from_json($files, '[["VARCHAR"]]')) AS given(file)
            WHERE dataset_id = $id AND position = file[1]::INTEGER"""


def refused_samples(store: Store, name: str, progress: Callable[[int, int], object] | None) -> set[str]:
    """Their digests. The first time takes as long as an import: a file that passes gets its SHA-256, as it does there.

    A damaged file is neither, and is left for whoever opens it to report.
    """
    with store.connect() as database:
        key = id_named(database, "datasets", name) or ""
        rows = query(database, UNTRIED, id=key)
    refused, processes = set(), processes_for(len(rows), worth_it=MIN_FILES_FOR_PROCESSES)
    for start in range(0, len(rows), BATCH_FILES):
        if progress:
            progress(start, len(rows))
        batch, passed = rows[start : start + BATCH_FILES], []
        paths = ((store.datasets / key / str(position),) for position, _ in batch)
        for (position, digest), (whole, sha256) in zip(batch, in_processes(_reread, paths, processes), strict=True):
            if sha256:
                passed.append((str(position), sha256))
            elif whole:
                refused.add(digest)
        store.query(PASSED, files=json.dumps(passed), id=key)
    return refused


def _reread(path: Path) -> tuple[bool, str | None]:
    """Whether it is whole, and its SHA-256 if it passes."""
    data = bytes_if_any(path)
    try:
        screen(decode(data))
    except InputError:
        return is_whole(data), None
    return True, hashlib.sha256(data).hexdigest()
