"""The obvious way to train each network, in eager float32: what the speeds are compared with, and tested against."""

import copy
from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from siglib.methods.signet.model import contrastive_loss, new_network
from siglib.methods.signet.settings import SigNetSettings
from siglib.methods.singan.model import ConvNet, Generator, resize
from siglib.methods.singan.train import BETAS, GRADIENT_PENALTY, ScaleTrainer


def _with_batch_norm(network: ConvNet) -> ConvNet:
    network = copy.deepcopy(network)
    for at, layer in enumerate(network.body):
        if isinstance(layer, nn.GroupNorm):
            network.body[at] = nn.BatchNorm2d(layer.num_channels, track_running_stats=False)
            network.body[at].load_state_dict(layer.state_dict())
    return network


class PlainIteration:
    """That of `trainer`, for one OffSig-SinGAN, from the same weights. It does no more passes than that."""

    def __init__(self, trainer: ScaleTrainer) -> None:
        self.trainer = trainer
        below = cast(Sequence[Generator], trainer.gan.generators)
        self.below = [(_with_batch_norm(one.network), one.amplitude) for one in below]
        self.generator, self.critic = _with_batch_norm(trainer.generator.network), _with_batch_norm(trainer.critic)
        self.generator_optimiser, self.critic_optimiser = (
            torch.optim.Adam(network.parameters(), trainer.settings.learning_rate, BETAS)
            for network in (self.generator, self.critic)
        )

    def iterate(self, noises: Sequence[Tensor], blends: Tensor) -> None:
        trainer, real = self.trainer, self.trainer.real
        prior = trainer.gan.reals[trainer.start - 1] if trainer.start else torch.zeros_like(noises[0])
        with torch.no_grad():
            for (network, amplitude), noise in list(zip(self.below, noises, strict=False))[trainer.start :]:
                prior = resize(prior, noise.shape[2:])
                prior = (prior + network(prior + amplitude * noise)).relu()
        prior = resize(prior, real.shape[2:])
        for step in range(len(blends)):
            fake = (prior + self.generator(prior + trainer.generator.amplitude * noises[-1])).relu()
            for blend in blends if step == 0 else ():
                between = torch.lerp(fake.detach(), real, blend).requires_grad_()
                (gradient,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
                gap = self.critic(real).mean() - self.critic(fake.detach()).mean()
                _descend(self.critic_optimiser, GRADIENT_PENALTY * (gradient.abs() - 1).square().mean() - gap)
            fixed = trainer.reconstruction_prior
            reconstruction = (fixed + self.generator(fixed + trainer.reconstruction_noises[-1])).relu()
            error = (reconstruction - real).square().mean()
            self.critic.requires_grad_(False)
            _descend(self.generator_optimiser, trainer.settings.reconstruction * error - self.critic(fake).mean())
            self.critic.requires_grad_(True)


class TwoPasses:
    """SigNet as its authors train it: both pictures of every pair go through the network."""

    def __init__(self, settings: SigNetSettings) -> None:
        self.network, self.margin = new_network(settings), settings.margin
        self.optimiser = torch.optim.RMSprop(self.network.parameters(), settings.learning_rate, alpha=0.9)

    def step(self, first: Tensor, second: Tensor) -> None:
        """The first half of the pairs are alike."""
        alike, unlike = nn.functional.pairwise_distance(self.network(first), self.network(second)).chunk(2)
        losses = (contrastive_loss(part, alike=part is alike, margin=self.margin) for part in (alike, unlike))
        _descend(self.optimiser, torch.cat(list(losses)).mean())


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    optimiser.step()
