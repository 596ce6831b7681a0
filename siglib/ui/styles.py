"""What a person's ways of signing are called, on screen and on paper."""

from collections.abc import Sequence


def style_names(styles: Sequence[int]) -> list[str]:
    """For each reference, counted in the order that they appear. Empty if all are of one style."""
    distinct = list(dict.fromkeys(styles))
    return [f"Style {distinct.index(style) + 1}" for style in styles] if len(distinct) > 1 else []
