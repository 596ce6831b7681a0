"""What a run says of the split that its dataset came with."""

from siglib.core.wording import counted
from siglib.dataset import Dataset


def split_notes(dataset: Dataset, *, followed: bool, needs: str, by_writer: bool) -> list[str]:
    """`needs` is what the method asks of a split. With `by_writer`, it tests on writers that it never saw."""
    if not any(sample.split for sample in dataset.samples):
        return []
    if not followed:
        return [f"The dataset's own split was not followed, since that takes {needs}. The run made its own."]
    said = "The test follows the dataset's own split."
    both = dataset.writers_by_split["test"] & {one.writer for one in dataset.samples if one.split != "test"}
    if by_writer and both:
        said += f" On both sides of it, and so never trained on: {counted(len(both), 'writer')}."
    return [said]
