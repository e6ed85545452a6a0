"""Trace a BARTMIP prediction to its medoids, and along the distance's links to the bag's instances."""

from typing import Any

import numpy as np
import pandas as pd

from milviz.bags import Array, Bags
from milviz.base import class_scores
from milviz.distances.table import Distance, find_distance
from milviz.errors import InputError
from milviz.predict.bartmip import BARTMIP

MEDOIDS_TRACED = 20


def trace_medoids(
    model: Any, training: Bags, bag: Array, predicted: Any
) -> tuple[pd.DataFrame, Array | None]:
    """The medoids that mattered most, and their effects shared among the instances if links allow that.

    A medoid's effect is how far the predicted class's score (or the predicted quantity) falls when the
    distance to it is replaced by the training bags' mean. Each link that makes up the distance takes its
    part of that effect, by how much longer or shorter than the mean it is.
    """
    if len(training) != len(model.training_features_):
        raise InputError(
            f"The model was fitted on {len(model.training_features_)} bags, and training has "
            f"{len(training)}: give the very bags that it was fitted on."
        )
    features, typical = np.asarray(model.transform([bag]))[0], model.training_features_.mean(axis=0)
    effects = _effects(model, predicted, features, typical)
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
    instances, shares = model.scaling_.apply(bag), []
    for name, medoid, mean in zip(names, medoids, means, strict=True):
        distance = find_distance(model.distances_[name])
        share = _shares(distance, instances, model.scaling_.apply(training[medoid]), mean)
        if share is None:
            return table, None
        shares.append(share)
    table["main instance"] = np.argmax(shares, axis=1) + 1
    return table, (effects[:, None] * np.array(shares)).sum(axis=0)


def _effects(model: Any, predicted: Any, features: Array, typical: Array) -> Array:
    """How far the prediction's score falls when each feature in turn is made typical."""
    variations = np.tile(features, (len(features) + 1, 1))
    np.fill_diagonal(variations, typical)  # the last row stays as it is
    if isinstance(model, BARTMIP):
        scores = class_scores(model.estimator_, variations)[:, model.classes_.searchsorted(predicted)]
    else:
        scores = model.estimator_.predict(variations) * model.label_unit_ + model.label_mean_
    return scores[-1] - scores[:-1]


def _shares(distance: Distance, instances: Array, medoid: Array, mean: float) -> Array | None:
    """Each instance's share in how far a distance lies from its mean; None unless links add up to it."""
    if distance.links is None:
        return None
    working = distance.working(instances, medoid)
    if working.links is None:
        return None
    starts, lengths = working.links.in_a[working.counted], working.links.lengths[working.counted]
    weights = np.ones(len(lengths)) if working.weights is None else working.weights
    if not len(lengths) or not np.isclose(np.average(lengths, weights=weights), working.value, atol=0):
        return None
    excess = np.bincount(starts, weights * (lengths - mean), len(instances))
    return excess / excess.sum() if excess.sum() else np.zeros(len(instances))
