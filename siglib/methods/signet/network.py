"""The network of SigNet's authors, its loss, and embedding pictures with it."""

import numpy as np
import torch
from torch import Tensor, nn

from siglib.methods.canvas import HEIGHT, WIDTH
from siglib.signature import Floats, Pixels

EMBEDDING = 128
EMBEDDED_AT_ONCE = 64


class SharedDropout(nn.Dropout):
    """One mask for the whole batch. With a mask each, the distance of a pair is mostly that of their masks."""

    def forward(self, features: Tensor) -> Tensor:
        return features * super().forward(torch.ones_like(features[:1])) if self.training and self.p else features


class LocalNorm(nn.Module):
    """torch's LocalResponseNorm(5, k=2), several times as fast: its sum over channels is a convolution here."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.neighbours = nn.Buffer(torch.ones(channels, channels).triu(-2).tril(2)[..., None, None] * 1e-4 / 5)

    def forward(self, features: Tensor) -> Tensor:
        root = (nn.functional.conv2d(features * features, self.neighbours) + 2).rsqrt()
        return features * root * root.sqrt()


class SigNet(nn.Sequential):
    """Canvases as bytes, (n, 155, 220), to (n, 128)."""

    def __init__(self, width: float, *, local_norm: bool, dropout: float = 0.0) -> None:
        first, second, third, dense = (8 * max(1, round(size * width / 8)) for size in (96, 256, 384, 1024))

        def block(inputs: int, outputs: int, kernel: int, stride: int = 1, *, normed: bool) -> list[nn.Module]:
            convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2 if stride == 1 else 0)
            if not local_norm:
                return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
            return [convolution, nn.ReLU(inplace=True), *[LocalNorm(outputs)] * normed]

        super().__init__(
            *block(1, first, 11, stride=4, normed=True),  # 37 x 53
            nn.MaxPool2d(3, 2),
            *block(first, second, 5, normed=True),  # 18 x 26
            nn.MaxPool2d(3, 2),
            SharedDropout(0.3 * dropout),
            *block(second, third, 3, normed=False),  # 8 x 12
            *block(third, second, 3, normed=False),
            nn.MaxPool2d(3, 2),  # 3 x 5
            SharedDropout(0.3 * dropout),
            nn.Flatten(),
            nn.Linear(second * 3 * 5, dense),
            nn.ReLU(inplace=True),
            SharedDropout(0.5 * dropout),
            nn.Linear(dense, EMBEDDING),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, canvases: Tensor, moves: Tensor | None = None) -> Tensor:
        """`moves` are affine maps, (n, 2, 3), in coordinates that run from -1 to 1."""
        inverted = 1 - canvases[:, None] / 255
        if moves is not None:
            with torch.autocast(canvases.device.type, enabled=False):
                rows, columns = (torch.linspace(-1, 1, side, device=moves.device) for side in (HEIGHT, WIDTH))
                by_column, by_row, shift = moves[..., None, None].unbind(2)
                grid = by_column * columns + (by_row * rows[:, None] + shift)  # nine times as fast as affine_grid
                inverted = nn.functional.grid_sample(inverted, grid.permute(0, 2, 3, 1), align_corners=True)
        inverted = inverted.view(-1, HEIGHT, WIDTH, 1).permute(0, 3, 1, 2)
        embedded: Tensor = super().forward(inverted)  # type: ignore[no-untyped-call]
        return embedded.float()


def mixed_precision(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    """Its cache of converted weights would go stale inside a CUDA graph."""
    return torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16, cache_enabled=False)


def contrastive(distances: Tensor, *, alike: bool, margin: float) -> Tensor:
    """Each pair's loss (Hadsell, Chopra and LeCun, 2006): d^2 if alike, else max(0, margin - d)^2."""
    return distances.square() if alike else (margin - distances).relu().square()


@torch.no_grad()
def embed(network: SigNet, canvases: Pixels, dtype: torch.dtype = torch.float32) -> Floats:
    device = next(network.eval().parameters()).device
    with mixed_precision(device, dtype):
        parts = (canvases[at : at + EMBEDDED_AT_ONCE] for at in range(0, len(canvases), EMBEDDED_AT_ONCE))
        return np.concatenate([network(torch.tensor(part, device=device)).cpu().numpy() for part in parts])
