"""What users do every day: starting, enrolling, verifying, finding, identifying, batches and importing."""

import io
import json
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
from PIL import Image

import siglib
from benchmarks.measuring import seconds
from benchmarks.scale.workspaces import gallery_workspace, invented, linked_copy
from benchmarks.speed import peers
from benchmarks.speed.bench import Bench, Line, files_of, median, signatures_of
from siglib.core.tables import as_csv
from siglib.dataset import LABELS
from siglib.detection.upload import Upload
from siglib.evaluation.metrics import equal_error_rate
from siglib.io.sources import open_source
from siglib.signature import Pixels
from siglib.verification import gallery
from siglib.workspace import Workspace
from tests.support.browser import answered, check_on_page, dashboard, fill_in, give_references, press, upload
from training.material.pages import compose, contract, unsigned
from training.material.public_sets import CEDAR, DATA_FOLDER, REFERENCES, SVC, open_set

Case = tuple[list[Upload], list[Upload]]  # references, and files to check
Peer = tuple[str, Callable[[Sequence[bytes]], peers.Check]]


def start(bench: Bench) -> Iterator[Line]:
    """With nothing compiled by numba, as after installing."""
    page, began = bench.tab, time.perf_counter()
    with dashboard(bench.home, NUMBA_CACHE_DIR=str(bench.folder / "numba")) as server:
        page.goto(server.url)
        page.get_by_text("Signature to check").wait_for()
        shown = time.perf_counter() - began
        page.get_by_text("Genuine drawing").click()
        page.locator(".answer").wait_for()
        answered = time.perf_counter() - began
    yield Line("Start", "to the first page, or `--version`", None, median(bench.run, ["--version"] * 3), shown)
    yield Line("Start", "to the first verdict", page=answered)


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


def _verified(bench: Bench, feature: str, size: str, cases: list[Case], peer: Peer) -> Line:
    """The references are ready beforehand, but for the command."""

    def through(prepare: Callable[[Sequence[bytes]], Callable[[bytes], object]]) -> float:
        checks = [(prepare([one.data for one in known]), asked) for known, asked in cases]
        return median(lambda one: one(), [partial(check, one.data) for check, asked in checks for one in asked])

    def ours(references: Sequence[bytes]) -> Callable[[bytes], object]:
        verifier = siglib.Verifier(map(siglib.read, references))
        return lambda data: verifier.verify(siglib.read(data))

    (known, asked), python, theirs = cases[0], through(ours), through(peer[1])
    options = [f"--ref={bench.saved(one)}" for one in known]
    command = median(lambda path: bench.run("verify", path, *options), map(bench.saved, asked[:3]))
    give_references(page := bench.page(), known)
    return Line(feature, size, python, command, median(partial(check_on_page, page), asked), (peer[0], theirs))


def _peers_error() -> float:
    errors = []
    with open_set(SVC, SVC.test) as dataset:
        for own in dataset.by_writer.values():
            genuine, forged = (
                [Upload.from_signature(one.load(), "").data for one in own[label]] for label in LABELS[:2]
            )
            check = peers.by_dtaidistance(genuine[:REFERENCES])
            errors.append(
                equal_error_rate(*(-np.array(list(map(check, part))) for part in (genuine[REFERENCES:], forged)))
            )
    return float(np.mean(errors))


def ink(bench: Bench) -> Iterator[Line]:
    writers = [files_of(own[:20], f"ink{number}") for number, own in enumerate(signatures_of(SVC))]
    peer = ("dtaidistance", peers.by_dtaidistance)
    print(f"\nSo used, dtaidistance has a skilled EER of {_peers_error():.1%} per writer on SVC2004.")
    yield _verified(bench, "Verify ink", "5 references", [(own[:5], own[5:10]) for own in writers], peer)
    many = [invented("ink", 1, attempt) for attempt in range(55)]  # no public writer signed so often
    yield _verified(bench, "Verify ink", "50, invented", [(many[:50], many[50:])], peer)


def scans(bench: Bench) -> Iterator[Line]:
    for megapixels, writers in ((1, 10), (12, 2)):
        files = [files_of(own[:10], f"scan{n}", megapixels) for n, own in enumerate(signatures_of(CEDAR)[:writers])]
        cases = [(own[:5], own[5:]) for own in files]
        yield _verified(bench, "Verify a scan", f"{megapixels} MP", cases, ("SigNet in torch", peers.by_signet))
    page = bench.tab

    def download(_: int) -> None:
        with page.expect_download():
            page.get_by_role("button", name="Report (PDF)").click()

    yield Line("Report", "one check", page=median(download, range(3)))


