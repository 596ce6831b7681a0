import sys

from playwright.sync_api import expect

from siglib.core.files import BUNDLE
from siglib.detection.upload import Upload
from siglib.workspace.checks.co_signers import headline
from tests.support.browser import dashboard, press, upload
from tests.support.browser import open_page as open_at
from tests.support.documents import contract, contract_pages, sheet, text_of
from tests.support.driving import answer, downloaded, go_to, pick, settle, within
from tests.support.lab import until
from tests.support.samples import AWKWARD_NAME, references, saved

DOUBTING = """from siglib.detection import finding; from siglib.cli import main; from tests.support import documents
finding.detect = documents.doubting_the_right; main()"""


def mark_the_tenants(page):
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
    expect(answer(page)).to_have_text("Match")
    expect(page.get_by_text("Likeliest")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Use this one").click()
    expect(answer(page)).to_have_text("A co-signer?")
    expect(page.get_by_role("img", name="The signature on its page")).to_be_visible()

    mark_the_tenants(page)
    expect(answer(page)).to_have_text("Match")
    settle(page)
    report = text_of(downloaded(page, "Report (PDF)").read_bytes())
    assert AWKWARD_NAME in report
    assert "deed.pdf, page 2" in report
    kept = workspace.history.checks(workspace.history.ids())
    assert [headline(check.verdict) for check in kept] == ["Match", "A co-signer?", "Match"]


def test_a_doubtful_box_waits_to_be_picked_on_a_phone_and_in_a_batch(browser, home, workspace):
    workspace.people.enrol("Ada", references("scan"))
    lease = Upload("Ada lease.png", saved(contract_pages(alone=True)[1]))
    with (
        dashboard(home, [sys.executable, "-c", DOUBTING], PYTHONPATH=str(BUNDLE)) as server,
        browser.new_page(viewport={"width": 390, "height": 800}) as page,
    ):
        open_at(page, server.url)
        page.get_by_text("An enrolled person").click()
        pick(page, "Person", "Ada")
        upload(page, "questioned", [lease])
        expect(page.get_by_text("Doubtful", exact=True)).to_be_visible()
        settle(page)
        assert not workspace.history.count()
        page.get_by_role("button", name="Use this one").click()
        expect(answer(page)).to_have_text("Match")
        expect(answer(page)).to_be_in_viewport()
        expect(page.get_by_role("img", name="As extracted")).to_be_in_viewport()

        page.set_viewport_size({"width": 1280, "height": 1400})
        open_at(page, f"{server.url}/batch")
        upload(page, "batch", [lease])
        expect(page.get_by_text(lease.name)).to_be_visible()
        settle(page)
        press(page, "Check them", until="Tick a row")
        settle(page)
        page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 60})
        page.get_by_role("button", name="Use this one").click()
        expect(answer(page)).to_have_text("Match")
        settle(page)
        before = workspace.history.ids()
        page.get_by_text("Pick or mark another box").click()
        mark_the_tenants(page)
        until(lambda: workspace.history.ids() != before)
        settle(page)
        expect(page.get_by_test_id("stMetricLabel")).to_have_text(["✓ Match"])
        assert '"match"' in downloaded(page, "CSV").read_text(encoding="utf-8")
        assert workspace.history.count() == len(before) == 2
