"""What training pages are made of, gathered once. Each piece is a cover: ink from 0 to 255, on nothing."""

import calendar
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
import skimage.data

import siglib
from siglib.detection.networks import flat_field, shrunk
from siglib.scan.cleaning import clean
from siglib.signature import Floats, Pixels
from siglib.synthetic import on_paper, sign
from training.material import stationery as make
from training.material.documents import RealPage, cheques, letters
from training.material.public_sets import CEDAR, DATA_FOLDER, HINDI, SVC, UTSIG, open_set

PAGE_SIZE = 1200  # the longer side of a real page in stock
HANDS = "Delphine|SteveHand|Kristi|dkg|Rufscript|Breip|femke|Tomson|BecauseWe|Humor|Ecolier-court"
SCRIPTS = "Dancing|Kaushan|Leckerli|lobster|TypoScript|Z003"
CLOSINGS = ("Sincerely,", "Yours faithfully,", "Very truly yours,", "Regards,", "For the Company", "Approved by")
CAPTIONS = (
    *("Signature", "Signature", "Signed", "Sign here", "Please sign above", "Authorised Signatory", "By:", "X"),
    *("Holder's signature", "Director", "Witness", "President", "Unterschrift", "Firma", "Customer signature"),
)
FIELDS = (
    *("Name", "Full name", "Date", "Date", "Address", "City", "Pay", "Pay to the order of", "Amount", "Rupees"),
    *("The sum of", "Memo", "Phone", "Print name", "To", "From", "Title", "Account No.", "Place", "Re"),
)
PHOTOS = ("chelsea", "rocket", "grass", "gravel", "coins", "moon", "horse", "logo", "clock", "immunohistochemistry")
INVENTED_SEED = 77  # other writers than the demo's and the tests'


@dataclass(frozen=True)
class Page:
    pixels: Pixels  # grey
    boxes: Floats  # (signatures, 4): left, top, right, bottom


@dataclass(frozen=True)
class Stock:
    signatures: dict[str, list[Pixels]]  # by their source
    handwriting: dict[str, list[Pixels]]  # lines, dates and amounts, real and typeset
    print: dict[str, list[Pixels]]
    stamps: list[Pixels]
    logos: list[Pixels]
    patterns: list[Pixels]
    photos: list[Pixels]
    letters: list[Page]
    cheques: list[Page]
    blank_cheque: Pixels


def gather() -> Stock:
    """Of training writers and training pages alone."""
    random = Random(0)
    real_letters, real_cheques = (list(map(_page, pages("train"))) for pages in (letters, cheques))
    blank, cheque_signatures, cheque_lines, cheque_figures = _cheque_ink(real_cheques)
    cut_out = [cover for page in real_letters for cover in _cut_out(page)]
    return Stock(
        signatures=_signatures(random) | {"cheques": cheque_signatures, "letters": cut_out},
        handwriting={"real": cheque_lines, "real figures": cheque_figures} | _typeset_handwriting(random),
        print=_print(random),
        stamps=[make.stamp_cover(random) for _ in range(150)],
        logos=[make.logo_cover(random) for _ in range(80)],
        patterns=[make.pattern_cover(random, 1000, 1000, random.uniform(6, 40)) for _ in range(30)],
        photos=[_grey(getattr(skimage.data, name)()) for name in PHOTOS],
        letters=real_letters,
        cheques=real_cheques,
        blank_cheque=blank,
    )


