"""Enrolled people and their references."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from siglib.core.arrays import flattened
from siglib.core.wording import counted
from siglib.dataset import content_digest
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.scan.trace import TracedScan
from siglib.signature import Kind, Scan
from siglib.verification.matchers import built_in_matcher, template_of
from siglib.verification.references import refuse_generated
from siglib.workspace.people.enrolment import sort_references
from siglib.workspace.people.names import NameIndex, id_named, tidy
from siglib.workspace.store import Store, new_id, now
from siglib.workspace.store.database import Connection, MemoryCache, insert, query
from siglib.workspace.store.files import StoredFile, origin_cell

STATE = """SELECT bit_xor(hash(id, name)), (SELECT bit_xor(hash(id, file_name, origin, style)) FROM enrolments)
           FROM people"""

_everyone: "MemoryCache[list[Person]]" = MemoryCache()


@dataclass(frozen=True, slots=True)
class Reference:
    id: str
    file: StoredFile
    kind: Kind
    digest: str
    synthetic: bool
    style: int = 0  # which of the person's ways of signing it shows

    def upload(self) -> Upload:
        """A scan comes with its cached template, which is most of the work of a check."""
        upload = self.file.open()
        if self.kind == "ink":
            return upload
        template = self.file.template("scan")
        scan = Scan(template.trace.picture, upload.name, self.synthetic, lifted=upload.origin is not None)
        traced = TracedScan.of(scan, template.trace)
        traced.memoised(built_in_matcher("scan").version, lambda: template)
        return upload.knowing(traced)


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    references: tuple[Reference, ...]

    @cached_property
    def usable(self) -> tuple[Reference, ...]:
        """Without any that an earlier release enrolled and this one refuses."""
        return tuple(one for one in self.references if not one.file.refusal(one.kind))

    def uploads(self) -> list[Upload]:
        """Of the usable references, as `styles` is."""
        return [reference.upload() for reference in self.usable]

    def check_usable(self) -> None:
        if self.references and not self.usable:
            why = self.references[0].file.refusal(self.references[0].kind)
            raise InputError(f"None of the references of {self.name} can be checked any more. Enrol new ones. {why}")

    @property
    def styles(self) -> list[int]:
        return [reference.style for reference in self.usable]


@dataclass(frozen=True)
class Enrolment:
    person: Person
    added: int
    repeats: list[str]  # names of files left out as copies of a reference
    disagreeing: list[str]  # names of references that do not fit the others
    namesakes: list[str]  # others whose name is another spelling of a new person's
    doubts: list[str]  # what may be wrong with it
    duplicate_warning: str = ""  # the doubt that they are enrolled under another name too

    @property
    def summary(self) -> str:
        total = counted(len(self.person.references), "reference")
        said = f"{self.person.name} now has {total} ({self.added} added)."
        if (styles := len(set(self.person.styles))) > 1:
            said += f" They sign in {styles} styles."
        if self.repeats:
            said += f" Left out as a copy of another: {', '.join(self.repeats)}."
        if self.disagreeing:
            said += f" Unlike the others, so worth a look: {', '.join(self.disagreeing)}."
        if self.namesakes:
            said += f" This is a new person, apart from {' and '.join(self.namesakes)}."
        return said


class People:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Person]:
        """The very same list for as long as nothing changes, since thousands take a while to load."""

        def load() -> list[Person]:
            with self._store.connect() as database:
                return self._select(database, None)

        return _everyone.get(self.state(), load)

    def state(self) -> Hashable:
        """It changes with any person or reference."""
        return self._store.home, *self._store.query(STATE)

    def names(self) -> dict[str, str]:
        """By id, in the order of `all`. It is far quicker, since it leaves the references out."""
        return dict(self._store.query("SELECT id, name FROM people ORDER BY lower(name)"))

    def with_id(self, person_id: str) -> Person:
        with self._store.connect() as database:
            if found := self._select(database, person_id):
                return found[0]
        raise InputError("That person has just been forgotten.")

    def named(self, name: str) -> Person:
        """In any spelling that can only be one person's, so say whom before erasing anything."""
        if person := self._find(name):
            return person
        if person := self._index().find(name):
            return self.with_id(person.id)
        raise InputError(f"Nobody is enrolled as {tidy(name)}.")

    def enrol(
        self, name: str, uploads: Sequence[Upload], *, only_new: bool = False, several_styles: bool = False
    ) -> Enrolment:
        """Add references to the person of that name, new or not. If one file is bad, nothing is stored.

        Nor is anything if they look like several people's, unless the person is said to have `several_styles`.
        """
        if not uploads:
            raise InputError("At least one signature is needed.")
        refuse_generated(upload.signature for upload in uploads)
        while True:
            known = self._find(name)
            if known and only_new:
                raise InputError(f"{known.name} is already enrolled. Add references to them, or choose another name.")
            if enrolment := self._try_to_enrol(name, known, uploads, several_styles=several_styles):
                return enrolment

    def accept_styles(self, person: Person) -> None:
        """Their references, which look like several people's, are all their own."""
        if not self._try_to_enrol(person.name, person, [], several_styles=True):
            raise InputError("Their references have just changed. Look at them again.")

    def rename(self, person: Person, name: str) -> None:
        """The former name is kept, for forgetting to look for."""
        with self._store.connect() as database:
            if id_named(database, "people", name) not in (None, person.id):
                raise InputError(f"Someone is already enrolled as {tidy(name)}.")
            sql = "INSERT INTO former_names SELECT id, name FROM people WHERE id = $id AND name != $name"
            query(database, sql, name=tidy(name), id=person.id)
            query(database, "UPDATE people SET name = $name WHERE id = $id", name=tidy(name), id=person.id)

    def remove_reference(self, reference: Reference) -> None:
        """Its file is erased too, unless a check in the history used it. Its hashes stay, for forgetting."""
        with self._store.connect(erasing=True) as database:
            sql = "INSERT INTO former_references SELECT person_id, file, digest FROM enrolments WHERE id = $id"
            query(database, sql, id=reference.id)
            query(database, "DELETE FROM enrolments WHERE id = $id", id=reference.id)

    def _try_to_enrol(
        self, name: str, known: Person | None, uploads: Sequence[Upload], *, several_styles: bool
    ) -> Enrolment | None:
        """Comparing is too slow to hold the store's lock. None if the person changed meanwhile: nothing is stored."""
        before = known or Person(new_id(), tidy(name), ())
        earlier = before.uploads()
        found = sort_references(earlier, before.styles, uploads, several_styles=several_styles)
        given = dict(enumerate(uploads, start=len(earlier)))
        kept = {at: upload for at, upload in given.items() if at in found.styles}
        # The digest is of the file as it was given, as an imported dataset would have it.
        added = [(one.stripped(), content_digest(one.decoded()), found.styles[at]) for at, one in kept.items()]
        with self._store.connect() as database:
            if self._select_named(database, name) != known:
                return None
            if not known:
                insert(database, "people", [(before.id, before.name, now())])
            for at, reference in enumerate(before.usable):
                if reference.style != found.styles[at]:
                    sql = "UPDATE enrolments SET style = $style WHERE id = $id"
                    query(database, sql, style=found.styles[at], id=reference.id)
            self._add(database, before.id, added)
            (person,) = self._select(database, before.id)
        repeats = [upload.name for at, upload in given.items() if at not in kept]
        namesakes = [] if known else [one.name for one in self._index().loosely(name) if one.id != person.id]
        disagreeing = [[*earlier, *uploads][at].name for at in found.disagreeing]
        return Enrolment(person, len(added), repeats, disagreeing, namesakes, found.doubts)

    def _index(self) -> NameIndex[Person]:
        """Of people without their references."""
        return NameIndex(Person(key, name, ()) for key, name in self.names().items())

    def _find(self, name: str) -> Person | None:
        with self._store.connect() as database:
            return self._select_named(database, name)

    def _select_named(self, database: Connection, name: str) -> Person | None:
        person_id = id_named(database, "people", name)
        return self._select(database, person_id)[0] if person_id else None

    def _add(self, database: Connection, person_id: str, added: list[tuple[Upload, str, int]]) -> None:
        """Each with its digest and its style."""
        sql = "SELECT coalesce(max(position), 0) FROM enrolments WHERE person_id = $id"
        ((last,),) = query(database, sql, id=person_id)
        rows = []
        for position, (upload, digest, style) in enumerate(added, start=last + 1):
            signature, key = upload.signature, self._store.keep(upload)
            version = built_in_matcher(signature.kind).version
            StoredFile(self._store, key, upload.name).cache(version, flattened(template_of(signature)))
            facts = (signature.kind, digest, signature.synthetic)
            rows.append((new_id(), person_id, position, key, upload.name, *facts, now(), origin_cell(upload), style))
        insert(database, "enrolments", rows)

    def _select(self, database: Connection, person_id: str | None) -> list[Person]:
        sql = "SELECT id, name FROM people WHERE id = coalesce($id, id) ORDER BY lower(name)"
        names = dict(query(database, sql, id=person_id))
        references: dict[str, list[Reference]] = {person: [] for person in names}
        sql = """SELECT person_id, id, file, file_name, origin, kind, digest, synthetic, style FROM enrolments
                 WHERE person_id = coalesce($id, person_id) ORDER BY position"""
        for person, reference, key, file_name, origin, *facts in query(database, sql, id=person_id):
            references[person].append(Reference(reference, StoredFile(self._store, key, file_name, origin), *facts))
        return [Person(person, name, tuple(references[person])) for person, name in names.items()]
