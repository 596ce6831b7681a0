"""Train one network. Each picture of a batch is embedded once, and the pairs are formed among the embeddings."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from siglib.core.arrays import Arrays
from siglib.errors import InputError
from siglib.methods.context import Progress, RunContext
from siglib.methods.signet.network import SigNet, contrastive, embed, mixed_precision
from siglib.methods.signet.pairs import Pairs
from siglib.methods.signet.pictures import Pictures
from siglib.methods.signet.settings import CHECKS, SigNetSettings
from siglib.nn.devices import fast_dtype, replayed, to_arrays, to_tensors
from siglib.signature import Floats, Integers

VERSION = "signet-1"
TO_SAVE_MEMORY = "Lower batch_writers, batch_genuine or width."
HISTORY = ("step", "training_loss", "validation_loss", "validation_accuracy")
MIN_STEPS_A_CHECK = 15
WRITER_JITTER = np.array([[0.06, 0.15, 0.02], [0.05, 0.15, 0.05]])  # deviations of an affine map's entries
OWN_JITTER = np.array([[0.015, 0.015, 0.015], [0.015, 0.02, 0.02]])
WARM_UP_STEPS = 20  # RMSprop's first steps are ten times the rate


def new_network(settings: SigNetSettings) -> SigNet:
    return SigNet(settings.width, local_norm=settings.norm == "local", dropout=settings.dropout)


def batch_loss(embeddings: Tensor, rows: Tensor, genuine: int, settings: SigNetSettings) -> tuple[Tensor, Tensor]:
    """The loss with genuine-genuine and genuine-forged pairs weighing the same, and that of different writers' pairs.

    `rows` is (writers, signatures), the first `genuine` of each being genuine. `embeddings` has one more dimension.
    """

    def apart(first: Tensor, second: Tensor) -> Tensor:
        return ((first.unsqueeze(-2) - second.unsqueeze(-3)).square().sum(-1) + 1e-9).sqrt()

    def mean_of_distinct(losses: Tensor, ids: Tensor) -> Tensor:
        distinct = ids.unsqueeze(-1) != ids.unsqueeze(-2)
        return (losses * distinct).sum() / distinct.sum().clamp(min=1)

    own, margin = embeddings[:, :genuine], settings.margin
    distances = apart(own, embeddings)
    # A writer with few signatures fills the batch with repeats, which are no pair.
    alike = mean_of_distinct(contrastive(distances[..., :genuine], alike=True, margin=margin), rows[:, :genuine])
    forged = contrastive(distances[..., genuine:], alike=False, margin=margin).mean()
    writers = torch.arange(len(rows), device=rows.device)[:, None].expand(-1, genuine).flatten()
    everyone = own.flatten(0, 1)
    strangers = mean_of_distinct(contrastive(apart(everyone, everyone), alike=False, margin=margin), writers)
    return (alike + forged) / 2, strangers


class Trainer:
    def __init__(self, training: Pictures, settings: SigNetSettings, device: torch.device) -> None:
        self.writers, self.settings, self.dtype = training.writers, settings, fast_dtype(device)
        self.canvases = torch.from_numpy(training.canvases).to(device)
        torch.manual_seed(settings.seed)
        self.network = new_network(settings).to(device)
        self.rate = torch.tensor(settings.learning_rate, device=device)
        self.optimiser = torch.optim.RMSprop(
            self.network.parameters(), self.rate, alpha=0.9, capturable=device.type == "cuda"
        )
        self.rows = torch.tensor(self.draw(0), device=device)
        self.moves = torch.zeros(self.rows.numel(), 2, 3, device=device) if settings.jitter else None
        self.summed_loss = torch.zeros((), device=device)
        self._step = replayed(self._update, device)

    def draw(self, step: int) -> Integers:
        random, count = np.random.default_rng([self.settings.seed, step]), self.settings.batch_genuine
        chosen = (self.writers[at] for at in random.permutation(len(self.writers))[: self.settings.batch_writers])
        return np.array(
            [
                [*np.resize(random.permutation(own), count), *np.resize(random.permutation(forged), count // 2)]
                for own, forged in chosen
            ]
        )

    def step(self, step: int) -> None:
        self.rows.copy_(torch.from_numpy(self.draw(step)))
        if self.moves is not None:
            self.moves.copy_(torch.from_numpy(self._jitter(step)))
        share = min(1, (step + 1) / WARM_UP_STEPS) * (1 + math.cos(math.pi * step / self.settings.steps)) / 2
        self.rate.fill_(self.settings.learning_rate * share)
        self.network.train()
        self._step()

    def state(self) -> Arrays:
        squares = {str(at): state["square_avg"] for at, state in self.optimiser.state_dict()["state"].items()}
        return to_arrays(self.network.state_dict(), "now.") | to_arrays(squares, "squares.")

    def restore(self, saved: Arrays) -> None:
        self.network.load_state_dict(to_tensors(saved, "now."))
        squares = to_tensors(saved, "squares.")
        for at, weights in enumerate(self.network.parameters()):
            average = torch.empty_like(weights).copy_(squares[str(at)])
            self.optimiser.state[weights] = {"step": torch.zeros_like(self.rate), "square_avg": average}

    def _jitter(self, step: int) -> Floats:
        """A writer's pictures are stretched, slanted and mirrored alike, into a new writer. Each moves a little too."""
        random, (writers, each) = np.random.default_rng([self.settings.seed, step, 1]), self.rows.shape
        alike, own = (
            random.normal(0, WRITER_JITTER, (writers, 1, 2, 3)),
            random.normal(0, OWN_JITTER, (writers, each, 2, 3)),
        )
        mirrors = random.choice([1, -1], (writers, 1, 2, 1))
        return np.asarray((np.eye(2, 3) + self.settings.jitter * (alike + own)) * mirrors, np.float32).reshape(-1, 2, 3)

    def _update(self) -> None:
        with mixed_precision(self.rows.device, self.dtype):
            embeddings = self.network(self.canvases[self.rows.flatten()], self.moves).unflatten(0, self.rows.shape)
        loss, strangers = batch_loss(embeddings, self.rows, self.settings.batch_genuine, self.settings)
        self.optimiser.zero_grad()
        (loss + self.settings.strangers * strangers).backward()  # type: ignore[no-untyped-call]
        self.optimiser.step()
        self.summed_loss += loss.detach()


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
        history, best = saved["history"].tolist(), {key: one for key, one in saved.items() if key.startswith("best.")}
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
        pairs = Pairs.of(validation, embed(trainer.network, validation.canvases, trainer.dtype))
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
    return float(np.mean([contrastive(distances, alike=alike, margin=margin).mean() for distances, alike in kinds]))
