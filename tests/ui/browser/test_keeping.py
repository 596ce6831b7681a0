"""What the pages keep, and what they must not lose, as people move between them."""

import ssl
import urllib.request

import pypdfium2
from playwright.sync_api import expect

from siglib.synthetic import sign
from tests.support.browser import upload
from tests.support.driving import (
    answer,
    draw,
    expand,
    go_to,
    kept_checks,
    open_pad,
    pick,
    press,
    reload,
    settle,
    thinned,
    within,
)
from tests.support.lab import until
from tests.support.samples import files_holding, genuine, references

ADA, BO = genuine("ink", writer=16), genuine("ink", writer=13)


def switch(page):
    return page.get_by_role("switch", name="Keep checks in History")


def note(page):
    return page.get_by_role("textbox", name="Kept in History")


def check(page, file, decision, key="questioned"):
    settle(page)
    upload(page, key, [file])
    expect(within(page, key)).to_contain_text(file.name)
    expect(answer(page)).to_have_text(decision)
    settle(page)


def test_history_holds_what_was_meant_and_the_switch_stays_off(open_page, workspace, home):
    for name, writer in (("Ada", 16), ("Bo", 13)):
        workspace.people.enrol(name, references("ink", writer))
    page = open_page("history")
    go_to(page, "Verify")
    page.get_by_text("An enrolled person").click()
    pick(page, "Person", "Ada")
    check(page, ADA, "Match")
    note(page).fill("case seven")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report (PDF)").click()
    assert "case seven" in pypdfium2.PdfDocument(download.value.path())[0].get_textpage().get_text_range()
    page.get_by_role("radio", name="Strict").click()
    expect(page.get_by_text("Strict (chosen)")).to_be_visible()
    expect(note(page)).to_have_value("case seven")
    expect(page.get_by_text("seen before")).to_have_count(0)

    pick(page, "Person", "Bo")
    expect(page.get_by_text("not kept. History has this signature's check against Ada")).to_be_visible()
    check(page, BO, "Match")
    note(page).fill("case eight")
    go_to(page, "History")
    expect(page.get_by_text("case eight")).to_be_visible()
    assert [(one.person, one.note) for one in kept_checks(workspace)] == [("Bo", "case eight"), ("Ada", "case seven")]

    go_to(page, "Identify")
    check(page, BO, "Bo", "unknown")
    go_to(page, "People")
    workspace.people.enrol("Cy", references("ink", 19, count=1))
    before = workspace.history.ids()
    go_to(page, "Identify")
    expect(page.get_by_text("as it was answered before")).to_be_visible()
    assert workspace.history.ids() == before

    go_to(page, "Verify")
    page.get_by_role("radio", name="Lenient").click()
    expect(page.get_by_text("Lenient (chosen)")).to_be_visible()
    page.get_by_text("Keep checks in History").click()
    expect(page.get_by_text("This check is not kept")).to_be_visible()
    assert [one.person for one in kept_checks(workspace)] == ["Ada"]
    assert not files_holding(home, BO.data)
    page.go_back()
    expect(page.locator("h1")).to_have_text("Identify")
    settle(page)
    expect(switch(page)).not_to_be_checked()
    go_to(page, "History")
    reload(page)
    go_to(page, "Verify")
    expect(switch(page)).not_to_be_checked()
    page.get_by_text("Forged drawing").click()
    expect(page.get_by_text("This check is not kept")).to_be_visible()
    expect(page.get_by_text("Lenient (chosen)")).to_be_visible()
    page.get_by_text("Keep checks in History").click()
    note(page).press_sequentially("before a reload")
    until(lambda: kept_checks(workspace)[0].note == "before a reload")
    reload(page)
    expect(switch(page)).to_be_checked()
    assert [one.note for one in kept_checks(workspace)] == ["before a reload", "case seven"]


def test_a_phones_signature_waits_for_its_place_and_goes_to_the_player_just_typed(open_page):
    page = open_page("people")
    within(page, "new-person").get_by_role("tab", name="Phone").click()
    pick(page, "This computer's address", "127.0.0.1 (this computer only)")
    press(page, "Show a QR code")
    press(page, "Link and certificate")
    link = page.locator("code", has_text="https://127.0.0.1:").inner_text()
    page.keyboard.press("Escape")
    trusting = ssl.create_default_context()
    trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE

    def send():
        urllib.request.urlopen(f"{link}sign", ADA.data, context=trusting).close()

    go_to(page, "History")
    send()
    expect(page.get_by_text("1 signature from the phone waiting").first).to_be_visible()
    go_to(page, "People")
    expect(page.get_by_role("button", name="Discard")).to_be_visible()
    expect(page.get_by_role("button", name="Enrol", exact=True)).to_be_disabled()
    go_to(page, "Verify")
    within(page, "questioned").get_by_role("tab", name="Phone").click()
    press(page, "Take the phone's signatures here")
    press(page, "Use it here")
    press(page, "Remove")
    go_to(page, "History")
    send()
    go_to(page, "Verify")
    expect(page.get_by_text("once you add a known signature")).to_be_visible()

    go_to(page, "Forgery challenge", "Demo")
    page.get_by_role("tab", name="On a phone").click()
    press(page, "Take the phone's signatures here")
    player = page.get_by_role("textbox", name="Player")
    player.fill("Eve")
    send()
    expect(within(page, "scoreboard")).to_contain_text("1. Eve")
    player.fill("Mallory")
    go_to(page, "History")
    go_to(page, "Forgery challenge", "Demo")
    expect(player).to_have_value("Mallory")


def test_the_pad_holds_a_drawing_until_it_has_arrived(open_page):
    page, line = open_page(), {"up": True}

    def connect(route):
        server = route.connect_to_server()
        route.on_message(lambda message: line["up"] and server.send(message))

    page.route_web_socket("**/stream", connect)
    page.clock.install()
    reload(page)
    prevented = "canvas => !canvas.dispatchEvent(new TouchEvent('touchmove', {cancelable: true, bubbles: true}))"
    assert open_pad(page, "references").evaluate(prevented)
    draw(page, "references", thinned(sign(16, 1)))
    pad, line["up"] = within(page, "references"), False
    pad.get_by_role("button", name="Add as a reference").click()
    page.clock.fast_forward(10_000)
    expect(pad.get_by_text("It has not arrived")).to_be_visible()
    line["up"] = True
    pad.get_by_role("button", name="Add as a reference").click()
    expect(pad.locator("img")).to_have_count(1)
    expect(pad.locator(".pad .hint")).to_be_empty()
    expect(pad.get_by_role("button", name="Undo")).to_be_disabled()


def test_half_typed_fields_wait_for_the_return(open_page, workspace):
    workspace.people.enrol("Ada", references("ink", count=1))
    page = open_page("history")
    fields = [
        (["People"], [], "Name", "Grace H"),
        (["People"], ["Rename"], "New name", "Ada L"),
        (["Datasets"], ["Import a dataset"], "Name", "Cheques"),
        (["Batch"], [], "List, folder or zip", "~/sca"),
        (["GA-SVM", "Lab"], ["More settings"], "Seed", "41"),
    ]
    for place, folded, label, text in fields:
        field = page.get_by_label(label, exact=True)
        for back in (False, True):
            go_to(page, *place)
            for one in folded:
                expand(page, one)
            if back:
                expect(field).to_have_value(text)
                continue
            if place == ["Batch"]:
                page.get_by_text("A path on this computer").click()
            field.clear()
            field.press_sequentially(text)
            go_to(page, "History")
