"""Ink as JSON: Siglib's own format, and what signature_pad's toData() returns."""

import json
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from siglib.errors import InputError
from siglib.readers.points import build_ink, changes, check_count
from siglib.signature import Floats, Ink, Pointer

FORMAT = "siglib-ink"
VERSION = 1


def parse_json(text: str) -> Ink:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the JSON is damaged or cut off ({error}).") from error
    try:
        return _from_signature_pad(document) if isinstance(document, list) else _from_own_format(document)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"the JSON has no {error}, so it is neither Siglib's ink nor signature_pad's.") from error
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError("the JSON is neither Siglib's ink nor signature_pad's.") from error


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


def _from_own_format(document: dict[str, Any]) -> Ink:
    if document["format"] != FORMAT:
        raise TypeError
    if document["version"] > VERSION:
        raise InputError("the ink was saved by a newer Siglib. Upgrade to open it.")
    pointer = document.get("pointer")
    ink = _from_strokes(document["strokes"], pointer if pointer in get_args(Pointer) else None)
    return replace(
        ink,
        synthetic=bool(document.get("synthetic")),
        y_direction_known=bool(document.get("y_direction_known", True)),
    )


def _from_signature_pad(groups: list[Any]) -> Ink:
    # Version 2 gives each stroke as a bare list; later versions wrap it with the pen's settings.
    strokes = [group if isinstance(group, list) else group["points"] for group in groups]
    columns = [
        {"x": [p["x"] for p in stroke], "y": [p["y"] for p in stroke], "t": [p["time"] for p in stroke]}
        | ({"pressure": [p["pressure"] for p in stroke]} if all("pressure" in p for p in stroke) else {})
        for stroke in strokes
    ]
    return _from_strokes(columns, pointer=None)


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
