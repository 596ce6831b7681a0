"""The obvious way to train each network, in eager float32: what the speeds are compared with, and tested against."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from siglib.methods.signet.fitting import new_network
from siglib.methods.signet.network import contrastive
from siglib.methods.signet.settings import SigNetSettings
from siglib.methods.singan.layers import SLOPE
from siglib.methods.singan.network import BLOCKS, GATE_LAYERS, Design
from siglib.methods.singan.pyramid import resized
from siglib.methods.singan.stage import BETAS, PENALTY, Stage


class PlainNetwork(nn.Module):
    def __init__(self, design: Design, weights: Tensor) -> None:
        """With the weights of one GAN."""
        super().__init__()
        parts = {name: part[0].detach() for name, part in design.split(weights).items()}

        def convolution(kernel: str, bias: str = "") -> nn.Conv2d:
            outputs, size, _, inputs = parts[kernel].shape
            layer = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=bool(bias))
            layer.load_state_dict(
                {"weight": parts[kernel].permute(0, 3, 1, 2)} | ({"bias": parts[bias]} if bias else {})
            )
            return layer

        self.body, self.gate = nn.Sequential(), nn.Sequential()
        for n in range(BLOCKS):
            norm = nn.BatchNorm2d(design.channels, track_running_stats=False)
            norm.load_state_dict({"weight": parts[f"scale{n}"], "bias": parts[f"shift{n}"]})
            self.body.extend([convolution(f"kernel{n}"), norm, nn.LeakyReLU(SLOPE)])
        for n in range(GATE_LAYERS):
            self.gate.extend([convolution(f"gate{n}", f"gate_bias{n}"), nn.ReLU()])
        self.last = convolution("last", "bias")

    def forward(self, image: Tensor) -> Tensor:
        features = self.body(image)
        output: Tensor = self.last(features * self.gate(features).sigmoid())
        return output


class PlainStage:
    """The same iteration as `stage`, of one signature, from the same weights. It does no more passes than that."""

    def __init__(self, stage: Stage) -> None:
        self.stage, pyramid = stage, stage.pyramid
        self.below = [PlainNetwork(pyramid.design(n), weights) for n, weights in enumerate(pyramid.generators)]
        self.generator, self.critic = (
            PlainNetwork(pyramid.design(stage.scale), weights) for weights in (stage.generator, stage.critic)
        )
        self.teach_generator, self.teach_critic = (
            torch.optim.Adam(network.parameters(), pyramid.settings.learning_rate, BETAS)
            for network in (self.generator, self.critic)
        )

    def iterate(self, noises: Sequence[Tensor], blends: Tensor) -> Tensor:
        """Returns the reconstruction."""
        stage, pyramid = self.stage, self.stage.pyramid
        prior = torch.zeros_like(noises[0])
        with torch.no_grad():
            for network, amplitude, noise, above in zip(
                self.below, pyramid.amplitudes, noises, noises[1:], strict=False
            ):
                prior = resized((prior + network(prior + amplitude * noise)).relu(), above.shape[2:])
        for step in range(len(blends)):
            fake = (prior + self.generator(prior + stage.amplitude * noises[-1])).relu()
            for blend in blends if step == 0 else ():
                between = torch.lerp(fake.detach(), stage.real, blend).requires_grad_()
                (slope,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
                gap = self.critic(stage.real).mean() - self.critic(fake.detach()).mean()
                _descend(self.teach_critic, PENALTY * (slope.abs() - 1).square().mean() - gap)
            rebuilt: Tensor = (stage.rebuilt_prior + self.generator(stage.rebuilt_prior + stage.anchors[-1])).relu()
            error = (rebuilt - stage.real).square().mean()
            self.critic.requires_grad_(False)
            _descend(self.teach_generator, pyramid.settings.reconstruction * error - self.critic(fake).mean())
            self.critic.requires_grad_(True)
        return rebuilt.detach()


class TwoPasses:
    """SigNet as its authors train it: both pictures of every pair go through the network."""

    def __init__(self, settings: SigNetSettings) -> None:
        self.network, self.margin = new_network(settings), settings.margin
        self.optimiser = torch.optim.RMSprop(self.network.parameters(), settings.learning_rate, alpha=0.9)

    def step(self, first: Tensor, second: Tensor) -> None:
        """The first half of the pairs are alike."""
        alike, unlike = nn.functional.pairwise_distance(self.network(first), self.network(second)).chunk(2)
        losses = (contrastive(part, alike=part is alike, margin=self.margin) for part in (alike, unlike))
        _descend(self.optimiser, torch.cat(list(losses)).mean())


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    optimiser.step()
