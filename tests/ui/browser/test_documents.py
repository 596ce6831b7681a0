from playwright.sync_api import expect

from siglib.detection.upload import Upload
from siglib.workspace.checks.co_signers import headline
from tests.support.browser import upload
from tests.support.documents import contract, sheet, text_of
from tests.support.driving import answer, downloaded, go_to, pick, settle, within
from tests.support.samples import AWKWARD_NAME, references


def test_enrol_from_a_sheet_then_pick_and_mark_on_a_contract(open_page, workspace):
    page = open_page("people")
    assert "Sign once in each box" in text_of(downloaded(page, "A sheet to print").read_bytes())
    upload(page, "new-person", [Upload("sheet.jpg", sheet(references("scan")))])
    expect(within(page, "new-person").locator("img")).to_have_count(5)
    page.get_by_role("textbox", name="Name", exact=True).fill(AWKWARD_NAME)
    page.get_by_role("button", name="Enrol", exact=True).click()
    expect(page.get_by_text("now has 5 references")).to_be_visible()

    go_to(page, "Verify")
    page.get_by_text("An enrolled person").click()
    pick(page, "Person", AWKWARD_NAME)
    upload(page, "questioned", [Upload("deed.pdf", contract("PDF"))])
    expect(page.get_by_text("deed.pdf: 2 signatures in 2 pages")).to_be_visible()
    expect(answer(page)).to_have_count(0)
    page.get_by_role("button", name="Use this one").first.click()
    expect(answer(page)).to_have_text("A co-signer?")
    expect(page.get_by_role("img", name="The signature on its page")).to_be_visible()

    page.get_by_role("button", name="mark a box").click()
    canvas = page.locator(".st-key-marking canvas").last
    canvas.wait_for()
    settle(page)
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 0.53 * box["width"], box["y"] + 0.56 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.94 * box["width"], box["y"] + 0.69 * box["height"], steps=4)
    page.mouse.up()
    page.get_by_role("button", name="Use the box").click()
    expect(answer(page)).to_have_text("Match")
    settle(page)
    report = text_of(downloaded(page, "Report (PDF)").read_bytes())
    assert AWKWARD_NAME in report
    assert "deed.pdf, page 2" in report
    kept = workspace.history.checks(workspace.history.ids())
    assert [headline(check.verdict) for check in kept] == ["Match", "A co-signer?"]
