"""SVG as a picture. Nothing outside the file is loaded, not even a font, so typed text is left out."""

import io
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from PIL import Image

from siglib.errors import InputError
from siglib.io.text import local_name

MAX_SECONDS, MAX_BYTES = 5, 1_000_000_000  # of processor time and memory, to draw one
NAMESPACE = "{http://www.w3.org/2000/svg}"
PAINTER = Path(__file__).with_name("svg_painter.py")
TOO_MUCH = "the SVG draws too much to be a signature or a page. Save it as PNG or PDF."


def is_svg(root: Element) -> bool:
    return local_name(root.tag) == "svg"


def render_svg(root: Element) -> Image.Image:
    """In a process of its own, since a few lines of SVG can ask for any amount of time or memory."""
    _strip_links_and_filters(root)
    try:
        svg = ElementTree.tostring(root, "utf-8")
    except RecursionError as error:
        raise InputError("the SVG has groups too deep within groups. Save it as PNG or PDF.") from error
    with TemporaryDirectory() as empty, TemporaryFile() as source:
        source.write(svg)
        source.seek(0)
        command = [sys.executable, "-P", str(PAINTER), empty]
        with subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as painter:
            answer = _within_limits(painter)
    if painter.returncode:
        raise InputError(TOO_MUCH)
    if not answer.startswith(b"\x89PNG"):
        raise InputError(f"the SVG cannot be drawn ({answer[:100].decode(errors='replace')}).")
    return Image.open(io.BytesIO(answer), formats=["PNG"])


def _within_limits(painter: "subprocess.Popen[bytes]") -> bytes:
    """Its output, which is cut short if it has to be stopped."""
    import psutil

    while True:
        with suppress(subprocess.TimeoutExpired):
            return painter.communicate(timeout=0.1)[0]
        with suppress(psutil.Error):  # it has just ended
            started = psutil.Process(painter.pid)
            for one in (started, *started.children()):  # in a virtual environment on Windows, the first is a launcher
                if sum(one.cpu_times()[:2]) > MAX_SECONDS or one.memory_info().rss > MAX_BYTES:
                    one.kill()


def _strip_links_and_filters(root: Element) -> None:
    """Cut its links to other files. Effects go too, since a shadow is no ink."""
    for element in list(root.iter()):
        if "}" not in element.tag:  # as it is when copied out of a web page
            element.tag = NAMESPACE + element.tag
        if local_name(element.tag) == "filter":
            element[:] = [Element(f"{NAMESPACE}feOffset")]
        inside = "data:" if local_name(element.tag) == "image" else "#"
        for key, link in list(element.items()):
            if local_name(key) == "href" and not link.lstrip().startswith(inside):
                del element.attrib[key]
