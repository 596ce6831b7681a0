"""Ink as JSON: Siglib's own format, and finding ink in what other programs wrap around it."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from siglib.errors import InputError
from siglib.io.json_strokes import holds_strokes, ink_from_strokes
from siglib.io.points import build_ink, changes, check_count
from siglib.signature import Floats, Ink, Pointer

FORMAT = "siglib-ink"
VERSION = 1
MAX_WRAPPERS = 6
MAX_PARTS = 10_000  # that are looked at around the ink
NOT_INK = "the JSON is neither Siglib's ink, nor strokes or points with x, y and time."


def parse_json(text: str) -> Ink:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the JSON is damaged or cut off ({error}).") from error
    try:
        inks = _inks_in(document)
        if len(inks) > 1:
            raise InputError(f"the JSON holds {len(inks)} signatures. Save each in a file of its own.")
        if not inks:
            raise InputError("the ink is blank: it has no points." if document == [] else NOT_INK)
        return _from_own_format(inks[0]) if _is_own(inks[0]) else ink_from_strokes(inks[0])
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"the ink has no {error}, so it is neither whole nor Siglib's.") from error
    except (TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(NOT_INK) from error


def encode_json(ink: Ink) -> bytes:
    channels = {"x": ink.x, "y": ink.y, "t": ink.time * 1000}
    optional = {"pressure": ink.pressure, "tilt_x": ink.tilt_x, "tilt_y": ink.tilt_y}
    channels |= {name: values for name, values in optional.items() if values is not None}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "pointer": ink.pointer,
        "synthetic": ink.synthetic,
        "y_direction_known": ink.y_direction_known,
        "strokes": [{name: values[stroke].tolist() for name, values in channels.items()} for stroke in ink.strokes()],
    }
    return json.dumps(document, separators=(",", ":")).encode()


def _inks_in(document: Any) -> list[Any]:
    """The outermost ones. A form or a database puts ink under a key of its own, often as a string of more JSON."""
    parts = [document]
    for _ in range(MAX_WRAPPERS):
        inside: list[Any] = []
        if inks := [part for part in parts if _is_own(part) or holds_strokes(part)]:
            return inks
        for part in parts:
            if isinstance(part, dict | list):
                inside += part.values() if isinstance(part, dict) else part
            elif isinstance(part, str) and part.lstrip().startswith(("[", "{", '"')):
                with suppress(ValueError):
                    inside.append(json.loads(part))
        parts = inside[:MAX_PARTS]
    return []


def _is_own(part: Any) -> bool:
    return isinstance(part, dict) and part.get("format") == FORMAT


def _from_own_format(document: dict[str, Any]) -> Ink:
    if document["version"] > VERSION:
        raise InputError("the ink was saved by a newer Siglib. Upgrade to open it.")
    pointer = document.get("pointer")
    ink = _from_strokes(document["strokes"], pointer if pointer in get_args(Pointer) else None)
    return replace(
        ink,
        synthetic=bool(document.get("synthetic")),
        y_direction_known=bool(document.get("y_direction_known", True)),
    )


def _from_strokes(strokes: list[dict[str, list[float]]], pointer: Pointer | None) -> Ink:
    lengths = [len(stroke["x"]) for stroke in strokes]
    check_count(sum(lengths))

    def channel(name: str) -> Floats:
        if [len(stroke[name]) for stroke in strokes] != lengths:
            raise InputError(f"a stroke has more or fewer values of {name} than of x.")
        try:
            return np.array([float(value) for stroke in strokes for value in stroke[name]])
        except (TypeError, ValueError) as error:
            raise InputError(f"a value of {name} is missing or not a number.") from error

    def recorded(*names: str) -> bool:
        return all(name in stroke for stroke in strokes for name in names)

    return build_ink(
        channel("x"),
        channel("y"),
        channel("t") / 1000,
        starts=changes(np.repeat(np.arange(len(lengths)), lengths)),
        pressure=channel("pressure") if recorded("pressure") else None,
        tilt=(channel("tilt_x"), channel("tilt_y")) if recorded("tilt_x", "tilt_y") else None,
        pointer=pointer,
    )
