"""One bag, as a picture and as a table."""

import numpy as np
import pandas as pd
import streamlit as st

from milviz.analyses.common import SCALING
from milviz.analyses.inputs import Inputs
from milviz.bags import Bags
from milviz.datasets.digits import picture_shape
from milviz.embed import project_instances, projection_axes
from milviz.figures import style
from milviz.figures.data import instance_map
from milviz.figures.pictures import picture_grid
from milviz.prepare.scaling import fit_scaling
from milviz.ui.widgets import display

_MOST_CELLS = 200_000


def picture(inputs: Inputs, index: int, height: int = 300) -> None:
    bags = inputs.bags
    if shape := picture_shape(bags):
        display.chart(picture_grid(bags.subset([index]), shape), "The instances of the bag", height=height)
        return
    others = bags.instances[style.thinned(len(bags.instances), 500)]
    both = np.vstack([bags[index], others])
    if np.isfinite(bags.instances.min()):
        if bags.n_features > 2:
            both = fit_scaling(bags, inputs[SCALING]).apply(both)
        xy = project_instances(both, both[-len(others) :])
        code = int(style.class_codes(bags)[index])
        look = dict(color=style.colour_of(max(code, 0)), symbol=style.shape_of(max(code, 0)))
        spec = instance_map(xy[: -len(others)], projection_axes(bags), look, behind=xy[-len(others) :])
        display.chart(spec, "The instances of the bag", height=height)
    else:
        display.notice("The picture comes once the missing cells are dropped or filled.")


def instance_table(bags: Bags, index: int) -> None:
    rows = bags.rows(index)
    table = pd.DataFrame(bags[index], columns=list(bags.feature_names))
    beside = {"instance": np.arange(1, len(table) + 1)}
    if bags.instance_labels is not None:
        beside["instance label"] = bags.instance_labels[rows]
    if bags.positions is not None:
        beside |= {f"position {side + 1}": values for side, values in enumerate(bags.positions[rows].T)}
    table = pd.concat([pd.DataFrame(beside).drop(columns=table.columns, errors="ignore"), table], axis=1)
    shown = table.iloc[: _MOST_CELLS // min(table.shape[1], 300), :300]
    st.dataframe(shown, hide_index=True, height=260)
    label = "CSV" if shown.shape == table.shape else "CSV, with the rows and columns not shown"
    display.download_table(table, "instances", label, type="tertiary")


def show(inputs: Inputs, index: int) -> None:
    left, right = st.columns([2, 3])
    with left:
        picture(inputs, index)
    with right:
        instance_table(inputs.bags, index)
