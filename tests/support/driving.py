"""Acting in the browser as a person would."""

import time
from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

expect.set_options(timeout=20_000)


def within(page, key):
    return page.locator(f"[class*='st-key-{key}']").first


def settle(page):
    page.wait_for_timeout(250)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    page.wait_for_function(
        """document.getAnimations().every(
            one => one.playState != 'running' || one.effect.getTiming().iterations == Infinity)"""
    )


def expand(page, label):
    settle(page)
    page.locator("summary", has_text=label).click()
    page.wait_for_timeout(400)  # what is clicked while it unfolds may move away
    settle(page)


def go_to(page, title, section=None):
    if section:
        page.get_by_role("button", name=section).first.click()
    page.get_by_role("menuitem" if section else "link", name=title).first.click()
    expect(page.locator("h1")).to_have_text(title)
    settle(page)


def reload(page):
    page.reload()
    page.locator("h1").wait_for()
    settle(page)


def answer(page):
    return page.locator(".answer h2")


def pick(page, label, option):
    settle(page)
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def open_pad(page, key):
    settle(page)
    within(page, key).get_by_role("tab", name="Draw").click()
    settle(page)
    canvas = within(page, key).locator(".pad canvas")
    canvas.scroll_into_view_if_needed()
    return canvas


def draw(page, key, ink, pointer="pen"):
    """Replay `ink` through the real pad: Chromium makes pointer events of it, with the recorded timestamps."""
    box = open_pad(page, key).bounding_box()
    points = ink.points - ink.points.min(axis=0)
    points = points * np.min([box["width"] - 20, box["height"] - 20] / points.max(axis=0)) + [
        box["x"] + 10,
        box["y"] + 10,
    ]
    session = page.context.new_cdp_session(page)
    # Each stamp lies after the last drawing's, as a real clock's would.
    start = page.clock_end = max(time.time(), getattr(page, "clock_end", 0))
    page.clock_end += ink.duration + 1

    def send(phase, i):
        place, stamp = {"x": points[i, 0], "y": points[i, 1]}, {"timestamp": start + ink.time[i]}
        if pointer == "touch":
            touches = {"type": ("touchStart", "touchMove", "touchEnd")[phase], "touchPoints": [place] * (phase < 2)}
            session.send("Input.dispatchTouchEvent", touches | stamp)
            return
        event = {
            "type": ("mousePressed", "mouseMoved", "mouseReleased")[phase],
            "button": "left",
            "pointerType": pointer,
        }
        if pointer == "pen":
            event["force"] = max(ink.pressure[i] / ink.pressure.max(), 0.01)
            if ink.tilt_x is not None:
                event |= {"tiltX": round(ink.tilt_x[i]), "tiltY": round(ink.tilt_y[i])}
        session.send("Input.dispatchMouseEvent", event | place | stamp | {"buttons": int(phase < 2), "clickCount": 1})

    for stroke in ink.strokes():
        send(0, stroke[0])
        for i in stroke[1:]:
            send(1, i)
        send(2, stroke[-1])


def hand_in(page, key):
    within(page, key).locator(".pad button.primary").click()
    expect(within(page, key).locator(".pad .hint")).to_be_empty()
    settle(page)


def kept_checks(workspace):
    return workspace.history.checks(workspace.history.ids())


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def thinned(ink):
    """Every fifth point, since each is a round trip to the browser."""
    return replace(ink, **{name: getattr(ink, name)[::5] for name in ("x", "y", "time", "stroke", "pressure")})


def set_number(page, label, value):
    page.get_by_role("spinbutton", name=label, exact=True).fill(str(value))
    page.keyboard.press("Enter")
    settle(page)


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()
