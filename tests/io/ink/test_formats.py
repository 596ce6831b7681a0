"""Ink as other programs write it gives the same points, times and strokes."""

import json
from datetime import datetime, timedelta

import numpy as np
import pytest

import siglib
from siglib.io.decoding import decode
from tests.support.samples import genuine

INK = genuine("ink").signature
X, Y, MS = (np.rint(values).astype(int) for values in (INK.x * 10, INK.y * 10, INK.time * 1000))
STROKE = INK.stroke
FIRST, LAST = np.diff(STROKE, prepend=-1) > 0, np.diff(STROKE, append=99) > 0
GAPS = np.diff(MS, prepend=0)
EVENTS = np.where(FIRST, "down", np.where(LAST, "up", "move"))
MOMENTS = [datetime(2026, 12, 31, 23, 59, 59) + timedelta(milliseconds=int(ms)) for ms in MS]
POINTS = [{"x": int(x), "y": int(y), "time": int(t)} for x, y, t in zip(X, Y, MS, strict=True)]
PAD = [{"penColor": "black", "points": [POINTS[n] for n in stroke]} for stroke in INK.strokes()]


def table(header, *columns, delimiter=","):
    return "\n".join([header, *(delimiter.join(map(str, row)) for row in zip(*columns, strict=True))])


def timed(times, heading="time"):
    return table(f"x;y;{heading};stroke", X, Y, times, STROKE, delimiter=";")


def flagged(heading, flags):
    return table(f"x,y,time,{heading}", X, Y, MS, flags)


def with_hovering_events():
    rows = ["x,y,time,event"]
    for x, y, t, event in zip(X, Y, MS, EVENTS, strict=True):
        rows += [f"{x - 500},{y},{t - 5},pointermove"] if event == "down" else []
        rows.append(f"{x},{y},{t},pointer{event}")
    return "\n".join(rows)


def inkml(traces, channels='<channel name="X"/><channel name="Y"/><channel name="T" units="ms"/>', more=""):
    source = f'<inkSource xml:id="pen"><traceFormat>{channels}</traceFormat></inkSource>'
    definitions = f'<definitions><context xml:id="c">{source}</context>{more}</definitions>'
    return f'<?xml version="1.0"?><ink xmlns="http://www.w3.org/2003/InkML">{definitions}{traces}</ink>'


def trace(rows, attributes='contextRef="#c"'):
    return f"<trace {attributes}>{', '.join(' '.join(map(str, row)) for row in rows)}</trace>"


def as_differences(rows):
    """As Office writes them: a point, its differences, and from then on their differences."""
    first = "".join(f"'{value}" for value in rows[1] - rows[0])
    second, *rest = np.diff(rows, 2, axis=0)
    later = (" ".join(map(str, row)).replace(" -", "-") for row in rest)
    return trace([rows[0], [first], ["".join(f'"{value}' for value in second)], *([one] for one in later)])


BY_STROKE = [np.column_stack([X, Y, MS])[stroke] for stroke in INK.strokes()]
ERASER = [{"x": -900 + 20 * n, "y": -500 + n, "time": int(MS[-1]) + 900 + 16 * n} for n in range(40)]
FALSE_START = [{"x": 500 + 40 * n, "y": 600 + n % 5 * 9, "time": -9000 + 10 * n} for n in range(40)]
RUBBING = [point | {"y": 620, "time": point["time"] + 2000} for point in FALSE_START]

