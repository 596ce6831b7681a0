"""Marks that are too simple to be a signature."""

import numpy as np

from siglib.signature import Ink
from siglib.synthetic import on_paper

TURN = np.linspace(0, 2 * np.pi, 60)
MARKS = {
    "cross": [np.linspace([0, 0], [1, 1], 30), np.linspace([1, 0], [0, 1], 30)],
    "three crosses": [np.linspace([at, end], [at + 0.4, 0.4 - end], 10) for at in (0, 0.5, 1) for end in (0, 0.4)],
    "circle": [np.column_stack([np.cos(TURN), np.sin(TURN)]) / 2],
    "tick": [np.vstack([np.linspace([0, 0.6], [0.3, 1], 20), np.linspace([0.31, 1], [1, 0], 40)])],
    "triangle": [
        np.vstack([np.linspace(a, b, 20) for a, b in (([0, 1], [0.5, 0]), ([0.5, 0], [1, 1]), ([1, 1], [0, 1]))])
    ],
}


def mark(kind, shape, attempt):
    random = np.random.default_rng(attempt)
    strokes = [stroke @ (np.eye(2) + random.normal(0, 0.06, (2, 2))) for stroke in MARKS[shape]]
    x, y = 250 * np.vstack(strokes).T + 3 * np.sin(TURN * random.uniform(0.5, 1.5, (2, 1)))
    ink = Ink(x, y, np.arange(60) / 80, np.repeat(range(len(strokes)), 60 // len(strokes)), pointer="pen")
    return ink if kind == "ink" else on_paper(ink, seed=attempt)
