"""The forgery challenge: one person signs, and others try to pass for them."""

from dataclasses import dataclass, field

import streamlit as st

from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.ui.components.challenge import Game, keep_button, picture_of, show_attempt, show_scoreboard
from siglib.ui.components.gallery import gallery
from siglib.ui.components.phone import Takes, phone
from siglib.ui.components.tray import get_tray
from siglib.ui.components.widgets import Receiver, pad, replay_together
from siglib.ui.drafts import draft
from siglib.ui.examples import Example, demo_upload
from siglib.ui.frame import errors_shown, scroll_to
from siglib.ui.text import notice
from siglib.verification.challenge import MIN_REFERENCES, Attempt
from siglib.verification.explaining import ENOUGH_REFERENCES

SYNTHETIC, OWN = "A synthetic one", "Your own"
SHOWN = PICTURE, REPLAY = "The picture", "The replay too"
ROLES = FORGER, SIGNER = "A forger", "The real signer"
FIRST_WRITER = 16


@dataclass
class State:
    """It lives in the browser session's memory, and holds a game for each kind of signer."""

    games: dict[str, Game] = field(default_factory=dict)
    writer: int = FIRST_WRITER
    error: str = ""
    round: int = 0  # part of the key of the player's name, which is the way to empty it


state: State = st.session_state.setdefault("challenge", State())
signed = get_tray("challenge-references", several=True)


def sign_here(action: str, receive: Receiver, takes: Takes) -> None:
    here, away = st.tabs(["On this screen", "On a phone"], key="challenge-device")
    with here:
        pad("challenge-pad", action, receive)
    with away:
        phone("challenge-phone", receive, takes)


def collect_references() -> None:
    left, right = st.columns(2, border=True)
    with left:
        st.subheader("First, the real signer", anchor=False)
        st.caption(
            f"Sign {MIN_REFERENCES} to {ENOUGH_REFERENCES} times, at your usual pace. Others will study "
            "it, so make one up rather than use the one that your bank knows."
        )
        sign_here("Add it", signed.receive, "references")
        for error in signed.errors:
            notice("error", error)
    with right:
        count = len(signed.uploads)
        st.subheader(f"{count} of {max(count, ENOUGH_REFERENCES)} signed", anchor=False)

        def remove(position: int) -> None:
            upload = signed.uploads[position]
            st.button("Remove", key=f"remove-{id(upload)}", type="tertiary", on_click=signed.remove, args=(upload,))

        gallery([(one.signature, f"Number {n}") for n, one in enumerate(signed.uploads, start=1)], actions=remove)
        if count < MIN_REFERENCES:
            st.caption(f"Sign {MIN_REFERENCES - count} more, and the forgers can start.")
        if st.button("Let the forgers try", type="primary", disabled=count < MIN_REFERENCES):
            with errors_shown():
                state.games[OWN] = Game(signed.uploads)
                st.rerun()


def play(game: Game, *, synthetic: bool) -> None:
    name = draft(f"player-{state.round}")

    def judge(uploads: list[Upload]) -> None:
        by_signer = not synthetic and st.session_state["challenge-role"] == SIGNER
        player = st.session_state.get(name["key"], name["value"]).strip() or ("The signer" if by_signer else "Forger")
        state.error = ""
        for upload in uploads:
            try:
                show(game.judge(upload, player, by_signer=by_signer))
            except InputError as error:
                state.error = f"That does not count: {str(error).removeprefix(f'{upload.name}: ')}"

    def simulate(*, by_signer: bool) -> None:
        label = "genuine" if by_signer else "forged"
        upload = demo_upload("ink", state.writer, label, len(game.references) + len(game.attempts) + 1)
        state.error = ""
        show(game.judge(upload, f"Synthetic {'signer' if by_signer else 'forger'}", by_signer=by_signer))

    def show(attempt: Attempt) -> None:
        st.session_state[f"attempt-{id(game)}"] = attempt.number

    left, right = st.columns(2, border=True)
    with left:
        st.subheader("Study it", anchor=False)
        shown = st.segmented_control(
            "The forger may see",
            SHOWN,
            default=PICTURE,
            required=True,
            help="The picture is what a stolen document gives away. The replay is like watching the signer's hand.",
            key="challenge-shown",
            persist_state="session",
        )
        if shown == REPLAY:
            replay_together({"The signer": game.target}, key=f"target-{id(game)}", at_once=True)
        else:
            st.image(picture_of(game.target), width="stretch", output_format="PNG", alt="The signer's signature")
        if game.disagreeing:
            numbers = ", ".join(str(position + 1) for position in game.disagreeing)
            notice("warning", f"Unlike the signer's other signatures: number {numbers}. That makes judging less sure.")
        if synthetic:
            st.caption("Software invented this signer. No pad at hand? Let software try:")
            with st.container(horizontal=True):
                st.button("A synthetic forgery", on_click=simulate, kwargs={"by_signer": False})
                st.button("The signer again", on_click=simulate, kwargs={"by_signer": True})
    with right:
        st.subheader("Forge it", anchor=False)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input(
                "Player",
                max_chars=30,
                placeholder="Optional",
                help="The name on the scoreboard.",
                live="0ms",  # a phone's attempt can come between any two keys
                on_change="ignore",
                **name,
            )
            if not synthetic:
                st.segmented_control(
                    "Who signs",
                    ROLES,
                    default=FORGER,
                    required=True,
                    help="For the scoreboard alone: the judges are not told. Let the real signer try too.",
                    key="challenge-role",
                    persist_state="session",
                )
        with st.container():
            if state.error:
                notice("error", state.error)
        sign_here("Judge it", judge, "attempts")


def results(game: Game) -> None:
    if not game.attempts:
        st.caption("Two judges answer here: one sees only the shape, and the other the timing too.")
        return
    key = f"attempt-{id(game)}"
    attempt = game.attempts[st.session_state.setdefault(key, len(game.attempts)) - 1]
    show_attempt(game, attempt)
    scroll_to("h3.plain", id(attempt))
    show_scoreboard(game, key)


def another_signer() -> None:
    state.writer, state.error = state.writer + 1, ""
    state.games.pop(SYNTHETIC, None)


def erase() -> None:
    state.games.pop(OWN, None)
    state.error, state.round = "", state.round + 1
    signed.empty()
    st.session_state["challenge-role"] = FORGER


st.markdown("Can you pass for someone else? Copying the shape is half of it. Nothing is saved unless you keep it.")
with st.container(horizontal=True, vertical_alignment="bottom"):
    whose = st.segmented_control(
        "The signature to forge",
        [SYNTHETIC, OWN],
        default=SYNTHETIC,
        required=True,
        help="Start at once on an invented signature, or let someone sign first.",
        key="challenge-whose",
        on_change=lambda: setattr(state, "error", ""),
        persist_state="session",
    )
    if whose == SYNTHETIC:
        if SYNTHETIC not in state.games:
            state.games[SYNTHETIC] = Game(Example("ink", state.writer, "genuine", 1).references)
        st.button("Another signer", icon=":material/refresh:", on_click=another_signer)
    elif OWN in state.games:
        with st.popover("Start over", icon=":material/restart_alt:", key=f"over-{id(state.games[OWN])}"):
            st.write("The signatures and the scoreboard go. What you chose to keep stays.")
            st.button("Drop this game", type="primary", on_click=erase)
    if whose in state.games:
        keep_button(state.games[whose])

if whose in state.games:
    play(state.games[whose], synthetic=whose == SYNTHETIC)
    results(state.games[whose])
else:
    collect_references()
