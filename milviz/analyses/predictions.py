"""The BARTMIP page's closer looks: what the learner sees, why it predicted so, and new bags."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from milviz.analyses import common, layouts
from milviz.analyses.bartmip import WHY, BartmipResult
from milviz.analyses.catalogue import Dataset
from milviz.analyses.clustering import DISTANCE
from milviz.analyses.common import SCALING
from milviz.analyses.inputs import Inputs
from milviz.analyses.settings import as_text
from milviz.bags import Array, Bags
from milviz.embed import project_instances, projection_axes
from milviz.evaluation.explain import Explanation, explain
from milviz.evaluation.overlap import check_new_bags, seen_in_training
from milviz.evaluation.planning import plan
from milviz.evaluation.results import Evaluation
from milviz.evaluation.validation import fit_copy, predict_bags
from milviz.prepare.matching import match_features


@dataclass(frozen=True)
class FeatureTable:
    """Bags × medoids, both sorted by label."""

    values: Array
    bags: list[str]
    medoids: list[str]


def feature_table(inputs: Inputs, model: Any) -> FeatureTable:
    """What the learner sees when it is fitted on all the labelled bags."""
    bags = inputs.bags.subset(inputs.bags.labelled)
    fitted, labels = fit_copy(model, bags), np.asarray(bags.labels)
    names = [f"{name} (label {as_text(label)})" for name, label in zip(bags.ids, labels, strict=True)]
    medoids = [names[at] for at in fitted.medoid_indices_]
    if model.distance == "all":
        medoids = [
            f"{name}, {variant}" for name, variant in zip(medoids, fitted.medoid_distances_, strict=True)
        ]
    rows, columns = labels.argsort(kind="stable"), labels[fitted.medoid_indices_].argsort(kind="stable")
    values = fitted.training_features_[np.ix_(rows, columns)]
    return FeatureTable(values, [names[at] for at in rows], [medoids[at] for at in columns])


def scored_bags_map(inputs: Inputs, base: BartmipResult) -> tuple[Bags, Array]:
    """The bags that were scored, and their MDS coordinates; under all three distances, by the average one."""
    test = base.setup.protocol
    bags = match_features(test, inputs.bags) if isinstance(test, Bags) else inputs.bags
    return bags, layouts.mds(bags, inputs[SCALING], inputs.get(DISTANCE, "average"))


@dataclass(frozen=True)
class Why:
    """One held-out prediction, in a sentence and by its instances, which lie at `xy`."""

    sentence: str
    explanation: Explanation
    xy: Array
    axis_names: tuple[str, str]


def why(inputs: Inputs, base: BartmipResult) -> tuple[BartmipResult, Why]:
    """The result with the table "Medoids", and the explanation."""
    index = inputs[WHY]
    target, splits = plan(inputs.bags, base.setup.protocol)
    fold, on_repeats = _telling_fold(base.evaluation, index)
    training = inputs.bags.subset(splits[fold][0])
    fitted = fit_copy(base.model, training)
    found = explain(fitted, training, target, index)

    sentence = f"Predicted {as_text(found.predicted)}"
    if not training.quantities:
        sentence += f", with a score of {found.score:.3g} ({_score_meaning(fitted)})"
    has_twin = seen_in_training(training, target.subset([index]))[0]
    sentence += f", by a model that {'learned an identical bag' if has_twin else 'never saw this bag'}."
    if target.positions is not None and target.positions.shape[1] >= 2:
        xy, names = target.positions[target.rows(index), :2], ("position 1", "position 2")
    else:
        xy, names = project_instances(fitted.scaling_.apply(target[index])), projection_axes(target)

    if isinstance(base.setup.protocol, Bags):
        chosen, explained = "bags.labelled", "protocol"
    else:
        chosen, explained = f"protocol.splits(bags)[{fold}][0]", "bags"
    code = [
        f"training = bags.subset({chosen})",
        "model.fit(training)",
        f"print(milviz.explain(model, training, {explained}, {index}).medoids)",
    ]
    extended = replace(base, code=[*base.code, *code], tables=base.tables | {"Medoids": found.medoids})
    return extended, Why(sentence + on_repeats, found, xy, names)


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


def with_new_bags(inputs: Inputs, base: BartmipResult, new: Dataset) -> BartmipResult:
    """The result with the table "New bags", from a model that is fitted on all the labelled bags."""
    new = common.summarised(inputs, new)
    table = predict_bags(base.model, inputs.bags, new.bags)
    return replace(
        base,
        headline=f"{base.headline}; {len(table):,} bags of {new.title} predicted",
        code=[*base.code, *new.code("new"), "print(milviz.predict_bags(model, bags, new).to_string())"],
        cautions=[*base.cautions, *check_new_bags(inputs.bags, match_features(new.bags, inputs.bags))],
        tables=base.tables | {"New bags": table},
    )