WRITTEN_AS = {
    "ticks": timed(MS * 10_000),
    "ticks since the year 1": timed(MS * 10_000 + 639_000_000_000_000_000),
    "ticks since 1601": timed(MS * 10_000 + 134_000_000_000_000_000, "Ticks"),
    "named ticks": timed(MS * 10_000, "time (100 ns)"),
    "nanoseconds since 1970": timed(MS * 10**6 + 17 * 10**17),
    "microseconds": timed(MS * 1000),
    "a spreadsheet's days": timed(46_000 + MS / 86_400_000),
    "gaps": timed(GAPS),
    "gaps in seconds": timed(GAPS / 1000),
    "named gaps": timed(GAPS, "dt (ms)"),
    "gaps to the next point": timed(np.append(GAPS[1:], 0)),
    "gaps and no strokes": table("x,y,t", X, Y, GAPS),
    "ISO over midnight": timed(moment.isoformat(timespec="milliseconds") + "+05:30" for moment in MOMENTS),
    "ISO without marks": timed(f"{moment:%Y%m%dT%H%M%S.%fZ}" for moment in MOMENTS),
    "a local date": timed(f"{moment:%d/%m/%Y %I:%M:%S,%f %p}" for moment in MOMENTS),
    "mm:ss": timed(f"{moment:%M:%S.%f}"[:-3] for moment in MOMENTS),
    "h:mm:ss:fff": timed(f"{moment:%H:%M:%S:%f}"[:-3] for moment in MOMENTS),
    "pen down marks the start": flagged("pen_down", FIRST.astype(int)),
    "pen up marks the end": flagged("pen_up", LAST.astype(int)),
    "pen down is off at the end": flagged("pen_down", ~LAST),
    "pen down is off at the start": flagged("pen_down", ~FIRST),
    "pen always down": flagged("buttons", np.ones_like(X)),
    "events": flagged("pen", EVENTS),
    "events with blank moves": flagged("event", [{"move": ""}.get(one, f"pen-{one}") for one in EVENTS]),
    "states as words": flagged("state", np.where(FIRST, "up", "down")),
    "a stroke's number on its first row": flagged("stroke", np.where(FIRST, STROKE.astype(str), "")),
    "events with hovering": with_hovering_events(),
    "Android's actions": flagged("action", np.where(FIRST, 0, np.where(LAST, 1, 2))),
    "named strokes": flagged("stroke id", [f"s-{stroke}" for stroke in STROKE]),
    "columns that only sound useful": flagged("id,type,state", [f"{n},pen,ok" for n in range(len(X))]),
    "a browser's names": table("screenX,screenY,clientX,clientY,timeStamp", X * 0, Y * 0, X, Y, MS),
    "Wacom's names": table("idx,SPLINE_X,SPLINE_Y,SENSOR_TIMESTAMP", STROKE, X, Y, MS + 1.7e12),
    "a title like an image's header": "P1 signed here\n" + timed(MS),
    "a title like a data URL": "Data:,4 marzo\n" + flagged("stroke", STROKE),
    "SVC without its count": table("", X, -Y, MS, (~FIRST).astype(int), delimiter=" "),
    "three bare columns": table("", X, Y, MS),
    "flat JSON": json.dumps(POINTS),
    "flat JSON with events": json.dumps(
        [point | {"type": str(one)} for point, one in zip(POINTS, EVENTS, strict=True)]
    ),
    "JSON with dates": json.dumps([p | {"time": t.isoformat()} for p, t in zip(POINTS, MOMENTS, strict=True)]),
    "JSON of columns": json.dumps({"X": X.tolist(), "Y": Y.tolist(), "t": (MS / 1000).tolist()}),
    "JSON of bare points": json.dumps({"strokes": [rows.tolist() for rows in BY_STROKE]}),
    "encoded twice": json.dumps(json.dumps(PAD)),
    "wrapped": json.dumps({"form": {"size": [300, 150], "signature": json.dumps(PAD)}}),
    "beside its picture": json.dumps({"png": "data:image/png;base64,AAAA", "ink": PAD}),
    "an eraser": json.dumps([*PAD, {"compositeOperation": "destination-out", "points": ERASER}]),
    "a white pen": json.dumps([*PAD, {"penColor": "rgb(255, 255, 255)", "points": ERASER}]),
    "a false start rubbed out": json.dumps(
        [{"points": FALSE_START}, {"compositeOperation": "destination-out", "maxWidth": 30, "points": RUBBING}, *PAD]
    ),
    "an eraser in a table": flagged("tool", ["pen"] * len(X))
    + "".join("\n{x},{y},{time},Eraser".format(**point) for point in ERASER),
    "InkML": inkml("".join(map(trace, BY_STROKE))),
    "InkML of differences": inkml(f"<traceGroup>{''.join(map(as_differences, BY_STROKE))}</traceGroup>"),
    "InkML with offsets": inkml(
        "".join(trace(rows - [0, 0, rows[0, 2]], f'timeOffset="{rows[0, 2]}"') for rows in BY_STROKE)
    ),
    "InkML in another order, y up": inkml(
        "".join(trace(rows[:, ::-1] * [0.001, -1, 1]) for rows in BY_STROKE),
        '<channel name="T" units="s"/><channel name="Y" orientation="-ve"/><channel name="X"/>',
    ),
    "InkML with hovering and an eraser": inkml(
        "".join(map(trace, BY_STROKE))
        + "".join(trace([one.values() for one in ERASER], way) for way in ('type="penUp"', 'brushRef="#e"')),
        more='<brush xml:id="e"><brushProperty name="tool" value="eraser"/></brush>',
    ),
}


