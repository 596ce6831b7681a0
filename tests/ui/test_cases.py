"""Which answers of a page end up in the history."""

from functools import cache

import pytest

from siglib.ui.cases import Answer, Case, Claim, Question
from siglib.verification.verifier import Verifier
from tests.support.samples import files_holding, forged, genuine, references, signatures

WRITERS = {"Ada": 16, "Bo": 13, "Cy": 19}
ADA, ADA_AGAIN, BO, CY = (genuine("ink", *one) for one in ((6, 16), (7, 16), (6, 13), (6, 19)))
FORGED_ADA = forged("ink", 1, 16)


@cache
def verdict_of(questioned, known, strictness):
    return Verifier(signatures(known), strictness=strictness).verify(questioned.signature)


class Page:
    """Verify without its widgets."""

    def __init__(self, workspace):
        self.workspace, self.case = workspace, Case(workspace.history)
        self.state = {"signature": None, "person": None, "known": [], "strictness": "balanced", "wanted": True}

    def set(self, *, stayed=True, **changes):
        self.state |= changes
        signature, name, known, strictness, wanted = self.state.values()
        person = name and self.workspace.people.named(name)
        known = person.uploads() if person else known

        def make(question, questioned):
            verdict = verdict_of(questioned, tuple(known), strictness)

            def save(note, replacing):
                return self.workspace.keep_verdict(verdict, questioned, known, person, note, replacing=replacing)

            return Answer(question, verdict, save, verdict)

        claim = Claim(person and person.id, frozenset(one.sha256 for one in known))
        self.case.show(signature, Question(claim, [strictness, name or known]) if known else None, make, stayed=stayed)
        self.case.settle(wanted=wanted)
        return self

    @property
    def checks(self):
        return self.workspace.history.checks(self.workspace.history.ids())[::-1]

    def holds(self, *pairs):
        kept = [(check.person, check.questioned.name) for check in self.checks]
        assert kept == [(person, upload.name) for person, upload in pairs]

    def reference_counts(self):
        return [len(self.workspace.history.inputs(check.id).references) for check in self.checks]


@pytest.fixture
def page(workspace):
    for name, writer in WRITERS.items():
        workspace.people.enrol(name, references("ink", writer, count=3))
    return Page(workspace)


@pytest.mark.parametrize("first", [ADA, FORGED_ADA], ids=["genuine", "forged"])
def test_the_next_case_leaves_one_entry_whichever_side_changes_first(page, first):
    page.set(person="Ada", signature=first).set(person="Cy").set(person="Bo")
    assert page.case.kept_status()[0] == "kept against another"
    page.set(signature=BO).set(signature=CY).set(person="Cy")
    page.holds(("Ada", first), ("Bo", BO), ("Cy", CY))


def test_further_signatures_of_one_person_all_stay(page):
    page.set(person="Ada", signature=ADA).set(signature=ADA_AGAIN).set(signature=FORGED_ADA)
    page.set(person="Bo").set(signature=BO)
    page.holds(("Ada", ADA), ("Ada", ADA_AGAIN), ("Ada", FORGED_ADA), ("Bo", BO))


def test_a_rejection_that_was_asked_for_or_noted_is_not_displaced(page, workspace):
    page.set(person="Ada", signature=BO).set(person="Bo").set(signature=CY)
    workspace.history.set_note(page.checks[-1].id, "signed as Bo")
    page.set(person="Cy")
    page.holds(("Ada", BO), ("Bo", BO), ("Bo", CY), ("Cy", CY))


def test_what_is_held_back_can_be_kept_too_or_instead(page):
    page.set(person="Ada", signature=ADA).set(person="Bo").case.keep()
    page.set(person="Cy").case.keep(instead=True)
    page.set(person="Ada")
    page.holds(("Ada", ADA), ("Cy", ADA))


