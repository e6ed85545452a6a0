"""Watch RPCL find the number of clusters."""

import streamlit as st

from milviz.analyses import rpcl
from milviz.analyses.clustering import PICKED, PICKS, START, K
from milviz.analyses.inputs import Inputs
from milviz.analyses.rpcl import BLOBS, DENSITY, EXPERIMENT, POINTS, RADIUS, UNITS
from milviz.cluster.rpcl_experiment import VARIANTS
from milviz.figures.rpcl import rpcl_animation
from milviz.ui.panels import take_home
from milviz.ui.state import settings
from milviz.ui.widgets import controls, display


def show(inputs: Inputs) -> None:
    display.header(
        "RPCL",
        "Each point pulls its nearest unit in and pushes the runner-up away, until the surplus is gone.",
    )
    with (row := controls.row()):
        controls.draw(inputs, POINTS, BLOBS, UNITS, RADIUS, DENSITY)
    found = rpcl.competition(inputs)
    spec = display.chart(rpcl_animation(found.samples, found.models), "RPCL animation", fill_below=240)
    note = "A point's size is its pull. A unit stays if it is the nearest to 2 % of the points."
    if inputs[POINTS] == "instances" and len(found.samples) < len(inputs.bags.instances):
        note += f" {len(found.samples):,} of the instances are used."
    display.notice(note, "quiet")
    display.cautions(found.cautions)
    if inputs.uses(DENSITY):
        with row:
            _hand_over_button(rpcl.medoids_to_hand_over(inputs, found), VARIANTS[inputs[DENSITY]])

    st.subheader("The 2012 paper's experiment", anchor=False)
    controls.draw(inputs, EXPERIMENT)
    result = rpcl.result(inputs)
    if inputs[EXPERIMENT]:
        display.notice(f"The true count is {4 if inputs[EXPERIMENT] == 'blobs' else 3}.", "quiet")
        display.table(result.tables["Experiment"], "rpcl-experiment")
    take_home.offer("rpcl", inputs, result, [spec])


def _hand_over_button(picks: list[int], variant: str) -> None:
    if not picks:
        st.button("No k to hand over", disabled=True, help=f"{variant} found no count.")
        return
    st.button(
        f"Hand k = {len(picks)} to BAMIC",
        type="primary",
        help=f"{variant}: the bags nearest to its units become the starting medoids.",
        on_click=settings.go_to,
        args=("bamic",),
        kwargs={K.key: len(picks), START.key: PICKED, PICKS.key: picks},
    )
