"""Ink as text with one point a line: CSV with named columns (as MOBISIG's), SVC2004's format, and bare numbers."""

import re

import numpy as np

from siglib.core.limits import MAX_POINTS
from siglib.errors import InputError
from siglib.io.ink.channels import LABELS, REQUIRED, SPELLINGS, ink_from_channels
from siglib.io.ink.clock import UNTIMED, is_rising
from siglib.io.ink.points import build_ink, check_count, check_numbers, tilt_from_angles
from siglib.io.ink.table import MissingColumnsError, read_table
from siglib.signature import Ink

SVC_OPENING = re.compile(r"\d{1,9}[ \t]*(?:[\r\n]\s*-?[\d.]+(?:[ \t]|$)|$)")
NUMBERS_OPENING = re.compile(r"-?[\d.]+(?:[ \t,;]+-?[\d.]+)+[ \t]*[\r\n]\s*-?[\d.]+[ \t,;]")
UNNAMED = (
    "its columns have no names, so the timing is missing or unknown. "
    "If one of them is the time, add a first line such as x,y,time,pressure."
)


def parse_csv(text: str) -> Ink:
    try:
        return ink_from_channels(read_table(text, SPELLINGS, REQUIRED, LABELS, MAX_POINTS))
    except MissingColumnsError as error:
        if error.missing == ["time"]:
            raise InputError(f"the table has no column named time, so the timing is missing. {UNTIMED}") from error
        raise


def looks_like_svc(text: str) -> bool:
    return SVC_OPENING.match(text) is not None


def parse_svc(text: str) -> Ink:
    header, *rows = [line.split() for line in text.splitlines() if line.strip()]
    check_count(len(rows))
    if len(rows) != int(header[0]):
        cause = "is cut off" if len(rows) < int(header[0]) else "has extra lines"
        raise InputError(f"the file {cause}: its first line announces {header[0]} points, and {len(rows)} follow.")
    return _from_rows(rows)


def looks_like_numbers(text: str) -> bool:
    """Throughout, since a table's title may begin with some."""
    return NUMBERS_OPENING.match(text[:1000]) is not None and not re.search("[xX]", text[:10_000])


def parse_numbers(text: str) -> Ink:
    """Rows with neither a count nor names. They are read only if the third number is a clock."""
    lines = [line for line in text.splitlines() if line.strip()]
    check_count(len(lines))
    rows = [re.split(r"\s+|,", line.strip()) for line in lines]
    try:
        columns = np.array([row[:4] for row in rows if len(row) == len(rows[0])], dtype=float).T
    except ValueError as error:
        raise InputError(UNNAMED) from error
    check_numbers(columns)
    if len(columns) < 3 or not is_rising(columns[2]):
        raise InputError(UNNAMED)
    if len(rows[0]) == 3:
        return parse_csv("\n".join(["x,y,time", *map(",".join, rows)]))
    # A button's value comes and goes, or is 1 but for the first point. A stroke's number only grows.
    button = columns[3]
    if not np.isin(button, range(8)).all() or ((np.diff(button) >= 0).all() and (button[1:] != 1).any()):
        raise InputError(UNNAMED)
    return _from_rows(rows)


def _from_rows(rows: list[list[str]]) -> Ink:
    width = len(rows[0]) if rows else 4
    for number, row in enumerate(rows, start=1):
        if len(row) != width or width not in (4, 7):
            raise InputError(f"point {number} has {len(row)} values, so the file is cut off or not SVC text.")
    try:
        x, y, milliseconds, button, *pen = np.array(rows, dtype=float).reshape(-1, width).T
    except ValueError as error:
        raise InputError(f"the SVC text holds something that is not a number ({error}).") from error
    check_numbers(button, *pen)
    return build_ink(
        x,
        -y,  # the tablet's y points up
        milliseconds / 1000,
        starts=np.zeros(len(x), bool),
        touching=button % 2 == 1,  # higher bits are the barrel buttons
        pressure=pen[2] if pen else None,
        tilt=tilt_from_angles(pen[0] / 10, pen[1] / 10) if pen else None,
        pointer="pen",
    )
