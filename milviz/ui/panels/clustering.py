"""The controls for BAMIC's start, which the pages that show its clusters share."""

import streamlit as st

from milviz.analyses.clustering import PICKS, RESTARTS, START
from milviz.analyses.inputs import Inputs
from milviz.ui.widgets import controls


def start_controls(inputs: Inputs) -> None:
    controls.draw(inputs, START, RESTARTS)


def start_popover(inputs: Inputs) -> None:
    """For a page on which the clusters are not the main thing."""
    with st.popover("Clusters", icon=":material/hub:", help="How BAMIC starts, here and on its own page."):
        start_controls(inputs)


def clear_picks_button(inputs: Inputs) -> None:
    if inputs.get(PICKS):
        controls.setter("Clear picks", "Pick again.", {PICKS.key: None})
