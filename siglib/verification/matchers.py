"""The built-in matchers, which compare two signatures of one kind by their templates.

A signature becomes a trace, which needs no weights, and `prepare` makes a template of that: nested dataclasses of
arrays, so that it can be cached. `compare` gives positive costs, the same both ways round and the most telling first;
`distance` is that first one alone. `copy_odds` is the log odds that two templates are one act of signing.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from siglib.core.arrays import Arrays
from siglib.core.files import DATA
from siglib.ink.matcher import InkDifference, InkMatcher
from siglib.ink.rendering import render
from siglib.ink.trace import ink_trace
from siglib.nn.layers import NumpyLayers
from siglib.scan.matcher import OutlineMatcher, ScanDifference, ScanMatcher
from siglib.scan.trace import scan_trace
from siglib.shape.complexity import is_simple
from siglib.signature import Floats, Ink, Kind, Scan, Signature

TemplateMatcher = ScanMatcher | InkMatcher
Difference = ScanDifference | InkDifference

MATCHER_TYPES: dict[Kind, type[TemplateMatcher]] = {"scan": ScanMatcher, "ink": InkMatcher}
CODE_VERSION = 2  # raise it when the same weights would give other templates or costs
SURE_COPY = 3.0  # log odds, for a pair with no other references to show how steady the hand is


def matcher_with(kind: Kind, weights: Arrays) -> TemplateMatcher:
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
def built_in_matcher(kind: Kind) -> TemplateMatcher:
    return matcher_with(kind, built_in_weights(kind))


def trace_of(signature: Signature, kind: Kind | None = None) -> Any:
    """Preprocess a signature as the matchers do. The result is computed once, and must not be changed.

    Parameters
    ----------
    signature : Scan or Ink
    kind : {"scan", "ink"}, optional
        By default the signature's own. With "scan", ink is drawn as a picture first.

    Returns
    -------
    ScanTrace or InkTrace
        Of a scan, `line` is its centre line and `picture` the writing alone. Of ink, `track` holds `points` at 100 Hz,
        centred and with a root mean square radius of 1, and `down`, `pressure` and `seconds`.

    Raises
    ------
    InputError
        If it is no signature.

    Examples
    --------
    >>> trace_of(siglib.read("questioned.png")).line.points.shape[1]
    2
    """
    if isinstance(signature, Scan):
        return scan_trace(signature)
    if kind == "scan":
        return signature.memoised("picture's trace", lambda: scan_trace(render(signature)))
    return ink_trace(signature)


def template_of(signature: Signature, matcher: TemplateMatcher | None = None) -> Any:
    """By default for the built-in matcher of its kind."""
    matcher = matcher or built_in_matcher(signature.kind)
    return signature.memoised(matcher.version, lambda: matcher.prepare(trace_of(signature, matcher.kind)))


def is_simple_mark(signature: Signature) -> bool:
    return signature.memoised("simple", lambda: is_simple(trace_of(signature).line))


def comparison_modality(questioned: Kind, references: Sequence[Kind]) -> tuple[Kind, list[int]]:
    """Which matcher compares, and which references: those of the questioned kind, or failing that all as pictures."""
    alike = [index for index, kind in enumerate(references) if kind == questioned]
    return (questioned, alike) if alike else ("scan", list(range(len(references))))


def same_way_up(signatures: Sequence[Signature]) -> list[Signature]:
    """Turn over any ink whose file does not say which way y points, if it fits the others better that way."""
    anchor = max(reversed(signatures), key=lambda one: isinstance(one, Ink) and one.y_direction_known)

    def upright(one: Signature) -> Signature:
        if not isinstance(one, Ink) or one.y_direction_known:
            return one
        difference = built_in_matcher("ink").explain(template_of(one), template_of(anchor))
        return replace(one, y=-one.y) if isinstance(difference, InkDifference) and difference.upside_down else one

    return list(map(upright, signatures))


def costs_among(matcher: TemplateMatcher, templates: Sequence[Any]) -> Floats:
    """(templates, templates, costs), with zeros on the diagonal."""
    rows, columns = np.triu_indices(len(templates), 1)
    pairs = [matcher.compare(templates[i], templates[j]) for i, j in zip(rows.tolist(), columns.tolist(), strict=True)]
    costs = np.zeros((len(templates), len(templates), len(pairs[0]) if pairs else 0))
    if pairs:
        costs[rows, columns] = costs[columns, rows] = pairs
    return costs


def is_copy(matcher: TemplateMatcher, first: Any, second: Any, *, altered: bool = True) -> bool:
    """To allow for a cut or a warp takes longer."""
    return matcher.copy_odds(first, second, altered=altered) > SURE_COPY


def originals(matcher: TemplateMatcher, templates: Sequence[Any]) -> list[int]:
    """The indices of the templates that are no plain copy of an earlier one."""
    kept: list[int] = []
    for i, template in enumerate(templates):
        if not any(is_copy(matcher, template, templates[j], altered=False) for j in kept):
            kept.append(i)
    return kept
