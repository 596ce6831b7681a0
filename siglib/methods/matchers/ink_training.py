"""Train the ink matcher's network through the alignment."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from siglib.core.arrays import Arrays
from siglib.ink.features import movement_channels
from siglib.ink.network import best_path, describe, packed_sequences, path_costs
from siglib.ink.resampling import RATE, Track
from siglib.methods.matchers.episodes import (
    EPISODE,
    FORGED,
    Report,
    TrainingWriter,
    draw_episodes,
    optimise,
    pairs_within,
    verification_loss,
)
from siglib.methods.matchers.settings import Hyperparameters
from siglib.nn.torch_layers import TorchLayers
from siglib.signature import Floats, Integers

SAMPLES = (30, 900)  # fewest and most in a distorted signature
BACKWARDS, WITH_PRESSURE = 0.3, 0.5  # shares of episodes
IMITATED = 0.15  # share of forgeries that are made from a genuine signature
LENGTH_STEP = 2048  # torch prepares its kernels anew for each length


def train_ink_network(
    tracks: Sequence[Track],
    writers: Sequence[TrainingWriter],
    start: Arrays | None,
    device: torch.device,
    hyper: Hyperparameters,
    report: Report,
) -> Arrays:
    steps, episodes = hyper.steps, hyper.episodes
    torch.manual_seed(hyper.seed)
    on, random = TorchLayers(device, start), np.random.default_rng(hyper.seed)
    tables = [np.column_stack([track.points, track.down, track.pressure]) for track in tracks]
    drawn = draw_episodes(writers, steps * episodes, random, sessions=True).reshape(steps, episodes, EPISODE)
    pairs = pairs_within(episodes).T.tolist()

    def loss_at(step: Tensor) -> Tensor:
        packed, parts = packed_sequences([one for rows in drawn[int(step)] for one in _episode(tables, rows, random)])
        packed = np.pad(packed, [(0, -len(packed) % LENGTH_STEP), (0, 0)])
        descriptors = describe(on, torch.as_tensor(packed, device=device))
        # The path is found without a gradient; the costs along it have one.
        seen = [np.asfortranarray(descriptors.detach()[part].cpu().numpy()) for part in parts]
        paths = [np.add(best_path(seen[a], seen[b]), [[parts[a].start], [parts[b].start]]) for a, b in pairs]
        pair = np.repeat(np.arange(len(pairs)), [path.shape[1] for path in paths])
        ours, theirs, owner = torch.as_tensor(np.vstack([np.hstack(paths), pair]), device=device)
        shortest = torch.tensor([(len(seen[a]) * len(seen[b])) ** 0.5 for a, b in pairs], device=device)
        costs = path_costs(on, on.take(descriptors, ours), on.take(descriptors, theirs), owner, shortest)
        return verification_loss(on, costs.view(episodes, -1) / 4, pair_weight=0.5)

    optimise(on, device, loss_at, hyper, report, recordable=False)
    return on.exported()


def _episode(tables: Sequence[Floats], rows: Integers, random: np.random.Generator) -> list[Floats]:
    """All turned, sheared, sped up and perhaps played backwards alike, which makes a new writer."""
    chosen = [tables[row] for row in rows]
    for position in range(EPISODE - FORGED, EPISODE):
        if random.random() < IMITATED:
            chosen[position] = _imitated(chosen[random.integers(EPISODE - FORGED)], random)
    angle, tempo = random.uniform(0, 2 * np.pi), random.lognormal(0, 0.15)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    warp = turn @ (np.diag(random.choice([-1, 1], 2)) + random.normal(0, 0.15, (2, 2)))
    backwards, with_pressure = random.random(2) < (BACKWARDS, WITH_PRESSURE)
    series = []
    for table in chosen:
        table = _at(table[::-1] if backwards else table, np.linspace(0, 1, _samples(len(table) * tempo)))
        track = Track(table[:, :2] @ warp, table[:, 2] > 0.5, len(table) / RATE, table[:, 3])
        series.append(movement_channels(track, with_pressure=with_pressure))
    return series


def _imitated(table: Floats, random: np.random.Generator) -> Floats:
    """Slower, with another rhythm and pressure, and a little off the line."""
    count = _samples(len(table) * random.uniform(0.95, 1.5))

    def drift(columns: int, period: int) -> Floats:
        knots = random.normal(size=(max(2, count // period), columns))
        return np.asarray(cv2.resize(knots, (columns, count), interpolation=cv2.INTER_CUBIC))

    clock = np.cumsum(np.exp(random.uniform(0.2, 0.5) * drift(1, 12)))
    imitation = _at(table, (clock - clock[0]) / np.ptp(clock))
    imitation[:, :2] += drift(2, 20) * random.uniform(0.03, 0.09)
    imitation[:, 3:] *= np.exp(0.3 * drift(1, 30))
    return imitation


def _samples(wanted: float) -> int:
    return int(min(max(wanted, SAMPLES[0]), SAMPLES[1]))


def _at(table: Floats, shares: Floats) -> Floats:
    position = shares * (len(table) - 1.001)
    before, further = position.astype(int), (position % 1)[:, None]
    return np.asarray(table[before] * (1 - further) + table[before + 1] * further)
