"""The report of a check in the history, which holds its inputs and outcome but not its pictures."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from siglib.errors import InputError
from siglib.reports.report import identification_report, unrepeatable_report, verdict_report
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.checks.history import Check, numeric_fields

NOT_REPEATED = "Siglib or its model has changed since this check, and today's error rates do not apply to it."


def kept_report(workspace: Workspace, check: Check) -> bytes:
    """It says what the verdict said. The check is made again for the pictures, with its own model if that exists."""
    inputs, questioned = workspace.history.inputs(check.id), check.questioned.open()
    facts = [("Checked", f"{check.checked_at.astimezone():%Y-%m-%d %H:%M %z}"), ("Note", check.note)]
    if check.task == "identify":
        candidates = [(name, score, None) for name, score in inputs.candidates]
        return identification_report(questioned, check.person, candidates, check.model_version, facts=facts)
    version, _, level = check.model_version.partition(", ")
    model = None
    with suppress(InputError):
        model = workspace.runs.model(version.partition("+")[2], "verify")
    references = [file.open() for file in inputs.references]
    if why := next(filter(None, (upload.refusal for upload in (questioned, *references))), None):
        result = f"score {check.score or 0:+.2f}, model {check.model_version}"
        facts = [("Checked against", check.person or "the references below"), ("Result", result), *facts]
        return unrepeatable_report(check.decision, why, questioned, references, facts)
    strictness: Any = level or "balanced"
    styles = check.verdict.styles if check.verdict else ()
    verifier = Verifier((upload.signature for upload in references), model, strictness=strictness, styles=styles)
    today = verifier.verify(questioned.signature)
    kept = check.verdict or _without_remarks(check, version, today)
    # A reused signature and a co-signer's were judged by other signatures too, which are not checked again.
    alone = not (kept.seen_on or kept.beside_a_match or kept.beside_a_doubt)
    if version == today.model_version and abs(kept.score - today.score) < 0.005 and _agree(kept, today):
        verdict = replace(today, decision=kept.decision, seen_on=kept.seen_on, **numeric_fields(kept))
        verdict = replace(verdict, notes=kept.notes + today.notes, advice=() if kept.seen_on else today.advice)
    else:
        verdict = replace(kept, nearest=today.nearest, unmeasured=NOT_REPEATED)
        outcome = f"{today.decision}, " if alone else ""
        facts.append(("Checked again today", f"{outcome}score {today.score:+.2f}, model {today.model_version}"))
    difference = verifier.explain(questioned.signature, today)
    return verdict_report(verdict, difference, questioned, references, check.person, facts)


def _agree(kept: Verdict, today: Verdict) -> bool:
    return bool(kept.seen_on) or kept.decision == today.decision


def _without_remarks(check: Check, version: str, today: Verdict) -> Verdict:
    """Formats 1 to 4 kept only the decision, the score and the model."""
    decision: Any = check.decision
    if decision != today.decision:
        bounds = today.match_from, today.no_match_up_to
        today = Verdict(decision, 0, today.references, today.nearest, version, today.strictness, *bounds)
    return replace(
        today, score=check.score or 0, model_version=version, error_rates_by_strictness=(), notes=(), advice=()
    )
