"""What a matcher is, and the built-in one for each kind of signature."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from siglib.arrays import Arrays
from siglib.errors import blaming
from siglib.ink.matcher import InkDifference, InkMatcher
from siglib.ink.rendering import as_scan
from siglib.layers import NumpyLayers
from siglib.paths import DATA
from siglib.scan.matcher import OutlineMatcher, ScanDifference, ScanMatcher, ScanTrace
from siglib.scan.screening import one_signature
from siglib.shape.complexity import is_simple
from siglib.signature import Floats, Ink, Kind, Scan, Signature

Template = TypeVar("Template")
Made = TypeVar("Made")
Difference = ScanDifference | InkDifference

MATCHER_TYPES: dict[Kind, type[ScanMatcher] | type[InkMatcher]] = {"scan": ScanMatcher, "ink": InkMatcher}
CODE_VERSION = 2  # raise it when the same weights would give other templates or costs
SURE_COPY = 3.0  # log odds, for a pair with no other references to show how steady the hand is


class Matcher(Protocol[Template]):
    """Compares two signatures of one kind, for verifying and for identifying.

    A template is nested dataclasses of arrays, so that it can be cached. Its `hesitation` holds signs of a forger's
    hand, as logarithms, which need no second signature.
    """

    @property
    def kind(self) -> Kind: ...

    @property
    def version(self) -> str: ...

    @property
    def template_type(self) -> type[Template]: ...

    @property
    def typical_cost(self) -> float:
        """The first cost between two genuine signatures."""

    def prepare(self, trace: Any) -> Template:
        """All the work that needs the weights but only one signature."""

    def compare(self, questioned: Template, reference: Template) -> Floats:
        """Positive costs, the same both ways round, the most telling first."""

    def distance(self, questioned: Template, reference: Template) -> float:
        """The first cost alone."""

    def copy_odds(self, questioned: Template, reference: Template, *, altered: bool) -> float:
        """The log odds that both are one act of signing. To allow for a cut or a warp takes longer."""

    def explain(self, questioned: Template, reference: Template) -> Difference: ...


def matcher_with(kind: Kind, weights: Mapping[str, NDArray[Any]]) -> Matcher[Any]:
    """With no weights, the scan matcher that needs none."""
    if not weights:
        return OutlineMatcher(f"outline-{CODE_VERSION}")
    digest = hashlib.sha256(b"".join(weights[name].tobytes() for name in sorted(weights))).hexdigest()
    return MATCHER_TYPES[kind](NumpyLayers(weights), f"{kind}-{CODE_VERSION}-{digest[:6]}")


def weights_path(kind: Kind) -> Path:
    return DATA / f"{kind}-matcher.safetensors"


@cache
def built_in_weights(kind: Kind) -> Arrays:
    return safetensors.numpy.load_file(weights_path(kind))


@cache
def built_in_matcher(kind: Kind) -> Matcher[Any]:
    return matcher_with(kind, built_in_weights(kind))


_made: WeakKeyDictionary[Signature, dict[str, Any]] = WeakKeyDictionary()


def made_once(signature: Signature, name: str, make: Callable[[], Made]) -> Made:
    """For as long as the signature lives."""
    made = _made.setdefault(signature, {})
    if name not in made:
        made[name] = make()
    return cast(Made, made[name])


def trace_of(signature: Signature, kind: Kind | None = None) -> Any:
    """What every matcher of `kind` starts from. Ink can be a scan. Raises InputError if it is no signature."""
    kind = kind or signature.kind

    def make() -> Any:
        with blaming(signature.name):
            return MATCHER_TYPES[kind].trace(as_scan(signature) if kind == "scan" else signature)

    return made_once(signature, kind, make)


def is_simple_mark(signature: Signature) -> bool:
    return made_once(signature, "simple", lambda: is_simple(trace_of(signature).line))


def screen(signature: Signature) -> None:
    """Raise InputError where `trace_of` would, at less cost."""
    if isinstance(signature, Scan):
        one_signature(signature.pixels)
    else:
        trace_of(signature)


def template_of(signature: Signature, matcher: Matcher[Any] | None = None) -> Any:
    """By default for the built-in matcher of its kind."""
    matcher = matcher or built_in_matcher(signature.kind)
    return made_once(signature, matcher.version, lambda: matcher.prepare(trace_of(signature, matcher.kind)))


def cropped(signature: Signature) -> Signature:
    """A stand-in that checks exactly like `signature` and holds a small picture of the writing, not megapixels."""
    trace = trace_of(signature)
    return signature if isinstance(signature, Ink) else stand_in(signature, trace, _made[signature])


def stand_in(scan: Scan, trace: ScanTrace, templates: Mapping[str, Any] | None = None) -> Scan:
    """Named and marked like `scan`, and checked by `trace`. `templates` are by their matchers' versions."""
    small = Scan(trace.picture, scan.name, scan.synthetic, scan.source, lifted=scan.lifted)
    _made[small] = {"scan": trace, **(templates or {})}
    return small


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
        difference = built_in_matcher("ink").explain(template_of(one), template_of(anchor))
        return replace(one, y=-one.y) if isinstance(difference, InkDifference) and difference.upside_down else one

    return list(map(upright, signatures))


def costs_among(matcher: Matcher[Template], templates: list[Template]) -> Floats:
    """(templates, templates, costs), with zeros on the diagonal."""
    rows, columns = np.triu_indices(len(templates), 1)
    pairs = [matcher.compare(templates[i], templates[j]) for i, j in zip(rows, columns, strict=True)]
    costs = np.zeros((len(templates), len(templates), len(pairs[0]) if pairs else 0))
    if pairs:
        costs[rows, columns] = costs[columns, rows] = pairs
    return costs


def is_copy(matcher: Matcher[Template], first: Template, second: Template, *, altered: bool = True) -> bool:
    return matcher.copy_odds(first, second, altered=altered) > SURE_COPY


def originals(matcher: Matcher[Template], templates: list[Template]) -> list[int]:
    """The indices of the templates that are no plain copy of an earlier one."""
    kept: list[int] = []
    for i, template in enumerate(templates):
        if not any(is_copy(matcher, template, templates[j], altered=False) for j in kept):
            kept.append(i)
    return kept
