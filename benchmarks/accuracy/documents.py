"""Measure detection on pages: python -m benchmarks.accuracy.documents [PART]...

The parts are real_documents, sheets, plain, composed and speed.
"""

import io
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

import numpy as np
from PIL import Image

import siglib
from benchmarks.measuring import peak_memory, percent, print_table, spoken
from siglib.dataset import Dataset, Sample
from siglib.detection.boxes import intersection_over_union
from siglib.detection.reading import readable
from siglib.evaluation.metrics import equal_error_rate
from siglib.signature import Pixels, Scan
from siglib.synthetic import demo_dataset
from tests.support.real_pages import PAGES, judge_real_page, matched
from training.material.documents import cheques, letters
from training.material.pages import cheque, compose, contract, form, letter, sheet, unsigned
from training.material.public_sets import REFERENCES, SCAN_SETS, PublicSet, open_set

LAYOUTS = (form, cheque, contract, form, letter, form, cheque, contract, sheet, form, cheque, unsigned)
PAGES_A_SET = 72
CROPS_A_SET = 600
VARIANTS = {
    "as they are": (1, 0, 0),
    "at 60%, JPEG 60": (0.6, 0, 60),
    "on their side": (1, 1, 90),
    "upside down": (1, 2, 90),
}


@dataclass(frozen=True)
class Trial:
    troubles: frozenset[str]
    genuine: bool
    found: bool
    scores: tuple[float, float] | None  # of the clean crop, and from the page. None if missed, or a copy.


def real_documents() -> None:
    rows = []
    for name, pages in (
        ("Letters, validation", letters("validation")),
        ("Letters, test", letters("test")),
        ("Cheques of the bank left out", cheques("test")),
        ("Cheques that it learnt from", cheques("train")),
    ):
        counts, seconds = Counter[str](), []
        for page in pages:
            start = time.perf_counter()
            found = siglib.find_signatures(next(siglib.read_pages(page.data)))
            seconds.append(time.perf_counter() - start)
            hits = [one for one in matched(found, page.boxes) if one]
            counts.update(true=len(page.boxes), found=len(found), hits=len(hits), usable=len(list(readable(hits))))
            counts.update(["signed" if page.boxes else "unsigned"])
            counts["boxed"] += bool(found and not page.boxes)
            counts["exact"] += bool(page.boxes) and len(hits) == len(found) == len(page.boxes)
        rows.append(
            {
                "Pages": name,
                "Signatures": counts["true"],
                "Recall": percent(counts["hits"] / counts["true"]),
                "Precision": percent(counts["hits"] / counts["found"]),
                "Signed pages with just their boxes": f"{counts['exact']} of {counts['signed']}",
                "Unsigned pages with a box": f"{counts['boxed']} of {counts['unsigned']}",
                "Found but refused": counts["hits"] - counts["usable"],
                "Median, mean ms": f"{1000 * np.median(seconds):.0f}, {1000 * np.mean(seconds):.0f}",
            }
        )
    print_table("Real documents, in %", rows)


def sheets() -> None:
    rows = []
    for variant, how in VARIANTS.items():
        row = {"Pages": variant}
        for kind in ("sheet", "photo", "blank-cheque"):
            counts = np.array([judge_real_page(path.name, *how) for path in sorted(PAGES.glob(f"{kind}-*"))])
            row[kind] = f"{counts[:, 1].sum()} of {counts[:, 0].sum()}; {counts[:, 2].max()}"
        rows.append(row)
    print_table("Real pages: found; most false boxes on a page", rows)


def plain() -> None:
    def row(dataset: Dataset) -> dict[str, object]:
        counts, same, seconds = [], 0, []
        for sample in Random(0).sample(dataset.samples, CROPS_A_SET):
            page, start = _scan(sample), time.process_time()
            found = siglib.find_signatures(page)
            seconds.append(time.process_time() - start)
            counts.append(len(found))
            same += any(one.scan is page for one in found)
        outcomes = {"As it is": same, "Lifted": counts.count(1) - same, "None": counts.count(0)}
        outcomes["Split"] = len(counts) - sum(outcomes.values())
        return {"Set": dataset.name, **outcomes, "Median CPU ms": f"{1000 * np.median(seconds):.0f}"}

    rows = []
    for public in SCAN_SETS:
        with open_set(public, public.test) as dataset:
            rows.append(row(dataset))
    print_table(f"Plain crops, {CROPS_A_SET} of each set", [*rows, row(demo_dataset("scan"))])


def _scan(sample: Sample) -> Scan:
    scan = sample.load()
    assert isinstance(scan, Scan)
    return scan


