"""Why BARTMIP predicted what it did for one bag."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike, as_bags
from milviz.base import class_scores
from milviz.distances.table import Distance, find_distance
from milviz.errors import InputError, require_number
from milviz.predict.bartmip import BARTMIP, BARTMIPRegressor
from milviz.prepare.matching import align_features
from milviz.runtime.threads import single_threaded_blas

MEDOIDS_TRACED = 20


@dataclass(frozen=True)
class Explanation:
    """The medoids that mattered most, and their effects shared among the bag's instances.

    If the distance is not made of links between instances, nothing can be shared among them:
    `instance_effects` is then None, and `medoids` has no column "main instance".
    """

    predicted: Any
    score: float
    medoids: pd.DataFrame
    instance_effects: Array | None


@single_threaded_blas()
def explain(model: Any, training: BagsLike, bags: BagsLike, index: int) -> Explanation:
    """Explain the prediction for `bags[index]`.

    A medoid's effect is how far the predicted class's score (or the predicted quantity) falls when the
    distance to it is replaced by the training bags' mean. Each nearest-instance link that makes up the
    distance takes its part of that effect, by how much longer or shorter than the mean it is.

    Args:
        model: a fitted `BARTMIP` or `BARTMIPRegressor`.
        training: the bags that it was fitted on.
        bags: `Bags`, or a list of instances × features arrays.
        index: the position in `bags` of the one to explain.

    Example:
        >>> import milviz
        >>> training, new = milviz.make_toy("key-instance"), milviz.make_toy("key-instance", seed=99)
        >>> found = milviz.explain(milviz.BARTMIP().fit(training), training, new, 1)
        >>> int(found.predicted), int(found.instance_effects.argmax())
        (1, 0)
    """
    have_names = isinstance(training, Bags) and isinstance(bags, Bags)
    training, bags = as_bags(training), as_bags(bags)
    _require_explainable(model, training)
    require_number("index", index, Integral, -len(bags), len(bags) - 1)
    bag = align_features(bags.subset([index]), training.feature_names)[0] if have_names else bags[index]

    features, typical = np.asarray(model.transform([bag]))[0], model.training_features_.mean(axis=0)
    predicted = model.predict([bag])[0]
    score, effects = _effects(model, predicted, features, typical)
    traced = np.argsort(-np.abs(effects), kind="stable")[:MEDOIDS_TRACED]
    medoids, names, effects = model.medoid_indices_[traced], model.medoid_distances_[traced], effects[traced]
    units = np.array([model.units_[name] for name in names])
    means = typical[traced] * units
    table = pd.DataFrame(
        {
            "medoid": training.ids[medoids],
            "label": None if training.labels is None else training.labels[medoids],
            "variant": names,
            "distance": features[traced] * units,
            "mean distance": means,
            "effect": effects,
        }
    )
    distances = [find_distance(model.distances_[name]) for name in names]
    if any(distance.links is None for distance in distances):
        return Explanation(predicted, score, table, None)
    instances = model.scaling_.apply(bag)
    shares = np.array(
        [
            _shares(distance, instances, model.scaling_.apply(training[medoid]), mean)
            for distance, medoid, mean in zip(distances, medoids, means, strict=True)
        ]
    )
    table["main instance"] = shares.argmax(axis=1) + 1
    return Explanation(predicted, score, table, (effects[:, None] * shares).sum(axis=0))


def _require_explainable(model: Any, training: Bags) -> None:
    if not isinstance(model, BARTMIP | BARTMIPRegressor):
        raise InputError(f"explain takes a fitted BARTMIP or BARTMIPRegressor; got {type(model).__name__}.")
    check_is_fitted(model)
    if len(training) != len(model.training_features_):
        raise InputError(
            f"The model was fitted on {len(model.training_features_)} bags, and training has "
            f"{len(training)}: give the very bags that it was fitted on."
        )


def _effects(model: Any, predicted: Any, features: Array, typical: Array) -> tuple[float, Array]:
    """The prediction's score, and how far it falls when each feature in turn is made typical."""
    variations = np.tile(features, (len(features) + 1, 1))
    np.fill_diagonal(variations, typical)  # the last row stays as it is
    if isinstance(model, BARTMIP):
        scores = class_scores(model.estimator_, variations)[:, model.classes_.searchsorted(predicted)]
    else:
        scores = model.estimator_.predict(variations) * model.label_unit_ + model.label_mean_
    return float(scores[-1]), scores[-1] - scores[:-1]


def _shares(distance: Distance, instances: Array, medoid: Array, mean: float) -> Array:
    """Each instance's share in how far the distance to a medoid lies from its mean."""
    working = distance.working(instances, medoid)
    assert working.links
    starts, lengths = working.links.in_a[working.counted], working.links.lengths[working.counted]
    excess = np.bincount(starts, lengths - mean, len(instances))
    return excess / excess.sum() if excess.sum() else np.zeros(len(instances))
