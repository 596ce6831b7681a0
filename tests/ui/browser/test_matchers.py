import pytest
from playwright.sync_api import expect

from tests.support.browser import upload
from tests.support.driving import answer, go_to, pick, set_number, settle
from tests.support.samples import genuine, references


def metric(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).last.get_by_test_id("stMetricValue")


@pytest.mark.long
def test_recalibrate_move_the_threshold_and_verify_strictly(open_page, workspace):
    page = open_page("")
    go_to(page, "Ink matcher", section="Lab")
    pick(page, "Start from", "recalibrate")
    set_number(page, "References", 12 + 1)
    expect(page.get_by_role("alert")).to_contain_text("12")
    set_number(page, "References", 3)
    page.get_by_role("button", name="Train", exact=True).click()
    expect(metric(page, "Other writers accepted")).to_have_text("0.00%", timeout=90_000)
    settle(page)
    page.get_by_role("slider").press("Home")
    expect(metric(page, "Other writers accepted")).to_have_text("100.00%")
    expect(metric(page, "Genuine not accepted")).to_have_text("0.0%")
    page.get_by_role("tab", name="Worst mistakes").click()
    expect(page.get_by_role("img", name="Forged, score")).to_have_count(4)

    page.get_by_role("button", name="Use on Verify").click()
    expect(page.locator("h1")).to_have_text("Verify")
    settle(page)
    page.get_by_role("radio", name="Strict", exact=True).click()
    settle(page)
    upload(page, "references", references("ink", 31))
    upload(page, "questioned", [genuine("ink", writer=31)])
    expect(answer(page)).to_have_text("Match")
    expect(page.get_by_role("cell", name="Strict (chosen)")).to_be_visible()
    expect(page.get_by_text("a match from +1.7")).to_contain_text(workspace.runs.all()[0].id)
