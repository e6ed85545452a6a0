"""Every setting as text in one table, which the URL mirrors.

Streamlit's own binding stores displayed labels and forgets widgets that are not on screen; links,
lessons and the history need stable values for every page.
"""

import time
from collections.abc import Mapping
from typing import Any

import streamlit as st

# These belong to one dataset, and would mean something else on the next.
PER_DATASET = (
    *("bag", "a", "b", "picks", "edits", "why", "subsample", "summarise", "ks", "bands", "test", "first"),
    *("toy_bags", "toy_size", "toy_share", "toy_noise", "toy_draw"),
)
_ECHO_SECONDS = 1.5


def table() -> dict[str, str]:
    return st.session_state["settings"]


def read_url() -> None:
    """Take the settings from the URL on arrival, and after the browser's Back or Forward."""
    state, given = st.session_state, st.query_params.to_dict()
    when, written = state.get("url_written", (0.0, None))
    # A quick second click still carries the URL from before the first, and a page switch carries none.
    echo = not given or given == written or time.monotonic() - when < _ECHO_SECONDS
    if "settings" not in state or not (echo or state.get("setting_changed")):
        state["settings"] = given
    state["setting_changed"] = False
    state["settings_used"] = {}


def write_url() -> None:
    if st.query_params.to_dict() != table():
        st.query_params.from_dict(table())
        st.session_state["url_written"] = (time.monotonic(), dict(table()))


def as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(as_text, value))
    return (
        str(int(value))
        if isinstance(value, bool)
        else f"{value:g}"
        if isinstance(value, float)
        else str(value)
    )


def get(key: str, default: Any = "") -> str:
    return table().get(key, as_text(default))


def note_used(key: str, value: Any) -> None:
    """Record a setting's value on this run, for the history and the report."""
    st.session_state["settings_used"][key] = as_text(value)


def used() -> dict[str, str]:
    used = st.session_state["settings_used"].items()
    return {key: value for key, value in used if key != "image" and (value or key in table())}


def put(**values: Any) -> None:
    """Set some settings; None returns one to its default."""
    st.session_state["setting_changed"] = True
    for key, value in values.items():
        if value is None:
            table().pop(key, None)
        else:
            table()[key] = as_text(value)


def positions(key: str, count: int) -> list[int]:
    """A setting that lists distinct bag positions."""
    listed = [int(part) for part in get(key).split(",") if part.isdecimal() and len(part) < 9]
    found = [position for position in dict.fromkeys(listed) if position < count]
    note_used(key, found)
    return found


def go_to(page: str, only: Mapping[str, Any] | None = None, **values: Any) -> None:
    """From a callback: open a page with some settings changed, or with `only` these."""
    if only is not None:
        table().clear()
    put(**{**(only or {}), **values})
    st.session_state["destination"] = page
