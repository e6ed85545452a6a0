"""The control for a setting. Its kind, its look and its value all come from the page's `Inputs`."""

from typing import Any

import streamlit as st

from milviz.analyses.inputs import Inputs
from milviz.analyses.settings import Choice, Number, Setting, Several, Switch, Text, as_text
from milviz.ui.state import settings


def draw(inputs: Inputs, *wanted: Setting, hide_label: bool = False) -> None:
    """Draw those of these settings that are in use."""
    for setting in filter(inputs.uses, wanted):
        _draw(inputs, inputs.settings[setting.key], hide_label)


def row() -> Any:
    """A line of controls."""
    return st.container(horizontal=True, vertical_alignment="bottom", gap="small")


def setter(label: str, help: str, values: dict[str, Any], **more: Any) -> None:
    """A button that sets some settings."""
    st.button(label, help=help, on_click=settings.put, kwargs=values, **more)


def _draw(inputs: Inputs, setting: Setting, hide_label: bool) -> None:
    kind, value = inputs.kind(setting), inputs[setting]
    more: dict[str, Any] = dict(help=setting.help)
    if setting.width:
        more["width"] = setting.width
    if hide_label:
        more["label_visibility"] = "collapsed"
    if isinstance(kind, Choice | Several):
        more |= _storing(inputs, setting, tuple(kind.options.items()))
        _options(setting, kind, value, more | dict(format_func=kind.options.get))
    elif isinstance(kind, Number):
        high = min(kind.high, max(kind.usual_high, value))
        if kind.low < high:
            widget: Any = st.number_input if setting.look == "typed" else st.slider
            more |= _storing(inputs, setting, (kind.low, high))
            widget(setting.label, kind.low, high, value, kind.step, **more)
    elif isinstance(kind, Switch):
        st.toggle(setting.label, value, **more, **_storing(inputs, setting, None))
    elif isinstance(kind, Text):
        st.text_input(setting.label, value, **more, **_storing(inputs, setting, None))


def _options(setting: Setting, kind: Choice | Several, value: Any, more: dict[str, Any]) -> None:
    """Only a menu shows its labels as plain text, so any that come from a file must be in one."""
    options = list(kind.options)
    if isinstance(kind, Several):
        if setting.look == "menu":
            st.multiselect(setting.label, options, value, **more)
        else:
            st.pills(setting.label, options, selection_mode="multi", default=value, **more)
    elif setting.look == "buttons":
        st.segmented_control(setting.label, options, default=value, required=True, **more)
    elif setting.look == "slider":
        st.select_slider(setting.label, options, value, **more)
    else:
        st.selectbox(setting.label, options, options.index(value), **more)


def _storing(inputs: Inputs, setting: Setting, shape: Any) -> dict[str, Any]:
    """The arguments that make a widget store its changes.

    A new `shape`, or a value set from elsewhere, makes a new widget. Setting an old one's state would not
    do: that is sent once, and a widget in a closed popover misses it.
    """
    key, default, value = setting.key, inputs.kind(setting).default, inputs[setting]
    # Kept here because a page switch drops the widgets' own state, while the browser goes on showing it.
    on_screen = st.session_state.setdefault("on_screen", {})
    version, last_shape, shown = on_screen.get(key, (0, hash(shape), value))
    if last_shape != hash(shape) or not _are_same(shown, value):
        version += 1
    on_screen[key] = (version, hash(shape), value)
    widget = f"{key}-{version}"

    def store() -> None:
        chosen = st.session_state[widget]
        on_screen[key] = (version, hash(shape), chosen)
        settings.put(**{key: None if _are_same(chosen, default) else chosen})

    return dict(key=widget, on_change=store)


def _are_same(one: Any, other: Any) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return set(one) == set(other)
    return as_text(one) == as_text(other)