def _contract(pages: int, pixels: Iterator[Pixels]) -> Upload:
    random = Random(pages)
    composed = [compose(layout, pixels, random) for layout in [unsigned] * (pages - 1) + [contract]]
    images = [
        Image.open(io.BytesIO(one.data)).rotate(-90 * one.turns, expand=True).resize((1654, 2339)) for one in composed
    ]
    images[0].save(file := io.BytesIO(), "PDF", save_all=True, append_images=images[1:], resolution=200)
    return Upload(f"contract-{pages}.pdf", file.getvalue())


def documents(bench: Bench) -> Iterator[Line]:
    own = signatures_of(CEDAR)[0]
    reference, pixels = (
        bench.saved(*files_of(own[:1], "known")),
        (one.pixels for one in own[1:] if isinstance(one, siglib.Scan)),
    )

    def find(file: Upload) -> None:
        assert [found for page in siglib.read_pages(file.data) for found in siglib.find_signatures(page)]

    def on_page(file: Upload) -> None:
        upload(bench.tab, "questioned", [file])
        bench.tab.get_by_text(f"{file.name}: ").wait_for()

    find(_contract(1, pixels))
    for pages in (2, 20):
        file = _contract(pages, pixels)
        # Side by side, and before a page is opened: the dashboard takes both cores while it warms up.
        python, peer = median(find, [file] * 3), None
        if peers.HAS_SIGNATURE_DETECT:
            peer = "signature-detect", median(peers.by_signature_detect, [file.data] * 3)
        command = seconds(partial(bench.run, "verify", bench.saved(file), "--ref", reference))
        bench.page()
        yield Line("Find in a PDF", f"{pages} pages", python, command, seconds(partial(on_page, file)), peer)


def identify(outer: Bench) -> Iterator[Line]:
    """And what else depends on how many are enrolled."""
    for size in (50, 500):
        with Bench(outer.browser, outer.folder / str(size)) as bench:
            yield from _among(bench, size)


def _among(bench: Bench, size: int) -> Iterator[Line]:
    workspace, words = linked_copy(gallery_workspace("scan", size).store.home, bench.home), f"{size} invented people"
    people, asked = workspace.people.all(), [invented("scan", writer, REFERENCES + 1) for writer in range(8)]

    def named(file: Upload) -> None:
        assert workspace.identify(Upload(file.name, file.data), people).person

    with patch.object(gallery, "MAX_EXHAUSTIVE", size * REFERENCES):
        baseline = "Matching every reference", median(named, asked[:3])
    command = median(partial(bench.run, "identify"), map(bench.saved, asked[:3]))
    page = median(partial(check_on_page, bench.page("identify"), intake="unknown"), asked)
    yield Line("Identify a scan", words, median(named, asked), command, page, baseline)

    backup = bench.folder / "backup.zip"
    yield Line("Back up", words, command=seconds(lambda: bench.run("backup", backup)))
    bench.page("people").locator("summary", has_text="Forget").click()
    bench.tab.wait_for_timeout(500)  # while it unfolds
    forgotten = seconds(lambda: press(bench.tab, "Forget for good", "was forgotten"))
    yield Line("Forget", words, None, seconds(lambda: bench.run("forget", people[-1].name, "--yes")), forgotten)
    yield Line("Restore", words, command=seconds(lambda: bench.run("restore", backup, "--replace")))


def batch(bench: Bench) -> Iterator[Line]:
    workspace, rows = Workspace(bench.home), []
    for number, own in enumerate(signatures_of(CEDAR, CEDAR.test)):
        files = files_of(own[: REFERENCES + 40], f"writer{number}")
        workspace.people.enrol(str(number), files[:REFERENCES])
        rows += [{"file": bench.saved(file).name, "person": str(number)} for file in files[REFERENCES:]]
    assert len(rows) == 1000
    for count in (100, 1000):
        listing, out = bench.saved(Upload("list.csv", as_csv(rows[:count]))), bench.folder / "out.json"
        command = seconds(partial(bench.run, "batch", listing, "--out", out))
        assert "error" not in {row["decision"] for row in json.loads(out.read_bytes())}
        page = bench.page("batch")
        answered(page, page.get_by_text("A path on this computer").click)
        fill_in(page, "List, folder or zip", str(listing))
        page.get_by_role("button", name="Check them").click()
        yield Line(
            "Batch",
            f"{count:,} scans",
            None,
            command,
            seconds(page.get_by_text("The doubtful files come first").wait_for),
        )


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
