"""Train the scan matcher's network, on centre lines as they are and as another pen and scanner would leave them."""

import zlib
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from siglib.core.arrays import Arrays
from siglib.methods.context import FeatureSet
from siglib.methods.matchers.episodes import (
    BOUNDARY_COST,
    EPISODE,
    REFERENCES,
    Report,
    TrainingWriter,
    draw_episodes,
    optimise,
    pairs_within,
    verification_loss,
)
from siglib.methods.matchers.settings import Hyperparameters
from siglib.nn.torch_layers import TorchLayers
from siglib.scan.cleaning import clean
from siglib.scan.network import Keypoints, describe, learnt_costs
from siglib.scan.thinning import STROKE_FEATURES, CentreLine
from siglib.shape.line import KEYPOINTS, farthest_point_sample
from siglib.signature import Floats, Integers, Scan, Signature

# Of the distortions that an episode shares, which make a new writer, and of each signature's own.
SHARED_SHEAR, OWN_SHEAR = 0.25, 0.04
SHARED_WAVES, OWN_WAVES = 0.08, 0.015
MIRRORED = 0.5
OWN_TURN = 0.1  # radians

POINTS = 1024  # a longer line is thinned out, and a shorter one repeats points that stand for no length
PENS = 2
# The steps of the columns: position, direction, length, stroke features, and in the first rows the keypoints.
UNITS = np.array([1 / 32] * 2 + [1 / 512] * (3 + STROKE_FEATURES) + [1], np.float32)


def training_lines(darkness: Floats) -> Integers:
    """(PENS, POINTS, columns), in UNITS."""
    random = np.random.default_rng(zlib.crc32(darkness.tobytes()))
    pens = [darkness, *(_other_pen(darkness, random) for _ in range(PENS - 1))]
    return np.asarray(np.rint([_rows(pen) / UNITS for pen in pens]), np.int16)


def _lines_of(signature: Signature) -> Integers:
    assert isinstance(signature, Scan)
    return training_lines(clean(signature.pixels).ink).ravel()


LINES = FeatureSet("scan-lines-1", _lines_of, np.int16)


def _rows(darkness: Floats) -> Floats:
    centre = CentreLine(darkness, darkness > 0.3)
    line, stroke_features = centre.line, centre.stroke_features()
    count = min(len(stroke_features), POINTS)
    kept = np.linspace(0, len(stroke_features) - 1, count).astype(int)
    # In order of place, not of the picture's rows, so that thinning out takes as much from every stroke.
    order = np.lexsort((*line.points.T, *(line.points.T // 8)))[kept]
    lengths = line.lengths * len(stroke_features) / count
    rows = np.column_stack([line.points, line.directions, lengths, stroke_features])[order]
    indices = farthest_point_sample(rows[:, :2])
    rows = np.column_stack([np.resize(rows, (POINTS, rows.shape[1])), np.resize(indices, POINTS)])
    rows[count:, 4] = 0
    return rows


def _other_pen(darkness: Floats, random: np.random.Generator) -> Floats:
    """Up to four pixels wider, at down to 0.4 of the resolution, with another response to grey."""
    side = int(random.choice([1, 3, 3, 5]))
    wider = cv2.dilate(darkness, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))
    mixed, zoom = np.maximum(darkness, wider * random.uniform(0.6, 1)), random.uniform(0.4, 1)
    coarse = cv2.resize(mixed, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    back = cv2.resize(coarse, darkness.shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0)
    return np.asarray((back / np.percentile(back[back > 0.3 * back.max()], 75)) ** random.uniform(0.7, 1.3), np.float32)


def train_scan_network(
    lines: Integers,
    writers: Sequence[TrainingWriter],
    start: Arrays | None,
    device: torch.device,
    hyper: Hyperparameters,
    report: Report,
) -> Arrays:
    """`lines` holds `training_lines` of each signature."""
    steps, episodes = hyper.steps, hyper.episodes
    torch.manual_seed(hyper.seed)
    on = TorchLayers(device, start)
    table, units = (torch.as_tensor(array, device=device) for array in (lines, UNITS))
    drawn = draw_episodes(writers, steps * episodes, np.random.default_rng(hyper.seed), sessions=False)
    rows = torch.tensor(drawn.reshape(steps, -1), device=device)
    own = np.arange(episodes) * EPISODE
    impostors = np.array([own + REFERENCES, np.roll(own, 1)])
    pairs = torch.tensor(np.concatenate([pairs_within(episodes), impostors], axis=1), device=device)

    def loss_at(step: Tensor) -> Tensor:
        chosen = rows[step][0]
        described = describe_rows(on, _distorted(table[chosen, torch.randint_like(chosen, table.shape[1])] * units))
        costs = learnt_costs(on, described.rows(on, pairs[0]), described.rows(on, pairs[1]))
        impostor_loss = softplus(-4 * (costs[-episodes:] / BOUNDARY_COST).log()).mean()
        return verification_loss(on, costs[:-episodes].view(episodes, -1), pair_weight=1) + 0.2 * impostor_loss

    optimise(on, device, loss_at, hyper, report, recordable=True)
    return on.exported()


def describe_rows(on: TorchLayers, lines: Tensor) -> Keypoints:
    indices = lines[:, :KEYPOINTS, -1].long()
    return describe(on, lines[..., :2], lines[..., 2:4], lines[..., 4], lines[..., 5:-1], indices)


def _distorted(lines: Tensor) -> Tensor:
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
