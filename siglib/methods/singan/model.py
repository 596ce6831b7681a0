"""OffSig-SinGAN: a pyramid of generators, each of which adds detail to the enlarged image of the one below.

An image tensor is (1, GANs, height, width). Several GANs run side by side as the groups of each convolution,
which keeps a GPU busy. They share no weights and no statistics.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from siglib.methods.singan.settings import SinGanSettings
from siglib.signature import Pixels

# Paper is 0, so that the closing ReLU gives exactly blank paper. SinGAN's loss weights assume a range of 2.
INK = 2.0


class ConvNet(nn.Module):
    """The critic, and the body of a generator: five 3 x 3 convolutions, with pixel attention before the last."""

    def __init__(self, channels: int, gans: int, *, attention: bool) -> None:
        super().__init__()
        self.gans = gans
        width = gans * channels
        self.body = nn.Sequential()
        for inputs in (gans, width, width, width):
            self.body.append(nn.Conv2d(inputs, width, 3, padding=1, groups=gans, bias=False))
            self.body.append(nn.GroupNorm(width, width))  # SinGAN's batch norm, whose batch is always one image
            self.body.append(nn.LeakyReLU(0.2, inplace=True))
        self.attention = nn.Sequential()
        if attention:
            for _ in range(3):
                self.attention.append(nn.Conv2d(width, width, 1, groups=gans))
                self.attention.append(nn.ReLU(inplace=True))
        self.tail = nn.Conv2d(width, gans, 3, padding=1, groups=gans)

    def forward(self, images: Tensor) -> Tensor:
        features = self.body(images)  # (1, GANs x channels, height, width)
        if self.attention:
            features = features * self.attention(features).sigmoid()
        output: Tensor = self.tail(features)  # (1, GANs, height, width)
        return output.to(images.dtype)

    def initialise(self, random: torch.Generator) -> None:
        """As SinGAN does: kernels are N(0, 0.02), the norms' gains N(1, 0.02) and biases 0. All GANs start alike."""
        parts = []
        for name, parameter in self.named_parameters():
            noise = 0.02 * torch.randn(parameter.numel() // self.gans, generator=random)
            if name.endswith("bias"):
                parts.append(torch.zeros_like(noise))
            else:
                parts.append(noise + 1 if parameter.ndim == 1 else noise)
        self.load_weights(torch.cat(parts)[None])

    def weights(self) -> Tensor:
        """(GANs, weights): a copy, in the format of checkpoints and of the warm start."""
        return torch.cat([view.reshape(self.gans, -1) for view in self._stored_layout()], dim=1)

    def load_weights(self, weights: Tensor) -> None:
        """What `weights` gives, or one row for all GANs."""
        views = self._stored_layout()
        parts = torch.split(weights.expand(self.gans, -1), [view.numel() // self.gans for view in views], dim=1)
        for view, part in zip(views, parts, strict=True):
            view.copy_(part.reshape(view.shape))

    def _stored_layout(self) -> list[Tensor]:
        """Views of the parameters, with kernels as (outputs, height, width, inputs)."""
        return [one.detach().movedim(1, -1) if one.ndim == 4 else one.detach() for one in self.parameters()]


class Generator(nn.Module):
    """Of one scale. `amplitude` is the deviation of each GAN's noise, which training sets."""

    def __init__(self, channels: int, gans: int, *, offsig: bool) -> None:
        super().__init__()
        self.offsig = offsig
        self.network = ConvNet(channels, gans, attention=offsig)
        self.amplitude = nn.Buffer(torch.ones(1, gans, 1, 1))

    def forward(self, prior: Tensor, noise: Tensor) -> Tensor:
        """`prior` is the enlarged image of the scale below, and `noise` is (1, 1, height, width)."""
        residual: Tensor = self.network(prior + self.amplitude * noise)
        if self.offsig:
            return (prior + residual).relu()  # on the sum, so that it can erase ink as well as add it
        return prior + residual.tanh()


class SinGAN(nn.Module):
    """A GAN for each of `canvases`, (GANs, height, width). It gains a generator with each scale that is trained."""

    def __init__(self, canvases: Pixels, settings: SinGanSettings, device: torch.device) -> None:
        super().__init__()
        self.settings, self.device = settings, device
        images = INK * (1 - torch.tensor(canvases, device=device)[None] / 255)
        self.reals = [resize(images, size) for size in settings.sizes()]  # coarse to fine: (1, GANs, height, width)
        self.generators = nn.ModuleList()

    def next_generator(self) -> Generator:
        """An untrained one, for the scale above those that there are."""
        channels, gans = self.settings.channels_at(len(self.generators)), self.reals[0].shape[1]
        return Generator(channels, gans, offsig=self.settings.model == "offsig").to(self.device)

    @torch.no_grad()
    def forward(self, noises: Sequence[Tensor], start: int, stop: int) -> Tensor:
        """Put the real image in below scale `start`, and run the generators up to scale `stop`, without that one.

        The result has the size of scale `stop`, whose prior it is, or the full size. `noises` is indexed by scale.
        """
        image = self.reals[start - 1] if start else torch.zeros_like(self.reals[0])
        for scale in range(start, stop):
            prior = resize(image, self.reals[scale].shape[2:])
            image = self.generators[scale](prior, noises[scale])
        return resize(image, self.reals[stop].shape[2:]) if stop < len(self.reals) else image

    def sample(self, start: int, count: int, seed: int) -> Pixels:
        """(count, height, width), from the first GAN. A larger count gives the same samples first."""
        # One at a time, which on a CPU is twice as fast as in batches.
        return np.array([to_pixels(self(self._noises(seed, n), start, len(self.reals))) for n in range(count)])

    def growth(self, start: int, seed: int) -> list[Pixels]:
        """The first sample after each scale, at the full size."""
        noises, full_size = self._noises(seed, 0), self.reals[-1].shape[2:]
        images = (self(noises, start, scale + 1) for scale in range(start, len(self.reals)))
        return [to_pixels(resize(image, full_size)) for image in images]

    def _noises(self, seed: int, sample: int) -> list[Tensor]:
        random = np.random.default_rng([seed, sample])
        noises = (random.standard_normal((1, 1, *size), np.float32) for size in self.settings.sizes())
        return [torch.tensor(noise, device=self.device) for noise in noises]


def resize(images: Tensor, size: Sequence[int]) -> Tensor:
    if size[0] >= images.shape[2]:
        return functional.interpolate(images, tuple(size), mode="bilinear")
    # Apple's GPUs lack the antialiasing.
    return functional.interpolate(images.cpu(), tuple(size), mode="bilinear", antialias=True).to(images.device)


def to_pixels(images: Tensor) -> Pixels:
    """The first GAN's image as bytes, black on white."""
    return (255 * (1 - images[0, 0].nan_to_num() / INK)).clamp(0, 255).round().byte().cpu().numpy()
