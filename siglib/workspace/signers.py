"""What the signatures in one file say together. Verify, batches and `siglib verify` follow this one rule.

A file counts by the worst of its signatures that may be the claimed person's. Only one that is plainly another's is
left out, and even that file is not called clean. It is taken for a co-signer's unless all of them are others'.
"""

from collections.abc import Sequence
from dataclasses import replace

from siglib.detection.upload import Upload
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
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


def verify_each(
    workspace: Workspace, verifier: Verifier, signatures: Sequence[Upload], claimed: Person | None
) -> list[tuple[Verdict, Person | None]]:
    """Of one file. With loose references nobody is identified: whoever is named might be the one that they are of."""
    verdicts = [verifier.verify(one.signature) for one in signatures]
    if len(signatures) == 1 or not claimed:
        return [(verdict, None) for verdict in verdicts]
    people = workspace.people.all()
    return [attributed(workspace, *one, claimed, people) for one in zip(verdicts, signatures, strict=True)]


def attributed(
    workspace: Workspace, verdict: Verdict, questioned: Upload, claimed: Person, people: Sequence[Person]
) -> tuple[Verdict, Person | None]:
    """For one of several signatures in a file: its verdict once it is identified, and who else signed it, if known.

    Whom it is identified as outranks `Verdict.unrelated`, both ways. The verdict gets no name, since it is kept, and
    would keep that name after its owner is forgotten.
    """
    if verdict.decision in ("match", "copy") or not (name := workspace.identify(questioned, people).person):
        return verdict, None
    if name == claimed.name:
        return replace(verdict, unrelated=False), None
    return replace(verdict, unrelated=True, advice=()), next(one for one in people if one.name == name)


def identified_as(signer: Person) -> str:
    return f"It looks like {signer.name}'s, but was not checked against them."


def together(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """One file's verdicts, each saying what stands beside it. They are shown and kept in this form."""
    if all(map(is_anothers, verdicts)):
        return list(verdicts)
    if not any(verdict.decision == "match" for verdict in verdicts):
        return [replace(one, beside_a_doubt=True, notes=()) if is_anothers(one) else one for one in verdicts]
    in_doubt = telling(verdicts).decision != "match"

    def placed(verdict: Verdict) -> Verdict:
        if verdict.decision == "match":
            return replace(verdict, notes=(IN_DOUBT, *verdict.notes)) if in_doubt else verdict
        if is_anothers(verdict):  # its notes would explain a failure, and it is none
            return replace(verdict, beside_a_match=True, notes=())
        return replace(verdict, beside_a_match=True, notes=(BESIDE_A_MATCH[verdict.decision], *verdict.notes))

    return list(map(placed, verdicts))


def telling(verdicts: Sequence[Verdict]) -> Verdict:
    """The one that the file counts by."""
    return min(verdicts, key=lambda one: (is_anothers(one), DOUBTFUL_FIRST.index(one.decision), one.score))


def is_anothers(verdict: Verdict) -> bool:
    return verdict.unrelated and verdict.decision in ("no match", "inconclusive")


def is_co_signers(verdict: Verdict) -> bool:
    return is_anothers(verdict) and (verdict.beside_a_match or verdict.beside_a_doubt)


def headline(verdict: Verdict) -> str:
    """A co-signer never claimed to be that person, and so has failed nothing."""
    return CO_SIGNER if is_co_signers(verdict) else verdict.decision.capitalize()
