import openpyxl
from playwright.sync_api import expect

from siglib.core.limits import MAX_BATCH
from siglib.detection.upload import Upload
from tests.support.browser import fill_in, press, upload
from tests.support.driving import answer, downloaded, go_to, reload, settle
from tests.support.lab import until
from tests.support.samples import files_holding, forged, genuine, references, zipped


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

    reload(page)
    for _ in ("off", "on again"):
        page.get_by_text("Keep checks in History").click()
        settle(page)
        expect(page.get_by_text("Nothing of this batch is kept.")).to_be_visible()
        assert workspace.history.ids() == files_holding(home, good.data) == []

    page.get_by_text("A path on this computer").click()
    fill_in(page, "List, folder or zip", "~Documents/scans")
    settle(page)  # Enter sets off a second run of the page
    press(page, "Check them", until="the folder or zip cannot be opened")


def test_the_switch_reaches_a_running_batch_from_another_page_and_after_a_reload(open_page, workspace, tmp_path):
    workspace.people.enrol("Ada", references("ink", 16, count=1))
    (tmp_path / "good.json").write_bytes(genuine("ink", writer=16).data)
    (tmp_path / "list.csv").write_text("file,person\n" + "good.json,Ada\n" * MAX_BATCH)
    page = open_page("batch")
    page.get_by_text("A path on this computer").click()
    fill_in(page, "List, folder or zip", str(tmp_path / "list.csv"))
    settle(page)  # Enter sets off a second run of the page
    press(page, "Check them", until="Its checks go into History")
    until(workspace.history.count)
    go_to(page, "Verify")
    reload(page)
    page.get_by_text("Keep checks in History").click()
    page.wait_for_function("document.cookie.includes('siglib-keep=off')")
    kept = workspace.history.count()
    go_to(page, "Batch")
    expect(page.get_by_text(f"In History: {kept:,} checks of this batch. Nothing has been kept since")).to_be_visible()
    progress = page.get_by_text("It goes on while")
    page.wait_for_function(
        "([shown, kept]) => parseInt(shown.innerText.replaceAll(',', '')) > kept", arg=[progress.element_handle(), kept]
    )
    assert workspace.history.count() == kept
    press(page, "Erase them", until="Nothing of this batch is kept.")
    press(page, "Stop", until="Stopped with")
    assert workspace.history.count() == 0


def test_a_batch_from_a_list_and_its_files(open_page, workspace):
    workspace.people.enrol("Ada", references("ink", 16))
    page = open_page("batch")
    files = [
        Upload("list.csv", b"file;person\ngood.json;Ada\nbad.json;Ada\ngone.json;Ada\n"),
        Upload("good.json", genuine("ink", writer=16).data),
        Upload("bad.json", forged("ink", 1, 16).data),
    ]
    upload(page, "batch", files)
    expect(page.get_by_text("bad.json")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Check them").click()
    expect(page.get_by_test_id("stMetricLabel")).to_have_text(["✕ No match", "! Not checked", "✓ Match"])
    settle(page)
    with downloaded(page, "Excel").open("rb") as file:
        assert [cell.value for cell in openpyxl.load_workbook(file).active["A"]][1:] == [
            "bad.json",
            "gone.json",
            "good.json",
        ]
    page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 60})
    expect(answer(page)).to_have_text("No match")
    assert len(workspace.history.ids()) == 2
