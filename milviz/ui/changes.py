"""Changing a visitor's datasets from the Data page. A change that fails leaves everything as it was."""

from collections.abc import Callable

import streamlit as st

from milviz.errors import InputError
from milviz.ui import datasets, display
from milviz.ui.held import Held
from milviz.ui.visitor import visitor


def key(name: str) -> str:
    """A widget's key, which is new after every change so that the widget shows the outcome."""
    return f"{name}-{st.session_state.get('revision', 0)}"


def request(control: str, make: Callable[[], Held]) -> None:
    """From a callback, which cannot show progress: `carry_out` does the work."""
    st.session_state["requested"] = control, make


def carry_out() -> None:
    """Make the requested dataset the current one, and rerun on the outcome."""
    if "requested" not in st.session_state:
        return
    control, make = st.session_state.pop("requested")
    st.session_state["revision"] = st.session_state.get("revision", 0) + 1
    st.session_state.pop("refusal", None)
    try:
        with st.spinner("Reading…"):
            datasets.hold(make())
    except InputError as error:
        st.session_state["refusal"] = control, str(error)
    st.rerun()


def show_refusal(control: str) -> None:
    """Beside the control that caused it."""
    if st.session_state.get("refusal", ("",))[0] == control:
        display.notice(st.session_state.pop("refusal")[1], "error")


def undo_button(held: Held) -> None:
    if not held.changes:
        return
    control = f"undo-{held.name}-{held.bags is None}"

    def undone() -> Held:
        earlier = held.undone()
        if earlier.bags is None and held.bags is not None:  # the answer is taken back, and the bags with it
            remove(held)
        return earlier

    def undo() -> None:
        if held.sample and len(held.changes) == 1:
            remove(held)
        else:
            request(control, undone)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Undo", key=key(control), icon=":material/undo:", help="Take back this change.", on_click=undo
        )
        display.notice(f"Last change: {held.changes[-1].title}.", "quiet")
    show_refusal(control)


def remove(held: Held) -> None:
    visitor().held.pop(held.name, None)
    datasets.choose(held.sample or "musk1")


def discard(held: Held) -> None:
    visitor().waiting.pop(held.name, None)
