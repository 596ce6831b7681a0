import pickle
from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps

import siglib
from siglib.detection.boxes import intersection_over_union as overlap
from siglib.detection.boxes import reading_order, turned_box
from siglib.detection.finding import found_in
from siglib.ink.rendering import render
from siglib.synthetic import sign
from tests.support.real_pages import PAGES, judge_real_page, matched
from tests.support.samples import genuine, picture, references, saved, signatures
from training.material import stationery
from training.material.documents import cheques, letters

PLACE = (700, 820)


def page_of(image, format="PNG", **options):
    return next(siglib.read_pages(saved(image, format, **options)))


def printed(signature=None, *, stamp=False):
    """A contract's last lines, and the box of its signature."""
    image = Image.new("RGB", (1500, 1200), (250, 246, 232))
    draw, random = ImageDraw.Draw(image), Random(0)
    for y in range(80, 740, 44):
        draw.text((100, y), stationery.prose(random, 14), "black", ImageFont.load_default(28))
    draw.text((620, 1060), "Signature", "black", ImageFont.load_default(26))
    draw.line((620, 990, 1420, 990), "black", 2)
    pixels, box = np.array(image), None
    if signature:
        cover = stationery.ink_cover(signature.decoded().pixels)
        stationery.lay(pixels, cover, *PLACE, (15, 20, 60))
        box = (*PLACE, *cover.shape[::-1])
    if stamp:
        ring = Image.new("L", (300, 300))
        ImageDraw.Draw(ring).circle((150, 150), 140, outline=220, width=8)
        ImageDraw.Draw(ring).text((150, 150), "PAID", 220, ImageFont.load_default(80), "mm")
        stationery.lay(pixels, np.asarray(ring), 950, 790, (210, 40, 45))
    return Image.fromarray(pixels), box


@pytest.fixture(scope="module")
def verifier():
    return siglib.Verifier(signatures(references("scan")))


@pytest.mark.parametrize("turns", range(4))
def test_a_signature_comes_upright_off_its_rule_and_from_under_a_stamp(verifier, turns):
    image, box = printed(genuine("scan"), stamp=True)
    page = replace(page_of(image.rotate(90 * turns, expand=True), "JPEG", quality=90), name="deed.jpg")
    (found,) = siglib.find_signatures(page)
    assert overlap(found.box, turned_box(box, image.size[::-1], turns)) > 0.8
    assert all(type(number) is int for number in found.box)
    assert (found.turn_known, found.scan.name, found.scan.is_page, found.scan.colour) == (True, "deed.jpg", False, None)
    assert not np.shares_memory(found.scan.pixels, page.pixels)
    assert verifier.verify(found.scan).decision == "match"


def test_print_alone_holds_no_signature():
    assert siglib.find_signatures(page_of(printed(stamp=True)[0])) == []


def test_a_marked_box_gives_what_was_found_however_loose(verifier):
    page = page_of(printed(genuine("scan"))[0])
    (found,) = siglib.find_signatures(page)
    score, loose = verifier.verify(found.scan).score, found_in(page, (580, 790, 900, 350))
    assert verifier.verify(found_in(page, found.box).scan).score == score
    assert verifier.verify(loose.scan).score == pytest.approx(score, abs=0.5)
    assert overlap(loose.box, found.box) > 0.9
    with pytest.raises(siglib.InputError, match="no ink"):
        found_in(page, (50, 850, 300, 200))


@pytest.mark.parametrize("writer", range(1, 21, 2))
def test_a_plain_signature_is_handed_back_as_it_is(writer):
    image = picture(genuine("scan", writer=writer))
    for shown in (image, ImageOps.invert(image), ImageOps.expand(image, 500, int(np.median(image)))):
        page = page_of(shown)
        assert [found.scan for found in siglib.find_signatures(page)] == [page]


def cropped_pair(gap, *, stacked=False):
    """Two pieces of writing and nothing else, `gap` times their height apart."""
    covers = [stationery.ink_cover(genuine("scan", writer=writer).decoded().pixels) for writer in (1, 2)]
    first, second = (stationery.resize_to(one, one.shape[1] * 100 / len(one), 100) for one in covers)
    pixels = np.full((500, 1500, 3), 245, np.uint8)
    stationery.lay(pixels, first, 60, 60)
    stationery.lay(pixels, second, *((60, 160 + 100 * gap) if stacked else (60 + first.shape[1] + 100 * gap, 60)))
    return page_of(Image.fromarray(pixels))


