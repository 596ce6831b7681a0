"""A column of times, however a program wrote them, to seconds."""

import re

import numpy as np

from siglib.errors import InputError
from siglib.signature import Floats, Mask

UNITS = {
    "ms|msecs?|millis(econds)?": 1e-3,
    "[uµμ]s|micros(econds)?": 1e-6,
    "ns|nanos(econds)?": 1e-9,
    "s|secs?|seconds": 1.0,
    "100ns": 1e-7,
}
SECONDS_A_DAY = 86_400.0  # a spreadsheet's unit
CLOCK_NAMES = "t|time|timestamp|elapsed(time)?"
GAP_NAMES = "dt|delta(t|time)?|time(delta|diff)|interval"
USUAL_RATE, RATE_SPREAD = 110, 0.7  # points a second, and the deviation of its logarithm among devices
USUAL_LENGTH, LENGTH_SPREAD = 3.5, 0.9  # seconds, and likewise among signatures
MIN_LEAD = 2  # in squared deviations, of the likeliest unit over the next
MIN_POINTS_AT_1000_HZ = 1000
# Stamps of these sizes are dates of this century. They count from 1970, and ticks also from 1601 or from the year 1.
DATED = {1e-3: (9e11, 4e12), 1e-6: (9e14, 4e15), 1e-7: (9e15, 7e17), 1e-9: (9e17, 4e18)}
UNTIMED = "Ink needs the time of each point. Save it with times, or as a picture."
# Only minutes and seconds are read, so neither the order of a date, nor a time zone, nor AM and PM can mislead.
TIME_OF_DAY = re.compile(r"(?:\d+:(?=\d\d:\d\d(?!\d)))?(\d\d?):(\d\d)(?:[.,:](\d+))?|t\d\d(\d\d)(\d\d)(?:[.,](\d+))?")


def stated_unit(heading: str) -> float | None:
    """Seconds per unit, if the heading ends in one."""
    words = re.sub(r"[\W_]", "", heading.lower())
    for spelling, seconds in UNITS.items():
        if re.fullmatch(rf".*?({CLOCK_NAMES}|{GAP_NAMES})(in)?({spelling})", words):
            return seconds
    return None


def times_of_day(cells: list[str]) -> Floats | None:
    """The seconds of cells such as 2026-03-04T10:00:00.010Z or 00:01.25, if all are."""
    seconds = []
    for cell in cells:
        if not (found := TIME_OF_DAY.search(cell[:60].lower())):
            return None
        minute, second, fraction = found.groups("0")[:3] if found[1] else found.groups("0")[3:]
        seconds.append(60 * int(minute) + float(f"{second}.{fraction}"))
    return np.unwrap(seconds, period=3600)


def is_rising(values: Floats) -> bool:
    """As a clock is, and a position or a pressure is not."""
    steps = np.diff(values)
    return bool((steps > 0).sum() > 5 * (steps < 0).sum())


def to_seconds(stamps: Floats, starts: Mask, unit: float | None, *, gaps: bool = False) -> Floats:
    """`starts` marks the points that are known to begin a stroke. Without a `unit`, the likeliest is taken."""
    if gaps or _are_gaps(stamps, starts):
        stroke_starts = np.flatnonzero(starts[1:]) + 1
        to_next = stamps[stroke_starts - 1].sum() > 2 * stamps[stroke_starts].sum() > 0  # a lift is the longest gap
        stamps = np.cumsum(stamps) - (stamps if to_next else 0)
    return stamps * (unit or _likeliest_unit(stamps))


def _are_gaps(stamps: Floats, starts: Mask) -> bool:
    """A clock rises along a stroke, while the gaps between points fall back as often as they rise."""
    inner = ~starts & ~np.append(starts[1:], True)  # a stroke's ends hold the lifts, or a clock's new start
    inner[:1] = False
    if not inner.any() or np.ptp(stamps) == 0 or stamps.min() > np.ptp(stamps) * 100:
        return False
    changes = np.diff(stamps)[inner[1:] & inner[:-1]]
    rises, falls = (changes > 0).sum(), (changes < 0).sum()
    if np.ptp(stamps[inner]) == 0:
        return bool(stamps[inner][0] > 0)
    return not (np.diff(stamps) >= 0).all() and bool(rises <= 2 * falls + 2)


def _likeliest_unit(stamps: Floats) -> float:
    steps = np.diff(stamps)
    if not (steps > 0).any():
        return 1e-3
    usual = float(np.median(steps[steps > 0]))
    for unit, (earliest, latest) in DATED.items():
        if earliest < stamps[0] < latest and 1e-4 < usual * unit <= 2:
            return unit
    if usual == 1 and (len(stamps) < MIN_POINTS_AT_1000_HZ or (steps <= 1).all()):
        raise InputError(
            "the times go up by 1, like a count of points or of whole seconds, so the timing is unknown. "
            "If they have a unit, name it, as in 'time (ms)'."
        )
    period = steps[(steps >= 0) & (steps < 2.5 * usual)].mean()  # a coarse clock's repeats count, and lifts do not
    units = np.array([SECONDS_A_DAY, *UNITS.values()])
    periods = np.log(units) + np.log(period or usual)
    misfits = ((periods + np.log(USUAL_RATE)) / RATE_SPREAD) ** 2
    misfits += ((periods + np.log(len(stamps) / USUAL_LENGTH)) / LENGTH_SPREAD) ** 2
    best, second = np.argsort(misfits)[:2]
    if misfits[second] - misfits[best] < MIN_LEAD and abs(periods[best] - periods[second]) < np.log(200):
        raise InputError(
            "the unit of the times is unknown. Name it, as in 'time (ms)', 'time (µs)' or 'time (100 ns)'."
        )
    return float(units[best])
