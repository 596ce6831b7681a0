"""How a verdict comes about, on a synthetic writer."""

from functools import lru_cache

import streamlit as st

from siglib.core.wording import percent
from siglib.dataset import Label
from siglib.reports.pictures import difference_picture
from siglib.signature import Kind, Signature
from siglib.ui.components.charts import COLOURS, chart
from siglib.ui.components.gallery import gallery
from siglib.ui.components.verdict import LOOKS
from siglib.ui.examples import Example, demo_upload
from siglib.ui.text import answer, table
from siglib.ui.tour.shared import example_writer
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier

KINDS: dict[Kind, str] = {"ink": "On a screen", "scan": "On paper"}
SIGNERS: dict[Label, str] = {"genuine": "The writer", "forged": "A forger"}
ATTEMPTS = (6, 7, 8)
COMPARED = {
    "ink": "The two pen movements are lined up in time. A forger can copy the shape, but draws it slowly and stops "
    "to look, where the writer's hand runs by habit.",
    "scan": "The ink is lifted off the paper and bent gently onto the nearest known signature, in grey. What still "
    "differs counts, and so does how the line was drawn.",
}


def show() -> None:
    st.markdown("Nobody signs the same way twice. So the question is: **does it differ more than this person does?**")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.segmented_control(
            "Signed",
            KINDS,
            default="ink",
            required=True,
            format_func=KINDS.__getitem__,
            help="A screen records the pen's movement. Paper keeps only the picture.",
            key="tour-kind",
        )
        label = st.segmented_control(
            "The new signature is by",
            SIGNERS,
            default="forged",
            required=True,
            format_func=SIGNERS.__getitem__,
            help="The check is not told.",
            key="tour-signer",
        )
        writer = example_writer()
    verifier, checked = _checks(kind, writer)
    questioned, verdict = checked[label][0]

    with st.container(border=True):
        _step("1. Learn the hand", "A few known signatures show what stays the same, and how much this person varies.")
        gallery([(one, f"known {n}") for n, one in enumerate(verifier.references, start=1)], width=135)
    left, right = st.columns(2, border=True)
    with left:
        _step("2. Compare", COMPARED[kind])
        picture = difference_picture(verifier.explain(questioned, verdict))
        st.image(picture, width="stretch", output_format="PNG", alt="Where the new signature differs")
        st.caption("The new signature. Thin blue agrees; thick orange and red differ.")
    with right:
        _step(
            "3. Weigh",
            "Would a difference like this sooner come from the writer, or from a practised forger? Real signatures "
            "and forgeries set the scale. Between the two lines, it declines to decide.",
        )
        _scale({name: [one.score for _, one in own] for name, own in checked.items()}, label, verdict)
    with st.container(border=True):
        _step("4. Answer, and say how often that is wrong", "A verdict is evidence, never proof.")
        answer(*LOOKS[verdict.decision], verdict.decision.capitalize(), verdict.strength)
        if verdict.error_rates:
            table(
                ["Measured on real signatures", "Forgeries accepted", "Genuine rejected", "Undecided"],
                [
                    [one.dataset, *map(percent, (one.skilled_accepted, one.genuine_rejected, one.inconclusive))]
                    for one in verdict.error_rates
                ],
            )
        st.caption(
            "The table is for writers that the model never saw, with five known signatures each. The pictures are "
            "synthetic, and their forgers are easier to catch than real ones."
        )


@lru_cache(maxsize=4)
def _checks(kind: Kind, writer: int) -> tuple[Verifier, dict[Label, list[tuple[Signature, Verdict]]]]:
    verifier = Verifier(upload.signature for upload in Example(kind, writer, "genuine", 1).references)
    asked = {label: [demo_upload(kind, writer, label, attempt).signature for attempt in ATTEMPTS] for label in SIGNERS}
    return verifier, {label: [(one, verifier.verify(one)) for one in own] for label, own in asked.items()}


def _step(title: str, text: str) -> None:
    st.subheader(title, anchor=False)
    st.write(text)


def _scale(scores: dict[Label, list[float]], shown: Label, verdict: Verdict) -> None:
    from siglib.ui.plotting import go

    figure = go.Figure(layout={"showlegend": False})
    for colour, symbol, (label, own) in zip(COLOURS, ("circle", "x"), scores.items(), strict=False):
        marker = {"color": colour, "symbol": symbol, "size": 13}
        figure.add_scatter(x=own, y=[SIGNERS[label]] * len(own), mode="markers", marker=marker, hoverinfo="x")
    figure.add_annotation(
        x=verdict.score, y=SIGNERS[shown], text="This one", ax=0, ay=-35, standoff=8, arrowcolor=COLOURS[-1]
    )
    for at, text, side in ((verdict.no_match_up_to, "← No match", "left"), (verdict.match_from, "Match →", "right")):
        look = {"color": COLOURS[-1], "dash": "dot"}
        figure.add_vline(at, line=look, annotation_text=text, annotation_position=f"bottom {side}")
    figure.update_xaxes(hoverformat="+.1f", zeroline=False).update_yaxes(range=[1.8, -0.9])
    chart(figure, key="tour-scale", x="Score: each +1 is ten times the odds", y="", height=250)
