"""What the pages are built from: the only part of siglib that imports streamlit."""

from pathlib import Path

WEB = Path(__file__).with_name("web")


def web_file(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")
