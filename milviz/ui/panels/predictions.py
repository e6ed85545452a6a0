"""The BARTMIP page's panels. Each returns the result with what it added, and the figures that it drew."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from milviz.analyses import bartmip, catalogue, predictions
from milviz.analyses.bartmip import NEW, PANEL, RIVALS, WHY, BartmipResult
from milviz.analyses.catalogue import Dataset
from milviz.analyses.inputs import Inputs
from milviz.errors import InputError
from milviz.figures import style
from milviz.figures.data import instance_map, table_heat_map
from milviz.figures.maps import bag_map
from milviz.figures.scores import effects_figure, leaderboard_figure, result_figure
from milviz.figures.style import Spec
from milviz.ui.state import changes, datasets, settings
from milviz.ui.state.uploads import Source, read
from milviz.ui.widgets import controls, display

Drawn = tuple[BartmipResult, list[Spec]]

_MOST_RINGS = 100


def _scores(inputs: Inputs, result: BartmipResult) -> Drawn:
    return result, [display.chart(result_figure(result.evaluation), "Scores", fill_below=370)]


def _feature_table(inputs: Inputs, result: BartmipResult) -> Drawn:
    table = predictions.feature_table(inputs, result.model)
    display.notice(
        f"What the learner sees: each bag as {len(table.medoids)} distances, one per medoid, both sorted by "
        "label. This table is fitted on all the bags; each fold has its own.",
        "quiet",
    )
    spec = table_heat_map(table.values, ("bag", table.bags), ("medoid", table.medoids), "distance")
    return result, [display.chart(spec, "Feature table", fill_below=370)]


def _error_map(inputs: Inputs, result: BartmipResult) -> Drawn:
    (bags, xy), evaluation = predictions.scored_bags_map(inputs, result), result.evaluation
    errors = evaluation.errors()
    wrong = np.flatnonzero(errors > 0)
    if evaluation.task == "regression":
        spec = bag_map(bags, xy, "MDS", style.shaded(errors, "absolute error"))
    elif len(wrong) <= _MOST_RINGS:
        name = "predicted wrongly" if evaluation.repeats == 1 else "predicted wrongly in some repeat"
        spec = bag_map(bags, xy, "MDS", ringed={f"{name} ({len(wrong)})": wrong})
    else:
        shades = style.shaded(errors, "share predicted wrongly", colorscale=[[0, "#B9C2CE"], [1, style.RED]])
        spec = bag_map(bags, xy, "MDS", shades)

    def explain(points: list[dict[str, Any]]) -> None:
        for bag in display.picked_numbers(points):
            if bag in evaluation.tested:
                settings.put(**{WHY.key: bag, PANEL.key: "why"})

    display.notice("Click a bag to see why it got its prediction.", "quiet")
    return result, [display.chart(spec, "Errors on the map", fill_below=370, on_pick=explain)]


def _learners(inputs: Inputs, result: BartmipResult) -> Drawn:
    controls.draw(inputs, RIVALS)
    result, verdict = bartmip.beside_other_learners(inputs, result)
    board = result.tables["Learners"]
    display.notice(verdict)
    spec = leaderboard_figure(board, result.evaluation)
    display.chart(spec, "Learners side by side", height=130 + 42 * len(board))
    display.table(board, "learners")
    return result, [spec]


def _why(inputs: Inputs, result: BartmipResult) -> Drawn:
    with controls.row():
        controls.draw(inputs, WHY)
        result, why = predictions.why(inputs, result)
        st.text(why.sentence)
    found = why.explanation
    left, right = st.columns(2)
    with left:
        figures = [display.chart(effects_figure(found.medoids), "Medoids that mattered", height=320)]
    with right:
        if found.instance_effects is None:
            display.notice(
                "This distance is not made of links, so its effects cannot be traced to instances."
            )
        else:
            reach, bar = (
                float(np.abs(found.instance_effects).max()) or 1,
                style.colour_bar("instance's effect"),
            )
            look = dict(colorscale=style.DIVERGING, cmin=-reach, cmax=reach, colorbar=bar)
            spec = instance_map(why.xy, why.axis_names, look, values=found.instance_effects)
            figures.append(display.chart(spec, "Instances that mattered", height=320))
    display.notice(
        "An effect is how much the score would fall were that medoid at its usual distance.", "quiet"
    )
    display.table(found.medoids, "medoid-effects", height=220)
    return result, figures


def _new_bags(inputs: Inputs, result: BartmipResult) -> Drawn:
    new = _choose_new_bags(inputs)
    if new is None:
        display.notice("The model above is fitted on all your labelled bags, then applied to the new ones.")
    else:
        if new.bags.notes:
            display.notice(" ".join(new.bags.notes), "quiet")
        result = predictions.with_new_bags(inputs, result, new)
        display.cautions(result.cautions)
        display.table(result.tables["New bags"], "new-predictions", height=300)
        if not inputs.bags.quantities:
            has_decisions = hasattr(result.model, "decision_function")
            kind = "decision values, not probabilities" if has_decisions else "probabilities"
            display.notice(f"The scores are {kind}; the highest wins.", "quiet")
    return result, [result_figure(result.evaluation)]


def _choose_new_bags(inputs: Inputs) -> Dataset | None:
    """An upload becomes one of the visitor's datasets, so that the link and the history can name it."""
    left, right = st.columns([3, 2], vertical_alignment="center")
    hint = "Any format that the Data page reads; no labels are needed. Features are matched by name."
    files = left.file_uploader("New bags", accept_multiple_files=True, key=changes.key("new-bags"), help=hint)
    with right:
        controls.draw(inputs, NEW)
    if files:
        upload = read(Source(tuple((file.name, file.getvalue()) for file in files)), {})
        if upload.reading and (question := upload.reading.question):
            raise InputError(
                f"{question.text} Open the file on the Data page to answer, then choose it here."
            )
        datasets.keep(datasets.with_a_free_name(upload), NEW)
        changes.renew_controls()
        st.rerun()
    return catalogue.require(inputs[NEW], inputs.own) if inputs[NEW] else None


PANELS: dict[str, Callable[[Inputs, BartmipResult], Drawn]] = {
    "scores": _scores,
    "table": _feature_table,
    "errors": _error_map,
    "learners": _learners,
    "why": _why,
    "new": _new_bags,
}
