"""Ways to split bags into training and test sets."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold

from milviz.bags import Array, Bags
from milviz.cautions import Caution
from milviz.errors import InputError
from milviz.prepare.order import bag_order
from milviz.prepare.twins import twin_codes
from milviz.runtime.cache import shared

Split = tuple[Array, Array]

# Just enough for 10 × 10 folds of Musk1.
_QUICK_WORK = 200


@dataclass(frozen=True)
class Protocol:
    """Cross-validation by bag: shuffled, and stratified where there are classes.

    Attributes:
        folds: their number, or "loo" to leave one out. Small datasets get as many as they allow.
        repeats: how often to split anew.
        by_group: keep each group, such as a patient, in one fold, where the data has groups.
        twins_together: keep identical bags in one fold.
        seed: the seed of the shuffle.
    """

    folds: int | Literal["loo"] = 10
    repeats: int = 1
    by_group: bool = True
    twins_together: bool = True
    seed: int = 0

    def splits(self, bags: Bags) -> list[Split]:
        """(training, test) positions of the labelled bags; scikit-learn takes this list as `cv`."""
        require_learnable(bags)
        if self.folds != "loo" and (self.folds < 2 or self.repeats < 1):
            raise InputError("Cross-validation needs at least 2 folds and 1 repeat.")
        order = bag_order(bags)
        known = order[bags.labelled[order]]
        labels = np.asarray(bags.labels)[known]
        classes = None if bags.quantities else np.unique(labels, return_inverse=True)[1]
        units = pd.factorize(self.units(bags)[known])[0]
        if units.max() < (2 if classes is None else 1):
            raise InputError(
                "There are too few different bags or groups to hold any out. "
                "Add more, or let groups and identical bags be split."
            )
        splits = _split(classes, units, self.folds, self.repeats, self.seed)
        if classes is not None and any(np.ptp(classes[train]) == 0 for train, _ in splits):
            raise InputError(
                "One fold would train on a single class. Each class needs at least two different bags, "
                "and in different groups if folds go by group."
            )
        return [(np.sort(known[train]), np.sort(known[test])) for train, test in splits]

    def units(self, bags: Bags) -> Array:
        """A number per bag, equal for bags that must share a fold."""
        ties = [_twins(bags)] if self.twins_together else []
        if self.by_group and bags.groups is not None:
            ties.append(_first_alike(bags.groups.astype(str)))
        everyone = np.arange(len(bags))
        edges = (np.tile(everyone, len(ties) + 1), np.concatenate([everyone, *ties]))
        return connected_components(coo_array((np.ones(len(edges[0])), edges)), directed=False)[1]


def usual_repeats(bags: Bags, protocol: Protocol | None = None, effort: float = 1.0) -> int:
    """How often the pages repeat the folds: up to 10 times, as far as the data's size keeps that quick.

    `effort` is the work of one fit, as a multiple of `BARTMIP()`'s.
    """
    protocol = protocol or Protocol()
    # With a fold for each bag or group, every repeat would be the same.
    if protocol.folds == "loo" or len(np.unique(protocol.units(bags)[bags.labelled])) <= protocol.folds:
        return 1
    rows, columns = bags.instances.shape
    # In units of the least that a fold costs: that, the scaling, the distances and the learner.
    fold = 1 + rows * columns / 150_000 + rows**2 * (columns + 40) / 4e8 + (len(bags) / 200) ** 2
    affordable = _QUICK_WORK / (fold * protocol.folds * effort)
    return next((repeats for repeats in (10, 5, 3, 2) if repeats <= affordable), 1)


def require_learnable(bags: Bags) -> None:
    if bags.task == "unlabelled":
        raise InputError(
            "These bags have no labels, so there is nothing to predict. Give a column the role of label."
        )
    if len(bags.classes) == 1:
        raise InputError("All the bags have one class. Predicting needs bags of two classes or more.")
    if bags.quantities and np.ptp(np.asarray(bags.labels)[bags.labelled]) == 0:
        raise InputError("All the bags have the same label, so there is nothing to predict.")


def _first_alike(values: Array) -> Array:
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return first[inverse]


@shared
def _twins(bags: Bags) -> Array:
    return _first_alike(twin_codes(bags))


@shared
def _split(classes: Array | None, units: Array, folds: int | str, repeats: int, seed: int) -> list[Split]:
    n_units = int(units.max()) + 1
    if isinstance(folds, str):
        return [(np.flatnonzero(units != unit), np.flatnonzero(units == unit)) for unit in range(n_units)]
    count = max(2, min(folds, n_units, n_units if classes is None else int(np.bincount(classes).max())))
    if classes is None or np.bincount(classes).max() < 2:
        kind = GroupKFold
    else:
        kind = StratifiedKFold if n_units == len(units) else StratifiedGroupKFold
    splitter = kind(count, shuffle=True, random_state=np.random.RandomState(seed))
    groups = None if kind is StratifiedKFold else units
    with warnings.catch_warnings():
        # Scores are pooled over the folds, so a rare class need not be in every one.
        warnings.filterwarnings("ignore", "The least populated class")
        return [
            split for _ in range(repeats) for split in splitter.split(units, classes, groups) if len(split[1])
        ]


def subsample_bags(bags: Bags, n_bags: int, seed: int = 0) -> Bags:
    """A random draw of `n_bags` bags that keeps the class balance, or the spread of a real-valued label."""
    order = np.random.default_rng(seed).permutation(bag_order(bags))
    if bags.labels is not None:
        order = order[pd.factorize(bags.labels[order], sort=True)[0].argsort(kind="stable")]
    count = min(n_bags, len(bags))
    part = bags.subset(np.sort(order[((np.arange(count) + 0.5) * len(bags) / count).astype(int)]))
    if count == len(bags):
        return part
    return part.replace(notes=(*bags.notes, Caution("subsample", count=count, total=len(bags))))
