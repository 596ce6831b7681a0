"""Signing on a phone: a QR code for the guest server, and what arrives from it."""

import math
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import streamlit as st

from siglib.core.wording import counted
from siglib.detection.upload import Upload
from siglib.phone.addresses import addresses
from siglib.ui import web_file
from siglib.ui.components.gallery import show_signature
from siglib.ui.components.widgets import Receiver, drawn
from siglib.ui.frame import errors_shown
from siglib.ui.session import on_screen, stayed_on_screen
from siglib.ui.text import notice

if TYPE_CHECKING:
    from siglib.phone.hosting import GuestServer

MINUTES = 15
POLL_SECONDS = 0.5


Takes = Literal["references", "attempts", "one"]


@dataclass
class _PhoneSession:
    """A browser session has one server, which all its pages share."""

    server: "GuestServer | None" = None
    listener: str = ""  # the key of the one place that takes what arrives
    place: str = ""  # that key, and what it last took signatures as
    waiting: list[Upload] = field(default_factory=list)  # what came while that place was not on screen
    missed_by: str = ""  # the place that would have taken the last of them

    def set_aside(self) -> bool:
        count = len(self.server.drawings) if self.server else 0
        for _ in range(count):
            assert self.server
            self.waiting.append(drawn(self.server.drawings.popleft(), "phone"))
            self.missed_by = self.place
        return count > 0

    def take(self, upload: Upload, receive: Receiver) -> None:
        if upload in self.waiting:  # and not a second click
            receive([upload])
            self.waiting.remove(upload)
            self.missed_by = ""

    def listen_at(self, key: str) -> None:
        self.set_aside()
        self.listener = key

    def stop_server(self) -> None:
        if self.server:
            self.server.stop()
        self.set_aside()
        self.server = None


@st.cache_resource(scope="session", on_release=_PhoneSession.stop_server, show_spinner=False)  # as the tab closes
def _session() -> _PhoneSession:
    return _PhoneSession()


def phone(key: str, receive: Receiver, takes: Takes) -> None:
    """Lets the user start the guest server. A signature that comes while this is on screen goes to `receive`.

    One that it missed is checked on the user's return. References, and several, wait until the user places them.
    """
    session, place = _session(), f"{key}-{takes}"
    stayed = stayed_on_screen(place)
    if session.listener == key:
        if not stayed:
            session.set_aside()
        session.place = place
        if not stayed and takes != "references" and session.missed_by == place and len(session.waiting) == 1:
            session.take(session.waiting[0], receive)
            st.rerun()
    with st.container(key=key):
        with st.container():
            _show_waiting(session, key, receive, takes)
        if not (session.server and (session.server.running or session.server.drawings)):
            _start_form(session, key)
        elif session.listener != key:
            st.button(
                "Take the phone's signatures here",
                icon=":material/smartphone:",
                help="The same code stays valid.",
                key=f"{key}-listen",
                on_click=session.listen_at,
                args=(key,),
            )
        else:
            _show_qr_code(session.server)
            _listen(session, session.server, key, receive, takes)


def is_listening(key: str) -> bool:
    return _session().server is not None and _session().listener == key


def phone_reminder() -> None:
    """For every page, so that a port never stands open unnoticed, nor a signature unseen."""
    session = _session()

    @st.fragment(run_every=2 * POLL_SECONDS)
    def watch() -> None:
        if not on_screen(session.place) and session.set_aside():
            st.rerun()

    if session.server:
        with st.container(key="unseen-phone"):
            watch()
    if session.waiting:
        st.badge(
            f"{counted(len(session.waiting), 'signature')} from the phone waiting",
            icon=":material/inbox:",
            color="orange",
            help="Open the Phone tab where it belongs, and use it there.",
        )
    if session.server and session.server.running:
        st.badge(f"Phones can sign at {session.server.address}", icon=":material/smartphone:")
        st.button("Stop", key="phone-hang-up", type="tertiary", on_click=session.stop_server)


def guest_files() -> dict[str, str]:
    page = web_file("guest.html").format(pad=web_file("pad.html"))
    return {"": page} | {name: web_file(name) for name in ("guest.js", "guest.css", "pad.js", "widgets.css")}


def _show_waiting(session: _PhoneSession, key: str, receive: Receiver, takes: Takes) -> None:
    if session.waiting:
        notice("info", "Sent by the phone, and not used yet:")
    for upload in session.waiting:
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(width=130, gap="xxsmall"), errors_shown():
                show_signature(upload.signature, upload.name)
            label = "Add as a reference" if takes == "references" else "Use it here"
            st.button(label, key=f"{key}-use-{id(upload)}", on_click=session.take, args=(upload, receive))
            st.button(
                "Discard", key=f"{key}-drop-{id(upload)}", type="tertiary",
                on_click=session.take, args=(upload, lambda _: None),
            )  # fmt: skip


def _start_form(session: _PhoneSession, key: str) -> None:
    if session.server:
        expired = time.time() >= session.server.expires
        notice("info", "The code has expired." if expired else "The phone's server has stopped.")
    st.caption(
        f"A phone on the same network gets the pad, and nothing else, for {MINUTES} minutes. "
        "Anyone who sees the code can send a signature."
    )
    choices = {one.label: one.ip for one in addresses()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "This computer's address",
            choices,
            help="The one on the network that the phone is on, usually the Wi-Fi's.",
            key=f"{key}-address",
            persist_state="session",
        )
        pressed = st.button("Show a QR code", icon=":material/qr_code_2:", key=f"{key}-start", disabled=not chosen)
    if pressed:
        from siglib.phone.hosting import GuestServer

        with errors_shown(), st.spinner("Starting"):
            session.server, session.listener = GuestServer(choices[chosen], guest_files(), 60 * MINUTES), key
            st.rerun()


def _show_qr_code(server: "GuestServer") -> None:
    import segno

    with st.container(horizontal=True):
        code = segno.make_qr(server.url).png_data_uri(scale=10)
        st.image(code, width=230, alt="QR code of the link to the pad")
        with st.container(gap="xsmall", key="beside-the-code"):
            st.markdown("**Scan this with the phone's camera.**")
            if server.address.is_loopback:
                notice("warning", "No phone can reach this address. Stop, and choose a network's.")
            if server.certificate.generated:
                st.caption(
                    "The phone will warn that the connection is not private, since this computer made the "
                    "certificate itself. Open the details there, and go on."
                )
            with st.popover("Link and certificate", type="tertiary"):
                st.code(server.url, language=None, wrap_lines=True)
                st.caption("The certificate that the phone shows should have this SHA-256 fingerprint:")
                st.code(server.certificate.fingerprint, language=None, wrap_lines=True)
                st.caption("If the page does not load, a firewall or a guest Wi-Fi may keep devices apart.")


def _listen(session: _PhoneSession, server: "GuestServer", key: str, receive: Receiver, takes: Takes) -> None:
    @st.fragment(run_every=POLL_SECONDS)
    def collect() -> None:
        arrived = len(server.drawings)
        for _ in range(arrived):
            receive([drawn(server.drawings[0], "phone")])
            server.drawings.popleft()  # only now, since a rerun can cut `receive` short
            if takes == "one":  # the next would push it out unseen
                session.set_aside()
                session.missed_by = ""
                break
        if arrived or not server.running:
            st.rerun()
        st.caption(
            f"Waiting for a signature. The code is valid for {math.ceil((server.expires - time.time()) / 60)} min."
        )

    with st.container(horizontal=True, vertical_alignment="center"):
        collect()
        st.button("Stop the phone's server", key=f"{key}-stop", on_click=session.stop_server)
