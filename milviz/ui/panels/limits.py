"""What must be settled before a page computes on a dataset: too many bags, or hours of work."""

import streamlit as st

from milviz.analyses.common import SUBSAMPLE, SUMMARISE, require_few_enough
from milviz.analyses.frame import SUMMARY_SIZE, SUMMARY_SIZES
from milviz.analyses.inputs import Inputs
from milviz.analyses.pages import distances_of
from milviz.bags import Bags
from milviz.distances.table import DistanceLike, find_distance
from milviz.errors import InputError
from milviz.prepare.concerns import data_cautions
from milviz.runtime.cache import shared
from milviz.ui.widgets import controls, display

ASK_FROM_SECONDS = 60
_SUBSAMPLE_BAGS = 2000


def show_data_cautions(inputs: Inputs) -> None:
    """Say what is amiss with the data, or approximate."""
    found = data_cautions(inputs.bags)
    display.cautions((each for each in found if each.kind == "check-up"), hint="See the Data page.")
    if reductions := [each for each in found if each.kind != "check-up"]:
        with st.container(horizontal=True, vertical_alignment="center"):
            display.cautions(reductions)
            controls.setter("Use the full data", "Undo this.", {SUBSAMPLE.key: None, SUMMARISE.key: None})


@shared
def distance_seconds(bags: Bags, distance: DistanceLike) -> float:
    return find_distance(distance).seconds(bags)


def are_met(page: str, inputs: Inputs, frame: Inputs) -> bool:
    """Whether the page may go on; if not, say why and offer the ways forward."""
    bags = inputs.bags
    try:
        require_few_enough(bags)
    except InputError as error:
        display.notice(str(error), "warning")
        label = f"Use a stratified subsample of {_SUBSAMPLE_BAGS:,} bags"
        hint = "A random draw that keeps the class balance."
        controls.setter(label, hint, {SUBSAMPLE.key: _SUBSAMPLE_BAGS}, type="primary")
        return False
    accepted = st.session_state.setdefault("waits_accepted", set())
    try:
        distances = distances_of(page, inputs)
    except InputError:  # the page says why, beside the controls that can mend it
        return True
    seconds, slowest = max(((distance_seconds(bags, name), name) for name in distances), default=(0, ""))
    if seconds < ASK_FROM_SECONDS or (bags.features_key, slowest) in accepted:
        return True
    display.notice(
        f"The exact {slowest} distances between these {len(bags.instances):,} instances will take about "
        f"{display.duration(seconds)}, and as long again for each fold of a score.",
        "warning",
    )
    with controls.row():
        if not inputs[SUMMARISE] and bags.sizes.max() > min(SUMMARY_SIZES):
            controls.draw(frame, SUMMARY_SIZE)
            summary = {SUMMARISE.key: frame[SUMMARY_SIZE], SUMMARY_SIZE.key: None}
            is_useless = bool(bags.sizes.max() <= frame[SUMMARY_SIZE])
            hint = "No bag is that large: choose fewer." if is_useless else SUMMARY_SIZE.help
            controls.setter("Summarise (approximate)", hint, summary, type="primary", disabled=is_useless)
        hint = "It shows its progress and can be stopped."
        st.button("Compute exactly", help=hint, on_click=accepted.add, args=((bags.features_key, slowest),))
    return False
