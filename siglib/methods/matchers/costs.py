"""A matcher's costs between each writer's signatures: all that calibrating and measuring it need."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.signature import Floats
from siglib.verification.matchers import TemplateMatcher, costs_among, originals, template_of

RANDOM_FORGERS = 24  # other writers whose signature is tried against each writer


@dataclass(frozen=True)
class Questioned:
    """Signatures against each of one writer's genuine ones."""

    digests: list[str]
    costs: Floats  # (signatures, genuine, costs)
    hesitation: Floats  # (signatures, signs)


@dataclass(frozen=True)
class WriterCosts:
    genuine: Questioned
    skilled: Questioned
    random: Questioned
    refused: int  # files that the product turns away as no signature
    copies: int  # genuine signatures left out as resized or retouched copies of another

    @property
    def size(self) -> int:
        """How many genuine signatures count."""
        return len(self.genuine.digests)


def templates_of(matcher: TemplateMatcher, samples: Sequence[Sample]) -> dict[str, Any]:
    """By digest, without those that hold no signature."""
    templates = {}
    for sample in samples:
        with suppress(InputError):
            templates[sample.digest] = template_of(sample.load(), matcher)
    return templates


def distinct(matcher: TemplateMatcher, templates: dict[str, Any]) -> dict[str, Any]:
    digests = list(templates)
    return {digests[kept]: templates[digests[kept]] for kept in originals(matcher, list(templates.values()))}


def writers_costs(matcher: TemplateMatcher, dataset: Dataset) -> Iterator[WriterCosts]:
    """Writer by writer. Random forgeries come from within `dataset`, so that no other writer has any part."""
    writers = list(dataset.by_writer.values())
    genuine = [own["genuine"] for own in writers]
    stand_ins = [templates_of(matcher, own[index % len(own) :][:1] if own else []) for index, own in enumerate(genuine)]
    for index, own in enumerate(writers):
        others = (stand_ins[index + 1 :] + stand_ins[:index])[:RANDOM_FORGERS]
        random = {digest: template for other in others for digest, template in other.items()}
        yield _writer_costs(matcher, own["genuine"], own["forged"], random)


def _writer_costs(
    matcher: TemplateMatcher, genuine: Sequence[Sample], forged: Sequence[Sample], random: dict[str, Any]
) -> WriterCosts:
    readable, skilled = templates_of(matcher, genuine), templates_of(matcher, forged)
    own = distinct(matcher, readable)

    def questioned(templates: dict[str, Any], costs: Floats) -> Questioned:
        return Questioned(list(templates), costs, np.array([template.hesitation for template in templates.values()]))

    def against_own(templates: dict[str, Any]) -> Questioned:
        costs = [[matcher.compare(one, reference) for reference in own.values()] for one in templates.values()]
        return questioned(templates, np.array(costs))

    refused = len(genuine) + len(forged) - len(readable) - len(skilled)
    among = questioned(own, costs_among(matcher, list(own.values())))
    return WriterCosts(among, against_own(skilled), against_own(random), refused, len(readable) - len(own))
