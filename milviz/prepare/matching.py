"""Line up new bags with the training bags' features, and notice when they cannot be compared."""

from collections.abc import Sequence

import numpy as np

from milviz.bags import Bags, BagsLike, as_bags, frozen, require_finite
from milviz.errors import InputError

# The share of features that may be on another scale before the whole file is taken to be.
_FOREIGN_SHARE = 0.25
_EXAMPLES = 3
_OUTSIDE_SHARE = 0.5  # of a feature's values, for the feature to be on another scale
_HUDDLED_DEVIATIONS = 0.25  # the new values' range, in training deviations
_FEWEST_BAGS, _FEWEST_INSTANCES = 5, 20  # fewer may huddle by chance


def align_features(bags: Bags, names: Sequence[str]) -> Bags:
    """The same bags with exactly these columns, matched by name or else by original index."""
    if bags.feature_names == tuple(names):
        return bags
    where = {name.casefold(): column for column, name in enumerate(bags.feature_names)}
    where |= {name: column for column, name in enumerate(bags.feature_names)}
    columns = np.array([where.get(name, where.get(name.casefold(), -1)) for name in names])
    wants_numbers = all(name.isdigit() for name in names)
    has_numbers = all(name.isdigit() for name in bags.feature_names)
    if wants_numbers != has_numbers and bags.n_features == len(names):
        columns = np.arange(len(names))  # one side has no names, so the order is all there is
    elif has_numbers and bags.sparse and not wants_numbers:
        columns = np.array([where.get(str(index + 1), -1) for index in range(len(names))])
    absent = [name for name, column in zip(names, columns, strict=True) if column < 0]
    if absent and (not bags.sparse or len(absent) == len(names)):
        raise InputError(
            f"The new bags lack {len(absent)} of the {len(names)} training features, "
            f"such as {', '.join(absent[:_EXAMPLES])}."
        )
    instances = bags.instances[:, columns]
    instances[:, columns < 0] = 0
    return bags.replace(instances=frozen(instances), feature_names=tuple(names))


def match_features(new: BagsLike, training: BagsLike) -> Bags:
    """`new` with the training features, in their order. Refuses bags that are on another scale.

    Args:
        new: the bags to be predicted, as `Bags` or a list of arrays. Any further features are dropped.
        training: the bags that the model was fitted on.

    Example:
        >>> import milviz
        >>> training = milviz.Bags.from_arrays([[[0, 10]], [[1, 20]]], feature_names=("a", "b"))
        >>> new = milviz.Bags.from_arrays([[[15, 7, 0.5]]], feature_names=("b", "extra", "a"))
        >>> milviz.match_features(new, training)[0].tolist()
        [[0.5, 15.0]]
    """
    training = as_bags(training)
    new = align_features(as_bags(new), training.feature_names)
    require_finite(new)
    low, high = training.instances.min(axis=0), training.instances.max(axis=0)
    varies = high > low
    width, values = (high - low)[varies], new.instances[:, varies]
    outside = ((values < low[varies] - width) | (values > high[varies] + width)).mean(axis=0) > _OUTSIDE_SHARE
    # The other way round, z-scores against raw values, the new values huddle inside the training range.
    spread = np.ptp(values, axis=0)
    huddled = (spread > 0) & (spread < _HUDDLED_DEVIATIONS * training.instances.std(axis=0)[varies])
    can_tell = len(new) >= _FEWEST_BAGS and len(values) >= _FEWEST_INSTANCES
    foreign = outside | huddled if can_tell else outside
    if foreign.sum() > _FOREIGN_SHARE * len(foreign):
        column = np.flatnonzero(varies)[foreign.argmax()]
        found = new.instances[:, column]
        raise InputError(
            f"The new bags are on another scale in {foreign.sum()} of {len(foreign)} features: "
            f"{training.feature_names[column]} runs from {found.min():.3g} to {found.max():.3g}, but from "
            f"{low[column]:.3g} to {high[column]:.3g} in training. Was one file z-scored and the other not? "
            "Use both in the same units."
        )
    return new
