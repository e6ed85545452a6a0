"""Changing a visitor's datasets. A change that fails leaves everything as it was."""

from collections.abc import Callable

import streamlit as st

from milviz.analyses.common import DATA
from milviz.analyses.settings import Setting
from milviz.errors import InputError
from milviz.ui.state import datasets
from milviz.ui.state.uploads import Upload
from milviz.ui.state.visitor import visitor


def key(name: str) -> str:
    """A widget's key, which is new after every change so that the widget shows the outcome."""
    return f"{name}-{visitor().revision}"


def request(control: str, make: Callable[[], Upload]) -> None:
    """From a callback, which cannot show progress: `carry_out` does the work."""
    st.session_state["requested"] = control, make


def carry_out(setting: Setting = DATA) -> None:
    """Make the requested dataset, set `setting` to it, and rerun on the outcome."""
    if "requested" not in st.session_state:
        return
    control, make = st.session_state.pop("requested")
    visitor().revision += 1
    st.session_state["refusals"] = {}
    try:
        with st.spinner("Reading…"):
            datasets.keep(make(), setting)
    except InputError as error:
        st.session_state["refusals"] = {control: str(error)}
    st.rerun()


def take_refusal(control: str) -> str | None:
    """Why the change that this control asked for was not made."""
    return st.session_state.get("refusals", {}).pop(control, None)


def undo(control: str, upload: Upload) -> None:
    previous = upload.version.previous
    assert previous is not None

    def undone() -> Upload:
        earlier = upload.at(previous)
        if earlier.bags is None and upload.bags is not None:  # the answer is taken back, and the bags with it
            datasets.remove(upload)
        return earlier

    if upload.sample and previous.previous is None:
        datasets.remove(upload)
    else:
        request(control, undone)
