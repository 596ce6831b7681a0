from dataclasses import replace
from functools import partial
from itertools import combinations, product

import cv2
import numpy as np
import pytest
import torch
from safetensors.numpy import load, save

import siglib
from siglib.errors import InputError
from siglib.methods.context import RunContext
from siglib.methods.signet import METHOD, experiment, train
from siglib.methods.signet.data import Pictures, load_pictures
from siglib.methods.signet.evaluate import Pairs
from siglib.methods.signet.model import LocalNorm, SigNet
from siglib.methods.signet.settings import ARMS, SigNetSettings
from siglib.methods.singan.settings import SinGanSettings
from siglib.methods.singan.train import ScaleTrainer
from siglib.synthetic import demo_dataset
from siglib.verification.trained import FeatureModel
from tests.support.lab import QUICK
from tests.support.samples import genuine, references, signatures

DEMO = demo_dataset("scan")
SMALL = SigNetSettings.build(QUICK["signet"])


@pytest.fixture(scope="module")
def context_in(tmp_path_factory):
    """Contexts share their canvases."""
    return partial(RunContext, tmp_path_factory.mktemp("features"))


def test_writers_are_split_and_impossible_splits_are_refused():
    training, validation, test = ({one.writer for own in part for one in own} for part in SigNetSettings().split(DEMO))
    assert [len(training), len(validation), len(test), len(training | validation | test)] == [12, 2, 6, 20]
    assert test == set(DEMO.writers[-6:])
    for changes, cause in (
        ({"test_writers": 19}, "needs 22 writers"),
        ({"per_writer": 2}, "at least 3"),
        ({"augmentation": "saved"}, "Save some"),
    ):
        with pytest.raises(InputError, match=cause):
            SigNetSettings.build(changes).check(DEMO)


def test_the_batchs_loss_is_that_of_its_pairs_one_by_one():
    embeddings = torch.randn(2, 5, 4, generator=torch.Generator().manual_seed(0)) / 4
    rows = torch.tensor([[0, 1, 0, 2, 3], [4, 5, 6, 7, 8]])  # the first writer's third repeats their first
    loss, impostors = train.batch_loss(embeddings, rows, 3, SMALL)
    alike = [(w, a, b) for w in (0, 1) for a, b in combinations(range(3), 2) if rows[w, a] != rows[w, b]]
    near = np.mean([torch.dist(embeddings[w, a], embeddings[w, b]) ** 2 for w, a, b in alike])

    def far(pairs):
        return np.mean([max(0, 1 - torch.dist(first, second)) ** 2 for first, second in pairs])

    assert loss == pytest.approx((near + far(pair for own in embeddings for pair in product(own[:3], own[3:]))) / 2)
    assert impostors == pytest.approx(far(product(embeddings[0, :3], embeddings[1, :3])))


