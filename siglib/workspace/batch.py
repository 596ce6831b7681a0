"""Check files against enrolled people: one with several signatures, or many, of which no bad one stops the rest."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, takewhile
from pathlib import Path, PurePosixPath

from siglib.core.parallel import in_processes, processes_for
from siglib.core.wording import counted
from siglib.detection.document import Document
from siglib.detection.upload import Origin, Upload
from siglib.errors import InputError
from siglib.io.lists import RESULT_COLUMNS
from siglib.verification.thresholds import Strictness
from siglib.verification.trained import Model
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.checks.claims import Claim
from siglib.workspace.checks.co_signers import (
    DOUBTFUL_FIRST,
    ERROR,
    NOBODY,
    combine_verdicts,
    decisive_verdict,
    identified_as,
    is_co_signer,
    is_someone_elses,
)
from siglib.workspace.checks.history import NewCheck
from siglib.workspace.checks.reuse import ReuseDetector
from siglib.workspace.people import Person
from siglib.workspace.store import new_id

# In flight for each worker, and so in one transaction. The bytes bound the memory that large files take.
CHUNK_FILES, CHUNK_BYTES = 32, 20_000_000
MAX_PREPARED = 32  # people whose references are held ready
WORTH_PROCESSES = 40  # files
NOBODY_CLAIMED = (
    "Nothing says whose these are, so each was identified first. A match does not show who should have signed."
)
IDENTIFIED = "No person was claimed, so this is the one whom it resembles."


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
    signer: Person | None = None  # someone other than `person`, whom it was identified as
    co_signer: bool = False  # it is plainly someone else's, beside one that may be the person's
    kept_as: str | None = None  # its check in the history

    @property
    def row(self) -> dict[str, object]:
        without_origin = None if self.decision == ERROR else 1
        cells = (
            self.claim.file,
            self.person.name if self.person else self.claim.name or None,
            self.origin.page if self.origin else without_origin,
            self.origin and self.origin.box,
            self.decision,
            self.verdict and self.verdict.score,
            self.remark,
            self.verdict and self.verdict.model_version,
            self.sha256 or None,
        )
        return dict(zip(RESULT_COLUMNS, cells, strict=True))


Checked = tuple[Outcome, Upload | None]


class Batch:
    def __init__(
        self,
        workspace: Workspace,
        people: Sequence[Person],
        model: Model | None = None,
        strictness: Strictness = "balanced",
    ) -> None:
        self.workspace, self.people, self._model, self._strictness = workspace, people, model, strictness
        self._by_name = {person.name: person for person in people}
        self._key, self._seen = new_id(), workspace.reuse_detector()
        self._preparing = threading.Lock()
        self._references: Callable[[Person], list[Upload]] = lru_cache(MAX_PREPARED)(Person.uploads)
        self._prepared: Callable[[Person], tuple[Verifier, list[Upload]]] = lru_cache(MAX_PREPARED)(self._prepare)

    def run(
        self, claims: Sequence[Claim], *, keep: bool, note: str = "", stopped: Callable[[], bool] = bool
    ) -> Iterator[list[Checked]]:
        """File by file. With `keep`, whatever it has yielded is in the history."""
        for files in self.in_chunks(claims, stopped):
            yield from self.keep(files, note) if keep else files

    def in_chunks(self, claims: Sequence[Claim], stopped: Callable[[], bool] = bool) -> Iterator[list[list[Checked]]]:
        """Some files at a time, a person after a person, and otherwise in the order given. Nothing is kept."""
        by_person = defaultdict(list)
        for claim in claims:
            by_person[claim.person and claim.person.id].append(claim)
        processes = processes_for(len(claims), worth_it=WORTH_PROCESSES)
        job = (self._key, self.workspace.store.home, self._model, self._strictness)
        self._seen = self.workspace.reuse_detector()
        for chunk in _chunks(chain.from_iterable(by_person.values()), processes):
            if stopped():
                return
            if processes > 1:
                calls = ((job, packed) for _, packed in chunk)
                answers = list(in_processes(_in_worker, calls, processes))
            else:
                answers = [self.check_file(packed) for _, packed in takewhile(lambda _: not stopped(), chunk)]
            yield [_finalise(claim, file, self._seen) for (claim, _), file in zip(chunk, answers, strict=False)]

    def keep(
        self, files: Sequence[Sequence[Checked]], note: str = "", replacing: Sequence[str] = ()
    ) -> list[list[Checked]]:
        """All or none, in place of the checks in `replacing`. They come back with their checks' ids."""
        checks = {
            id(outcome): NewCheck.of_verdict(
                outcome.verdict, upload, self._references(outcome.person), outcome.person.id, note
            )
            for outcome, upload in chain.from_iterable(files)
            if upload and outcome.verdict and outcome.person
        }
        ids = dict(zip(checks, self.workspace.history.add(*checks.values(), replacing=replacing), strict=True))
        return [[(replace(one, kept_as=ids.get(id(one))), upload) for one, upload in file] for file in files]

    def check_again(self, file: Sequence[Outcome], uploads: Sequence[Upload], *, keep: bool) -> list[Checked]:
        """A file of this batch, with the signatures that the user chose. With `keep`, they replace its checks."""
        claim, kept = file[0].claim, [one.kept_as for one in file if one.kept_as]
        checked = self._check_each(claim, uploads)
        if not keep:
            return _finalise(claim, checked, self._seen)
        note = " ".join(dict.fromkeys(filter(None, map(self.workspace.history.note, kept))))
        return self.keep([_finalise(claim, checked, self.workspace.reuse_detector(kept))], note, kept)[0]

    def verifier(self, person: Person) -> tuple[Verifier, list[Upload]]:
        with self._preparing:
            return self._prepared(person)

    def _prepare(self, person: Person) -> tuple[Verifier, list[Upload]]:
        person.check_usable()
        if not (references := self._references(person)):
            raise InputError(f"{person.name} has no references.")
        signatures = (one.signature for one in references)
        return Verifier(signatures, self._model, strictness=self._strictness, styles=person.styles), references

    def check_file(self, claim: Claim) -> list[Checked]:
        """The part that a worker can do, which needs no other file."""
        try:
            if claim.problem:
                raise InputError(claim.problem)
            return self._check_each(claim, document_of(claim).signatures(claim.page))
        except InputError as error:
            cause = str(error).removeprefix(f"{PurePosixPath(claim.file).name}: ")
            return [(Outcome(_without_content(claim), ERROR, cause[:1].upper() + cause[1:], claim.person), None)]

    def _check_each(self, claim: Claim, uploads: Sequence[Upload]) -> list[Checked]:
        outcomes = [self._check(claim, upload) for upload in uploads]
        if len(uploads) > 1:
            outcomes = [self._second_look(outcomes, *one) for one in zip(outcomes, uploads, strict=True)]
        return list(zip(outcomes, uploads, strict=True))

    def _check(self, claim: Claim, upload: Upload) -> Outcome:
        sha256 = (upload.origin or upload).sha256
        outcome = Outcome(_without_content(claim), NOBODY, origin=upload.origin, sha256=sha256)
        if claim.person:
            return self._against(claim.person, outcome, upload)
        found = self.workspace.identify(upload, self.people)
        if found.person:
            return self._against(self._by_name[found.person], outcome, upload)
        return replace(outcome, remark=found.why_nobody)

    def _against(self, person: Person, outcome: Outcome, upload: Upload) -> Outcome:
        verdict = self.verifier(person)[0].verify(upload.signature)
        return replace(outcome, decision=verdict.decision, person=person, verdict=verdict)

    def _second_look(self, file: Sequence[Outcome], outcome: Outcome, upload: Upload) -> Outcome:
        """A second look at one of several signatures, for whose it is."""
        if outcome.verdict and outcome.person:
            verdict, signer = identify_signer(self.workspace, outcome.verdict, upload, outcome.person, self.people)
            return replace(outcome, verdict=verdict, signer=signer)
        # An imitation may be too poor to be identified as its victim.
        for person in {one.person.id: one.person for one in file if one.person and one.decision == "match"}.values():
            if (again := self._against(person, outcome, upload)).verdict and not is_someone_elses(again.verdict):
                return again
        return outcome


