"""Why a model predicted what it did for one bag."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike, as_bags, names_features
from milviz.base import class_scores
from milviz.errors import InputError, require_estimator, require_number
from milviz.evaluation.left_out import left_out_effects, similar_groups
from milviz.evaluation.medoid_effects import trace_medoids
from milviz.evaluation.tuning import Tuned
from milviz.predict.automil.estimators import AutoMIL, AutoMILRegressor
from milviz.predict.bartmip import BARTMIP, BARTMIPRegressor
from milviz.predict.instances.model import InstanceModel
from milviz.predict.networks.attention import AttentionMIL
from milviz.predict.networks.bpmip import BPMIP
from milviz.prepare.matching import align_features
from milviz.prepare.scaling import fit_scaling
from milviz.runtime.cache import shared_work
from milviz.runtime.threads import single_threaded_blas

_BY_LINKS = "An instance's effect is its share in the medoids' effects, by its links to those medoids."
_BY_SCORE = "An instance's effect is how far the model's own score for it leans to the predicted class."
_BY_QUANTITY = "An instance's effect is how far the quantity that it stands for lies above the mean label."
_BY_ATTENTION = (
    "An instance's effect is its attention weight, which has no sign, "
    "times how far the instance speaks for the predicted class."
)
_LEFT_OUT = "An instance's effect is how far the {what} falls when it is left out of the bag."
_LEFT_OUT_IN_GROUPS = (
    "An instance's effect is its share of how far the {what} falls "
    "when its group of similar instances, one of {count}, is left out of the bag."
)
_NOTHING_LEFT = "The bag has only one distinct instance, so none can be left out to measure its effect."


@dataclass(frozen=True)
class Explanation:
    """One prediction, and what made it.

    Attributes:
        predicted, score: the class and the model's score for it, or the quantity twice.
        medoids: BARTMIP's medoids that mattered most, else None. The column "main instance" is there if the
            distance's links add up to it.
        instance_effects: one for each instance; positive is towards the predicted class, or a higher
            quantity. None if the only way to them is to leave out the bag's only distinct instance.
        rule: a sentence on what an instance's effect means for this model.
        members: the `contributions` of a model that weighs several methods, else None.
    """

    predicted: Any
    score: float
    medoids: pd.DataFrame | None
    instance_effects: Array | None
    rule: str
    members: pd.DataFrame | None = None


@dataclass(frozen=True)
class _Subject:
    """The bag to explain, with the training features, and what was predicted for it."""

    bag: Bags
    training: Bags
    by_name: bool
    predicted: Any


@dataclass(frozen=True)
class _Effects:
    values: Array | None = None
    rule: str = ""
    medoids: pd.DataFrame | None = None


@single_threaded_blas()
def explain(model: Any, training: BagsLike, bags: BagsLike, index: int) -> Explanation:
    """Explain the prediction for `bags[index]` by the effect of each of its instances.

    BARTMIP's effects follow the links to its medoids, and a method that scores instances gives its own.
    For any other, an effect is how far the score falls when the instance is left out; a bag of more than
    30 instances is left out in groups of similar ones.

    Args:
        model: any fitted classifier or regressor of bags.
        training: the bags that it was fitted on.
        bags: `Bags`, or a list of instances × features arrays.
        index: the position in `bags` of the one to explain.

    Example:
        >>> import milviz
        >>> training, new = milviz.make_toy("key-instance"), milviz.make_toy("key-instance", seed=99)
        >>> found = milviz.explain(milviz.MILES().fit(training), training, new, 1)
        >>> int(found.predicted), int(found.instance_effects.argmax())
        (1, 0)
    """
    given = (training, bags)
    training, bags = as_bags(training), as_bags(bags)
    by_name = all(map(names_features, given, (training, bags)))
    _require_explainable(model)
    require_number("index", index, Integral, -len(bags), len(bags) - 1)
    bag = align_features(bags.subset([index]), training.feature_names) if by_name else bags.subset([index])
    with shared_work():
        subject = _Subject(bag, training, by_name, model.predict(bag if by_name else list(bag))[0])
        score = float(_scores(model, subject, bag)[0])
        own = _own_effects(model, subject)
        effects = _left_out(model, subject) if own.values is None else own
        members = model.contributions(bag[0]) if hasattr(model, "contributions") else None
    return Explanation(subject.predicted, score, own.medoids, effects.values, effects.rule, members)


def _require_explainable(model: Any) -> None:
    require_estimator("model", model)
    if not is_classifier(model) and not is_regressor(model):
        raise InputError(f"explain takes a fitted classifier or regressor; got {type(model).__name__}.")
    check_is_fitted(model)


def _scores(model: Any, subject: _Subject, bags: Bags) -> Array:
    """Each bag's score for the class that was predicted, or its predicted quantity."""
    given = bags if subject.by_name else list(bags)  # a list is matched to the features by position
    if is_regressor(model):
        return model.predict(given)
    return class_scores(model, given)[:, _column(model, subject)]


def _column(model: Any, subject: _Subject) -> int:
    return list(model.classes_).index(subject.predicted)


def _own_effects(model: Any, subject: _Subject) -> _Effects:
    """What the method itself can tell of the instances, which may be nothing."""
    instances = subject.bag[0]
    if isinstance(model, Tuned):
        return _blended([_own_effects(member, subject) for member in model.estimators_])
    if isinstance(model, BARTMIP | BARTMIPRegressor):
        medoids, values = trace_medoids(model, subject.training, instances, subject.predicted)
        return _Effects(values, _BY_LINKS, medoids)
    if isinstance(model, AttentionMIL):
        return _Effects(_lead(model.instance_logits(instances), _column(model, subject)), _BY_ATTENTION)
    if not hasattr(model, "instance_scores"):  # AutoMIL has them only if it can locate
        return _Effects()
    if isinstance(model, AutoMILRegressor):
        return _Effects(model.instance_scores(instances) - model.label_mean_, _BY_QUANTITY)
    if isinstance(model, BPMIP | InstanceModel | AutoMIL):
        scores = model.instance_scores(instances)
        if scores.ndim == 1:
            scores = np.where(model.classes_ == model.positive_, scores[:, None], 1 - scores[:, None])
        return _Effects(_lead(scores, _column(model, subject)), _BY_SCORE)
    return _Effects()


def _lead(scores: Array, column: int) -> Array:
    """How far each instance's score for one class lies above the mean of its scores for all."""
    return scores[:, column] - scores.mean(axis=1)


def _blended(members: list[_Effects]) -> _Effects:
    """The mean of the members' effects, if each has them. No one table of medoids stands for several."""
    if len(members) == 1:
        return members[0]
    values = [member.values for member in members if member.values is not None]
    if len(values) < len(members):
        return _Effects()
    return _Effects(np.mean(values, axis=0), members[0].rule)


def _left_out(model: Any, subject: _Subject) -> _Effects:
    scaling = getattr(model, "scaling_", None) or fit_scaling(subject.training)
    group_of = similar_groups(scaling.apply(subject.bag[0]))
    count = group_of.max() + 1
    if count == 1:
        return _Effects(rule=_NOTHING_LEFT)
    values = left_out_effects(lambda bags: _scores(model, subject, bags), subject.bag, group_of)
    rule = _LEFT_OUT if count == len(group_of) else _LEFT_OUT_IN_GROUPS
    what = "predicted quantity" if is_regressor(model) else "predicted class's score"
    return _Effects(values, rule.format(what=what, count=count))
