"""A verdict on screen: the answer, why, and how often such answers are wrong."""

from dataclasses import replace

import streamlit as st

from siglib.core.wording import percent
from siglib.ink.matcher import InkDifference
from siglib.reports.captions import LEGEND, difference_caption, error_rate_table, score_line, where_measured
from siglib.reports.pictures import difference_picture, encoded
from siglib.signature import Ink, Signature
from siglib.ui.components.widgets import replay
from siglib.ui.text import Tone, answer, notice, table
from siglib.verification.matchers import Difference
from siglib.verification.thresholds import MATCH_FROM, Decision, Strictness
from siglib.verification.verdict import Verdict
from siglib.workspace.checks.co_signers import headline, is_co_signer

LOOKS: dict[Decision, tuple[Tone, str]] = {
    "match": ("success", "✓"),
    "no match": ("error", "✕"),
    "inconclusive": ("warning", "?"),
    "copy": ("info", "="),
}
CO_SIGNER_LOOK: tuple[Tone, str] = ("info", "?")
SYMBOLS = {str(decision): symbol for decision, (_, symbol) in LOOKS.items()} | {"named": "✓", "nobody": "?"}

COSTS = {"Forgeries accepted": "skilled_accepted", "Inconclusive": "inconclusive"}


def show_decision(verdict: Verdict) -> None:
    tone, symbol = CO_SIGNER_LOOK if is_co_signer(verdict) else LOOKS[verdict.decision]
    answer(tone, symbol, headline(verdict), verdict.strength)


def show_notes(verdict: Verdict) -> None:
    if verdict.unmeasured and _rates_apply(verdict) and not (verdict.too_simple or verdict.mixed):
        notice("warning", verdict.unmeasured)
    for note in verdict.notes:
        notice("info", note)
    if verdict.advice:
        st.markdown("**What would help**\n" + "".join(f"\n- {advice}" for advice in verdict.advice))


def show_why(verdict: Verdict, difference: Difference, questioned: Signature, nearest: Signature) -> None:
    st.subheader("Why", anchor=False)
    picture, beside = st.columns([3, 2], gap="medium")
    with picture:
        st.image(
            encoded(difference_picture(difference)),
            width="stretch",
            output_format="PNG",
            alt="Where the signatures differ",
        )
        st.caption(f"{difference_caption(verdict, difference)} {LEGEND}")
    if isinstance(difference, InkDifference) and isinstance(questioned, Ink) and isinstance(nearest, Ink):
        with beside:
            _speed_chart(difference)
        if difference.upside_down:  # turn over the one whose file did not say which way is up
            if questioned.y_direction_known:
                nearest = replace(nearest, y=-nearest.y)
            else:
                questioned = replace(questioned, y=-questioned.y)
        replay(questioned, nearest)
        _reliability(verdict)
    else:
        with beside:
            _reliability(verdict)


def _rates_apply(verdict: Verdict) -> bool:
    return verdict.decision != "copy" and not is_co_signer(verdict)


def _reliability(verdict: Verdict) -> None:
    if verdict.error_rates and _rates_apply(verdict):
        header, *rows = error_rate_table(verdict)
        st.markdown("**How often it is wrong**")
        table(header, rows)
        st.caption(where_measured(verdict))
        _show_costs(verdict)
    st.caption(score_line(verdict))


def _speed_chart(difference: InkDifference) -> None:
    from siglib.ui.plotting import go

    curves = [
        go.Scatter(y=difference.reference_speed, name="Reference, aligned", line={"color": "#8a8f9c", "dash": "dot"}),
        go.Scatter(y=difference.speed, name="This signature", line={"color": "#3565d0"}),
    ]
    figure = go.Figure(curves).update_traces(x=difference.seconds, hovertemplate="%{y:.2f}")
    figure.update_layout(
        height=320,
        margin={"l": 0, "r": 0, "t": 30, "b": 0},
        legend={"orientation": "h", "y": 1.12},
        hovermode="x unified",
        xaxis={"title": "Writing time (s)", "fixedrange": True, "hoverformat": ".2f"},
        yaxis={"title": "Pen speed (signature widths/s)", "fixedrange": True},
    )
    st.plotly_chart(figure, config={"displayModeBar": False})


def _show_costs(verdict: Verdict) -> None:
    """Nothing for a model that was measured at one strictness alone."""
    if len(verdict.error_rates_by_strictness) == len(verdict.error_rates):
        return

    def worst(level: Strictness, field: str) -> str:
        shares = [getattr(rates, field) for rates in verdict.error_rates_by_strictness if rates.strictness == level]
        return percent(max(shares))

    where = ", on the hardest of those sets" if len(verdict.error_rates) > 1 else ""
    st.markdown(f"**What each strictness costs**{where}")
    rows = []
    for level in MATCH_FROM:
        name = f"{level.capitalize()} (chosen)" if level == verdict.strictness else level.capitalize()
        rows.append([name, *(worst(level, field) for field in COSTS.values())])
    table(["", *COSTS], rows)
