"""How the distance between two bags comes about."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from milviz.analyses import distances
from milviz.analyses.clustering import DISTANCE
from milviz.analyses.distances import BAG_A, BAG_B, PEN, DistancesResult
from milviz.analyses.inputs import Inputs
from milviz.embed import neighbour_count, project_instances, projection_axes
from milviz.figures.distances import matrix_figure, matrix_order, pair_figure
from milviz.figures.style import Spec
from milviz.ui.panels import take_home
from milviz.ui.panels.clustering import start_popover
from milviz.ui.panels.pair import Editor, formulas
from milviz.ui.state import settings
from milviz.ui.widgets import controls, display


def show(inputs: Inputs) -> None:
    display.header(
        "Distances",
        "A distance is made of links between two bags' instances. Each kind counts other links.",
    )
    editor = Editor(inputs) if inputs.uses(PEN) else None
    with controls.row():
        controls.draw(inputs, BAG_A, BAG_B, PEN)
        if editor:
            editor.undo_button()
    pair = _pair(inputs, editor)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("All pairs", anchor=False, width="content")
        start_popover(inputs)
    result = distances.result(inputs)
    display.cautions(result.cautions)
    take_home.offer("distances", inputs, result, [pair, _all_pairs(inputs, result)])


def _pair(inputs: Inputs, editor: Editor | None) -> Spec:
    bags, pair = inputs.bags, distances.pair(inputs)
    first, second = np.split(project_instances(np.vstack([pair.first, pair.second])), [len(pair.first)])
    spec = pair_figure(
        (first, second),
        (bags.ids[inputs[BAG_A]], bags.ids[inputs[BAG_B]]),
        pair.workings[inputs[DISTANCE]],
        projection_axes(bags),
        exact=bags.n_features <= 2,
        canvas=editor.canvas if editor else None,
        lifted=editor.lifted_point if editor else None,
    )
    left, right = st.columns([3, 2])
    with left:
        display.chart(
            spec, "Two bags and their links", fill_below=200, on_pick=editor.click if editor else None
        )
    with right:
        formulas(pair.workings, inputs[DISTANCE])
        if editor:
            display.notice(editor.instruction)
    return spec


def _all_pairs(inputs: Inputs, result: DistancesResult) -> Spec:
    bags, labels = inputs.bags, result.clustering.labels_
    order = matrix_order(labels)

    def pick(points: list[dict[str, Any]]) -> None:
        settings.put(**{BAG_A.key: order[int(points[0]["y"])], BAG_B.key: order[int(points[0]["x"])]})

    def whole_matrix() -> pd.DataFrame:
        ids = pd.Index(bags.ids, name="bag")
        return pd.DataFrame(result.matrix, ids, ids).reset_index(allow_duplicates=True)

    left, right = st.columns([3, 2])
    with left:
        hint = "Dark blocks on the diagonal are tight clusters. Click a cell to see that pair above."
        display.notice(hint, "quiet")
        spec = matrix_figure(bags, result.matrix, labels, (inputs[BAG_A], inputs[BAG_B]))
        display.chart(spec, "Distance matrix", height=460, on_pick=pick)
    with right:
        count = neighbour_count(len(bags))
        display.notice(f"How many of a bag's {count} nearest bags do two distances share?", "quiet")
        display.table(result.tables["Agreement"], "agreement")
        display.download("The whole matrix", display.csv_maker(whole_matrix), "distances.csv")
    return spec
