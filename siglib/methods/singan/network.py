"""The network that is both a generator and a critic. A GAN's weights are one row of a matrix, so many stack."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from siglib.methods.singan.layers import convolve, normalise_and_rectify

BLOCKS = 4
GATE_LAYERS = 3
LANES = {"cuda": 8}  # tensor cores take channels in eights


@dataclass(frozen=True)
class Design:
    channels: int
    attention: bool

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Kernels are (outputs, height, width, inputs)."""
        width = self.channels
        shapes: dict[str, tuple[int, ...]] = {}
        for n in range(BLOCKS):
            shapes |= {f"kernel{n}": (width, 3, 3, width if n else 1), f"scale{n}": (width,), f"shift{n}": (width,)}
        for n in range(GATE_LAYERS * self.attention):
            shapes |= {f"gate{n}": (width, 1, 1, width), f"gate_bias{n}": (width,)}
        return shapes | {"last": (1, 3, 3, width), "bias": (1,)}

    def split(self, weights: Tensor) -> dict[str, Tensor]:
        shapes = self.shapes()
        parts = torch.split(weights, [math.prod(shape) for shape in shapes.values()], dim=1)
        return {name: part.reshape(-1, *shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}

    def initial(self, random: torch.Generator) -> Tensor:
        """(1, weights), as SinGAN starts."""
        parts = []
        for name, shape in self.shapes().items():
            noise = 0.02 * torch.randn(math.prod(shape), generator=random)
            parts.append(noise + 1 if name.startswith("scale") else noise * (len(shape) > 1))
        return torch.cat(parts)[None]


class Network:
    """Five 3 x 3 convolutions, with the paper's pixel attention before the last.

    It maps (1, GANs, height, width) to the same shape. Images, statistics and weights are float32; only the features
    in between have the type `dtype`.
    """

    def __init__(self, design: Design, weights: Tensor, dtype: torch.dtype) -> None:
        self.attention, self.dtype = design.attention, dtype
        self.spare = LANES.get(weights.device.type, 1) - 1  # channels of zeros beside an image's one
        parts = design.split(weights)
        parts["kernel0"] = functional.pad(parts["kernel0"], (0, self.spare))
        parts["last"] = functional.pad(parts["last"], (0, 0) * 3 + (0, self.spare))
        self.parts = {
            name: part.flatten() if part.ndim == 2 else part.to(dtype).flatten(0, 1).permute(0, 3, 1, 2)
            for name, part in parts.items()
        }

    def __call__(self, images: Tensor) -> Tensor:
        parts = self.parts
        lanes = functional.pad(images.to(self.dtype).permute(0, 2, 3, 1)[..., None], (0, self.spare))
        x = lanes.flatten(3).contiguous().permute(0, 3, 1, 2)
        for n in range(BLOCKS):
            x = normalise_and_rectify(convolve(x, parts[f"kernel{n}"]), parts[f"scale{n}"], parts[f"shift{n}"])
        if self.attention:
            gate = x
            for n in range(GATE_LAYERS):
                bias = parts[f"gate_bias{n}"].to(self.dtype)[:, None, None]
                gate = (convolve(gate, parts[f"gate{n}"]) + bias).relu_()
            x = x * gate.sigmoid()
        output = convolve(x, parts["last"])[:, :: self.spare + 1]
        return output.to(images.dtype).contiguous() + parts["bias"][:, None, None]
