"""Text that may hold users' words. It goes out as escaped HTML, since Streamlit reads nearly all else as Markdown."""

from html import escape
from typing import Literal

import streamlit as st

Tone = Literal["success", "info", "warning", "error"]
SYMBOLS: dict[Tone, str] = {"success": "✓", "info": "i", "warning": "!", "error": "✕"}


def notice(tone: Tone, message: str) -> None:
    role = "alert" if tone == "error" else "status"
    st.html(f'<div class="notice {tone}" role="{role}">{_symbol(SYMBOLS[tone])}<span>{escape(message)}</span></div>')


def answer(tone: Tone, symbol: str, headline: str, detail: str) -> None:
    st.html(
        f'<div class="notice answer {tone}" role="status">{_symbol(symbol)}'
        f"<div><h2>{escape(headline)}</h2><p>{escape(detail)}</p></div></div>"
    )


def heading(text: str) -> None:
    st.html(f'<h3 class="plain">{escape(text)}</h3>')


def caption(text: str) -> None:
    st.html(f'<p class="plain-caption" title="{escape(text)}">{escape(text)}</p>')


def remark(text: str) -> None:
    """A caption that wraps."""
    st.html(f'<p class="remark">{escape(text)}</p>', width="content")


def table(header: list[str], rows: list[list[str]]) -> None:
    head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in header)
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in rows)
    st.html(f'<table class="plain"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>')


def _symbol(symbol: str) -> str:
    return f'<span class="symbol" aria-hidden="true">{symbol}</span>'


def label_of(name: str) -> str:
    words = [
        word.upper() if word in ("eer", "mlp", "ssim", "psnr", "fid", "gan") else word
        for word in name.removeprefix("n_").split("_")
    ]
    text = " ".join(words).replace(" seconds", " time").replace("singan", "SinGAN")
    text = text.replace("signet", "SigNet").replace("ga svm", "GA-SVM")
    return text[0].upper() + text[1:]
