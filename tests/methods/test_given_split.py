from dataclasses import replace

import pytest

from siglib.dataset import Dataset
from siglib.methods import method_named
from siglib.methods.context import RunContext
from siglib.methods.matchers.settings import InkMatcherSettings
from siglib.methods.signet.settings import SigNetSettings
from siglib.synthetic import demo_dataset
from tests.support.lab import assert_units

QUICK_SEARCH = {"population": 4, "generations": 1, "references": 2}
FOLLOWED, NOT_FOLLOWED = "follows the dataset's own split", "own split was not followed"


def with_split(kind, writers, is_test, labels=("genuine", "forged")):
    """`is_test` takes a writer's number, and a signature's among theirs of its label."""
    demo = demo_dataset(kind)
    samples = [
        replace(sample, split="test" if is_test(number, at) else "train")
        for number, writer in enumerate(demo.writers[:writers])
        for label in labels
        for at, sample in enumerate(demo.of(writer, label)[:5])
    ]
    return Dataset("Split", tuple(samples), synthetic=True)


def first_four_partly(writer, at):
    return writer < 2 or (writer < 4 and at > 2)


def run(name, dataset, **changes):
    method = method_named(name)
    result = method.train(dataset, method.settings.build(changes), RunContext())
    assert_units(name, result.metrics)
    return result, {one.sample for one in result.predictions}, " ".join(result.notes)


def test_networks_test_the_splits_writers_and_never_train_on_one_who_is_on_both_sides():
    dataset = with_split("ink", 12, first_four_partly)
    tested = set(dataset.writers[:4])
    training, validation, test = ({own[0].writer for own in part} for part in SigNetSettings().split(dataset))
    assert (test, training | validation) == (tested, set(dataset.writers[4:]))
    split = InkMatcherSettings(action="retrain", weights="scratch", references=2, test_writers=3).split(dataset)
    assert (split.is_given, len(tested & set(split.test.writers))) == (True, 3)
    assert {*split.training.writers, *split.calibrating.writers} == set(dataset.writers[4:])


def test_a_split_by_signature_cannot_test_unseen_writers_and_the_run_says_so():
    dataset = with_split("ink", 4, lambda _, at: at > 2)
    assert SigNetSettings().given_writers(dataset) is None
    result, _, notes = run("ga-svm", dataset, folds=2, **QUICK_SEARCH)
    assert NOT_FOLLOWED in notes
    assert len({(one.sample.writer, one.fold) for one in result.predictions}) == 4


def test_ga_svm_tests_the_splits_writers():
    dataset = with_split("ink", 12, lambda writer, at: writer < 7 or (writer == 7 and at > 2))
    result, tested, notes = run("ga-svm", dataset, **QUICK_SEARCH)
    assert {sample.writer for sample in tested} == set(dataset.writers[:8])
    assert FOLLOWED in notes
    assert "never trained on: 1 writer" in notes
    assert result.trained


@pytest.mark.parametrize(
    ("name", "kind", "changes"),
    [
        ("ga-svm", "ink", {"protocol": "pooled", **QUICK_SEARCH}),
        ("ga-svm", "ink", {"protocol": "per-writer", **QUICK_SEARCH}),
        ("hierarchy", "scan", {"clusters": 2}),
    ],
)
def test_a_split_by_signature_is_followed_among_known_writers(name, kind, changes):
    dataset = with_split(kind, 3, lambda _, at: at > 2, ("genuine", "forged") if kind == "ink" else ("genuine",))
    _, tested, notes = run(name, dataset, **changes)
    assert tested == {sample for sample in dataset.samples if sample.split == "test"}
    assert FOLLOWED in notes


def test_the_hierarchy_cannot_follow_a_split_by_writer_and_says_so():
    dataset = with_split("scan", 3, lambda writer, _: writer == 0, ("genuine",))
    assert NOT_FOLLOWED in run("hierarchy", dataset, clusters=2, folds=2)[2]
