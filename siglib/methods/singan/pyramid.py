"""A pyramid of generators, each of which adds detail to the enlarged picture of the one below."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from siglib.methods.singan.network import Design, Network
from siglib.methods.singan.settings import SinGanSettings
from siglib.nn.devices import fast_dtype
from siglib.signature import Pixels

# Paper is 0, so that the ReLU ending gives exactly blank paper. SinGAN's loss weights assume a range of 2.
INK = 2.0
SAMPLES_AT_ONCE = 8


def to_images(canvases: Pixels, device: torch.device) -> Tensor:
    """(n, height, width) to (1, n, height, width)."""
    return INK * (1 - torch.tensor(canvases, device=device)[None] / 255)


def to_pixels(images: Tensor) -> Pixels:
    return (255 * (1 - images[0].nan_to_num() / INK)).clamp(0, 255).round().byte().cpu().numpy()


def resized(images: Tensor, size: Sequence[int]) -> Tensor:
    if size[0] >= images.shape[2]:
        return functional.interpolate(images, tuple(size), mode="bilinear")
    # Apple's GPUs lack the antialiasing.
    return functional.interpolate(images.cpu(), tuple(size), mode="bilinear", antialias=True).to(images.device)


@dataclass
class Pyramid:
    """Of one or more signatures. It has as many generators as scales have been trained."""

    settings: SinGanSettings
    reals: list[Tensor]  # the signatures at each scale
    generators: list[Tensor] = field(default_factory=list)  # (signatures, weights), or one row that they share
    amplitudes: list[Tensor] = field(default_factory=list)  # of the noise: (1, signatures, 1, 1)

    @classmethod
    def of(cls, canvases: Pixels, settings: SinGanSettings, device: torch.device) -> "Pyramid":
        images = to_images(canvases, device)
        return cls(settings, [resized(images, size) for size in settings.sizes()])

    def design(self, scale: int) -> Design:
        return Design(self.settings.channels_at(scale), self.settings.model == "offsig")

    def network(self, scale: int, weights: Tensor, count: int) -> Network:
        return Network(self.design(scale), weights.expand(count, -1), fast_dtype(weights.device))

    def refine(self, generator: Network, prior: Tensor, noise: Tensor) -> Tensor:
        residual = generator(prior + noise)
        # On the sum, the ReLU can both add and erase ink, and whatever it erases is blank.
        return (prior + residual).relu() if self.settings.model == "offsig" else prior + residual.tanh()

    @torch.no_grad()
    def climb(self, start: int, stop: int, noises: Sequence[Tensor]) -> Tensor:
        """What scale `stop` is given when the real picture is put in below `start`; past the top, the result.

        `noises` has an entry for every scale, with one channel for all or one for each sample of a single signature.
        """
        image = self.reals[start - 1] if start else torch.zeros_like(self.reals[0])
        for scale in range(start, stop):
            noise = self.amplitudes[scale] * noises[scale]
            generator = self.network(scale, self.generators[scale], noise.shape[1])
            image = self.refine(generator, resized(image, noise.shape[2:]), noise)
        return resized(image, self.reals[stop].shape[2:]) if stop < len(self.reals) else image

    def sample(self, start: int, count: int, seed: int) -> Pixels:
        """(count, height, width), of a pyramid of one signature. A larger count gives the same samples first."""
        batches = (range(count)[at : at + SAMPLES_AT_ONCE] for at in range(0, count, SAMPLES_AT_ONCE))
        return np.concatenate(
            [to_pixels(self.climb(start, len(self.reals), self._noises(seed, one))) for one in batches]
        )

    def growth(self, start: int, seed: int) -> list[Pixels]:
        """The first sample after each scale, at the full size."""
        noises, top = self._noises(seed, [0]), self.reals[-1].shape[2:]
        images = (self.climb(start, scale + 1, noises) for scale in range(start, len(self.reals)))
        return [to_pixels(resized(image, top))[0] for image in images]

    def _noises(self, seed: int, samples: Sequence[int]) -> list[Tensor]:
        randoms = [np.random.default_rng([seed, sample]) for sample in samples]
        drawn = (np.array([one.standard_normal(size, np.float32) for one in randoms]) for size in self.settings.sizes())
        return [torch.tensor(noise, device=self.reals[0].device)[None] for noise in drawn]
