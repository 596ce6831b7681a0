"""Ink as JSON: Siglib's own format, signature_pad's toData(), and other programs' lists of points or of values."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, get_args

import numpy as np

from siglib.errors import InputError
from siglib.io.ink.channels import LABELS, REQUIRED, SPELLINGS, ink_from_channels
from siglib.io.ink.clock import UNTIMED, is_rising, times_of_day
from siglib.io.ink.points import AmbiguousInkError, build_ink, changes, check_count
from siglib.io.ink.table import WORDS, Table, are_words, find_columns
from siglib.signature import Floats, Ink, Pointer

FORMAT = "siglib-ink"
VERSION = 1
MAX_WRAPPERS = 6
MAX_PARTS = 10_000  # that are looked at around the ink
NOT_INK = "the JSON is neither Siglib's ink, nor strokes or points with x, y and time."

POINTS_KEYS = ("points", "paths", "path", "dots", "samples")
MAX_KEYS = 100  # of a point
WHITE = re.compile(r"white|transparent|#fff|#ffffff(ff)?|rgba?\(255,255,255(,[\d.]+)?\)")

Channels = dict[str, list[Any]]  # by the file's own names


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
        return _from_own_format(inks[0]) if _is_own(inks[0]) else _from_foreign_strokes(inks[0])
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
        if inks := [part for part in parts if _is_own(part) or _holds_strokes(part)]:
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
    ink = _from_own_strokes(document["strokes"], pointer if pointer in get_args(Pointer) else None)
    return replace(
        ink,
        synthetic=bool(document.get("synthetic")),
        y_direction_known=bool(document.get("y_direction_known", True)),
    )


def _from_own_strokes(strokes: list[dict[str, list[float]]], pointer: Pointer | None) -> Ink:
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


def _holds_strokes(part: Any) -> bool:
    if _is_stroke(part):
        return not (isinstance(part, dict) and _points_key(part))  # or else the points inside say it all
    return isinstance(part, list) and any(map(_is_stroke, part[:5]))


def _from_foreign_strokes(part: Any) -> Ink:
    """`part` is strokes, or all the points as if they were one."""
    strokes = [part] if _is_stroke(part) else part
    check_count(len(strokes))
    check_count(sum(map(_length, strokes)))
    strokes = [stroke for stroke in strokes if _length(stroke)]
    each = list(map(_channels, strokes))
    shared = [name for name in (each[0] if each else REQUIRED) if all(name in channels for channels in each)]
    values = {name: [value for channels in each for value in channels[name]] for name in shared}
    lengths = list(map(_length, strokes))
    if "?" in values and is_rising(_numbers("time", values["?"])):
        values["time"] = values.pop("?")
    keys = list(values)
    found = {name: keys[index] for name, index in find_columns(keys, SPELLINGS, REQUIRED).items()}
    if "time" not in found or None in values[found["time"]]:
        raise InputError(f"the timing is missing, for some points or for all. {UNTIMED}")

    table = _table({name: values[key] for name, key in found.items() if name in REQUIRED or any(values[key])}, found)
    if {*map(len, table.columns.values()), *map(len, table.labels.values())} != {sum(lengths)}:
        raise InputError("a stroke has more or fewer values of y, time or another channel than of x.")
    erasers = _erasers(strokes)
    if len(strokes) > 1 or strokes != [part]:
        table.labels["stroke"] = [str(number) for number in np.repeat(range(len(strokes)), lengths)]
    if any(erasers):
        table.labels["eraser"] = [str(int(erases)) for erases in np.repeat(erasers, lengths)]
    widths = [_width(stroke) for stroke, erases in zip(strokes, erasers, strict=True) if erases]
    ink = ink_from_channels(table, eraser_width=max(widths, default=0.0))
    # Only signature_pad's shape says where the ink comes from: a canvas, whose y points down.
    return replace(ink, y_direction_known=strokes != [part] and found["time"] == "time" and "time" in each[0])


def _is_stroke(part: Any) -> bool:
    if isinstance(part, dict):
        if key := _points_key(part):
            return _is_stroke(part[key][:1])
        return (x := _x_key(part)) is not None and isinstance(part[x], list)
    if not (isinstance(part, list) and part):
        return False
    if isinstance(first := part[0], dict):
        return (x := _x_key(first)) is not None and not isinstance(first[x], list)
    return isinstance(first, list) and 2 <= len(first) <= 4 and all(isinstance(one, int | float) for one in first)


def _points_key(stroke: dict[str, Any]) -> str | None:
    return next((key for key in POINTS_KEYS if isinstance(stroke.get(key), list)), None)


def _x_key(part: dict[str, Any]) -> str | None:
    return _x_among(tuple(part)) if len(part) <= MAX_KEYS else None


@lru_cache(maxsize=64)
def _x_among(keys: tuple[str, ...]) -> str | None:
    found = find_columns(keys, {name: SPELLINGS[name] for name in "xy"}, ())
    return keys[found["x"]] if len(found) == 2 else None


def _length(stroke: Any) -> int:
    return len(stroke[_points_key(stroke) or _x_key(stroke) or "points"] if isinstance(stroke, dict) else stroke)


def _channels(stroke: Any) -> Channels:
    """A point that is a bare list has x, y and a value of unknown meaning."""
    if isinstance(stroke, dict):
        if not (key := _points_key(stroke)):
            return {name: values for name, values in list(stroke.items())[:MAX_KEYS] if isinstance(values, list)}
        stroke = stroke[key]
    if isinstance(stroke[0], list):
        return dict(zip("xy?", map(list, zip(*stroke, strict=True)), strict=False))
    return {name: [point.get(name) for point in stroke] for name in list(stroke[0])[:MAX_KEYS]}


def _table(values: Channels, headings: dict[str, str]) -> Table:
    table = Table({}, {}, {name: heading.lower() for name, heading in headings.items()})
    for name, column in values.items():
        texts = ["" if value is None else str(value).strip().lower() for value in column]
        if name == "time" and (seconds := times_of_day(texts)) is not None:
            table.columns[name], table.headings[name] = seconds, "time (s)"
        elif name in LABELS or (name not in REQUIRED and are_words(texts)):
            table.labels[name] = texts
        elif name in REQUIRED or all(texts):
            table.columns[name] = _numbers(name, [WORDS.get(text, text) for text in texts])
    return table


def _numbers(name: str, values: list[Any]) -> Floats:
    try:
        return np.array([float(value) for value in values])
    except (TypeError, ValueError) as error:
        raise AmbiguousInkError(f"a value of {name} is missing or not a number.") from error


def _erasers(strokes: list[Any]) -> list[bool]:
    """Which strokes take ink away: those that say so, and white ones among others."""
    settings = [stroke if isinstance(stroke, dict) else {} for stroke in strokes]
    colours = [str(one.get("penColor") or one.get("color") or one.get("strokeColor")) for one in settings]
    white = [WHITE.fullmatch(colour.lower().replace(" ", "")) is not None for colour in colours]
    declared = [
        "destination-out" in (one.get("compositeOperation"), one.get("globalCompositeOperation"))
        or one.get("drawMode") is False
        or any(one.get(key) is True for key in ("eraser", "erase", "isEraser"))
        or any(str(one.get(key)).lower().startswith("erase") for key in ("tool", "mode", "type", "pointerType"))
        for one in settings
    ]
    on_white = not all(pale or erases for pale, erases in zip(white, declared, strict=True))
    return [erases or (pale and on_white) for pale, erases in zip(white, declared, strict=True)]


def _width(stroke: dict[str, Any]) -> float:
    """signature_pad's widths are radii."""
    width = 2 * float(stroke.get("maxWidth") or 0) or float(stroke.get("strokeWidth") or stroke.get("width") or 0)
    return width if np.isfinite(width) else 0.0
