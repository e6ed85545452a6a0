"""What the networks and the baselines share: class weights, the positive class, the features' spread."""

from typing import Any

import numpy as np

from milviz.bags import Array, Bags
from milviz.errors import InputError
from milviz.readers.labels import positive_class as spelt_positive


def balanced_weights(codes: Array) -> Array:
    """A weight per bag, 1 on average, under which every class counts the same."""
    sizes = np.bincount(codes)
    return len(codes) / len(sizes) / sizes[codes]


def positive_class(bags: Bags, named: Any = None) -> Any:
    """The class that F1 and the curves are about, and that BP-MIP and MILES look for.

    It is the one `named`, else `bags.positive`, else the one whose spelling says so (1, "yes"), else the
    rarer, else the last. None unless there are two classes.
    """
    names = bags.classes.tolist()
    if named is not None and named not in names:
        raise InputError(f"positive must be one of the classes {names}; got {named!r}.")
    if len(names) != 2:
        return None
    rarer = min(names[::-1], key=lambda name: (bags.labels == name).sum())
    return next(name for name in (named, bags.positive, spelt_positive(bags.classes), rarer) if name in names)


def positive_code(named: Any, bags: Bags, classes: Array, codes: Array) -> int | None:
    """Where the positive class is in `classes`; None with more than two, where each takes its turn."""
    positive = positive_class(bags.replace(labels=classes[codes], quantities=False), named)
    return None if positive is None else classes.tolist().index(positive)


def instance_moments(bags: Bags) -> tuple[Array, Array]:
    """Each feature's mean and variance, with every bag counting the same. A constant one has variance 0."""
    means = np.array([bag.mean(axis=0, dtype=np.float64) for bag in bags])
    within = sum(bag.var(axis=0, dtype=np.float64) for bag in bags) / len(bags)
    return means.mean(axis=0), (within + means.var(axis=0)) * (np.ptp(bags.instances, axis=0) > 0)


def mean_squared_distance(bags: Bags) -> float:
    """Between two instances, each from a bag drawn at random; 1 where all instances are the same."""
    return float(2 * instance_moments(bags)[1].sum()) or 1.0
