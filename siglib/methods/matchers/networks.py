"""Train the matchers' networks on episodes: a writer's references, and genuine and forged signatures to score."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from siglib.core.arrays import Arrays
from siglib.dataset import Dataset, Sample
from siglib.ink import network as ink_network
from siglib.ink.resampling import Track
from siglib.methods.matchers.augmentation import UNITS, distorted_ink
from siglib.methods.matchers.settings import MatcherSettings
from siglib.nn.devices import replayed
from siglib.nn.torch_layers import TorchLayers
from siglib.scan import network as scan_network
from siglib.shape.line import KEYPOINTS
from siglib.signature import Integers

REFERENCES, GENUINE, FORGED = 4, 3, 5  # an episode's signatures, in this order
EPISODE = REFERENCES + GENUINE + FORGED
REFERENCE_PAIRS = REFERENCES * (REFERENCES - 1) // 2
BOUNDARY_COST = 0.37  # where one pair is as likely genuine as forged. Fixed, so that all trainings end on one scale.
REPORT_STEPS = 10

# Of the distortions that an episode's scans share, which make a new writer, and of each signature's own.
SHARED_SHEAR, OWN_SHEAR = 0.25, 0.04
SHARED_WAVES, OWN_WAVES = 0.08, 0.015
MIRRORED = 0.5
OWN_TURN = 0.1  # radians

LENGTH_STEP = 2048  # torch prepares its kernels anew for each length

Report = Callable[[float, float], None]  # the share done, and the recent loss
Loss = Callable[[Tensor], Tensor]  # of the step with that number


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


def train_network(
    inputs: Any,
    writers: Sequence[TrainingWriter],
    start: Arrays | None,
    device: torch.device,
    settings: MatcherSettings,
    report: Report,
) -> Arrays:
    """`inputs` has each sample's `training_lines`, or its track."""
    torch.manual_seed(settings.seed)
    on, random = TorchLayers(device, start), np.random.default_rng(settings.seed)
    drawn = draw_episodes(writers, settings.steps * settings.episodes, random, sessions=settings.kind == "ink")
    drawn = drawn.reshape(settings.steps, settings.episodes, EPISODE)
    if settings.kind == "scan":
        loss_at = _scan_loss(on, device, np.asarray(inputs), drawn)
    else:
        loss_at = _ink_loss(on, device, inputs, drawn, random)
    _optimise(on, device, loss_at, settings, report)
    return on.exported()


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


def _scan_loss(on: TorchLayers, device: torch.device, lines: Integers, drawn: Integers) -> Loss:
    """It never waits for a GPU, so a step can be recorded."""
    steps, episodes, _ = drawn.shape
    table, units, rows = (torch.as_tensor(array, device=device) for array in (lines, UNITS, drawn.reshape(steps, -1)))
    own = np.arange(episodes) * EPISODE
    impostors = np.array([own + REFERENCES, np.roll(own, 1)])
    pairs = torch.tensor(np.concatenate([pairs_within(episodes), impostors], axis=1), device=device)

    def loss_at(step: Tensor) -> Tensor:
        chosen = rows[step][0]
        batch = _distorted_lines(table[chosen, torch.randint_like(chosen, table.shape[1])] * units)
        columns = batch[..., :2], batch[..., 2:4], batch[..., 4], batch[..., 5:-1], batch[:, :KEYPOINTS, -1].long()
        described = scan_network.describe(on, *columns)
        costs = scan_network.learnt_costs(on, described.rows(on, pairs[0]), described.rows(on, pairs[1]))
        impostor_loss = softplus(-4 * (costs[-episodes:] / BOUNDARY_COST).log()).mean()
        return verification_loss(on, costs[:-episodes].view(episodes, -1), pair_weight=1) + 0.2 * impostor_loss

    return loss_at


def _distorted_lines(lines: Tensor) -> Tensor:
    """Mirror, shear and ripple each episode as one, then each signature a little on its own."""

    def noise(*shape: int, shared: bool) -> Tensor:
        values = torch.randn(len(lines) // EPISODE, 1 if shared else EPISODE, *shape, device=lines.device)
        return values.expand(-1, EPISODE, *shape).flatten(0, 1)

    identity = torch.eye(2, device=lines.device)
    mirror = identity * torch.where(torch.special.ndtr(noise(1, 2, shared=True)) >= MIRRORED, 1, -1)
    turn = OWN_TURN * noise(1, 1, shared=False) * (identity.flip(0).triu() - identity.flip(0).tril())
    warp = mirror @ (identity + SHARED_SHEAR * noise(2, 2, shared=True))
    warp = warp @ (identity + OWN_SHEAR * noise(2, 2, shared=False) + turn)
    points = (lines[..., :2] - lines[..., :2].mean(dim=1, keepdim=True)) @ warp
    size = points.square().sum(dim=2, keepdim=True).mean(dim=1, keepdim=True).sqrt()
    for shared, waves in ((True, SHARED_WAVES), (False, OWN_WAVES)):
        phases = 2 * points / size @ noise(2, 4, shared=shared) + 10 * noise(1, 4, shared=shared)
        points = points + waves * size * phases.sin() @ noise(4, 2, shared=shared)
    return torch.cat([points, lines[..., 2:4] @ warp, lines[..., 4:5], lines[..., 5:7] @ warp, lines[..., 7:]], dim=2)


def _ink_loss(
    on: TorchLayers, device: torch.device, tracks: Sequence[Track], drawn: Integers, random: np.random.Generator
) -> Loss:
    """The alignment is found without a gradient; the costs along it have one."""
    tables = [np.column_stack([track.points, track.down, track.pressure]) for track in tracks]
    pairs = pairs_within(drawn.shape[1]).T.tolist()

    def loss_at(step: Tensor) -> Tensor:
        batch = [distorted_ink([tables[row] for row in rows], EPISODE - FORGED, random) for rows in drawn[int(step)]]
        packed, parts = ink_network.packed_sequences([series for episode in batch for series in episode])
        packed = np.pad(packed, [(0, -len(packed) % LENGTH_STEP), (0, 0)])
        described = ink_network.describe(on, torch.as_tensor(packed, device=device))
        own = [np.asfortranarray(described.detach()[part].cpu().numpy()) for part in parts]
        paths = [np.add(ink_network.best_path(own[a], own[b]), [[parts[a].start], [parts[b].start]]) for a, b in pairs]
        pair = np.repeat(np.arange(len(pairs)), [path.shape[1] for path in paths])
        ours, theirs, owner = torch.as_tensor(np.vstack([np.hstack(paths), pair]), device=device)
        shortest = torch.tensor([(len(own[a]) * len(own[b])) ** 0.5 for a, b in pairs], device=device)
        costs = ink_network.path_costs(on, on.take(described, ours), on.take(described, theirs), owner, shortest)
        return verification_loss(on, costs.view(len(batch), -1) / 4, pair_weight=0.5)

    return loss_at


def _optimise(on: TorchLayers, device: torch.device, loss_at: Loss, settings: MatcherSettings, report: Report) -> None:
    """AdamW on a warm-up and a cosine."""
    steps, rate = settings.steps, settings.learning_rate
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

    take_step = replayed(step, device) if settings.kind == "scan" else step
    for taken in range(1, steps + 1):
        take_step()
        if device.type == "cpu" or taken % REPORT_STEPS == 0:
            report(taken / steps, float(recent))
