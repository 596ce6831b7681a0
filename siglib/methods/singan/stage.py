"""Training one scale, with those below it frozen."""

import torch
from torch import Tensor

from siglib.methods.singan.network import Network
from siglib.methods.singan.pyramid import Pyramid
from siglib.nn.devices import replayed

BETAS = (0.5, 0.999)
PENALTY = 0.1
FAINT = 0.1  # a twentieth of full ink
SLOWER_FROM = 0.8  # of the iterations


class Stage:
    """Every GAN of a batch gets the same noise, drawn on the CPU, so neither its company nor the device changes it."""

    def __init__(
        self, pyramid: Pyramid, scale: int, generator: Tensor, critic: Tensor, random: torch.Generator
    ) -> None:
        self.pyramid, self.scale, self._random = pyramid, scale, random
        self.real, settings = pyramid.reals[scale], pyramid.settings
        device = self.real.device
        self.start = min(settings.train_from, scale)
        self.generator, self.critic = (weights.to(device).clone().requires_grad_() for weights in (generator, critic))
        self._rate = torch.tensor(settings.learning_rate, device=device)
        self._optimisers = [
            torch.optim.Adam([weights], self._rate, BETAS, fused=True, capturable=device.type == "cuda")
            for weights in (self.generator, self.critic)
        ]
        self.noises = [torch.zeros_like(real[:, :1]) for real in pyramid.reals[: scale + 1]]
        self.blends = torch.zeros(settings.steps, device=device)

        # The source is to come back from one fixed noise at the coarsest scale, and none above it.
        anchor = torch.randn(self.noises[0].shape, generator=torch.Generator().manual_seed(settings.seed))
        self.anchors = [anchor.to(device), *map(torch.zeros_like, self.noises[1:])]
        self.rebuilt_prior = torch.zeros_like(self.real)
        self.amplitude = torch.ones_like(self.real[:, :, :1, :1])
        self.look_at_reals()
        self.rebuilt, self.fake = torch.zeros_like(self.real), torch.zeros_like(self.real)
        self.losses = torch.zeros(
            2, device=device
        )  # the critic's gap between real and fake; the reconstruction's error
        self._iterate = replayed(self._update, device)

    def look_at_reals(self) -> None:
        """Call it again after writing other signatures into the pyramid."""
        if self.scale:
            self.rebuilt_prior.copy_(self.pyramid.climb(self.start, self.scale, self.anchors))
            error = (self.rebuilt_prior - self.real).square().mean((2, 3), keepdim=True).sqrt()
            self.amplitude.copy_(self.pyramid.settings.noise * error)

    def iterate(self, share_done: float) -> None:
        for noise in self.noises[self.start :]:
            noise.copy_(torch.randn(noise.shape, generator=self._random))
        self.blends.copy_(torch.rand(self.blends.shape, generator=self._random))
        self._rate.fill_(self.pyramid.settings.learning_rate * (0.1 if share_done >= SLOWER_FROM else 1))
        self._iterate()

    def _update(self) -> None:
        pyramid, settings = self.pyramid, self.pyramid.settings
        prior = pyramid.climb(self.start, self.scale, self.noises)
        noise = self.amplitude * self.noises[-1]
        for step in range(settings.steps):
            generator = self._network(self.generator)
            fake = pyramid.refine(generator, prior, noise)
            if step == 0:
                self.fake.copy_(fake.detach())
                for blend in self.blends:
                    self._teach_critic(blend)
            rebuilt = pyramid.refine(generator, self.rebuilt_prior, self.anchors[-1])
            error = _total((rebuilt - self.real).square())
            loss = settings.reconstruction * error - _total(self._network(self.critic.detach())(fake))
            if settings.tidiness and self.scale == settings.scales - 1:
                loss = loss + settings.tidiness * _total(fake.abs().clamp(max=FAINT))
            self._descend(0, loss)
        self.rebuilt.copy_(rebuilt.detach())
        self.losses[1] = error.detach()

    def _teach_critic(self, blend: Tensor) -> None:
        """WGAN-GP (Gulrajani et al., 2017), with the slope taken pixel by pixel as in SinGAN's code."""
        critic = self._network(self.critic)
        gap = _total(critic(self.real)) - _total(critic(self.fake))
        between = torch.lerp(self.fake, self.real, blend).requires_grad_()
        (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
        self._descend(1, PENALTY * _total((slope.abs() - 1).square()) - gap)
        self.losses[0] = gap.detach()

    def _network(self, weights: Tensor) -> Network:
        return self.pyramid.network(self.scale, weights, self.real.shape[1])

    def _descend(self, which: int, loss: Tensor) -> None:
        weights = (self.generator, self.critic)[which]
        (weights.grad,) = torch.autograd.grad(loss, weights)
        self._optimisers[which].step()


def _total(values: Tensor) -> Tensor:
    """The sum over GANs of each one's mean, so that each gets the gradient that it would get alone."""
    return values.mean((2, 3)).sum()
