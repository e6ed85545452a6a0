"""Progress bars: for the page's own work, and for a job that runs beside it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from milviz.runtime.progress import watch
from milviz.ui.server import jobs
from milviz.ui.server.jobs import Job
from milviz.ui.state import settings
from milviz.ui.state.visitor import shared_cache
from milviz.ui.widgets import display

_QUIET_SECONDS, _UPDATE_SECONDS = 0.5, 0.15
_POLL_SECONDS = 0.8


@contextmanager
def shown(page: str) -> Iterator[None]:
    """Show a bar for long work. Updating it is also where Streamlit ends a run that has been replaced."""
    slot, bar, due = st.empty(), None, time.monotonic() + _QUIET_SECONDS

    def stop() -> None:
        st.session_state["stopped"] = (page, dict(settings.texts()))

    def show(doing: str, share_done: float) -> None:
        nonlocal bar, due
        if time.monotonic() < due:
            return
        if bar is None:
            with slot.container(horizontal=True, vertical_alignment="center"):
                bar = st.progress(0.0)
                st.button("Stop", key="stop-page", help="Stop this computation.", on_click=stop)
        bar.progress(min(share_done, 1.0), f"{doing}…")
        due = time.monotonic() + _UPDATE_SECONDS

    jobs.drawing.add(slot)
    try:
        with watch(show):
            yield
    finally:
        jobs.drawing.discard(slot)
    slot.empty()


def is_stopped(page: str) -> bool:
    """Whether the visitor stopped this page's work, and has changed nothing since."""
    return bool(st.session_state.get("stopped") == (page, settings.texts()))


def offer_to_start_again() -> None:
    display.notice("Stopped. Change a setting, or start again.")
    hint = "Finished parts are kept."
    st.button("Start again", type="primary", help=hint, on_click=st.session_state.pop, args=("stopped",))


def follow(job: Job, draw: Callable[[], None], remark: str = "") -> None:
    """Show the job's state, and call `draw` again as its results come in."""
    was_running, above = job.running, len(display.cautions_shown())

    @st.fragment(run_every=_POLL_SECONDS if was_running else None)
    def live() -> None:
        if job.running != was_running or settings.is_leaving():
            st.rerun()
        del display.cautions_shown()[above:]  # those of this part's last drawing
        if job.error:
            display.notice(job.error, "warning")
        elif not job.finished:
            _job_bar(job, remark)
        if job.results:
            with shared_cache(settings.texts()):
                draw()

    live()


def _job_bar(job: Job, remark: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        state = f"{job.doing}…" if job.running else "Stopped. These results cover only the part that is done."
        st.progress(min(job.share_done, 1.0), f"{remark} {state}")
        if job.running:
            st.button("Stop", help="What is done is kept.", on_click=job.stop)
        else:
            st.button("Continue", type="primary", help="Go on from here.", on_click=job.start)
