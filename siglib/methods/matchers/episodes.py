"""Episodic training: each episode holds a writer's references, and genuine and forged signatures to score."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from siglib.dataset import Dataset, Sample
from siglib.methods.matchers.settings import Hyperparameters
from siglib.nn.devices import replayed
from siglib.nn.torch_layers import TorchLayers
from siglib.signature import Integers

if TYPE_CHECKING:
    import torch


REFERENCES, GENUINE, FORGED = 4, 3, 5  # an episode's signatures, in this order
EPISODE = REFERENCES + GENUINE + FORGED
REFERENCE_PAIRS = REFERENCES * (REFERENCES - 1) // 2
BOUNDARY_COST = 0.37  # where one pair is as likely genuine as forged. Fixed, so that all trainings end on one scale.
REPORT_STEPS = 10

Report = Callable[[float, float], None]  # the share done, and the recent loss


@dataclass(frozen=True)
class TrainingWriter:
    """The rows of a writer's signatures, the genuine ones in the order of signing."""

    genuine: Integers
    forged: Integers
    weight: float  # of being drawn, relative to the others


def training_writers(sets: Sequence[Dataset]) -> tuple[list[Sample], list[TrainingWriter]]:
    samples: list[Sample] = []
    writers = []
    for dataset in sets:
        for own in dataset.by_writer.values():
            genuine, forged = own["genuine"], own["forged"]
            rows = len(samples) + np.arange(len(genuine) + len(forged))
            samples += genuine + forged
            # Forgeries teach the most. The root keeps a small set from being drowned, and from being learnt by heart.
            weight = (len(forged) + 1) / len(dataset.writers) ** 0.5
            writers.append(TrainingWriter(rows[: len(genuine)], rows[len(genuine) :], weight))
    return samples, writers


def draw_episodes(
    writers: Sequence[TrainingWriter], count: int, random: np.random.Generator, *, sessions: bool
) -> Integers:
    """(count, EPISODE) rows. With `sessions`, the references mostly come from one half of a writer's signatures."""
    weights = np.array([writer.weight for writer in writers])
    episodes = []
    for index in random.choice(len(writers), count, p=weights / weights.sum()):
        writer, other = writers[index], writers[(index + random.integers(1, len(writers))) % len(writers)]
        order = random.permutation(len(writer.genuine))
        if sessions and random.random() < 0.7:
            order = order[np.argsort((order >= len(order) // 2) != (random.random() < 0.3), kind="stable")]
            random.shuffle(order[REFERENCES:])
        forged = random.permutation(writer.forged if len(writer.forged) else other.genuine)
        episodes.append([*np.resize(writer.genuine[order], REFERENCES + GENUINE), *np.resize(forged, FORGED)])
    return np.array(episodes)


def pairs_within(episodes: int) -> Integers:
    """(2, pairs): in each episode, the references with each other, then every other signature with each of them."""
    pairs = np.array([(later, known) for later in range(EPISODE) for known in range(min(later, REFERENCES))])
    return np.asarray(pairs + EPISODE * np.arange(episodes)[:, None, None]).reshape(-1, 2).T


def verification_loss(on: TorchLayers, costs: Tensor, pair_weight: float) -> Tensor:
    """The logistic loss of (episodes, pairs) costs: scored as in a verdict, plus that of each pair alone."""
    slope, allowance, odds, single_slope = on.positive("odds", (6.0, 0.6, 2.0, 4.0))
    costs = costs / BOUNDARY_COST
    among, asked = costs[:, :REFERENCE_PAIRS], costs[:, REFERENCE_PAIRS:].reshape(len(costs), -1, REFERENCES)
    distance = ((asked.amin(dim=2) + asked.mean(dim=2)) / 2).log()
    together = odds.log() - slope * (distance - allowance * among.mean(dim=1, keepdim=True).log())
    return _balanced_loss(together) + pair_weight * _balanced_loss(-single_slope * asked.log())


def _balanced_loss(scores: Tensor) -> Tensor:
    """Of (episodes, GENUINE + FORGED, ...) log odds of being genuine."""
    return softplus(-scores[:, :GENUINE]).mean() + softplus(scores[:, GENUINE:]).mean()


def optimise(
    on: TorchLayers,
    device: torch.device,
    loss_at: Callable[[Tensor], Tensor],
    hyper: Hyperparameters,
    report: Report,
    *,
    recordable: bool,
) -> None:
    """AdamW on a warm-up and a cosine. `loss_at` gets the step's number; if `recordable`, it never waits for a GPU."""
    steps = hyper.steps
    number, recent = torch.zeros(1, dtype=torch.long, device=device), torch.zeros((), device=device)
    with torch.no_grad():
        recent += loss_at(number)  # makes the layers
    groups = [
        {"params": [*on.convolutions.parameters(), *on.norms.parameters()], "weight_decay": 0.05, "peak": hyper.rate},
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