def trials_of(public: PublicSet, random: Random) -> tuple[list[Trial], list[int]]:
    """And the number of false boxes on each page."""
    with open_set(public, public.test) as dataset:
        verifiers, genuine, forged = {}, [], []
        for writer, samples in dataset.by_writer.items():
            own = random.sample(samples["genuine"], len(samples["genuine"]))
            verifiers[writer] = siglib.Verifier(map(_scan, own[:REFERENCES]))
            genuine += own[REFERENCES:]
            forged += samples["forged"]
        pairs = zip(*(random.sample(kind, len(kind)) for kind in (genuine, forged)), strict=False)
        queue = [sample for pair in pairs for sample in pair]
        supply, waiting = (_scan(sample).pixels for sample in queue), iter(queue)
        trials, false_boxes = [], []
        for layout in islice(cycle(LAYOUTS), PAGES_A_SET):
            composed = compose(layout, supply, random)
            found = siglib.find_signatures(next(siglib.read_pages(composed.data)))
            for placed, sample in zip(composed.signatures, waiting, strict=False):
                hit = next((one for one in found if intersection_over_union(one.box, placed.box) >= 0.5), None)
                found = [one for one in found if one is not hit]
                scores = _scores(verifiers[sample.writer], _scan(sample), hit.scan) if hit else None
                trials.append(Trial(placed.troubles, sample.label == "genuine", hit is not None, scores))
            false_boxes.append(len(found))
    return trials, false_boxes


def _scores(verifier: siglib.Verifier, clean: Scan, lifted: Scan) -> tuple[float, float] | None:
    verdict = verifier.verify(clean)
    try:
        return None if verdict.decision == "copy" else (verdict.score, verifier.verify(lifted).score)
    except siglib.InputError:
        return verdict.score, -99


def _figures(trials: list[Trial]) -> dict[str, object]:
    genuine, forged = (np.array([t.scores for t in trials if t.scores and t.genuine == kind]) for kind in (True, False))
    clean, lifted = (equal_error_rate(genuine[:, way], forged[:, way]) for way in (0, 1))
    found = sum(trial.found for trial in trials) / len(trials)
    return {
        "Signatures": len(trials),
        "Found": percent(found),
        "EER, clean": percent(clean),
        "EER, pages": percent(lifted),
    }


def composed() -> None:
    rows, everything = [], []
    for seed, public in enumerate(SCAN_SETS, start=100):
        trials, false_boxes = trials_of(public, Random(seed))
        rows.append({"Set": public.name, **_figures(trials), "False boxes a page": f"{np.mean(false_boxes):.2f}"})
        everything += trials
    print_table(f"Composed pages, {PAGES_A_SET} a set, in %", rows)
    parts = {
        name: [t for t in everything if name in t.troubles]
        for name in ("digital", "scan", "photo", "turned", "pencil", "pattern", "stamp")
    }
    parts = {"all": everything, **parts, "no stamp": [t for t in everything if "stamp" not in t.troubles]}
    print_table("The three sets together, in %", [{"Pages": name, **_figures(part)} for name, part in parts.items()])


def _demo_pixels() -> Iterator[Pixels]:
    return (_scan(sample).pixels for sample in demo_dataset("scan").samples[::7])


def _timed(name: str, data: bytes) -> dict[str, object]:
    with peak_memory(os.getpid()) as memory:
        start = time.perf_counter()
        count = sum(len(siglib.find_signatures(page)) for page in siglib.read_pages(data))
    return {"File": name, "Found": count, "Time": spoken(time.perf_counter() - start), "Peak memory": memory}


def speed() -> None:
    def saved(image: Image.Image) -> bytes:
        image.save(file := io.BytesIO(), "JPEG")
        return file.getvalue()

    def upright(layout: Callable[..., None], size: tuple[int, int]) -> Image.Image:
        page = compose(layout, supply, random)
        return Image.open(io.BytesIO(page.data)).rotate(-90 * page.turns, expand=True).resize(size)

    supply, random, photo = _demo_pixels(), Random(0), (3000, 4000)
    files = {
        "12 megapixels, a contract": saved(upright(contract, photo)),
        "12 megapixels, ten names": saved(Image.open(PAGES / "photo-96.jpg").resize((2580, 4656))),
    }
    _timed("", files["12 megapixels, a contract"])  # loads the libraries
    print_table("From a file's bytes to its signatures", [_timed(name, data) for name, data in files.items()])


def main() -> None:
    parts = {part.__name__: part for part in (speed, real_documents, sheets, plain, composed)}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
