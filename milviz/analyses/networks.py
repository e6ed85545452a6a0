"""The Networks page: one network learns on three quarters of the bags."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from milviz.analyses import methods
from milviz.analyses.common import BAG, DATASET, SCALING, SEED, bag_choice
from milviz.analyses.inputs import Inputs
from milviz.analyses.result import Result
from milviz.analyses.scripts import source
from milviz.analyses.settings import Choice, Setting
from milviz.bags import Array, Bags
from milviz.errors import InputError
from milviz.evaluation.explain import explain
from milviz.evaluation.protocols import Protocol
from milviz.evaluation.results import Evaluation
from milviz.evaluation.validation import evaluate_fitted
from milviz.predict.common import positive_class
from milviz.predict.methods import METHODS
from milviz.runtime.cache import shared_with_labels

_FOLDS = 4
# Bags of up to this many instances make a telling picture: of scored instances, and of a graph's stages.
_SCORED_SIZE, _GRAPH_SIZE = 12, 200
_NETWORKS = {name: method for name, method in METHODS.items() if method.is_network}


def has_stages(inputs: Inputs) -> bool:
    """Whether the network shows a bag as the stages of a graph, and not as scored instances."""
    return hasattr(methods.prototype(inputs[NETWORK]), "stages")


def _bags_to_look_into(inputs: Inputs) -> Choice:
    bags = inputs.bags
    if has_stages(inputs):
        return bag_choice(bags, int(bags.sizes.clip(max=_GRAPH_SIZE).argmax()))
    sizes, positive = bags.sizes.clip(max=_SCORED_SIZE), positive_class(bags)
    if positive is not None:  # a top instance means most in a positive bag
        sizes = np.where(bags.labels == positive, sizes, 0)
    return bag_choice(bags, int(sizes.argmax()))


NETWORK = Setting(
    "network",
    "Network",
    Choice({name: method.title for name, method in _NETWORKS.items()}, "bpmip"),
    methods.summaries(_NETWORKS),
    width=215,
)
INSIDE = replace(BAG, label="Look inside bag", kind=_bags_to_look_into, width=215)


def settings() -> list[Setting]:
    return [*DATASET, SCALING, SEED, NETWORK, *methods.settings_of_all(_NETWORKS, NETWORK), INSIDE]


def distances(inputs: Inputs) -> list[str]:
    return []


@dataclass(frozen=True)
class NetworksResult(Result):
    model: Any
    training: Array
    held_out: Array
    evaluation: Evaluation


@shared_with_labels
def _trained(model: Any, bags: Bags, protocol: Protocol) -> tuple[Any, Array, Array, Evaluation]:
    training, held_out = protocol.splits(bags)[0]
    fitted = clone(model).fit(bags.subset(training), watch=bags.subset(held_out))
    return fitted, training, held_out, evaluate_fitted(fitted, bags, (training, held_out))


def require_classes(inputs: Inputs) -> None:
    if inputs.bags.quantities:
        raise InputError("These networks predict classes, and these labels are quantities. Try BARTMIP.")


def result(inputs: Inputs) -> NetworksResult:
    require_classes(inputs)
    bags, network = inputs.bags, inputs[NETWORK]
    chosen = {name: inputs[setting] for name, setting in methods.parameter_settings(network).items()}
    model = METHODS[network].make(inputs[SCALING], inputs[SEED]).set_params(**chosen)
    if bags.positive is None and "positive" in model.get_params():  # or the training bags alone would decide
        model.set_params(positive=positive_class(bags))
    protocol = Protocol(_FOLDS, seed=inputs[SEED])
    fitted, training, held_out, evaluation = _trained(model, bags, protocol)
    return NetworksResult(
        fitted,
        training,
        held_out,
        evaluation,
        headline=f"{METHODS[network].title}: held-out {evaluation.headline}",
        code=[
            f"split = {source(protocol)}.splits(bags)[0]",
            f"model = {source(model)}",
            "print(milviz.evaluate_split(model, bags, split))",
        ],
        cautions=evaluation.cautions,
    )


def look_inside(inputs: Inputs, trained: NetworksResult) -> tuple[str, Any]:
    """A sentence on the chosen bag's prediction, and its stages or its instances' scores."""
    bags, index, model = inputs.bags, inputs[INSIDE], trained.model
    chances = model.predict_proba(bags.subset([index]))[0]
    sides = {"a training": trained.training, "a held-out": trained.held_out}
    side = next((name for name, members in sides.items() if index in members), "an unlabelled")
    sentence = (
        f"Predicted {model.classes_[chances.argmax()]}, whose score is {chances.max():.2f}; {side} bag."
    )
    if has_stages(inputs):
        return sentence, model.stages(bags, index)
    if not hasattr(model, "instance_scores"):
        effects = explain(model, bags.subset(trained.training), bags, index).instance_effects
        return sentence, np.zeros(bags.sizes[index]) if effects is None else effects
    scores = model.instance_scores(bags[index])
    return sentence, scores if scores.ndim == 1 else scores[:, chances.argmax()]
