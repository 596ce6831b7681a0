"""How much evidence a match takes, and what each choice costs."""

import streamlit as st

from siglib.core.wording import percent
from siglib.ui.cookies import choice, choose, set_cookie
from siglib.ui.text import table
from siglib.verification.thresholds import MATCH_FROM, Strictness
from siglib.verification.verdict import Verdict

COSTS = {"Forgeries accepted": "skilled_accepted", "Inconclusive": "inconclusive"}


def choose_strictness() -> Strictness:
    last = choice("strictness", "balanced")
    chosen: Strictness = st.segmented_control(
        "Strictness",
        list(MATCH_FROM),
        default=next((level for level in MATCH_FROM if level == last), "balanced"),
        required=True,
        format_func=str.capitalize,
        help="How much evidence a match takes. Stricter lets fewer forgeries pass, and is more often inconclusive. "
        "The measured figures come with each answer.",
        key="strictness",
        on_change=lambda: choose("strictness", st.session_state["strictness"]),
    )
    choose("strictness", chosen)
    set_cookie("strictness", chosen)
    return chosen


def show_costs(verdict: Verdict) -> None:
    """Nothing for a model that was measured at one strictness alone."""
    if len(verdict.error_rates_by_strictness) == len(verdict.error_rates):
        return

    def worst(level: Strictness, field: str) -> str:
        shares = [getattr(rates, field) for rates in verdict.error_rates_by_strictness if rates.strictness == level]
        return percent(max(shares))

    st.markdown("**What each strictness costs**" + ", on the hardest of those sets" * (len(verdict.error_rates) > 1))
    table(
        ["", *COSTS],
        [
            [level.capitalize() + " (chosen)" * (level == verdict.strictness)]
            + [worst(level, field) for field in COSTS.values()]
            for level in MATCH_FROM
        ],
    )
