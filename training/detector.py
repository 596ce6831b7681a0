"""Train the network that finds signatures, and write its weights: python -m training.detector"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from random import Random

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor
from torch.nn import functional

from siglib.core.arrays import Arrays
from siglib.detection.network import CELL, WEIGHTS, coarse, features, fine, upright
from siglib.detection.survey import snippets
from siglib.detection.view import grey, inked, on_white
from siglib.nn.torch_layers import TorchLayers
from siglib.signature import Floats, Pixels
from training.material.tiles import Stock, Tile, example, gather

STAGES = ((2750, 0.015), (3000, 0.004), (3500, 0.002), (2500, 0.001))  # steps, and the rate at which they begin
BATCH = 5
TURNS = (0,) * 9 + (1, 2, 3)  # a page that is not upright gets a second look


def turned(picture: Pixels, layers: Pixels, turns: int) -> tuple[Floats, Pixels, int]:
    clear, paper = on_white(np.ascontiguousarray(np.rot90(picture, turns)))
    return features(clear, paper[..., 1]), np.rot90(layers, turns).transpose(2, 0, 1).copy(), turns


def losses(on: TorchLayers, pictures: Tensor, layers: Tensor, turns: Tensor) -> Tensor:
    """Of pixels, cells and turns. Places count by their darkness, since blank paper is easy."""
    wrong = functional.binary_cross_entropy_with_logits
    maps, cells = coarse(on, pictures)
    cells, pixels = (logits.permute(0, 3, 1, 2).contiguous().float() for logits in (cells, fine(on, pictures, maps)))
    outline, hand, printed, other = (1 - layers / 255).unbind(1)
    written, weight = ((outline - 0.06) / 0.12).clamp(0, 1), pictures[..., 0] + 0.02
    share = hand / (hand + other - hand * other + 1e-3)
    targets = torch.stack([written, ((other - 0.03) / 0.05).clamp(0, 1), share], 1)
    near_writing = functional.max_pool2d(written[:, None], 16).repeat_interleave(16, 2).repeat_interleave(16, 3)
    by_pixel = wrong(pixels, targets, torch.stack([weight, weight / 3, written * weight], 1) * (1 + 2 * near_writing))

    pooled = functional.avg_pool2d(torch.stack([written, printed * 4, weight], 1), CELL)
    kinds = (5 * pooled[:, :2]).clamp(0, 1)
    by_cell = wrong(cells[:, :2], kinds, pooled[:, 2:])
    sideways = (turns % 2).float()[:, None, None].expand_as(cells[:, 2])
    return torch.stack([3 * by_pixel, 3 * by_cell, 0.2 * wrong(cells[:, 2], sideways, kinds.amax(1))])


class Muon:
    """Momentum whose matrices are made orthogonal (Jordan et al., 2024). torch's own takes no convolutions."""

    def __init__(self, kernels: Iterable[Tensor]) -> None:
        self.momenta = [(kernel, torch.zeros_like(kernel)) for kernel in kernels]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for kernel, momentum in self.momenta:
            assert kernel.grad is not None
            update = kernel.grad.lerp(momentum.lerp_(kernel.grad, 0.07), 0.93).flatten(1)
            update /= update.norm() + 1e-9
            for _ in range(5):
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            kernel.mul_(1 - 0.02 * rate).sub_(update.view_as(kernel), alpha=rate)


def descend(on: TorchLayers, next_losses: Callable[[], Tensor], steps: int, rate: float) -> Iterator[Tensor]:
    """The rate falls to nothing. Yields each step's losses."""
    next_losses()  # makes the layers
    hidden = {name: one for name, one in on.named_parameters() if one.ndim == 4 and len(one) > 12}
    muon = Muon(hidden.values())
    adam = torch.optim.Adam([one for name, one in on.named_parameters() if name not in hidden], betas=(0.9, 0.98))
    for step in range(steps):
        now = rate * min((step + 1) / 50, 1 - step / steps)
        on.zero_grad()
        (loss := next_losses()).sum().backward()  # type: ignore[no-untyped-call]
        adam.param_groups[0]["lr"] = now / 2
        adam.step()
        muon.step(now)
        yield loss.detach()


def trained(on: TorchLayers, next_losses: Callable[[], Tensor], steps: int, rate: float) -> Arrays:
    progress = descend(on, next_losses, steps, rate)
    while recent := list(islice(progress, 250)):
        print("Losses:", torch.stack(recent).mean(0).numpy().round(4), flush=True)
    return on.exported()


def train_layers(stock: Stock, random: Random, steps: int, rate: float, start: Arrays | None = None) -> Arrays:
    """From a `start`, batch normalisation is frozen: the statistics of so few, so unlike tiles are mostly noise."""
    on = TorchLayers(torch.device("cpu"), start)
    recent = deque((example(stock, random) for _ in range(200)), 2000)

    def next_losses() -> Tensor:
        recent.extend(example(stock, random) for _ in range(3))  # making one costs as much as learning it
        batch = zip(*(turned(*one, random.choice(TURNS)) for one in random.sample(recent, BATCH)), strict=True)
        loss = losses(on, *(torch.from_numpy(np.array(part)) for part in batch))
        on.train(start is None)
        return loss

    return trained(on, next_losses, steps, rate)


def train_upright(stock: Stock, random: Random) -> Arrays:
    on, tiles = TorchLayers(torch.device("cpu")), (example(stock, random, Tile.typeset) for _ in range(3500))
    cuts = [snippets(grey(picture), inked(~layers[..., 2], 0), 1, 14) for picture, layers in tiles]
    letters = torch.from_numpy(np.concatenate(cuts))

    def next_losses() -> Tensor:
        return functional.softplus(-upright(on, letters[torch.randint(len(letters), (32,))]).float()).mean()

    return trained(on, next_losses, 3500, 0.02)


def main() -> None:
    torch.manual_seed(0)
    random = Random(0)
    stock, weights = gather(random), None
    for steps, rate in STAGES:
        weights = train_layers(stock, random, steps, rate, weights)
    safetensors.numpy.save_file(train_upright(stock, random) | (weights or {}), WEIGHTS)


if __name__ == "__main__":
    main()
