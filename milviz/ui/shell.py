"""What surrounds every page: its settings and link, the sidebar, progress, and errors as sentences."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from milviz.analyses import frame
from milviz.analyses.common import DATA
from milviz.analyses.inputs import Inputs
from milviz.analyses.pages import PAGES, inputs_for
from milviz.errors import InputError
from milviz.ui.panels import lesson, sidebar
from milviz.ui.server import startup
from milviz.ui.state import datasets, links, settings
from milviz.ui.state.visitor import mark_present, shared_cache, visitor
from milviz.ui.widgets import controls, display, progress

ICON = Path(__file__).with_name("icon.svg")
_LOGO = Path(__file__).with_name("logo.svg")
_STYLE = Path(__file__).with_name("look.css")
# Up to here, the other Hausdorff variants' matrices cost little, and a switch to one is then immediate.
_ALL_VARIANTS_UP_TO_BAGS = 3000


def run(page: str, load: Callable[[], Callable[[Inputs], None]], pages: dict[str, st.Page]) -> None:
    """Draw a page. `load` imports it and gives its `show`, and `pages` has all by their paths."""
    st.session_state["pages"] = pages
    mark_present(visitor(), visitor().token)
    if destination := settings.destination(page):
        st.switch_page(pages[destination])
    st.html(_STYLE)
    st.logo(_LOGO, icon_image=ICON, size="large")
    links.keep_history_tidy()
    display.forget_cautions()
    if PAGES[page].work != "describes":
        startup.wait_until_ready()
    _take_settings(page)
    inputs, framing = parts = _read(page, settings.texts())
    with progress.shown(page), shared_cache(settings.texts()):
        with st.sidebar:
            lesson_place = st.container()
            sidebar.show(inputs)
            if page != "lessons":
                with st.popover("Figure downloads", type="tertiary", icon=":material/photo_camera:"):
                    controls.draw(framing, frame.IMAGE)
        if progress.is_stopped(page):
            progress.offer_to_start_again()
            return
        links.write(parts)
        for fault in links.faults(page, parts):
            display.notice(fault, "warning")
        with lesson_place:
            lesson.show(page, inputs, framing)
        try:
            _show(page, load(), inputs, framing)
        except InputError as error:
            display.notice(str(error), "warning")
    startup.prepare_the_rest()


def _read(page: str, texts: dict[str, str]) -> tuple[Inputs, Inputs]:
    return inputs_for(page, texts, datasets.own()), Inputs(frame.SETTINGS, texts)


def _take_settings(page: str) -> None:
    launched = datasets.keep_launch_files()
    if (link := links.opened_link()) is not None:
        if launched:
            link.setdefault(DATA.key, launched)
        datasets.bring_back(link)
        with shared_cache(link):
            links.follow(link, lambda texts: _read(page, texts))
    datasets.bring_back(settings.texts())


def _show(page: str, show: Callable[[Inputs], None], inputs: Inputs, framing: Inputs) -> None:
    if PAGES[page].work != "computes" or not inputs.uses(DATA):
        show(inputs)
        return
    from milviz.distances.matrices import expecting  # these need the slow libraries
    from milviz.distances.table import HAUSDORFF
    from milviz.ui.panels import limits

    try:
        is_small = len(inputs.drawn.bags) <= _ALL_VARIANTS_UP_TO_BAGS
    except InputError as error:
        display.notice(str(error), "warning")
        display.page_link("data", "Go to the Data page", "upload")
        return
    limits.show_data_cautions(inputs)
    if limits.are_met(page, inputs, framing):
        with expecting(HAUSDORFF if is_small and "distance" in inputs.settings else ()):
            show(inputs)


def apologise(error: Exception) -> bool:
    """Shown in place of a traceback, which goes to the server's log."""
    display.notice(
        "Something went wrong on this page. Your data is still loaded; try other settings.", "error"
    )
    return True
