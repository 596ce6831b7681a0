"""Navigation. Start it with `siglib app`."""

import streamlit as st

from siglib.methods import METHODS, module_of
from siglib.ui.components.phone import phone_reminder
from siglib.ui.frame import page_frame
from siglib.ui.server import MIDDLEWARE, announcing
from siglib.ui.warming import warm_up


def main() -> None:
    # No icons: Streamlit would fetch a page's icon from Google to show in the browser's tab.
    pages = {
        "": [
            st.Page("pages/verify.py", title="Verify", default=True),
            st.Page("pages/identify.py", title="Identify"),
            st.Page("pages/batch.py", title="Batch"),
            st.Page("pages/people.py", title="People"),
            st.Page("pages/datasets.py", title="Datasets"),
            st.Page("pages/history.py", title="History"),
            st.Page("pages/runs.py", title="Runs"),
        ],
        "Demo": [
            st.Page("pages/challenge.py", title="Forgery challenge"),
            st.Page("pages/how_it_works.py", title="How it works", url_path="how-it-works"),
        ],
        "Lab": [st.Page(f"pages/{module_of(name)}.py", title=title, url_path=name) for name, title in METHODS.items()],
    }
    page = st.navigation(pages, position="top")
    with page_frame(page.title, phone_reminder):
        page.run()
    warm_up()


app = st.App(main, middleware=MIDDLEWARE, lifespan=announcing)
