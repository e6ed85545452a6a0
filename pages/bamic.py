"""Watch BAMIC cluster the bags, step by step."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import milviz
from milviz.analyses.scripts import source
from milviz.cluster.medoids import STARTS
from milviz.distances.table import DISTANCES
from milviz.embed import bag_centres, projection_axes
from milviz.figures import style
from milviz.figures.bamic import Scene, bamic_animation, cost_spread
from milviz.figures.maps import bag_map, map_axes
from milviz.ui import controls, display, gates, history, maps, settings
from milviz.ui.view import current

view = current()
bags = view.bags
display.header(
    "BAMIC", "Bags join their nearest medoid, then each medoid moves to its cluster's centre. Press Play."
)

starts = STARTS | {"picked": "the bags that you click on the map"}
drawable = bags.n_features == 2 and len(bags.instances) <= 3000
with controls.row():
    start = controls.choice("start", "Start", list(starts), help=controls.explained(starts), width=150)
    restarts = 1
    if start != "picked":
        hint = "Try this many starts, and show the one that ends with the lowest cost."
        restarts = controls.choice("restarts", "Restarts", (1, 5, 10, 50, 200), help=hint, width=100)
    rivals = {"": "nothing", "seed": "the next seed"} | {
        name: f"{name} start" for name in STARTS if name != start
    }
    rivals |= {name: f"{name} distance" for name in DISTANCES if name != view.distance}
    rival = controls.choice(
        "beside", "Beside it, run", rivals, help="A second run on the same map.", width=190
    )
    hint = "Where bags are drawn. Clustering always uses the true distances, so it can cut across the map."
    method = controls.choice(
        "canvas", "Map", ["Bags"] * drawable + ["MDS", "UMAP"], help=hint, look="buttons"
    )
    picks = settings.positions("picks", len(bags)) if start == "picked" else []
    if picks:
        st.button("Clear picks", help="Pick again.", on_click=settings.put, kwargs=dict(picks=None))

cautions_code = gates.distance_caution(view)
if method == "Bags":
    flat = milviz.fit_scaling(bags, view.scaling).transform(bags)
    scene = Scene(flat, bag_centres(flat), projection_axes(bags), drawn=True)
else:
    xy, method, remark = maps.coordinates(view, method)
    scene = Scene(bags, xy, map_axes(method))
    if remark:
        display.notice(remark, "quiet")


def pick(points: list[dict[str, Any]]) -> None:
    for bag in display.picked_numbers(points)[:1]:
        chosen = [other for other in picks if other != bag] + [bag] * (bag not in picks)
        settings.put(picks=chosen or None, k=len(chosen) or None)


if start == "picked":
    display.notice(
        f"Click bags to make them the starting medoids, or again to undo. Picked: {len(picks)}.", "quiet"
    )
if start == "picked" and not picks:
    display.chart(bag_map(bags, scene.xy, method), "Pick the medoids", fill_below=200, on_pick=pick)
else:
    model = (
        view.bamic(n_clusters=len(picks), init=picks) if picks else view.bamic(init=start, n_init=restarts)
    )
    runs = {f"{view.distance} distance, {start} start": model.fit(bags).history_}
    if rival:
        change: dict[str, Any] = dict(distance=rival) if rival in DISTANCES else dict(init=rival)
        if rival == "seed":
            change = dict(random_state=view.seed + 1, init="random" if picks else start)
        runs[rivals[rival]] = view.bamic(**model.get_params() | change).fit(bags).history_
    spec = bamic_animation(scene, runs, opening=0 if picks else -1)
    display.chart(spec, "BAMIC animation", fill_below=200, on_pick=pick if picks else None)

    tiles = [("Cost", f"{model.inertia_:.5g}", "total distance to the medoids")]
    code = [f"model = {source(model)}.fit(bags)", "print(f'cost {model.inertia_:.5g}')"]
    if len(bags.classes):
        tiles.append(
            ("Purity", f"{milviz.purity(bags.labels, model.labels_):.3f}", "1 is one class per cluster")
        )
        tiles.append(
            ("Entropy", f"{milviz.entropy(bags.labels, model.labels_):.3f}", "0 is one class per cluster")
        )
        code += [
            f"print(f'{name} {{milviz.{name}(bags.labels, model.labels_):.3f}}')"
            for name in ("purity", "entropy")
        ]
    display.figures(tiles)

    clusters = milviz.cluster_table(bags, model.labels_, model.medoid_indices_)
    assignments = pd.DataFrame({"bag": bags.ids, "cluster": model.labels_ + 1})
    assignments["medoid"] = bags.ids[model.medoid_indices_[model.labels_]]
    if bags.labels is not None:
        assignments.insert(1, "label", bags.labels)
    figures = [spec]
    panels = {"clusters": "Clusters", "starts": "Many starts"}
    if (
        controls.choice("below", "Look at", panels, help="This run, or what 100 starts do.", look="buttons")
        == "clusters"
    ):
        display.table(clusters, "clusters")
    else:
        init = "random" if picks else start
        many = milviz.cluster_runs(bags, model.n_clusters, view.scaling, view.distance, init, 100, view.seed)
        restless = milviz.instability(many.labels)
        best = np.isclose(many.costs, many.costs.min()).sum()
        display.notice(f"{best} of 100 {init} starts reach the lowest cost, {many.costs.min():.5g}.", "quiet")
        left, right = st.columns(2)
        with left:
            figures.append(display.chart(cost_spread(many.costs, model.inertia_), "Final costs"))
        with right:
            shades = style.shaded(restless, "changes cluster", cmin=0, cmax=1)
            figures.append(display.chart(bag_map(bags, scene.xy, method, shades), "Bags that change cluster"))
        table = assignments.assign(**{"changes cluster": restless}).sort_values(
            "changes cluster", ascending=False
        )
        display.table(table, "restless-bags", height=220)
    headline = ", ".join(f"{name.lower()} {value}" for name, value, _ in tiles)
    history.take_home(
        view,
        "BAMIC",
        headline,
        code,
        figures,
        {"Clusters": clusters, "Assignments": assignments},
        cautions_code=cautions_code,
        download="Assignments",
    )
