"""Train one network. Each picture of a batch is embedded once, and the pairs are formed among the embeddings."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from siglib.core.arrays import Arrays
from siglib.errors import InputError
from siglib.methods.context import Progress, RunContext
from siglib.methods.signet.data import Pictures
from siglib.methods.signet.evaluate import Pairs
from siglib.methods.signet.model import SigNet, contrastive_loss, embed, new_network
from siglib.methods.signet.settings import CHECKS, SigNetSettings
from siglib.nn.devices import mixed_precision, replayed, to_arrays, to_tensors
from siglib.signature import Floats, Integers

VERSION = "signet-1"
TO_SAVE_MEMORY = "Lower batch_writers, batch_genuine or width."
HISTORY = ("step", "training_loss", "validation_loss", "validation_accuracy")
MIN_STEPS_A_CHECK = 15
WRITER_JITTER = np.array([[0.06, 0.15, 0.02], [0.05, 0.15, 0.05]])  # deviations of an affine map's entries
OWN_JITTER = np.array([[0.015, 0.015, 0.015], [0.015, 0.02, 0.02]])
WARM_UP_STEPS = 20  # RMSprop's first steps are ten times the rate


def batch_loss(embeddings: Tensor, rows: Tensor, genuine: int, settings: SigNetSettings) -> tuple[Tensor, Tensor]:
    """The loss with genuine-genuine and genuine-forged pairs weighing the same, and that of different writers' pairs.

    `rows` is (writers, signatures), the first `genuine` of each being genuine. `embeddings` has one more dimension.
    """

    def distances_between(first: Tensor, second: Tensor) -> Tensor:
        return ((first.unsqueeze(-2) - second.unsqueeze(-3)).square().sum(-1) + 1e-9).sqrt()

    def mean_of_distinct(losses: Tensor, ids: Tensor) -> Tensor:
        distinct = ids.unsqueeze(-1) != ids.unsqueeze(-2)
        return (losses * distinct).sum() / distinct.sum().clamp(min=1)

    own, margin = embeddings[:, :genuine], settings.margin
    distances = distances_between(own, embeddings)
    # A writer with few signatures fills the batch with repeats, which are no pair.
    alike = mean_of_distinct(contrastive_loss(distances[..., :genuine], alike=True, margin=margin), rows[:, :genuine])
    forged = contrastive_loss(distances[..., genuine:], alike=False, margin=margin).mean()
    writers = torch.arange(len(rows), device=rows.device)[:, None].expand(-1, genuine).flatten()
    everyone = own.flatten(0, 1)
    unlike = contrastive_loss(distances_between(everyone, everyone), alike=False, margin=margin)
    return (alike + forged) / 2, mean_of_distinct(unlike, writers)


class Trainer:
    """A step reads and writes fixed tensors, which lets CUDA replay it as a graph."""

    def __init__(self, training: Pictures, settings: SigNetSettings, device: torch.device) -> None:
        self.writers, self.settings = training.writers, settings
        self.canvases = torch.from_numpy(training.canvases).to(device)
        torch.manual_seed(settings.seed)
        self.network = new_network(settings).to(device)
        self.rate = torch.tensor(settings.learning_rate, device=device)
        self.optimiser = torch.optim.RMSprop(
            self.network.parameters(), self.rate, alpha=0.9, capturable=device.type == "cuda"
        )
        self.rows = torch.tensor(self._batch(0), device=device)
        self.warps = torch.zeros(self.rows.numel(), 2, 3, device=device) if settings.jitter else None
        self.summed_loss = torch.zeros((), device=device)
        self._step = replayed(self._update, device)

    def step(self, step: int) -> None:
        self.rows.copy_(torch.from_numpy(self._batch(step)))
        if self.warps is not None:
            self.warps.copy_(torch.from_numpy(self._jitter(step)))
        warm_up = min(1, (step + 1) / WARM_UP_STEPS)
        decay = (1 + math.cos(math.pi * step / self.settings.steps)) / 2
        self.rate.fill_(self.settings.learning_rate * (warm_up * decay))
        self.network.train()
        self._step()

    def _update(self) -> None:
        with mixed_precision(self.rows.device):
            embeddings = self.network(self.canvases[self.rows.flatten()], self.warps).unflatten(0, self.rows.shape)
        loss, impostors = batch_loss(embeddings, self.rows, self.settings.batch_genuine, self.settings)
        self.optimiser.zero_grad()
        (loss + self.settings.strangers * impostors).backward()  # type: ignore[no-untyped-call]
        self.optimiser.step()
        self.summed_loss += loss.detach()

    def _batch(self, step: int) -> Integers:
        """Rows of the canvases, (writers, signatures): genuine ones, then half as many forgeries."""
        random, count = np.random.default_rng([self.settings.seed, step]), self.settings.batch_genuine
        rows = []
        for writer in random.permutation(len(self.writers))[: self.settings.batch_writers]:
            genuine, forged = map(random.permutation, self.writers[writer])
            rows.append([*np.resize(genuine, count), *np.resize(forged, count // 2)])
        return np.array(rows)

    def _jitter(self, step: int) -> Floats:
        """A writer's pictures are stretched, slanted and mirrored alike, into a new writer. Each moves a little too."""
        random, (writers, each) = np.random.default_rng([self.settings.seed, step, 1]), self.rows.shape
        alike = random.normal(0, WRITER_JITTER, (writers, 1, 2, 3))
        own = random.normal(0, OWN_JITTER, (writers, each, 2, 3))
        mirrors = random.choice([1, -1], (writers, 1, 2, 1))
        return np.asarray((np.eye(2, 3) + self.settings.jitter * (alike + own)) * mirrors, np.float32).reshape(-1, 2, 3)

    def state(self) -> Arrays:
        squares = {str(at): state["square_avg"] for at, state in self.optimiser.state_dict()["state"].items()}
        return to_arrays(self.network.state_dict(), "now.") | to_arrays(squares, "squares.")

    def restore(self, saved: Arrays) -> None:
        self.network.load_state_dict(to_tensors(saved, "now."))
        squares = to_tensors(saved, "squares.")
        for at, weights in enumerate(self.network.parameters()):
            average = torch.empty_like(weights).copy_(squares[str(at)])
            self.optimiser.state[weights] = {"step": torch.zeros_like(self.rate), "square_avg": average}


