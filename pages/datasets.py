"""Import labelled signatures and look through them."""

from collections import Counter
from pathlib import Path

import streamlit as st

from siglib.core.files import DATA
from siglib.core.wording import KIND_WORDS, counted
from siglib.dataset import LABELS, Dataset
from siglib.io.datasets.importing import Plan, Skipped
from siglib.ui.components.audit import show_audit
from siglib.ui.components.gallery import gallery, page_start
from siglib.ui.components.sources import ChosenSource, choose_source
from siglib.ui.drafts import draft
from siglib.ui.frame import announce, errors_shown
from siglib.ui.text import notice, table
from siglib.workspace import Workspace
from siglib.workspace.datasets import BUILT_IN, StoredDataset, load_for_display
from siglib.workspace.datasets.importing import preview

GALLERY_PAGE = 30

workspace = Workspace()
imports: list[StoredDataset | None] = st.session_state.setdefault("imports", [])  # None once it has been announced


def import_form() -> None:
    source = choose_source(f"source-{len(imports)}")
    name = st.text_input(
        "Name", placeholder="Taken from the file if left empty", **draft(f"dataset-name-{len(imports)}")
    )
    key, plan, changed = f"import-{len(imports)}", None, False
    with st.container(), errors_shown():
        if source:
            plan, changed = previewed(source, afresh=any(map(st.session_state.get, (key, "look-again"))))
            show_plan(plan)
    with st.container(horizontal=True):
        confirmed = st.button("Import", type="primary", key=key, disabled=not plan)
        if source and isinstance(source.content, Path):
            st.button("Look again", key="look-again", help="After changing the files.")
    if not (confirmed and source and plan):
        return
    if changed:
        notice("warning", "The files have changed. Look at how they are read now, then press Import again.")
        return
    bar = st.progress(0.0, "Reading the list of files")

    def progress(done: int, total: int) -> None:
        if done % 32 == 0 or done == total:
            bar.progress(done / total, f"{done:,} of {total:,} files. Leaving this page cancels the import.")

    with errors_shown():
        imports.append(workspace.datasets.import_from(source.content, name or source.name, progress))
        st.rerun()
    bar.empty()


def previewed(source: ChosenSource, *, afresh: bool) -> tuple[Plan, bool]:
    """With whether it differs from the one last shown. Listing a large folder is too slow for every click."""
    content = source.content
    given = (
        [(one.path, one.size) for one in content] if isinstance(content, list) else getattr(content, "file_id", content)
    )
    last_given, last = st.session_state.pop("previewed", (None, None))
    plan = last if last_given == given and not afresh else preview(content)
    st.session_state["previewed"] = given, plan
    return plan, plan != last


def show_plan(plan: Plan) -> None:
    notice("info", " ".join([plan.summary, *plan.remarks]))
    examples, writers, skipped = st.tabs(["Examples", "By writer", "To be skipped"], on_change="rerun", key="plan-view")
    if examples.open:
        with examples:
            rows = [
                [path.replace("/", "/\u200b"), one.writer, ", ".join(filter(None, [one.label, one.split]))]
                for path, one in plan.examples.items()
            ]
            table(["File", "Writer", "Label"], rows)
    elif writers.open:
        counts = Counter((one.writer, one.label) for one in plan.places.values())
        labels = [label for label in LABELS if any(label == its for _, its in counts)]
        everyone = dict.fromkeys(writer for writer, _ in counts)
        writers.dataframe(
            [{"Writer": one} | {label.capitalize(): counts[one, label] for label in labels} for one in everyone],
            hide_index=True,
        )
    else:
        with skipped:
            show_skipped(plan.skipped, "None by its name. A file that holds no signature is skipped as it is read.")


def show_skipped(files: list[Skipped], otherwise: str) -> None:
    if files:
        st.dataframe([{"File": file.path, "Skipped because": file.reason} for file in files], hide_index=True)
    else:
        st.write(otherwise)


def show_gallery(dataset: Dataset) -> None:
    writer = st.selectbox("Writer", dataset.writers)
    for label in LABELS:
        if samples := dataset.of(writer, label):
            st.markdown(f"**{label.capitalize()}** ({len(samples)})")
            start = page_start(len(samples), GALLERY_PAGE, f"gallery-{label}")
            some = samples[start : start + GALLERY_PAGE]
            gallery([(load_for_display(sample), sample.name.split("/")[-1]) for sample in some], uncropped=True)


def show(stored: StoredDataset) -> None:
    dataset = stored.dataset
    if dataset.synthetic:
        notice("info", "This set holds synthetic signatures: good for trying things out, no evidence of accuracy.")
    if stored.generated:
        limits = "They are never tested on, and cannot be anyone's references."
        notice("info", f"This set holds {counted(stored.generated, 'generated image')}. {limits}")
    if not dataset.samples:
        st.page_link("pages/people.py", label="Nobody is enrolled yet. Enrol someone", icon=":material/person_add:")
        return
    labels, duplicates = dataset.labels, dataset.duplicates
    counts = {"Writers": len(dataset.writers)} | {
        label.capitalize(): count for label, count in sorted(labels.items(), reverse=True)
    }
    counts |= {"Duplicates": sum(len(group) - 1 for group in duplicates), "Skipped": len(stored.skipped)}
    with st.grid(min_column_width=100):
        for label, count in counts.items():
            st.metric(label, f"{count:,}")
    kinds = " and ".join(sorted(map(KIND_WORDS.__getitem__, dataset.kinds)))
    st.caption(f"{kinds.capitalize()}, from {stored.layout}. Fingerprint {dataset.fingerprint}.")
    if stored.split_remarks:
        st.caption(" ".join(stored.split_remarks))

    pictures, writers, audit, skipped = st.tabs(
        ["Gallery", "Writers", "Audit", "Skipped files"], on_change="rerun", key="dataset-view"
    )
    if pictures.open:
        with pictures:
            show_gallery(dataset)
    elif writers.open:
        rows = [
            {"Writer": writer} | {label.capitalize(): len(dataset.of(writer, label)) for label in labels}
            for writer in dataset.writers
        ]
        writers.dataframe(rows, hide_index=True)
    elif audit.open:
        with audit:
            show_audit(dataset)
    else:
        with skipped:
            show_skipped(stored.skipped, "No file was skipped.")


with st.container():
    if imports and (imported := imports[-1]):
        imports[-1] = None
        st.session_state.update(shown=imported.dataset.name)
        notice("success", imported.summary)

with st.expander("Import a dataset", icon=":material/upload:"):
    import_form()
with st.expander("Layouts, and where to get the public sets", icon=":material/public:"):
    st.markdown((DATA / "datasets.md").read_text(encoding="utf-8"))

with st.container(horizontal=True, vertical_alignment="bottom"):
    chosen = st.selectbox("Dataset", workspace.datasets.names(), key="shown", bind="query-params")
    if chosen not in BUILT_IN:
        with st.popover("Delete", icon=":material/delete:", key=f"delete-{hash(chosen)}"):
            st.write("Erases the workspace's copy. The folder or zip that it came from is not touched.")
            if st.button("Delete this dataset", type="primary", key=f"really-delete-{hash(chosen)}"):
                workspace.datasets.delete(chosen)
                announce("success", f"{chosen} was deleted.")
                st.rerun()
show(workspace.datasets.open(chosen))
