from dataclasses import replace

import numpy as np
import pytest
import torch

import siglib
from siglib.core.arrays import flattened, nested
from siglib.errors import InputError
from siglib.ink import network as ink_network
from siglib.ink.features import movement_channels
from siglib.methods import method_named
from siglib.methods.context import RunContext
from siglib.methods.matchers import settings as settings_module
from siglib.methods.matchers.networks import EPISODE, FORGED, TrainingWriter, draw_episodes
from siglib.methods.matchers.settings import seen_writers, short_digest, subset
from siglib.nn.layers import NumpyLayers
from siglib.nn.torch_layers import TorchLayers
from siglib.scan import network as scan_network
from siglib.synthetic import demo_dataset
from siglib.verification.matchers import built_in_matcher, built_in_weights, template_of, trace_of
from siglib.verification.model import TemplateModel, built_in_model
from tests.support.command import run as command
from tests.support.lab import assert_units, trained
from tests.support.samples import forged, genuine, references, signatures
from training.material.public_sets import CEDAR, SVC, open_set

SMALL = {"per_writer": 7, "references": 3, "test_writers": 2, "calibrating_writers": 4, "training_writers": 3}
both_kinds = pytest.mark.parametrize("kind", ["scan", "ink"])


def run(kind, **changes):
    method = method_named(f"{kind}-matcher")
    result = method.train(demo_dataset(kind), method.settings.build(SMALL | changes), RunContext())
    assert_units(method.name, result.metrics)
    return result


@both_kinds
def test_torch_and_numpy_compute_the_same_network(kind, monkeypatch):
    """From the shipped weights, and again from what torch exports."""
    monkeypatch.setattr("siglib.nn.torch_layers.fast_dtype", lambda _: torch.float32)
    template = template_of(genuine(kind).signature)
    if kind == "scan":
        line = template.trace.line
        inputs = [one[None] for one in (line.points, line.directions, line.lengths, template.trace.stroke_features)]
        inputs.append(template.outline.keypoint_indices[None])
    else:
        inputs = [movement_channels(template.trace.track, with_pressure=True)]

    def described(on, arrays):
        return scan_network.describe(on, *arrays).descriptors if kind == "scan" else ink_network.describe(on, *arrays)

    expected = described(NumpyLayers(built_in_weights(kind)), inputs)
    on = TorchLayers(torch.device("cpu"), built_in_weights(kind)).eval()
    with torch.no_grad():
        assert described(on, map(torch.as_tensor, inputs)).numpy() == pytest.approx(expected, abs=2e-3)
    assert described(NumpyLayers(on.exported()), inputs) == pytest.approx(expected, abs=5e-3)


def test_ink_is_described_the_same_alone_and_among_others():
    on = NumpyLayers(built_in_weights("ink"))
    series = [movement_channels(trace_of(one).track, with_pressure=True) for one in signatures(references("ink"))]
    (alone, (own,)), (together, parts) = map(ink_network.packed_sequences, (series[2:3], series))
    assert ink_network.describe(on, together)[parts[2]] == pytest.approx(ink_network.describe(on, alone)[own], abs=1e-4)


@both_kinds
def test_costs_are_the_same_both_ways_and_from_the_cache(kind):
    matcher = built_in_matcher(kind)
    first, second = (template_of(one.signature) for one in (genuine(kind), forged(kind)))
    costs = matcher.compare(first, second)
    assert matcher.compare(second, first) == pytest.approx(costs, rel=1e-3)
    assert matcher.distance(first, second) == pytest.approx(costs[0])
    assert matcher.compare(nested(matcher.template_type, flattened(first)), second) == pytest.approx(costs)


def test_an_episode_holds_one_writers_signatures_and_then_forgeries():
    writers = [TrainingWriter(np.arange(10), np.arange(10, 13), 1), TrainingWriter(np.arange(20, 23), np.arange(0), 1)]
    for rows in draw_episodes(writers, 20, np.random.default_rng(0), sessions=True):
        own, others = set(rows[: EPISODE - FORGED]), set(rows[EPISODE - FORGED :])
        if own <= set(range(10)):
            assert (len(own), others) == (EPISODE - FORGED, {10, 11, 12})
        else:  # a writer without forgeries is set against another's own signatures
            assert own == {20, 21, 22}
            assert others <= set(range(10))


@pytest.mark.parametrize("preset", ["default", "recalibrate", "retrain", "from scratch"])
def test_writers_that_the_model_learnt_from_neither_test_nor_calibrate_it(preset, monkeypatch):
    dataset = demo_dataset("ink")
    learnt = dataset.writers[:8]
    seen = [short_digest(dataset.of(writer, "forged")[0]) for writer in learnt]
    monkeypatch.setattr(settings_module, "built_in_model", lambda kind: replace(built_in_model(kind), seen=seen))
    split = method_named("ink-matcher").settings.build({}, preset).split(dataset)
    parts = [set(part.writers) for part in (split.training, split.calibrating, split.test)]
    assert sum(map(len, parts)) == len(set.union(*parts))
    if preset == "from scratch":
        assert (split.left_out, len(set.union(*parts))) == (0, 20)
    else:
        assert split.left_out == 8
        assert not (parts[1] | parts[2]) & set(learnt)


