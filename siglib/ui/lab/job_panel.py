"""Jobs under way: progress, time left, live curves and Cancel."""

import base64

import streamlit as st

from siglib.core.wording import duration
from siglib.methods import method_named
from siglib.methods.base import NetworkSettings
from siglib.ui.components.charts import chart, line
from siglib.ui.text import heading
from siglib.workspace import Workspace
from siglib.workspace.runs.jobs import Job, JobProgress

POLL_SECONDS = 0.25
NETWORK_POLL_SECONDS = 1.0  # redrawing more often would take a core from its training


def job_panel(workspace: Workspace, only: str | None = None) -> list[Job]:
    """Call it before reading the runs: it notices jobs that have died, and reruns the page when one ends.

    With `only`, it shows the jobs of that method alone.
    """
    jobs = [job for job in workspace.jobs.active() if only in (None, job.method)]
    seen: set[str] = set()
    networks = [issubclass(method_named(job.method).settings, NetworkSettings) for job in jobs]

    @st.fragment(run_every=(NETWORK_POLL_SECONDS if all(networks) else POLL_SECONDS) if jobs else None)
    def follow() -> None:
        for job in jobs:
            progress = workspace.jobs.progress(job)
            if job.process() is None or (progress is None and job.id in seen):
                st.rerun()
            if progress:
                seen.add(job.id)
            with st.container(border=True, key=f"job-{job.id}"):
                _show(workspace, job, progress)

    with st.container():
        follow()
    return jobs


def _show(workspace: Workspace, job: Job, progress: JobProgress | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(f"{method_named(job.method).title} on {job.dataset}")
        if st.button("Cancel", key=f"cancel-{job.id}"):
            workspace.jobs.cancel(job)
            st.rerun()
    if progress is None:
        st.progress(0.0, "Starting")
        return
    parts = [f"Run {min(progress.ended + 1, progress.runs)} of {progress.runs}"] if progress.runs > 1 else []
    parts.append("Queued behind another job" if progress.waiting else progress.doing)
    if progress.device:
        parts.append(f"on the {progress.device}")
    if progress.seconds_left is not None:
        parts.append(f"about {duration(progress.seconds_left)} left")
    st.progress(max(progress.overall, 0.0), " · ".join(parts))
    if progress.pictures:
        with st.container(horizontal=True):
            for caption, png in progress.pictures.items():
                st.image(base64.b64decode(png), caption, width=170, output_format="PNG", alt=caption)
    for name, points in list(progress.curves.items())[-1:]:  # the one being drawn
        from siglib.ui.plotting import go

        x = [point["x"] for point in points]
        series = [key for key in points[-1] if key != "x"]
        curves = [
            go.Scatter(x=x, y=[p.get(key) for p in points], name=key, line=line(n)) for n, key in enumerate(series)
        ]
        chart(go.Figure(curves), key=f"live-{job.id}-{name}", x="Step", y=name, height=220)
