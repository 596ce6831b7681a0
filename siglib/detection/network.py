"""A small U-Net (Ronneberger et al., 2015) that tells handwriting from print, rules, stamps and patterns."""

from functools import cache

import cv2
import numpy as np
import safetensors.numpy

from siglib.core.files import DATA
from siglib.nn.layers import Array, Layers, NumpyLayers
from siglib.signature import Floats, Pixels

WEIGHTS = DATA / "finder.safetensors"
WIDTHS = (32, 48, 64)  # channels at a quarter, an eighth and a sixteenth of the picture's size
FINE_WIDTH = 16
CELL = 4  # pixels a side, of the coarse maps
STRIDE = 16  # a picture's sides are multiples of this

_DARKNESS = (np.log1p(np.arange(255, -1, -1) / 20) / np.log1p(255 / 20)).astype(np.float32)  # lifts pencil


def features(clear: Pixels, paper: Pixels) -> Floats:
    """(height, width, 4): darkness, two hues and the paper's dimness, from RGB on white and the paper's own grey."""
    red, green, blue = (cv2.LUT(channel, _DARKNESS) for channel in cv2.split(clear))
    darkness = cv2.LUT(cv2.cvtColor(clear, cv2.COLOR_RGB2GRAY), _DARKNESS)
    dimness = (255 - paper).astype(np.float32) / 512
    return np.asarray(cv2.merge([darkness, cv2.subtract(red, green), cv2.subtract(blue, green), dimness]), np.float32)


def coarse(on: Layers, pictures: Array) -> tuple[Array, Array]:
    """For each cell, its description, and the logits of handwriting, of print and of lying on its side."""
    maps, skips = _folded(pictures), []
    for level, width in enumerate(WIDTHS):
        maps = on.relu(on.convolve(f"down{level}", maps, width, (3, 3), stride=2))
        for block, dilation in enumerate((1, 2, 2) if width == WIDTHS[-1] else (1,)):
            maps = maps + on.relu(on.convolve(f"level{level}.{block}", maps, width, (3, 3), dilation=dilation))
        skips.append(maps)
    for level in (1, 0):
        maps = skips[level] + _unfolded(on.convolve(f"up{level}", maps, 4 * WIDTHS[level]))
        maps = on.relu(on.convolve(f"merge{level}", maps, WIDTHS[level], (3, 3)))
    return maps, on.convolve("cells", maps, 3, normalise=False)


def fine(on: Layers, pictures: Array, cells: Array) -> Array:
    """For each pixel, the logits of handwriting, of anything else, and of the handwriting's share in its darkness."""
    detail = on.convolve("detail", _folded(pictures), FINE_WIDTH, (3, 3))
    maps = on.relu(detail + _unfolded(on.convolve("context", cells, 4 * FINE_WIDTH)))
    maps = maps + on.relu(on.convolve("refine", maps, FINE_WIDTH, (3, 3)))
    return _unfolded(on.convolve("pixels", maps, 4 * 3, normalise=False))


def upright(on: Layers, snippets: Array) -> Array:
    """A network of its own: for each snippet of level print, the logit that it is not upside down."""
    maps = on.xp.concatenate([snippets, on.xp.flip(snippets, (1, 2))])
    for level, (width, stride) in enumerate(((16, 2), (32, 2), (32, 1), (48, 2))):
        maps = on.relu(on.convolve(f"upright{level}", maps, width, (3, 3) if level else (5, 5), stride=stride))
    scores = on.convolve("upright", maps, 1, normalise=False).mean(axis=(1, 2, 3))
    return scores[: len(snippets)] - scores[len(snippets) :]


@cache
def built_in_layers() -> Layers:
    return NumpyLayers(safetensors.numpy.load_file(WEIGHTS))


def _folded(maps: Array) -> Array:
    """Half the size, with each two by two pixels as channels."""
    batch, height, width, _ = maps.shape
    return (
        maps.reshape(batch, height // 2, 2, width // 2, -1).swapaxes(2, 3).reshape(batch, height // 2, width // 2, -1)
    )


def _unfolded(maps: Array) -> Array:
    batch, height, width, _ = maps.shape
    return maps.reshape(batch, height, width, 2, -1).swapaxes(2, 3).reshape(batch, 2 * height, 2 * width, -1)
