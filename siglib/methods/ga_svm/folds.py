"""One fold: choose features on its training part, and test them on the rest."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from siglib.methods.context import Progress, RunContext
from siglib.methods.ga_svm import tables
from siglib.methods.ga_svm.fitting import CrossValidation
from siglib.methods.ga_svm.matcher import DifferenceMatcher
from siglib.methods.ga_svm.protocols import Fold
from siglib.methods.ga_svm.search import Generation, evolve
from siglib.methods.ga_svm.settings import GaSvmSettings
from siglib.methods.ga_svm.svm import Svm
from siglib.signature import Floats, Integers, Mask


@dataclass(frozen=True)
class Outcome:
    """Scores are of the fold's test rows."""

    rows: Integers
    matcher: DifferenceMatcher | None
    history: list[Generation]
    svms: list[Svm]
    validation: float
    scores: Floats
    by_groups: dict[tuple[str, ...], Floats]
    by_count: dict[int, Floats]


class FoldSearch:
    """All that is left to chance is drawn when it is made, so it does not matter where or when it runs."""

    def __init__(
        self, fold: Fold, number: int, available: Mask, settings: GaSvmSettings, random: np.random.Generator
    ) -> None:
        self.fold, self.number, self.available, self.settings = fold, number, available, settings
        self._validation = CrossValidation(fold.problems, available, settings, random)
        self._seed = int(random.integers(2**32))
        # Fresh splits, since the winner is partly the subset that was luckiest on the search's own.
        self._second_opinion = CrossValidation(fold.problems, available, settings, random)

    def choose(self, context: RunContext, progress: Progress) -> tuple[list[Generation], Mask]:
        history: list[Generation] = []
        generations, validation = self.settings.generations + 1, copy(self._validation)  # its matrix goes with the copy

        def fitness(bits: Mask) -> float:
            progress(len(history) / generations, "choosing features")
            return validation.fitness(self._widened(bits))

        for generation in evolve(fitness, int(self.available.sum()), self.settings, self._seed):
            context.curve(
                "Fitness", self.number * generations + len(history), best=generation.best, mean=generation.mean
            )
            history.append(generation)
        return history, self._widened(history[-1].fittest)

    def test(self, context: RunContext) -> Outcome:
        fold, progress = self.fold, context.part(0, 1, f"Fold {self.number + 1} of {self.settings.folds}")

        def scores_with(subset: Mask) -> Floats:
            progress(0.999, "comparing groups of features")
            return fold.test_scores(fold.fit(subset, self.settings))

        history, chosen = self.choose(context, progress)
        svms = fold.fit(chosen, self.settings)
        return Outcome(
            rows=fold.test_rows,
            matcher=fold.matcher(svms[0]),
            history=history,
            svms=svms,
            validation=copy(self._second_opinion).accuracy(chosen),
            scores=fold.test_scores(svms),
            by_groups={
                names: scores_with(subset) for names, subset in tables.group_combinations(self.available).items()
            },
            by_count={n: scores_with(subset) for n, subset in tables.favourites(history, self.available).items()},
        )

    def _widened(self, bits: Mask) -> Mask:
        chosen = np.zeros_like(self.available)
        chosen[self.available] = bits
        return chosen
