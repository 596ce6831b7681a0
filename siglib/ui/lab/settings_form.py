"""A form for any method's settings, derived from their class."""

from collections.abc import Container, Mapping
from typing import Any, get_args

import streamlit as st
from pydantic.fields import FieldInfo

from siglib.methods.base import Settings
from siglib.ui.drafts import draft, number_draft
from siglib.ui.text import label_of


def settings_form(
    settings: type[Settings], start: Mapping[str, Any], key: str, without: Container[str] = ()
) -> dict[str, object]:
    """A new `key` starts the form over from `start`."""
    values = {}
    main = st.grid(min_column_width=200)
    more = st.expander("More settings").grid(min_column_width=200)
    for name in (*settings.main, *(name for name in settings.model_fields if name not in settings.main)):
        if name in without:
            continue
        with main if name in settings.main else more:
            values[name] = _widget(name, settings.model_fields[name], start[name], f"{key}-{name}")
    return values


def sweep_form(settings: type[Settings], values: Mapping[str, object], key: str) -> dict[str, str]:
    """The text of the values to try, for each swept setting."""
    texts = {}
    with st.expander("Sweep: try several values"):
        names = st.multiselect(
            "Settings to sweep",
            settings.model_fields,
            format_func=label_of,
            help="Every combination becomes a run. They are ranked by validation score.",
            key=f"{key}-swept",
            persist_state="session",
        )
        for name in names:
            field = settings.model_fields[name]
            choices = ("false", "true") if field.annotation is bool else get_args(field.annotation)
            texts[name] = st.text_input(
                f"Values of {name.replace('_', ' ')}",
                help="Separated by commas. 1-9 stands for the whole numbers from 1 to 9.",
                **draft(f"{key}-sweep-{name}", ", ".join(map(str, choices or [values[name]]))),
            )
    return texts


def _widget(name: str, field: FieldInfo, value: Any, key: str) -> object:
    common: dict[str, Any] = {"help": field.description, "key": key, "persist_state": "session"}
    label = field.title or label_of(name)
    if field.annotation is bool:
        return st.checkbox(label, value, **common)
    if choices := get_args(field.annotation):
        return st.selectbox(label, choices, choices.index(value), **common)
    number = float if field.annotation is float else int
    typed = number_draft(key, number(value))
    if number is float:
        typed |= {"format": "%g", "step": 10.0 ** (int(f"{value or 0.1:e}".split("e")[1]) - 1)}
    # No bounds here: the widget would keep its last good value while showing the bad one. `plan` names the limit.
    return st.number_input(label, help=field.description, **typed)
