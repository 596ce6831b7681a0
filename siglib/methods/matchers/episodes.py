"""Train a matcher on small rehearsals of its job: a few references, then genuine and forged signatures to judge."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from siglib.nn.devices import replayed
from siglib.nn.torch_layers import TorchLayers
from siglib.signature import Integers

KNOWN, GENUINE, FORGED = 4, 3, 5  # an episode's signatures, in this order
EPISODE = KNOWN + GENUINE + FORGED
AMONG_KNOWN = KNOWN * (KNOWN - 1) // 2
TURNING_COST = 0.37  # where one pair is as likely genuine as forged. Fixed, so that all trainings end on one scale.
REPORT_STEPS = 10

Report = Callable[[float, float], None]  # the share done, and the recent loss


@dataclass(frozen=True)
class Pupil:
    """A training writer: the rows of their signatures, the genuine ones in the order of signing."""

    genuine: Integers
    forged: Integers
    chance: float  # of being drawn, relative to the others


def draw_episodes(pupils: Sequence[Pupil], count: int, random: np.random.Generator, *, sittings: bool) -> Integers:
    """(count, EPISODE) rows. With `sittings`, the references mostly come from one half of a writer's signatures."""
    chances = np.array([pupil.chance for pupil in pupils])
    episodes = []
    for index in random.choice(len(pupils), count, p=chances / chances.sum()):
        pupil, neighbour = pupils[index], pupils[(index + random.integers(1, len(pupils))) % len(pupils)]
        order = random.permutation(len(pupil.genuine))
        if sittings and random.random() < 0.7:
            order = order[np.argsort((order >= len(order) // 2) != (random.random() < 0.3), kind="stable")]
            random.shuffle(order[KNOWN:])
        forged = random.permutation(pupil.forged if len(pupil.forged) else neighbour.genuine)
        episodes.append([*np.resize(pupil.genuine[order], KNOWN + GENUINE), *np.resize(forged, FORGED)])
    return np.array(episodes)


def pairs_within(episodes: int) -> Integers:
    """(2, pairs): in each episode, the references with each other, then every other signature with each of them."""
    pairs = np.array([(later, known) for later in range(EPISODE) for known in range(min(later, KNOWN))])
    return np.asarray(pairs + EPISODE * np.arange(episodes)[:, None, None]).reshape(-1, 2).T


def judging_loss(on: TorchLayers, costs: Tensor, alone: float) -> Tensor:
    """The logistic loss of (episodes, pairs) costs: judged as a verdict is, and weighted by `alone`, pair by pair."""
    slope, allowance, odds, single_slope = on.positive("odds", (6.0, 0.6, 2.0, 4.0))
    costs = costs / TURNING_COST
    among, asked = costs[:, :AMONG_KNOWN], costs[:, AMONG_KNOWN:].reshape(len(costs), -1, KNOWN)
    distance = ((asked.amin(dim=2) + asked.mean(dim=2)) / 2).log()
    together = odds.log() - slope * (distance - allowance * among.mean(dim=1, keepdim=True).log())
    return _balanced_loss(together) + alone * _balanced_loss(-single_slope * asked.log())


def _balanced_loss(scores: Tensor) -> Tensor:
    """Of (episodes, GENUINE + FORGED, ...) log odds of being genuine."""
    return softplus(-scores[:, :GENUINE]).mean() + softplus(scores[:, GENUINE:]).mean()


def optimise(
    on: TorchLayers,
    device: torch.device,
    loss_at: Callable[[Tensor], Tensor],
    *,
    steps: int,
    rate: float,
    report: Report,
    recordable: bool,
) -> None:
    """AdamW on a warm-up and a cosine. `loss_at` gets the step's number; if `recordable`, it never waits for a GPU."""
    number, recent = torch.zeros(1, dtype=torch.long, device=device), torch.zeros((), device=device)
    with torch.no_grad():
        recent += loss_at(number)  # makes the layers
    groups = [
        {"params": [*on.convolutions.parameters(), *on.norms.parameters()], "weight_decay": 0.05, "peak": rate},
        {"params": list(on.logarithms.parameters()), "weight_decay": 0.0, "peak": 0.02},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True, capturable=device.type == "cuda")
    for group in optimiser.param_groups:
        group["lr"] = torch.zeros((), device=device)

    def step() -> None:
        done = number[0] / steps
        for group in optimiser.param_groups:
            group["lr"].copy_(group["peak"] * (done * 20 + 1 / steps).clamp(max=1) * (1 + (math.pi * done).cos()) / 2)
        optimiser.zero_grad()
        loss = loss_at(number)
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(on.parameters(), 2.0)
        optimiser.step()
        recent.lerp_(loss.detach(), 0.03)
        number.add_(1)

    take_step = replayed(step, device) if recordable else step
    for taken in range(1, steps + 1):
        take_step()
        if device.type == "cpu" or taken % REPORT_STEPS == 0:
            report(taken / steps, float(recent))
