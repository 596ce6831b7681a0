"""References that look like several people's, side by side in their groups."""

from collections.abc import Callable, Sequence

import streamlit as st

from siglib.detection.upload import Upload
from siglib.ui.gallery import gallery, numbered
from siglib.ui.tray import Tray


def show_groups(
    uploads: Sequence[Upload], groups: Sequence[Sequence[int]], offer: Callable[[Sequence[int]], None] | None = None
) -> None:
    """The pictures keep their numbers among `uploads`. `offer` adds buttons under the group of those positions."""
    items = numbered(uploads)
    grid = st.grid(min_column_width=340, gap="small")
    for group in sorted(groups, key=min):
        with grid.cell(), st.container(border=True, gap="xsmall"):
            gallery([items[at] for at in group], width=100)
            if offer:
                offer(group)


def taken_out(held: Tray, uploads: Sequence[Upload], key: str) -> bool:
    """A button that does so. The page has to run again if it did."""
    if pressed := st.button("Not theirs: take out", key=f"{key}-without-{id(uploads[0])}"):
        for upload in uploads:
            held.remove(upload)
    return pressed
