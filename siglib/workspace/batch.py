"""Check many files, so that no bad one stops the rest."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from siglib.errors import InputError
from siglib.parallel import in_processes, processes_for
from siglib.reading import Origin, Upload
from siglib.reading.document import Document
from siglib.verification.decisions import Strictness
from siglib.verification.model import Model
from siglib.verification.trained import ChosenModel
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.claims import Claim
from siglib.workspace.history import NewCheck
from siglib.workspace.people import Person
from siglib.workspace.store import new_id

CHUNK = 32  # files in flight for each worker, and so in one turn at the store
WORTH_PROCESSES = 40  # files
ERROR, NOBODY = "error", "nobody"
DOUBTFUL_FIRST = ("no match", "copy", NOBODY, "inconclusive", ERROR, "match")
IDENTIFIED = "No person was claimed, so this is the one whom it was identified as."


@dataclass(frozen=True)
class Outcome:
    """Of one signature, or of a file that gave none."""

    claim: Claim
    decision: str
    remark: str = ""
    person: Person | None = None
    verdict: Verdict | None = None
    origin: Origin | None = None
    sha256: str = ""

    @property
    def row(self) -> dict[str, object]:
        return {
            "file": self.claim.file,
            "person": self.person.name if self.person else self.claim.name or None,
            "page": self.origin.page if self.origin else None if self.decision == ERROR else 1,
            "box": self.origin and self.origin.box,
            "decision": self.decision,
            "score": self.verdict and self.verdict.score,
            "remark": self.remark,
            "model": self.verdict and self.verdict.model_version,
            "sha256": self.sha256 or None,
        }


Checked = tuple[Outcome, Upload | None]


class Batch:
    def __init__(
        self,
        workspace: Workspace,
        people: Sequence[Person],
        model: Model | ChosenModel | None = None,
        strictness: Strictness = "balanced",
    ) -> None:
        self._workspace, self.people, self._model, self._strictness = workspace, people, model, strictness
        self._by_name = {person.name: person for person in people}
        self._key = new_id()
        self._preparing = threading.Lock()
        self._references: Callable[[Person], list[Upload]] = lru_cache(CHUNK)(Person.uploads)
        self._prepared: Callable[[Person], tuple[Verifier, list[Upload]]] = lru_cache(CHUNK)(self._prepare)

    def run(
        self, claims: Sequence[Claim], *, keep: bool, note: str = "", stopped: Callable[[], bool] = bool
    ) -> Iterator[list[Checked]]:
        """File by file, a person at a time. With `keep`, whatever it has yielded is in the history."""
        claims = sorted(claims, key=lambda claim: claim.person.id if claim.person else "")
        processes = processes_for(len(claims), worth_it=WORTH_PROCESSES)
        job = (self._key, self._workspace.store.home, self._model, self._strictness)
        for start in range(0, len(claims), CHUNK * processes):
            if stopped():
                return
            chunk = claims[start : start + CHUNK * processes]
            if processes > 1:
                answers = list(in_processes(_in_worker, ((job, _packed(claim)) for claim in chunk), processes))
            else:
                answers = [self.check_file(claim) for claim in takewhile(lambda _: not stopped(), chunk)]
            files = [
                [(replace(outcome, claim=claim), upload) for outcome, upload in file]
                for claim, file in zip(chunk, answers, strict=False)
            ]
            if keep:
                self._keep([one for file in files for one in file], note)
            yield from files

    def verifier(self, person: Person) -> tuple[Verifier, list[Upload]]:
        with self._preparing:
            return self._prepared(person)

    def _prepare(self, person: Person) -> tuple[Verifier, list[Upload]]:
        if not (references := self._references(person)):
            raise InputError(f"{person.name} has no references.")
        return Verifier((one.signature for one in references), self._model, strictness=self._strictness), references

    def check_file(self, claim: Claim) -> list[Checked]:
        try:
            if claim.problem:
                raise InputError(claim.problem)
            signatures = signatures_of(claim)
            checked: list[Checked] = [(self._check(claim, upload), upload) for upload in signatures]
        except InputError as error:
            cause = str(error).removeprefix(f"{PurePosixPath(claim.file).name}: ")
            return [(Outcome(claim, ERROR, cause[:1].upper() + cause[1:], claim.person), None)]
        if any(outcome.decision == "match" for outcome, _ in checked):
            return [(_beside_a_match(outcome), upload) for outcome, upload in checked]
        return checked

    def _check(self, claim: Claim, upload: Upload) -> Outcome:
        found = Outcome(
            claim,
            NOBODY,
            "Nobody enrolled signs like this.",
            None,
            None,
            upload.origin,
            (upload.origin or upload).sha256,
        )
        person = claim.person or self._by_name.get(self._workspace.identify(upload, self.people).person or "")
        if person is None:
            return found
        verdict = self.verifier(person)[0].verify(upload.signature)
        remarks = [IDENTIFIED] * (claim.person is None) + [*filter(None, [verdict.unmeasured]), *verdict.notes]
        return replace(found, decision=verdict.decision, remark=" ".join(remarks), person=person, verdict=verdict)

    def _keep(self, checked: Sequence[Checked], note: str) -> None:
        checks = [
            NewCheck.of_verdict(outcome.verdict, upload, self._references(outcome.person), outcome.person.id, note)
            for outcome, upload in checked
            if upload and outcome.verdict and outcome.person
        ]
        self._workspace.history.add(*checks)


_working: dict[str, Batch] = {}  # in a worker's process: the batch that it is a part of


def _packed(claim: Claim) -> Claim:
    """With its file's content, since an open zip cannot go to another process."""
    try:
        return replace(claim, read=partial(bytes, b"" if claim.problem else claim.read()))
    except InputError as error:
        return replace(claim, read=bytes, problem=str(error))


def _in_worker(job: tuple[str, Path, Model | ChosenModel | None, Strictness], claim: Claim) -> list[Checked]:
    key, home, model, strictness = job
    if key not in _working:
        _working.clear()
        _working[key] = Batch(Workspace(home), Workspace(home).people.all(), model, strictness)
    return _working[key].check_file(claim)


def signatures_of(claim: Claim) -> list[Upload]:
    return Document(Upload(PurePosixPath(claim.file).name, claim.read())).signatures(claim.page)


def doubtful_first(files: Sequence[Sequence[Outcome]]) -> list[Outcome]:
    """A file's signatures stay together."""
    return [outcome for file in sorted(files, key=lambda file: _rank(_telling(file))) for outcome in file]


def file_decision(file: Sequence[Outcome]) -> str:
    return _telling(file).decision


def _telling(file: Sequence[Outcome]) -> Outcome:
    """Its best signature, since others may have signed too. But no match outweighs an imitation beside it."""
    return min(filter(_is_suspect, file), key=_rank, default=max(file, key=_rank))


def _is_suspect(outcome: Outcome) -> bool:
    return outcome.decision in ("no match", "copy") and not (outcome.verdict and outcome.verdict.unrelated)


def _rank(outcome: Outcome) -> tuple[int, float]:
    return DOUBTFUL_FIRST.index(outcome.decision), outcome.verdict.score if outcome.verdict else 0.0


def _beside_a_match(outcome: Outcome) -> Outcome:
    if outcome.decision == "match":
        return outcome
    doubt = "but this one imitates or repeats theirs" if _is_suspect(outcome) else "and this may be someone else's"
    return replace(outcome, remark=f"Another signature in this file is a match, {doubt}.")
