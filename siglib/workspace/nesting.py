"""Nested dataclasses as the flat arrays that safetensors holds, and back."""

from dataclasses import fields, is_dataclass
from itertools import count, takewhile
from typing import Any, get_args, get_origin

import numpy as np

from siglib.arrays import Arrays


def flattened(value: Any, path: str = "") -> Arrays:
    if is_dataclass(value) or isinstance(value, tuple):
        parts = (
            enumerate(value)
            if isinstance(value, tuple)
            else ((one.name, getattr(value, one.name)) for one in fields(value))
        )
        return {name: array for key, part in parts for name, array in flattened(part, f"{path}/{key}").items()}
    return {path: np.asarray(value)}


def nested(kind: Any, arrays: Arrays, path: str = "") -> Any:
    if get_origin(kind) is tuple:
        places = (f"{path}/{index}" for index in count())
        present = takewhile(lambda place: any(name.startswith(f"{place}/") for name in arrays), places)
        return tuple(nested(get_args(kind)[0], arrays, place) for place in present)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(*(nested(field.type, arrays, f"{path}/{field.name}") for field in fields(kind)))
    return arrays[path].item() if kind in (float, bool) else arrays[path]
