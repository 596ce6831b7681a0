"""Many files at once: uploaded, or named by a path."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from siglib.io.sources import Entry, Source, typed_path
from siglib.ui.drafts import draft

ZIP, FOLDER, PATH = "A zip", "A folder", "A path on this computer"


@dataclass(frozen=True)
class ChosenSource:
    name: str
    content: Source


def choose_source(key: str, *, loose: str = "") -> ChosenSource | None:
    """With `loose`, single files are offered too, under that label, and a path may be a list's."""
    ways = [*filter(None, [loose]), ZIP, FOLDER, PATH]
    way = st.segmented_control(
        "From", ways, default=ways[0], required=True, wrap=True, key=f"{key}-way", persist_state="session"
    )
    key = f"{key}-{ways.index(way)}"
    if way == ZIP:
        file = st.file_uploader("Zip file", "zip", key=key)
        return ChosenSource(Path(file.name).stem, file) if file else None
    if way == PATH:
        label = "List, folder or zip" if loose else "Folder or zip"
        typed = st.text_input(label, help="The quickest way for many files, and for large ones.", **draft(key))
        path = typed_path(typed)
        return ChosenSource(path.stem, path) if typed.strip(' "') else None
    if way == FOLDER:
        files = st.file_uploader("Folder", accept_multiple_files="directory", key=key)
    else:
        files = st.file_uploader("Files", accept_multiple_files=True, key=key)
    entries = [Entry(file.name, file.size, file.getvalue) for file in files]
    return ChosenSource(files[0].name.split("/")[0], entries) if files else None
