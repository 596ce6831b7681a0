import psutil
from playwright.sync_api import expect

from siglib.synthetic import sign
from tests.support.driving import answer, draw, pick, press, settle, thinned, within
from tests.support.lab import trained, until
from tests.support.samples import AWKWARD_NAME


def listening(server):
    children = psutil.Process(server.pid).children()
    return [one.laddr for child in children for one in child.net_connections() if one.status == "LISTEN"]


def test_the_challenge_and_the_tour(open_page, browser, server, home, workspace, monkeypatch):
    """They share a dashboard, since starting one is slow."""
    monkeypatch.setattr(
        "tests.support.driving.open_pad", lambda page, _: page.locator("canvas")
    )  # the guest has no tabs
    page = open_page("challenge")
    a_challenge_with_a_phone_is_saved_only_when_asked(page, browser, server, home, workspace)
    page.get_by_role("button", name="Demo").first.click()
    page.get_by_role("menuitem", name="How it works").click()
    the_tour_measures_a_paper_and_the_lab_starts_from_the_demo_preset(page, workspace)


def a_challenge_with_a_phone_is_saved_only_when_asked(page, browser, server, home, workspace):
    press(page, "A synthetic forgery")
    expect(answer(page).last).to_have_text("Timing: no match")

    page.get_by_role("radio", name="Your own").click()
    settle(page)
    page.get_by_role("tab", name="On a phone").click()
    pick(page, "This computer's address", "127.0.0.1 (this computer only)")
    press(page, "Show a QR code")
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    assert [address.ip for address in listening(server)] == ["127.0.0.1"]
    press(page, "Link and certificate")
    link = page.locator("code", has_text="https://127.0.0.1:").inner_text()
    page.keyboard.press("Escape")

    with browser.new_context(ignore_https_errors=True, has_touch=True, viewport={"width": 390, "height": 800}) as other:
        phone = other.new_page()
        phone.goto(link)

        def send(ink):
            draw(phone, "", thinned(ink), "touch")
            phone.get_by_role("button", name="Send").click()

        for attempt in (1, 2, 3):
            send(sign(16, attempt))
            expect(page.get_by_text(f"{attempt} of 5 signed")).to_be_visible()
        expect(phone.get_by_role("status")).to_contain_text("Sent")
        press(page, "Let the forgers try")
        page.get_by_role("textbox", name="Player").fill(AWKWARD_NAME[:30])
        page.keyboard.press("Enter")
        settle(page)
        send(sign(16, 1, forged=True))
        expect(answer(page).last).to_have_text("Timing: no match")
        expect(within(page, "scoreboard")).to_contain_text(f"1. {AWKWARD_NAME[:30]}")
        expect(page.locator(".replay canvas")).to_have_count(2)
        assert not list(home.iterdir())

        press(page, "Keep")
        page.get_by_role("textbox", name="Enrol the signer as").fill("Kept")
        page.get_by_text("Put 1 attempt in History").click()
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text("Kept Kept, with 1 attempt")).to_be_visible()
        assert len(workspace.people.named("Kept").references) == 3
        assert [check.decision for check in workspace.history.checks(workspace.history.ids())] == ["no match"]

        page.reload()  # which ends the browser session
        until(lambda: not listening(server))
        send(sign(16, 4))
        expect(phone.get_by_role("status")).to_contain_text("Not sent")
        expect(phone.get_by_role("button", name="Undo")).to_be_enabled()


def the_tour_measures_a_paper_and_the_lab_starts_from_the_demo_preset(page, workspace):
    expect(answer(page)).to_have_text("No match")
    page.get_by_role("radio", name="The writer").click()
    expect(answer(page)).to_have_text("Match")
    press(page, "Next · Paper 1")
    expect(page.get_by_role("cell", name="not yet")).to_have_count(3)
    press(page, "Measure it on the demo set")
    press(page, "Cancel")
    run = trained(workspace, "ga-svm")
    press(page, "Next · Paper 2")
    expect(page.get_by_role("row", name="with the chosen ones")).to_contain_text(f"{run.metrics['accuracy']:.1%}")
    expect(page.get_by_role("columnheader", name="Here, synthetic")).to_be_visible()
    press(page, "Next · Paper 3")
    assert [(one.method, one.status) for one in workspace.runs.all()][1:] == [("hierarchy", "cancelled")]

    page.get_by_role("link", name="Run the study").click()
    expect(page.get_by_role("spinbutton", name="Steps", exact=True)).to_have_value("60")
    pick(page, "Dataset", "Enrolled people")
    expect(page.get_by_role("spinbutton", name="Steps", exact=True)).to_have_value("1200")
