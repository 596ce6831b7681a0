"""The detector's and the extractor's networks, run by ONNX Runtime, and the pictures that they take."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

from siglib.core.files import DATA
from siglib.signature import Floats, Pixels

Network = Literal["detector", "extractor"]

PAGE_AREA = 460_000  # pixels at which the detector sees a page: a letter is then 770 high
CLOSE_UP_SIZE = 340  # diagonal, in pixels, at which the extractor sees a signature
CELL = 8  # pixels a side, of the detector's output
STRIDE = 32  # the sides of what a network takes are multiples of this
MAX_STROKE_WIDTH = 22  # in the pixels that a network sees. What is wider counts as paper.
MIN_PAPER = 70  # keeps noise on a dark desk from counting as contrast

_LOG_DARKNESS = (np.log1p(np.arange(256) / 20) / np.log1p(255 / 20)).astype(np.float32)  # lifts pencil


def shrunk(picture: Pixels, zoom: float) -> Pixels:
    """Halving is many times faster than resizing by any other factor."""
    size = [max(1, round(side * zoom)) for side in picture.shape[1::-1]]
    while zoom <= 0.5 and min(picture.shape[:2]) > 1:
        height, width = (side // 2 for side in picture.shape[:2])
        halved = cv2.resize(picture[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        picture, zoom = np.asarray(halved, np.uint8), 2 * zoom
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)


def flat_field(picture: Pixels, zoom: float = 1) -> Pixels:
    """Darkness against the nearby paper, free of shadows and tint. `zoom` leads to the size that a network sees."""
    brush = np.ones((MAX_STROKE_WIDTH // 2,) * 2, np.uint8)
    paper = cv2.resize(cv2.morphologyEx(shrunk(picture, zoom / 2), cv2.MORPH_CLOSE, brush), picture.shape[1::-1])
    return np.asarray(cv2.divide(cv2.subtract(paper, picture), np.maximum(paper, MIN_PAPER), scale=255), np.uint8)


def grey(picture: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8) if picture.ndim == 3 else picture


def as_input(*channels: Pixels) -> Floats:
    """(1, channels, height, width) from maps of darkness, with blank paper added below and to the right."""
    height, width = channels[0].shape
    batch = np.zeros((1, len(channels), height + -height % STRIDE, width + -width % STRIDE), np.float32)
    batch[0, :, :height, :width] = [cv2.LUT(channel, _LOG_DARKNESS) for channel in channels]
    return batch


def run(network: Network, batch: Floats) -> list[Floats]:
    """The outputs for a batch of one, without that axis."""
    return [output[0] for output in _session(network, cv2.getNumThreads()).run(None, {"picture": batch})]


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def weights_path(network: Network) -> Path:
    return DATA / f"{network}.onnx"


@cache
def _session(network: Network, threads: int) -> Any:
    import onnxruntime  # ink never needs it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(threads, 4)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # or idle threads slow the matcher
    return onnxruntime.InferenceSession(weights_path(network), options, ["CPUExecutionProvider"])
