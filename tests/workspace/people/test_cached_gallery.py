from dataclasses import replace

import pytest

from siglib.verification import gallery
from siglib.verification.gallery import Gallery, Uncached
from siglib.workspace.people import cached_gallery
from tests.support.samples import files_holding, genuine, references, signatures


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch):
    monkeypatch.setattr(gallery, "SHORTLIST", 3)
    monkeypatch.setattr(gallery, "MAX_EXHAUSTIVE", 5)
    monkeypatch.setattr(cached_gallery, "WORTH_SAVING", 5)


@pytest.mark.parametrize("kind", ["ink", "scan"])
def test_the_shortlist_keeps_the_nearest_person(kind):
    people = Gallery({str(writer): signatures(references(kind, writer, 2)) for writer in range(1, 9)}, Uncached())
    for writer in range(1, 9):
        questioned = genuine(kind, writer=writer).signature
        if kind == "ink" and writer % 2:
            questioned = replace(questioned, y=-questioned.y, y_direction_known=False)
        shortlist, _ = people.candidates(questioned)
        assert shortlist[0] == str(writer)
        assert len(shortlist) <= 3


def test_the_index_is_only_a_cache_and_forgets_too(workspace, home):
    for writer in range(1, 6):
        workspace.people.enrol(str(writer), references("ink", writer, 2))
    found = workspace.identify(genuine("ink", writer=2), workspace.people.all())
    (index,) = workspace.store.cache.glob("sketches.*")
    assert found.person == "2"
    assert workspace.identify(genuine("ink", writer=2), list(workspace.people.all())) == found
    assert "5 people" in workspace.identify(genuine("scan", writer=2), workspace.people.all()).notes[0]

    gone, stays = (genuine("ink", 1, writer).sha256.encode() for writer in (2, 3))
    assert index in files_holding(home, gone)
    workspace.forget(workspace.people.named("2"))
    assert files_holding(home, gone) == []
    assert index in files_holding(home, stays)
    assert workspace.identify(genuine("ink", writer=2), workspace.people.all()).person is None
    index.write_bytes(b"damaged")
    workspace.people.enrol("6", references("ink", 6, 2))
    assert workspace.identify(genuine("ink", writer=6), workspace.people.all()).person == "6"


def test_a_trained_model_is_asked_only_about_the_likely_people_of_a_crowd():
    people = {str(writer): signatures(references("ink", writer, 1)) for writer in range(1, 9)}
    likely = Gallery(people, Uncached()).likely(genuine("ink", writer=4).signature)
    assert ("4" in likely, len(likely)) == (True, 3)
    few = dict(list(people.items())[:5])
    assert Gallery(few, Uncached()).likely(genuine("ink", writer=4).signature) == few
