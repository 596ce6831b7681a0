from playwright.sync_api import expect

from tests.support.browser import fill_in
from tests.support.driving import expand, settle
from tests.support.samples import forged, genuine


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
