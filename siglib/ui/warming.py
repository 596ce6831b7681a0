"""Load and compile the matchers and the charts while the user reads the first page, which they would slow down."""

import threading
from functools import cache

from siglib.ink.synthetic.demo import demo_signature
from siglib.verification.verifier import Verifier


@cache
def warm_up() -> None:
    threading.Thread(target=_check_once, daemon=True).start()


def _check_once() -> None:
    for signature in (demo_signature("ink", 1, "genuine", 1), demo_signature("scan", 1, "genuine", 1)):
        Verifier([signature]).verify(signature)
    import plotly.graph_objects as go

    go.Figure(go.Scatter()).to_json()
