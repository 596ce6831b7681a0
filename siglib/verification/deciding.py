"""The second step of a verdict: set the thresholds for this input, and apply them. Nothing is worded here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from siglib.scan.trace import scan_trace
from siglib.signature import Ink, Scan, Signature, device_of, source_of
from siglib.verification.scoring import Comparison
from siglib.verification.thresholds import (
    LIFTED_MARGIN,
    NO_MATCH_UP_TO,
    WEAK_EVIDENCE_MARGIN,
    Decision,
    Strictness,
    decision_for,
    thresholds,
)

MIN_MEASURED_SIZE = 150  # diagonal of the writing in pixels
COARSE_CLOCK = 0.04  # seconds; timing is recovered well from a finer one

# How the input differs from what the score was calibrated on, in a way that is known to move it.
Weakness = Literal["devices differ", "outlines only", "tiny picture"]


@dataclass(frozen=True)
class Outcome:
    decision: Decision
    strictness: Strictness
    match_from: float
    no_match_up_to: float
    weakness: Weakness | None
    other_shape: bool  # no match, and even the outline is another's
    generated: bool  # a copy, because its file says that it was made from a signature
    spared: bool  # the score says no match, but the rhythm or the line was only estimated


def decide(comparison: Comparison, strictness: Strictness) -> Outcome:
    questioned, score = comparison.questioned, comparison.score
    signatures = [questioned, *comparison.counted]
    weakness = _weakness(signatures, by_outline=score.by_outline)
    margin = score.margin + (WEAK_EVIDENCE_MARGIN if weakness else 0)
    match_from, no_match_up_to = thresholds(strictness, margin)
    if is_lifted(questioned):
        no_match_up_to = thresholds(strictness, margin + LIFTED_MARGIN)[1]

    by_score = "copy" if comparison.copied is not None else decision_for(score.value, match_from, no_match_up_to)
    other_shape = by_score == "no match" and comparison.impostor_score <= NO_MATCH_UP_TO
    # However far a generated picture strays, it was made from a signature of this shape.
    generated = bool(source_of(questioned)) and not other_shape
    # A rounded clock or a broken line alone lowers the score, as does another medium: only the shape can then reject.
    spared = by_score == "no match" and not other_shape and (any_coarse_clock(signatures) or any_mended(signatures))
    across_media = comparison.as_pictures and by_score != "copy" and not other_shape
    mixed = by_score == "match" and bool(comparison.enrolled.mixed)

    decision: Decision = by_score
    if generated:
        decision = "copy"
    elif spared or across_media or mixed or comparison.too_simple:
        decision = "inconclusive"
    other_shape = other_shape and decision == "no match"
    return Outcome(decision, strictness, match_from, no_match_up_to, weakness, other_shape, generated, spared)


def is_lifted(signature: Signature) -> bool:
    return isinstance(signature, Scan) and signature.lifted


def any_coarse_clock(signatures: Sequence[Signature]) -> bool:
    return any(isinstance(one, Ink) and one.clock_step >= COARSE_CLOCK for one in signatures)


def any_mended(signatures: Sequence[Signature]) -> bool:
    return any(isinstance(one, Scan) and scan_trace(one).mended for one in signatures)


def any_tiny(signatures: Sequence[Signature]) -> bool:
    return any(isinstance(one, Scan) and scan_trace(one).source_size < MIN_MEASURED_SIZE for one in signatures)


def devices_differ(signatures: Sequence[Signature]) -> bool:
    return len({device_of(signature) for signature in signatures} - {None}) > 1


def _weakness(signatures: Sequence[Signature], *, by_outline: bool) -> Weakness | None:
    if devices_differ(signatures):
        return "devices differ"
    if by_outline:
        return "outlines only"
    return "tiny picture" if any_tiny(signatures) else None
