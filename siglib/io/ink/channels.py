"""Named channels to ink: what the columns of a table and the keys of JSON are called, and what they mean."""

import re
from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from siglib.errors import InputError
from siglib.io.ink.clock import CLOCK_NAMES, GAP_NAMES, UNITS, USUAL_RATE, stated_unit, to_seconds
from siglib.io.ink.points import AmbiguousInkError, build_ink, changes, check_count, check_numbers, pen_down_points
from siglib.io.ink.table import Table
from siglib.io.text import heading_key
from siglib.signature import Floats, Ink, Mask

AXES = (
    "(pos|position|coord|coordinate)?{}(pos|position|coord|coordinate|px|mm)?",
    *(f"{frame}{{}}" for frame in ("(canvas|offset)", "page", "client", "(spline|point|pen|touch|mouse|location)")),
    "(screen|raw|sensor){}",
)
UNIT = f"(in)?({'|'.join(UNITS)})?"
# A channel's spellings, the plainest first: a file that has both x and clientX is read by its x.
SPELLINGS = {
    "x": tuple(axis.format("x") for axis in AXES),
    "y": tuple(axis.format("y") for axis in AXES),
    "time": (
        f"(t|time|timestamp|elapsed){UNIT}",
        f"(sensor|event|unix|epoch|relative)?({CLOCK_NAMES})(offset)?({UNIT}|ticks)|ticks|datetime|ms|millis(econds)?|seconds",
        f"({GAP_NAMES}){UNIT}",
    ),
    "pen_down": ("pen|pendown|down|penstatus|penstate|button|buttonstatus|contact", "buttons|is(pen)?down|touching"),
    "pen_up": ("penup",),
    "pressure": ("p|pressure|force", "(sensor|pen|tip|normal)pressure"),
    "tilt_x": ("tiltx|xtilt",),
    "tilt_y": ("tilty|ytilt",),
    "velocity_x": ("velocityx",),
    "velocity_y": ("velocityy",),
    "finger_area": ("fingerarea",),
    "stroke": ("stroke(id|index|idx|no|number)?",),
    "group": ("(segment|trace|path|line)(id|index)?", "idx|index|id"),
    "event": ("event(type)?|action|phase", "state|status"),
    "type": ("type",),
    "tool": ("tool(type)?|pointertype",),
    "eraser": ("(is)?eraser",),
}
REQUIRED = ("x", "y", "time")
LABELS = ("stroke", "group", "event", "type", "tool", "eraser")  # which need not be numbers
EVENT = re.compile(
    r"(?:pointer|mouse|touch|pen|action|stroke)?[\W_]*"
    r"(?:(?P<lands>down|start|begin|began|pressed)|(?P<lifts>up|end|ended|released|cancel|cancelled)"
    r"|(?P<moves>moved?|drag|dragged|draw|stationary|rawupdate)|(?P<hovers>hover\w*|over|out|enter|leave))"
)
ANDROID_ACTIONS = {"0": "down", "1": "up", "2": "move"}
ERASER_BUTTON = 32  # of a pointer event's buttons

Strokes = tuple[Mask, Mask]  # the points that begin one, and the points that are on the paper

ERASER_CANVAS = 500  # of the picture on which the rubbing out is replayed, in pixels
MIN_ERASER_WIDTH = 6  # in those pixels, for files that do not say how wide their eraser is


def ink_from_channels(table: Table, *, eraser_width: float = 0.0) -> Ink:
    check_count(len(table.columns["x"]))
    try:
        check_numbers(*table.columns.values())
        return _to_ink(table, eraser_width)
    except InputError as error:
        if not len(x := table.columns["x"]):
            raise
        evenly = np.arange(len(x)) / USUAL_RATE
        drawing = build_ink(x, table.columns["y"], evenly, starts=_labelled_starts(table))
        raise AmbiguousInkError(str(error), drawing) from error


def _to_ink(table: Table, eraser_width: float) -> Ink:
    steps = np.diff(table.columns["time"])
    if (steps <= 0).all() and (steps < 0).sum() > 1:  # newest first
        table = table.reversed()
    columns, heading = table.columns, table.headings["time"]
    by_events, labelled = _events(table), _labelled_starts(table)
    starts = labelled | by_events[0] if by_events else labelled
    gaps = re.match(GAP_NAMES, heading_key(heading)) is not None
    seconds = to_seconds(columns["time"], starts, stated_unit(heading), gaps=gaps)
    if flagged := by_events or _strokes_by_flag(columns, seconds, by_pressure="stroke" not in table.labels):
        starts, kept = starts | flagged[0], flagged[1]
    else:
        starts, kept = starts if starts.any() else _after_pauses(seconds), np.ones(len(starts), bool)

    erasing, points = _erasing(table), np.column_stack([columns["x"], columns["y"]])
    starts = starts | changes(erasing)
    kept[kept] = _not_erased(points[kept], starts[kept], erasing[kept], eraser_width)
    columns = {name: column[kept] for name, column in columns.items()}
    by_finger = "finger_area" in columns
    ink = build_ink(
        columns["x"],
        columns["y"],
        seconds[kept],
        starts=changes(np.cumsum(starts)[kept]),
        pressure=columns.get("pressure"),
        tilt=(columns["tilt_x"], columns["tilt_y"]) if {"tilt_x", "tilt_y"} <= columns.keys() else None,
        pointer="touch" if by_finger else None,
    )
    return replace(ink, y_direction_known=by_finger)