def _page(real: RealPage) -> Page:
    pixels = np.asarray(cv2.imdecode(np.frombuffer(real.data, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)
    zoom, boxes = PAGE_SIZE / max(pixels.shape), np.array(real.boxes, float).reshape(-1, 2, 2)
    return Page(shrunk(pixels, zoom), boxes.cumsum(axis=1).reshape(-1, 4) * zoom)


def _cut_out(page: Page) -> list[Pixels]:
    boxes = page.boxes.clip(0).round().astype(int)
    return [~page.pixels[top:bottom, left:right] for left, top, right, bottom in boxes if bottom - top > 8]


def _grey(photo: Pixels) -> Pixels:
    return np.asarray(photo[..., :3].mean(axis=2) if photo.ndim == 3 else photo * (255.0 / photo.max()), np.uint8)


def _signatures(random: Random) -> dict[str, list[Pixels]]:
    scans: dict[str, list[Pixels]] = {}
    for public, count in ((CEDAR, 500), (HINDI, 220), (UTSIG, 400), (SVC, 120)):
        with open_set(public, public.training) as dataset:
            loaded = (sample.load() for sample in random.sample(dataset.samples, count))
            scans[public.name] = [_picture(one, random) for one in loaded]
    with zipfile.ZipFile(DATA_FOLDER / "cross-media.zip") as archive:
        names = [name for name in archive.namelist() if name.endswith(".jpg") and int(name[7:9]) <= 50]
        chosen = random.sample([name for name in names if "paper" in name], 220) + random.sample(names, 80)
        scans["names"] = [next(siglib.read_pages(archive.read(name))).pixels for name in chosen]
    scans["invented"] = [_picture(sign(writer, 1, seed=INVENTED_SEED), random) for writer in range(200)]
    covers: dict[str, list[Pixels]] = {source: [] for source in scans}
    for source, pictures in scans.items():
        for pixels in pictures:
            with suppress(siglib.InputError):
                covers[source].append(make.scaled(np.asarray(clean(pixels).ink), 225))
    return covers


def _picture(signature: siglib.Scan | siglib.Ink, random: Random) -> Pixels:
    return (on_paper(signature, seed=random.getrandbits(16)) if isinstance(signature, siglib.Ink) else signature).pixels


def _cheque_ink(pages: list[Page]) -> tuple[Pixels, list[Pixels], list[Pixels], list[Pixels]]:
    """The median of one bank's cheques is a blank one, and what departs from that was written by hand."""
    shape, aligned, shifts = pages[0].pixels.shape, [], []
    for page in pages:
        pixels = make.resize_to(page.pixels, *shape[::-1])
        shift = np.rint(cv2.phaseCorrelate(pixels.astype("f4"), pages[0].pixels.astype("f4"))[0]).astype(int)
        aligned.append(np.roll(pixels, shift[::-1], (0, 1)))
        shifts.append(np.tile(shift, 2))
    blank = np.median(aligned, axis=0).astype(np.uint8)
    printed = cv2.dilate(flat_field(blank), np.ones((5, 5), np.uint8))
    signatures, lines, figures = [], [], []
    for page, pixels, shift in zip(pages, aligned, shifts, strict=True):
        ink = np.where(printed > 40, 0, flat_field(pixels)).astype(np.uint8)
        ink[ink < 30] = 0
        boxes = (page.boxes + shift + [-3, -3, 3, 3]).astype(int)
        signatures += [make.trimmed(ink[top:bottom, left:right]) for left, top, right, bottom in boxes]
        lines += [make.trimmed(ink[top : top + 62, 90:880]) for top in (100, 160)]
        figures.append(make.trimmed(ink[195:255, 890:1150]))
    return blank, signatures, [line for line in lines if line.shape[1] > 150], figures


def _typeset_handwriting(random: Random) -> dict[str, list[Pixels]]:
    def written(text: str) -> Pixels:
        cover = np.pad(make.text_cover(text, random.choice(make.font_files(HANDS)), 44), 12)
        rows, columns = np.indices(cover.shape, np.float32)
        across, down = (random.uniform(1, 3) * make.noise(random, cover.shape, 22) for _ in "xy")
        slant = random.uniform(-0.1, 0.4) * (rows - len(cover) / 2)
        return make.trimmed(np.asarray(cv2.remap(cover, columns + across + slant, rows + down, cv2.INTER_LINEAR)))

    def figure() -> str:
        day, month, year, amount = (random.randint(1, most) for most in (28, 12, 99, 99_999))
        name = random.choice([calendar.month_name, calendar.month_abbr])[month]
        dates = [mark.join(map(str, (day, month, random.choice([year, 1940 + year])))) for mark in "///.-"]
        dates += [f"{name} {day}, {1940 + year}", f"{day} {name} {1940 + year}"]
        return random.choice([*dates, f"{amount:,}/-", f"{amount / 100:.2f}", str(day), f"{amount}-{year}"])

    return {
        "typeset": [written(make.prose(random, random.randint(2, 8)).capitalize()) for _ in range(300)],
        "typeset figures": [written(figure()) for _ in range(600)],
    }


def _print(random: Random) -> dict[str, list[Pixels]]:
    faces = [file for file in make.font_files() if not re.search(f"{HANDS}|{SCRIPTS}|breip", file.name)]
    scripts = make.font_files(SCRIPTS) + [file for file in faces if "Ita" in file.name][::6]

    def typeset(text: str, size: int = 32) -> Pixels:
        return make.text_cover(random.choice([text, text, text.upper()]), random.choice(faces), size)

    def paragraph() -> Pixels:
        face, leading = random.choice(faces), random.randint(24, 34)
        cover = np.zeros((12 * leading + 8, 1100), np.uint8)
        for row in range(12):
            line = make.text_cover(make.prose(random, random.choice([8, 24, 24, 24])), face, 18)[:, :1100]
            cover[row * leading : row * leading + len(line), : line.shape[1]] |= line
        return cover

    def devanagari() -> Pixels:
        words = ("".join(map(chr, random.choices(range(0x915, 0x939), k=random.randint(2, 6)))) for _ in range(4))
        return make.text_cover(" ".join(words), make.font_files("Lohit")[0], 32)

    def name() -> str:
        return make.prose(random, random.randint(1, 3)).title().strip(",.;:")

    return {
        "paragraphs": [paragraph() for _ in range(70)],
        "labels": [typeset(make.label(random)) for _ in range(300)] + [devanagari() for _ in range(25)],
        "names": [typeset(f"{name()} {name()}") for _ in range(200)],
        "closings": [typeset(random.choice(CLOSINGS)) for _ in range(60)],
        "captions": [typeset(random.choice(CAPTIONS)) for _ in range(150)],
        "fields": [typeset(random.choice(FIELDS) + random.choice(["", ":"])) for _ in range(200)],
        "scripts": [make.trimmed(make.text_cover(name(), random.choice(scripts), 64)) for _ in range(200)],
    }
