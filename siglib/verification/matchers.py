"""What a matcher is, and the built-in one for each kind of signature."""

from dataclasses import replace
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from siglib.errors import blaming
from siglib.ink.matcher import InkDifference, InkMatcher
from siglib.ink.rendering import render
from siglib.scan.matcher import ScanDifference, ScanMatcher
from siglib.signature import Floats, Ink, Kind, Signature

Template = TypeVar("Template")
Difference = ScanDifference | InkDifference


class Matcher(Protocol[Template]):
    """Compares two signatures of one kind, for verifying and for identifying."""

    kind: Kind
    version: str  # changes whenever templates or costs do
    template_type: type[Template]  # a dataclass of arrays, so that it can be cached
    typical_cost: float  # the first cost between two genuine signatures

    def prepare(self, signature: Signature) -> Template:
        """All the work that needs only one signature. Raises InputError if it is none."""

    def compare(self, questioned: Template, reference: Template) -> Floats:
        """Positive costs, the same both ways round, the most telling first."""

    def is_copy(self, questioned: Template, reference: Template, costs: Floats) -> bool: ...

    def explain(self, questioned: Template, reference: Template) -> Difference: ...


MATCHERS: dict[Kind, Matcher[Any]] = {"scan": ScanMatcher(), "ink": InkMatcher()}

_templates: WeakKeyDictionary[Signature, dict[Kind, Any]] = WeakKeyDictionary()


def template_of(signature: Signature, kind: Kind | None = None) -> Any:
    """The template for the matcher of `kind`, made once for as long as the signature lives. Ink can be a scan."""
    kind = kind or signature.kind
    made = _templates.setdefault(signature, {})
    if kind not in made:
        with blaming(signature.name):
            drawn = render(signature) if isinstance(signature, Ink) and kind == "scan" else signature
            made[kind] = MATCHERS[kind].prepare(drawn)
    return made[kind]


def cropped(signature: Signature) -> Signature:
    """A stand-in that checks exactly like `signature` and holds a small picture of the writing, not megapixels."""
    template = template_of(signature)
    if isinstance(signature, Ink):
        return signature
    stand_in = replace(signature, pixels=template.picture)
    _templates[stand_in] = _templates[signature]
    return stand_in


def common_ground(questioned: Kind, references: list[Kind]) -> tuple[Kind, list[int]]:
    """Which matcher compares, and which references: those of the questioned kind, or failing that all as pictures."""
    alike = [index for index, kind in enumerate(references) if kind == questioned]
    return (questioned, alike) if alike else ("scan", list(range(len(references))))


def same_way_up(signatures: list[Signature]) -> list[Signature]:
    """Turn over any ink whose file does not say which way y points, if it fits the others better that way."""
    anchor = max(reversed(signatures), key=lambda one: isinstance(one, Ink) and one.y_direction_known)

    def upright(one: Signature) -> Signature:
        if not isinstance(one, Ink) or one.y_direction_known:
            return one
        return (
            replace(one, y=-one.y) if InkMatcher().explain(template_of(one), template_of(anchor)).upside_down else one
        )

    return list(map(upright, signatures))


def costs_among(matcher: Matcher[Template], templates: list[Template]) -> Floats:
    """(templates, templates, costs), with zeros on the diagonal."""
    rows, columns = np.triu_indices(len(templates), 1)
    pairs = [matcher.compare(templates[i], templates[j]) for i, j in zip(rows, columns, strict=True)]
    costs = np.zeros((len(templates), len(templates), len(pairs[0]) if pairs else 0))
    if pairs:
        costs[rows, columns] = costs[columns, rows] = pairs
    return costs


def originals(matcher: Matcher[Template], templates: list[Template], among: Floats) -> list[int]:
    """The indices of the templates that are no copy of an earlier one."""
    kept: list[int] = []
    for i, template in enumerate(templates):
        if not any(matcher.is_copy(template, templates[j], among[i, j]) for j in kept):
            kept.append(i)
    return kept