@pytest.mark.parametrize("way", WRITTEN_AS)
def test_ink_is_the_same_however_it_is_written(way):
    ink = decode(WRITTEN_AS[way].encode())
    assert (ink.x.tolist(), ink.y.tolist()) == (X.tolist(), Y.tolist())
    assert ink.time == pytest.approx(MS / 1000, abs=1e-4)
    assert ink.stroke.tolist() == STROKE.tolist()


@pytest.mark.parametrize(("rate", "points"), [(30, 90), (60, 900), (240, 500), (480, 1500)])
@pytest.mark.parametrize("per_second", [1, 1e3, 1e6, 1e7, 1e9])
def test_the_unit_is_found_for_slow_and_fast_devices(rate, points, per_second):
    order = np.arange(points)
    ink = decode(table("x,y,t", order % 97, order % 31, order / rate * per_second).encode())
    assert ink.duration == pytest.approx((points - 1) / rate)


def test_a_stroke_that_an_eraser_only_nicks_stays_whole():
    across = [{"x": int(X[-20]), "y": y, "time": 9000 + y} for y in range(0, 3000, 50)]
    ink = decode(json.dumps([*PAD, {"compositeOperation": "destination-out", "points": across}]).encode())
    assert ink.x.tolist() == X.tolist()


UNTIMED = [[{"x": point["x"], "y": point["y"]} for point in stroke["points"]] for stroke in PAD]
REFUSED = {
    "a count of frames": (timed(range(len(X))), "timing is unknown"),
    "whole seconds": (timed(MS // 1000), "timing is unknown"),
    "slow microseconds or fast ticks": (timed(MS * 3300), "unit of the times is unknown"),
    "no time in JSON": (json.dumps(UNTIMED), "timing is missing"),
    "time in one stroke": (json.dumps([*UNTIMED[:-1], PAD[-1]]), "timing is missing"),
    "columns without time": (json.dumps([{"x": X.tolist(), "y": Y.tolist()}]), "timing is missing"),
    "x, y and pressure": (table("", X, Y, X % 700, delimiter=" "), "timing is missing or unknown"),
    "bare columns that are not SVC's": (table("", X, Y, MS, STROKE, delimiter=" "), "no names"),
    "InkML without time": (f"<ink>{trace(BY_STROKE[0][:, :2], '')}</ink>", "timing is missing"),
    "InkML with a word": (inkml(trace([[1, 2, "oops"]])), "not part of a number"),
    "cut-off InkML": (WRITTEN_AS["InkML"][:900], "cut off"),
    "two signatures": (json.dumps({"tenant": PAD, "landlord": PAD}), "2 signatures"),
    "a list of signatures": (json.dumps([{"ink": PAD}, {"ink": PAD}]), "2 signatures"),
    "all rubbed out": (json.dumps([PAD[0], PAD[0] | {"eraser": True}]), "rubbed out"),
    "unknown pen words": (flagged("pen", ["blue"] * len(X)), "neither 0 and 1"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_ink_that_cannot_be_known_is_refused_with_its_cause(case):
    content, cause = REFUSED[case]
    with pytest.raises(siglib.InputError, match=cause):
        siglib.read(content.encode())
