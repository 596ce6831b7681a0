"""A matcher's run: its scores under a threshold of the user's choice, its worst mistakes, and its baselines."""

import numpy as np
import streamlit as st

from siglib.core.tables import Row
from siglib.core.wording import with_interval
from siglib.methods.matchers.evaluate import SCORE_STEP
from siglib.signature import Floats
from siglib.ui.components.charts import COLOURS, WHISKER, chart, det_chart, line, title
from siglib.ui.components.gallery import show_signature
from siglib.ui.plotting import go
from siglib.ui.results import RunView, show_tabs
from siglib.ui.text import caption, notice, table
from siglib.verification.thresholds import MATCH_FROM

ROLES = {"genuine": "Genuine", "skilled": "Skilled forgeries", "random": "Other writers"}
STEPS_A_BAR = 5


def show(run: RunView) -> None:
    views = {"Threshold": _threshold, "References": _references, "Worst mistakes": _worst}
    show_tabs(run, ({"Leaderboard": _leaderboard} if "leaderboard" in run.tables else {}) | views)


def _threshold(run: RunView) -> None:
    scores, shares = _distributions(run.tables["scores"])
    passed = {role: np.cumsum(own[::-1])[::-1] for role, own in shares.items()}  # from each score up
    chosen = st.slider(
        "Threshold: accept from this score",
        float(scores[0]),
        float(scores[-1]),
        MATCH_FROM["balanced"],
        SCORE_STEP,
        help="Verify gives a match from " + ", ".join(f"{at:+} ({level})" for level, at in MATCH_FROM.items()) + ".",
        key=f"{run.key}-threshold",
    )
    at = int(np.abs(scores - chosen).argmin())
    with st.grid(min_column_width=168):
        st.metric("Genuine not accepted", f"{max(1 - passed['genuine'][at], 0):.1%}")
        st.metric("Skilled forgeries accepted", f"{passed['skilled'][at]:.1%}")
        st.metric("Other writers accepted", f"{passed['random'][at]:.2%}")

    def errors(role: str) -> list[Row]:
        pairs = zip(passed[role], 1 - passed["genuine"], strict=True)
        return [{"forgeries_accepted": accepted, "genuine_rejected": rejected} for accepted, rejected in pairs]

    with st.grid(min_column_width=380):
        with st.container():
            _histograms(run, scores, shares, chosen)
        with st.container():
            curves = {ROLES[role]: errors(role) for role in ("skilled", "random")}
            det_chart(curves | {"This threshold": [errors("skilled")[at]]}, key=f"{run.key}-det", first_look=1)


def _distributions(rows: list[Row]) -> tuple[Floats, dict[str, Floats]]:
    """An even grid of scores in whole bars, and each role's share of its trials at each."""
    steps = np.rint([row["score"] / SCORE_STEP for row in rows]).astype(int)
    lowest = min(steps.min(), 0) // STEPS_A_BAR * STEPS_A_BAR
    highest = (max(steps.max(), round(max(MATCH_FROM.values()) / SCORE_STEP)) // STEPS_A_BAR + 2) * STEPS_A_BAR
    trials, roles = (np.array([row[column] for row in rows]) for column in ("trials", "role"))
    counts = {role: np.bincount(steps - lowest, np.where(roles == role, trials, 0), highest - lowest) for role in ROLES}
    return (np.arange(lowest, highest) * SCORE_STEP).round(2), {role: own / own.sum() for role, own in counts.items()}


def _histograms(run: RunView, scores: Floats, shares: dict[str, Floats], chosen: float) -> None:
    title("Scores", "Of the test writers. Everything to the right of the upright line is accepted.")
    figure = go.Figure()
    for index, (role, own) in enumerate(shares.items()):
        bars = 100 * own.reshape(-1, STEPS_A_BAR).sum(axis=1)
        look = line(index) | {"shape": "hv"}
        figure.add_scatter(x=scores[::STEPS_A_BAR], y=bars, name=ROLES[role], mode="lines", line=look, fill="tozeroy")
    figure.add_vline(chosen, line={"color": COLOURS[-1], "width": 3})
    chart(figure, key=f"{run.key}-scores", x="Score, log10 likelihood ratio", y="Share of trials, %")


def _references(run: RunView) -> None:
    title("Error by number of references", "On skilled forgeries. The bars are 95% intervals over the test writers.")
    rows, figure = run.tables["by_references"], go.Figure()
    counts = [row["references"] for row in rows]
    figure.add_scatter(x=counts, y=_percents(rows, "eer"), error_y=_interval(rows), name="One threshold", line=line(0))
    figure.add_scatter(x=counts, y=_percents(rows, "eer_per_writer"), name="Each writer's own", line=line(1))
    figure.update_xaxes(dtick=1).update_yaxes(rangemode="tozero")
    chart(figure, key=f"{run.key}-references", x="References", y="Equal error rate, %")


def _worst(run: RunView) -> None:
    for label, heading in (
        ("genuine", "Genuine signatures that score lowest"),
        ("forged", "Forgeries that score highest"),
    ):
        title(
            heading,
            "Each beside its nearest reference. Above 0, a score speaks for genuine, so not all need be mistakes.",
        )
        with st.grid(min_column_width=420):
            for row in (row for row in run.tables["worst"] if row["label"] == label):
                questioned, reference = run.sample(row["questioned"]), run.sample(row["reference"])
                if questioned is None or reference is None:
                    caption(f"Score {row['score']:+.2f}. The dataset is no longer there.")
                    continue
                left, right = st.container(border=True).columns(2, wrap=False)
                with left:
                    show_signature(reference.load(), f"Reference of {run.writer_name(reference.writer)}")
                with right:
                    show_signature(questioned.load(), f"{label.capitalize()}, score {row['score']:+.2f}")


def _leaderboard(run: RunView) -> None:
    title(
        "Leaderboard",
        "Equal error rates on the same test writers, references and questioned signatures, with 95% intervals over "
        "the writers. The hierarchy is made for telling writers apart, and never sees a forgery.",
    )
    rows = [row for row in run.tables["leaderboard"] if "eer" in row]
    names = [row["method"].replace(", ", ",<br>") for row in rows]
    figure = go.Figure(
        go.Bar(x=_percents(rows, "eer"), y=names, error_x=_interval(rows) | {"color": WHISKER}, orientation="h")
    )
    figure.update_yaxes(autorange="reversed")
    chart(figure, key=f"{run.key}-board", x="Skilled equal error rate, %", y="", height=110 + 50 * len(rows))
    table(
        ["", "Skilled, %", "Per writer, %", "Other writers, %"],
        [
            [
                row["method"],
                with_interval(row, "eer"),
                *(f"{100 * row[key]:.1f}" for key in ("eer_per_writer", "random_eer")),
            ]
            for row in rows
        ],
    )
    for row in run.tables["leaderboard"]:
        if "reason" in row:
            notice("info", f"{row['method']} could not take part. {row['reason']}")


def _percents(rows: list[Row], name: str) -> list[float]:
    return [100 * row[name] for row in rows]


def _interval(rows: list[Row]) -> dict[str, Floats]:
    low, middle, high = (np.array(_percents(rows, name)) for name in ("eer_low", "eer", "eer_high"))
    return {"array": high - middle, "arrayminus": middle - low}
