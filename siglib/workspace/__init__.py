"""Everything that a user keeps. The pages and the command line both work through `Workspace`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from siglib.detection.upload import Upload
from siglib.verification.gallery import Gallery
from siglib.verification.identification import Candidate, Identification, identify_among
from siglib.verification.trained import Model
from siglib.verification.verdict import Verdict
from siglib.workspace.checks.history import History, NewCheck
from siglib.workspace.checks.reuse import ReuseDetector
from siglib.workspace.datasets import Datasets
from siglib.workspace.forgetting import Remains, forget
from siglib.workspace.people import Enrolment, People, Person, Reference
from siglib.workspace.people.cached_gallery import gallery_of
from siglib.workspace.runs import Runs
from siglib.workspace.runs.jobs import Jobs
from siglib.workspace.store import Store

IDENTIFIED_ON_ENROLLING = 3  # of the signatures given; each one misses its writer about one time in ten at worst

# Of the list of people last identified among, which `People.all` keeps the same: that list, its gallery, each by id.
_last_gallery: list[tuple[Sequence[Person], Gallery[Reference], dict[str, Person]]] = []


class Workspace:
    """The folder in SIGLIB_HOME, or else the user's data folder."""

    def __init__(self, home: Path | None = None) -> None:
        self.store = Store(home)
        self.people = People(self.store)
        self.history = History(self.store)
        self.datasets = Datasets(self.store, self.people)
        self.runs = Runs(self.store)
        self.jobs = Jobs(self.store)

    def identify(self, questioned: Upload, people: Sequence[Person], model: Model | None = None) -> Identification:
        """Candidates carry the people's names; the matcher sees only their ids."""
        cached = next((one for one in _last_gallery if one[0] is people), None)
        if cached is None:
            cached = people, gallery_of(self.store, people), {person.id: person for person in people}
            _last_gallery[:] = [cached]
        _, gallery, by_id = cached

        def named(candidate: Candidate) -> Candidate:
            person, nearest = by_id[candidate.person], gallery.people[candidate.person][candidate.nearest]
            return replace(candidate, person=person.name, nearest=person.references.index(nearest))

        found = identify_among(questioned.signature, gallery, model)
        candidates, tied = tuple(map(named, found.candidates)), tuple(by_id[person].name for person in found.tied)
        notes = found.notes
        if unusable := [one.name for one in people if one.references and one.id not in gallery.people]:
            who = unusable[0] if len(unusable) == 1 else f"{len(unusable):,} people"
            notes += (f"Left out: {who}, whose references can no longer be checked. People says why.",)
        person = found.person and by_id[found.person].name
        return replace(found, person=person, candidates=candidates, tied=tied, notes=notes)

    def enrol(
        self, name: str, uploads: Sequence[Upload], *, only_new: bool = False, several_styles: bool = False
    ) -> Enrolment:
        """`People.enrol`, which also points out whoever else these signatures are identified as."""
        enrolment = self.people.enrol(name, uploads, only_new=only_new, several_styles=several_styles)
        others = [person for person in self.people.all() if person.id != enrolment.person.id]
        found = [self.identify(upload, others) for upload in uploads[:IDENTIFIED_ON_ENROLLING]] if others else []
        if alike := dict.fromkeys(name for one in found for name in (one.person, *one.tied) if name):
            twice = (
                f"These signatures look like those of {' and '.join(alike)}, already enrolled. If that is the same "
                "person, keep only one of the two names: Identify cannot tell them apart."
            )
            return replace(enrolment, doubts=[twice, *enrolment.doubts], duplicate_warning=twice)
        return enrolment

    def forget(self, person: Person) -> Remains:
        return forget(self.store, person)

    def reuse_detector(self, replacing: Collection[str] = ()) -> ReuseDetector:
        """One serves a whole batch or command. `replacing` are the checks that its verdicts take the place of."""
        return ReuseDetector(self.store, replacing)

    def keep_verdict(
        self,
        verdict: Verdict,
        questioned: Upload,
        references: Sequence[Upload],
        person: Person | None,
        note: str = "",
        *,
        replacing: Collection[str] = (),
    ) -> str:
        check = NewCheck.of_verdict(verdict, questioned, references, person.id if person else None, note)
        return self.history.add(check, replacing=replacing)[0]

    def keep_identification(
        self,
        found: Identification,
        questioned: Upload,
        people: Sequence[Person],
        note: str = "",
        *,
        replacing: Collection[str] = (),
    ) -> str:
        ids = {person.name: person.id for person in people}
        candidates = () if found.too_simple else found.candidates  # whose scores would mean nothing
        check = NewCheck(
            "identify",
            questioned,
            candidates={ids[candidate.person]: candidate.score for candidate in candidates},
            person_id=ids[found.person] if found.person else None,
            decision="named" if found.person else "nobody",
            score=candidates[0].score if candidates else None,
            model_version=found.model_version,
            note=note,
        )
        return self.history.add(check, replacing=replacing)[0]
