import zipfile

import pytest
from playwright.sync_api import expect

from siglib.detection.upload import Upload
from tests.support.browser import upload
from tests.support.driving import answer, draw, expand, go_to, hand_in, set_number, settle
from tests.support.lab import trained
from tests.support.samples import genuine


@pytest.mark.long
def test_draw_train_a_gan_vary_download_and_save(open_page, workspace):
    page = open_page("singan")
    expect(page.get_by_text("Runs on the")).to_contain_text("takes roughly")
    expect(page.get_by_text("FID needs a download")).to_be_visible()
    page.get_by_text("Upload or draw").click()
    settle(page)
    upload(page, "gan-source", [Upload("empty.png", b"")])
    expect(page.get_by_role("alert")).to_contain_text("empty")
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_disabled()
    draw(page, "gan-source", genuine("ink").signature)
    hand_in(page, "gan-source")
    set_number(page, "Iterations", 10)
    expand(page, "More settings")
    set_number(page, "Compared", 0)
    set_number(page, "Threads", 1)
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_role("img", name="Scale 0: 35 x 25")).to_be_visible(timeout=60_000)
    expect(page.get_by_role("img", name="Generated 7")).to_be_visible(timeout=60_000)

    settle(page)
    page.get_by_role("slider", name="Starting scale").press("End")
    expect(page.get_by_role("img", name="Scale 4")).to_have_count(0)
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download these").click()
    archive = zipfile.ZipFile(download.value.path())
    assert ["start5" in name for name in archive.namelist()] == [True] * 7
    page.get_by_role("button", name="Save as a dataset").click()
    page.get_by_role("textbox", name="Name", exact=True).fill("Mine")
    page.get_by_role("button", name="Save", exact=True).last.click()
    expect(page.get_by_text("10 images generated")).to_be_visible()
    assert workspace.datasets.open("Mine").generated == 10

    go_to(page, "Verify")
    upload(page, "references", [Upload("made.png", archive.read(archive.namelist()[0]))])
    expect(page.get_by_role("alert")).to_contain_text("generated, not signed")


@pytest.mark.long
def test_a_signet_run_shows_its_charts_and_serves_on_verify(open_page, workspace):
    run = trained(workspace, "signet")
    page = open_page("signet")
    expect(page.get_by_role("button", name="Run the augmentation study")).to_be_enabled()
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    for tab, shown in (
        ("DET", "Both errors at each"),
        ("Embedding map", "Synthetic 20"),
        ("Worst pairs", "Forgeries that come"),
    ):
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_text(shown).first).to_be_visible()
    expect(page.get_by_role("img", name="Genuine beside forged")).to_have_count(3)
    settle(page)
    page.get_by_role("button", name="Use on Verify").click()
    expect(page.locator("h1")).to_have_text("Verify")
    settle(page)
    page.get_by_text("Genuine scan").click()
    expect(answer(page)).to_be_visible()
    expect(page.get_by_text(f"Model signet+{run.id}")).to_be_visible()
