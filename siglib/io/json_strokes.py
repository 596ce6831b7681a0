"""Strokes as other programs write them in JSON: signature_pad's toData(), lists of points, and lists of values."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from siglib.errors import InputError
from siglib.io.channels import LABELS, REQUIRED, SPELLINGS, ink_from_channels
from siglib.io.clock import UNTIMED, is_rising, times_of_day
from siglib.io.points import check_count
from siglib.io.table import WORDS, Table, are_words, find_columns
from siglib.io.unclear import UnclearError
from siglib.signature import Floats, Ink

POINTS_KEYS = ("points", "paths", "path", "dots", "samples")
MAX_KEYS = 100  # of a point
WHITE = re.compile(r"white|transparent|#fff|#ffffff(ff)?|rgba?\(255,255,255(,[\d.]+)?\)")

Channels = dict[str, list[Any]]  # by the file's own names


def holds_strokes(part: Any) -> bool:
    if _is_stroke(part):
        return not (isinstance(part, dict) and _points_key(part))  # or else the points inside say it all
    return isinstance(part, list) and any(map(_is_stroke, part[:5]))


def ink_from_strokes(part: Any) -> Ink:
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
        raise UnclearError(f"a value of {name} is missing or not a number.") from error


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
