"""The training writers in one file of about 50 MB, so that the networks can be trained on another computer."""

import io
import zipfile
from functools import partial
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
from joblib import Parallel, delayed

from siglib.dataset import Dataset, Label, Sample
from siglib.io.decoding import decode
from siglib.io.ink.json_formats import encode_json
from siglib.methods.matchers.augmentation import training_lines
from siglib.scan.cleaning import clean
from siglib.signature import Ink, Scan, Signature
from siglib.verification.matchers import trace_of
from training.material.public_sets import SCAN_SETS, SVC, open_set

FULL_INK = 128  # grey level in the packed pictures, which are light on black


def write_pack(path: Path) -> None:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for public in (SVC, *SCAN_SETS):
            with open_set(public, public.training) as dataset:
                samples = [sample for sample in dataset.samples if sample.label != "disguised"]
                files = Parallel(-1)(delayed(_packed)(sample.load()) for sample in samples)
            for sample, data in zip(samples, files, strict=True):
                name = f"{public.name}/{sample.writer}/{sample.label}/{sample.digest}"
                archive.writestr(name, data, zipfile.ZIP_LZMA if sample.kind == "ink" else zipfile.ZIP_STORED)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(packed.getvalue())


def read_pack(path: Path) -> dict[str, Dataset]:
    """By name. The samples keep the digests of the originals, but load what `network_input` takes."""
    samples: dict[str, list[Sample]] = {}
    with zipfile.ZipFile(path) as archive:
        for entry in archive.namelist():
            name, writer, label, digest = entry.split("/")
            load = partial(_unpacked, archive.read(entry))
            sample = Sample(writer, cast(Label, label), entry, "ink" if name == SVC.name else "scan", digest, load)
            samples.setdefault(name, []).append(sample)
    return {name: Dataset(name, tuple(own)) for name, own in samples.items()}


def network_input(sample: Sample) -> Any:
    """A scan's training lines, or ink's track."""
    signature = sample.load()
    if isinstance(signature, Scan):
        return training_lines(signature.pixels.astype(np.float32) / FULL_INK)
    return trace_of(signature).track


def _packed(signature: Signature) -> bytes:
    if isinstance(signature, Ink):
        return encode_json(signature)
    picture = (clean(signature.pixels).ink * FULL_INK).clip(0, 255).astype(np.uint8)
    return cv2.imencode(".webp", picture, [cv2.IMWRITE_WEBP_QUALITY, 83])[1].tobytes()


def _unpacked(data: bytes) -> Signature:
    if data.startswith(b"RIFF"):
        return Scan(np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8))
    return decode(data, "ink.json")
