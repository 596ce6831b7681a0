"""The report of a check in the history, which holds its inputs and outcome but not its pictures."""

from contextlib import suppress
from typing import Any

from siglib.errors import InputError
from siglib.ui.printing.report import identification_report, verdict_report
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.history import Check


def kept_report(workspace: Workspace, check: Check) -> bytes:
    """A verification is made again, with its own model if that still exists. Both outcomes are printed."""
    inputs, questioned = workspace.history.inputs(check.id), check.questioned.open()
    when = f"{check.checked_at.astimezone():%Y-%m-%d %H:%M %z}"
    if check.task == "identify":
        candidates = [(name, score, None) for name, score in inputs.candidates]
        facts = [("Checked", when), ("Note", check.note)]
        return identification_report(questioned, check.person, candidates, check.model_version, facts=facts)
    version, _, level = check.model_version.partition(", ")
    model = None
    with suppress(InputError):
        model = workspace.runs.model(version.partition("+")[2], "verify")
    references = [file.open() for file in inputs.references]
    strictness: Any = level or "balanced"
    verifier = Verifier((upload.signature for upload in references), model, strictness=strictness)
    verdict = verifier.verify(questioned.signature)
    facts = [
        ("First checked", f"{when}: {check.decision}, score {check.score:+.2f}, model {version}"),
        ("Note", check.note),
    ]
    difference = verifier.explain(questioned.signature, verdict)
    return verdict_report(verdict, difference, questioned, references, check.person, facts)
