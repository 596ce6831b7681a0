import pytest

from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.workspace import Workspace, people
from tests.support.samples import genuine, picture, references, saved


def meanwhile(monkeypatch, other):
    """Run `other` after the next enrolment has read the person, and before it stores anything."""
    digest = people.content_digest

    def interrupted(signature):
        monkeypatch.setattr(people, "content_digest", digest)
        other()
        return digest(signature)

    monkeypatch.setattr(people, "content_digest", interrupted)


@pytest.mark.parametrize("before", [0, 1])
def test_two_enrolments_at_once_store_each_signature_once(workspace, monkeypatch, before):
    scans = references("scan", count=4)
    if before:
        workspace.people.enrol("Ada", scans[:before])
    copy = Upload("copy.jpg", saved(picture(scans[1]), "JPEG"))
    meanwhile(monkeypatch, lambda: Workspace().people.enrol("ADA", scans[:3]))
    enrolment = workspace.people.enrol("Ada", [copy, *scans[2:]])
    assert (enrolment.added, enrolment.repeats) == (1, ["copy.jpg", scans[2].name])
    assert [len(person.references) for person in workspace.people.all()] == [4]
    assert len(list(workspace.store.files.iterdir())) == 4


def test_a_new_person_is_not_merged_with_one_enrolled_at_the_same_time(workspace, monkeypatch):
    meanwhile(monkeypatch, lambda: Workspace().people.enrol("Ada", references("ink", 8, 1)))
    with pytest.raises(InputError, match="already enrolled"):
        workspace.people.enrol("Ada", references("ink", count=1), only_new=True)
    assert len(workspace.people.named("Ada").references) == 1


def test_another_spelling_enrols_another_person_and_says_so(workspace):
    workspace.people.enrol("José Müller", references("ink", count=1))
    assert "apart from José Müller" in workspace.people.enrol("Jose Muller", references("ink", 8, 1)).summary


def test_enrolling_keeps_the_original_bytes_in_order_and_leaves_out_copies(workspace):
    workspace.people.enrol("Ada", references("scan", count=3))
    enrolment = workspace.people.enrol(" ada ", [genuine("scan", 2), genuine("scan", 4)])
    assert (enrolment.added, enrolment.repeats) == (1, [genuine("scan", 2).name])
    (person,) = Workspace().people.all()
    assert (person.name, person.uploads()[:4]) == ("Ada", references("scan", count=4))


def test_one_bad_file_enrols_nothing(workspace):
    with pytest.raises(InputError, match=r"bad\.png"):
        workspace.people.enrol("Ada", [genuine("scan"), Upload("bad.png", b"\0")])
    assert workspace.people.all() == []
    assert not list(workspace.store.files.iterdir())
