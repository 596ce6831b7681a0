"""A signature in a PDF is drawn wherever it is kept, and the text under it is not."""

import zlib

import numpy as np
import pytest

import siglib
from tests.support.samples import genuine, picture

INK = genuine("ink").signature
GREY = picture(genuine("scan"))
PASTE = "q 210 0 0 90 100 300 cm /Picture Do Q"
FAR = "BT /Font 12 Tf 100 700 Td (Far away) Tj ET"


def text(x=130, y=340):
    return f"BT /Font 12 Tf {x} {y} Td (Jonathan Brown) Tj ET"


def curves(*, apart=False):
    """The ink within 100 300 310 390, as one path a stroke or one a step."""
    points = (INK.points - INK.points.min(axis=0)) / np.ptp(INK.points, axis=0) * [200, -80] + [105, 385]
    steps = [(points[n - 1], points[n]) for n in range(1, len(points)) if INK.stroke[n - 1] == INK.stroke[n]]
    return " ".join("{:.1f} {:.1f} m {:.1f} {:.1f} l".format(*a, *b) + (" S" if apart else "") for a, b in steps) + " S"


def page(content="", *, field=None, outer="", inner="", in_form=False, flags=4):
    """Drawn. `content` may use /Outer, a form XObject that may use /Inner. `field` is a signature field's look."""

    def stream(entries, data):
        data = zlib.compress(data if isinstance(data, bytes) else data.encode())
        return f"<<{entries}/Filter/FlateDecode/Length {len(data)}>>stream\n".encode() + data + b"\nendstream"

    resources = "/Resources<</Font<</Font 5 0 R>>/XObject<</Picture 6 0 R/Outer 8 0 R/Inner 9 0 R>>>>"
    form = f"/Subtype/Form{resources}/BBox"
    image = f"/Subtype/Image/Width {GREY.width}/Height {GREY.height}/ColorSpace/DeviceGray/BitsPerComponent 8"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{'/AcroForm<</Fields[10 0 R]>>' if in_form else ''}>>",
        f"<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 595 842]{resources}>>",
        f"<</Type/Page/Parent 2 0 R/Contents 4 0 R{'' if field is None else '/Annots[10 0 R]'}>>",
        stream("", f"{FAR} {content}"),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        stream(f"{image}/SMask 7 0 R", bytes(GREY.width * GREY.height)),
        stream(image, GREY.point(lambda grey: 255 * (grey < 180)).tobytes()),
        stream(f"{form}[-999 -999 999 999]", outer),
        stream(f"{form}[-999 -999 999 999]/Matrix[1 0 0 1 0 100]", inner),
        f"<</Type/Annot/Subtype/Widget/FT/Sig/T(S)/F {flags}/Rect[100 300 310 390]/AP<</N 11 0 R>>>>",
        stream(f"{form}[100 300 310 390]", field or ""),
    ]
    numbered = (
        b"%d 0 obj\n%s\nendobj\n" % (n, one if isinstance(one, bytes) else one.encode())
        for n, one in enumerate(objects, start=1)
    )
    return next(siglib.read_pages(b"%PDF-1.7\n" + b"".join(numbered) + b"trailer<</Root 1 0 R>>\n%%EOF")).pixels


def same(first, second):
    return (np.abs(first.astype(int) - second) > 20).sum() < 30


@pytest.mark.parametrize("in_form", [True, False], ids=["in its form", "without"])
@pytest.mark.parametrize("look", [PASTE, curves(), curves(apart=True)], ids=["picture", "path", "many paths"])
def test_a_field_is_drawn_like_the_page_itself_and_hides_the_text_under_it(look, in_form):
    assert not same(page(look), page())
    assert same(page(text(), field=look, in_form=in_form), page(look))


def test_a_hidden_or_unsigned_field_hides_nothing():
    assert same(page(text(), field=PASTE, flags=2), page(text()))
    assert same(page(text(), field="", in_form=True), page(text()))
    assert not same(page(text()), page())


LAYERS = {
    "text in a form": {"content": f"/Outer Do {PASTE}", "outer": text()},
    "picture in a form": {"content": f"{text()} /Outer Do", "outer": PASTE},
    "both in one form": {"content": "/Outer Do", "outer": f"{text()} {PASTE}"},
    "text in moved and scaled forms": {
        "content": f"q 2 0 0 2 0 0 cm /Outer Do Q {PASTE}",
        "outer": "1 0 0 1 50 0 cm /Inner Do",
        "inner": text(15, 70),
    },
}


@pytest.mark.parametrize("way", LAYERS)
def test_text_under_a_picture_is_left_out_at_any_depth(way):
    assert same(page(**LAYERS[way]), page(PASTE))


def test_text_in_a_form_stays_where_nothing_covers_it():
    assert same(page("/Outer Do", outer=f"{text(y=250)} {PASTE}"), page(f"{text(y=250)} {PASTE}"))
    assert not same(page("/Outer Do", outer=text()), page())


@pytest.mark.parametrize("look", [f"{text()} {PASTE}", "/Outer Do"], ids=["flat", "in layers"])
def test_a_fields_own_text_under_its_picture_is_left_out(look):
    elsewhere = "q 90 0 0 40 400 99 cm /Picture Do Q"  # from resources that the page inherits
    assert same(page(elsewhere, field=look, outer=f"{text()} {PASTE}", in_form=True), page(f"{elsewhere} {PASTE}"))
