"""The BARTMIP page's closer looks at a fitted model."""

from typing import Any

import numpy as np
import streamlit as st

import milviz
from milviz.analyses.scripts import Code, call, script, source
from milviz.bags import Bags
from milviz.embed import project_instances, projection_axes
from milviz.errors import InputError
from milviz.evaluation.overlap import check_new_bags, seen_in_training
from milviz.evaluation.results import Evaluation
from milviz.evaluation.validation import fit_copy, plan
from milviz.figures import style
from milviz.figures.data import instance_map, table_heat_map
from milviz.figures.maps import bag_map
from milviz.figures.scores import effects_figure
from milviz.figures.style import Spec
from milviz.ui import controls, datasets, display, gates, history, maps, settings
from milviz.ui.held import Source, read
from milviz.ui.scoring import Setup
from milviz.ui.view import View

_MOST_RINGS = 100


def feature_table(view: View, model: Any) -> Spec:
    bags = view.bags.subset(view.bags.labelled)
    fitted, labels = fit_copy(model, bags), np.asarray(bags.labels)
    rows, columns = labels.argsort(kind="stable"), labels[fitted.medoid_indices_].argsort(kind="stable")
    names = [
        f"{name} (label {settings.as_text(label)})" for name, label in zip(bags.ids, labels, strict=True)
    ]
    variants = [f", {variant}" * (model.distance == "all") for variant in fitted.medoid_distances_]
    medoids = [names[fitted.medoid_indices_[at]] + variants[at] for at in columns]
    display.notice(
        f"What the learner sees: each bag as {len(columns)} distances, one per medoid, both sorted by label. "
        "This table is fitted on all the bags; each fold has its own.",
        "quiet",
    )
    table = fitted.training_features_[np.ix_(rows, columns)]
    spec = table_heat_map(table, ("bag", [names[at] for at in rows]), ("medoid", medoids), "distance")
    return display.chart(spec, "Feature table", fill_below=370)


def error_map(view: View, setup: Setup, result: Evaluation) -> Spec:
    if isinstance(setup.protocol, Bags):
        view = view.on(milviz.match_features(setup.protocol, view.bags))
    errors, xy = result.errors(), maps.mds(view)
    if result.task == "regression":
        spec = bag_map(view.bags, xy, "MDS", style.shaded(errors, "absolute error"))
    else:
        wrong = np.flatnonzero(errors > 0)
        if len(wrong) <= _MOST_RINGS:
            name = "predicted wrongly" if result.repeats == 1 else "predicted wrongly in some repeat"
            spec = bag_map(view.bags, xy, "MDS", ringed={f"{name} ({len(wrong)})": wrong})
        else:
            shades = style.shaded(
                errors, "share predicted wrongly", colorscale=[[0, "#B9C2CE"], [1, style.RED]]
            )
            spec = bag_map(view.bags, xy, "MDS", shades)

    def explain(points: list[dict[str, Any]]) -> None:
        for bag in display.picked_numbers(points):
            if bag in result.tested:
                settings.put(why=bag, show="why")

    display.notice("Click a bag to see why it got its prediction.", "quiet")
    return display.chart(spec, "Errors on the map", fill_below=370, on_pick=explain)


def _score_meaning(model: Any) -> str:
    if not hasattr(model, "decision_function"):
        return "a probability"
    return "0 is undecided" if len(model.classes_) == 2 else "the highest of the classes' scores"


def _telling_fold(result: Evaluation, index: int) -> tuple[int, str]:
    """A fold that tested this bag, a mistaken one if there is any, and a sentence on the other repeats."""
    own = np.flatnonzero(result.tested == index)
    if len(own) == 1:
        return int(result.fold_of[own[0]]), ""
    if result.task == "regression":
        return int(result.fold_of[own[0]]), f" This is the first of {len(own)} repeats."
    wrong = result.predicted[own] != result.truth[own]
    return int(result.fold_of[own[wrong.argmax()]]), f" Wrong in {wrong.sum()} of {len(own)} repeats."


