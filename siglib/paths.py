"""Where the files that ship beside the code are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds the top-level app.py, pages/, data/ and .streamlit/ inside the package.
BUNDLE = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
DATA = BUNDLE / "data"