def verify_each(
    workspace: Workspace, verifier: Verifier, signatures: Sequence[Upload], claimed: Person | None
) -> list[tuple[Verdict, Person | None]]:
    """Of one file. With loose references nobody is identified: whoever is named might be the one that they are of."""
    verdicts = [verifier.verify(one.signature) for one in signatures]
    if len(signatures) == 1 or not claimed:
        return [(verdict, None) for verdict in verdicts]
    people = workspace.people.all()
    return [identify_signer(workspace, *one, claimed, people) for one in zip(verdicts, signatures, strict=True)]


def identify_signer(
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


def document_of(claim: Claim) -> Document:
    return Document(Upload(PurePosixPath(claim.file).name, claim.read()))


def remarks_on(verdict: Verdict, signer: Person | None, *, identified: bool = False) -> list[str]:
    """What its decision and score leave unsaid. The reason for doubt comes first, since a cell shows only the start."""
    unscored = is_co_signer(verdict) or verdict.decision == "copy"
    said = [
        identified_as(signer) if signer else None,
        verdict.strength if unscored or verdict.too_simple else None,
        *verdict.notes,
        IDENTIFIED if identified else None,
        None if unscored else verdict.unmeasured,
    ]
    return list(filter(None, said))


def doubtful_first(files: Sequence[Sequence[Outcome]]) -> list[Outcome]:
    """A file's signatures stay together, with the one that it counts by on top. Clean matches come last of all."""

    def rank(file: Sequence[Outcome]) -> tuple[int, bool, float]:
        first = _decisive_outcome(file)
        clean = all(outcome.decision == "match" for outcome in file)
        return DOUBTFUL_FIRST.index(first.decision), clean, first.verdict.score if first.verdict else 0.0

    def in_order(file: Sequence[Outcome]) -> list[Outcome]:
        decision = file_decision(file)
        return sorted(file, key=lambda one: one.co_signer or one.decision != decision)

    return [outcome for file in sorted(files, key=rank) for outcome in in_order(file)]


def file_decision(file: Sequence[Outcome]) -> str:
    return _decisive_outcome(file).decision


def co_signer_summary(files: Sequence[Sequence[Outcome]]) -> str:
    """What the count of matches leaves unsaid, if anything."""
    count = sum(file_decision(file) == "match" and any(one.co_signer for one in file) for file in files)
    if not count:
        return ""
    return f"Among the matches: {counted(count, 'file')} with another signature, taken for a co-signer's. Have a look."


def _finalise(claim: Claim, file: Sequence[Checked], detector: ReuseDetector) -> list[Checked]:
    """In the light of the files before it, and of the other signatures in it."""
    judged = {
        at: detector.judge(outcome.verdict, upload, outcome.person)
        for at, (outcome, upload) in enumerate(file)
        if outcome.verdict and upload
    }
    verdicts = dict(zip(judged, combine_verdicts(list(judged.values())), strict=True))
    matched = any(verdict.decision == "match" for verdict in verdicts.values())

    def final(at: int, outcome: Outcome) -> Outcome:
        if not (verdict := verdicts.get(at)):
            return replace(outcome, claim=claim, co_signer=matched)
        said = remarks_on(verdict, outcome.signer, identified=not claim.person)
        outcome = replace(outcome, claim=claim, decision=verdict.decision, remark=" ".join(said), verdict=verdict)
        return replace(outcome, co_signer=is_co_signer(verdict))

    return [(final(at, outcome), upload) for at, (outcome, upload) in enumerate(file)]


def _chunks(claims: Iterable[Claim], processes: int) -> Iterator[list[tuple[Claim, Claim]]]:
    """Each claim, and the same with its file's content, since an open zip cannot go to another process."""
    chunk, size = [], 0
    for claim in claims:
        try:
            data = b"" if claim.problem else claim.read()
        except InputError as error:
            chunk.append((claim, replace(claim, read=bytes, problem=str(error))))
        else:
            chunk.append((claim, replace(claim, read=partial(bytes, data))))
            size += len(data)
        if len(chunk) == CHUNK_FILES * processes or (size >= CHUNK_BYTES * processes and len(chunk) >= processes):
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _without_content(claim: Claim) -> Claim:
    """So that a worker does not send the whole document back."""
    return replace(claim, read=bytes)


def _decisive_outcome(file: Sequence[Outcome]) -> Outcome:
    if not (verdicts := [outcome.verdict for outcome in file if outcome.verdict]):
        return file[0]
    chosen = decisive_verdict(verdicts)
    return next(outcome for outcome in file if outcome.verdict is chosen)


_worker_batch: dict[str, Batch] = {}  # in a worker's process: the batch that it is a part of


def _in_worker(job: tuple[str, Path, Model | None, Strictness], claim: Claim) -> list[Checked]:
    key, home, model, strictness = job
    if key not in _worker_batch:
        _worker_batch.clear()
        workspace = Workspace(home)
        _worker_batch[key] = Batch(workspace, workspace.people.all(), model, strictness)
    return _worker_batch[key].check_file(claim)
