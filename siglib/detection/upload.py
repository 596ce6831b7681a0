"""One signature as a file, and that file stripped of all else: page, other frames and metadata."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePath

import cv2
import numpy as np

from siglib.detection.boxes import part, widened
from siglib.detection.finding import find_signatures
from siglib.detection.screening import cropped
from siglib.errors import InputError
from siglib.io.decoding import blank, decode, decode_to_show, read_bytes
from siglib.io.images.raster import encode_png
from siglib.io.ink.json_formats import encode_json
from siglib.scan.cleaning import SEARCH_SIZE, Cleaned, clean
from siglib.scan.paper import resize
from siglib.signature import Box, Ink, Pixels, Scan, Signature


@dataclass(frozen=True)
class Origin:
    """The place in a document that a signature was lifted from."""

    file: str
    sha256: str
    page: int
    box: Box

    def __str__(self) -> str:
        return f"{self.file}, {self.page_and_box}"

    @property
    def page_and_box(self) -> str:
        return f"page {self.page}, box {','.join(map(str, self.box))}"

    def overlaps(self, other: "Origin") -> bool:
        """Whether their middles are within half the larger box of each other. Those of touching neighbours are not."""
        (x, y, width, height), (left, top, across, down) = self.box, other.box
        return (
            self.page == other.page
            and abs(2 * (x - left) + width - across) <= max(width, across)
            and abs(2 * (y - top) + height - down) <= max(height, down)
        )


@dataclass(frozen=True)
class Upload:
    """A file as it was handed in, a signature lifted from one, or what the workspace keeps of one."""

    name: str
    data: bytes
    origin: Origin | None = None
    fingerprint: bytes = field(default=b"", repr=False, compare=False)  # of the document that it was just lifted from
    stripped_from: str = field(default="", compare=False)  # if `data` is what is kept of a file: that file's SHA-256
    doubtful: bool = field(default=False, compare=False)  # it may be no signature, so only a person may pick it

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> "Upload":
        return cls(os.fsencode(Path(path).name).decode(errors="replace"), read_bytes(path))

    @classmethod
    def from_signature(cls, signature: Signature, stem: str, origin: Origin | None = None) -> "Upload":
        if isinstance(signature, Ink):
            return cls(f"{stem}.json", encode_json(signature))
        return cls(f"{stem}.png", encode_png(signature), origin)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def given_sha256(self) -> str:
        """Of the file that was handed in, since that is the one which its owner can compare."""
        return self.origin.sha256 if self.origin else self.stripped_from or self.sha256

    @property
    def file_name(self) -> str:
        """To save `data` under, which may no longer have the format of the file given."""
        name = PurePath(self.name.replace("\\", "/")).name
        if self.stripped_from in ("", self.sha256):
            return name
        return PurePath(name).stem + (".json" if self.data.startswith(b"{") else ".png")

    def stripped(self) -> "Upload":
        """What the workspace keeps: the signature's pixels or points, and nothing else of the file."""
        return self if self.origin or self.stripped_from else self._stripped

    @cached_property
    def _stripped(self) -> "Upload":
        return Upload(self.name, bare_file(self.decoded()), stripped_from=self.sha256).knowing(self.signature)

    @cached_property
    def signature(self) -> Signature:
        """Cropped to the writing. Raises InputError if the file is unreadable or holds no signature."""
        return cropped(self.decoded())

    @cached_property
    def refusal(self) -> str:
        """Why it cannot be checked, though an earlier release may have stored it. Empty if it can."""
        try:
            self.knowing(self.signature)
        except InputError as error:
            return str(error)
        return ""

    @cached_property
    def shown(self) -> Signature:
        """`signature`, or what can be seen of a file that is refused."""
        with suppress(InputError):
            return decode_to_show(self.data) if self.refusal else self.signature
        return blank()

    @property
    def place(self) -> dict[str, object]:
        """The box is None where the whole file is the signature."""
        return {"page": self.origin.page, "box": self.origin.box} if self.origin else {"page": 1, "box": None}

    def overlaps(self, other: "Upload") -> bool:
        """For two of one file."""
        return self.origin.overlaps(other.origin) if self.origin and other.origin else True

    def knowing(self, signature: Signature) -> "Upload":
        """Itself, spared the work of finding `signature` again."""
        vars(self).setdefault("signature", signature)
        return self

    def decoded(self) -> Signature:
        return decode(self.data, self.name)


MARGIN = 0.15  # of the writing's diagonal, which is more than cleaning takes
BLOCKS = (64, SEARCH_SIZE)  # along a photo's longest side


def bare_file(signature: Signature) -> bytes:
    """It scores as `signature` does."""
    return encode_json(signature) if isinstance(signature, Ink) else encode_png(_trimmed(signature))


def _trimmed(scan: Scan) -> Scan:
    """With as little of the paper as leaves the cleaned signature the same to the pixel."""
    if max(scan.pixels.shape) > SEARCH_SIZE:
        with suppress(InputError):
            whole = clean(scan.pixels)
            for pixels in _with_less_paper(scan):
                if _cleans_to(pixels, whole):
                    return replace(scan, pixels=pixels)
    return scan


def _with_less_paper(scan: Scan) -> Iterator[Pixels]:
    """Cropped, which suits plain white. Cleaning measures a photo's whole frame, so that stays, in flat blocks."""
    if len(found := find_signatures(scan)) != 1:
        return
    pixels, box = scan.pixels, found[0].box
    writing = part(widened(box, MARGIN * np.hypot(*box[2:]), pixels.shape))
    yield pixels[writing]
    for count in BLOCKS:
        coarse = resize(pixels, count / max(pixels.shape))
        blocks = np.asarray(cv2.resize(coarse, pixels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
        blocks[writing] = pixels[writing]
        yield blocks


def _cleans_to(pixels: Pixels, wanted: Cleaned) -> bool:
    try:
        cleaned = clean(pixels)
    except InputError:
        return False
    return all(np.array_equal(value, vars(wanted)[name]) for name, value in vars(cleaned).items())
