"""Widgets whose values live in the settings table. Each needs a help line."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeVar

import streamlit as st

from milviz.bags import Bags
from milviz.ui import settings
from milviz.ui.settings import as_text

Value = TypeVar("Value")
Number = TypeVar("Number", int, float)

_MOST_LISTED = 10_000


def _bind(
    key: str, value: Any, default: Any, shape: Any, after: Callable[[], None] | None = None
) -> dict[str, Any]:
    """The arguments that make a widget store its changes. The caller gives it `value` as its initial value.

    A new `shape`, or a value set from elsewhere, makes a new widget. Setting an old one's state would not
    do: that is sent once, and a widget in a closed popover misses it.
    """
    settings.note_used(key, value)
    # Kept here because a page switch drops the widgets' own state, while the browser goes on showing it.
    on_screen = st.session_state.setdefault("on_screen", {})
    version, last_shape, shown = on_screen.get(key, (0, hash(shape), value))
    version += last_shape != hash(shape) or not _same(shown, value)
    on_screen[key] = (version, hash(shape), value)
    widget = f"{key}-{version}"

    def store() -> None:
        chosen = st.session_state[widget]
        on_screen[key] = (version, hash(shape), chosen)
        settings.put(**{key: None if _same(chosen, default) else chosen})
        if after:
            after()

    return dict(key=widget, on_change=store)


def _same(one: Any, other: Any) -> bool:
    return set(one) == set(other) if isinstance(one, list) and isinstance(other, list) else one == other


def _labels(options: Iterable[Value] | Mapping[Value, str]) -> dict[Value, str]:
    return dict(options) if isinstance(options, Mapping) else {option: as_text(option) for option in options}


def choice(
    key: str,
    label: str,
    options: Iterable[Value] | Mapping[Value, str],
    default: Value | None = None,
    *,
    help: str,
    look: Literal["menu", "buttons", "slider"] = "menu",
    after: Callable[[], None] | None = None,
    **more: Any,
) -> Value:
    """One of the options, by default the first. Only a menu shows its labels as plain text."""
    labels = _labels(options)
    fallback = default if default is not None and default in labels else next(iter(labels))
    value = {as_text(option): option for option in labels}.get(settings.get(key, fallback), fallback)
    more |= _bind(key, value, fallback, tuple(labels.items()), after)
    widgets: dict[str, Any] = dict(menu=st.selectbox, buttons=st.segmented_control, slider=st.select_slider)
    initial: dict[str, dict[str, Any]] = dict(
        menu=dict(index=list(labels).index(value)),
        buttons=dict(default=value, required=True),
        slider=dict(value=value),
    )
    widgets[look](label, list(labels), format_func=labels.get, help=help, **initial[look], **more)
    return value


def several(
    key: str,
    label: str,
    options: Iterable[Value] | Mapping[Value, str],
    default: Iterable[Value],
    *,
    help: str,
    look: Literal["menu", "buttons"] = "buttons",
    **more: Any,
) -> list[Value]:
    """Any number of the options, in the options' order."""
    labels = _labels(options)
    fallback = [option for option in labels if option in default]
    wanted = settings.get(key, fallback).split(",")
    value = [option for option in labels if as_text(option) in wanted]
    more |= _bind(key, value, fallback, tuple(labels.items())) | dict(default=value)
    if look == "menu":
        st.multiselect(label, list(labels), format_func=labels.__getitem__, help=help, **more)
    else:
        st.pills(
            label, list(labels), selection_mode="multi", format_func=labels.__getitem__, help=help, **more
        )
    return value


def stored_number(key: str, low: Number, high: Number, default: Number) -> Number:
    try:
        value = type(default)(settings.get(key, default))
    except ValueError:
        value = default
    return min(max(low, value), high)


def number(
    key: str,
    label: str,
    low: Number,
    high: Number,
    default: Number,
    *,
    help: str,
    typed: bool = False,
    **more: Any,
) -> Number:
    """A number in a range, from a slider or typed."""
    value = stored_number(key, low, high, default)
    if low < high:
        widget: Any = st.number_input if typed else st.slider
        widget(label, low, high, value, help=help, **_bind(key, value, default, (low, high)), **more)
    return value


def switch(key: str, label: str, default: bool = False, *, help: str) -> bool:
    value = settings.get(key, default) == "1"
    st.toggle(label, value, help=help, **_bind(key, value, default, None))
    return value


def text(key: str, label: str, default: str = "", *, help: str, **more: Any) -> str:
    value = settings.get(key, default)
    st.text_input(label, value, help=help, **_bind(key, value, default, None), **more)
    return value


def bag(
    key: str, label: str, bags: Bags, default: int = 0, among: Iterable[int] | None = None, **more: Any
) -> int:
    """A bag's position, from a menu that can be searched by id."""
    listed = list(range(min(len(bags), _MOST_LISTED)) if among is None else among)
    labels = (
        [""] * len(bags) if bags.labels is None else [f" · label {as_text(x)}" for x in bags.labels.tolist()]
    )
    ids = bags.ids.tolist()
    options = {int(at): f"{ids[at]}{labels[at]}" for at in listed}
    if len(set(options.values())) < len(options):  # Streamlit tells options apart by their text
        options = {at: f"{name} (no. {at + 1})" for at, name in options.items()}
    return choice(key, label, options, default, help="Type to search by id.", **more)


def explained(options: Mapping[str, str]) -> str:
    """A help text from a table of options."""
    return "\n".join(f"- **{name}**: {meaning}" for name, meaning in options.items())


def row() -> Any:
    """A line of controls."""
    return st.container(horizontal=True, vertical_alignment="bottom", gap="small")
