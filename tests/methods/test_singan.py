import json
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import safetensors.torch
import scipy.linalg
import torch

import siglib
from siglib.errors import InputError
from siglib.methods.canvas import HEIGHT, WIDTH, on_canvas
from siglib.methods.context import RunContext
from siglib.methods.singan import METHOD, evaluate
from siglib.methods.singan.model import SinGAN
from siglib.methods.singan.settings import SinGanSettings
from siglib.methods.singan.train import ScaleTrainer, fit, load_gan, scale_trainers
from siglib.nn import devices, downloads
from siglib.synthetic import demo_dataset
from tests.support.command import run as command
from tests.support.lab import QUICK
from tests.support.plain_loops import PlainIteration
from tests.support.samples import genuine

CPU = torch.device("cpu")
DEMO = demo_dataset("scan")
TINY = SinGanSettings(scales=2, channels=8, warm_start=False, iterations=2, train_from=0, steps=2, samples=2, threads=1)
VARIED = 0.3
# Written by release 0.6 with TINY: a lettered canvas, its checkpoint after each scale, and sample(1, 2, seed=7)[1].
STORED = Path(__file__).with_name("singan-1.npz")


@cache
def canvases():
    return np.array([on_canvas(DEMO.of(writer, "genuine")[0].load()) for writer in DEMO.writers[:2]])


def gans(settings, context=None, count=1):
    found = fit(canvases()[:count], ["a", "b"][:count], settings, context or RunContext(), lambda *_: None)
    return [saved for _, saved in sorted(found, key=lambda one: one[0])]


@pytest.fixture
def exact(monkeypatch):
    """In doubles, since Adam's first steps turn any rounding in a gradient near 0 into a whole step."""
    monkeypatch.setattr(SinGanSettings, "sizes", lambda _: [(12, 17), (20, 28)])
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def test_the_canvas_keeps_the_aspect_and_centres_the_mass_whatever_the_margins():
    scan = genuine("scan").decoded()
    canvas = on_canvas(scan)
    assert canvas.shape == (HEIGHT, WIDTH) == (155, 220)
    moments = cv2.moments(255 - canvas)
    assert np.allclose([moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]], [109.5, 77], atol=1)
    ours, theirs = (np.ptp(np.argwhere(pixels < 170), axis=0) for pixels in (canvas, scan.pixels))
    assert ours[0] / ours[1] == pytest.approx(theirs[0] / theirs[1], rel=0.05)
    wider = siglib.Scan(np.pad(scan.pixels, ((0, 200), (300, 0)), constant_values=int(np.median(scan.pixels))))
    assert evaluate.similarity(canvas, on_canvas(wider))["ssim"] > 0.95


def test_an_iteration_equals_the_plain_loops(exact):
    for trainer in scale_trainers(SinGAN(canvases()[:1], TINY.model_copy(update={"tidiness": 0}), CPU)):
        plain = PlainIteration(trainer)
        for _ in range(3):
            trainer.iterate(0)
            plain.iterate(trainer.noises, trainer.blends)
        assert torch.allclose(trainer.generator.network.weights(), plain.generator.weights(), atol=1e-9)
        assert torch.allclose(trainer.critic.weights(), plain.critic.weights(), atol=1e-9)


def test_gradients_in_bfloat16_point_the_way_of_float32s(monkeypatch):
    def gradients(dtype):
        monkeypatch.setattr(devices, "fast_dtype", lambda _: dtype)
        trainer = ScaleTrainer(SinGAN(canvases(), TINY.model_copy(update={"learning_rate": 0.0}), CPU), None)
        trainer.iterate(0)
        return [
            torch.cat([one.grad.flatten() for one in net.parameters()]) for net in (trainer.generator, trainer.critic)
        ]

    for full, mixed in zip(gradients(torch.float32), gradients(torch.bfloat16), strict=True):
        assert not torch.equal(full, mixed)
        assert torch.cosine_similarity(full, mixed, dim=0) > 0.9


def test_stored_checkpoints_generate_the_same_pictures_and_resume(tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "fast_dtype", lambda _: torch.float32)
    with np.load(STORED) as file:
        stored = dict(file)
    half, done = ({key[5:]: one for key, one in stored.items() if key.startswith(part)} for part in ("half.", "done."))
    sample = load_gan(stored["canvas"], done, TINY, CPU).sample(1, 2, seed=7)[1]
    assert np.abs(sample - stored["sample"].astype(int)).max() <= 1
    assert np.mean(sample != stored["sample"]) < 0.001

    context = RunContext(checkpoints=tmp_path)
    context.save_checkpoint("a", str(stored["name"]), half)
    ((_, resumed),) = fit(stored["canvas"][None], ["a"], TINY, context, context.progress)
    assert {key: one.shape for key, one in resumed.items()} == {key: one.shape for key, one in done.items()}
    assert np.array_equal(resumed["generator0"], half["generator0"])
    step = np.linalg.norm(done["generator1"] - half["generator0"])
    assert np.linalg.norm(resumed["generator1"] - done["generator1"]) < 0.05 * step


@pytest.mark.parametrize("model", ["offsig", "plain"])
def test_gans_trained_together_equal_those_trained_alone(exact, model):
    alone = gans(TINY.model_copy(update={"model": model, "together": 1}), count=2)
    together = gans(TINY.model_copy(update={"model": model, "together": 2}), count=2)
    for key in alone[0]:
        assert all(np.allclose(ours[key], theirs[key], atol=1e-9) for ours, theirs in zip(alone, together, strict=True))
    assert not np.allclose(alone[0]["generator1"], alone[1]["generator1"], atol=1e-5)


