"""Single-image FID (Shaham, Dekel and Michaeli, 2019): the places of one picture stand for a set of pictures.

It needs only Inception v3's first three convolutions. They are run here on timm's weights, which saves installing
timm and torchvision.
"""

from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import functional

from siglib.errors import InputError
from siglib.signature import Floats, Pixels

LAYERS = {"Conv2d_1a_3x3": (2, 0), "Conv2d_2a_3x3": (1, 0), "Conv2d_2b_3x3": (1, 1)}  # stride, padding
PARTS = ("conv.weight", "bn.running_mean", "bn.running_var", "bn.weight", "bn.bias")


class InceptionStem:
    def __init__(self, weights: Path) -> None:
        try:
            with safe_open(weights, "pt") as file:
                self.layers = {layer: [file.get_tensor(f"{layer}.{part}") for part in PARTS] for layer in LAYERS}
        except (OSError, SafetensorError) as error:
            raise InputError(f"FID's weights are damaged. Delete {weights.parents[2]} and download again.") from error

    def __call__(self, canvas: Pixels) -> Tensor:
        """(64, height, width)."""
        x = (torch.tensor(canvas) / 127.5 - 1).expand(1, 3, -1, -1)
        for layer, (stride, padding) in LAYERS.items():
            kernel, mean, variance, scale, shift = self.layers[layer]
            x = functional.conv2d(x, kernel, None, stride, padding)
            x = functional.batch_norm(x, mean, variance, scale, shift, eps=1e-3).relu()
        return x[0]

    def distances(self, source: Pixels, samples: Pixels) -> list[float]:
        theirs = self(source).flatten(1).numpy()
        return [frechet_distance(theirs, self(sample).flatten(1).numpy()) for sample in samples]


def frechet_distance(first: Floats, second: Floats) -> float:
    """Between Gaussians fitted to two (features, observations): |m1 - m2|^2 + tr(C1 + C2 - 2 sqrt(C1 C2))."""
    ours, theirs = np.cov(first), np.cov(second)
    shared = np.sqrt(np.linalg.eigvals(ours @ theirs).real.clip(0)).sum()
    return max(0.0, float(np.square(first.mean(1) - second.mean(1)).sum() + np.trace(ours + theirs) - 2 * shared))
