import base64

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import siglib
from siglib.detection.upload import Upload
from siglib.workspace.store.database import query
from tests.support.browser import upload
from tests.support.driving import answer, draw, expand, go_to, hand_in, kept_checks, open_pad, pick, settle, within
from tests.support.samples import AWKWARD_NAME, files_holding, forged, genuine, references, saved, zipped

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


def enrol_and_claim(page, name):
    page.get_by_role("textbox", name="Name", exact=True).fill(name)
    page.get_by_role("button", name="Enrol", exact=True).click()
    expect(page.get_by_text(f"{name} now has 5 references")).to_be_visible()
    go_to(page, "Verify")
    page.get_by_text("An enrolled person").click()
    pick(page, "Person", name)


def test_svc_signatures_replayed_through_the_pad(public, open_page, workspace):
    page = open_page("people")
    known = [public.svc(1, number).signature for number in range(1, 6)]
    for ink in known:
        draw(page, "new-person", ink)
        hand_in(page, "new-person")
    enrol_and_claim(page, "Writer 1")

    recorded = workspace.people.named("Writer 1").uploads()[0].signature
    assert recorded.pointer == "pen"
    assert recorded.time == pytest.approx(known[0].time, abs=1e-9)
    assert (recorded.stroke == known[0].stroke).all()
    assert np.corrcoef(recorded.pressure, known[0].pressure)[0, 1] > 0.99
    assert recorded.tilt_x == pytest.approx(known[0].tilt_x, abs=1)

    for number, decision in ((6, "Match"), (21, "No match")):
        draw(page, "questioned", public.svc(1, number).signature)
        hand_in(page, "questioned")
        expect(answer(page)).to_have_text(decision)
        expect(page.get_by_text("Kept in History")).to_be_visible()
        direct = siglib.Verifier(known).verify(public.svc(1, number).signature)
        assert kept_checks(workspace)[0].score == pytest.approx(direct.score, abs=0.03)
    expect(page.get_by_role("columnheader", name="SVC2004 Task 2")).to_be_visible()
    expect(page.get_by_text("Pen speed")).to_be_visible()

    caption = page.locator(".replay figcaption").first
    finished = caption.inner_text()
    page.get_by_role("button", name="Replay both").click()
    expect(caption).not_to_have_text(finished)
    expect(caption).to_have_text(finished)


def test_cedar_scans_uploaded(public, open_page, workspace):
    page = open_page("people")
    upload(page, "new-person", [public.cedar(33, number) for number in range(1, 6)])
    expect(within(page, "new-person").locator("img")).to_have_count(5)
    enrol_and_claim(page, "Writer 33")
    for file, decision in (
        (public.cedar(33, 6), "Match"),
        (public.cedar(33, 1, True), "No match"),
        (public.cedar(33, 2), "Copy"),
    ):
        upload(page, "questioned", [file])
        expect(answer(page)).to_have_text(decision)
        settle(page)
        expect(page.get_by_alt_text("Where the signatures differ")).to_have_count(1)
    assert [(check.person, check.decision) for check in kept_checks(workspace)] == [
        ("Writer 33", decision) for decision in ("copy", "no match", "match")
    ]


