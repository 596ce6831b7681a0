"""Named arrays as safetensors, so that no model or cache is ever unpickled."""

import json
import zlib
from dataclasses import fields, is_dataclass
from itertools import count, takewhile
from typing import Any, get_args, get_origin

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


def flattened(value: Any, path: str = "") -> Arrays:
    """Nested dataclasses as flat arrays, each under its field's name."""
    parts: list[tuple[object, Any]]
    if isinstance(value, tuple):
        parts = list(enumerate(value))
    elif is_dataclass(value):
        parts = [(field.name, getattr(value, field.name)) for field in fields(value)]
    else:
        return {path: np.asarray(value)}
    return {name: array for key, part in parts for name, array in flattened(part, f"{path}/{key}").items()}


def nested(kind: Any, arrays: Arrays, path: str = "") -> Any:
    if get_origin(kind) is tuple:
        places = (f"{path}/{index}" for index in count())
        present = takewhile(lambda place: any(name.startswith(f"{place}/") for name in arrays), places)
        return tuple(nested(get_args(kind)[0], arrays, place) for place in present)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(*(nested(field.type, arrays, f"{path}/{field.name}") for field in fields(kind)))
    return arrays[path].item() if kind in (float, bool) else arrays[path]
