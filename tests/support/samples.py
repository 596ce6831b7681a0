"""Synthetic signatures and files for the tests."""

import io
import zipfile

import numpy as np
from PIL import Image

from siglib.signature import Ink
from siglib.synthetic import on_paper
from siglib.ui.examples import demo_upload

AWKWARD_NAME = "O'Brien <b>*x* :smile: $a$ [l](x)"


def genuine(kind, attempt=6, writer=5):
    return demo_upload(kind, writer, "genuine", attempt)


def forged(kind, attempt=2, writer=5):
    return demo_upload(kind, writer, "forged", attempt)


def references(kind, writer=5, count=5):
    return [genuine(kind, attempt, writer) for attempt in range(1, count + 1)]


def signatures(uploads):
    return [upload.signature for upload in uploads]


def picture(upload):
    return Image.fromarray(upload.decoded().pixels)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return io.BytesIO(file.getvalue())


def files_holding(folder, needle):
    return [path for path in folder.rglob("*") if path.is_file() and needle in path.read_bytes()]


TURN = np.linspace(0, 2 * np.pi, 60)
MARKS = {
    "cross": [np.linspace([0, 0], [1, 1], 30), np.linspace([1, 0], [0, 1], 30)],
    "three crosses": [np.linspace([at, end], [at + 0.4, 0.4 - end], 10) for at in (0, 0.5, 1) for end in (0, 0.4)],
    "circle": [np.column_stack([np.cos(TURN), np.sin(TURN)]) / 2],
    "tick": [np.vstack([np.linspace([0, 0.6], [0.3, 1], 20), np.linspace([0.31, 1], [1, 0], 40)])],
    "triangle": [
        np.vstack([np.linspace(a, b, 20) for a, b in (([0, 1], [0.5, 0]), ([0.5, 0], [1, 1]), ([1, 1], [0, 1]))])
    ],
}


def mark(kind, shape, attempt):
    random = np.random.default_rng(attempt)
    strokes = [stroke @ (np.eye(2) + random.normal(0, 0.06, (2, 2))) for stroke in MARKS[shape]]
    x, y = 250 * np.vstack(strokes).T + 3 * np.sin(TURN * random.uniform(0.5, 1.5, (2, 1)))
    ink = Ink(x, y, np.arange(60) / 80, np.repeat(range(len(strokes)), 60 // len(strokes)), pointer="pen")
    return ink if kind == "ink" else on_paper(ink, seed=attempt)
