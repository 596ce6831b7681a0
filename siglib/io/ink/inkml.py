"""InkML, the W3C's format for ink, which Windows and Office write."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

import numpy as np

from siglib.errors import InputError
from siglib.io.ink.channels import ink_from_channels
from siglib.io.ink.clock import UNTIMED
from siglib.io.ink.points import check_count
from siglib.io.ink.table import Table
from siglib.io.text import local_name
from siglib.signature import Floats, Ink

CHANNELS = {"X": "x", "Y": "y", "T": "time", "F": "pressure", "OTx": "tilt_x", "OTy": "tilt_y", "S": "pen_down"}
VALUE = re.compile(r"""([!'"]?)\s*(-?\s*(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|-?#[0-9A-Fa-f]+|[TF*?])|(\S)""")
MAX_DEPTH = 20  # of groups, and of contexts that build on others
MAX_CHANNELS = 32
SECONDS = {"s": 1.0, "ms": 1e-3}


@dataclass(frozen=True)
class _Context:
    channels: tuple[Element, ...] = (Element("channel", name="X"), Element("channel", name="Y"))
    erases: bool = False


class _Definitions:
    """What the file's own ids stand for. A reference to another file leads nowhere."""

    def __init__(self, root: Element) -> None:
        ids = ((value, one) for one in root.iter() for key, value in one.items() if local_name(key) == "id")
        self.elements = dict(ids)
        self._resolved: dict[Element, tuple[tuple[Element, ...] | None, bool | None]] = {}

    def applied(self, element: Element, context: _Context) -> _Context:
        channels, erases = self._resolve(element, 0)
        return _Context(channels or context.channels, context.erases if erases is None else erases)

    def _resolve(self, element: Element, depth: int) -> tuple[tuple[Element, ...] | None, bool | None]:
        """The channels, and whether the brush erases, as far as `element` or what it refers to sets them."""
        if element in self._resolved or depth > MAX_DEPTH:
            return self._resolved.get(element, (None, None))
        self._resolved[element] = channels, erases = None, None
        tag = local_name(element.tag)
        references = (element.get(f"{key}Ref", "") for key in ("context", "inkSource", "traceFormat", "brush"))
        parts = [self.elements[key] for one in references if (key := one.removeprefix("#")) in self.elements]
        for part in [*parts, *(element if tag in ("context", "inkSource") else [])]:
            its_channels, it_erases = self._resolve(part, depth + 1)
            channels, erases = its_channels or channels, erases if it_erases is None else it_erases
        if tag == "traceFormat":
            channels = tuple(element.iterfind(".//{*}channel"))[:MAX_CHANNELS]
        elif tag == "brush":
            names = [*element.attrib.values(), *(one.get("value", "") for one in element)]
            erases = erases or any("eraser" in name.lower() for name in names)
        self._resolved[element] = channels, erases
        return channels, erases


def parse_inkml(root: Element) -> Ink:
    definitions = _Definitions(root)
    # Many programs declare their one format among the definitions, and never refer to it.
    formats = root.findall(".//{*}traceFormat")
    default = definitions.applied(formats[0], _Context()) if len(formats) == 1 else _Context()
    traces = [
        (trace, context)
        for trace, context in _traces(root, default, definitions, 0)
        if trace.get("type") != "penUp" and (trace.text or "").strip()
    ]
    check_count(sum((trace.text or "").count(",") + 1 for trace, _ in traces))
    if not traces:
        raise InputError("the ink is blank: it has no points.")
    strokes = [_stroke(trace, context) for trace, context in traces]
    shared = [name for name in CHANNELS.values() if all(name in stroke for stroke in strokes)]
    if "time" not in shared:
        raise InputError(f"the InkML has no T channel, so the timing is missing. {UNTIMED}")
    if not {"x", "y"} <= set(shared):
        raise InputError("the InkML lacks values of X or Y.")
    units = {channel.get("units", "") for channel in traces[0][1].channels if channel.get("name") == "T"}
    unit = next(iter(units & SECONDS.keys()), "")
    _add_offsets([trace for trace, _ in traces], strokes, 1e-3 / SECONDS.get(unit, 1e-3))
    lengths = [len(stroke["x"]) for stroke in strokes]
    begins = [trace.get("continuation") not in ("middle", "end") for trace, _ in traces]
    labels = {"stroke": np.cumsum(begins), "eraser": np.array([context.erases for _, context in traces], int)}
    table = Table(
        {name: np.concatenate([stroke[name] for stroke in strokes]) for name in shared},
        {name: list(map(str, np.repeat(values, lengths))) for name, values in labels.items()},
        {"time": f"t {unit}"},
    )
    return replace(ink_from_channels(table), y_direction_known=True)


def _traces(
    parent: Element, context: _Context, definitions: _Definitions, depth: int
) -> Iterator[tuple[Element, _Context]]:
    if depth > MAX_DEPTH:
        raise InputError(f"the InkML has groups more than {MAX_DEPTH} deep.")
    for child in parent:
        tag = local_name(child.tag)
        if tag in ("context", "traceFormat"):  # holds for all that follows
            context = definitions.applied(child, context)
        elif tag == "trace":
            yield child, definitions.applied(child, context)
        elif tag == "traceGroup":
            yield from _traces(child, definitions.applied(child, context), definitions, depth + 1)


def _stroke(trace: Element, context: _Context) -> dict[str, Floats]:
    points = [_tokens(point) for point in (trace.text or "").split(",") if point.strip()]
    stroke = {}
    for index, channel in enumerate(context.channels):
        if name := CHANNELS.get(channel.get("name", "")):
            # A channel that is left out of a point, as an intermittent one may be, has not changed.
            values = _decoded([point[index] if index < len(point) else ("", "?") for point in points])
            if name in ("x", "y", "time") and any(index >= len(point) for point in points):
                continue
            if len(values) and np.isfinite(values).all():
                stroke[name] = -values if channel.get("orientation") == "-ve" and name in "xy" else values
    return stroke


def _tokens(point: str) -> list[tuple[str, str]]:
    """Each value with its prefix. Nothing need stand between two, as in '23'43 or 3-5."""
    found = VALUE.findall(" ".join(point[: 40 * MAX_CHANNELS].split()))
    if stray := next((other for _, _, other in found if other), None):
        raise InputError(f"a trace of the InkML holds {stray!r}, which is not part of a number.")
    return [(prefix, value.replace(" ", "")) for prefix, value, _ in found]


def _decoded(tokens: list[tuple[str, str]]) -> Floats:
    """After ! come values, after ' their differences, and after " the differences of those, until the next prefix."""
    values: list[float] = []
    order, value, change, number = "!", np.nan, 0.0, np.nan
    for prefix, text in tokens:
        order = prefix or order
        if text != "?":
            if text != "*":  # which repeats the last number
                number = float(text == "T") if text in "TF" else _number(text)
            if order == "!":
                change, value = number - value, number
            else:
                change = number if order == "'" else change + number
                value += change
        values.append(value)
    return np.array(values)


def _number(text: str) -> float:
    return float(int(text.replace("#", "")[:20], 16) if "#" in text else text)


def _add_offsets(traces: list[Element], strokes: list[dict[str, Floats]], per_millisecond: float) -> None:
    """Times that start anew with each trace count from its timeOffset."""
    if len({stroke["time"][0] for stroke in strokes}) == 1:
        for trace, stroke in zip(traces, strokes, strict=True):
            if re.fullmatch(r"\d{1,15}(\.\d*)?", offset := trace.get("timeOffset", "")):
                stroke["time"] = stroke["time"] + float(offset) * per_millisecond
