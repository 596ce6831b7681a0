"""PDFs, typeset by Typst, which shapes and orders every script. Users' text reaches it as data, never as markup."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


def typeset(template: str, content: Mapping[str, object]) -> bytes:
    import typst

    pdf = typst.compile(FOLDER / template, font_paths=_fonts(), sys_inputs={"content": json.dumps(content)})
    assert isinstance(pdf, bytes)
    return pdf


def signing_sheet() -> bytes:
    return typeset("sheet.typ", {})


@cache
def _fonts() -> Any:
    """Ours, and the system's for letters that they lack."""
    import typst

    return typst.Fonts(include_embedded_fonts=False, font_paths=[FOLDER / "fonts"])
