"""Parts of a `Result` that the methods share: rows for their charts, and the note on a dataset's own split."""

import numpy as np

from siglib.core.tables import Row
from siglib.core.wording import counted
from siglib.dataset import Dataset
from siglib.evaluation.metrics import error_curve
from siglib.signature import Floats

MAX_POINTS = 400


def principal_components(points: Floats) -> list[list[float]]:
    """Each point's x and y along the first two principal axes."""
    left, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    # Padded, since there may be only one axis.
    projected: list[list[float]] = np.pad(left * lengths, [(0, 0), (0, 1)])[:, :2].round(4).tolist()
    return projected


def error_rows(genuine: Floats, forged: Floats) -> list[Row]:
    accepted, rejected = error_curve(genuine, forged)
    kept = np.unique(np.linspace(0, len(accepted) - 1, MAX_POINTS).round().astype(int))
    return [{"forgeries_accepted": float(accepted[at]), "genuine_rejected": float(rejected[at])} for at in kept]


def split_notes(dataset: Dataset, *, followed: bool, needs: str, by_writer: bool) -> list[str]:
    """`needs` is what the method asks of a split. With `by_writer`, it tests on writers that it never saw."""
    if not any(sample.split for sample in dataset.samples):
        return []
    if not followed:
        return [f"The dataset's own split was not followed, since that takes {needs}. The run made its own."]
    note = "The test follows the dataset's own split."
    both = dataset.writers_by_split["test"] & {one.writer for one in dataset.samples if one.split != "test"}
    if by_writer and both:
        note += f" On both sides of it, and so never trained on: {counted(len(both), 'writer')}."
    return [note]
