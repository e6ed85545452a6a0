"""Why BARTMIP predicted what it did for one bag."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from milviz.bags import Array, Bags
from milviz.base import class_scores
from milviz.distances.table import find_distance
from milviz.prepare.matching import align_features

MEDOIDS_TRACED = 20


@dataclass(frozen=True)
class Explanation:
    """The medoids that mattered most, and their effects shared among the bag's instances."""

    predicted: Any
    score: float
    medoids: pd.DataFrame
    instance_effects: Array | None  # None if the distance is not made of links between instances


def explain(model: Any, training: Bags, bags: Bags, index: int) -> Explanation:
    """Explain the prediction for `bags[index]` by a BARTMIP model that was fitted on `training`.

    A medoid's effect is how far the predicted class's score (or the predicted quantity) falls when the
    distance to it is replaced by the training bags' mean. Each nearest-instance link that makes up the
    distance takes its part of that effect, by how much longer or shorter than the mean it is.
    """
    bag = align_features(bags.subset([index]), training.feature_names)
    features, typical = model.transform(bag)[0], model.training_features_.mean(axis=0)
    predicted = model.predict(bag)[0]
    variations = np.tile(features, (len(features) + 1, 1))
    np.fill_diagonal(variations, typical)
    if hasattr(model, "classes_"):
        scores = class_scores(model.estimator_, variations)[:, model.classes_.searchsorted(predicted)]
    else:
        scores = model.estimator_.predict(variations) * model.label_unit_ + model.label_mean_
    effects = scores[-1] - scores[:-1]
    traced = np.argsort(-np.abs(effects), kind="stable")[:MEDOIDS_TRACED]
    medoids, variants = model.medoid_indices_[traced], model.medoid_distances_[traced]
    units = np.array([model.units_[variant] for variant in variants])
    distances, means = features[traced] * units, typical[traced] * units

    instances = model.scaling_.apply(bag.instances)
    instance_effects = np.zeros(len(instances))
    drivers: list[Any] = []
    for medoid, variant, effect, mean in zip(medoids, variants, effects[traced], means, strict=True):
        distance = find_distance(model.distances_[variant])
        working = distance.working(instances, model.scaling_.apply(training[medoid]))
        links, counted = working.links, working.counted
        if links is None:
            drivers.append(None)
            continue
        excess = np.bincount(links.in_a[counted], links.lengths[counted] - mean, len(instances))
        shares = excess / (excess.sum() or np.inf)
        instance_effects += effect * shares
        drivers.append(shares.argmax() + 1)
    table = pd.DataFrame(
        {
            "medoid": training.ids[medoids],
            "label": np.asarray(training.labels)[medoids],
            "variant": variants,
            "distance": distances,
            "mean distance": means,
            "effect": effects[traced],
        }
    )
    if None in drivers:
        return Explanation(predicted, float(scores[-1]), table, None)
    table["main instance"] = drivers
    return Explanation(predicted, float(scores[-1]), table, instance_effects)
