"""Several people under one name, one under two, and a simple mark, at a phone's width."""

import re

from PIL import Image
from playwright.sync_api import expect

from siglib.detection.upload import Upload
from tests.support.browser import upload
from tests.support.driving import answer, expand, settle, within
from tests.support.samples import genuine, mark, references, saved

ADA, OTHER = references("ink", 5, 3), references("ink", 8, 2)


def give(page, key, files):
    upload(page, key, files)
    expect(within(page, key)).to_contain_text(files[-1].name)
    settle(page)


def press(page, button, *, then):
    page.get_by_role("button", name=re.compile(f"^{button}(:|$)")).last.click()
    settle(page)
    expect(page.get_by_text(then)).to_be_in_viewport()


def test_mixed_references_are_sorted_out_where_they_are_met(open_page, workspace):
    page = open_page(viewport={"width": 390, "height": 844})
    give(page, "references", ADA + OTHER)
    give(page, "questioned", [genuine("ink")])
    expect(answer(page)).to_have_text("Inconclusive")
    expect(within(page, "verdict").get_by_text(f"4. {OTHER[0].name}")).to_be_visible()
    press(page, "Not theirs: take out", then="evidence that the same person signed")
    assert [check.decision for check in workspace.history.checks(workspace.history.ids())] == ["match"]

    give(page, "references", OTHER)
    page.get_by_role("button", name="All are theirs").click()
    name = page.get_by_role("textbox", name="Name", exact=True)
    name.fill("Ada")
    press(page, "Enrol", then="2 different people's signatures, so nothing was enrolled")
    assert workspace.people.all() == []
    press(page, "Not theirs: take out", then="Remove all")
    press(page, "Enrol", then="Ada now has 3 references")
    expand(page, "Add references")
    give(page, "more-", OTHER)
    press(page, "Add to this person", then="so nothing was enrolled")
    expect(page.get_by_text(f"4. {OTHER[0].name}")).to_have_count(2)
    press(page, "All are theirs", then="They sign in 2 styles")
    expect(page.get_by_text("Style 2")).to_have_count(2)

    crosses = [Upload(f"{at}.png", saved(Image.fromarray(mark("scan", "cross", at).pixels))) for at in range(3)]
    for who, files, said in (
        ("Lady L", references("ink", 5, 9)[6:], "look like those of Ada"),
        ("Xavier", crosses[:2], "too simple to tell writers apart"),
    ):
        name.fill(who)
        give(page, "new-person", files)
        press(page, "Enrol", then=said)
    page = open_page("identify")
    for file, said in ((genuine("ink", 12), "about equally well"), (crosses[2], "too simple")):
        give(page, "unknown", [file])
        expect(page.locator(".answer")).to_contain_text(said)
