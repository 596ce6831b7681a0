"""Named arrays as safetensors, so that no model or cache is ever unpickled."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def packed(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({name: np.array(array, order="C") for name, array in arrays.items()})  # no views


def unpacked(data: bytes) -> Arrays:
    """Empty if it is damaged."""
    try:
        return safetensors.numpy.load(data)
    except safetensors.SafetensorError:
        return {}


def bytes_if_any(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""
