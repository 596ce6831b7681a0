from playwright.sync_api import expect

from benchmarks.browser import fill_in, press, upload
from siglib.reading import Upload
from tests.driving import settle
from tests.samples import files_holding, genuine, references, zipped


def test_turning_keep_off_erases_the_batch(open_page, workspace, home):
    workspace.people.enrol("Ada", references("ink", 16))
    good, page = genuine("ink", writer=16), open_page("batch")
    files = [
        Upload("scans.zip", zipped({"good.json": good.data}).read()),
        Upload("list.csv", b"file,person\ngood.json,Ada\ngone.json,Ada\n"),
    ]
    upload(page, "batch", files)
    expect(page.get_by_text("list.csv")).to_be_visible()
    settle(page)
    press(page, "Check them", until="In History: 1 check of this batch.")
    assert files_holding(home, good.data)

    for _ in ("off", "on again"):
        page.get_by_text("Keep checks in History").click()
        settle(page)
        expect(page.get_by_text("Nothing of this batch is kept.")).to_be_visible()
        assert workspace.history.ids() == files_holding(home, good.data) == []

    page.get_by_text("A path on this computer").click()
    fill_in(page, "List, folder or zip", "~Documents/scans")
    press(page, "Check them", until="the folder or zip cannot be opened")