def _labelled_starts(table: Table) -> Mask:
    columns, labels = table.columns, table.labels
    if "stroke" in labels:  # which a spreadsheet may give on its first row alone
        return _new_labels(labels["stroke"])
    if {"velocity_x", "velocity_y", "finger_area"} <= columns.keys():  # how MOBISIG marks a touch
        return np.asarray((columns["velocity_x"] == 0) & (columns["velocity_y"] == 0))
    if "group" in labels:
        starts = _new_labels(labels["group"])
        if 1 < starts.sum() == len(set(labels["group"])) < len(starts) / 3:  # so neither a row's number nor a name
            return starts
    return np.zeros(len(columns["x"]), bool)


def _new_labels(labels: list[str]) -> Mask:
    given, starts = np.flatnonzero(list(map(bool, labels))), np.zeros(len(labels), bool)
    starts[given] = changes(np.array(labels, object)[given])
    return starts


def _events(table: Table) -> Strokes | None:
    for name in ("pen_down", "event", "type"):
        if name in table.labels and (strokes := _strokes_by_events(table.labels[name], table.headings[name])):
            return strokes
    if "pen_down" in table.labels:
        raise InputError(f"{table.headings['pen_down'][:30]!r} holds neither 0 and 1, nor down, move and up.")
    return None


def _strokes_by_events(words: list[str], heading: str) -> Strokes | None:
    """Down, move, move, up, as a browser or a phone reports them. Between an up and a down, a move is in the air."""
    spelt = ANDROID_ACTIONS if heading == "action" else {}
    matches = {word: EVENT.fullmatch(spelt.get(word, word) or "move") for word in set(words)}
    meanings = {word: match.lastgroup if match else None for word, match in matches.items()}
    if None in meanings.values() or len(set(meanings.values())) < 2:
        return None
    events = np.array([meanings[word] for word in words])
    lands, lifts, order = events == "lands", events == "lifts", np.arange(len(events))
    if "moves" not in meanings.values():  # then the words are states
        return pen_down_points(lands), lands | pen_down_points(lands)
    after_lift = np.append(False, lifts[:-1])
    if not lands.any():
        return after_lift, events != "hovers"
    landed, lifted = (np.maximum.accumulate(np.where(marks, order, -1)) for marks in (lands, after_lift))
    return lands, (landed >= np.maximum(lifted, 0)) & (events != "hovers")


def _strokes_by_flag(columns: Mapping[str, Floats], seconds: Floats, *, by_pressure: bool) -> Strokes | None:
    """A flag is either the pen's state at each point, or a mark on the first or the last point of each stroke."""
    if "pen_down" in columns:
        down = (columns["pen_down"] % 2 == 1) | (columns["pen_down"] == ERASER_BUTTON)
    elif "pen_up" in columns:
        down = columns["pen_up"] == 0
    else:
        down = columns.get("pressure", np.ones(len(seconds))) != 0
        if not (by_pressure and (~down[1:] & ~down[:-1]).any()):
            return None
    if down.all() or not down.any():
        return None
    marks, steps = down if down.mean() < 0.5 else ~down, np.diff(seconds)
    if (marks[1:] & marks[:-1]).sum() < marks.sum() / 3:  # mostly alone, so no state that lasts
        if marks[-1] and steps[marks[:-1]].sum() >= steps[marks[1:]][:-1].sum():  # the lift comes after the mark
            return np.append(False, marks[:-1]), np.ones(len(marks), bool)
        if marks is down:
            return marks, np.ones(len(marks), bool)
    return pen_down_points(down), down | pen_down_points(down)


def _after_pauses(seconds: Floats) -> Mask:
    """Nothing is recorded while the pen is up."""
    steps = np.diff(seconds, prepend=seconds[:1])
    return np.asarray(steps > 2.5 * np.median(steps[steps > 0])) if (steps > 0).any() else np.zeros(len(steps), bool)


def _erasing(table: Table) -> Mask:
    erasing = np.zeros(len(table.columns["x"]), bool)
    for name in table.labels.keys() & {"tool", "type"}:
        erasing |= np.array(["erase" in word for word in table.labels[name]], bool)
    if "eraser" in table.labels:
        erasing |= np.array([word in ("1", "1.0", "true", "yes") for word in table.labels["eraser"]], bool)
    if "pen_down" in table.columns:
        erasing |= table.columns["pen_down"] == ERASER_BUTTON
    return erasing


def _not_erased(points: Floats, starts: Mask, erasing: Mask, width: float) -> Mask:
    """The points of each stroke that no later eraser took most of. One that was only nicked is the same movement."""
    if not erasing.any():
        return ~erasing
    if erasing.all():
        raise InputError("the ink is blank: it holds only an eraser's strokes.")
    written = points[~erasing]
    scale = ERASER_CANVAS / max(np.ptp(written, axis=0).max(), 1e-9)
    pixels = np.rint((points - written.min(axis=0)) * scale)
    pixels = pixels.clip(-9 * ERASER_CANVAS, 9 * ERASER_CANVAS).astype(np.int32)
    thickness = round(min(max(MIN_ERASER_WIDTH, width * scale), ERASER_CANVAS))
    rubbed, kept = np.zeros((ERASER_CANVAS + 1, ERASER_CANVAS + 1), np.uint8), ~erasing
    for stroke in reversed(np.split(np.arange(len(points)), np.flatnonzero(starts[1:]) + 1)):
        if erasing[stroke[0]]:
            cv2.polylines(rubbed, [pixels[np.append(stroke, stroke[-1])]], False, 1, thickness)
        elif rubbed[pixels[stroke, 1], pixels[stroke, 0]].mean() > 0.5:
            kept[stroke] = False
    if not kept.any():
        raise InputError("the ink is blank: all of it was rubbed out.")
    return kept
