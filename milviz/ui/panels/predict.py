"""The Predict and BARTMIP pages. A panel returns the result with what it added, and its figures."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from milviz.analyses import methods, predict, predictions
from milviz.analyses.inputs import Inputs
from milviz.analyses.methods import ALL_VARIANTS, LEARNER, MEDOIDS, METHOD, USE_K
from milviz.analyses.predict import NEW_BAG, PANEL, RIVALS, WHY, PredictResult
from milviz.analyses.scoring import setup
from milviz.figures import style
from milviz.figures.data import table_heat_map
from milviz.figures.maps import bag_map
from milviz.figures.scores import leaderboard_figure, members_figure, result_figure
from milviz.figures.style import Spec
from milviz.ui.panels import new_bags, scoring, take_home
from milviz.ui.panels import why as why_panel
from milviz.ui.state import settings
from milviz.ui.widgets import controls, display

Drawn = tuple[PredictResult, list[Spec]]

_MOST_RINGS = 100


def show(page: str, inputs: Inputs) -> None:
    method = methods.chosen(inputs)
    with controls.row():
        controls.draw(inputs, METHOD, *methods.parameter_settings(method).values(), LEARNER)
        if inputs.uses(LEARNER):
            controls.draw(inputs, *methods.learner_settings(inputs[LEARNER]).values(), MEDOIDS)
        if inputs.uses(USE_K):
            with st.popover("More", icon=":material/tune:", help="Other ways to set the medoids."):
                controls.draw(inputs, USE_K, ALL_VARIANTS)
        scoring.protocol_popover(inputs)
    display.cautions(setup(inputs).cautions(inputs.bags))
    result = predict.result(inputs)
    display.cautions(result.cautions)
    scoring.score_tiles(result.evaluation, result.description)
    scoring.say_if_at_chance(result.evaluation, method)
    controls.draw(inputs, PANEL, hide_label=True)
    result, figures = _PANELS[inputs[PANEL]](inputs, result)
    take_home.offer(page, inputs, result, figures, download="Predictions")


def _members(inputs: Inputs, result: PredictResult) -> Drawn:
    display.notice(result.finding)
    spec = members_figure(result.tables["Members"], result.evaluation)
    display.chart(spec, "AutoMIL's members", height=330)
    display.notice(
        "These inner scores come from all the bags and served to weigh the members, so the best of them is "
        "optimistic. For the score above, each fold chose its weights without its own test bags.",
        "quiet",
    )
    display.table(result.tables["Members"], "members")
    return result, [spec]


def _scores(inputs: Inputs, result: PredictResult) -> Drawn:
    return result, [display.chart(result_figure(result.evaluation), "Scores", fill_below=370)]


def _feature_table(inputs: Inputs, result: PredictResult) -> Drawn:
    table = predictions.feature_table(inputs, result.model)
    numbers = f"{len(table.columns):,} {table.value}s"
    order = "one per medoid, both sorted by label" if table.column == "medoid" else "the bags sorted by label"
    fitting = "This table is fitted on all the bags; each fold has its own."
    display.notice(f"What the learner sees: each bag as {numbers}, {order}. {fitting}", "quiet")
    spec = table_heat_map(table.values, ("bag", table.bags), (table.column, table.columns), table.value)
    return result, [display.chart(spec, "Feature table", fill_below=370)]


def _error_map(inputs: Inputs, result: PredictResult) -> Drawn:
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


def _learners(inputs: Inputs, result: PredictResult) -> Drawn:
    controls.draw(inputs, RIVALS)
    result, verdict = predict.beside_other_learners(inputs, result)
    board = result.tables["Learners"]
    display.notice(verdict)
    spec = leaderboard_figure(board, result.evaluation)
    display.chart(spec, "Learners side by side", height=130 + 42 * len(board))
    display.table(board, "learners")
    return result, [spec]


def _why(inputs: Inputs, result: PredictResult) -> Drawn:
    with controls.row():
        controls.draw(inputs, WHY)
        result, why = predictions.why(inputs, result)
        st.text(why.sentence)
    return result, why_panel.show(why)


def _new_bags(inputs: Inputs, result: PredictResult) -> Drawn:
    new = new_bags.choose(inputs)
    if new is None:
        display.notice("The model above is fitted on all your labelled bags, then applied to the new ones.")
        return result, [result_figure(result.evaluation)]
    result, why = predictions.with_new_bags(inputs, result, new)
    display.carry(caution for caution in result.cautions if caution.kind == "check-up")  # shown with remedies
    display.cautions(result.cautions)
    display.table(result.tables["New bags"], "new-predictions", height=250)
    if not inputs.bags.quantities:
        has_decisions = hasattr(result.model, "decision_function")
        kind = "decision values, not probabilities" if has_decisions else "probabilities"
        display.notice(f"The scores are {kind}; the highest wins.", "quiet")
    with controls.row():
        controls.draw(inputs, NEW_BAG)
        st.text(why.sentence)
    return result, why_panel.show(why)


_PANELS: dict[str, Callable[[Inputs, PredictResult], Drawn]] = {
    "members": _members,
    "scores": _scores,
    "table": _feature_table,
    "errors": _error_map,
    "learners": _learners,
    "why": _why,
    "new": _new_bags,
}
