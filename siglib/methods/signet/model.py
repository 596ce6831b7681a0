"""The network of SigNet's authors, its loss, and embedding pictures with it."""

import numpy as np
import torch
from torch import Tensor, nn

from siglib.methods.signet.settings import SigNetSettings
from siglib.signature import Floats, Pixels

EMBEDDING = 128
EMBEDDED_AT_ONCE = 64


class SigNet(nn.Sequential):
    """Canvases to embeddings. The shapes are those of the published network, whose `width` is 1.

    Stored models name each layer by its position, so none may be added or taken out.
    """

    def __init__(self, width: float, *, local_norm: bool, dropout: float = 0.0) -> None:
        first, second, third, dense = (8 * max(1, round(size * width / 8)) for size in (96, 256, 384, 1024))

        def activation(channels: int, *, published_norm: bool) -> list[nn.Module]:
            """Batch normalisation follows every convolution. The published local one follows the first two."""
            if not local_norm:
                return [nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
            if published_norm:
                return [nn.ReLU(inplace=True), LocalNorm(channels)]
            return [nn.ReLU(inplace=True)]

        super().__init__(
            nn.Conv2d(1, first, 11, stride=4),  # (n, 96, 37, 53)
            *activation(first, published_norm=True),
            nn.MaxPool2d(3, 2),  # (n, 96, 18, 26)
            nn.Conv2d(first, second, 5, padding=2),  # (n, 256, 18, 26)
            *activation(second, published_norm=True),
            nn.MaxPool2d(3, 2),  # (n, 256, 8, 12)
            SharedDropout(0.3 * dropout),
            nn.Conv2d(second, third, 3, padding=1),  # (n, 384, 8, 12)
            *activation(third, published_norm=False),
            nn.Conv2d(third, second, 3, padding=1),  # (n, 256, 8, 12)
            *activation(second, published_norm=False),
            nn.MaxPool2d(3, 2),  # (n, 256, 3, 5)
            SharedDropout(0.3 * dropout),
            nn.Flatten(),
            nn.Linear(second * 3 * 5, dense),  # (n, 1024)
            nn.ReLU(inplace=True),
            SharedDropout(0.5 * dropout),
            nn.Linear(dense, EMBEDDING),  # (n, 128)
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]  # twice as fast on a CPU

    def forward(self, canvases: Tensor, warps: Tensor | None = None) -> Tensor:
        """`canvases` are bytes, (n, 155, 220). In training, each is first moved by its affine map in `warps`."""
        images = 1 - canvases[:, None] / 255  # (n, 1, 155, 220), with paper at 0
        if warps is not None:
            images = _affine_warp(images, warps)
        embeddings: Tensor = super().forward(images.to(memory_format=torch.channels_last))  # type: ignore[no-untyped-call]
        return embeddings.float()


class SharedDropout(nn.Dropout):
    """One mask for the whole batch. With a mask each, the distance of a pair is mostly that of their masks."""

    def forward(self, features: Tensor) -> Tensor:
        return features * super().forward(torch.ones_like(features[:1])) if self.training and self.p else features


class LocalNorm(nn.Module):
    """torch's LocalResponseNorm(5, k=2), but faster: the sum over neighbouring channels is a convolution here."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.neighbours = nn.Buffer(torch.ones(channels, channels).triu(-2).tril(2)[..., None, None] * 1e-4 / 5)

    def forward(self, features: Tensor) -> Tensor:
        root = (nn.functional.conv2d(features * features, self.neighbours) + 2).rsqrt()
        return features * root * root.sqrt()  # the power of -3/4


def _affine_warp(images: Tensor, warps: Tensor) -> Tensor:
    """`warps` is (n, 2, 3), in coordinates from -1 to 1. affine_grid gives the same grid, many times as slowly."""
    with torch.autocast(images.device.type, enabled=False):
        rows, columns = (torch.linspace(-1, 1, side, device=warps.device) for side in images.shape[2:])
        by_column, by_row, shift = warps[..., None, None].unbind(2)
        grid = by_column * columns + (by_row * rows[:, None] + shift)  # (n, 2, 155, 220)
        return nn.functional.grid_sample(images, grid.permute(0, 2, 3, 1), align_corners=True)


def new_network(settings: SigNetSettings) -> SigNet:
    return SigNet(settings.width, local_norm=settings.norm == "local", dropout=settings.dropout)


def contrastive_loss(distances: Tensor, *, alike: bool, margin: float) -> Tensor:
    """Each pair's loss (Hadsell, Chopra and LeCun, 2006): d^2 if alike, else max(0, margin - d)^2."""
    return distances.square() if alike else (margin - distances).relu().square()


@torch.no_grad()
def embed(network: SigNet, canvases: Pixels) -> Floats:
    device = next(network.eval().parameters()).device
    parts = (canvases[at : at + EMBEDDED_AT_ONCE] for at in range(0, len(canvases), EMBEDDED_AT_ONCE))
    return np.concatenate([network(torch.tensor(part, device=device)).cpu().numpy() for part in parts])
