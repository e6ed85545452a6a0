"""The visitor's settings for all pages, as text by key. Each page takes its own from there.

Streamlit's own binding stores displayed labels and forgets widgets that are not on screen; links,
lessons and the history need stable values for every page.
"""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from milviz.analyses.common import DATA, USUAL_DATASET
from milviz.analyses.pages import outlived
from milviz.analyses.settings import as_text
from milviz.ui.server import startup


def texts() -> dict[str, str]:
    return st.session_state.setdefault("settings", {})


def put(**values: Any) -> None:
    """Set some settings; None returns one to its default. Those that belonged to the old values go too."""
    before = texts()
    after = before | {key: as_text(value) for key, value in values.items()}
    after = {key: text for key, text in after.items() if values.get(key, text) is not None}
    startup.import_libraries()  # every page's settings are looked at
    gone = outlived(before, after) - values.keys()
    st.session_state["settings"] = {key: text for key, text in after.items() if key not in gone}
    if _dataset_of(before) != _dataset_of(after):
        _left_with()[_dataset_of(before)] = {key: before[key] for key in gone & before.keys()}


def put_again(values: Mapping[str, Any]) -> None:
    """As `put`, but a dataset that comes back, by Back or by an upload, brings the settings that it took."""
    before = _dataset_of(texts())
    put(**values)
    if (now := _dataset_of(texts())) != before:
        texts().update({key: text for key, text in _left_with().get(now, {}).items() if key not in values})


def _dataset_of(texts: Mapping[str, str]) -> str:
    """A file counts by its fingerprint, whatever its name."""
    return texts.get(DATA.key, USUAL_DATASET).rpartition(":")[2]


def _left_with() -> dict[str, dict[str, str]]:
    return st.session_state.setdefault("left_with_dataset", {})


def replace_all(values: Mapping[str, Any]) -> None:
    st.session_state["settings"] = {key: as_text(value) for key, value in values.items()}


def go_to(page: str, **values: Any) -> None:
    """From a callback: open a page with some settings changed."""
    put(**values)
    st.session_state["destination"] = page


def open_link(page: str, link: Mapping[str, Any]) -> None:
    """From a callback: open a page with these settings, and all others at their defaults."""
    replace_all(link)
    go_to(page)


def is_leaving() -> bool:
    return "destination" in st.session_state


def destination(current: str) -> str | None:
    """The page to go to from here. It is kept until reached, as another event can cut a switch short."""
    if st.session_state.get("destination") == current:
        del st.session_state["destination"]
    return st.session_state.get("destination")
