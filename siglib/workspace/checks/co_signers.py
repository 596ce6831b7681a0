"""What the signatures in one file say together. Verify, batches and `siglib verify` follow this one rule.

A file counts by the worst of its signatures that may be the claimed person's. Only one that is plainly another's is
left out, and even that file is not called clean. It is taken for a co-signer's unless all of them are others'.
"""

from collections.abc import Sequence
from dataclasses import replace

from siglib.verification.verdict import Verdict
from siglib.workspace.people import Person

ERROR, NOBODY = "error", "nobody"
DOUBTFUL_FIRST = ("no match", "copy", NOBODY, "inconclusive", ERROR, "match")
CO_SIGNER = "A co-signer?"
IN_DOUBT = "Another signature in this file is in doubt, so the file does not count as a match."
BESIDE_A_MATCH = {
    "no match": "Another signature in this file is a match, and this one is not. It may be an imitation.",
    "copy": "Another signature in this file is a match, but this one is a copy.",
    "inconclusive": "Another signature in this file is a match. This one may be theirs, an imitation or a co-signer's.",
}


def identified_as(signer: Person) -> str:
    return f"It looks like {signer.name}'s, but was not checked against them."


def combine_verdicts(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """One file's verdicts, each saying what stands beside it. They are shown and kept in this form."""
    if all(map(is_someone_elses, verdicts)):
        return list(verdicts)
    if not any(verdict.decision == "match" for verdict in verdicts):
        return [replace(one, beside_a_doubt=True, notes=()) if is_someone_elses(one) else one for one in verdicts]
    in_doubt = decisive_verdict(verdicts).decision != "match"

    def annotated(verdict: Verdict) -> Verdict:
        if verdict.decision == "match":
            return replace(verdict, notes=(IN_DOUBT, *verdict.notes)) if in_doubt else verdict
        if is_someone_elses(verdict):  # its notes would explain a failure, and it is none
            return replace(verdict, beside_a_match=True, notes=())
        return replace(verdict, beside_a_match=True, notes=(BESIDE_A_MATCH[verdict.decision], *verdict.notes))

    return list(map(annotated, verdicts))


def decisive_verdict(verdicts: Sequence[Verdict]) -> Verdict:
    """The one that the file counts by."""
    return min(verdicts, key=lambda one: (is_someone_elses(one), DOUBTFUL_FIRST.index(one.decision), one.score))


def is_someone_elses(verdict: Verdict) -> bool:
    return verdict.unrelated and verdict.decision in ("no match", "inconclusive")


def is_co_signer(verdict: Verdict) -> bool:
    return is_someone_elses(verdict) and (verdict.beside_a_match or verdict.beside_a_doubt)


def headline(verdict: Verdict) -> str:
    """A co-signer never claimed to be that person, and so has failed nothing."""
    return CO_SIGNER if is_co_signer(verdict) else verdict.decision.capitalize()
