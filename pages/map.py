"""The bags on a UMAP or MDS map."""

from typing import Any

import numpy as np
import streamlit as st

from milviz.analyses import clustering
from milviz.analyses import map as mapping
from milviz.analyses.common import BAG
from milviz.analyses.inputs import Inputs
from milviz.analyses.layouts import NEIGHBOURS, SPACING
from milviz.analyses.map import COLOUR, LASSO, METHOD, TOOL, MapResult
from milviz.bags import Array
from milviz.embed import nearest_bags, neighbour_count
from milviz.figures import style
from milviz.figures.maps import bag_map
from milviz.figures.style import Spec
from milviz.ui.panels import bag, maps, take_home
from milviz.ui.panels.clustering import start_popover
from milviz.ui.state import settings
from milviz.ui.widgets import controls, display

_NEAREST = 5


def show(inputs: Inputs) -> None:
    display.header(
        "Map", "Each point is a bag, and bags that are alike lie close. Click one to look inside it."
    )
    with controls.row():
        controls.draw(inputs, METHOD, COLOUR, TOOL, NEIGHBOURS, SPACING)
        start_popover(inputs)
    display.cautions(clustering.cautions(inputs))
    result = mapping.result(inputs, maps.layout(inputs, inputs[METHOD]))
    spec = _with_one_bag(inputs, result) if inputs.uses(BAG) else _with_lasso(inputs, result)
    if not result.layout.remark:
        take_home.offer("map", inputs, result, [spec], download="Coordinates")


def _map(inputs: Inputs, result: MapResult, ringed: dict[str, Array]) -> Spec:
    bags, layout, labels = inputs.bags, result.layout, result.clustering.labels_
    kept = f"keeps {result.kept:.0%} of each bag's {neighbour_count(len(bags))} nearest neighbours."
    display.notice(f"{layout.remark} {layout.method} {kept}", "quiet")
    colourings = {"cluster": style.coloured(labels), "bag size": style.shaded(bags.sizes, "instances")}
    return bag_map(
        bags,
        layout.xy,
        layout.method,
        colourings.get(inputs[COLOUR]),
        medoids=result.clustering.medoid_indices_,
        ringed=ringed,
        hovers=style.bag_hovers(bags) + np.array([f"<br>cluster {label + 1}" for label in labels], object),
    )


def _with_one_bag(inputs: Inputs, result: MapResult) -> Spec:
    def choose(points: list[dict[str, Any]]) -> None:
        for picked in display.picked_numbers(points)[:1]:
            settings.put(**{BAG.key: picked})

    index = inputs[BAG]
    near = nearest_bags(result.matrix, _NEAREST, np.array([index]))[0]
    left, right = st.columns([7, 3])
    with left:
        spec = _map(inputs, result, {"chosen bag": np.array([index]), "its nearest bags": near})
        display.chart(spec, "Map of the bags", fill_below=240, on_pick=choose)
    with right:
        controls.draw(inputs, BAG)
        bag.picture(inputs, index, height=220)
        nearest = result.tables["Coordinates"].iloc[near].drop(columns=["x", "y", "instances"])
        nearest = nearest.assign(distance=result.matrix[index, near]).rename(columns={"bag": "nearest bag"})
        display.table(nearest, "nearest-bags", row_height=28)
    with st.expander("The chosen bag's instances", on_change="rerun", key="instances") as instances:
        if instances.open:
            bag.instance_table(inputs.bags, index)
    return spec


def _with_lasso(inputs: Inputs, result: MapResult) -> Spec:
    def select(points: list[dict[str, Any]]) -> None:
        settings.put(**{LASSO.key: sorted(display.picked_numbers(points)) or None})

    lassoed = list(map(int, inputs[LASSO]))
    left, right = st.columns([7, 3])
    with left:
        spec = _map(inputs, result, {"selected": np.array(lassoed)} if lassoed else {})
        display.chart(spec, "Map of the bags", fill_below=240, on_pick=select, lasso=True)
    with right:
        if lassoed:
            of_what = ", of those drawn" if len(inputs.bags) > style.MAX_POINTS else ""
            display.notice(f"{len(lassoed)} bags selected{of_what}", "quiet")
            table = result.tables["Coordinates"].iloc[lassoed].drop(columns=["x", "y"])
            display.table(table, "selected-bags", height=340)
            controls.setter("Clear the selection", "Draw a new lasso to replace it.", {LASSO.key: None})
        else:
            display.notice("Drag around some bags to list them here.")
    return spec
