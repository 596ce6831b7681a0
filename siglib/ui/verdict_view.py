"""A verdict on screen: the answer, why, and how often such answers are wrong."""

from dataclasses import replace

import streamlit as st

from siglib.ink.matcher import InkDifference
from siglib.signature import Ink, Signature
from siglib.ui.pictures import difference_picture
from siglib.ui.strictness import show_costs
from siglib.ui.text import Tone, answer, notice, table
from siglib.ui.widgets import replay
from siglib.verification.decisions import Decision
from siglib.verification.matchers import Difference
from siglib.verification.verdict import Verdict
from siglib.wording import counted, percent

LOOKS: dict[Decision, tuple[Tone, str]] = {
    "match": ("success", "✓"),
    "no match": ("error", "✕"),
    "inconclusive": ("warning", "?"),
    "copy": ("info", "="),
}
MATERIAL = {"scan": "scans", "pen": "ink by pen", "touch": "ink by finger"}


def show_answer(verdict: Verdict) -> None:
    answer(*LOOKS[verdict.decision], verdict.decision.capitalize(), verdict.strength)
    if verdict.unmeasured and verdict.decision != "copy":
        notice("warning", verdict.unmeasured)
    for note in verdict.notes:
        notice("info", note)
    if verdict.advice:
        st.markdown("**What would help**\n" + "".join(f"\n- {advice}" for advice in verdict.advice))


def show_why(verdict: Verdict, difference: Difference, questioned: Signature, nearest: Signature) -> None:
    st.subheader("Why", anchor=False)
    picture, beside = st.columns([3, 2], gap="medium")
    legend = "Thin blue agrees; thick orange and red differ. Genuine signatures differ in places too."
    with picture:
        st.image(
            difference_picture(difference), width="stretch", output_format="PNG", alt="Where the signatures differ"
        )
        if isinstance(difference, InkDifference):
            st.caption(f"The pen's path, by how its movement compares with reference {verdict.nearest + 1}. {legend}")
        else:
            st.caption(f"This signature over the nearest reference, number {verdict.nearest + 1}, in grey. {legend}")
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


def _reliability(verdict: Verdict) -> None:
    if verdict.error_rates and verdict.decision != "copy":
        st.markdown(
            f"**How often it is wrong**, measured with {counted(verdict.error_rates[0].references, 'reference')}"
        )
        rows = {
            "Skilled forgeries accepted": "skilled_accepted",
            "Other people's signatures accepted": "random_accepted",
            "Genuine signatures rejected": "genuine_rejected",
            "Inconclusive": "inconclusive",
        }
        table(
            ["", *(rates.dataset for rates in verdict.error_rates)],
            [
                [name, *(percent(getattr(rates, field)) for rates in verdict.error_rates)]
                for name, field in rows.items()
            ],
        )
        writers = sum(rates.writers for rates in verdict.error_rates)
        st.caption(
            f"At the same thresholds, on {MATERIAL[verdict.error_rates[0].device]} "
            f"from {writers} writers that the model was not fitted on. Your signatures may fare differently."
        )
        show_costs(verdict)
    scale = (
        "not calibrated for this input"
        if verdict.as_pictures
        else f"a match from {verdict.match_from:+}, no match from {verdict.no_match_up_to:+} down"
    )
    st.caption(f"Score {verdict.score:+.2f} ({scale}). Model {verdict.model_version}.")


def _speed_chart(difference: InkDifference) -> None:
    import plotly.graph_objects as go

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
