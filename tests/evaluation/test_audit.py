import numpy as np
import pytest

from siglib.dataset import Dataset, Sample
from siglib.evaluation.audit import audit
from siglib.signature import Scan
from training.material.public_sets import CEDAR, open_set


def papers(grey_of, width_of=lambda *_: 50, writers=12):
    random = np.random.default_rng(0)

    def sample(writer, label, number):
        pixels = np.full((20, width_of(random, writer, label)), grey_of(random, writer, label), np.uint8)
        return Sample(str(writer), label, "", "scan", f"{writer}{label}{number}", lambda: Scan(pixels))

    labels = ("genuine", "forged")
    return Dataset("", tuple(sample(w, label, n) for w in range(writers) for label in labels for n in range(10)))


def any_grey(random, writer, label):
    return random.integers(200, 255)


@pytest.mark.parametrize(
    ("dataset", "leaking"),
    [
        (papers(any_grey), []),
        (papers(lambda _, writer, label: 200 + 4 * writer), []),
        (
            papers(lambda random, _, label: 230 if label == "forged" else random.choice([210, 250])),
            ["Paper brightness"],
        ),
        (
            papers(any_grey, lambda random, _, label: random.integers(50, 70) + 18 * (label == "forged")),
            ["Image width"],
        ),
    ],
    ids=["chance", "a scanner for each writer", "forgeries between two scanners", "larger forgeries"],
)
def test_a_cue_is_flagged_only_if_it_tells_the_label(dataset, leaking):
    cues = audit(dataset)
    assert len(cues) == 4
    assert [cue.name.partition(" (")[0] for cue in cues if cue.leaks or cue.hints] == leaking


def test_too_few_writers_get_no_figure():
    assert audit(papers(any_grey, writers=3)) == []


def test_cedar_gives_its_labels_away_by_its_paper(public):
    with open_set(CEDAR, range(1, 7)) as dataset:
        worst = audit(dataset)[0]
    assert worst.leaks
    assert worst.name.startswith("Paper")
    assert worst.accuracy > 0.95
