"""Take the handwriting in a box off its page."""

from dataclasses import replace

from siglib.signature import Box, Scan


def lift(page: Scan, box: Box) -> Scan:
    """`box` lies within the page."""
    x, y, width, height = box
    return replace(page, pixels=page.pixels[y : y + height, x : x + width].copy(), is_page=False)
