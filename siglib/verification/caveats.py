"""What a verdict's reader should know about the input, and what would improve it."""

from collections.abc import Sequence

from siglib.signature import Ink, Scan, Signature
from siglib.verification.decisions import ErrorRates, Strictness
from siglib.verification.matchers import trace_of

SMALLEST_MEASURED = 150  # diagonal of the writing in pixels
ENOUGH_REFERENCES = 5
COARSE_CLOCK = 0.04  # seconds; timing is recovered well from a finer one
LIFTED = (
    "It was lifted from a page, where print, lines or a stamp may have cost it strokes. That makes a genuine signature "
    "fail several times as often as on clean paper, so check that its picture is whole."
)
FOREIGN = "Even its outline differs. If you expected a match, check that it is whole and free of print."
SORT = "Remove the references that are not this person's. If all are theirs, enrol them as several styles."
SIGN_IN_FULL = "Ask for a full signature, for the references too, or for other proof of who made the mark."
ROUNDED = (
    "A clock was rounded coarsely, as some browsers do for privacy, so the rhythm could only be estimated. "
    "That is too little to reject a signature of the right shape."
)
TURNED = "It lay on its side or upside down, and was turned to fit the references."


def device_of(signature: Signature) -> str | None:
    return signature.pointer if isinstance(signature, Ink) else "scan"


def any_coarse_clock(signatures: Sequence[Signature]) -> bool:
    return any(isinstance(one, Ink) and one.clock_step >= COARSE_CLOCK for one in signatures)


def weakness(signatures: Sequence[Signature], *, by_outline: bool) -> str | None:
    """How they differ from what the score was calibrated on, in a way that is known to move it."""
    if len({device_of(signature) for signature in signatures} - {None}) > 1:
        return "The devices differ"
    if by_outline:
        return "A picture shows no trace of a pen's pressure, and only the outlines were compared"
    return "A picture is very small" if _any_tiny(signatures) else None


def on_weakness(cause: str | None) -> tuple[str, ...]:
    return (f"{cause}, so it takes stronger evidence than usual to decide either way.",) if cause else ()


def why_unmeasured(
    signatures: Sequence[Signature], rates: Sequence[ErrorRates], strictness: Strictness, *, by_outline: bool
) -> str | None:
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
    elif _any_tiny(signatures):
        what = f"signatures under {SMALLEST_MEASURED} pixels across"
    elif by_outline:
        what = "pictures whose line software drew"
    elif any(isinstance(one, Scan) and one.lifted for one in signatures):
        what = "signatures lifted from a page, which are misjudged more often than clean scans"
    elif not rates:
        what = "this model on such input"
    elif all(one.strictness != strictness for one in rates):
        what = "this model at this strictness"
    else:
        return None
    return f"No error rates have been measured for {what}. The answer may be less reliable than it sounds."


def on_references(
    questioned: Signature, references: Sequence[Signature], *, repeats: int, disagreeing: Sequence[int]
) -> list[str]:
    said = []
    if not (alike := sum(reference.kind == questioned.kind for reference in references)):
        said.append("Drawn and scanned signatures were compared as images. That can never give a match.")
    elif left_out := len(references) - alike:
        other = "drawn" if isinstance(questioned, Scan) else "scanned"
        said.append(f"Left out: {left_out} {other} of the {len(references)} references, since the kinds differ.")
    if repeats:
        said.append(f"The same reference was given more than once and counts as one ({repeats} left out).")
    said += [f"Reference {at + 1} is unlike the others. Check that it is the same person's." for at in disagreeing]
    if any(signature.synthetic for signature in (questioned, *references)):
        said.append("Synthetic signatures were used. This check says nothing about accuracy on real ones.")
    return said


def on_mixed(hands: Sequence[Sequence[int]]) -> str:
    groups = " and ".join(f"({', '.join(str(at + 1) for at in hand)})" for hand in hands)
    return f"The references look like {len(hands)} different people's: {groups}."


def advice(questioned: Signature, references: Sequence[Signature]) -> tuple[str, ...]:
    everything = (questioned, *references)
    said = []
    if references[0].kind != questioned.kind:
        said.append("Use the same kind on both sides: all scanned, or all drawn.")
    elif len({device_of(signature) for signature in everything} - {None}) > 1:
        said.append("Sign with the same device as for the references.")
    elif device_of(questioned) == "mouse":
        said.append("Use a pen or a finger rather than a mouse, for the references too.")
    if any_coarse_clock(everything):
        said.append("Sign in a browser that does not round its clock, or allow this page to time it precisely.")
    if len(references) < ENOUGH_REFERENCES:
        said.append(f"Add references: {len(references)} counted, and {ENOUGH_REFERENCES} or more decide more often.")
    else:
        said.append("Add recent references, signed on different days.")
    if _any_tiny(everything):
        said.append("Scan at a higher resolution: 300 dpi is plenty.")
    elif isinstance(questioned, Scan):
        said.append("Check that the picture shows all of the signature, and nothing else.")
    said.append("Ask for a fresh signature, written at the usual pace.")
    return tuple(said)


def _any_tiny(signatures: Sequence[Signature]) -> bool:
    return any(isinstance(one, Scan) and trace_of(one).source_size < SMALLEST_MEASURED for one in signatures)
