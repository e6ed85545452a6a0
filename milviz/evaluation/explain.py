"""Why BARTMIP predicted what it did for one bag."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from milviz.bags import Array, Bags
from milviz.base import class_scores
from milviz.distances.hausdorff import nearest_links
from milviz.prepare.matching import align_features

MEDOIDS_TRACED = 20


@dataclass(frozen=True)
class Explanation:
    """The medoids that mattered most, and their effects shared among the bag's instances."""

    predicted: Any
    score: float
    medoids: pd.DataFrame
    instance_effects: Array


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
    instance_effects, drivers = np.zeros(len(instances)), []
    for medoid, variant, effect, mean in zip(medoids, variants, effects[traced], means, strict=True):
        links = nearest_links(instances, model.scaling_.apply(training[medoid]))
        counted = links.counted(variant)
        excess = np.bincount(links.in_a[counted], links.lengths[counted] - mean, len(instances))
        shares = excess / (excess.sum() or np.inf)
        instance_effects += effect * shares
        drivers.append(shares.argmax() + 1)
    table = {
        "medoid": training.ids[medoids],
        "label": np.asarray(training.labels)[medoids],
        "variant": variants,
    }
    table |= {
        "distance": distances,
        "mean distance": means,
        "effect": effects[traced],
        "main instance": drivers,
    }
    return Explanation(predicted, float(scores[-1]), pd.DataFrame(table), instance_effects)
