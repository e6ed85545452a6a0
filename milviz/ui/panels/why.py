"""Why one bag got its prediction."""

import numpy as np
import streamlit as st

from milviz.analyses.predictions import Why
from milviz.datasets.digits import picture_shape
from milviz.embed import project_instances, projection_axes
from milviz.figures import style
from milviz.figures.data import instance_map
from milviz.figures.pictures import picture_grid
from milviz.figures.scores import effects_figure, medoid_effects_figure
from milviz.figures.style import Spec
from milviz.ui.widgets import display

_HEIGHT = 340


def show(why: Why) -> list[Spec]:
    """The parts of the model that mattered, if it has any, beside the instances that did."""
    found, figures = why.explanation, {}
    if found.medoids is not None:
        figures["Medoids that mattered"] = medoid_effects_figure(found.medoids)
    elif found.members is not None:
        names, on = list(found.members["member"]), "prediction" if why.is_quantity else "log-odds"
        figures["Members that mattered"] = effects_figure("member", names, found.members["effect"], on)
    if found.instance_effects is not None:
        figures["Instances that mattered"] = _instances(why, found.instance_effects)
    for column, (name, spec) in zip(st.columns(max(len(figures), 1)), figures.items(), strict=False):
        with column:
            display.chart(spec, name, height=_HEIGHT)
    display.notice(found.rule, "quiet")
    if found.medoids is not None:
        display.table(found.medoids, "medoid-effects", height=220)
    return list(figures.values())


def _instances(why: Why, effects: np.ndarray) -> Spec:
    bag = why.bag
    if shape := picture_shape(bag):
        return picture_grid(bag, shape, effects)
    if bag.positions is not None and bag.positions.shape[1] >= 2:
        xy, names = bag.positions[:, :2], ("position 1", "position 2")
    else:
        xy, names = project_instances(why.scaled), projection_axes(bag)
    reach = float(np.abs(effects).max()) or 1
    look = dict(
        colorscale=style.DIVERGING, cmin=-reach, cmax=reach, colorbar=style.colour_bar("instance's effect")
    )
    return instance_map(xy, names, look, values=effects)