def test_a_crop_of_two_words_is_one_signature_and_a_wide_gap_or_a_second_line_makes_two():
    name = cropped_pair(0.4)
    assert [found.scan for found in siglib.find_signatures(name)] == [name]
    uphill = page_of(Image.fromarray(name.pixels).rotate(45, Image.Resampling.BICUBIC, expand=True, fillcolor=245))
    assert [found.scan for found in siglib.find_signatures(uphill)] == [uphill]
    assert len(siglib.find_signatures(cropped_pair(4))) == 2
    assert len(siglib.find_signatures(cropped_pair(0.8, stacked=True))) == 2


@pytest.mark.parametrize("writer", [1, 2, 3])
def test_a_date_beside_a_cropped_signature_is_left_out_and_nothing_is_turned(writer):
    cover = stationery.ink_cover(genuine("scan", writer=writer).decoded().pixels)
    pixels, (height, width) = np.full((len(cover) + 60, cover.shape[1] + 400, 3), 245, np.uint8), cover.shape
    stationery.lay(pixels, cover, 20, 20)
    cv2.putText(pixels, "14/6/2025", (width + 110, height), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.4, (30, 30, 30), 2)
    (found,) = siglib.find_signatures(page_of(Image.fromarray(pixels)))
    assert overlap(found.box, (20, 20, width, height)) > 0.6
    assert found.scan.pixels.shape[1] < 1.2 * width
    assert not found.turn_known


def test_a_page_with_a_few_lines_of_print_is_not_taken_for_a_crop():
    page = np.array(printed()[0].resize((750, 600), Image.Resampling.LANCZOS))
    page[130:520] = page[0, 0]
    assert siglib.find_signatures(page_of(Image.fromarray(page))) == []


def test_a_tight_crop_with_a_stamp_is_not_plain(verifier):
    page = page_of(printed(genuine("scan"), stamp=True)[0].crop((660, 780, 1300, 1110)))
    (found,) = siglib.find_signatures(page)
    assert found.scan is not page
    assert verifier.verify(found.scan).decision == "match"


