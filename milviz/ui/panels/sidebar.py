"""The sidebar: those of the shared settings that the page uses."""

import streamlit as st

from milviz.analyses.common import DATA, SCALING, TOY_SHAPE
from milviz.analyses.inputs import Inputs
from milviz.errors import InputError
from milviz.prepare.scaling import auto_method
from milviz.ui.widgets import controls, display


def show(inputs: Inputs) -> None:
    controls.draw(inputs, DATA)
    try:
        dataset = inputs.whole if inputs.uses(DATA) else None
    except InputError:  # the page says which dataset is missing
        return
    if any(map(inputs.uses, TOY_SHAPE.values())):
        with st.expander("Shape the toy data"):
            controls.draw(inputs, *TOY_SHAPE.values())
    for setting in inputs.settings.values():
        if not setting.in_sidebar:
            continue
        controls.draw(inputs, setting)
        if setting.stand_in and not inputs.uses(setting) and (words := setting.stand_in(inputs)):
            display.notice(words, "quiet")
        if setting.key == SCALING.key and dataset and inputs.get(SCALING) == "auto":
            display.notice(f"auto chose: {auto_method(dataset.bags)}", "quiet")
