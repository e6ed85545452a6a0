"""Watch BAMIC cluster the bags, step by step."""

from typing import Any

import streamlit as st

from milviz.analyses import bamic, clustering
from milviz.analyses.bamic import BELOW, BESIDE, CANVAS, BamicResult
from milviz.analyses.clustering import PICKS
from milviz.analyses.common import SCALING
from milviz.analyses.inputs import Inputs
from milviz.analyses.layouts import NEIGHBOURS, SPACING
from milviz.embed import bag_centres, projection_axes
from milviz.figures import style
from milviz.figures.bamic import Scene, bamic_animation, cost_spread
from milviz.figures.maps import bag_map, map_axes
from milviz.figures.style import Spec
from milviz.prepare.scaling import fit_scaling
from milviz.ui.panels import maps, take_home
from milviz.ui.panels.clustering import clear_picks_button, start_controls
from milviz.ui.state import settings
from milviz.ui.widgets import controls, display

_REMARKS = {
    "cost": "total distance to the medoids",
    "purity": "1 is one class per cluster",
    "entropy": "0 is one class per cluster",
}


def show(inputs: Inputs) -> None:
    display.header(
        "BAMIC", "Bags join their nearest medoid, then each medoid moves to its cluster's centre. Press Play."
    )
    with controls.row():
        start_controls(inputs)
        controls.draw(inputs, BESIDE, CANVAS)
        if inputs.uses(NEIGHBOURS):
            with st.popover("UMAP", icon=":material/tune:", help="The same settings as on the Map page."):
                controls.draw(inputs, NEIGHBOURS, SPACING)
        clear_picks_button(inputs)
    display.cautions(clustering.cautions(inputs))
    scene, method = _scene(inputs)
    picks = clustering.picks(inputs)

    def pick(points: list[dict[str, Any]]) -> None:
        for bag in display.picked_numbers(points)[:1]:
            chosen = [other for other in picks if other != bag] if bag in picks else [*picks, bag]
            settings.put(**{PICKS.key: chosen or None})

    if inputs.uses(PICKS):
        hint = f"Click bags to make them the starting medoids, or again to undo. Picked: {len(picks)}."
        display.notice(hint, "quiet")
    if not bamic.has_start(inputs):
        display.chart(
            bag_map(inputs.bags, scene.xy, method), "Pick the medoids", fill_below=200, on_pick=pick
        )
        return
    result = bamic.result(inputs)
    spec = bamic_animation(scene, result.runs, opening=0 if picks else -1)
    display.chart(spec, "BAMIC animation", fill_below=200, on_pick=pick if picks else None)
    display.figures(
        (name.capitalize(), bamic.format_measure(name, value), _REMARKS[name])
        for name, value in result.scores.items()
    )
    controls.draw(inputs, BELOW)
    figures = [spec, *_below(inputs, result, scene, method)]
    take_home.offer("bamic", inputs, result, figures, download="Assignments")


def _scene(inputs: Inputs) -> tuple[Scene, str]:
    """Where the bags are drawn, and by which method."""
    bags = inputs.bags
    if inputs[CANVAS] == "Bags":
        flat = fit_scaling(bags, inputs[SCALING]).transform(bags)
        return Scene(flat, bag_centres(flat), projection_axes(bags), drawn=True), "Bags"
    layout = maps.layout(inputs, inputs[CANVAS])
    if layout.remark:
        display.notice(layout.remark, "quiet")
    return Scene(bags, layout.xy, map_axes(layout.method)), layout.method


def _below(inputs: Inputs, result: BamicResult, scene: Scene, method: str) -> list[Spec]:
    if result.many is None:
        display.table(result.tables["Clusters"], "clusters")
        return []
    display.notice(str(result.many), "quiet")
    left, right = st.columns(2)
    with left:
        costs = display.chart(cost_spread(result.many.costs, result.model.inertia_), "Final costs")
    with right:
        shades = style.shaded(result.many.restlessness, "changes cluster", cmin=0, cmax=1)
        restless = display.chart(bag_map(inputs.bags, scene.xy, method, shades), "Bags that change cluster")
    table = result.tables["Assignments"].assign(**{"changes cluster": result.many.restlessness})
    display.table(table.sort_values("changes cluster", ascending=False), "restless-bags", height=220)
    return [costs, restless]