def test_example_paste_bad_input_note_and_not_keeping(open_page, workspace, home):
    page = open_page()
    page.get_by_text("Genuine scan").click()
    expect(answer(page)).to_have_text("Match")
    expect(page.get_by_text("Synthetic signatures were used")).to_be_visible()
    expect(page.get_by_text("measured with 5 references")).to_be_visible()
    page.get_by_role("textbox", name="Kept in History").fill(AWKWARD_NAME)
    page.keyboard.press("Enter")
    settle(page)
    assert [check.note for check in kept_checks(workspace)] == [AWKWARD_NAME]

    page.get_by_role("button", name="Use my own signatures").click()
    settle(page)
    page.get_by_text("Keep checks in History").click()
    settle(page)
    upload(page, "references", references("scan", 8))
    expect(within(page, "references").locator("img")).to_have_count(5)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate(
        """data => navigator.clipboard.write([new ClipboardItem(
            {'image/png': new Blob([Uint8Array.from(atob(data), c => c.charCodeAt(0))], {type: 'image/png'})})])""",
        base64.b64encode(genuine("scan", writer=8).data).decode(),
    )
    within(page, "questioned").get_by_role("tab", name="Paste").click()
    within(page, "questioned").get_by_label("Paste box").press("ControlOrMeta+v")
    expect(answer(page)).to_have_text("Match")
    expect(page.get_by_text("This check is not kept")).to_be_visible()
    assert len(kept_checks(workspace)) == 1
    assert not files_holding(home, genuine("scan", 1, writer=8).data)

    upload(page, "questioned", [Upload("*blank*.png", saved(Image.new("L", (400, 200), 255)))])
    expect(page.get_by_role("alert")).to_contain_text("*blank*.png: the image is blank")
    expect(answer(page)).to_have_count(0)

    go_to(page, "History")
    expect(page.get_by_text(AWKWARD_NAME)).to_be_visible()
    expand(page, "inputs, note, delete")
    expect(page.get_by_test_id("stExpanderDetails").locator("img")).to_have_count(5)
    page.get_by_role("button", name="Delete this check").click()
    expect(page.get_by_text("No checks yet")).to_be_visible()
    assert not list(workspace.store.files.iterdir())


def test_the_pad_by_mouse_with_undo_clear_and_saving(open_page):
    page, ink = open_page(), genuine("ink").signature
    pad = within(page, "questioned")
    draw(page, "questioned", forged("ink", writer=16).signature, "mouse")
    pad.get_by_role("button", name="Clear").click()
    expect(pad.get_by_role("button", name="Check it")).to_be_disabled()
    draw(page, "questioned", ink, "mouse")
    open_pad(page, "questioned").click()
    pad.get_by_role("button", name="Undo").click()
    upload(page, "references", references("ink"))  # a rerun, which the drawing has to survive
    expect(within(page, "references").locator("img")).to_have_count(5)
    hand_in(page, "questioned")
    expect(answer(page)).to_have_text("Match")
    expect(page.get_by_text("No error rates have been measured for signatures made with a mouse")).to_be_visible()
    with page.expect_download() as download:
        pad.get_by_role("button", name="Save").click()
    again = siglib.read(download.value.path())
    assert (again.pointer, again.pressure, again.tilt_x, again.stroke[-1]) == ("mouse", None, None, ink.stroke[-1])


def test_the_pad_keeps_points_that_come_faster_than_frames(open_page):
    page = open_page()
    canvas = open_pad(page, "questioned")
    canvas.hover()
    page.mouse.down()
    # The test's own input arrives an event a frame, so a fast pen's bundle of points is put together here.
    canvas.evaluate(
        """canvas => {
            const point = n => ({pointerId: 1, clientX: 800 + n, clientY: 500 + 40 * Math.sin(n / 9)});
            const coalescedEvents = Array.from({length: 200}, (_, n) => new PointerEvent('pointermove', point(n)));
            canvas.dispatchEvent(new PointerEvent('pointermove', {...point(199), coalescedEvents}));
        }"""
    )
    assert page.evaluate("siglibDrawings.get('questioned-pad').strokes[0].x.length") == 201


