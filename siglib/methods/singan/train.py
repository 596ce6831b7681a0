"""Train a GAN for each of many signatures: some at a time, coarse to fine, with a checkpoint after each scale.

A checkpoint holds `generator{scale}` and `amplitude{scale}` for each trained scale and, until the last, `critic`.
"""

import copy
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import safetensors.torch
import torch
from torch import Tensor

from siglib.core.arrays import Arrays
from siglib.core.files import DATA
from siglib.methods.context import Progress, RunContext, subprogress
from siglib.methods.singan.model import SinGAN, to_pixels
from siglib.methods.singan.settings import NOT_OF_TRAINING, SinGanSettings
from siglib.nn.devices import mixed_precision, replayed, running_on, to_arrays
from siglib.signature import Pixels

VERSION = "singan-1"  # changes with the canvas, the networks, their training or the warm start
WARM_START = DATA / "singan-warm-start.safetensors"
TO_SAVE_MEMORY = "Lower together, and it resumes."
REPORT_SECONDS = 0.5

BETAS = (0.5, 0.999)
GRADIENT_PENALTY = 0.1
FAINT_INK = 0.1  # a twentieth of full ink
DECAY_FROM = 0.8  # of the iterations


class ScaleTrainer:
    """Trains the next scale of `gan`, with those below it frozen.

    All GANs get the same noise, drawn on the CPU, so neither the batch nor the device changes what one learns.
    An iteration reads and writes fixed tensors, which lets CUDA replay it as a graph.
    """

    def __init__(self, gan: SinGAN, critic_below: Tensor | None) -> None:
        settings, scale, device = gan.settings, len(gan.generators), gan.device
        self.gan, self.settings, self.scale, self.real = gan, settings, scale, gan.reals[scale]
        self.start = min(settings.train_from, scale)
        # Each scale has a stream of its own, so that a resumed run goes as an unbroken one.
        self.random = torch.Generator().manual_seed(settings.seed * 100 + scale + 1)

        self.generator = gan.next_generator()
        self.critic = copy.deepcopy(self.generator.network)
        self._initialise(critic_below)
        self.rate = torch.tensor(settings.learning_rate, device=device)
        adam = partial(torch.optim.Adam, lr=self.rate, betas=BETAS, fused=True, capturable=device.type == "cuda")
        self.generator_optimiser = adam(self.generator.parameters())
        self.critic_optimiser = adam(self.critic.parameters())

        self.noises = [torch.zeros_like(real[:, :1]) for real in gan.reals[: scale + 1]]
        self.blends = torch.zeros(settings.steps, device=device)  # of fake and real, for each critic step's penalty
        # The source is to be reconstructed from one fixed noise at the coarsest scale, and none above it.
        fixed = torch.randn(self.noises[0].shape, generator=torch.Generator().manual_seed(settings.seed))
        self.reconstruction_noises = [fixed.to(device), *map(torch.zeros_like, self.noises[1:])]
        self.reconstruction_prior = torch.zeros_like(self.real)
        self.prepare_reconstruction()

        self.fake = torch.zeros_like(self.real)
        self.losses = torch.zeros(2, device=device)  # the critic's gap between real and fake; the reconstruction error
        self._iterate = replayed(self._update, device)

    def _initialise(self, critic_below: Tensor | None) -> None:
        """From the warm start, else from the scale below if that is as wide, else at random."""
        settings, scale, generator = self.settings, self.scale, self.generator.network
        if settings.warm_start and scale:  # the coarsest makes a layout from noise, which no two signatures share
            generator.load_weights(_warm_start()[f"{settings.model}.generator{scale}"])
            self.critic.load_weights(_warm_start()[f"{settings.model}.critic{scale}"])
        elif critic_below is not None and settings.channels_at(scale) == settings.channels_at(scale - 1):
            generator.load_state_dict(self.gan.generators[-1].get_submodule("network").state_dict())
            self.critic.load_weights(critic_below)
        else:
            generator.initialise(self.random)
            self.critic.initialise(self.random)

    def prepare_reconstruction(self) -> None:
        """Sets its prior, and the noise in proportion to that prior's error. Call it again if the reals change."""
        if self.scale:
            self.reconstruction_prior.copy_(self.gan(self.reconstruction_noises, self.start, self.scale))
            error = (self.reconstruction_prior - self.real).square().mean((2, 3), keepdim=True).sqrt()
            self.generator.amplitude.copy_(self.settings.noise * error)

    def iterate(self, share_done: float) -> None:
        for noise in self.noises[self.start :]:
            noise.copy_(torch.randn(noise.shape, generator=self.random))
        self.blends.copy_(torch.rand(self.blends.shape, generator=self.random))
        self.rate.fill_(self.settings.learning_rate * (0.1 if share_done >= DECAY_FROM else 1))
        self._iterate()

    def _update(self) -> None:
        """The critic's steps, then the generator's. The first fake serves both."""
        with mixed_precision(self.gan.device):
            prior = self.gan(self.noises, self.start, self.scale)
        for step in range(self.settings.steps):
            with mixed_precision(self.gan.device):
                fake = self.generator(prior, self.noises[-1])
            if step == 0:
                self.fake.copy_(fake.detach())
                for blend in self.blends:
                    self._critic_step(blend)
            self._generator_step(fake)

    def _critic_step(self, blend: Tensor) -> None:
        """WGAN-GP (Gulrajani et al., 2017), with the gradient's norm taken pixel by pixel as in SinGAN's code."""
        self.critic.requires_grad_(True)
        with mixed_precision(self.gan.device):
            gap = _sum_of_means(self.critic(self.real)) - _sum_of_means(self.critic(self.fake))
        # In float32, since second derivatives are too inexact in bfloat16.
        between = torch.lerp(self.fake, self.real, blend).requires_grad_()
        (gradient,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
        penalty = _sum_of_means((gradient.abs() - 1).square())
        _minimise(GRADIENT_PENALTY * penalty - gap, self.critic_optimiser)
        self.losses[0] = gap.detach()

    def _generator_step(self, fake: Tensor) -> None:
        self.critic.requires_grad_(False)
        with mixed_precision(self.gan.device):
            realism = _sum_of_means(self.critic(fake))
            reconstruction = self.generator(self.reconstruction_prior, self.reconstruction_noises[-1])
        error = _sum_of_means((reconstruction - self.real).square())
        loss = self.settings.reconstruction * error - realism
        if self.settings.tidiness and self.scale == self.settings.scales - 1:
            loss = loss + self.settings.tidiness * _sum_of_means(fake.abs().clamp(max=FAINT_INK))
        _minimise(loss, self.generator_optimiser)
        self.losses[1] = error.detach()


def _sum_of_means(images: Tensor) -> Tensor:
    """The sum over GANs of each one's mean, so that each gets the gradient that it would get alone."""
    return images.mean((2, 3)).sum()


def _minimise(loss: Tensor, optimiser: torch.optim.Optimizer) -> None:
    optimiser.zero_grad()
    loss.backward(inputs=optimiser.param_groups[0]["params"])  # type: ignore[no-untyped-call]
    optimiser.step()


@cache
def _warm_start() -> dict[str, Tensor]:
    return safetensors.torch.load_file(WARM_START)


def scale_trainers(gan: SinGAN, critic_below: Tensor | None = None) -> Iterator[ScaleTrainer]:
    """One for each scale that `gan` lacks. Its generator joins `gan` when the caller goes on to the next."""
    while len(gan.generators) < gan.settings.scales:
        trainer = ScaleTrainer(gan, critic_below)
        yield trainer
        gan.generators.append(trainer.generator)
        critic_below = trainer.critic.weights()


@dataclass(frozen=True)
class _Batch:
    canvases: Pixels
    digests: list[str]
    title: str


def fit(
    canvases: Pixels, digests: Sequence[str], settings: SinGanSettings, context: RunContext, progress: Progress
) -> Iterator[tuple[int, Arrays]]:
    """Yields each signature's position with its finished checkpoint, for `load_gan`. Cached ones come first."""
    total, done = len(digests), 0
    waiting: dict[int, list[int]] = {}  # by the number of scales that they have, so that a batch resumes at one
    for position, digest in enumerate(digests):
        saved = context.checkpoint(digest, checkpoint_name(settings)) or {}
        if _scales_in(saved) == settings.scales:
            done += 1
            progress(done / total, "Drawing samples")
            yield position, saved
        else:
            waiting.setdefault(_scales_in(saved), []).append(position)
    if not waiting:
        return

    size, rest = settings.batch(), subprogress(progress, done / total, 1 - done / total)
    groups = (waiting[scales] for scales in sorted(waiting, reverse=True))
    chunks = [group[at : at + size] for group in groups for at in range(0, len(group), size)]
    batches = []
    for chunk in chunks:
        which = f"GAN {done + 1}" if len(chunk) == 1 else f"GANs {done + 1}-{done + len(chunk)}"
        title = f"{which} of {total}" if total > 1 else ""
        batches.append(_Batch(canvases[chunk], [digests[at] for at in chunk], title))
        done += len(chunk)
    for chunk, checkpoints in zip(chunks, context.map(partial(_fit_batch, settings), batches, rest), strict=True):
        yield from zip(chunk, checkpoints, strict=True)


def _fit_batch(settings: SinGanSettings, batch: _Batch, context: RunContext) -> list[Arrays]:
    name, costs, progress = checkpoint_name(settings), settings.costs(), context.part(0, 1, batch.title)
    saved = [context.checkpoint(digest, name) or {} for digest in batch.digests]
    with running_on(settings.hardware(), to_save_memory=TO_SAVE_MEMORY) as device:
        gan = _load_gans(batch.canvases, saved, settings, device)
        first = len(gan.generators)
        critic = _stack(saved, "critic") if first and all("critic" in one for one in saved) else None
        for trainer in scale_trainers(gan, critic):
            scale, iterations, reported = trainer.scale, settings.iterations_at(trainer.scale), 0.0
            for iteration in range(iterations):
                trainer.iterate(iteration / iterations)
                if time.monotonic() - reported > REPORT_SECONDS or iteration == iterations - 1:
                    reported = time.monotonic()
                    _report(trainer, iteration, context)
                    spent = sum(costs[first:scale]) + costs[scale] * (iteration + 1) / iterations
                    progress(spent / sum(costs[first:]), f"Scale {scale} of 0-{settings.scales - 1}")
            _add_scale(saved, trainer)
            for digest, arrays in zip(batch.digests, saved, strict=True):
                context.save_checkpoint(digest, name, arrays)
    return saved


def _report(trainer: ScaleTrainer, iteration: int, context: RunContext) -> None:
    _, gans, height, width = trainer.real.shape
    enlarged = torch.nn.functional.interpolate(trainer.fake[:, :1], trainer.gan.reals[-1].shape[2:])
    context.picture(f"Scale {trainer.scale}: {width} x {height}", to_pixels(enlarged))
    gap, error = (trainer.losses / gans).tolist()
    done = sum(map(trainer.settings.iterations_at, range(trainer.scale)))
    context.curve("Loss", done + iteration, **{"Critic's gap": gap, "Reconstruction error": error})


def checkpoint_name(settings: SinGanSettings) -> str:
    return f"{VERSION}-{settings.key(*NOT_OF_TRAINING)}"


def _add_scale(saved: Sequence[Arrays], trainer: ScaleTrainer) -> None:
    learnt = {
        f"generator{trainer.scale}": trainer.generator.network.weights(),
        f"amplitude{trainer.scale}": trainer.generator.amplitude[0],
        "critic": trainer.critic.weights(),
    }
    for row, arrays in enumerate(saved):
        arrays |= to_arrays({key: rows[row] for key, rows in learnt.items()})
        if trainer.scale == trainer.settings.scales - 1:
            del arrays["critic"]  # there is no scale left to hand it up to


def load_gan(canvas: Pixels, saved: Arrays, settings: SinGanSettings, device: torch.device) -> SinGAN:
    """With as many scales as the checkpoint has."""
    return _load_gans(canvas[None], [saved], settings, device)


def _load_gans(canvases: Pixels, saved: Sequence[Arrays], settings: SinGanSettings, device: torch.device) -> SinGAN:
    gan = SinGAN(canvases, settings, device)
    for scale in range(min(map(_scales_in, saved))):
        generator = gan.next_generator()
        generator.network.load_weights(_stack(saved, f"generator{scale}"))
        generator.amplitude.copy_(_stack(saved, f"amplitude{scale}"))
        gan.generators.append(generator)
    return gan


def _scales_in(saved: Arrays) -> int:
    return sum(key.startswith("generator") for key in saved)


def _stack(saved: Sequence[Arrays], key: str) -> Tensor:
    return torch.stack([torch.tensor(one[key]) for one in saved])
