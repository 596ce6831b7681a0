"""The public datasets, and their split by writer."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from siglib.core.files import BUNDLE
from siglib.dataset import Dataset
from siglib.io.datasets.importing import Found, survey
from siglib.io.sources import open_source
from siglib.signature import Kind

DATA_FOLDER = Path(os.environ.get("SIGLIB_TEST_DATA", BUNDLE.parent / "shared" / "data"))
CACHE = BUNDLE / ".cache"
REFERENCES = 5  # of the headline figures


@dataclass(frozen=True)
class PublicSet:
    name: str
    file: str
    kind: Kind
    device: str
    training: range
    test: range


SVC = PublicSet("SVC2004 Task 2", "svc2004-task2.zip", "ink", "pen", range(1, 41), range(1, 41))  # cross-validated
MOBISIG = PublicSet("MOBISIG", "mobisig-5.zip", "ink", "touch", range(0), range(84))
CEDAR = PublicSet("CEDAR", "cedar.zip", "scan", "scan", range(1, 31), range(31, 56))
HINDI = PublicSet("BHSig260 Hindi", "bhsig260-hindi.zip", "scan", "scan", range(1, 111), range(111, 161))
UTSIG = PublicSet("UTSig", "utsig.zip", "scan", "scan", range(1, 81), range(81, 116))
SCAN_SETS = (CEDAR, HINDI, UTSIG)


@contextmanager
def open_set(public: PublicSet, writers: Sequence[int]) -> Iterator[Dataset]:
    with open_source(DATA_FOLDER / public.file) as entries:
        samples = tuple(found.sample for found in survey(entries, check=lambda _: None) if isinstance(found, Found))
        distinct = Dataset(public.name, samples).distinct.samples
        yield Dataset(public.name, tuple(sample for sample in distinct if int(sample.writer) in writers))
