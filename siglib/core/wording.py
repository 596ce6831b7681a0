"""Phrases that the pages and the command line share."""

from collections.abc import Mapping, Sequence
from typing import Literal

Unit = Literal["share", "number", "count", "seconds", "decibels"]

KIND_WORDS = {"scan": "scans", "ink": "ink"}


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    if share == 0:
        return "none seen"
    return "under 0.1%" if share < 0.001 else f"{share:.1%}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def with_interval(row: Mapping[str, float], name: str) -> str:
    """A share in points, with `name_low` and `name_high` after it."""
    form = "+.1f" if name == "gain" else ".1f"
    value, low, high = (format(100 * row[name + end], form) for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})"


def with_unit(value: float, unit: Unit) -> str:
    if unit == "seconds":
        return f"{value * 1000:.3g} ms" if value < 1 else f"{value:.1f} s"
    if unit == "count":  # perhaps a mean over folds
        return f"{value:,.2f}".rstrip("0").rstrip(".")
    return {"share": "{:.1%}", "number": "{:.3f}", "decibels": "{:.1f} dB"}[unit].format(value)


def style_names(styles: Sequence[int]) -> list[str]:
    """For each reference, counted in the order that they appear. Empty if all are of one style."""
    distinct = list(dict.fromkeys(styles))
    return [f"Style {distinct.index(style) + 1}" for style in styles] if len(distinct) > 1 else []
