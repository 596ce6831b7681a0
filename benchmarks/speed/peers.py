"""What one would use without Siglib. Each stops at a distance or a box, and does not screen or calibrate."""

import io
import json
from collections.abc import Callable, Sequence
from importlib.util import find_spec

import cv2
import numpy as np
import pypdfium2
from dtaidistance import dtw_ndim
from skimage import filters, transform
from skimage.io import imread

from siglib.methods.canvas import HEIGHT, WIDTH
from siglib.methods.signet.model import SigNet, embed
from siglib.signature import Floats

Check = Callable[[bytes], float]
HAS_SIGNATURE_DETECT = find_spec("signature_detect") is not None  # its own requirements would replace our OpenCV


def by_dtaidistance(references: Sequence[bytes]) -> Check:
    """Dynamic time warping in C, on position and pressure with their first two differences."""

    def series(data: bytes) -> Floats:
        strokes = json.loads(data)["strokes"]
        plain = np.column_stack([np.concatenate([one[name] for one in strokes]) for name in ("x", "y", "pressure")])
        channels = np.hstack([plain, speed := np.gradient(plain, axis=0), np.gradient(speed, axis=0)])
        return np.ascontiguousarray((channels - channels.mean(axis=0)) / channels.std(axis=0))

    def check(data: bytes) -> float:
        ours = series(data)
        return float(min(dtw_ndim.distance_fast(ours, theirs) for theirs in known))

    known = list(map(series, references))
    return check


def by_signet(references: Sequence[bytes]) -> Check:
    """The published network, untrained, after the usual blur, Otsu's threshold, crop and resize."""
    network = SigNet(1.0, local_norm=True)

    def described(data: bytes) -> Floats:
        pixels = imread(io.BytesIO(data))
        smooth = filters.gaussian(pixels, 2)
        rows, columns = np.nonzero(smooth < filters.threshold_otsu(smooth))
        cropped = pixels[rows.min() : rows.max(), columns.min() : columns.max()]
        canvas = transform.resize(cropped, (HEIGHT, WIDTH), preserve_range=True).astype(np.uint8)
        return embed(network, canvas[None])

    known = np.concatenate(list(map(described, references)))
    return lambda data: float(np.linalg.norm(known - described(data), axis=1).min())


def by_signature_detect(pdf: bytes) -> int:
    """With its defaults. Its loader needs ImageMagick, so the pages are drawn as ours are, and masked as it would."""
    from signature_detect.cropper import Cropper
    from signature_detect.extractor import Extractor
    from signature_detect.judger import Judger

    found = 0
    for page in pypdfium2.PdfDocument(pdf):
        colours = cv2.cvtColor(page.render(scale=200 / 72).to_numpy(), cv2.COLOR_BGR2HSV)
        mask = cv2.inRange(colours, np.array([0, 0, 250]), np.array([255, 255, 255]))
        found += sum(region["signed"] for region in Judger().run(Cropper().run(Extractor().extract(mask))))
    return found
