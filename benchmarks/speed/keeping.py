"""Enrolling and importing."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.scale.crowd import invented
from benchmarks.speed.bench import Bench, Line, files_of, signatures_of
from benchmarks.timing import seconds
from siglib.detection.upload import Upload
from siglib.io.sources import open_source
from siglib.workspace import Workspace
from tests.support.browser import answered, fill_in, press, upload
from training.material.public_sets import CEDAR, DATA_FOLDER


def enrol(bench: Bench) -> Iterator[Line]:
    def on_page(files: list[Upload]) -> None:
        upload(bench.tab, "new-person", files)
        bench.tab.locator(".st-key-new-person img").nth(len(files) - 1).wait_for()
        press(bench.tab, "Enrol", "now has")

    real = [files_of(own[:5], f"real{number}") for number, own in enumerate(signatures_of(CEDAR)[:2])]
    many = [[invented("scan", writer, attempt) for attempt in range(50)] for writer in (1, 2)]
    for size, (first, second) in (("5 scans", real), ("50, invented", many)):
        command = seconds(partial(bench.run, "enrol", first[0].name, *map(bench.saved, first)))
        fill_in(bench.page("people"), "Name", second[0].name)
        yield Line("Enrol", size, None, command, seconds(partial(on_page, second)))


def datasets(bench: Bench) -> Iterator[Line]:
    whole = (DATA_FOLDER / CEDAR.file).resolve()
    with open_source(whole) as entries:
        for entry in [one for one in entries if one.path.endswith(".jpg")][::10]:
            bench.saved(Upload(f"tenth/{Path(entry.path).name}", entry.read()))
    for source in (bench.folder / "tenth", whole):
        command = seconds(partial(bench.run, "import", source, f"--name={source.name} too"))
        page = bench.page("datasets")
        page.locator("summary", has_text="Import a dataset").click()
        answered(page, page.get_by_text("A path on this computer").click)
        fill_in(page, "Folder or zip", str(source))
        imported = seconds(partial(press, page, "Import", " writers, "))
        size = f"{len(Workspace(bench.home).datasets.open(source.stem).dataset.samples):,} scans"
        yield Line("Import", size, None, command, imported)
        page.get_by_role("tab", name="Audit").click()
        yield Line("Audit", size, page=seconds(page.get_by_text("Guessing from").wait_for))
