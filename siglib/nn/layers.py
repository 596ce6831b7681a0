"""The few operations that the matchers' networks are built from.

A network is written once, against `Layers`. Training runs it on torch. A check runs it on NumPy, and so does not wait
seconds for torch to load.
"""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from siglib.nn.convolution import Convolution

Array = Any  # a NumPy array or a torch tensor; only what both spell alike is used


class Layers(Protocol):
    """Maps are (batch, height, width, channels)."""

    xp: Any  # the module numpy or torch

    def convolve(
        self,
        name: str,
        maps: Array,
        channels: int,
        size: tuple[int, int] = (1, 1),
        *,
        stride: int = 1,
        dilation: int = 1,
        normalise: bool = True,
    ) -> Array:
        """Padded with zeros. Batch normalisation is part of it while training, and folded into the weights after."""

    def positive(self, name: str, start: tuple[float, ...]) -> Array:
        """Learnt factors above zero."""

    def relu(self, values: Array) -> Array: ...

    def drop(self, maps: Array, share: float) -> Array:
        """Silence a share of the channels while training."""

    def take(self, rows: Array, index: Array) -> Array: ...

    def segment_sum(self, rows: Array, index: Array, count: int) -> Array:
        """(count, columns): the sum of the rows that have each index."""

    def to_int(self, values: Array) -> Array:
        """As integers, rounded towards zero."""

    def detach(self, values: Array) -> Array:
        """Cut off from the gradient."""


class NumpyLayers:
    xp: Any = np

    def __init__(self, weights: Mapping[str, Array] | None = None) -> None:
        self._weights = {name: array.astype(np.float32) for name, array in (weights or {}).items()}
        layers = (name.removesuffix(".kernel") for name in self._weights if name.endswith(".kernel"))
        self._convolutions = {
            name: Convolution(self._weights[f"{name}.kernel"], self._weights[f"{name}.bias"]) for name in layers
        }

    def convolve(
        self,
        name: str,
        maps: Array,
        channels: int,
        size: tuple[int, int] = (1, 1),
        *,
        stride: int = 1,
        dilation: int = 1,
        normalise: bool = True,
    ) -> Array:
        return self._convolutions[name](maps, stride, dilation)

    def positive(self, name: str, start: tuple[float, ...]) -> Array:
        return self._weights[name]

    def relu(self, values: Array) -> Array:
        return np.maximum(values, 0)

    def drop(self, maps: Array, share: float) -> Array:
        return maps

    def take(self, rows: Array, index: Array) -> Array:
        return rows.take(index, axis=0)

    def segment_sum(self, rows: Array, index: Array, count: int) -> Array:
        return np.stack([np.bincount(index, column, count) for column in rows.T], axis=1, dtype=np.float32)

    def to_int(self, values: Array) -> Array:
        return values.astype(np.int32)

    def detach(self, values: Array) -> Array:
        return values


NUMPY = NumpyLayers()  # for what has no weights


def softplus(on: Layers, values: Array) -> Array:
    return on.xp.logaddexp(values, on.xp.zeros_like(values))


def unit_length(vectors: Array) -> Array:
    return vectors / ((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-12) ** 0.5
