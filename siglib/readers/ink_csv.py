"""Ink as a table with one point a row and named columns, MOBISIG's files included."""

import re
from dataclasses import replace

import numpy as np

from siglib.limits import MAX_POINTS
from siglib.readers.points import build_ink, changes
from siglib.readers.table import read_table
from siglib.signature import Floats, Ink, Mask

TIME_UNITS = {"ms|msecs?|millis(econds)?": 1e-3, "[uµμ]s|microseconds": 1e-6, "ns": 1e-9, "s|secs?|seconds": 1.0}
AXIS = "(pos|position|coord|coordinate)?{}(pos|position|coord|coordinate|px|mm)?"
SPELLINGS = {
    "x": AXIS.format("x"),
    "y": AXIS.format("y"),
    "time": f"(t|time|timestamp|elapsed)({'|'.join(TIME_UNITS)})?",
    "stroke": "stroke(id|index|no|number)?",
    "pen_down": "pen|pendown|down|penstatus|penstate|button|buttonstatus|contact",
    "pen_up": "penup",
    "pressure": "p|pressure|force",
    "tilt_x": "tiltx|xtilt",
    "tilt_y": "tilty|ytilt",
    "velocity_x": "velocityx",
    "velocity_y": "velocityy",
    "finger_area": "fingerarea",
}


def parse_csv(text: str) -> Ink:
    table = read_table(text, SPELLINGS, required=("x", "y", "time"), max_rows=MAX_POINTS)
    newest_first = (np.diff(table.columns["time"]) <= 0).all()
    columns = {name: column[::-1] if newest_first else column for name, column in table.columns.items()}
    seconds = columns["time"] * _time_unit(table.headings["time"], columns["time"])
    touching = _touching(columns)
    by_finger = "finger_area" in columns
    ink = build_ink(
        columns["x"],
        columns["y"],
        seconds,
        starts=_stroke_starts(columns, seconds, has_pen_flag=touching is not None),
        touching=touching,
        pressure=columns.get("pressure"),
        tilt=(columns["tilt_x"], columns["tilt_y"]) if {"tilt_x", "tilt_y"} <= columns.keys() else None,
        pointer="touch" if by_finger else None,
    )
    return replace(ink, y_direction_known=by_finger)


def _time_unit(heading: str, stamps: Floats) -> float:
    """Seconds per unit: from the heading, else the one unit that puts the sampling rate between 5 and 5,000 Hz."""
    for spelling, seconds in TIME_UNITS.items():
        if re.fullmatch(rf"(t|time|time.?stamp|elapsed)[\W_]*({spelling})\W*", heading):
            return seconds
    steps = np.diff(stamps)
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 1.0
    return next((unit for unit in (1.0, 1e-3, 1e-6) if usual * unit < 0.2), 1e-9)


def _touching(columns: dict[str, Floats]) -> Mask | None:
    if "pen_down" in columns:
        return np.asarray(columns["pen_down"] % 2 == 1)
    if "pen_up" in columns:
        return np.asarray(columns["pen_up"] == 0)
    if "stroke" not in columns and "pressure" in columns:
        in_air = columns["pressure"] == 0
        if (in_air[1:] & in_air[:-1]).any():
            return np.asarray(~in_air)
    return None


def _stroke_starts(columns: dict[str, Floats], seconds: Floats, *, has_pen_flag: bool) -> Mask:
    if "stroke" in columns:
        return changes(columns["stroke"])
    if {"velocity_x", "velocity_y", "finger_area"} <= columns.keys():  # how MOBISIG marks a touch
        return np.asarray((columns["velocity_x"] == 0) & (columns["velocity_y"] == 0))
    steps = np.diff(seconds, prepend=seconds[:1])
    if has_pen_flag or not (steps > 0).any():
        return np.zeros(len(seconds), bool)
    return np.asarray(steps > 2.5 * np.median(steps[steps > 0]))  # nothing is recorded while the pen is up
