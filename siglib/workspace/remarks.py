"""What a verdict said beside its decision, as History keeps it: numbers, flags and ids, and so nobody's name."""

import json
from dataclasses import fields
from typing import Any

from siglib.verification.thresholds import Decision
from siglib.verification.verdict import Verdict
from siglib.workspace.database import Connection
from siglib.workspace.sighted import Seen, described, first_id
from siglib.workspace.sightings import SAME_SHEET, seen_before

NOT_IN_HISTORY = "one whose check is not in History"


def remarks_cell(database: Connection, verdict: Verdict) -> str:
    remarks = {name: value for name, value in findings(verdict).items() if name != "score" and value is not False}
    if verdict.seen_on:
        remarks["seen_on"] = first_id(database, verdict.seen_on.place) if isinstance(verdict.seen_on, Seen) else None
    if SAME_SHEET in verdict.notes:
        remarks["in_another_file"] = True
    for note in verdict.notes:
        if isinstance(note, Seen):
            remarks["seen_before"] = first_id(database, note.place)
    return json.dumps(remarks, default=lambda number: number.item())  # some are NumPy's


def recalled(database: Connection, decision: Decision, score: float, model_version: str, cell: str) -> Verdict:
    """Without its error rates, and with no notes but those on where its signature was seen."""
    version, _, level = model_version.partition(", ")
    strictness: Any = level or "balanced"
    said: dict[str, Any] = json.loads(cell)
    said |= {name: tuple(one) for name, one in said.items() if isinstance(one, list)}
    if "seen_on" in said:
        said["seen_on"] = described(database, said["seen_on"]) or NOT_IN_HISTORY
    if said.get("in_another_file"):
        said["notes"] = (SAME_SHEET,)
    if where := described(database, said.get("seen_before")):
        said["notes"] = (seen_before(where),)
    known = {field.name: said[field.name] for field in fields(Verdict) if field.name in said}
    return Verdict(decision=decision, score=score, model_version=version, strictness=strictness, **known)


def findings(verdict: Verdict) -> dict[str, Any]:
    """Every field that is a flag, a number or a tuple of positions."""
    plain = (bool, int, float, tuple[int, ...])
    return {field.name: getattr(verdict, field.name) for field in fields(verdict) if field.type in plain}
