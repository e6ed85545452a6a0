"""The URL holds the settings that the page uses. It is read on arrival and after Back or Forward."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from milviz.analyses.common import DATA
from milviz.analyses.inputs import Inputs
from milviz.analyses.pages import every_setting
from milviz.cli import launch
from milviz.ui.server import startup
from milviz.ui.state import settings

_HISTORY_SCRIPT = f"<script>{(Path(__file__).parents[1] / 'history.js').read_text('utf-8')}</script>"


def opened_link() -> dict[str, str] | None:
    """The URL's settings if the browser has just gone there; at other times, the URL only follows them."""
    context = get_script_run_ctx()
    # Without this flag, Back to a page at its defaults would look just like a click in the menu.
    went_back = context is not None and context.is_history_navigation
    if "from_link" in st.session_state and not went_back:
        return None
    return st.query_params.to_dict()


def follow(link: dict[str, str], read: Callable[[dict[str, str]], Sequence[Inputs]]) -> None:
    """Take the page's settings from a link, as `read` gives them. Other pages keep theirs."""
    if "from_link" in st.session_state:
        parts, others = read(link), settings.texts().keys() - link.keys()
        unnamed = [key for key in others if any(inputs.decides(key) for inputs in parts)]
        settings.put(**dict.fromkeys(unnamed), **link)
    else:
        settings.replace_all(link)
    st.session_state["from_link"] = dict(link)
    st.session_state["link_faults"] = (None, [])


def write(parts: Sequence[Inputs]) -> None:
    link = {key: text for inputs in parts for key, text in inputs.link().items()}
    if launch.reading and parts[0].uses(DATA):  # or the link would open on the files of the command line
        link.setdefault(DATA.key, parts[0][DATA])
    if st.query_params.to_dict() != link:
        st.query_params.from_dict(link)


def faults(page: str, parts: Sequence[Inputs]) -> list[str]:
    """Sentences on what could not be taken from the link. Each stays until the page or a setting changes."""
    place = (page, dict(settings.texts()))
    told_at, sentences = st.session_state["link_faults"]
    if place == told_at:
        return sentences
    untold: dict[str, str] = st.session_state["from_link"]
    found = {key: fault for inputs in parts for key, fault in inputs.faults().items()} if untold else {}
    if foreign := [key for key in untold if not any(key in inputs.settings for inputs in parts)]:
        startup.import_libraries()
        found |= {key: f"{key}, which is no setting" for key in foreign if key not in every_setting()}
    sentences = []
    for key, fault in found.items():
        if key in untold and untold.pop(key) == settings.texts().get(key):
            sentences.append(f"The link has {fault}.")
    for inputs in parts:  # a value that suited this page is the visitor's own from here on
        for key in untold.keys() & inputs.settings.keys():
            del untold[key]
    st.session_state["link_faults"] = (place, sentences)
    return sentences


def keep_history_tidy() -> None:
    with st.container(key="unseen"):
        st.html(_HISTORY_SCRIPT, unsafe_allow_javascript=True)
