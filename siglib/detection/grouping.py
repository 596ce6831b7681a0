"""Gather the marks of upright handwriting into signatures."""

from dataclasses import dataclass

import cv2
import numpy as np

from siglib.detection.view import part, spread
from siglib.scan.components import connected_components
from siglib.signature import Box, Floats, Integers, Mask

MAX_MARKS = 800
WORD_GAP = 2.0  # in heights of the writing
MINOR = 0.3  # the ink of a dot, an accent or an underline, as a share of its signature's


@dataclass(frozen=True)
class Groups:
    edges: Integers  # (groups, 4): left, top, right, bottom
    ink: Floats  # pixels

    @property
    def sizes(self) -> Integers:
        return self.edges[:, 2:] - self.edges[:, :2]

    @property
    def gaps(self) -> Integers:
        """(2, groups, groups): across and down, negative where they overlap."""
        low, high = self.edges.T[:2], self.edges.T[2:]
        return np.asarray(np.maximum(low[:, None], low[..., None]) - np.minimum(high[:, None], high[..., None]))

    @property
    def is_list(self) -> bool:
        """Whether several of one height stand close above each other."""
        (across, down), height = self.gaps, self.sizes[:, 1]
        usual = np.median(height) if len(height) else 1
        crowded = ((across < 0) & (down < usual)).sum(axis=1) > 1
        return bool(np.count_nonzero(crowded & (np.abs(height / usual - 1) < 0.35)) >= 4)

    @property
    def boxes(self) -> list[Box]:
        return [(left, top, right - left, bottom - top) for left, top, right, bottom in self.edges.tolist()]

    def only(self, chosen: Mask | Integers) -> "Groups":
        return Groups(self.edges[chosen], self.ink[chosen])

    def joined(self, costs: Floats, limit: float = 1) -> "Groups":
        """Each goes to one larger group at most, so a stray between two names cannot tie them together."""
        rank = np.argsort(np.argsort(self.ink))
        costs = np.where(rank > rank[:, None], costs, np.inf)
        parent = np.where(costs.min(axis=1) <= limit, costs.argmin(axis=1), np.arange(len(costs)))
        while (parent != parent[parent]).any():
            parent = parent[parent]
        roots, owner = np.unique(parent, return_inverse=True)
        edges = self.edges[roots]
        np.minimum.at(edges[:, :2], owner, self.edges[:, :2])
        np.maximum.at(edges[:, 2:], owner, self.edges[:, 2:])
        return Groups(edges, np.bincount(owner, self.ink).astype(float))


def stroke_width(ink: Mask) -> float:
    rim = np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1])
    return 2.5 * int(np.count_nonzero(ink)) / max(int(rim), 1)


def roundness(ink: Mask) -> float:
    """0 for a straight line, and 1 for what spreads alike in all directions."""
    narrow, wide = np.linalg.eigvalsh(np.cov(np.nonzero(ink), bias=True))
    return float(narrow / max(wide, 1))


def without_corners(writing: Mask, ink: Mask) -> Mask:
    """Less the lone, plain strokes that hang on other ink, as the round corner of a box does on its sides."""
    _, clusters, boxes, _ = cv2.connectedComponentsWithStats(spread(writing, 6).view(np.uint8))
    hung = writing & spread(ink & ~writing, 1)
    kept = writing.copy()
    for cluster in np.flatnonzero(np.bincount(clusters[hung]) > 1):
        place = part(boxes[cluster])
        own = writing[place] & (clusters[place] == cluster)
        width, height = cv2.boundingRect(own.view(np.uint8))[2:]
        is_tail = roundness(own) < 0.004 and width > height > 6  # straight and aslant
        if not is_tail and own.sum() / stroke_width(own) < 1.3 * np.hypot(width, height):
            kept[place] &= ~own
    return kept


