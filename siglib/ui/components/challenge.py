"""The forgery challenge on screen: the judges side by side, the scoreboard, and keeping a game."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from siglib.core.wording import counted, percent
from siglib.detection.upload import Upload
from siglib.ink.rendering import render
from siglib.reports.pictures import difference_picture
from siglib.signature import Ink, Pixels
from siglib.ui.components.verdict import LOOKS
from siglib.ui.components.widgets import replay_together
from siglib.ui.drafts import draft
from siglib.ui.frame import announce, errors_shown
from siglib.ui.text import answer, heading, notice, table
from siglib.verification.challenge import Attempt, Challenge, Judge, Ruling
from siglib.workspace import Workspace
from siglib.workspace.people import Person

JUDGES: dict[Judge, tuple[str, str]] = {
    "shape": ("Shape", "Sees only the outline of the finished picture."),
    "timing": ("Timing", "Sees the pen's path, speed, pauses and pressure."),
}
BOARD_ROWS = 10
ASPECT = 2.4  # of the replay


class Game(Challenge):
    """A challenge, and what the workspace holds of it."""

    def __init__(self, references: Sequence[Upload]) -> None:
        super().__init__(references)
        self.enrolled: Person | None = None
        self.kept: set[int] = set()  # the numbers of the attempts in History


def picture_of(ink: Ink) -> Pixels:
    """In a frame of the replay's shape, so that a tall signature does not push the page down."""
    pixels = render(ink).pixels
    height, width = pixels.shape
    spare = np.array([max(width / ASPECT - height, 0), max(height * ASPECT - width, 0)]).astype(int) // 2
    return np.pad(pixels, spare[:, None], constant_values=255)


def show_attempt(game: Game, attempt: Attempt) -> None:
    heading(f"Attempt {attempt.number}, {attempt.player}: {_outcome(attempt)}")
    ink, nearest = attempt.upload.signature, game.inks[attempt.rulings["timing"].verdict.nearest]
    assert isinstance(ink, Ink)
    replay_together({"The signer": nearest, f"Attempt {attempt.number}": ink}, key=f"both-{id(attempt)}", at_once=True)
    for column, (judge, (name, sees)) in zip(st.columns(2, border=True), JUDGES.items(), strict=True):
        ruling = attempt.rulings[judge]
        with column:
            answer(*LOOKS[ruling.verdict.decision], f"{name}: {ruling.verdict.decision}", sees)
            picture = difference_picture(ruling.difference)
            st.image(picture, width="stretch", output_format="PNG", alt=f"Where the {judge} differs")
            st.caption(f"{_scale(ruling)} {_reliability(ruling)}")
    synthetic = " A synthetic signer says nothing about accuracy on real people." if game.target.synthetic else ""
    st.caption(
        "Thin blue agrees with the signer; thick orange and red differ. Grey is the signer's nearest signature. "
        "Both scales were set on real signers and forgers with a pen. The timing judge is the one that Verify uses, "
        f"and asks for more evidence if the devices differ.{synthetic}"
    )


def show_scoreboard(game: Game, key: str) -> None:
    """`key` holds the number of the attempt on screen."""
    st.subheader("Scoreboard", anchor=False)
    forgeries = game.forgeries()
    with st.container(horizontal=True, gap="large"):
        for judge in JUDGES:
            fooled = sum(one.rulings[judge].accepts for one in forgeries)
            explanation = f"Forgeries that the {judge} judge called a match."
            st.metric(f"Fooled {judge}", f"{fooled} of {len(forgeries)}", help=explanation, width="content")
    places = [(str(place), one) for place, one in enumerate(forgeries, start=1)]
    listed = [row for at, row in enumerate(places) if at < BOARD_ROWS or row[1] is game.attempts[-1]]
    listed += [("Signer", one) for one in game.attempts if one.by_signer][-3:]
    with st.container(key="scoreboard"):
        table(
            ["Place", "Attempt", *(name for name, _ in JUDGES.values())],
            [[place, _titled(one), *(_cell(one.rulings[judge]) for judge in JUDGES)] for place, one in listed],
        )
    st.caption("Ranked by judges fooled, then by the timing score. A handful of attempts is a game, not a measurement.")
    st.selectbox(
        "Look again at",
        range(len(game.attempts), 0, -1),
        format_func=lambda number: _titled(game.attempts[number - 1]),
        help="Shows that attempt's rulings and replay above.",
        key=key,
        persist_state="session",
        width=320,
    )


def keep_button(game: Game) -> None:
    person, fresh = game.enrolled, [one for one in game.attempts if one.number not in game.kept]
    with st.popover("Keep", icon=":material/save:", key=f"keep-{id(game)}-{person and len(game.kept)}"):
        if person:
            notice("success", f"The signer is enrolled as {person.name}. Forgetting them under People erases it all.")
            if not fresh:
                return
        else:
            st.write("This saves signatures on this computer. Ask those who signed.")
        with st.form(f"keeping-{id(game)}", border=False), errors_shown():
            typed = draft(f"signer-{id(game)}")
            if not person:
                name = st.text_input("Enrol the signer as", help="They then appear under People.", **typed)
            with_attempts = bool(fresh) and st.checkbox(
                f"Put {counted(len(fresh), 'attempt')} in History", help="With the timing judge's ruling."
            )
            if st.form_submit_button("Save", type="primary"):
                workspace = Workspace()
                if not person:
                    person = game.enrolled = workspace.people.enrol(name, game.references, only_new=True).person
                for one in fresh if with_attempts else ():
                    note = f"Forgery challenge: {one.player}, as {'the signer' if one.by_signer else 'a forger'}"
                    workspace.keep_verdict(one.rulings["timing"].verdict, one.upload, game.references, person, note)
                    game.kept.add(one.number)
                announce("success", f"Kept {person.name}, with {counted(len(game.kept), 'attempt')} in History.")
                st.rerun()


def _reliability(ruling: Ruling) -> str:
    if ruling.verdict.decision == "copy":
        return ruling.verdict.strength
    if not ruling.error_rates:
        return (
            "Its errors have not been measured for a mouse, nor across devices, so it may be less sure than it sounds."
        )
    rates = ruling.error_rates[0]
    return (
        f"On {rates.dataset} with {counted(rates.references, 'known signature')}, practised forgeries accepted: "
        f"{percent(rates.skilled_accepted)}; genuine ones rejected: {percent(rates.genuine_rejected)}; "
        f"undecided: {percent(rates.inconclusive)}."
    )


def _scale(ruling: Ruling) -> str:
    verdict = ruling.verdict
    return (
        f"**Score {verdict.score:+.1f}**: a match from {verdict.match_from:+}, "
        f"no match from {verdict.no_match_up_to:+} down."
    )


def _outcome(attempt: Attempt) -> str:
    convinced = [judge for judge, ruling in attempt.rulings.items() if ruling.accepts]
    judges = ("neither judge", f"only the {''.join(convinced)} judge", "both judges")[len(convinced)]
    return f"{'recognised by' if attempt.by_signer else 'fooled'} {judges}"


def _titled(attempt: Attempt) -> str:
    return f"{attempt.number}. {attempt.player}"


def _cell(ruling: Ruling) -> str:
    return f"{LOOKS[ruling.verdict.decision][1]} {ruling.verdict.decision}, {ruling.verdict.score:+.1f}"
