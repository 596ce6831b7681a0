"""Rows of signatures, and long lists a page at a time."""

import math
from collections.abc import Callable, Sequence
from pathlib import PurePath

import streamlit as st

from siglib.detection.upload import Upload
from siglib.reports.pictures import as_given, encoded, thumbnail
from siglib.signature import Scan, Signature, source_of
from siglib.ui.text import caption


def show_signature(signature: Signature, label: str, *, uncropped: bool = False) -> None:
    if uncropped and isinstance(signature, Scan):  # the paper's grain would make a slow, large PNG
        st.image(as_given(signature.pixels), width="stretch", output_format="JPEG", alt=label)
    else:
        st.image(encoded(thumbnail(signature)), width="stretch", output_format="PNG", alt=label)
    mark = "Generated" if source_of(signature) else "Synthetic"
    caption(f"{mark} · {label}" if signature.synthetic and mark.lower() not in label.lower() else label)


def gallery(
    items: Sequence[tuple[Signature, str]],
    *,
    width: int = 140,
    actions: Callable[[int], None] | None = None,
    badges: Sequence[str] = (),
    uncropped: bool = False,
) -> None:
    """`actions` adds buttons under the signature at each position. There is a badge for each, or for none."""
    if not items:
        return
    grid = st.grid(min_column_width=width, gap="small")
    for position, (signature, label) in enumerate(items):
        with grid.cell(), st.container(gap="xxsmall"):
            show_signature(signature, label, uncropped=uncropped)
            if badges:
                st.badge(badges[position], color="gray")
            if actions:
                with st.container(horizontal=True, gap="small"):
                    actions(position)


def numbered(uploads: Sequence[Upload], first: int = 1) -> list[tuple[Signature, str]]:
    """Verdicts point at references by these numbers."""
    return [(upload.shown, f"{number}. {upload.name}") for number, upload in enumerate(uploads, start=first)]


def save_button(upload: Upload, key: str, label: str = "Save") -> None:
    st.download_button(
        label, upload.data, upload.file_name, key=key, type="tertiary", icon=":material/download:", on_click="ignore"
    )


def report_button(make: Callable[[], bytes], questioned: Upload, key: str) -> None:
    """`make` runs on a click, outside the page's script."""
    name = f"{PurePath(questioned.file_name).stem}-report.pdf"
    icon = ":material/picture_as_pdf:"
    st.download_button("Report (PDF)", make, name, "application/pdf", key=key, icon=icon, on_click="ignore")


def page_start(total: int, size: int, key: str) -> int:
    """The position of the first item on the page that the user chose."""
    pages = math.ceil(total / size)
    return (st.pagination(pages, key=f"{key}-{pages}") - 1) * size if pages > 1 else 0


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