def group(writing: Mask, dividers: Mask, widest_gap: float) -> Groups:
    """`dividers` are print and rules. No words of one signature lie further apart than `widest_gap`."""
    components = connected_components(writing)
    groups = Groups(
        np.column_stack([components.left, components.top, components.right, components.bottom]),
        components.area.astype(float),
    )
    groups = groups.only(np.argsort(-components.area)[: min(MAX_MARKS, np.count_nonzero(components.area > 3))])
    if not len(groups.ink):
        return groups
    for limit in (0.05, 0.15, 0.3, 0.6, 1):
        count = 0
        while count != (count := len(groups.ink)):
            groups = groups.joined(_costs(groups, dividers, widest_gap, limit), limit)
    groups = groups.only(groups.ink > 0.12 * np.quantile(groups.ink, 0.3, weights=groups.ink, method="inverted_cdf"))
    return _rows_apart(groups, writing) if groups.is_list else _lines_joined(groups)


def _costs(groups: Groups, dividers: Mask, widest_gap: float, limit: float) -> Floats:
    """Of adding each row's group to each column's. Up to 1 is near enough."""
    (across, down), (width, height) = groups.gaps, groups.sizes.T
    lower, higher = np.minimum.outer(height, height), np.maximum.outer(height, height)
    small = groups.ink[:, None] / groups.ink
    reach = np.minimum(WORD_GAP * higher * np.clip(3 * np.sqrt(small), 0.2, 1), widest_gap)
    # Two flat words of one height may lie further apart, if together they are no longer than a signature.
    flat, both = width > 1.3 * height, np.add.outer(width, width)
    words = flat & flat[:, None] & (lower > 0.5 * higher) & (both + across < 5.5 * widest_gap)
    reach = np.maximum(reach, words * np.minimum(4 * higher, 0.65 * both))
    in_line = (-down > 0.4 * lower) | words & (down < 0) & (across > 0)
    beside = np.where(in_line, across.clip(0) / reach + 0.1 * (1 + down / lower), np.inf)
    for ours, theirs in np.argwhere((beside <= limit) & (across > 0.4 * higher) & (small <= 1)):
        pair = groups.edges[[ours, theirs]]
        between = dividers[pair[:, 1].max() : pair[:, 3].min(), pair[:, 2].min() + 2 : pair[:, 0].max() - 2]
        if between.any(axis=1).mean() > 0.8:
            beside[ours, theirs] = np.inf
    minor = (small < MINOR) | ((height[:, None] < 0.4 * height) & (small < 2 * MINOR))
    apart = np.hypot(across.clip(0), down.clip(0)) / np.minimum(
        np.maximum(0.6 * height, 0.15 * width) * np.clip(5 * np.sqrt(small), 0.3, 1), widest_gap / 2
    )
    return np.asarray(np.minimum(beside, np.where(minor, 0.2 + apart, np.inf)))


def _lines_joined(groups: Groups) -> Groups:
    """Outside a list, what nearly touches is one signature: two lines, or words on a slant."""
    height = groups.sizes[:, 1]
    return groups.joined(np.hypot(*groups.gaps.clip(0)) / np.maximum.outer(height, height), 0.22)


def _rows_apart(groups: Groups, writing: Mask) -> Groups:
    """Cut names that touch where the least ink joins them."""
    usual = np.median(groups.sizes[:, 1])
    edges, ink = [], []
    for left, top, right, bottom in groups.edges:
        inside = writing[top:bottom, left:right]
        rows = np.convolve(inside.sum(axis=1), np.ones(3), "same")
        cuts, names = [0], round(len(inside) / usual - 0.25)
        for name in range(1, names):
            start, stop = (round((name + side) * len(inside) / names) for side in (-0.3, 0.3))
            if rows[start:stop].min() < 0.25 * rows.mean():
                cuts.append(start + int(rows[start:stop].argmin()))
        for cut, piece in zip(cuts, np.split(inside, cuts[1:]), strict=True):
            x, y, width, height_here = cv2.boundingRect(piece.astype(np.uint8))
            edges.append([left + x, top + cut + y, left + x + width, top + cut + y + height_here])
            ink.append(piece.sum())
    return Groups(np.array(edges), np.array(ink, float)).only(np.array(ink) > 0)


def in_reading_order(boxes: list[Box]) -> list[Box]:
    lines: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box[1] + box[3] / 2):
        first = lines[-1][0] if lines else None
        if first and first[1] + first[3] - box[1] > 0.3 * min(first[3], box[3]):
            lines[-1].append(box)
        else:
            lines.append([box])
    return [box for line in lines for box in sorted(line)]
