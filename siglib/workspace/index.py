"""The embeddings of all references in one file, since reading thousands of templates takes many seconds."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np

from siglib.core.arrays import bytes_if_any, packed, unpacked
from siglib.signature import Floats

PREFIX = "sketches."


def read_index(path: Path) -> dict[str, Floats]:
    """By the key of each reference's file. It is a cache: empty if it is missing or damaged."""
    if not (saved := unpacked(bytes_if_any(path))):
        return {}
    return dict(zip(saved["keys"].tobytes().decode().split(), saved["rows"], strict=True))


def index_bytes(rows: Mapping[str, Floats]) -> bytes:
    keys = np.frombuffer(" ".join(rows).encode(), np.uint8)
    return packed({"keys": keys, "rows": np.array(list(rows.values()), np.float16)})


def thinned_indexes(folder: Path, in_use: Collection[str]) -> Iterator[tuple[Path, bytes | None]]:
    """Each index that holds an embedding of an erased file, with what it should hold instead."""
    for path in (folder / name for name in os.listdir(folder) if name.startswith(PREFIX)):  # noqa: PTH208
        rows = read_index(path)
        kept = {key: row for key, row in rows.items() if key in in_use}
        if len(kept) < len(rows) or not kept:
            yield path, index_bytes(kept) if kept else None
