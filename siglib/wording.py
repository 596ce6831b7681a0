"""Phrases that the pages and the command line share."""

from collections.abc import Mapping

KIND_WORDS = {"scan": "scans", "ink": "ink"}


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    return "none seen" if share == 0 else "under 0.1%" if share < 0.001 else f"{share:.1%}"


def duration(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 90
        else f"{seconds / 60:.0f} min"
        if seconds < 5400
        else f"{seconds / 3600:.1f} h"
    )


def with_interval(row: Mapping[str, float], name: str) -> str:
    """A share in points, with `name_low` and `name_high` after it."""
    form = "+.1f" if name == "gain" else ".1f"
    value, low, high = (format(100 * row[name + end], form) for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})"


def metric_text(name: str, value: float) -> str:
    """Metrics are fractions, unless their name says that they count or time something, or compare pictures."""
    if name == "psnr":
        return f"{value:.1f} dB"
    if name.startswith(("ssim", "fid", "variety", "cllr")):
        return f"{value:.3f}"
    if name.endswith("seconds"):
        return f"{value * 1000:.3g} ms" if value < 1 else f"{value:.1f} s"
    return f"{value:,.4g}" if name.startswith("n_") else f"{value:,.0f}" if name == "model_size" else f"{value:.1%}"
