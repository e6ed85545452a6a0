"""Putting things on the page. Users' text goes through here as text, never as Markdown."""

from collections.abc import Callable, Iterable
from html import escape
from typing import TYPE_CHECKING, Any, Literal

import plotly.graph_objects as go
import streamlit as st

import milviz
from milviz.analyses.frame import IMAGE
from milviz.analyses.inputs import Inputs
from milviz.bags import digest
from milviz.cautions import COLUMN, Caution, with_cautions
from milviz.figures.style import Spec
from milviz.ui.state import settings

if TYPE_CHECKING:
    import pandas as pd


class _Prebuilt(go.Figure):
    """Streamlit validates a dict but trusts a Figure, and validating takes longer than all else on a page."""

    def __init__(self, spec: Spec) -> None:
        self.__dict__["_spec"] = spec

    def to_dict(self) -> Spec:
        return self.__dict__["_spec"]


def header(title: str, line: str) -> None:
    st.html(f"<div class='page-head'><h1>{escape(title)}</h1><p>{escape(line)}</p></div>")


def notice(text: str, kind: Literal["info", "warning", "error", "quiet"] = "info") -> None:
    role = "alert" if kind in ("warning", "error") else "note"
    st.html(f"<div class='notice {kind}' role='{role}'>{escape(text)}</div>")


def forget_cautions() -> None:
    st.session_state["cautions"] = []


def cautions_shown() -> list[Caution]:
    """Those of this run of the page. The list grows as the page goes on."""
    return st.session_state["cautions"]


def cautions(found: Iterable[Caution], kind: Literal["warning", "quiet"] = "warning", hint: str = "") -> None:
    """Show each caution once. What is shown here also goes into the downloads, the history and the report."""
    for caution in found:
        if caution not in cautions_shown():
            cautions_shown().append(caution)
            notice(f"{caution} {hint}".strip(), kind)


def carry(found: Iterable[Caution]) -> None:
    """Count these cautions as shown, where the page has said the same in another way."""
    cautions_shown().extend(caution for caution in found if caution not in cautions_shown())


def figures(items: Iterable[tuple[str, str, str]]) -> None:
    """A row of headline figures, each a label, a value and a remark."""
    tiles = (
        f"<div><span>{escape(label)}</span><b>{escape(value)}</b><small>{escape(remark)}</small></div>"
        for label, value, remark in items
    )
    st.html(f"<div class='figures'>{''.join(tiles)}</div>")


def chart(
    spec: Spec,
    name: str,
    *,
    height: int = 360,
    fill_below: int | None = None,
    on_pick: Callable[[list[dict[str, Any]]], None] | None = None,
    lasso: bool = False,
) -> Spec:
    """Draw a figure. A page's main picture fills the window below its first `fill_below` pixels."""
    file_name = name.lower().replace(" ", "-")
    # Another picture is another widget, so that no lasso's outline outlasts the one that it was drawn on.
    key = f"{file_name}-{digest(spec)}" if lasso else file_name
    image = dict(format=Inputs([IMAGE], settings.texts())[IMAGE], filename=file_name, scale=2)
    more: dict[str, Any] = dict(key=key, alt=name, config=dict(displaylogo=False, toImageButtonOptions=image))

    def picked() -> None:
        if on_pick and (points := st.session_state[key]["selection"]["points"]):
            on_pick(points)

    if on_pick:
        more |= dict(on_select=picked, selection_mode="lasso" if lasso else "points")
    if fill_below is None:
        st.plotly_chart(_Prebuilt(spec), height=height, **more)
    else:
        with st.container(key=f"stage-{fill_below}-{file_name}", height=height, border=False):
            st.plotly_chart(_Prebuilt(spec), height="stretch", **more)
    return spec


def picked_numbers(points: list[dict[str, Any]]) -> list[int]:
    """The numbers that the picked points carry, such as their bags."""
    return list(dict.fromkeys(int(point["customdata"]) for point in points if "customdata" in point))


def table(
    frame: "pd.DataFrame", name: str, on_pick: Callable[[list[int]], None] | None = None, **more: Any
) -> None:
    """Show a table, with a button to download it. With `on_pick`, a row can be ticked."""

    def picked() -> None:
        if on_pick:
            on_pick(st.session_state[f"table-{name}"]["selection"]["rows"])

    if on_pick:
        more |= dict(key=f"table-{name}", on_select=picked, selection_mode="single-row")
    decimals = {column: st.column_config.NumberColumn(format="%.4g") for column in frame.select_dtypes(float)}
    shown = frame.drop(columns=COLUMN, errors="ignore")  # the page has them as notices
    st.dataframe(shown, hide_index=True, placeholder="–", column_config=decimals, **more)
    download_table(frame, name, "CSV", type="tertiary")


def download_table(frame: "pd.DataFrame", name: str, label: str, **more: Any) -> None:
    download(label, csv_maker(lambda: frame), f"{name}.csv", **more)


def csv_maker(make: "Callable[[], pd.DataFrame]") -> Callable[[], bytes]:
    """For `download`: the table with all of the page's cautions, also those shown further down."""
    shown = cautions_shown()
    return lambda: milviz.table_csv(with_cautions(make(), shown))


def download(label: str, make: Callable[[], bytes | str], file_name: str, **more: Any) -> None:
    """A button whose file is made only when it is clicked."""
    more = dict(key=f"download-{file_name}", help=f"Download {file_name}.") | more
    st.download_button(label, make, file_name, on_click="ignore", icon=":material/download:", **more)


def page_link(page: str, label: str, icon: str) -> None:
    st.page_link(st.session_state["pages"][page], label=label, icon=f":material/{icon}:")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