def test_running_out_of_memory_keeps_the_checkpoint_and_the_run_resumes_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads.Download, "path", lambda _: None)
    settings, iterate, scales = TINY.model_copy(update={"compared": 0}), ScaleTrainer.iterate, []

    def short_of_memory_once(trainer, share):
        scales.append(trainer.scale)
        if scales == [0, 0, 1]:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        iterate(trainer, share)

    monkeypatch.setattr(ScaleTrainer, "iterate", short_of_memory_once)
    with pytest.raises(InputError, match=r"ran out of memory.*Lower together"):
        METHOD.train(DEMO, settings, RunContext(checkpoints=tmp_path))
    resumed, cached = (METHOD.train(DEMO, settings, RunContext(checkpoints=tmp_path)) for _ in range(2))
    assert scales == [0, 0, 1, 1]
    assert resumed.metrics == cached.metrics == METHOD.train(DEMO, settings, RunContext()).metrics
    assert "fid" not in resumed.metrics


def test_a_copy_a_shifted_copy_and_a_noisy_copy_have_little_variety(public):
    signatures = [public.cedar(1, number).decoded() for number in range(1, 6)]
    own = np.median([evaluate.distance(signatures[1], other) for other in signatures[2:]])
    source = on_canvas(signatures[0])
    noisy = np.clip(source + np.random.default_rng(0).normal(0, 10, source.shape), 0, 255).astype(np.uint8)
    samples = [source.copy(), np.roll(source, (4, -5), (0, 1)), noisy, on_canvas(signatures[1])]
    *copies, another = evaluate.varieties(source, samples, own)
    assert len(copies) == 3
    assert max(copies) < VARIED < another


def test_the_warm_start_gives_likeness_at_a_fine_start_and_variety_at_a_coarse_one():
    settings, source = SinGanSettings(iterations=5), canvases()[0]
    trained = load_gan(source, gans(settings)[0], settings, CPU)
    fine, coarse = trained.sample(5, 2, seed=0), trained.sample(2, 2, seed=0)
    assert evaluate.similarity(source, fine[0])["ssim"] > 0.93 > evaluate.similarity(source, coarse[0])["ssim_ink"]
    assert min(evaluate.varieties(source, coarse, None)) > VARIED
    assert evaluate.blank_paper(source, coarse) > 0.99
    assert np.abs(coarse[0] - coarse[1].astype(int)).max() > 100


def test_fid_follows_its_formula_and_joins_the_metrics_once_there_are_weights(tmp_path, monkeypatch):
    first, second = np.random.default_rng(0).normal([[[0]], [[1]]], [[[1]], [[2]]], (2, 5, 200))
    ours, theirs = np.cov(first), np.cov(second)
    spread = np.trace(ours + theirs - 2 * scipy.linalg.sqrtm(ours @ theirs).real)
    assert evaluate.frechet_distance(first, second) == pytest.approx(
        np.sum((first.mean(1) - second.mean(1)) ** 2) + spread
    )

    torch.manual_seed(0)
    layers = [name for name, *_ in evaluate.InceptionStem.LAYERS]
    weights = {f"{layer}.{part}": torch.ones(3) for layer in layers for part in evaluate.InceptionStem.PARTS}
    weights |= {f"{layer}.conv.weight": torch.randn(3, 3, 3, 3) for layer in layers}
    safetensors.torch.save_file(weights, tmp_path / "stand-in")
    same, other = evaluate.InceptionStem(tmp_path / "stand-in").distances(canvases()[0], canvases())
    assert same < 1e-6 < other
    monkeypatch.setattr(downloads.Download, "path", lambda _: tmp_path / "stand-in")
    result = METHOD.train(DEMO, TINY, RunContext())
    assert result.metrics["fid"] > 0
    assert {(row["model"], row["start"]) for row in result.tables["by_start"]} == {
        (model, start) for model in ("offsig", "plain", "elastic") for start in range(2)
    }


def test_train_on_a_file_generate_and_erase_on_the_command_line(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fetched = []
    monkeypatch.setattr(downloads.Download, "path", lambda _: None)
    monkeypatch.setattr(downloads.Download, "fetch", lambda download: fetched.append(download))
    (tmp_path / "one.png").write_bytes(genuine("scan").data)
    quick = [f"--set={key}={value}" for key, value in QUICK["singan"].items()]
    result = command("train", "singan", "--image", "one.png", "--preset", "quick", *quick, "--json")
    run = json.loads(result.stdout)
    assert (result.exit_code, "--download" in result.stderr, fetched) == (0, True, [])
    assert {"psnr", "ssim", "ssim_ink", "variety"} <= run["metrics"].keys()
    assert "ssim 0." in command("runs").stdout

    assert command("generate", run["id"], "out", "--count", 2).exit_code == 0
    (source,) = workspace.datasets.for_training(run["dataset"], "scan").samples
    assert [siglib.read(path).source for path in tmp_path.glob("out/*/genuine/*.png")] == [source.digest] * 2
    for arguments, cause in (
        (["generate", run["id"], "out", "--start", 6], "0 to 5"),
        (["generate", run["id"], "one.png"], "cannot be written"),
        (["generate", "nothing", "out"], "no finished"),
        (["train", "singan"], "--image"),
        (["train", "signet", "--image", "one.png"], "needs a dataset"),
        (["train", "singan", "--image", "absent.png"], "absent.png"),
        (["train", "singan", "--image", "one.png", "--set", "images=2"], "at most 1"),
        (["train", "singan", "--image", "one.png", "--set", "scales=8"], "warm_start off"),
    ):
        result = command(*arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True)

    assert any(workspace.store.checkpoints.iterdir())
    workspace.runs.delete([run["id"]])
    store = workspace.store
    assert not [path for folder in (store.checkpoints, store.features, store.datasets) for path in folder.iterdir()]
