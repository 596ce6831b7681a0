import csv

import pytest
from playwright.sync_api import expect

from tests.support.browser import dashboard, upload
from tests.support.driving import answer, expand, go_to, pick, reload, set_number, settle
from tests.support.lab import ENDLESS, ended, submit
from tests.support.samples import genuine, references, zipped


def test_train_a_hierarchy_and_identify_with_it(open_page, workspace):
    workspace.people.enrol("New", references("scan", 31))
    page = open_page("hierarchy")
    set_number(page, "Clusters", 25)
    expect(page.get_by_role("alert")).to_contain_text("20")
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_disabled()
    set_number(page, "Clusters", 3)
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_text("Accuracy within cluster").first).to_be_visible(timeout=90_000)
    expect(page.locator(".js-plotly-plot").first).to_be_visible()
    (run,) = workspace.runs.all()
    assert run.settings["clusters"] == 3
    for title in ("Runs", "Datasets"):  # both have a choice of dataset, which on Runs may be none
        go_to(page, title)
    expect(page.get_by_text("Fingerprint")).to_be_visible()
    go_to(page, "Hierarchy", "Lab")

    expand(page, "step by step")
    expect(page.get_by_text("this is a synthetic one")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Use on Identify").click()
    expect(page.locator("h1")).to_have_text("Identify")
    settle(page)
    upload(page, "unknown", [genuine("scan", writer=31)])
    expect(answer(page)).to_have_text("New")
    expect(page.get_by_text("Measured for this model")).to_be_visible()


@pytest.mark.long
def test_sweep_compare_export_query_rerun_and_delete(open_page, workspace):
    page = open_page("ga-svm")
    set_number(page, "Population", 8)
    set_number(page, "Generations", 2)
    expand(page, "Sweep: try several values")
    page.get_by_role("combobox", name="Settings to sweep").click()
    page.keyboard.type("Seed")
    settle(page)
    page.get_by_role("option", name="Seed", exact=True).click()
    settle(page)
    page.keyboard.press("Escape")
    page.get_by_role("textbox", name="Values of seed").fill("1-2")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Train 2 runs").click()
    expect(page.get_by_text("Sweep of 2 runs")).to_be_visible(timeout=90_000)
    first, second = workspace.runs.all()

    page = open_page(f"runs?run={first.id}&run={second.id}")
    expect(page.get_by_text("Settings that are the same")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    exported = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert [(row["id"], row["seed"]) for row in exported] == [(first.id, "1"), (second.id, "2")]
    page.get_by_role("tab", name="Charts").click()
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    page.get_by_role("tab", name="SQL").click()
    page.get_by_role("button", name="Run the query").click()
    expect(page.get_by_text("1 row.")).to_be_visible()

    workspace.datasets.import_from(zipped({"a/1.json": genuine("ink").data}), "Mine")
    workspace.store.query("UPDATE runs SET dataset = 'Mine'")
    page = open_page(f"runs?run={second.id}")
    page.get_by_role("button", name="Rerun with changes").click()
    expect(page.get_by_text("Mine no longer holds the same signatures")).to_be_visible()
    workspace.datasets.delete("Mine")
    reload(page)
    expect(page.get_by_role("spinbutton", name="Population", exact=True)).to_have_value("8")
    expect(page.get_by_text("The dataset Mine is no longer in this workspace")).to_be_visible()
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_disabled()
    page.get_by_role("button", name="Use on Verify").click()
    expect(page.get_by_role("combobox", name="Model")).to_be_visible()
    go_to(page, "History")
    reload(page)
    go_to(page, "Verify")
    page.get_by_text("Forged drawing").click()
    expect(answer(page)).to_have_text("No match")
    expect(page.get_by_text(f"Model ga-svm+{second.id}")).to_be_visible()
    expect(page.get_by_role("columnheader", name=second.dataset)).to_be_visible()

    go_to(page, "Runs")
    page.get_by_role("button", name="Delete all shown").click()
    page.get_by_role("button", name="Delete 2 runs").click()
    expect(page.get_by_text("No runs yet")).to_be_visible()
    go_to(page, "Verify")
    page.get_by_text("Genuine drawing").click()
    expect(answer(page)).to_have_text("Match")
    expect(page.get_by_text(f"of run {second.id}, was deleted")).to_be_visible()
    pick(page, "Model", "Built-in")
    expect(page.get_by_text("was deleted")).to_have_count(0)


@pytest.mark.long
def test_a_job_outlives_the_server_and_can_be_cancelled_from_the_next(browser, workspace, home):
    with dashboard(home) as server, browser.new_page() as page:
        page.goto(f"{server.url}/ga-svm")
        for name, value in ENDLESS.items():
            set_number(page, name.capitalize(), value)
        page.get_by_role("button", name="Train", exact=True).click()
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    with dashboard(home) as server, browser.new_page() as page:
        page.goto(server.url)
        page.get_by_text("Genuine scan").click()
        expect(answer(page)).to_have_text("Match")
        go_to(page, "Runs")
        expect(page.locator("[class*='st-key-job-'] .js-plotly-plot").first).to_be_visible(timeout=60_000)
        page.get_by_role("tab", name="SQL").click()
        page.get_by_role("button", name="Run the query").click()
        expect(page.get_by_text("0 rows.")).to_be_visible()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_role("progressbar")).to_have_count(0)
        settle(page)
        expect(page.get_by_text("0 rows.")).to_be_visible()
        assert [run.status for run in workspace.runs.all()] == ["cancelled"]

        job = submit(workspace, "ga-svm", ENDLESS)
        job.process().kill()
        page.goto(f"{server.url}/runs?run={ended(workspace, job)[0].id}")
        expect(page.get_by_role("alert")).to_contain_text("ended unexpectedly")
