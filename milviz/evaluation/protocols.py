"""Ways to split bags into training and test sets."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator

from milviz.bags import Array, Bags, BagsLike, as_bags, encode_labels, require_bags
from milviz.base import has_fractions
from milviz.cautions import Caution
from milviz.errors import LARGEST_SEED, InputError, require_number
from milviz.prepare.folds import Split, fold_units, split_units
from milviz.prepare.order import bag_order

# Just enough for 10 × 10 folds of Musk1.
_QUICK_WORK = 200
_USUAL_REPEATS = (10, 5, 3, 2)
# How much of each part of a fold takes as long as the smallest fold does.
_CELLS_SCALED = 150_000
_PRODUCTS = 4e8
_BAGS_LEARNED = 200
# Besides its products, a pair of instances costs as much as this many features.
_PAIR_OVERHEAD = 40


@dataclass(frozen=True)
class Protocol(BaseCrossValidator):
    """Cross-validation by bag: shuffled, and stratified where there are classes.

    It serves as the protocol of `evaluate` and `compare`, and as `cv` in scikit-learn.

    Args:
        folds: their number, or "loo" to leave one out. Small datasets get as many as they allow.
        repeats: how often to split anew.
        by_group: keep each group, such as a patient, in one fold, where the data has groups.
        twins_together: keep identical bags in one fold.
        seed: the seed of the shuffle.

    Example:
        >>> import milviz
        >>> splits = milviz.Protocol(folds=4).splits(milviz.load_sample("musk1"))
        >>> [(len(training), len(test)) for training, test in splits]
        [(69, 23), (69, 23), (69, 23), (69, 23)]
    """

    folds: int | Literal["loo"] = 10
    repeats: int = 1
    by_group: bool = True
    twins_together: bool = True
    seed: int = 0

    # Where scikit-learn's metadata routing is on, this asks it for the groups.
    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __post_init__(self) -> None:
        if self.folds != "loo" and not (isinstance(self.folds, Integral) and self.folds >= 2):
            raise InputError(f'Cross-validation needs at least 2 folds, or "loo"; got {self.folds!r}.')
        require_number("repeats", self.repeats, Integral, 1)
        if self.seed is not None:
            require_number("seed", self.seed, Integral, 0, LARGEST_SEED)

    def splits(self, bags: Bags) -> list[Split]:
        """(training, test) positions of the labelled bags."""
        require_learnable(bags)
        return self._folds(bags, bags.labelled)

    def split(
        self, X: BagsLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[Split]:
        """`splits` as scikit-learn asks for them. `y` and `groups` stand in for the bags' own."""
        is_table = getattr(X, "ndim", None) == 2  # as a precomputed matrix is: each row stands for a bag
        bags = as_bags(np.asarray(X)[:, None] if is_table else X)
        if groups is not None:
            bags = bags.replace(groups=groups)
        if y is not None:
            labelled = bags.replace(labels=y)
            is_own = bags.labels is not None and np.array_equal(bags.labels, np.asarray(labelled.labels))
            bags = bags if is_own else labelled.replace(quantities=_look_like_quantities(labelled))
        if bags.task == "unlabelled":  # as in a search for a clustering's settings
            return iter(self._folds(bags, np.ones(len(bags), bool)))
        return iter(self.splits(bags))

    def get_n_splits(
        self, X: BagsLike | None = None, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> int:
        """How many splits `split` gives. Without the bags, the number that enough of them would get."""
        if X is not None:
            return len(list(self.split(X, y, groups)))
        if self.folds == "loo":
            raise InputError("The number of leave-one-out folds depends on the bags: give them as X.")
        return self.folds * self.repeats

    def _folds(self, bags: Bags, taking_part: Array) -> list[Split]:
        order = bag_order(bags)
        known = order[taking_part[order]]
        classes = encode_labels(np.asarray(bags.labels)[known])[1] if len(bags.classes) else None
        units, distinct = pd.factorize(self.units(bags)[known])
        # A regressor needs two labels to train on. For classes, the check below sees to that.
        if len(distinct) < (3 if classes is None else 2):
            raise InputError(
                "There are too few different bags or groups to hold any out. "
                "Add more, or let groups and identical bags be split."
            )
        splits = split_units(classes, units, self.folds, self.repeats, self.seed)
        if classes is not None and any(np.ptp(classes[train]) == 0 for train, _ in splits):
            raise InputError(
                "One fold would train on a single class. Each class needs at least two different bags, "
                "and in different groups if folds go by group."
            )
        return [(np.sort(known[train]), np.sort(known[test])) for train, test in splits]

    def units(self, bags: Bags) -> Array:
        """A number per bag, equal for bags that must share a fold."""
        require_bags(bags)
        return fold_units(bags, self.by_group, self.twins_together)


def usual_repeats(bags: Bags, protocol: Protocol | None = None, effort: float = 1.0) -> int:
    """How often the pages repeat the folds: up to 10 times, as far as the data's size keeps that quick.

    Args:
        bags: the labelled bags.
        protocol: the folds to repeat; by default `Protocol()`.
        effort: the work of one fit, as a multiple of `BARTMIP()`'s.

    Example:
        >>> import milviz
        >>> milviz.usual_repeats(milviz.load_sample("musk1"))
        10
    """
    protocol = protocol or Protocol()
    if not isinstance(protocol, Protocol):
        raise InputError(f"Only the folds of a Protocol can be repeated; got {protocol!r}.")
    n_units = len(np.unique(protocol.units(bags)[bags.labelled]))
    # With a fold for each bag or group, every repeat would be the same.
    if protocol.folds == "loo" or n_units <= protocol.folds:
        return 1
    affordable = _QUICK_WORK / (_fold_work(bags) * protocol.folds * effort)
    return next((repeats for repeats in _USUAL_REPEATS if repeats <= affordable), 1)


def _fold_work(bags: Bags) -> float:
    """What a fold of `BARTMIP()` costs, as a multiple of the least that one can."""
    rows, columns = bags.instances.shape
    scaling = rows * columns / _CELLS_SCALED
    distances = rows**2 * (columns + _PAIR_OVERHEAD) / _PRODUCTS
    learner = (len(bags) / _BAGS_LEARNED) ** 2
    return 1 + scaling + distances + learner


def require_learnable(bags: Bags) -> None:
    require_bags(bags)
    if bags.task == "unlabelled":
        raise InputError(
            "These bags have no labels, so there is nothing to predict. Give a column the role of label."
        )
    if len(bags.classes) == 1:
        raise InputError("All the bags have one class. Predicting needs bags of two classes or more.")
    if bags.quantities and np.ptp(np.asarray(bags.labels)[bags.labelled]) == 0:
        raise InputError("All the bags have the same label, so there is nothing to predict.")


def _look_like_quantities(bags: Bags) -> bool:
    """A splitter is not told the task. Fractions, or numbers that seldom recur, are taken for quantities."""
    values = encode_labels(np.asarray(bags.labels)[bags.labelled])[0]
    seldom_recur = values.dtype.kind in "iuf" and len(values) > max(2, len(bags) / 2)
    return has_fractions(values) or seldom_recur


def subsample_bags(bags: Bags, n_bags: int, seed: int = 0) -> Bags:
    """A random draw of bags that keeps the class balance, or the spread of a real-valued label.

    Args:
        bags: the bags to draw from.
        n_bags: how many to keep. If there are no more than that, all stay.
        seed: the seed of the draw.

    Example:
        >>> import milviz
        >>> part = milviz.subsample_bags(milviz.load_sample("musk1"), 20)
        >>> len(part), int(part.labels.sum())
        (20, 10)
    """
    require_bags(bags)
    require_number("n_bags", n_bags, Integral, 1)
    require_number("seed", seed, Integral, 0)
    order = np.random.default_rng(seed).permutation(bag_order(bags))
    if bags.labels is not None:
        label_ranks = pd.factorize(bags.labels[order], sort=True)[0]
        order = order[label_ranks.argsort(kind="stable")]
    count = min(n_bags, len(bags))
    evenly_spaced = ((np.arange(count) + 0.5) * len(bags) / count).astype(int)
    part = bags.subset(np.sort(order[evenly_spaced]))
    if count == len(bags):
        return part
    return part.replace(notes=(*bags.notes, Caution("subsample", count=count, total=len(bags))))
