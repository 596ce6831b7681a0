"""Boxes on a picture: x, y, width and height in its pixels."""

from collections.abc import Sequence

import cv2
import numpy as np

from siglib.signature import Box, Mask


def box_of(mask: Mask) -> Box:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return x, y, width, height


def part(box: Box) -> tuple[slice, slice]:
    return np.s_[box[1] : box[1] + box[3], box[0] : box[0] + box[2]]


def diagonal(box: Box) -> float:
    return float(np.hypot(box[2], box[3]))


def widened(box: Sequence[float], margin: float, shape: tuple[int, ...], zoom: float = 1) -> Box:
    """`box` times `zoom`, with a margin, within a picture of `shape`."""
    left, top = (max(0, round(edge * zoom - margin)) for edge in box[:2])
    right, bottom = (min(shape[1 - axis], round((box[axis] + box[axis + 2]) * zoom + margin)) for axis in (0, 1))
    return left, top, max(right - left, 0), max(bottom - top, 0)


def union(boxes: Sequence[Box]) -> Box:
    left, top = (min(box[axis] for box in boxes) for axis in (0, 1))
    right, bottom = (max(box[axis] + box[axis + 2] for box in boxes) for axis in (0, 1))
    return left, top, right - left, bottom - top


def moved(box: Box, right: int, down: int) -> Box:
    return box[0] + right, box[1] + down, box[2], box[3]


def shared(box: Box, other: Box) -> float:
    """The share of `box` that lies in `other`."""
    width, height = (min(box[i] + box[i + 2], other[i] + other[i + 2]) - max(box[i], other[i]) for i in (0, 1))
    return max(width, 0) * max(height, 0) / max(box[2] * box[3], 1)


def intersection_over_union(box: Box, other: Box) -> float:
    both = shared(box, other) * box[2] * box[3]
    return both / max(box[2] * box[3] + other[2] * other[3] - both, 1)


def turned_box(box: Box, shape: tuple[int, ...], turns: int) -> Box:
    """Where `box` lies after np.rot90(picture of `shape`, turns)."""
    (x, y, width, height), (rows, columns) = box, shape[:2]
    for _ in range(turns % 4):
        x, y, width, height, rows, columns = y, columns - x - width, height, width, columns, rows
    return x, y, width, height


def reading_order(boxes: Sequence[Box]) -> list[int]:
    """Their indices, line by line and from the left."""
    lines: list[list[int]] = []
    for index in sorted(range(len(boxes)), key=lambda index: boxes[index][1] + boxes[index][3] / 2):
        box, first = boxes[index], boxes[lines[-1][0]] if lines else None
        if first and first[1] + first[3] - box[1] > 0.5 * min(first[3], box[3]):
            lines[-1].append(index)
        else:
            lines.append([index])
    return [index for line in lines for index in sorted(line, key=boxes.__getitem__)]
