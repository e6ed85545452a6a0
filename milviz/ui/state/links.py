"""The URL holds the settings that the page uses. It is read on arrival and after Back or Forward."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from milviz.analyses import frame
from milviz.analyses.common import DATA
from milviz.analyses.inputs import Inputs
from milviz.analyses.pages import every_setting
from milviz.analyses.settings import as_text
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
        settings.put_again(dict.fromkeys(unnamed) | link)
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
    told_at, sentences = st.session_state["link_faults"]
    if told_at == (page, settings.texts()):
        return sentences
    texts = settings.texts()
    # The link's values that are still set, and that no page has used yet.
    untold = {key: text for key, text in st.session_state["from_link"].items() if texts.get(key) == text}
    found = {}
    for inputs in parts if untold else ():
        for key, fault in inputs.faults().items():
            if key in untold:
                found[key], texts[key] = fault, as_text(inputs[inputs.settings[key]])
        untold = {key: text for key, text in untold.items() if not inputs.decides(key)}
    if untold:
        startup.import_libraries()
        for key in sorted(untold.keys() - every_setting().keys() - {each.key for each in frame.SETTINGS}):
            found[key] = f"{key}, which is no setting"
            del texts[key]
    sentences = [f"The link has {fault}." for fault in found.values()]
    st.session_state["from_link"], st.session_state["link_faults"] = untold, ((page, dict(texts)), sentences)
    return sentences


def keep_history_tidy() -> None:
    with st.container(key="unseen"):
        st.html(_HISTORY_SCRIPT, unsafe_allow_javascript=True)