def test_a_sheet_is_read_row_by_row():
    cells = [np.asarray(picture(genuine("scan", attempt)).resize((500, 220))) for attempt in range(1, 7)]
    sheet = np.block([[np.pad(cell, 40, "edge") for cell in cells[row : row + 2]] for row in (0, 2, 4)])
    found = siglib.find_signatures(siglib.Scan(sheet))
    assert [one.confidence for one in found] == sorted((one.confidence for one in found), reverse=True)
    boxes = [one.box for one in found]
    cells = [(boxes[at][1] // 300, boxes[at][0] // 580) for at in reading_order(boxes)]
    assert cells == [divmod(place, 2) for place in range(6)]


@pytest.mark.parametrize("name", ["astronaut", "camera", "coffee", "brick"])
def test_a_photo_holds_no_signature(name):
    assert siglib.find_signatures(page_of(Image.fromarray(getattr(skimage.data, name)()))) == []


@settings(max_examples=60, deadline=None)
@given(
    st.integers(1, 300),
    st.integers(1, 1500),
    st.lists(st.tuples(st.integers(0, 300), st.integers(0, 300)), max_size=12),
    st.integers(1, 30),
    st.sampled_from(["white", "navy"]),
)
def test_any_doodle_gives_boxes_on_the_page(height, width, corners, pen, paper):
    image = Image.new("RGB", (width, height), paper)
    ImageDraw.Draw(image).line(corners, "red", pen)
    for x, y, across, down in (found.box for found in siglib.find_signatures(page_of(image))):
        assert 0 <= x < x + across <= width
        assert 0 <= y < y + down <= height


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_colour_stays_with_its_own_picture(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    page = page_of(Image.new("RGB", (40, 20), (200, 30, 60)), format, exif=exif.tobytes())
    kept = pickle.loads(pickle.dumps(replace(page, name="other"))).colour
    assert kept.shape == (40, 20, 3)
    assert kept[5, 5].tolist() == pytest.approx((200, 30, 60), abs=3)
    assert replace(page, pixels=page.pixels[::-1]).colour is None
    assert page_of(Image.new("L", (40, 20)), format).colour is None


@pytest.mark.usefixtures("public")
@pytest.mark.parametrize("pattern", ["sheet-*", "photo-*", "blank-cheque-*"])
def test_every_signature_on_the_real_pages_is_found(pattern):
    counts = [judge_real_page(path.name) for path in PAGES.glob(pattern)]
    assert len(counts) >= 2
    for signed, found, false in counts:
        assert found == signed
        assert false <= (1 if signed else 0)


def test_signatures_stacked_close_together_are_found_apart():
    image, _ = printed()
    pixels, boxes = np.array(image.crop((0, 0, 1500, 760)).crop((0, 0, 1500, 1500))), []
    pixels[760:] = pixels[0, 0]
    for row, writer in enumerate((1, 2, 3)):
        cover = stationery.ink_cover(genuine("scan", writer=writer).decoded().pixels)
        cover = stationery.resize_to(cover, cover.shape[1] * 140 / len(cover), 140)
        stationery.lay(pixels, cover, 800, 850 + 150 * row)
        boxes.append((800, 850 + 150 * row, *cover.shape[::-1]))
    found = siglib.find_signatures(page_of(Image.fromarray(pixels)))
    assert len(found) == 3
    assert all(matched(found, boxes))


def test_a_letterhead_in_a_flowing_hand_is_no_signature():
    page = np.array(printed()[0].crop((0, -320, 1500, 1600)))
    page[:320] = page[1520:] = page[400, 0]
    logo = cv2.dilate(stationery.ink_cover(genuine("scan", writer=4).decoded().pixels), np.ones((6, 6), np.uint8))
    stationery.lay(page, stationery.resize_to(logo, logo.shape[1] * 170 / len(logo), 170), 100, 80)
    assert siglib.find_signatures(page_of(Image.fromarray(page))) == []


@pytest.mark.parametrize(("whose", "decision"), [({}, "inconclusive"), ({"writer": 2}, "no match")])
def test_strokes_that_a_fax_broke_are_rejected_only_for_their_shape(verifier, whose, decision):
    pixels = genuine("scan", **whose).decoded().pixels
    worn = pixels + 70 * stationery.noise(Random(0), pixels.shape, 4) * (pixels < 200)
    verdict = verifier.verify(siglib.read(saved(Image.fromarray(np.where(worn < 130, 0, 255).astype(np.uint8)), "PNG")))
    assert verdict.decision == decision
    assert "broken strokes" in verdict.unmeasured


def test_a_line_as_thick_as_a_tablet_draws_it_gets_a_verdict():
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (20, 20))
    thick = [cv2.erode(np.pad(render(sign(3, at)).pixels, 20, "edge"), nib) for at in range(4)]
    *known, questioned = map(siglib.Scan, thick)
    assert siglib.Verifier(known).verify(questioned).decision != "no match"


@pytest.mark.usefixtures("public")
def test_real_letters_that_it_never_saw():
    pages = list(letters("validation"))
    found = [siglib.find_signatures(next(siglib.read_pages(page.data))) for page in pages]
    hits = sum(one is not None for own, page in zip(found, pages, strict=True) for one in matched(own, page.boxes))
    assert hits >= 0.9 * sum(len(page.boxes) for page in pages)
    assert hits >= 0.9 * sum(map(len, found))


@pytest.mark.usefixtures("public")
def test_cheques_of_a_bank_that_it_never_saw_give_their_signature_alone():
    for cheque in cheques("test"):
        found = siglib.find_signatures(next(siglib.read_pages(cheque.data)))
        assert matched(found, cheque.boxes) == found


@pytest.mark.usefixtures("public")
def test_no_writer_of_the_test_or_validation_letters_is_learnt_from():
    train, validation, test = (
        {writer for page in letters(split) for writer in page.writers} - {None}
        for split in ("train", "validation", "test")
    )
    assert not train & test
    assert not {writer for writer in validation if writer % 6 == 0} & train
