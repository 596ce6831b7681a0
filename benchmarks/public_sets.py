"""The public datasets, their split by writer, and the matchers' costs on them."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Memory, Parallel, delayed

from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.evaluation.calibration import spread_evidence
from siglib.paths import BUNDLE
from siglib.readers.sources import open_source
from siglib.readers.survey import Found, survey
from siglib.signature import Floats, Integers, Kind, Signature
from siglib.verification.matchers import MATCHERS, costs_among, originals

DATA_FOLDER = Path(os.environ.get("SIGLIB_TEST_DATA", BUNDLE.parent / "shared" / "data"))
RANDOM_FORGERS = 24  # other writers whose signature is tried against each writer
REFERENCES = 5  # of the headline figures

cached = Memory(BUNDLE / ".cache", verbose=0).cache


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


@dataclass(frozen=True)
class WriterCosts:
    """Costs of (questioned, the writer's genuine signatures, costs)."""

    genuine: Floats
    skilled: Floats
    random: Floats


@dataclass(frozen=True)
class Split:
    fingerprint: str
    writers: list[WriterCosts]
    refused: int  # files that the product turns away as no signature
    copies: int  # genuine signatures left out as resized or retouched copies of another


def code_version() -> str:
    """Changes with any code that the costs depend on, so that cached ones are never stale."""
    folders = ("siglib/scan", "siglib/ink", "siglib/readers")
    files = [Path(__file__), BUNDLE / "siglib/strokes.py", *(f for d in folders for f in (BUNDLE / d).glob("*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def split_costs(public: PublicSet, writers: Sequence[int]) -> Split:
    """Random forgeries come from within `writers` too, so that no other writer has any part."""
    split: Split = cached(_split_costs)(
        public, tuple(writers), code_version(), (DATA_FOLDER / public.file).stat().st_size
    )
    return split


def identification_costs(public: PublicSet, writers: Sequence[int]) -> tuple[Integers, Floats, Floats]:
    """Each questioned signature's owner, its (questioned, writers, 5, costs), and each writer's spread."""
    size = (DATA_FOLDER / public.file).stat().st_size
    costs: tuple[Integers, Floats, Floats] = cached(_identification_costs)(public, writers, code_version(), size)
    return costs


@contextmanager
def open_set(public: PublicSet, writers: Sequence[int]) -> Iterator[Dataset]:
    with open_source(DATA_FOLDER / public.file) as entries:
        samples = tuple(found.sample for found in survey(entries, check=lambda _: None) if isinstance(found, Found))
        distinct = Dataset(public.name, samples).without_duplicates().samples
        yield Dataset(public.name, tuple(sample for sample in distinct if int(sample.writer) in writers))


def _prepare(signatures: list[Signature]) -> list[Any]:
    templates = []
    for signature in signatures:
        with suppress(InputError):  # counted in Split.refused
            templates.append(MATCHERS[signature.kind].prepare(signature))
    return templates


def _distinct(kind: Kind, signatures: list[Signature]) -> tuple[list[Any], Floats, int]:
    """The templates that are no copy of an earlier one, their costs among each other, and how many were."""
    templates = _prepare(signatures)
    among = costs_among(MATCHERS[kind], templates)
    kept = originals(MATCHERS[kind], templates, among)
    return [templates[i] for i in kept], among[np.ix_(kept, kept)], len(templates) - len(kept)


def _genuine(dataset: Dataset, kind: Kind) -> list[tuple[list[Any], Floats, int]]:
    own = ([sample.load() for sample in dataset.of(writer, "genuine")] for writer in dataset.writers)
    return list(Parallel(-1)(delayed(_distinct)(kind, signatures) for signatures in own))


def _against(kind: Kind, questioned: list[Any], references: list[Any]) -> Floats:
    return np.array([[MATCHERS[kind].compare(one, reference) for reference in references] for one in questioned])


def _writer_costs(
    kind: Kind, genuine: list[Any], among: Floats, skilled: list[Signature], random: list[Any]
) -> WriterCosts:
    return WriterCosts(among, _against(kind, _prepare(skilled), genuine), _against(kind, random, genuine))


def dataset_costs(dataset: Dataset, kind: Kind) -> Split:
    genuine, among, copies = zip(*_genuine(dataset, kind), strict=True)

    def jobs() -> Iterator[Any]:
        for index, writer in enumerate(dataset.writers):
            others = (genuine[index + 1 :] + genuine[:index])[:RANDOM_FORGERS]
            random = [theirs[index % len(theirs)] for theirs in others]
            skilled = [sample.load() for sample in dataset.of(writer, "forged")]
            yield delayed(_writer_costs)(kind, genuine[index], among[index], skilled, random)

    costs = list(Parallel(-1)(jobs()))
    labelled = sum(sample.label != "disguised" for sample in dataset.samples)
    refused = labelled - sum(copies) - sum(len(own.genuine) + len(own.skilled) for own in costs)
    return Split(dataset.fingerprint, costs, refused, sum(copies))


def _split_costs(public: PublicSet, writers: Sequence[int], code: str, size: int) -> Split:
    with open_set(public, writers) as dataset:
        return dataset_costs(dataset, public.kind)


def _identification_costs(
    public: PublicSet, writers: Sequence[int], code: str, size: int
) -> tuple[Integers, Floats, Floats]:
    random = np.random.default_rng(0)
    gallery, questioned, spread = [], [], []
    with open_set(public, writers) as dataset:
        for own, among, _ in _genuine(dataset, public.kind):
            order = random.permutation(len(own)) if public.kind == "scan" else np.arange(len(own))
            gallery += [own[i] for i in order[:REFERENCES]]
            questioned.append([own[i] for i in order[REFERENCES:]])
            spread.append(spread_evidence(among[np.ix_(order[:REFERENCES], order[:REFERENCES])]))
    costs = np.concatenate(Parallel(-1)(delayed(_against)(public.kind, own, gallery) for own in questioned))
    owners = np.repeat(np.arange(len(questioned)), list(map(len, questioned)))
    return owners, costs.reshape(len(owners), len(questioned), REFERENCES, -1), np.array(spread)
