"""Every check that was kept."""

import streamlit as st

from siglib.core.wording import counted, style_names
from siglib.errors import InputError
from siglib.reports.history import kept_report
from siglib.ui.components.gallery import gallery, numbered, page_start, report_button, save_button, show_signature
from siglib.ui.components.keeping import note_field
from siglib.ui.components.verdict import SYMBOLS
from siglib.ui.frame import announce, errors_shown
from siglib.ui.text import caption, heading, notice
from siglib.workspace import Workspace
from siglib.workspace.checks.co_signers import CO_SIGNER, is_co_signer
from siglib.workspace.checks.history import Check

PAGE = 10

workspace = Workspace()


def delete(ids: list[str]) -> None:
    with st.spinner("Erasing"):
        workspace.history.delete(ids)
    announce("success", f"Erased {counted(len(ids), 'check')}.")
    st.rerun()


def headline(check: Check) -> str:
    if check.verdict and is_co_signer(check.verdict):
        beside = "a match" if check.verdict.beside_a_match else "a signature in doubt"
        return f"{CO_SIGNER} Beside {beside}" + (f" for {check.person}" if check.person else "")
    if check.task == "identify":
        outcome = f"Identified as {check.person}" if check.person else "Identified, but nobody was named"
    else:
        outcome = check.decision.capitalize() + (f", checked against {check.person}" if check.person else "")
    return f"{SYMBOLS[check.decision]} {outcome}"


def show_details(check: Check) -> None:
    inputs, questioned = workspace.history.inputs(check.id), check.questioned.open()
    if questioned.origin:
        caption(f"From {questioned.origin}")
    if inputs.references:
        st.markdown("**References**")
        styles = style_names(check.verdict.styles if check.verdict else ())
        gallery(numbered([file.open() for file in inputs.references]), width=120, badges=styles)
    if inputs.candidates:
        st.markdown("**Candidates**")
        st.text("\n".join(f"{name}: {score:+.1f}" for name, score in inputs.candidates))
    note_field(workspace, check.id, check.note, "Note")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        report_button(lambda: kept_report(workspace, check), questioned, f"report-{check.id}")
        save_button(questioned, f"save-{check.id}", "Download the signature")
        if st.button("Delete this check", icon=":material/delete:", key=f"delete-{check.id}"):
            delete([check.id])


def show(check: Check) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width=170, gap="xxsmall"):
            show_signature(check.questioned.open().shown, check.questioned.name)
        with st.container(gap="xxsmall"):
            heading(headline(check))
            misleading = check.verdict and (check.verdict.too_simple or check.verdict.mixed)
            score = "" if check.score is None or misleading else f" · score {check.score:+.2f}"
            synthetic = " · synthetic" if check.synthetic else ""
            st.caption(
                f"{check.checked_at.astimezone():%d %b %Y, %H:%M}{score} · model {check.model_version}{synthetic}"
            )
    if check.verdict:
        st.text(" ".join([check.verdict.strength, *check.verdict.notes]))
    if check.note:
        st.text(f"Note: {check.note}")
    details = st.expander("Report, inputs, note, delete", key=f"details-{check.id}", on_change="rerun")
    if details.open:
        with details:
            show_details(check)


with st.container(horizontal=True, vertical_alignment="bottom"):
    search = st.text_input("Search", placeholder="A person, a file name, a note or a decision")
    total = workspace.history.count(search)
    shown = hash((search, total, *workspace.history.ids(search, most=1)))
    with st.popover(f"Delete {'these' if search else 'all'}", disabled=not total, key=f"delete-{total}"):
        st.write("Their files are erased too, except enrolled references. It cannot be undone.")
        if st.button(f"Delete {counted(total, 'check')}", type="primary", key=f"really-delete-{shown}"):
            delete(workspace.history.ids(search))

if total:
    st.caption(f"{counted(total, 'check')}, newest first.")
    start = page_start(total, PAGE, "history")
    for check in workspace.history.checks(workspace.history.ids(search, start, PAGE)):
        with st.container(border=True), errors_shown():
            try:
                show(check)
            except InputError as error:  # one of its files is damaged or missing
                notice("error", str(error))
                if st.button("Delete this check", icon=":material/delete:", key=f"delete-damaged-{check.id}"):
                    delete([check.id])
elif search:
    notice("info", "No check matches that search.")
else:
    notice("info", "No checks yet. Each one made on Verify or Identify is kept here.")
    st.page_link("pages/verify.py", label="Verify a signature", icon=":material/verified:")
