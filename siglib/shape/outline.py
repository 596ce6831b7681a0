"""Compare two lines by the directions in which they run. Nothing in it is learnt."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from siglib.nn.layers import NUMPY
from siglib.shape.line import Line, farthest_point_sample, normalise_pose
from siglib.shape.registration import RESIDUAL_PENALTY, descriptor_distance, register_both_ways
from siglib.signature import Floats, Integers

ORIENTATIONS = 8
GRID = 5  # a histogram covers GRID x GRID cells
CELL = 0.12  # side of a cell, in deviations of the ink's position


@dataclass(frozen=True)
class Outline:
    keypoint_indices: Integers  # into the line's points
    positions: Floats  # (keypoints, 2), posed
    histograms: Floats  # (keypoints, 200)


def outline_of(line: Line) -> Outline:
    (points,), (posing,) = normalise_pose(NUMPY, line.points[None], line.lengths[None])
    indices = farthest_point_sample(line.points)
    angles = np.arctan2(*(line.directions @ posing).T[::-1]) % np.pi
    positions = points[indices].astype(np.float32)
    return Outline(indices, positions, _histograms(points, angles, line.lengths, positions))


def outline_cost(first: Outline, second: Outline) -> float:
    """How much the lines differ once registered."""
    descriptors = first.histograms[None], second.histograms[None]
    registrations = register_both_ways(NUMPY, (first.positions[None], second.positions[None]), descriptors)
    costs = [
        descriptor_distance(NUMPY, registration, *way) + RESIDUAL_PENALTY * registration.residuals
        for registration, way in zip(registrations, (descriptors, descriptors[::-1]), strict=True)
    ]
    return max(float(np.mean(costs)), 0) + 1e-3


def _histograms(points: Floats, angles: Floats, lengths: Floats, positions: Floats) -> Floats:
    """(positions, 200) unit vectors: how much line runs each way in each cell around each place.

    Histograms of orientation as in SIFT (Lowe, 2004), with the square root of Arandjelović and Zisserman (2012).
    """
    pixel = CELL / 2
    origin = (np.floor(points.min(axis=0) / pixel) - GRID - 1) * pixel  # on one grid, whichever way up the line is
    position = np.column_stack([(points - origin) / pixel, angles / np.pi * ORIENTATIONS])
    width, height = position[:, :2].max(axis=0).astype(int) + GRID + 3
    lower = position.astype(int)
    shares = (1 - (position - lower), position - lower)
    histogram = np.zeros(height * width * ORIENTATIONS)
    for right, down, turn in itertools.product((0, 1), repeat=3):
        cell = (lower[:, 1] + down) * width + lower[:, 0] + right
        weight = lengths * shares[right][:, 0] * shares[down][:, 1] * shares[turn][:, 2]
        histogram += np.bincount(cell * ORIENTATIONS + (lower[:, 2] + turn) % ORIENTATIONS, weight, len(histogram))
    maps = cv2.GaussianBlur(histogram.reshape(height, width, ORIENTATIONS).astype(np.float32), (0, 0), 1)

    offsets = np.array(list(itertools.product(range(1 - GRID, GRID, 2), repeat=2)))
    around = (((positions - origin) / pixel)[:, None] + offsets).astype(np.float32)
    halves = np.split(maps, ORIENTATIONS // 4, axis=2)  # remap takes four channels at most
    sampled = np.concatenate([cv2.remap(half, around[..., 0], around[..., 1], cv2.INTER_LINEAR) for half in halves], 2)
    descriptors = np.sqrt(sampled.reshape(len(positions), -1))
    return np.asarray(descriptors / np.linalg.norm(descriptors, axis=1, keepdims=True).clip(1e-6))
