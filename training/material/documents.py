"""The real letters and cheques, with their boxes and their split."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from siglib.dataset import Split
from siglib.signature import Box
from training.material.public_sets import DATA_FOLDER

CHEQUE_BOXES = Path(__file__).with_name("cheque_boxes.json")
TEST_BANK = "cheque-08"  # how the files of the bank that is left out of training begin
SIGNED_AT_BOTH_BANKS = "cheque-309119.jpg"
VALIDATION_SHARE = 6  # one in so many of the training letters' writers


@dataclass(frozen=True)
class RealPage:
    name: str
    data: bytes
    boxes: list[Box]
    writers: list[int | None]


def letters(split: Split) -> Iterator[RealPage]:
    """Tobacco-800. Validation is carved out of its training split by writer, and unsigned pages go by their letter.

    A few training pages were also signed by a writer of the test split. They are left out.
    """
    with zipfile.ZipFile(DATA_FOLDER / "tobacco800.zip") as archive:
        pages = json.loads(archive.read("boxes.json"))
        tested = {one["writer"] for page in pages.values() if page["split"] == "test" for one in page["signatures"]}
        for name, page in pages.items():
            writers = [signature["writer"] for signature in page["signatures"]]
            known = set(writers) - {None}
            held_out = any(key % VALIDATION_SHARE == 0 for key in known or [zlib.crc32(name[:32].encode())])
            own = (
                "test" if page["split"] == "test" else None if known & tested else "validation" if held_out else "train"
            )
            if own == split:
                yield RealPage(name, archive.read(name), [tuple(one["box"]) for one in page["signatures"]], writers)


def cheques(split: Split) -> Iterator[RealPage]:
    """IDRBT: one bank to train on, and the other to test."""
    with zipfile.ZipFile(DATA_FOLDER / "idrbt-cheques.zip") as archive:
        for name, boxes in json.loads(CHEQUE_BOXES.read_bytes())["boxes"].items():
            if name != SIGNED_AT_BOTH_BANKS and split == ("test" if name.startswith(TEST_BANK) else "train"):
                yield RealPage(name, archive.read(name), list(map(tuple, boxes)), [None] * len(boxes))
