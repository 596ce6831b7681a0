"""A file of any number of pages and signatures, as one upload for each signature."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

from siglib.core.wording import counted
from siglib.detection.boxes import reading_order
from siglib.detection.finding import find_signatures, found_in
from siglib.detection.fingerprint import PageFingerprint, encode, hash_of_words
from siglib.detection.reading import NONE_FOUND, NONE_SURE, is_plain, readable, why_none
from siglib.detection.screening import cropped
from siglib.detection.upload import Origin, Upload, bare_file
from siglib.errors import InputError, blaming
from siglib.io.decoding import count_pages, decode_page
from siglib.io.images.pdf import is_pdf, pdf_texts
from siglib.io.images.raster import encode_png
from siglib.signature import Box, Scan

MAX_PAGES_DRAWN_UNASKED = 6  # for a fingerprint. The rest are known by their words.
MAX_LISTED = 5  # doubtful boxes in a message


class NothingFoundError(InputError):
    """The file can be read and shown, but no signature was seen in it."""


class Document:
    """Only what is lifted from it is ever stored, since the rest of a contract or a cheque is nobody's business."""

    def __init__(self, file: Upload) -> None:
        self.file = file
        self.pages = count_pages(file.data, file.name)  # 0 for ink
        self._fingerprints: dict[int, PageFingerprint] = {}

    def page(self, number: int) -> Scan:
        with blaming(self.file.name):
            if not self.pages:
                self.file.decoded()
                raise InputError("this is ink, which has no pages or boxes.")
            if not 1 <= number <= self.pages:
                raise InputError(f"there is no page {number}: the file has {counted(self.pages, 'page')}.")
        return decode_page(self.file.data, number, self.file.name)

    def signatures(self, page: int | None = None, box: Box | None = None) -> list[Upload]:
        """At least one, or InputError. It is the file itself if that is ink, or a picture of one signature alone."""
        return confident(self.candidates(page, box))

    def candidates(self, page: int | None = None, box: Box | None = None) -> list[Upload]:
        """The signatures in reading order, and then the doubtful boxes, the most confident first."""
        if box:
            with blaming(self.file.name):
                if page is None and self.pages > 1:
                    raise InputError(f"the file has {self.pages} pages, so a box needs its page.")
            return [self.marked(page or 1, box)]
        if self.file.origin or (not self.pages and page in (None, 1)):
            return [self.file.knowing(self.file.signature)]
        lifted, doubtful = [], []
        for number in [page] if page else range(1, self.pages + 1):
            scan = self.page(number)
            found = find_signatures(scan, doubtful=True)
            if self.pages == 1 and is_plain(scan, found):
                return [self.file.knowing(cropped(scan))]
            self._fingerprints[number] = PageFingerprint.of(scan.pixels)
            found = list(readable(found))
            sure = [self._lifted(number, one.box, one.scan) for one in found if not one.doubtful]
            lifted += [sure[at] for at in reading_order([one.box for one in found if not one.doubtful])]
            doubtful += [(number, one) for one in found if one.doubtful]
        doubtful.sort(key=lambda pair: -pair[1].confidence)
        lifted += [self._lifted(number, one.box, one.scan, doubtful=True) for number, one in doubtful]
        if not lifted:
            raise NothingFoundError(f"{self.file.name}: {why_none(scan) if self.pages == 1 else NONE_FOUND}")
        return self._with_fingerprint(lifted)

    def marked(self, number: int, box: Box) -> Upload:
        page = self.page(number)
        (x, y, width, height), (rows, columns) = box, page.pixels.shape
        left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, columns), min(y + height, rows)
        with blaming(self.file.name):
            if right <= left or bottom <= top:
                raise InputError(f"the box is empty, or off the page, which has {columns} x {rows} pixels.")
            inside = (left, top, right - left, bottom - top)
            lifted = self._lifted(number, inside, found_in(page, inside).scan)
        self._fingerprints[number] = PageFingerprint.of(page.pixels)
        return self._with_fingerprint([lifted])[0]

    def _fingerprint(self) -> bytes:
        """Of more than the pages that were looked at, since two contracts may differ only on one that nobody signed."""
        numbers = range(1, self.pages + 1)
        for number in numbers[:MAX_PAGES_DRAWN_UNASKED]:
            if number not in self._fingerprints:
                self._fingerprints[number] = PageFingerprint.of(self.page(number).pixels)
        return encode(list(map(self._fingerprints.get, numbers)), self._words)

    @cached_property
    def _words(self) -> bytes:
        if self.pages > MAX_PAGES_DRAWN_UNASKED and is_pdf(self.file.data):
            with suppress(InputError):  # a page that nobody asked for stops no check
                return hash_of_words(pdf_texts(self.file.data))
        return b""

    def _with_fingerprint(self, lifted: Sequence[Upload]) -> list[Upload]:
        fingerprint = self._fingerprint()
        return [replace(one, fingerprint=fingerprint).knowing(one.signature) for one in lifted]

    def _lifted(self, number: int, box: Box, scan: Scan, *, doubtful: bool = False) -> Upload:
        stem = f"{PurePath(self.file.name).stem or 'signature'}-p{number}-{box[0]}-{box[1]}"
        data = encode_png(scan) if scan.lifted else bare_file(scan)  # a page with nothing else on it comes whole
        upload = Upload(f"{stem}.png", data, Origin(self.file.name, self.file.sha256, number, box), doubtful=doubtful)
        return upload.knowing(cropped(scan))


def confident(candidates: Sequence[Upload]) -> list[Upload]:
    """Those that may be used unasked. If there is none, the InputError says where the doubtful ones are."""
    if sure := [one for one in candidates if not one.doubtful]:
        return sure
    origins = [one.origin for one in candidates[:MAX_LISTED] if one.origin]
    places = "; ".join(origin.page_and_box for origin in origins)
    raise InputError(
        f"{origins[0].file}: {NONE_SURE} There may be one at {places}. "
        "Look, and pick it on the dashboard, or with --page and --box when you verify or enrol."
    )
