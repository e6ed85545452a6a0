"""What the networks and the baselines share: class weights and the spread of the features."""

from typing import Any

import numpy as np

from milviz.bags import Array, Bags
from milviz.errors import InputError


def balanced_weights(codes: Array) -> Array:
    """A weight per bag, 1 on average, under which every class counts the same."""
    sizes = np.bincount(codes)
    return len(codes) / len(sizes) / sizes[codes]


def positive_code(positive: Any, bags: Bags, classes: Array) -> int | None:
    """Where the positive class is in `classes`: the one named, else the bags' own, else the last.

    None with more than two classes, where each takes its turn as the positive one.
    """
    names = classes.tolist()
    if positive is not None and positive not in names:
        raise InputError(f"positive must be one of the classes {names}; got {positive!r}.")
    if len(names) > 2:
        return None
    return next(names.index(name) for name in (positive, bags.positive, names[-1]) if name in names)


def instance_moments(bags: Bags) -> tuple[Array, Array]:
    """Each feature's mean and variance, with every bag counting the same. A constant one has variance 0."""
    means = np.array([bag.mean(axis=0, dtype=np.float64) for bag in bags])
    within = sum(bag.var(axis=0, dtype=np.float64) for bag in bags) / len(bags)
    return means.mean(axis=0), (within + means.var(axis=0)) * (np.ptp(bags.instances, axis=0) > 0)


def mean_squared_distance(bags: Bags) -> float:
    """Between two instances, each from a bag drawn at random; 1 where all instances are the same."""
    return float(2 * instance_moments(bags)[1].sum()) or 1.0
