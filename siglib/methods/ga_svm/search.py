"""The genetic algorithm. A genome has a bit for each feature, and the operators are DEAP's."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np
from deap import tools

from siglib.methods.ga_svm.settings import GaSvmSettings
from siglib.signature import Floats, Mask

TOURNAMENT = 3


@dataclass(frozen=True)
class Generation:
    best: float  # fitness
    mean: float
    fittest: Mask  # of this generation and all before it
    usage: Floats  # the share of the population that holds each feature


@dataclass(frozen=True)
class _Individual:
    bits: tuple[int, ...]
    fitness: float


def evolve(fitness: Callable[[Mask], float], features: int, settings: GaSvmSettings, seed: int) -> Iterator[Generation]:
    """The random first generation, then each one bred from it. No subset is scored twice."""
    own_random = random.Random(seed)
    limit = min(settings.max_features, features)

    @cache
    def individual(bits: tuple[int, ...]) -> _Individual:
        return _Individual(bits, fitness(np.array(bits, bool)))

    density = min(limit / features, 0.5)
    genomes = [[int(own_random.random() < density) for _ in range(features)] for _ in range(settings.population)]
    fittest: list[_Individual] = []
    for _ in range(settings.generations + 1):
        population = [individual(_repair(genome, limit, own_random)) for genome in genomes]
        fittest = tools.selBest(fittest + population, 1)
        values = [one.fitness for one in population]
        usage = np.mean([one.bits for one in population], axis=0)
        yield Generation(max(values), float(np.mean(values)), np.array(fittest[0].bits, bool), usage)
        with _seeded_deap(own_random.getrandbits(64)):
            genomes = _breed(population, settings)


def _breed(population: list[_Individual], settings: GaSvmSettings) -> list[list[int]]:
    children = [list(parent.bits) for parent in _parents(population, len(population) - settings.elitism, settings)]
    for first, second in zip(children[::2], children[1::2], strict=False):
        if random.random() < settings.crossover:
            tools.cxUniform(first, second, indpb=0.5)
    for child in children:
        tools.mutFlipBit(child, indpb=settings.mutation)
    return [list(one.bits) for one in tools.selBest(population, settings.elitism)] + children


def _parents(population: list[_Individual], count: int, settings: GaSvmSettings) -> list[_Individual]:
    if settings.selection == "tournament":
        return list(tools.selTournament(population, count, TOURNAMENT))
    if settings.selection == "truncation":
        return list(tools.selRandom(tools.selBest(population, (len(population) + 1) // 2), count))
    # Accuracies lie close together, so the wheel is cut by the lead over the worst. DEAP's takes raw fitness.
    worst = min(one.fitness for one in population)
    return random.choices(population, [one.fitness - worst + 1e-9 for one in population], k=count)


def _repair(genome: list[int], limit: int, own_random: random.Random) -> tuple[int, ...]:
    """With 1 to `limit` features, so that no evaluation is spent on a subset that is not allowed."""
    held = [index for index, bit in enumerate(genome) if bit] or [own_random.randrange(len(genome))]
    kept = set(own_random.sample(held, min(limit, len(held))))
    return tuple(int(index in kept) for index in range(len(genome)))


@contextmanager
def _seeded_deap(seed: int) -> Iterator[None]:
    """DEAP draws from the global generator, which the rest of the program gets back as it was."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
