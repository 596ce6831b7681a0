"""Finding one signature on two documents: python -m benchmarks.accuracy.reuse [composed] [letters] [scale]"""

import io
import json
import sys
import tempfile
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pypdfium2
from PIL import Image

from benchmarks.measuring import print_table
from siglib.detection.boxes import shared
from siglib.detection.document import Document
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.io.decoding import decode_page
from siglib.signature import Box, Pixels, Scan
from siglib.verification.verdict import Verdict
from siglib.workspace import Workspace
from siglib.workspace.checks.history import NewCheck
from training.material.pages import A4, Paper
from training.material.public_sets import CEDAR, DATA_FOLDER, open_set

MATCH = Verdict("match", 3.0, 5, 0, "none", "balanced", 0.85, -0.85)  # what the references say plays no part here
WRITERS, LETTERS, CHECKS, BATCH = 10, 30, 100_000, 1000


def saved(image: Image.Image, form: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def resized(image: Image.Image, zoom: float) -> Image.Image:
    return image.resize((round(image.width * zoom), round(image.height * zoom)), Image.Resampling.LANCZOS)


RESAVED: dict[str, Callable[[Image.Image, Random], bytes]] = {
    "JPEG": lambda page, random: saved(page, "JPEG", quality=random.randint(40, 90)),
    "resized JPEG": lambda page, random: saved(resized(page, random.uniform(0.6, 1.2)), "JPEG", quality=80),
    "PDF": lambda page, random: saved(page, "PDF", resolution=random.choice([100, 150, 200, 300])),
    "PDF to picture": lambda page, random: saved(
        pypdfium2.PdfDocument(saved(page, "PDF", resolution=200))[0].render(scale=random.uniform(2, 3)).to_pil(), "BMP"
    ),
}


class Tally:
    """Of the trials in which the signature was found on the page."""

    def __init__(self, home: Path) -> None:
        self.workspace, self.outcomes = Workspace(home), defaultdict[str, list[bool]](list)

    def check(self, trial: str, data: bytes, place: tuple[float, ...]) -> bool:
        """`place` is the signature's box, in parts of the page."""
        with suppress(InputError):
            box = _scaled(place, *decode_page(data, 1).pixels.shape[::-1])
            for upload in Document(Upload(trial, data)).signatures():
                if upload.origin and min(shared(upload.origin.box, box), shared(box, upload.origin.box)) > 0.4:
                    verdict = self.workspace.reuse_detector().judge(MATCH, upload)
                    self.outcomes[trial].append(verdict.decision == "copy")
                    if trial.startswith("Fresh"):
                        self.workspace.keep_verdict(verdict, upload, [], None)
                    return True
        return False

    def show(self, title: str) -> None:
        rows = [{"Trial": trial, "Copy": f"{sum(one)} of {len(one)}"} for trial, one in self.outcomes.items()]
        print_table(title, rows)


def _scaled(place: tuple[float, ...], width: int, height: int) -> Box:
    left, top, across, down = np.multiply(place, (width, height) * 2).astype(int).tolist()
    return left, top, across, down


def loan(seed: int, signature: Pixels, amount: int = 1350) -> tuple[Image.Image, tuple[float, ...]]:
    """The same seed gives the same template, with the signature in the same place."""
    random = Random(seed)
    paper = Paper(random, iter([signature]), random.choice([150, 200]))
    paper.begin(A4, tinted=0.2)
    paper.heading(20, 12)
    paper.paragraphs(36, 110)
    paper.text(f"The sum of {amount:,} euros is due on the first of May.", 20, 112, random.uniform(9, 12))
    paper.paragraphs(120, end := random.uniform(140, 230))
    paper.field(random.uniform(58, 152), end + 22)
    corners, size = paper.placed[0][0].reshape(-1, 2), paper.pixels.shape[1::-1]
    return Image.fromarray(paper.pixels), (*corners.min(axis=0) / size, *np.ptp(corners, axis=0) / size)


def scans(writers: int, each: int) -> Iterator[list[Scan]]:
    with open_set(CEDAR, CEDAR.test[:writers]) as dataset:
        for own in dataset.by_writer.values():
            yield [scan for sample in own["genuine"][:each] if isinstance(scan := sample.load(), Scan)]


def composed(home: Path) -> None:
    tally, random = Tally(home), Random(1)

    def anyhow(page: Image.Image) -> bytes:
        return RESAVED[random.choice(list(RESAVED))](page, random)

    for own in scans(WRITERS, 6):
        for number, scan in enumerate(own):
            page, place = loan(seed := random.getrandbits(32), scan.pixels)
            if tally.check("Fresh signature", anyhow(page), place) and number % 2:
                tally.check("Same document, saved anew", anyhow(page), place)
                other = loan(seed, scan.pixels, random.choice([1850, 1360, 7350, 1359]))[0]
                tally.check("Same template, one digit changed", anyhow(other), place)
                other, place = loan(seed + 1, scan.pixels)
                tally.check("Another document", anyhow(other), place)
    tally.show("CEDAR's signatures on composed pages, each saved in one of four ways")


def letters(home: Path) -> None:
    tally, random, archive = Tally(home), Random(0), zipfile.ZipFile(DATA_FOLDER / "tobacco800.zip")
    pages = {name: page for name, page in json.loads(archive.read("boxes.json")).items() if page["split"] == "test"}
    signed = sorted(
        (one["writer"], name, one["box"]) for name in pages for one in pages[name]["signatures"][:1] if one["writer"]
    )
    for (_, name, box), (_, other_name, (left, top, width, height)) in zip(
        signed[:LETTERS], reversed(signed), strict=False
    ):
        page, other = (_letter(archive.read(one)) for one in (name, other_name))
        raw, other_raw = (Image.open(archive.open(one)).size for one in (name, other_name))
        place = tuple(np.divide(box, raw * 2))
        if not tally.check("Fresh signature", archive.read(name), place):
            continue
        tally.check("Same letter, saved anew", RESAVED[random.choice(list(RESAVED))](page, random), place)
        x, y, across, down = _scaled(place, *page.size)
        cut = resized(page.crop((x, y, x + across, y + down)), random.uniform(0.8, 1.2) * other.width / page.width)
        x, y, across, down = _scaled(tuple(np.divide((left, top, width, height), other_raw * 2)), *other.size)
        other.paste(255, (x, y, x + across, y + down))
        other.paste(cut, (x, y))
        pasted = tuple(np.divide((x, y, *cut.size), other.size * 2))
        tally.check("Pasted on another letter", saved(other, "JPEG", quality=80), pasted)
    tally.show("Tobacco-800's letters, several by each writer")


def _letter(data: bytes) -> Image.Image:
    return Image.fromarray(decode_page(data, 1).pixels)


def scale(home: Path) -> None:
    """One writer's signatures, bent so that each is new, stand for a great many."""
    workspace, random, (own,) = Workspace(home), np.random.default_rng(0), scans(1, 24)
    (model,) = Document(Upload("loan.bmp", saved(loan(1, own[0].pixels)[0], "BMP"))).signatures()

    def bent(number: int, name: str) -> Upload:
        assert model.origin
        pixels = own[number % len(own)].pixels
        flow = cv2.resize(
            np.random.default_rng(number).normal(0, 9, (4, 7, 2)), pixels.shape[::-1], interpolation=cv2.INTER_CUBIC
        )
        flow += np.indices(pixels.shape)[::-1].transpose(1, 2, 0)
        moved = cv2.remap(pixels, flow.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        scan = Scan(np.asarray(moved, np.uint8))
        origin = replace(model.origin, file=name, sha256=random.bytes(32).hex(), page=1)
        upload = replace(Upload.from_signature(scan, name, origin), fingerprint=model.fingerprint)
        return upload.knowing(upload.signature)

    seen, seconds = workspace.reuse_detector(), []
    for number in range(BATCH):
        with suppress(InputError):
            upload, start = bent(number, f"{number}.pdf"), time.process_time()
            verdict = seen.judge(MATCH, upload)
            seconds.append(time.process_time() - start)
            workspace.history.add(NewCheck.of_verdict(verdict, upload, [], None, ""))
    rows = [{"Case": f"The last 100 of {BATCH:,} by one person", "CPU ms each": round(1000 * np.mean(seconds[-100:]))}]
    with workspace.store.connect() as database:
        for table, keys in (("checks", "id"), ("check_inputs", "check_id"), ("sightings", "id check_id place")):
            changed = ", ".join(f"md5({key} || n) AS {key}" for key in keys.split())
            copies = f"range(1, {CHECKS // BATCH}) AS copies(n)"
            database.execute(f"INSERT INTO {table} SELECT {table}.* REPLACE ({changed}) FROM {table}, {copies}")
    uploads, start = [bent(BATCH + number, "new.pdf") for number in range(10)], time.process_time()
    for upload in uploads:
        workspace.reuse_detector().judge(MATCH, upload)
    rows.append({"Case": f"One, with {CHECKS:,} in History", "CPU ms each": round(100 * (time.process_time() - start))})
    print_table("What it adds to a check", rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["composed", "letters", "scale"]:
        with tempfile.TemporaryDirectory() as folder:
            {"composed": composed, "letters": letters, "scale": scale}[part](Path(folder))
