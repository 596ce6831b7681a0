"""The centre line of the writing, and a description of the shape around points along it."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np
import skimage

from siglib.signature import Floats, Mask

ORIENTATIONS = 8
GRID = 5  # a descriptor covers GRID x GRID cells
CELL = 0.12  # side of a cell, in deviations of the ink's position
LANDMARKS = 260  # roughly how many points are described
STRETCH = 0.25  # 0 keeps the aspect ratio; 1 would scale each axis by its own deviation


@dataclass(frozen=True)
class CentreLine:
    """Centred and scaled by its own moments, which leaves no trace of pen, paper, margins or resolution."""

    points: Floats  # (pixels, 2)
    angles: Floats  # of the line at each point, 0 to pi
    lengths: Floats  # how much line each point stands for
    scale: Floats  # pixels per unit along x and y


def centre_line(mask: Mask) -> CentreLine:
    skeleton = skimage.morphology.skeletonize(np.pad(mask, 6))
    rows, columns = np.nonzero(skeleton)
    line = cv2.GaussianBlur(skeleton.astype(np.float32), (0, 0), 1.5)
    dx, dy = cv2.Sobel(line, -1, 1, 0), cv2.Sobel(line, -1, 0, 1)
    # The structure tensor's main axis lies across the line.
    sine, cosine = (cv2.GaussianBlur(part, (0, 0), 1.5)[rows, columns] for part in (2 * dx * dy, dx * dx - dy * dy))
    across = np.arctan2(sine, cosine) / 2
    direction = np.column_stack([-np.sin(across), np.cos(across)])
    lengths = 1 / np.abs(direction).max(axis=1)

    points = np.column_stack([columns, rows]).astype(float)
    points -= np.average(points, axis=0, weights=lengths)
    deviation = np.sqrt(np.average(points**2, axis=0, weights=lengths) + 1)
    size = np.sqrt(deviation.prod())
    scale = deviation**STRETCH * size ** (1 - STRETCH)
    angles = np.arctan2(*(direction / scale).T[::-1]) % np.pi
    return CentreLine(points / scale, angles, lengths / size, scale)


def landmarks(line: CentreLine) -> Floats:
    """Points spread evenly along the line: the centre of its part in each square of a grid."""
    squares = np.floor(line.points * (LANDMARKS / line.lengths.sum()))
    _, square, counts = np.unique(squares[:, 0] + 1j * squares[:, 1], return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(square, axis) / counts for axis in line.points.T]).astype(np.float32)


def describe(line: CentreLine, places: Floats) -> Floats:
    """(places, 200) unit vectors: how much line runs each way in each cell around each place.

    Histograms of orientation as in SIFT (Lowe, 2004), with the square root of Arandjelović and Zisserman (2012).
    """
    pixel = CELL / 2
    origin = line.points.min(axis=0) - (GRID + 1) * pixel
    position = np.column_stack([(line.points - origin) / pixel, line.angles / np.pi * ORIENTATIONS])
    width, height = position[:, :2].max(axis=0).astype(int) + GRID + 3
    lower = position.astype(int)
    shares = (1 - (position - lower), position - lower)
    histogram = np.zeros(height * width * ORIENTATIONS)
    for right, down, turn in itertools.product((0, 1), repeat=3):
        cell = (lower[:, 1] + down) * width + lower[:, 0] + right
        weight = line.lengths * shares[right][:, 0] * shares[down][:, 1] * shares[turn][:, 2]
        histogram += np.bincount(cell * ORIENTATIONS + (lower[:, 2] + turn) % ORIENTATIONS, weight, len(histogram))
    maps = cv2.GaussianBlur(histogram.reshape(height, width, ORIENTATIONS).astype(np.float32), (0, 0), 1)

    offsets = np.array(list(itertools.product(range(1 - GRID, GRID, 2), repeat=2)))
    around = (((places - origin) / pixel)[:, None] + offsets).astype(np.float32)
    halves = np.split(maps, ORIENTATIONS // 4, axis=2)  # remap takes four channels at most
    sampled = np.concatenate([cv2.remap(half, around[..., 0], around[..., 1], cv2.INTER_LINEAR) for half in halves], 2)
    descriptors = np.sqrt(sampled.reshape(len(places), -1))
    return np.asarray(descriptors / np.linalg.norm(descriptors, axis=1, keepdims=True).clip(1e-6))
