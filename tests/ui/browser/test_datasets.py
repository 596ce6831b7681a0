import json

from playwright.sync_api import expect

from tests.support.browser import fill_in
from tests.support.driving import expand, settle
from tests.support.samples import forged, genuine, zipped


def test_the_page_shows_what_it_will_import_and_imports_only_that(open_page, workspace, tmp_path):
    folder = tmp_path / "set"
    for name, upload in {"Offline Genuine/a.json": genuine("ink"), "Offline Forgeries/b.json": forged("ink")}.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(upload.data)
    page = open_page("datasets")
    expand(page, "Import a dataset")
    page.get_by_text("A path on this computer").click()
    settle(page)
    button = page.get_by_role("button", name="Import", exact=True)
    fill_in(page, "Folder or zip", str(folder))
    expect(page.get_by_role("alert")).to_contain_text("Nothing says whose signature")
    expect(button).to_be_disabled()

    (folder / "labels.csv").write_text("file,writer,label\na.json,<b>*Ann*,genuine\n")
    page.get_by_role("button", name="Look again").click()
    expect(page.get_by_text("Read as labels.csv: 1 writer, 1 genuine; 1 to be skipped.")).to_be_visible()
    expect(page.get_by_role("cell", name="<b>*Ann*")).to_be_visible()
    page.get_by_role("tab", name="To be skipped").click()
    expect(page.locator("td", has_text="it is not in labels.csv")).to_be_attached()

    (folder / "labels.csv").write_text("file,writer,label\na.json,Ann,genuine\nb.json,Ann,forged\n")
    button.click()
    expect(page.get_by_text("The files have changed")).to_be_visible()
    assert "set" not in workspace.datasets.names()
    settle(page)
    button.click()
    expect(page.get_by_text("set (labels.csv): 1 writer, 1 genuine, 1 forged")).to_be_visible()


def test_datasets_by_zip_and_by_folder(open_page, workspace, tmp_path):
    page = open_page("datasets")
    expect(page.get_by_text("This set holds synthetic signatures")).to_be_visible()
    expect(page.get_by_test_id("stImage")).to_have_count(30)
    files = {
        "ann/1.json": genuine("ink").data,
        "ann/2.json": genuine("ink").data,
        "ann_forg/1.json": forged("ink").data,
    }
    files["ann/empty.json"] = json.dumps([]).encode()
    expand(page, "Import a dataset")
    page.locator("input[type=file]").set_input_files(
        {"name": "z.zip", "mimeType": "application/zip", "buffer": zipped(files).getvalue()}
    )
    settle(page)
    page.get_by_role("button", name="Import", exact=True).click()
    summary = "(one folder a person): 1 writer, 2 genuine, 1 forged; 1 duplicate, 1 file skipped"
    expect(page.get_by_text(f"z {summary}")).to_be_visible()
    expect(page.get_by_test_id("stImage")).to_have_count(3)
    page.get_by_role("tab", name="Skipped files").click()
    expect(page.locator("td", has_text="the ink is blank")).to_be_attached()

    for name, data in files.items():
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / name).write_bytes(data)
    page.get_by_text("A folder", exact=True).click()
    settle(page)
    page.locator("input[webkitdirectory]").set_input_files(tmp_path / "mine")
    expect(page.get_by_test_id("stFileUploader")).to_contain_text("1.json")
    settle(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text(f"mine {summary}")).to_be_visible()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete this dataset").click()
    expect(page.get_by_text("mine was deleted")).to_be_visible()
    assert workspace.datasets.names()[0] == "z"