@dataclass(frozen=True)
class Fitted:
    network: SigNet  # as it was at the check with the best validation accuracy
    history: Floats  # (checks, HISTORY)


def fit(
    training: Pictures,
    validation: Pictures,
    settings: SigNetSettings,
    device: torch.device,
    context: RunContext,
    owner: str,
    progress: Progress,
) -> Fitted:
    """It saves a checkpoint under `owner` at each check, resumes from one, and erases it when done."""
    trainer, name = Trainer(training, settings, device), f"{VERSION}-{settings.key()}-{len(training.samples)}"
    history: list[list[float]] = []
    best: Arrays = {}
    if saved := context.checkpoint(owner, name):
        trainer.restore(saved)
        history = saved["history"].tolist()
        best = {key: one for key, one in saved.items() if key.startswith("best.")}
    for row in history:
        context.curve("Loss", row[0], Training=row[1], Validation=row[2])
    stride = max(MIN_STEPS_A_CHECK, math.ceil(settings.steps / CHECKS))
    for first in range(int(history[-1][0]) if history else 0, settings.steps, stride):
        torch.manual_seed(settings.seed * 10**7 + first)  # for dropout, which thus resumes exactly
        last = min(first + stride, settings.steps)
        for step in range(first, last):
            trainer.step(step)
            progress(step / settings.steps, f"step {step + 1:,} of {settings.steps:,}")
        loss = trainer.summed_loss.item() / (last - first)
        trainer.summed_loss.zero_()
        if not math.isfinite(loss):
            raise InputError("The training diverged. Lower learning_rate.")
        with mixed_precision(device):
            pairs = Pairs.of(validation, embed(trainer.network, validation.canvases))
        accuracy = pairs.accuracy(pairs.best_threshold())
        if all(accuracy > row[3] for row in history):
            best = to_arrays(trainer.network.state_dict(), "best.")
        history.append([last, loss, _loss_of(pairs, settings.margin), accuracy])
        context.curve("Loss", last, Training=loss, Validation=history[-1][2])
        context.save_checkpoint(owner, name, trainer.state() | best | {"history": np.array(history)})
    context.save_checkpoint(owner, name, None)
    trainer.network.load_state_dict(to_tensors(best, "best."))
    return Fitted(trainer.network, np.array(history))


def _loss_of(pairs: Pairs, margin: float) -> float:
    kinds = ((torch.tensor(pairs.distances[pairs.alike == alike]), alike) for alike in (True, False))
    return float(
        np.mean([contrastive_loss(distances, alike=alike, margin=margin).mean() for distances, alike in kinds])
    )