def test_changes_to_one_check_replace_its_entry_and_keep_the_note(workspace, home):
    page, known = Page(workspace), references("ink", 16)
    page.set(signature=ADA, known=known[:1])
    workspace.history.set_note(page.checks[0].id, "case 7")
    page.set(known=known[:3]).set(strictness="strict").set(known=known[1:3]).set(strictness="lenient")
    page.set(known=[]).set(known=known[3:])
    assert [(check.note, check.model_version.endswith("lenient")) for check in page.checks] == [("case 7", True)]
    assert not any(files_holding(home, one.data) for one in known[:3])


def test_clearing_references_one_by_one_leaves_the_check_as_it_was(workspace):
    page, known = Page(workspace), references("ink", 16, count=3)
    page.set(signature=ADA, known=known).set(known=known[:2]).set(known=known[:1]).set(known=[])
    page.set(known=references("ink", 13, count=2)).set(signature=BO)
    assert page.reference_counts() == [3, 2]


def test_erasing_takes_every_entry_of_the_signature_and_no_other(page, home):
    page.set(person="Bo", signature=BO).set(person="Ada", signature=ADA).set(strictness="strict")
    page.set(person="Cy").case.keep()
    assert page.set(person=None).case.erase() == 2
    page.holds(("Bo", BO))
    assert not files_holding(home, ADA.data)


def test_a_deleted_check_stays_deleted_and_new_ones_are_kept(page, workspace):
    page.set(person="Ada", signature=ADA)
    workspace.history.delete(workspace.history.ids())
    page.set(stayed=False).set().set(person="Bo").holds()
    page.set(person="Ada", strictness="strict").set(signature=ADA_AGAIN).holds(("Ada", ADA), ("Ada", ADA_AGAIN))


def test_what_changed_elsewhere_rewrites_nothing(page, workspace):
    before = page.set(person="Ada", signature=ADA).checks[0].id
    workspace.people.enrol("Ada", [ADA])
    page.set().set(strictness="strict", stayed=False).set()
    assert (page.case.kept_status()[0], [check.id for check in page.checks]) == ("kept as it was", [before])
    page.case.keep()
    assert [check.decision for check in page.checks] == ["copy"]


def kept_references(page):
    inputs = (page.workspace.history.inputs(check.id) for check in page.checks)
    return [[file.name for file in one.references] for one in inputs]


def names(*lists):
    return [[upload.name for upload in uploads] for uploads in lists]


@pytest.mark.parametrize("first", [ADA, FORGED_ADA], ids=["genuine", "forged"])
@pytest.mark.parametrize("kind", ["ink", "scan"])
@pytest.mark.parametrize("still_there", [3, 1])
def test_the_next_references_may_come_before_the_old_ones_go(workspace, first, kind, still_there):
    page, old, new = Page(workspace), references("ink", 16, count=3), references(kind, 13, count=2)
    for count in range(3, still_there - 1, -1):
        page.set(signature=first, known=old[:count])
    page.set(known=old[:still_there] + new[:1])
    for count in range(still_there, -1, -1):
        page.set(known=old[:count] + new)
    page.set(signature=genuine(kind, 6, 13))
    assert kept_references(page) == names(old, new)


@pytest.mark.parametrize("steps", [("signature", "add", "remove"), ("add", "signature", "remove")])
def test_the_next_signature_may_come_while_the_old_references_are_there(workspace, steps):
    page, old, new = Page(workspace), references("ink", 16, count=3), references("ink", 13, count=3)
    page.set(signature=ADA, known=old)
    for step in steps:
        page.set(**{"signature": {"signature": BO}, "add": {"known": old + new}, "remove": {"known": new}}[step])
    page.set(known=new[:2]).set(known=new[:1]).set(known=[])
    assert kept_references(page) == names(old, new)
    assert [check.decision for check in page.checks] == ["match", "match"]


@pytest.mark.parametrize("first", [CY, FORGED_ADA], ids=["a stranger's", "forged"])
def test_a_signature_picked_for_the_last_cases_person_gives_way_unless_it_may_be_theirs(page, first):
    page.set(person="Ada", signature=ADA).set(signature=first)
    page.case.exchange(BO)
    page.set(person="Bo", signature=BO).holds(("Ada", ADA), *([] if first is CY else [("Ada", first)]), ("Bo", BO))
