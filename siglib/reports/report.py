"""A check on one page, for a file or for someone who was not there."""

from collections.abc import Sequence
from datetime import datetime
from importlib.metadata import version

import cv2

from siglib.core.wording import style_names
from siglib.detection.upload import Upload
from siglib.reports.captions import LEGEND, difference_caption, error_rate_table, score_line, where_measured
from siglib.reports.pictures import difference_picture, thumbnail
from siglib.reports.typesetting import typeset
from siglib.signature import Pixels
from siglib.verification.identification import identification_rates
from siglib.verification.matchers import Difference
from siglib.verification.verdict import Verdict
from siglib.workspace.checks.co_signers import headline, is_co_signer

COLOURS = {"match": "#15803d", "no match": "#cf2a2a", "inconclusive": "#b86a00", "copy": "#3565d0"}
LIMITS = (
    "It weighs a likeness. It is no proof, no probability that the signature is genuine, and no examiner's opinion.",
    "It does not show that the signer read, understood or agreed to anything, or when they signed.",
    "It cannot tell a signature that was signed here from a genuine one that was copied in from elsewhere, unless "
    "that one is among the references or was checked here before. It says nothing about the rest of a document.",
    "It takes the references to be who they are said to be. Illness, age, haste or disguise can make a genuine "
    "signature fail, and a careful tracing can pass.",
)
VERIFY_NEXT = (
    "It does not test for forgery: a good imitation gets its victim's name. Verify the signature against that person."
)
IDENTIFICATION_PROTOCOL = (
    "With 5 references each, among 5 to 50 writers whom the model was not fitted on. More people, or people who sign "
    "alike, make it harder."
)


def verdict_report(
    verdict: Verdict,
    difference: Difference,
    questioned: Upload,
    references: Sequence[Upload],
    person: str | None,
    facts: Sequence[tuple[str, str]] = (),
) -> bytes:
    no_rates = _why_no_rates(verdict)
    return _report(
        questioned,
        list(zip(_labels(len(references), verdict.styles), references, strict=True)),
        [(difference_picture(difference), f"{difference_caption(verdict, difference)} {LEGEND}")],
        title="Signature check",
        facts=[
            ("Checked against", person or "the references below"),
            ("Result", score_line(verdict)),
            ("Strictness", verdict.strictness),
            *facts,
        ],
        colour=COLOURS["copy" if is_co_signer(verdict) else verdict.decision],
        headline=headline(verdict),
        detail=verdict.strength,
        notes=[*verdict.notes, *(f"It would help: {advice}" for advice in verdict.advice)],
        small_title="References",
        rates=[] if no_rates else error_rate_table(verdict),
        rates_note=no_rates or where_measured(verdict),
        limits=LIMITS,
    )


def _labels(count: int, styles: Sequence[int]) -> list[str]:
    named = style_names(styles)
    return [f"{at + 1} ({named[at].lower()})" if named else str(at + 1) for at in range(count)]


def _why_no_rates(verdict: Verdict) -> str:
    """Empty if it has some to quote."""
    for holds, what in (
        (verdict.decision == "copy", "a copy"),
        (is_co_signer(verdict), "a co-signer's signature"),
        (verdict.too_simple, "so simple a mark"),
        (verdict.mixed, "references that look like several people's"),
    ):
        if holds:
            return f"Error rates do not apply to {what}."
    return "" if verdict.error_rates else verdict.unmeasured or "None are on record for this check."


def unrepeatable_report(
    decision: str, why: str, questioned: Upload, references: Sequence[Upload], facts: Sequence[tuple[str, str]]
) -> bytes:
    """Of a kept check that used a file which is now refused."""
    return _report(
        questioned,
        [(str(number), upload) for number, upload in enumerate(references, start=1)],
        [],
        title="Signature check",
        facts=facts,
        colour=COLOURS[decision],
        headline=decision.capitalize(),
        detail="This is what an earlier release said. The check cannot be made again.",
        notes=[why],
        small_title="References",
        rates=[],
        rates_note="Today's error rates do not apply to it.",
        limits=LIMITS,
    )


def identification_report(
    questioned: Upload,
    person: str | None,
    candidates: Sequence[tuple[str, float, Upload | None]],
    model_version: str,
    notes: Sequence[str] = (),
    facts: Sequence[tuple[str, str]] = (),
) -> bytes:
    """Each candidate is a name, a score and their nearest reference. Only one who is named is shown."""
    shown, others = (candidates[:1], candidates[1:]) if person else ((), candidates)
    scores = [
        *(("Score", f"{score:+.1f}") for _, score, _ in shown),
        *(("Best of the others" if person else "Best score", f"{score:+.1f}") for _, score, _ in others[:1]),
    ]
    rates, rates_note = [], "None are on record for this model here."
    if measured := identification_rates(model_version):
        rates = [list(measured[0])]
        for name, *shares in (row.values() for row in measured):
            rates.append([name, *(f"{share}%" for share in shares)])
        rates_note = IDENTIFICATION_PROTOCOL
    return _report(
        questioned,
        [(name, upload) for name, _, upload in shown if upload],
        [],
        title="Whose signature is this?",
        facts=[("Model", model_version), *scores, *facts],
        colour=COLOURS["match" if person else "inconclusive"],
        headline=person or "Nobody named",
        detail="It is their signature or an imitation of it." if person else "It does not clearly fit any one person.",
        notes=[*notes, "A score above 0 favours that person over a stranger."],
        small_title="Their nearest reference",
        rates=rates,
        rates_note=rates_note,
        limits=(VERIFY_NEXT, *LIMITS),
    )


def _report(
    questioned: Upload,
    known: Sequence[tuple[str, Upload]],
    beside: Sequence[tuple[Pixels, str]],
    *,
    facts: Sequence[tuple[str, str]],
    **content: object,
) -> bytes:
    large = [(thumbnail(questioned.shown, (1100, 500)), "The signature, as it was kept for the check"), *beside]
    content |= {
        "made": f"Siglib {version('siglib')}, {datetime.now().astimezone():%Y-%m-%d %H:%M %z}",
        "facts": [(name, _truncated(text)) for name, text in [("Signature", _source(questioned)), *facts] if text],
        "large": [_picture(*one) for one in large],
        "small": [_picture(thumbnail(upload.shown), label) for label, upload in known],
        "hashes": [_hash_row(label, upload) for label, upload in [("Checked", questioned), *known]],
    }
    return typeset("report.typ", content)


def _picture(pixels: Pixels, label: str) -> dict[str, object]:
    png = cv2.imencode(".png", pixels[..., ::-1] if pixels.ndim == 3 else pixels, [cv2.IMWRITE_PNG_COMPRESSION, 4])[1]
    return {"png": png.tolist(), "label": label}


def _source(upload: Upload) -> str:
    return str(upload.origin or upload.name)


def _hash_row(label: str, upload: Upload) -> tuple[str, str]:
    return _truncated(f"{label}: {_source(upload)}"), upload.given_sha256


def _truncated(text: str, max_length: int = 600) -> str:
    return text if len(text) <= max_length else f"{text[:max_length]}…"