def test_the_local_norm_is_torchs():
    features = 50 * torch.randn(2, 9, 4, 4, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(LocalNorm(9)(features), torch.nn.LocalResponseNorm(5, k=2)(features), atol=1e-4)


@pytest.mark.parametrize(
    ("local_norm", "positions"), [(False, [0, 1, 4, 5, 9, 10, 12, 13, 18, 21]), (True, [0, 2, 4, 6, 9, 11, 16, 19])]
)
def test_layers_keep_the_positions_that_stored_models_name_them_by(local_norm, positions):
    assert sorted({int(name.split(".")[0]) for name in SigNet(0.1, local_norm=local_norm).state_dict()}) == positions


def test_both_kinds_of_pair_weigh_the_same():
    samples = [*DEMO.samples[:2], *DEMO.of(DEMO.writers[0], "forged")[:3]]
    pairs = Pairs.of(Pictures(samples, np.empty(0)), np.array([[0.0], [1], [3], [4], [-0.5]]))
    assert (pairs.alike.sum(), len(pairs.alike), pairs.best_threshold()) == (1, 7, 1)
    assert [pairs.accuracy(limit) for limit in (0, 1, 9)] == pytest.approx([0.5, (1 + 5 / 6) / 2, 0.5])


def test_a_resized_copy_is_left_out():
    first, second = DEMO.samples[:2]
    resized = siglib.Scan(cv2.resize(first.load().pixels, None, fx=1.3, fy=1.3))
    (kept,), copies = load_pictures(
        [[[first, replace(first, digest="copy", load=lambda: resized), second]]], RunContext(), 1
    )
    assert (kept.samples, copies, len(kept.canvases)) == ([first, second], 1, 2)


def test_a_run_learns_resumes_exactly_and_serves_on_verify(context_in, tmp_path, monkeypatch):
    settings, step, steps = (
        SMALL.model_copy(update={"steps": 45, "dropout": 0.2, "jitter": 0}),
        train.Trainer.step,
        [],
    )
    whole = METHOD.train(DEMO, settings, context_in())
    history = whole.tables["history"]
    assert history[-1]["training_loss"] < history[0]["training_loss"] / 2

    def stopped_once(trainer, number):
        steps.append(number)
        if len(steps) == 33:
            raise KeyboardInterrupt
        step(trainer, number)

    monkeypatch.setattr(train.Trainer, "step", stopped_once)
    with pytest.raises(KeyboardInterrupt):
        METHOD.train(DEMO, settings, context_in(tmp_path))
    resumed = METHOD.train(DEMO, settings, context_in(tmp_path))
    assert (steps[33], resumed.metrics, resumed.tables) == (30, whole.metrics, whole.tables)
    assert not list(tmp_path.iterdir())
    assert {one.sample.writer for one in whole.predictions} == set(DEMO.writers[-3:])

    model = FeatureModel(
        "test",
        METHOD.load(load(save({key: np.array(one, order="C") for key, one in whole.model.items()}))),
        whole.trained,
    )
    worst = whole.tables["worst"][0]
    first, second = (model.matcher.prepare(one.load()) for one in DEMO.samples if one.digest in worst.values())
    assert np.linalg.norm(first - second) == pytest.approx(worst["distance"], rel=1e-3)
    verdict = siglib.Verifier(signatures(references("scan", count=2)), model).verify(genuine("scan").signature)
    assert verdict.error_rates[0].writers == 6


def test_saved_images_are_trained_on_only_beside_their_source(context_in, monkeypatch):
    ours, tested = DEMO.samples[0], DEMO.of(DEMO.writers[-1], "genuine")[0]
    made = tuple(replace(one, digest=f"made-{one.digest}", source=one.digest) for one in (ours, tested))
    trainer, seen = train.Trainer, []
    monkeypatch.setattr(train, "Trainer", lambda pictures, *rest: seen.append(pictures) or trainer(pictures, *rest))
    settings = SMALL.model_copy(update={"steps": 1, "augmentation": "saved"})
    METHOD.train(replace(DEMO, generated=made), settings, context_in())
    assert seen[0].samples[12:] == [ours]


def test_the_study_augments_training_writers_alone_and_resumes(context_in, tmp_path, monkeypatch):
    tiny = SinGanSettings(scales=2, channels=8, warm_start=False, iterations=1, train_from=0)
    monkeypatch.setattr(SigNetSettings, "gan", lambda _: tiny)
    settings = SMALL.model_copy(update={"study": True, "steps": 1, "copies": 1, "training_writers": 1, "per_writer": 3})
    fit, iterate, fits, iterations = experiment.fit, ScaleTrainer.iterate, [], []

    def stopped_once(training, validation, *rest):
        fits.append((len(training.samples), {one.writer for one in training.samples}, len(validation.samples)))
        if len(fits) == 8:
            raise KeyboardInterrupt
        return fit(training, validation, *rest)

    monkeypatch.setattr(experiment, "fit", stopped_once)
    monkeypatch.setattr(ScaleTrainer, "iterate", lambda *given: iterations.append(iterate(*given)))
    with pytest.raises(KeyboardInterrupt):
        METHOD.train(DEMO, settings, context_in(tmp_path))
    result = METHOD.train(DEMO, settings, context_in(tmp_path))
    assert fits == [(3, {"Synthetic 1"}, 18)] * 3 + [(6, {"Synthetic 1"}, 18)] * 10
    assert len(iterations) == 3 * 2
    assert [row["arm"] for row in result.tables["arms"]] == list(ARMS)
    assert all(row["accuracy_low"] <= row["accuracy"] <= row["accuracy_high"] for row in result.tables["arms"])
    assert len(result.tables["seeds"]) == 12


def test_the_studys_interval_holds_the_truth_as_often_as_it_says():
    random = np.random.default_rng(0)
    draws = (random.normal(size=(3, 1)) + random.normal(size=20) + random.normal(size=(3, 20)) for _ in range(200))
    intervals = [experiment.interval("x", values) for values in draws]
    assert 0.93 <= np.mean([row["x_low"] < 0 < row["x_high"] for row in intervals]) < 1
