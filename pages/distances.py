"""How the distance between two bags comes about."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import milviz
from milviz.analyses.scripts import Code, call
from milviz.datasets.toys import TOYS
from milviz.distances.table import DISTANCES
from milviz.embed import neighbour_count, project_instances, projection_axes
from milviz.figures.distances import matrix_figure, matrix_order, pair_figure
from milviz.runtime.cache import remember
from milviz.ui import controls, display, gates, history, pair_panel, settings
from milviz.ui.view import current

view = current()
bags = view.bags
display.header(
    "Distances",
    "Every instance links to its nearest one in the other bag. The variants differ in which links count.",
)

editor = None
with controls.row():
    a = controls.bag("a", "Bag A", bags, 0, width=180)
    b = controls.bag("b", "Bag B", bags, min(1, len(bags) - 1), width=180)
    if view.dataset.key in TOYS and view.scaling == "none" and not view.dataset.caution:
        editor = pair_panel.Editor(bags, (a, b))

first, second = view.scaled(bags[a]), view.scaled(bags[b])
links = remember(("links", view.key[:2], a, b), lambda: milviz.nearest_links(first, second))
both = project_instances(np.vstack([first, second]))
spec = pair_figure(
    (both[: len(first)], both[len(first) :]),
    (bags.ids[a], bags.ids[b]),
    links,
    view.distance,
    projection_axes(bags),
    exact=bags.n_features <= 2,
    canvas=editor.canvas if editor else None,
    held=editor.held_point if editor else None,
)
left, right = st.columns([3, 2])
with left:
    display.chart(spec, "Two bags and their links", fill_below=200, on_pick=editor.click if editor else None)
with right:
    pair_panel.formulas(links, len(first), view.distance)
    if editor:
        display.notice(editor.instruction)

st.subheader("All pairs", anchor=False)
cautions_code = gates.distance_caution(view)
labels, _ = view.clusters()
order = matrix_order(labels)


def pick_pair(points: list[dict[str, Any]]) -> None:
    settings.put(a=order[int(points[0]["y"])], b=order[int(points[0]["x"])])


left, right = st.columns([3, 2])
with left:
    display.notice(
        "Dark blocks on the diagonal are tight clusters. Click a cell to see that pair above.", "quiet"
    )
    matrix = matrix_figure(bags, view.matrix(), labels, (a, b))
    display.chart(matrix, "Distance matrix", height=460, on_pick=pick_pair)
with right:
    display.notice(
        f"How many of a bag's {neighbour_count(len(bags))} nearest bags do two variants share?", "quiet"
    )

    def agreement() -> pd.DataFrame:
        pairs = list(combinations(DISTANCES, 2))
        shares = [f"{milviz.neighbours_shared(*map(view.matrix, pair)):.0%}" for pair in pairs]
        return pd.DataFrame({"variants": [" and ".join(pair) for pair in pairs], "shared neighbours": shares})

    shared = remember(("agreement", view.key[:2]), agreement)
    display.table(shared, "agreement")
    values, ids = view.matrix(), pd.Index(bags.ids, name="bag")
    display.download(
        "The whole matrix",
        display.csv_maker(lambda: pd.DataFrame(values, ids, ids).reset_index(allow_duplicates=True)),
        "distances.csv",
    )
code = ["matrix = " + call("milviz.distance_matrix", Code("bags"), view.scaling, view.distance)]
code.append(f"print(f'{{matrix[{a}, {b}]:.4g}}')")
headline = f"{view.distance} distance {values[a, b]:.4g} between bags {bags.ids[a]} and {bags.ids[b]}"
history.take_home(
    view, "Distances", headline, code, [spec, matrix], {"Agreement": shared}, cautions_code=cautions_code
)