def test_a_finger_on_a_phone(open_page, workspace):
    workspace.people.enrol("Ada", references("ink"))
    page = open_page("identify", **PHONE)
    assert 300 < open_pad(page, "unknown").bounding_box()["width"] < 390
    draw(page, "unknown", genuine("ink").signature, "touch")
    hand_in(page, "unknown")
    expect(answer(page)).to_have_text("Ada")
    expect(answer(page)).to_be_in_viewport()
    assert kept_checks(workspace)[0].questioned.signature().pointer == "touch"
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_identify_then_manage_and_forget(open_page, workspace, home):
    page = open_page("identify")
    expect(page.get_by_text("Nobody enrolled yet")).to_be_visible()
    workspace.people.enrol(AWKWARD_NAME, [*references("scan"), genuine("scan", writer=10)], several_styles=True)
    workspace.people.enrol("Zed", references("scan", 8))
    page.reload()
    upload(page, "unknown", [genuine("scan", writer=2)])
    expect(answer(page)).to_have_text("Nobody enrolled")
    upload(page, "unknown", [genuine("scan")])
    expect(answer(page)).to_have_text(AWKWARD_NAME)
    page.get_by_role("button", name="Verify as them").first.click()
    expect(answer(page)).to_have_text("Match")
    expect(page.get_by_text("Kept in History")).to_be_visible()
    expect(page.get_by_text("seen before")).to_have_count(0)

    with workspace.store.connect() as database:  # as a release that did not ask has stored them
        query(database, "UPDATE enrolments SET style = 0")
    page.get_by_role("radio", name="Strict").click()
    page.get_by_role("button", name="Sort them out on People").click()
    page.get_by_role("button", name="Not theirs: remove").last.click()
    page.get_by_role("button", name="Remove 1 reference").click()
    expect(page.get_by_text(f"{AWKWARD_NAME}: 5 references")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Remove").last.click()
    page.get_by_role("button", name="Remove this reference").click()
    expect(page.get_by_text(f"{AWKWARD_NAME}: 4 references")).to_be_visible()
    expand(page, "Add references")
    upload(page, "more", [genuine("scan", 7)])
    page.get_by_role("button", name="Add to this person").click()
    expect(page.get_by_text(f"{AWKWARD_NAME}: 5 references")).to_be_visible()
    expand(page, "Rename")
    page.get_by_label("New name").fill("../x")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_text("../x: 5 references")).to_be_visible()
    expand(page, "Forget")
    page.get_by_role("button", name="Forget for good").click()
    expect(page.get_by_text("../x was forgotten")).to_be_visible()
    expect(page.get_by_text("Zed: 5 references")).to_be_visible()
    for title in ("Identify", "Verify"):
        go_to(page, title)
    assert not any(files_holding(home, one.data) for one in references("scan", count=7))


def test_a_stale_page_erases_nothing_else(open_page, workspace):
    for name, writer in (("Amy", 5), ("Dan", 8)):
        workspace.people.enrol(name, references("ink", writer))
        workspace.datasets.import_from(zipped({"a/1.json": genuine("ink").data}), name)
    page = open_page("people")
    pick(page, "Person", "Dan")
    expand(page, "Forget")
    workspace.forget(workspace.people.named("Dan"))
    page.get_by_role("button", name="Forget for good").click()
    expect(page.get_by_text("Amy: 5 references")).to_be_visible()

    page = open_page("datasets?shown=Dan")
    page.get_by_role("button", name="Delete").click()
    workspace.datasets.delete("Dan")
    page.get_by_role("button", name="Delete this dataset").click()
    expect(page.get_by_role("combobox", name="Dataset")).to_have_value("Amy")
    settle(page)
    assert [person.name for person in workspace.people.all()] == workspace.datasets.names()[:1] == ["Amy"]


def test_a_page_stores_and_erases_only_what_the_user_sees(open_page, workspace, home):
    ada = workspace.people.enrol("Ada", references("ink")).person
    workspace.people.enrol("Bo", references("ink", 8))
    page = open_page()
    upload(page, "questioned", [genuine("scan")])
    for count, reference in enumerate(references("scan", count=3), start=1):
        settle(page)
        upload(page, "references", [reference])
        expect(page.get_by_text(f"measured with {count} reference")).to_be_visible()
    go_to(page, "Identify")
    upload(page, "unknown", [genuine("ink")])
    expect(answer(page)).to_have_text("Ada")
    go_to(page, "History")
    assert [check.task for check in kept_checks(workspace)] == ["identify", "verify"]

    workspace.forget(ada)
    go_to(page, "Identify")
    expect(answer(page)).to_have_text("Nobody enrolled")
    page.get_by_text("Keep checks in History").click()
    settle(page)
    go_to(page, "Verify")
    expect(answer(page)).to_have_text("Match")
    assert [check.task for check in kept_checks(workspace)] == ["verify"]
    assert not files_holding(home, genuine("ink").data)
    page.reload()
    expect(page.get_by_role("switch", name="Keep checks in History")).not_to_be_checked()
