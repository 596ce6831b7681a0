"""SVG as a picture. Nothing outside the file is loaded, not even a font, so typed text is left out."""

import io
import re
from functools import cache
from tempfile import TemporaryDirectory
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from PIL import Image

from siglib.errors import InputError
from siglib.limits import MAX_PIXELS, MAX_POINTS
from siglib.readers.data_url import unwrapped
from siglib.readers.image import image_area
from siglib.readers.markup import local_name

LONG_SIDE = (600, 3600)  # in pixels; a drawing within these keeps its own size
MAX_DEPTH = 50
MAX_SHAPES = MAX_POINTS  # a pad draws one from each point to the next
NAMESPACE = "{http://www.w3.org/2000/svg}"
LINK = re.compile(r"""url\(\s*['"]?#([^'")\s]+)""")
# Typst draws with resvg. It takes an SVG's pixel for 3/4 of a point.
PAGE = """
#set page(width: auto, height: auto, margin: 0pt, fill: none)
#let drawing = image.with(bytes(sys.inputs.svg), format: "svg")
#context {
  let size = measure(drawing())
  let long = calc.max(size.width, size.height).pt()
  let zoom = calc.clamp(long * 4 / 3, %d, %d) / long
  drawing(width: size.width * zoom, height: size.height * zoom)
}
"""


def is_svg(root: Element) -> bool:
    return local_name(root.tag) == "svg"


def render_svg(root: Element) -> Image.Image:
    import typst

    _keep_inside(root)
    _check_cost(root)
    inputs, no_fonts = {"svg": ElementTree.tostring(root, "unicode")}, typst.Fonts(False, False)
    try:
        with TemporaryDirectory() as empty:
            png = typst.compile(
                (PAGE % LONG_SIDE).encode(), root=empty, font_paths=no_fonts, format="png", ppi=72, sys_inputs=inputs
            )
    except typst.TypstError as error:
        raise InputError(f"the SVG cannot be drawn ({error.message[:100]}).") from error
    assert isinstance(png, bytes)
    return Image.open(io.BytesIO(png), formats=["PNG"])


def _keep_inside(root: Element) -> None:
    """Cut its links to other files. Effects go too: a shadow is no ink, and a blur can take any time to draw."""
    for element in list(root.iter()):
        if "}" not in element.tag:  # as it is when copied out of a web page
            element.tag = NAMESPACE + element.tag
        if local_name(element.tag) == "filter":
            element[:] = [Element(f"{NAMESPACE}feOffset")]
        for key, link in element.items():
            embedded = local_name(element.tag) == "image" and link.startswith("data:")
            if local_name(key) == "href" and not (embedded or (link.startswith("#") and "image" not in element.tag)):
                del element.attrib[key]


def _check_cost(root: Element) -> None:
    """Count what is drawn, which for a part that is used again and again is far more than the file holds."""
    by_id = {element.get("id"): element for element in root.iter()}

    @cache
    def cost(element: Element, depth: int) -> float:
        """As a share of what is allowed."""
        if depth > MAX_DEPTH:
            raise InputError(f"the SVG has parts more than {MAX_DEPTH} deep, or inside themselves.")
        links = [link for key, link in element.items() if local_name(key) == "href"]
        ids = [link[1:] for link in links] + LINK.findall(" ".join(element.attrib.values()))
        parts = [*element, *(by_id[one] for one in ids if one in by_id)]
        own = (1 + len(element.get("d", "") + element.get("points", "")) / 200) / (2 * MAX_SHAPES)
        own += sum(_embedded_area(link) for link in links if link.startswith("data:")) / MAX_PIXELS
        for part in parts:
            if (own := own + cost(part, depth + 1)) > 1:
                break
        return own

    if cost(root, 0) > 1:
        raise InputError("the SVG draws too much to be a signature or a page. Save it as PNG or PDF.")


def _embedded_area(url: str) -> int:
    if not (area := image_area(unwrapped(url.encode()))):
        raise InputError("the SVG holds a picture that is damaged, or another SVG. Save it as PNG or PDF.")
    return area
