"""SVC2004 text: a point count, then x, y, milliseconds, button[, azimuth, altitude, pressure] on each line."""

import re

import numpy as np

from siglib.errors import InputError
from siglib.readers.points import build_ink, check_count, check_numbers, tilt_from_angles
from siglib.signature import Ink

OPENING = re.compile(r"\d{1,9}[ \t]*(?:[\r\n]\s*-?[\d.]+(?:[ \t]|$)|$)")


def looks_like_svc(text: str) -> bool:
    return OPENING.match(text) is not None


def parse_svc(text: str) -> Ink:
    header, *rows = [line.split() for line in text.splitlines() if line.strip()]
    check_count(len(rows))
    if len(rows) != int(header[0]):
        cause = "is cut off" if len(rows) < int(header[0]) else "has extra lines"
        raise InputError(f"the file {cause}: its first line announces {header[0]} points, and {len(rows)} follow.")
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
