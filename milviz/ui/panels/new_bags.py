"""Opening new bags to predict. They become one of the visitor's datasets, read and checked like any other."""

import streamlit as st

from milviz.analyses import catalogue
from milviz.analyses.catalogue import Dataset
from milviz.analyses.inputs import Inputs
from milviz.analyses.predict import NEW
from milviz.ui.panels import checkup, reading
from milviz.ui.state import changes, datasets
from milviz.ui.state.visitor import visitor
from milviz.ui.widgets import controls, display


def choose(inputs: Inputs) -> Dataset | None:
    left, right = st.columns([3, 2], vertical_alignment="center")
    with left:
        hint = "Any format that the Data page reads; no labels are needed. Features are matched by name."
        reading.file_picker("New bags", hint)
    with right:
        controls.draw(inputs, NEW)
    changes.carry_out(NEW)
    for waiting in visitor().waiting.values():
        reading.ask(waiting)
    if not inputs[NEW]:
        return None
    new = catalogue.require(inputs[NEW], inputs.own)
    checkup.of_new_bags(new)
    if (extra := new.bags.n_features - inputs.bags.n_features) > 0:
        display.notice(
            f"The model does not use {extra:,} of these bags' {new.bags.n_features:,} features.", "quiet"
        )
    if upload := datasets.upload_behind(new):
        reading.show_left_out(upload)
        reading.undo_button(upload)
    return new
