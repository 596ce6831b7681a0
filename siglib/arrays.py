"""Named arrays as safetensors, so that no model or cache is ever unpickled."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def packed(arrays: Arrays) -> bytes:
    """With a checksum, since the format has none."""
    arrays = {name: np.array(array, order="C") for name, array in arrays.items()}  # no views
    return safetensors.numpy.save(arrays, {"crc32": _checksum(arrays)})


def unpacked(data: bytes) -> Arrays:
    """Empty if it is damaged."""
    return _checked(data) or {}


def is_intact(data: bytes) -> bool:
    return _checked(data) is not None


def bytes_if_any(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _checked(data: bytes) -> Arrays | None:
    try:
        arrays = safetensors.numpy.load(data)
    except safetensors.SafetensorError:
        return None
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    expected = (header.get("__metadata__") or {}).get("crc32")  # files of 0.5.0 and earlier have none
    return arrays if expected is None or expected == _checksum(arrays) else None


def _checksum(arrays: Arrays) -> str:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(array.tobytes(), zlib.crc32(f"{name}{array.dtype.str}{array.shape}".encode(), checksum))
    return f"{checksum:08x}"