def test_the_shipped_models_know_their_training_writers(public):
    with open_set(CEDAR, range(29, 33)) as cedar:
        assert seen_writers(built_in_model("scan"), cedar) == set(cedar.writers[:2])
    with open_set(SVC, SVC.test) as svc, pytest.raises(InputError, match=r"learnt from 40 of these.*from scratch"):
        method_named("ink-matcher").settings.build({}).check(svc)


def test_too_few_writers_are_refused_with_the_number_needed():
    dataset = demo_dataset("scan")
    with pytest.raises(InputError, match=r"takes 6 writers.*has 5"):
        method_named("scan-matcher").settings.build({}, "recalibrate").check(subset(dataset, dataset.writers[:5]))


def test_evaluating_gives_the_scores_that_verify_gives():
    result, dataset = run("ink"), demo_dataset("ink")
    prediction = result.predictions[-1]
    known = [sample.load() for sample in dataset.of(prediction.sample.writer, "genuine")[:3]]
    assert prediction.score == pytest.approx(siglib.Verifier(known).verify(prediction.sample.load()).score, abs=1e-3)
    assert result.trained is None
    assert [row["references"] for row in result.tables["by_references"]] == [1, 2, 3, 4, 5, 6]
    assert sum(row["trials"] for row in result.tables["scores"] if row["role"] == "skilled") == 2 * 7


@pytest.mark.parametrize("kind", ["ink", pytest.param("scan", marks=pytest.mark.long)])
def test_retraining_lowers_the_loss_and_one_seed_fixes_it(kind):
    class Watching(RunContext):
        losses = ()

        def curve(self, name, x, **values):
            self.losses += tuple(values.values())

    method, context = method_named(f"{kind}-matcher"), Watching()
    settings = method.settings.build(SMALL | {"steps": 20, "episodes": 2, "threads": 1}, "from scratch")
    result = method.train(demo_dataset(kind), settings, context)
    assert_units(method.name, result.metrics)
    assert context.losses[-1] < 0.95 * context.losses[0]
    model = TemplateModel.from_arrays(result.model)
    assert model.matcher.version != built_in_matcher(kind).version
    assert len(set(model.seen)) == 7 * 14
    if kind == "ink":
        assert (
            TemplateModel.from_arrays(method.train(demo_dataset(kind), settings, RunContext()).model).version
            == model.version
        )


def test_the_leaderboard_sets_all_five_on_the_same_trials():
    result = run("ink", action="leaderboard", signet_steps=2, training_writers=4)
    rows = result.tables["leaderboard"]
    names = sorted(row["method"].split(",")[0] for row in rows)
    assert names == ["GA-SVM", "Hierarchical Naive Bayes", "Ink matcher", "Scan matcher", "SigNet"]
    rates = [row["eer"] for row in rows]
    assert rates == sorted(rates)
    assert rates[0] < rates[-1] == max(value for name, value in result.metrics.items() if name.endswith("_eer"))
    assert next(row["eer"] for row in rows if row["method"] == "Ink matcher, built-in") == result.metrics["eer"]


def test_a_retrained_matcher_verifies_someone_enrolled_afterwards(workspace, tmp_path):
    changes = SMALL | {"action": "retrain", "steps": 3}
    done = trained(workspace, "ink-matcher", changes=changes, dataset=demo_dataset("ink").name)
    known = signatures(references("ink", 31))
    verifier = siglib.Verifier(known, workspace.runs.model(done.id, "verify"), strictness="strict")
    ours, theirs = (verifier.verify(one.signature) for one in (genuine("ink", writer=31), forged("ink", writer=31)))
    assert theirs.score < 0 < ours.score != siglib.Verifier(known).verify(genuine("ink", writer=31).signature).score
    assert ours.model_version == f"ink-matcher+{done.id}"
    assert [(rates.dataset, rates.strictness) for rates in ours.error_rates] == [(done.dataset, "strict")]
    assert any("trained and measured on synthetic" in note for note in ours.notes)
    with pytest.raises(InputError, match="takes only ink"):
        verifier.verify(genuine("scan").signature)

    workspace.people.enrol("New", references("ink", 31))
    (tmp_path / "q.json").write_bytes(genuine("ink", writer=31).data)
    command("verify", tmp_path / "q.json", "--person=New", f"--model={done.id}", "--strictness=strict")
    (check,) = workspace.history.checks(workspace.history.ids())
    assert (check.score, check.model_version) == (pytest.approx(ours.score), f"{ours.model_version}, strict")
