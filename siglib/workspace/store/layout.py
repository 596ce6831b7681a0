"""What lies where in the workspace's folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock

from siglib.core.arrays import packed, unpacked
from siglib.core.files import bytes_if_any
from siglib.io.decoding import READING_VERSION
from siglib.signature import Floats
from siglib.workspace.store.permissions import privately

if TYPE_CHECKING:
    pass


INDEX_PREFIX = "sketches."  # an index holds all references' embeddings, since thousands of templates are slow to read

THINNED = "thinned"  # marks the folder of a dataset that has lost some of its rows


class Layout:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.database_path = home / "siglib.duckdb"
        self.lock_path = home / "siglib.lock"
        self.erasing_mark = home / "erasing"  # so that a later transaction finishes it, after a kill or a full disk
        self.files = home / "files"  # uploads, under their SHA-256
        self.cache = home / f"templates-{READING_VERSION}"  # of those uploads, with the embedding indexes
        self.datasets = home / "datasets"
        self.features = home / f"features-{READING_VERSION}"
        self.models = home / "models"
        self.checkpoints = home / "checkpoints"
        self.jobs = home / "jobs"
        self.snapshots = home / "snapshots"
        stored = (self.files, self.datasets, self.models, self.checkpoints)
        self.folders = (*stored, self.cache, self.features, self.jobs, self.snapshots)

    def holds_stored_files(self) -> bool:
        """Of the kinds that only a row can bring back into use."""
        key = "[0-9a-f]"
        kinds = (self.files, key * 64), (self.datasets, key * 32), (self.models, f"{key * 8}.safetensors")
        return any(any(folder.glob(pattern)) for folder, pattern in kinds)

    @contextmanager
    def import_lock(self, dataset_id: str) -> Iterator[None]:
        """Held while a dataset's files are written, to tell them from the remains of an import that died."""
        path = self.datasets / f"{dataset_id}.lock"
        with privately(), FileLock(path, timeout=0):
            yield
        path.unlink(missing_ok=True)


def read_index(path: Path) -> dict[str, Floats]:
    """Embeddings by the key of each reference's file. It is a cache: empty if it is missing or damaged."""
    if not (saved := unpacked(bytes_if_any(path))):
        return {}
    return dict(zip(saved["keys"].tobytes().decode().split(), saved["rows"], strict=True))


def index_bytes(rows: Mapping[str, Floats]) -> bytes:
    keys = np.frombuffer(" ".join(rows).encode(), np.uint8)
    return packed({"keys": keys, "rows": np.array(list(rows.values()), np.float16)})
