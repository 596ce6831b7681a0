"""Load and compile the matchers and the charts while the user reads the first page, which they would slow down."""

import threading
import time
from functools import cache

from siglib.synthetic import demo_signature
from siglib.verification.matchers import MATCHER_TYPES
from siglib.verification.verifier import Verifier


@cache
def warm_up() -> None:
    threading.Thread(target=_check_once, daemon=True).start()


def _check_once() -> None:
    for kind in reversed(MATCHER_TYPES):  # ink takes longest
        signature = demo_signature(kind, 1, "genuine", 1)
        Verifier([signature]).verify(signature)
        time.sleep(1)  # a check that has waited for this one goes first
    from siglib.ui.plotting import go

    go.Figure(go.Scatter()).to_json()