def why(view: View, setup: Setup, model: Any, result: Evaluation) -> tuple[list[Spec], Any, list[str]]:
    """Explain one held-out prediction; returns the figures, the medoids' table and the lines of a script."""
    target, splits = plan(view.bags, setup.protocol)
    tested = np.unique(result.tested)
    with controls.row():
        index = controls.bag(
            "why", "Bag", target, int(tested[target.sizes[tested].clip(max=10).argmax()]), tested, width=220
        )
        fold, repeats = _telling_fold(result, index)
        training = view.bags.subset(splits[fold][0])
        fitted = fit_copy(model, training)
        found = milviz.explain(fitted, training, target, index)
        score = (
            ""
            if result.task == "regression"
            else f", with a score of {found.score:.3g} ({_score_meaning(fitted)})"
        )
        seen = seen_in_training(training, target.subset([index]))[0]
        by = "that learned an identical bag" if seen else "that never saw this bag"
        st.text(f"Predicted {settings.as_text(found.predicted)}{score}, by a model {by}.{repeats}")
    if target.positions is not None and target.positions.shape[1] >= 2:
        xy, names = target.positions[target.rows(index), :2], ("position 1", "position 2")
    else:
        instances = fitted.scaling_.apply(target[index])
        xy, names = project_instances(instances), projection_axes(target)
    reach = float(np.abs(found.instance_effects).max()) or 1
    look = dict(
        colorscale=style.DIVERGING, cmin=-reach, cmax=reach, colorbar=style.colour_bar("instance's effect")
    )
    left, right = st.columns(2)
    with left:
        medoids = display.chart(effects_figure(found.medoids), "Medoids that mattered", height=320)
    with right:
        spec = instance_map(xy, names, look, values=found.instance_effects)
        instances_figure = display.chart(spec, "Instances that mattered", height=320)
    display.notice(
        "An effect is how much the score would fall were that medoid at its usual distance.", "quiet"
    )
    display.table(found.medoids, "medoid-effects", height=220)
    separate = isinstance(setup.protocol, Bags)
    code = [
        f"training = bags.subset({'bags.labelled' if separate else f'protocol.splits(bags)[{fold}][0]'})",
        "model.fit(training)",
        f"print(milviz.explain(model, training, {'protocol' if separate else 'bags'}, {index}).medoids)",
    ]
    return [medoids, instances_figure], found.medoids, code


def predict_new(view: View, model: Any) -> None:
    left, right = st.columns([3, 2], vertical_alignment="center")
    hint = "Any format that the Data page reads; no labels are needed. Features are matched by name."
    uploads = left.file_uploader("New bags", accept_multiple_files=True, key="new-bags", help=hint)
    with right:
        hint = "For a file whose roles need setting: open it on the Data page first."
        key = controls.choice("new", "Or a dataset that is open", {"": "–"} | datasets.titles(), help=hint)
    other = datasets.find(key) if key else None
    if uploads:
        files = tuple((upload.name, upload.getvalue()) for upload in uploads)
        held = read(Source(files), {})
        if held.reading and (question := held.reading.question):
            raise InputError(
                f"{question.text} Open the file on the Data page to answer, then choose it here."
            )
        assert held.bags is not None
        other = datasets.Dataset(held.key, held.name, "", held.bags, held.code)
        if held.bags.notes:
            display.notice(" ".join(held.bags.notes), "quiet")
    if other is None:
        display.notice("The model above is fitted on all your labelled bags, then applied to the new ones.")
        return
    other = gates.summarised(other)
    table = milviz.predict_bags(model, view.bags, other.bags)
    display.cautions(check_new_bags(view.bags, milviz.match_features(other.bags, view.bags)))
    display.table(table, "predictions", height=300)
    if not view.bags.quantities:
        kind = (
            "decision values, not probabilities" if hasattr(model, "decision_function") else "probabilities"
        )
        display.notice(f"The scores are {kind}; the highest wins.", "quiet")
    last = call("milviz.predict_bags", Code("model"), Code("bags"), Code("new"))
    lines = (
        *view.dataset.code,
        *datasets.renamed(other.code, "new"),
        f"model = {source(model)}",
        f"print({last}.to_string())",
    )
    history.copy_as_python(script(*lines))
