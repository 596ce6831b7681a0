"""Which of the answers that a page shows are checks that the user meant, and so belong in the history.

A page answers as soon as it has both sides, and the user changes one side at a time. So between two cases it pairs the
old signature with the next person, or the next signature with the old person, and nobody asked about either.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import RLock
from typing import Generic, Literal, TypeVar

from siglib.detection.upload import Upload
from siglib.verification.verdict import Verdict
from siglib.workspace.checks.history import History

Result = TypeVar("Result")
KeptStatus = Literal["kept", "not kept", "kept as it was", "kept against another"]


@dataclass(frozen=True)
class Claim:
    """Whose the signature is said to be: an enrolled person, or whoever made these references. Identify has neither."""

    person: str | None = None
    references: frozenset[str] = frozenset()  # their hashes

    def same_signer(self, other: "Claim") -> bool:
        if self.person and other.person:
            return self.person == other.person
        return self == other or bool(self.references & other.references)


@dataclass(frozen=True)
class Question:
    claim: Claim
    choices: Sequence[object]  # what the user set on the page
    given: Sequence[object] = ()  # what the workspace adds to that, and may change by itself


@dataclass(frozen=True, eq=False)
class Answer(Generic[Result]):
    question: Question
    result: Result
    save: Callable[[str, Sequence[str]], str]  # with a note, in place of these entries; gives the new one's id
    verdict: Verdict | None = None


@dataclass(eq=False)
class Entry(Generic[Result]):
    id: str
    answers: list[Answer[Result]]  # all that it has held, in order
    inherited: bool  # its claim was merely still there from the last signature

    @property
    def answer(self) -> Answer[Result]:
        return self.answers[-1]


@dataclass
class Case(Generic[Result]):
    """The signature that is on a page, the answer shown for it, and what the history holds of it."""

    history: History
    questioned: Upload | None = None
    shown: Answer[Result] | None = None
    entries: list[Entry[Result]] = field(default_factory=list)  # one for each signer that it was checked against
    _meant: Answer[Result] | None = None  # its latest answer that was no step to the next case, kept or not
    _last_claim: Claim | None = None  # what the signature before this one was checked against
    _due: bool = False  # the user brought about the answer shown, and whether to keep it is still open
    _insisted: bool = False
    _lock: RLock = field(default_factory=RLock)  # a page's next run begins while its last one may still be writing

    def show(
        self,
        questioned: Upload | None,
        question: Question | None,
        make: Callable[[Question, Upload], Answer[Result]],
        *,
        stayed: bool,
    ) -> Answer[Result] | None:
        """Unless the user `stayed` on the page, what has changed was not changed in order to ask this."""
        with self._lock:
            if questioned is not self.questioned:
                self._last_claim = self._meant.question.claim if self._meant else self._last_claim
                self.questioned, self.shown, self._meant, self.entries = questioned, None, None, []
            if not (questioned and question):
                self.shown = None
                self._undo_removals()
            elif not self.shown or self.shown.question != question:
                chosen = stayed and (not self.shown or self.shown.question.choices != question.choices)
                self.shown = None  # in case there is no answer
                self.shown, self._due = make(question, questioned), chosen or not self._meant
                self._meant = self._meant or self.shown
            return self.shown

    def exchange(self, questioned: Upload) -> None:
        """The page now takes another of the file's signatures. Checks of one that was not the signer's may give way."""
        with self._lock:
            if self.entries and all(one.answer.verdict and one.answer.verdict.unrelated for one in self.entries):
                self.questioned = questioned

    def reopen(self, *, insist: bool = False) -> None:
        """Let `settle` decide again. With `insist`, the user has asked for the answer outright."""
        self._due, self._insisted = True, insist

    def settle(self, *, wanted: bool) -> None:
        """Keep the answer shown, if the user meant it. Each answer has one chance, so nothing deleted comes back."""
        with self._lock:
            due, insisted, self._due, self._insisted = self._due, self._insisted, False, False
            if not ((due or insisted) and self.shown and self._meant):
                return
            self._drop_deleted()
            if _adds_mixed_references(self.shown, self._meant) and not insisted:
                self._undo_removals()
                return  # the next case's references, beside this case's
            self._undo_exchange(self.shown)
            replaced, earlier = self._entry_of(self.shown), self._entry_of(self._meant)
            goes_on = _same_check(self.shown, self._meant)
            if goes_on:
                replaced = replaced or earlier
            elif not (replaced or insisted):
                if not _fits_better(self.shown, self._meant):
                    return  # the next case's signer, beside this case's signature
                if earlier and earlier.inherited and not self.history.note(earlier.id):
                    replaced = earlier  # this case's signature, beside the last case's signer
            self._meant = self.shown
            if wanted:
                self._keep(self.shown, replaced, deliberate=insisted or not goes_on)

    def keep(self, *, instead: bool = False) -> None:
        """Keep the answer shown; `instead` of the last entry against someone else."""
        with self._lock:
            self._drop_deleted()
            if self.shown:
                other = self.entries[-1] if instead and self.entries else None
                self._keep(self.shown, self._entry_of(self.shown) or other, deliberate=True)
                self._meant = self.shown

    def erase(self) -> int:
        """Every entry of this signature. Returns how many there were."""
        with self._lock:
            self._drop_deleted()
            erased = [entry.id for entry in self.entries]
            if erased:
                self.history.delete(erased)
            self.entries = []
            return len(erased)

    def kept_status(self) -> tuple[KeptStatus, Entry[Result] | None]:
        with self._lock:
            self._drop_deleted()
            if self.shown and (own := self._entry_of(self.shown)):
                return "kept" if own.answer.question == self.shown.question else "kept as it was", own
            return ("kept against another", self.entries[-1]) if self.entries else ("not kept", None)

    def _entry_of(self, answer: Answer[Result]) -> Entry[Result] | None:
        return next((one for one in self.entries if one.answer.question.claim.same_signer(answer.question.claim)), None)

    def _drop_deleted(self) -> None:
        self.entries = [entry for entry in self.entries if self.history.note(entry.id) is not None]

    def _keep(self, answer: Answer[Result], replaced: Entry[Result] | None, *, deliberate: bool) -> None:
        claim = answer.question.claim
        inherited = bool(not deliberate and self._last_claim and self._last_claim.same_signer(claim))
        if not replaced:
            self.entries.append(Entry(answer.save("", []), [answer], inherited))
            return
        self._rewrite(replaced, [*replaced.answers, answer])
        replaced.inherited &= inherited

    def _undo_removals(self) -> None:
        """References that went one by one until the last were being cleared for the next case."""
        for entry in self.entries:
            self._go_back(entry, len(entry.answers))

    def _undo_exchange(self, new: Answer[Result]) -> None:
        """Another signer's references can come in without looking mixed, as scans do beside ink.

        That shows only once the last of the old ones has gone.
        """
        if entry := self._entry_of(new):
            left = [count for count, old in enumerate(entry.answers, start=1) if _became_unrelated(new, old)]
            if left:
                self._go_back(entry, left[-1])

    def _go_back(self, entry: Entry[Result], count: int) -> None:
        """To its first `count` answers, less the removals that left the last of them one reference."""
        answers = entry.answers[:count]
        if len(answers[-1].question.claim.references) == 1:
            while len(answers) > 1 and _removes_references(answers[-1], answers[-2]):
                answers.pop()
        if len(answers) < len(entry.answers) and self.history.note(entry.id) is not None:
            self._rewrite(entry, answers)
            self._meant = entry.answer

    def _rewrite(self, entry: Entry[Result], answers: list[Answer[Result]]) -> None:
        if entry.answer.question != answers[-1].question:
            entry.id = answers[-1].save(self.history.note(entry.id) or "", [entry.id])
        entry.answers = answers


def _adds_mixed_references(new: Answer[Result], old: Answer[Result]) -> bool:
    """Whether loose references were added, and look like several people's."""
    claim = new.question.claim
    added = not claim.person and claim.references - old.question.claim.references
    return bool(added and new.verdict and new.verdict.mixed)


