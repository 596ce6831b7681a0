"""Train the scan matcher's network."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from siglib.core.arrays import Arrays
from siglib.methods.matchers.episodes import (
    EPISODE,
    KNOWN,
    TURNING_COST,
    Pupil,
    Report,
    draw_episodes,
    judging_loss,
    optimise,
    pairs_within,
)
from siglib.methods.matchers.scan_lines import UNITS
from siglib.nn.torch_layers import TorchLayers
from siglib.scan.network import Keypoints, describe, learnt_costs
from siglib.shape.line import KEYPOINTS
from siglib.signature import Integers

# Of the distortions that an episode shares, which make a new writer, and of each signature's own.
SHARED_SHEAR, OWN_SHEAR = 0.25, 0.04
SHARED_WAVES, OWN_WAVES = 0.08, 0.015
MIRRORED = 0.5
OWN_TURN = 0.1  # radians


def train_scan_network(
    lines: Integers,
    pupils: Sequence[Pupil],
    start: Arrays | None,
    device: torch.device,
    *,
    steps: int,
    episodes: int,
    rate: float,
    seed: int,
    report: Report,
) -> Arrays:
    """`lines` holds `training_lines` of each signature. A step learns from so many `episodes`."""
    torch.manual_seed(seed)
    on = TorchLayers(device, start)
    table, units = (torch.as_tensor(array, device=device) for array in (lines, UNITS))
    drawn = draw_episodes(pupils, steps * episodes, np.random.default_rng(seed), sittings=False)
    rows = torch.tensor(drawn.reshape(steps, -1), device=device)
    own = np.arange(episodes) * EPISODE
    strangers = np.array([own + KNOWN, np.roll(own, 1)])
    pairs = torch.tensor(np.concatenate([pairs_within(episodes), strangers], axis=1), device=device)

    def loss_at(step: Tensor) -> Tensor:
        chosen = rows[step][0]
        described = describe_rows(on, _distorted(table[chosen, torch.randint_like(chosen, table.shape[1])] * units))
        costs = learnt_costs(on, described.rows(on, pairs[0]), described.rows(on, pairs[1]))
        stranger_loss = softplus(-4 * (costs[-episodes:] / TURNING_COST).log()).mean()
        return judging_loss(on, costs[:-episodes].view(episodes, -1), alone=1) + 0.2 * stranger_loss

    optimise(on, device, loss_at, steps=steps, rate=rate, report=report, recordable=True)
    return on.exported()


def describe_rows(on: TorchLayers, lines: Tensor) -> Keypoints:
    indices = lines[:, :KEYPOINTS, -1].long()
    return describe(on, lines[..., :2], lines[..., 2:4], lines[..., 4], lines[..., 5:-1], indices)


def _distorted(lines: Tensor) -> Tensor:
    """Mirror, shear and ripple each episode as one, then each signature a little on its own."""

    def noise(*shape: int, shared: bool) -> Tensor:
        values = torch.randn(len(lines) // EPISODE, 1 if shared else EPISODE, *shape, device=lines.device)
        return values.expand(-1, EPISODE, *shape).flatten(0, 1)

    same = torch.eye(2, device=lines.device)
    warp = same * (torch.special.ndtr(noise(1, 2, shared=True)) >= MIRRORED).mul(2).sub(1)
    turn = OWN_TURN * noise(1, 1, shared=False) * (same.flip(0).triu() - same.flip(0).tril())
    warp = (
        warp @ (same + SHARED_SHEAR * noise(2, 2, shared=True)) @ (same + OWN_SHEAR * noise(2, 2, shared=False) + turn)
    )
    points = (lines[..., :2] - lines[..., :2].mean(dim=1, keepdim=True)) @ warp
    size = points.square().sum(dim=2, keepdim=True).mean(dim=1, keepdim=True).sqrt()
    for shared, waves in ((True, SHARED_WAVES), (False, OWN_WAVES)):
        phases = 2 * points / size @ noise(2, 4, shared=shared) + 10 * noise(1, 4, shared=shared)
        points = points + waves * size * phases.sin() @ noise(4, 2, shared=shared)
    return torch.cat([points, lines[..., 2:4] @ warp, lines[..., 4:5], lines[..., 5:7] @ warp, lines[..., 7:]], dim=2)
