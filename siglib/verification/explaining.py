"""The third step of a verdict: put the outcome into words, with its error rates, caveats and advice."""

from collections.abc import Iterator, Sequence

from siglib.signature import Scan, Signature, device_of
from siglib.verification.deciding import (
    MIN_MEASURED_SIZE,
    Outcome,
    Weakness,
    any_coarse_clock,
    any_mended,
    any_tiny,
    devices_differ,
    is_lifted,
)
from siglib.verification.model import Score
from siglib.verification.scoring import Comparison
from siglib.verification.thresholds import Strictness
from siglib.verification.verdict import Verdict

ENOUGH_REFERENCES = 5
LIFTED = (
    "It was lifted from a page, where print, lines or a stamp may have cost it strokes. That makes a genuine signature "
    "fail several times as often as on clean paper, so check that its picture is whole."
)
OTHER_SHAPE = "Even its outline differs. If you expected a match, check that it is whole and free of print."
SORT = "Remove the references that are not this person's. If all are theirs, enrol them as several styles."
SIGN_IN_FULL = "Ask for a full signature, for the references too, or for other proof of who made the mark."
ROUNDED = (
    "A clock was rounded coarsely, as some browsers do for privacy, so the rhythm could only be estimated. "
    "That is too little to reject a signature of the right shape."
)
BROKEN = (
    "A picture's strokes are broken, as by a fax, and had to be joined again. "
    "That is too little to reject a signature of the right shape. Scan the original in grey."
)
TURNED = "It lay on its side or upside down, and was turned to fit the references."
WEAKNESSES: dict[Weakness, str] = {
    "devices differ": "The devices differ",
    "outlines only": "A picture shows no trace of a pen's pressure, and only the outlines were compared",
    "tiny picture": "A picture is very small",
}


def explain(comparison: Comparison, outcome: Outcome) -> Verdict:
    score, enrolled = comparison.score, comparison.enrolled
    unmeasured = _why_unmeasured([comparison.questioned, *comparison.counted], score, outcome.strictness)
    return Verdict(
        decision=outcome.decision,
        score=score.value,
        references=len(comparison.counted),
        nearest=comparison.nearest,
        model_version=score.model_version,
        strictness=outcome.strictness,
        match_from=outcome.match_from,
        no_match_up_to=outcome.no_match_up_to,
        as_pictures=comparison.as_pictures,
        generated=outcome.generated,
        unrelated=outcome.other_shape and not comparison.may_be_imitation,
        too_simple=comparison.too_simple,
        mixed=bool(enrolled.mixed),
        quarter_turns=comparison.quarter_turns,
        styles=enrolled.styles if any(enrolled.styles) else (),
        error_rates_by_strictness=() if unmeasured or comparison.too_simple or enrolled.mixed else score.error_rates,
        unmeasured=unmeasured,
        notes=(*_notes(comparison, outcome), *score.notes),
        advice=tuple(_advice(comparison)) if outcome.decision == "inconclusive" else (),
    )


def on_mixed(hands: Sequence[Sequence[int]]) -> str:
    groups = " and ".join(f"({', '.join(str(at + 1) for at in hand)})" for hand in hands)
    return f"The references look like {len(hands)} different people's: {groups}."


def _notes(comparison: Comparison, outcome: Outcome) -> Iterator[str]:
    questioned, rejected_or_open = comparison.questioned, outcome.decision in ("no match", "inconclusive")
    if comparison.quarter_turns:
        yield TURNED
    if mixed := comparison.enrolled.mixed:
        yield on_mixed(mixed)
    if is_lifted(questioned) and rejected_or_open and not (outcome.other_shape or comparison.too_simple):
        yield LIFTED
    if outcome.other_shape and isinstance(questioned, Scan):
        yield OTHER_SHAPE
    if outcome.spared:
        yield BROKEN if any_mended([questioned, *comparison.counted]) else ROUNDED
    yield from _on_references(comparison)
    if outcome.weakness and not comparison.as_pictures:
        yield f"{WEAKNESSES[outcome.weakness]}, so it takes stronger evidence than usual to decide either way."


def _on_references(comparison: Comparison) -> Iterator[str]:
    questioned, references = comparison.questioned, comparison.enrolled.references
    if comparison.as_pictures:
        yield "Drawn and scanned signatures were compared as images. That can never give a match."
    elif left_out := sum(reference.kind != questioned.kind for reference in references):
        other = "drawn" if isinstance(questioned, Scan) else "scanned"
        yield f"Left out: {left_out} {other} of the {len(references)} references, since the kinds differ."
    if repeats := len(comparison.enrolled.repeated):
        yield f"The same reference was given more than once and counts as one ({repeats} left out)."
    for at in comparison.references.disagreeing:
        yield f"Reference {at + 1} is unlike the others. Check that it is the same person's."
    if any(signature.synthetic for signature in (questioned, *references)):
        yield "Synthetic signatures were used. This check says nothing about accuracy on real ones."


def _why_unmeasured(signatures: Sequence[Signature], score: Score, strictness: Strictness) -> str | None:
    devices = {device_of(signature) for signature in signatures}
    if len({signature.kind for signature in signatures}) > 1:
        what = "drawn signatures against scanned ones"
    elif "mouse" in devices:
        what = "signatures made with a mouse"
    elif None in devices:
        what = "ink that does not say which device recorded it"
    elif len(devices) > 1:
        what = "a pen against a finger"
    elif any_coarse_clock(signatures):
        what = "ink with a rounded clock"
    elif any_tiny(signatures):
        what = f"signatures under {MIN_MEASURED_SIZE} pixels across"
    elif any_mended(signatures):
        what = "pictures with broken strokes"
    elif score.by_outline:
        what = "pictures whose line software drew"
    elif any(map(is_lifted, signatures)):
        what = "signatures lifted from a page, which are misjudged more often than clean scans"
    elif not score.error_rates:
        what = "this model on such input"
    elif all(one.strictness != strictness for one in score.error_rates):
        what = "this model at this strictness"
    else:
        return None
    return f"No error rates have been measured for {what}. The answer may be less reliable than it sounds."


def _advice(comparison: Comparison) -> Iterator[str]:
    if comparison.too_simple or comparison.enrolled.mixed:
        yield SIGN_IN_FULL if comparison.too_simple else SORT
        return
    questioned, count = comparison.questioned, len(comparison.counted)
    signatures = [questioned, *comparison.counted]
    if comparison.as_pictures:
        yield "Use the same kind on both sides: all scanned, or all drawn."
    elif devices_differ(signatures):
        yield "Sign with the same device as for the references."
    elif device_of(questioned) == "mouse":
        yield "Use a pen or a finger rather than a mouse, for the references too."
    if any_coarse_clock(signatures):
        yield "Sign in a browser that does not round its clock, or allow this page to time it precisely."
    if count < ENOUGH_REFERENCES:
        yield f"Add references: {count} counted, and {ENOUGH_REFERENCES} or more decide more often."
    else:
        yield "Add recent references, signed on different days."
    if any_tiny(signatures):
        yield "Scan at a higher resolution: 300 dpi is plenty."
    elif isinstance(questioned, Scan):
        yield "Check that the picture shows all of the signature, and nothing else."
    yield "Ask for a fresh signature, written at the usual pace."
