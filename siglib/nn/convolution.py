"""Convolutions in NumPy, on maps of (batch, height, width, channels) that are padded with zeros."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from siglib.signature import Floats

BAND = 50_000  # numbers convolved at a time, so that their windows stay in the processor's cache
WIDE = 32  # channels from which Winograd's method saves more than its transforms cost

# F(4 x 4, 3 x 3) of Lavin and Gray (2016): 36 products a tile of 16 outputs, in place of 144.
_TILE_IN = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    np.float32,
)
_KERNEL_IN = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], np.float32) / 24
_OUT = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32)
_TILE_OUT = np.kron(_OUT, _OUT)
_IN_EVERY_OUTPUT = 7  # the product that counts once in each, and so can carry the bias


class Convolution:
    def __init__(self, kernel: Floats, bias: Floats) -> None:
        """`kernel` is (height, width, channels in, channels out)."""
        self.kernel, self.bias = kernel, bias

    def __call__(self, maps: Floats, stride: int, dilation: int) -> Floats:
        if self.kernel.shape[:2] == (3, 3) and stride == dilation == 1 and maps.shape[3] >= WIDE:
            return self._by_tiles(maps)
        return self._by_windows(maps, stride, dilation)

    def _by_windows(self, maps: Floats, stride: int, dilation: int) -> Floats:
        kernel = self.kernel.reshape(-1, len(self.bias))
        rows, columns = (side // 2 * dilation for side in self.kernel.shape[:2])
        padded = _padded(maps, (rows, rows), (columns, columns)) if rows or columns else maps
        windows = sliding_window_view(padded, (2 * rows + 1, 2 * columns + 1), axis=(1, 2))
        windows = windows[:, ::stride, ::stride, :, ::dilation, ::dilation].transpose(0, 1, 2, 4, 5, 3)
        convolved = np.empty((*windows.shape[:3], len(self.bias)), np.float32)
        for band in _bands(windows.shape[1], windows[:, 0].size):
            product = windows[:, band].reshape(-1, len(kernel)) @ kernel
            np.add(product.reshape(convolved[:, band].shape), self.bias, out=convolved[:, band])
        return convolved

    def _by_tiles(self, maps: Floats) -> Floats:
        batch, height, width, channels = maps.shape
        padded = _padded(maps, (1, 1 + -height % 4), (1, 1 + -width % 4))
        tiles = sliding_window_view(padded, (6, 6), axis=(1, 2))[:, ::4, ::4].transpose(4, 5, 0, 1, 2, 3)
        rows, columns = tiles.shape[3:5]
        convolved = np.empty((batch, rows, 4, columns, 4, len(self.bias)), np.float32)
        for band in _bands(rows, tiles[:, :, :, 0].size):
            transformed = _TILE_IN @ (_TILE_IN @ tiles[:, :, :, band].reshape(6, -1)).reshape(6, 6, -1)
            products = transformed.reshape(36, -1, channels) @ self._tile_kernel
            products[_IN_EVERY_OUTPUT] += self.bias
            outputs = (_TILE_OUT @ products.reshape(36, -1)).reshape(4, 4, batch, -1, columns, len(self.bias))
            convolved[:, band] = outputs.transpose(2, 3, 0, 4, 1, 5)
        return convolved.reshape(batch, 4 * rows, 4 * columns, -1)[:, :height, :width]

    @cached_property
    def _tile_kernel(self) -> Floats:
        return (np.kron(_KERNEL_IN, _KERNEL_IN) @ self.kernel.reshape(9, -1)).reshape(36, *self.kernel.shape[2:])


def _bands(rows: int, numbers_a_row: int) -> list[slice]:
    step = 1 + BAND // numbers_a_row
    return [slice(top, top + step) for top in range(0, rows, step)]


def _padded(maps: Floats, rows: tuple[int, int], columns: tuple[int, int]) -> Floats:
    return np.pad(maps, [(0, 0), rows, columns, (0, 0)])
