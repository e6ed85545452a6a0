"""Which bags must share a fold, and how those units are dealt into folds."""

import warnings

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold

from milviz.bags import Array, Bags
from milviz.prepare.twins import twin_codes
from milviz.runtime.cache import shared

Split = tuple[Array, Array]


def fold_units(bags: Bags, by_group: bool = True, twins_together: bool = True) -> Array:
    """A number per bag, equal for bags that must share a fold."""
    ties = [_twins(bags)] if twins_together else []
    if by_group and bags.groups is not None:
        ties.append(_first_alike(bags.groups.astype(str)))
    everyone = np.arange(len(bags))
    edges = (np.tile(everyone, len(ties) + 1), np.concatenate([everyone, *ties]))
    return connected_components(coo_array((np.ones(len(edges[0])), edges)), directed=False)[1]


def _first_alike(values: Array) -> Array:
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return first[inverse]


@shared
def _twins(bags: Bags) -> Array:
    return _first_alike(twin_codes(bags))


@shared
def split_units(
    classes: Array | None, units: Array, folds: int | str, repeats: int, seed: int
) -> list[Split]:
    """(training, test) positions, stratified by any `classes`. `units` counts from 0 without gaps."""
    n_units = int(units.max()) + 1
    if isinstance(folds, str):
        return [(np.flatnonzero(units != unit), np.flatnonzero(units == unit)) for unit in range(n_units)]
    largest_class = n_units if classes is None else int(np.bincount(classes).max())
    count = max(2, min(folds, n_units, largest_class))
    if classes is None or largest_class < 2:
        kind = GroupKFold
    elif n_units == len(units):
        kind = StratifiedKFold
    else:
        kind = StratifiedGroupKFold
    splitter = kind(count, shuffle=True, random_state=np.random.RandomState(seed))
    groups = None if kind is StratifiedKFold else units
    with warnings.catch_warnings():
        # Scores are pooled over the folds, so a rare class need not be in every one.
        warnings.filterwarnings("ignore", "The least populated class")
        splits = [split for _ in range(repeats) for split in splitter.split(units, classes, groups)]
    return [(train, test) for train, test in splits if len(test)]
