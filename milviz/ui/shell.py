"""What surrounds every page: the sidebar, shared results, progress, and errors as sentences."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from milviz.errors import InputError
from milviz.runtime.cache import shared_work
from milviz.runtime.progress import watch
from milviz.ui import datasets, display, gates, jobs, lesson_panel, settings, sidebar, warm
from milviz.ui.view import View, active
from milviz.ui.visitor import CACHE, mark_present, visitor

ICON = Path(__file__).with_name("icon.svg")
_LOGO = Path(__file__).with_name("logo.svg")
_STYLE = Path(__file__).with_name("look.css")
_WITHOUT_DISTANCES = ("Data", "Lessons", "History")
_QUIET_SECONDS = 0.5


def run(page: st.Page) -> None:
    guest = visitor()
    mark_present(guest, guest.token)
    settings.read_url()
    display.forget_cautions()
    datasets.hold_launch_files()
    if destination := st.session_state.pop("destination", None):
        st.switch_page(f"pages/{destination}.py", query_params=settings.table())
    st.html(_STYLE)
    st.logo(_LOGO, icon_image=ICON, size="large")
    with _progress(page), shared_work(CACHE, guest.token if _uses_own_data() else None):
        with st.sidebar:
            lesson = st.container()
            view = sidebar.sidebar()
            sidebar.footer()
        settings.write_url()
        with lesson:
            lesson_panel.show(page.url_path or "data")
        try:
            _show(page, view)
        except InputError as error:
            display.notice(str(error), "warning")
    warm.prepare_the_rest()


def _uses_own_data() -> bool:
    """Results on a visitor's files are cached for that visitor alone, and freed when they leave."""
    return any("file:" in value for value in settings.table().values())


def _show(page: st.Page, view: View | None) -> None:
    if view is None:
        display.notice(datasets.missing_text(settings.get("data")), "warning")
    if page.title not in _WITHOUT_DISTANCES:
        if view is None:
            st.page_link("pages/data.py", label="Go to the Data page", icon=":material/upload:")
            return
        if st.session_state.get("stopped") == (page.title, settings.table()):
            display.notice("Stopped. Change a setting, or start again.")
            st.button("Start again", type="primary", help="Finished parts are kept.", on_click=_resume)
            return
        warm.load_libraries()
        view = gates.reduced(view)
        gates.caution(view)
        if not gates.passable(view):
            return
    active.set(view)
    page.run()


def _resume() -> None:
    del st.session_state["stopped"]


@contextmanager
def _progress(page: st.Page) -> Iterator[None]:
    """Show a bar for long work. Updating it is also where Streamlit ends a run that has been replaced."""
    slot, bar, due = st.empty(), None, time.monotonic() + _QUIET_SECONDS

    def stop() -> None:
        st.session_state["stopped"] = (page.title, dict(settings.table()))

    def show(doing: str, share_done: float) -> None:
        nonlocal bar, due
        if time.monotonic() < due:
            return
        if bar is None:
            with slot.container(horizontal=True, vertical_alignment="center"):
                bar = st.progress(0.0)
                st.button("Stop", key="stop-page", help="Stop this computation.", on_click=stop)
        bar.progress(min(share_done, 1.0), f"{doing}…")
        due = time.monotonic() + 0.15

    jobs.drawing.add(slot)
    try:
        with watch(show):
            yield
    finally:
        jobs.drawing.discard(slot)
    slot.empty()


def apologise(error: Exception) -> bool:
    """Shown in place of a traceback, which goes to the server's log."""
    display.notice(
        "Something went wrong on this page. Your data is still loaded; try other settings.", "error"
    )
    return True
