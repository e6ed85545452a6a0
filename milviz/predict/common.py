"""What the networks and the baselines share: the positive class and the features' spread."""

from typing import Any

import numpy as np

from milviz.bags import Array, Bags, require_bags
from milviz.cautions import Caution
from milviz.errors import InputError
from milviz.readers.labels import positive_class as spelt_positive

# Lengths are compared with a limit times this, so that rounding never decides between equal ones.
JUST_BELOW = 1 - 1e-6


def positive_class(bags: Bags, named: Any = None) -> Any:
    """The class that F1 and the curves are about, and that BP-MIP and MILES look for.

    It is the one `named`, else `bags.positive`, else the one whose spelling says so (1, "yes"), else the
    rarer, else the last. None unless there are two classes.

    Args:
        bags: the labelled bags.
        named: a class that overrules the rest.

    Example:
        >>> import milviz
        >>> bags = milviz.Bags.from_arrays([[[0]], [[1]], [[2]]], ["musk", "other", "other"])
        >>> milviz.positive_class(bags)
        'musk'
    """
    require_bags(bags)
    names = bags.classes.tolist()
    if named is not None and (np.ndim(named) or named not in names):
        raise InputError(f"positive must be one of the classes {names}; got {named!r}.")
    if len(names) != 2:
        return None
    for candidate in (named, bags.positive, spelt_positive(bags.classes)):
        if candidate in names:
            return candidate
    first, last = names
    return first if (bags.labels == first).sum() < (bags.labels == last).sum() else last


def positive_code(named: Any, bags: Bags, classes: Array, codes: Array) -> int | None:
    """Where the positive class is in `classes`; None with more than two, where each takes its turn."""
    positive = positive_class(bags.replace(labels=classes[codes], quantities=False), named)
    return None if positive is None else classes.tolist().index(positive)


def guess_cautions(named: Any, bags: Bags, classes: Array, codes: Array) -> list[Caution]:
    """A caution if the positive class is only the rarer one: nothing names it, and no spelling shows it."""
    if len(classes) != 2 or named is not None or spelt_positive(classes) is not None:
        return []
    is_marked = any(isinstance(note, Caution) and note.kind == "guessed positive" for note in bags.notes)
    if bags.positive in classes.tolist() and not is_marked:
        return []
    return [Caution("guessed positive", label=classes[positive_code(named, bags, classes, codes)])]


def instance_moments(bags: Bags) -> tuple[Array, Array]:
    """Each feature's mean and variance, with every bag counting the same. A constant one has variance 0."""
    means = np.array([bag.mean(axis=0, dtype=np.float64) for bag in bags])
    within = sum(bag.var(axis=0, dtype=np.float64) for bag in bags) / len(bags)
    varies = np.ptp(bags.instances, axis=0) > 0
    return means.mean(axis=0), np.where(varies, within + means.var(axis=0), 0.0)


def mean_squared_distance(bags: Bags) -> float:
    """Between two instances, each from a bag drawn at random; 1 where all instances are the same."""
    return float(2 * instance_moments(bags)[1].sum()) or 1.0
