"""The Predict page's closer looks: what the learner sees, why it predicted so, and new bags."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from milviz.analyses import common, layouts, methods, predict
from milviz.analyses.catalogue import Dataset
from milviz.analyses.clustering import DISTANCE
from milviz.analyses.common import SCALING
from milviz.analyses.inputs import Inputs
from milviz.analyses.predict import NEW_BAG, WHY, PredictResult
from milviz.analyses.scripts import printing_cautions
from milviz.analyses.settings import as_text
from milviz.bags import Array, Bags
from milviz.evaluation.explain import Explanation, explain
from milviz.evaluation.overlap import check_new_bags, seen_in_training
from milviz.evaluation.planning import plan
from milviz.evaluation.results import Evaluation
from milviz.evaluation.validation import predict_bags
from milviz.prepare.concerns import data_cautions
from milviz.prepare.matching import match_features
from milviz.runtime.cache import shared_with_labels


@dataclass(frozen=True)
class FeatureTable:
    """Bags, sorted by label, × the columns that a method makes. `column` says what one is."""

    values: Array
    bags: list[str]
    columns: list[str]
    column: str
    value: str


def feature_table(inputs: Inputs, model: Any) -> FeatureTable:
    """What the learner sees when it is fitted on all the labelled bags."""
    bags = predict.labelled_bags(inputs)
    fitted, labels = predict.fitted(model, bags), np.asarray(bags.labels)
    rows = labels.argsort(kind="stable")
    names = [f"{name} (label {as_text(label)})" for name, label in zip(bags.ids, labels, strict=True)]
    listed = [names[at] for at in rows]
    if methods.chosen(inputs) != methods.BARTMIP:
        columns = list(fitted.get_feature_names_out())
        return FeatureTable(np.asarray(fitted.transform(bags))[rows], listed, columns, "column", "value")
    medoids = [names[at] for at in fitted.medoid_indices_]
    if model.distance == "all":
        variants = fitted.medoid_distances_
        medoids = [f"{name}, {variant}" for name, variant in zip(medoids, variants, strict=True)]
    order = labels[fitted.medoid_indices_].argsort(kind="stable")
    values = fitted.training_features_[np.ix_(rows, order)]
    return FeatureTable(values, listed, [medoids[at] for at in order], "medoid", "distance")


def scored_bags_map(inputs: Inputs, base: PredictResult) -> tuple[Bags, Array]:
    """The bags that were scored, on an MDS map of the method's distance or else of the average one."""
    test = base.setup.protocol
    bags = match_features(test, inputs.bags) if isinstance(test, Bags) else inputs.bags
    return bags, layouts.mds(bags, inputs[SCALING], inputs.get(DISTANCE, "average"))


@dataclass(frozen=True)
class Why:
    """One prediction, in a sentence and in parts. `bag` holds that bag alone, and `scaled` its instances."""

    sentence: str
    explanation: Explanation
    bag: Bags
    scaled: Array
    is_quantity: bool


@shared_with_labels
def _why(model: Any, training: Bags, bags: Bags, index: int) -> Why:
    fitted, bag = predict.fitted(model, training), bags.subset([index])
    found = explain(fitted, training, bags, index)
    sentence = f"Predicted {as_text(found.predicted)}"
    if not training.quantities:
        sentence += f", with a score of {found.score:.3g} ({score_meaning(fitted)})"
    has_twin = seen_in_training(training, bag)[0]
    sentence += f", by a model that {'learned an identical bag' if has_twin else 'never saw this bag'}."
    scaling = getattr(fitted, "scaling_", None)
    scaled = scaling.apply(bag.instances) if scaling else bag.instances
    return Why(sentence, found, bag, scaled, training.quantities)


def _with_explanation(base: PredictResult, why: Why, training: str, bags: str, index: int) -> PredictResult:
    """`training` and `bags` are those bags in a script."""
    code = [
        f"training = {training}",
        f"why = milviz.explain(model.fit(training), training, {bags}, {index})",
        "print('predicted', why.predicted, why.rule, why.instance_effects, sep='\\n')",
    ]
    tables = dict(base.tables)
    if why.explanation.medoids is not None:
        tables["Medoids"] = why.explanation.medoids
        code.append("print(why.medoids)")
    return replace(base, code=[*base.code, *code], tables=tables)


def why(inputs: Inputs, base: PredictResult) -> tuple[PredictResult, Why]:
    """Explain a held-out prediction, by the model of a fold that tested the bag."""
    index = inputs[WHY]
    target, splits = plan(inputs.bags, base.setup.protocol)
    fold, on_repeats = _telling_fold(base.evaluation, index)
    found = _why(base.model, inputs.bags.subset(splits[fold][0]), target, index)
    if isinstance(base.setup.protocol, Bags):
        in_script = ("bags.subset(bags.labelled)", "protocol")
    else:
        in_script = (f"bags.subset(protocol.splits(bags)[{fold}][0])", "bags")
    extended = _with_explanation(base, found, *in_script, index)
    return extended, replace(found, sentence=found.sentence + on_repeats)


def score_meaning(model: Any) -> str:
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


_predicted = shared_with_labels(predict_bags)


def without_labels(new: Bags) -> Bags:
    """New bags as their check-up sees them: any labels that they have play no part."""
    return new.replace(labels=None, positive=None, quantities=False)


def with_new_bags(inputs: Inputs, base: PredictResult, new: Dataset) -> tuple[PredictResult, Why]:
    """The result with the table "New bags", and one of them explained. The model learns all labelled bags."""
    new = common.summarised(inputs, new)
    table, matched = _predicted(base.model, inputs.bags, new.bags), match_features(new.bags, inputs.bags)
    cautions = [*data_cautions(without_labels(new.bags)), *check_new_bags(inputs.bags, matched)]
    predicted = replace(
        base,
        headline=f"{base.headline.removesuffix('.')}; {len(table):,} bags of {new.title} predicted",
        code=[
            *base.code,
            *new.code("new"),
            "print(milviz.predict_bags(model, bags, new).to_string())",
            printing_cautions("milviz.data_cautions(new.replace(labels=None))"),
        ],
        cautions=list(dict.fromkeys([*base.cautions, *cautions])),
        tables=base.tables | {"New bags": table},
    )
    found = _why(base.model, predict.labelled_bags(inputs), matched, inputs[NEW_BAG])
    return _with_explanation(predicted, found, "bags.subset(bags.labelled)", "new", inputs[NEW_BAG]), found
