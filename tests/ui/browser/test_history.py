"""History in the browser."""

from dataclasses import replace

from playwright.sync_api import expect

from siglib.verification.verifier import Verifier
from tests.support.documents import check, text_of
from tests.support.samples import AWKWARD_NAME, genuine, references, signatures


def test_history_says_where_a_copy_was_seen_and_so_does_its_report(workspace, open_page):
    person = workspace.people.enrol(AWKWARD_NAME, references("scan")).person
    other, known = genuine("scan", writer=8), person.uploads()
    beside = replace(Verifier(signatures(known)).verify(other.signature), beside_a_match=True)
    workspace.keep_verdict(beside, other, known, person)
    check(workspace, "loan.pdf", person=person)
    (verdict,) = check(workspace, "amount.pdf", person=person)
    page = open_page("history")
    expect(page.get_by_text(f"loan.pdf, page 1, checked against {AWKWARD_NAME} on")).to_be_visible()
    expect(page.locator("h3").last).to_have_text(f"A co-signer? Beside a match for {AWKWARD_NAME}")
    page.locator("summary", has_text="Report, inputs").first.click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Report (PDF)").click()
    assert "another document" in verdict.strength
    assert "another document" in text_of(download.value.path().read_bytes())
