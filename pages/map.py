"""The bags on a UMAP or MDS map."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import milviz
from milviz.analyses.scripts import Code, call
from milviz.embed import neighbour_count
from milviz.figures import style
from milviz.figures.maps import bag_map
from milviz.ui import bag_panel, controls, display, gates, history, maps, settings
from milviz.ui.view import current

view = current()
bags = view.bags
display.header("Map", "Each point is a bag, and bags that are alike lie close. Click one to look inside it.")

with controls.row():
    hint = "UMAP keeps each bag's neighbours, and invents gaps. MDS keeps the large distances."
    wanted = controls.choice("map", "Method", ("UMAP", "MDS"), help=hint, look="buttons")
    colourings = ["label"] * (bags.task != "unlabelled") + ["cluster", "bag size"]
    hint = "The symbol is always the label. Clusters are BAMIC's, from a random start."
    colouring = controls.choice("colour", "Colour by", colourings, help=hint, look="buttons")
    hint = "Click a bag to look inside, or draw around several to list them."
    tool = controls.choice("tool", "Select by", ("click", "lasso"), help=hint, look="buttons")
    n_neighbors, min_dist = maps.umap_controls(view, wanted == "UMAP")

cautions_code = gates.distance_caution(view)
matrix = view.matrix()
xy, method, remark = maps.coordinates(view, wanted)
labels, medoids = view.clusters()
listing = pd.DataFrame(
    {"bag": bags.ids, "instances": bags.sizes, "cluster": labels + 1, "x": xy[:, 0], "y": xy[:, 1]}
)
if bags.labels is not None:
    listing.insert(1, "label", bags.labels)


def select(points: list[dict[str, Any]]) -> None:
    chosen = display.picked_numbers(points)
    if tool == "lasso":
        st.session_state["lassoed"] = (bags.fingerprint, chosen)
    elif chosen:
        settings.put(bag=chosen[0])


left, right = st.columns([7, 3])
with right:
    index = bag_panel.choose(bags)
near = milviz.nearest_bags(matrix, 5, np.array([index]))[0]
with left:
    colours = {"cluster": style.coloured(labels), "bag size": style.shaded(bags.sizes, "instances")}.get(
        colouring
    )
    ringed = {"chosen bag": np.array([index]), "its nearest bags": near} if tool == "click" else {}
    hovers = style.bag_hovers(bags) + np.array([f"<br>cluster {label + 1}" for label in labels], object)
    spec = bag_map(bags, xy, method, colours, medoids=medoids, ringed=ringed, hovers=hovers)
    kept = f"{milviz.neighbours_kept(matrix, xy):.0%}"
    text = f"{method} keeps {kept} of each bag's {neighbour_count(len(bags))} nearest neighbours."
    display.notice(f"{remark} {text}", "quiet")
    display.chart(spec, "Map of the bags", fill_below=240, on_pick=select, lasso=tool == "lasso")
with right:
    owner, lassoed = st.session_state.get("lassoed", (None, []))
    if tool == "click":
        bag_panel.picture(view, index, height=220)
        nearest = (
            listing.iloc[near].drop(columns=["x", "y", "instances"]).assign(distance=matrix[index, near])
        )
        display.table(nearest.rename(columns={"bag": "nearest bag"}), "nearest-bags", row_height=28)
    elif owner == bags.fingerprint:
        display.notice(
            f"{len(lassoed)} bags selected" + ", of those drawn" * (len(bags) > style.MAX_POINTS), "quiet"
        )
        display.table(listing.iloc[lassoed].drop(columns=["x", "y"]), "selected-bags", height=380)
    else:
        display.notice("Drag around some bags to list them here.")

with st.expander("The chosen bag's instances", on_change="rerun", key="instances") as instances:
    if instances.open:
        bag_panel.instance_table(bags, index)
if not remark:
    umap = dict(n_neighbors=n_neighbors, min_dist=min_dist, seed=view.seed) if method == "UMAP" else {}
    code = [
        "matrix = " + call("milviz.distance_matrix", Code("bags"), view.scaling, view.distance),
        "xy = " + call(f"milviz.{method.lower()}_map", Code("matrix"), **umap),
        "print(f'{milviz.neighbours_kept(matrix, xy):.0%} of neighbours kept')",
    ]
    history.take_home(
        view,
        "Map",
        f"{method} keeps {kept} of neighbours",
        code,
        [spec],
        {"Coordinates": listing},
        cautions_code=cautions_code,
        download="Coordinates",
    )
