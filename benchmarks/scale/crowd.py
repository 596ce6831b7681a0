"""A workspace of 10,000 invented people, and what matching every reference would answer there."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from siglib.core.arrays import flattened
from siglib.dataset import content_digest
from siglib.detection.upload import Upload
from siglib.signature import Floats, Kind
from siglib.synthetic import on_paper, sign
from siglib.verification.matchers import built_in_matcher, template_of
from siglib.workspace import Workspace
from siglib.workspace.store import Store, new_id, now
from siglib.workspace.store.database import insert
from siglib.workspace.store.files import StoredFile
from training.material.public_sets import CACHE, REFERENCES

SEED = 2027  # nothing was tuned on this seed's writers
QUESTIONS = 200
BLOCK = 100  # people made or matched at a time


def invented(kind: Kind, writer: int, attempt: int, *, forged: bool = False) -> Upload:
    ink = sign(writer, attempt, forged=forged, seed=SEED)
    return Upload.from_signature(
        ink if kind == "ink" else on_paper(ink, seed=writer * 100 + attempt), f"{writer}-{attempt}"
    )


def name_of(writer: int) -> str:
    return f"Writer {writer:05}"


def crowd(kind: Kind, people: int) -> Workspace:
    """Kept in .cache/, and resumable. It is written in bulk, as enrolling would write it."""
    workspace = Workspace(CACHE / f"crowd-{kind}-{people}")
    enrolled = {name for (name,) in workspace.store.query("SELECT name FROM people")}
    blocks = (
        range(people)[first : first + BLOCK] for first in range(0, people, BLOCK) if name_of(first) not in enrolled
    )
    Parallel(-1)(delayed(_enrol)(workspace.store.home, kind, block) for block in blocks)
    workspace.identify(invented(kind, 0, REFERENCES + 1), workspace.people.all())  # which writes the index
    return workspace


def questions(kind: Kind, people: int) -> dict[int, Upload]:
    """A sixth signature of some of the crowd, by writer."""
    writers: list[int] = np.random.default_rng(SEED).choice(people, min(QUESTIONS, people), replace=False).tolist()
    return {writer: invented(kind, writer, REFERENCES + 1) for writer in writers}


def exhaustive_distances(kind: Kind, people: int) -> Floats:
    """(questions, people): to each person's nearest reference, with none passed over. Kept in .cache/."""
    path = CACHE / f"crowd-{built_in_matcher(kind).version}-{people}-{QUESTIONS}.npy"
    if not path.exists():
        asked = list(questions(kind, people).values())
        files = [[one.file for one in person.references] for person in crowd(kind, people).people.all()]
        blocks = (files[first : first + BLOCK] for first in range(0, people, BLOCK))
        np.save(path, np.hstack(Parallel(-1)(delayed(_distances)(kind, asked, block) for block in blocks)))
    return np.asarray(np.load(path))


def _enrol(home: Path, kind: Kind, writers: range) -> None:
    store, people, rows = Store(home), [], []
    for writer in writers:
        people.append((person := new_id(), name_of(writer), now()))
        for position in range(1, REFERENCES + 1):
            upload = invented(kind, writer, position)
            file = StoredFile(store, store.keep(upload), upload.name)
            file.cache(built_in_matcher(kind).version, flattened(template_of(upload.signature)))
            digest = content_digest(upload.decoded())
            rows.append((new_id(), person, position, file.key, file.name, kind, digest, True, now(), None, 0))
    with store.connect() as database:
        insert(database, "people", people)
        insert(database, "enrolments", rows)


def _distances(kind: Kind, questioned: Sequence[Upload], people: list[list[StoredFile]]) -> Floats:
    matcher = built_in_matcher(kind)
    templates = [[file.template(kind) for file in files] for files in people]
    asked = (template_of(upload.signature) for upload in questioned)
    return np.array([[min(matcher.distance(one, known) for known in own) for own in templates] for one in asked])