def _removes_references(new: Answer[Result], old: Answer[Result]) -> bool:
    """Whether loose references were removed, other than to sort out mixed ones."""
    claim, sorting = new.question.claim, old.verdict and old.verdict.mixed
    return not (claim.person or sorting) and claim.references < old.question.claim.references


def _became_unrelated(new: Answer[Result], old: Answer[Result]) -> bool:
    """Whether the signature had to do with the old loose references, and has nothing to do with the new."""
    ours, theirs = (bool(one.verdict and (one.verdict.unrelated or one.verdict.as_pictures)) for one in (new, old))
    claim = new.question.claim
    return ours and not (theirs or claim.person or claim.same_signer(old.question.claim))


def _same_check(new: Answer[Result], old: Answer[Result]) -> bool:
    """References without a name are also the same signer's if one signature matches both sets."""
    claims = new.question.claim, old.question.claim
    both_match = all(one.verdict and one.verdict.decision == "match" for one in (new, old))
    return claims[0].same_signer(claims[1]) or (both_match and not all(claim.person for claim in claims))


def _fits_better(new: Answer[Result], old: Answer[Result]) -> bool:
    """Whether the signature is, or imitates, the new signer's rather than the old one's."""
    if not (new.verdict and old.verdict) or new.verdict.unrelated or old.verdict.decision == "match":
        return False
    return old.verdict.unrelated or new.verdict.score > old.verdict.score
