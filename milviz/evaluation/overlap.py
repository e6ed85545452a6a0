"""What makes held-out bags less of a test than they look."""

import numpy as np
from scipy import stats

from milviz.bags import Array, Bags, BagsLike, as_bags
from milviz.cautions import Caution
from milviz.distances.matrices import kept_matrix, scaled_matrices
from milviz.embed import bag_centres, nearest_bags
from milviz.evaluation.protocols import Split
from milviz.prepare.matching import match_features
from milviz.prepare.order import bag_order
from milviz.prepare.scaling import fit_scaling
from milviz.prepare.twins import twin_codes

# The search for look-alikes must not take longer than a quick method's whole score.
_MOST_BAGS = 4000
_MOST_PRODUCTS = 2e11
_LEAST_BAGS = 10
_SIGNIFICANCE = 0.02
_EXAMPLES = 3


def seen_in_training(training: Bags, other: Bags) -> Array:
    """Which of `other`, which has the training features, hold the instances of a training bag.

    Among labelled training bags, one without a label is not learned from, so it does not count.
    """
    ours, theirs = np.split(twin_codes(training, other), [len(training)])
    return np.isin(theirs, ours if training.labels is None else ours[training.labelled])


def check_test_set(training: BagsLike, test: BagsLike) -> list[Caution]:
    """Cautions on bags and groups that occur on both sides, and on a test set of one class or group.

    Args:
        training: `Bags`, or a list of instances × features arrays.
        test: the bags that are meant to be new.

    Example:
        >>> import milviz
        >>> musk1 = milviz.load_sample("musk1")
        >>> [caution.kind for caution in milviz.check_test_set(musk1, musk1)]
        ['copies']
    """
    training = as_bags(training)
    test = match_features(as_bags(test), training)
    cautions = []
    copies = seen_in_training(training, test)
    if copies.any():
        cautions.append(_some("copies", test, copies))
    if (alike := _look_alikes(training, test, ~copies)).any():
        cautions.append(_some("look-alikes", test, alike))
    scored = test.labelled & ~copies
    if training.groups is not None and test.groups is not None:
        groups = set(test.groups[scored].astype(str))
        if both := groups & set(training.groups[training.labelled].astype(str)):
            cautions.append(Caution("groups split", count=len(both), total=len(groups)))
    if test.groups is not None and scored.sum() > 1 and len(only := set(test.groups[scored].tolist())) == 1:
        cautions.append(Caution("one test group", group=only.pop()))
    if len(test.classes) and len(labels := np.unique(np.asarray(test.labels)[scored])) == 1:
        cautions.append(Caution("one test class", label=labels.tolist()[0]))
    return cautions


def check_new_bags(training: Bags, new: Bags) -> list[Caution]:
    """A caution if some bags to be predicted, which have the training features, are training bags."""
    seen = seen_in_training(training, new)
    return [_some("seen in training", new, seen)] if seen.any() else []


def split_cautions(bags: Bags, splits: list[Split]) -> list[Caution]:
    """Cautions on groups and identical bags that lie on both sides of a split."""
    cautions = []
    if bags.groups is not None:
        groups = bags.groups.astype(str)
        if count := len(set(groups[_on_both_sides(groups, splits)])):
            cautions.append(Caution("groups split", count=count, total=len(set(groups[bags.labelled]))))
    if count := int(_on_both_sides(twin_codes(bags), splits).sum()):
        cautions.append(Caution("twins split", count=count))
    return cautions


def _on_both_sides(keys: Array, splits: list[Split]) -> Array:
    """Which bags are tested while a bag with their key is in training."""
    codes = np.unique(keys, return_inverse=True)[1]
    found = np.zeros(len(keys), bool)
    for train, test in splits:
        found[test] |= np.isin(codes[test], codes[train])
    return found


def _some(kind: str, bags: Bags, chosen: Array) -> Caution:
    examples = ", ".join(map(str, bags.ids[chosen][:_EXAMPLES]))
    return Caution(kind, count=int(chosen.sum()), total=len(bags), examples=examples)


def _as_centres(bags: Bags) -> Bags:
    return Bags.from_arrays(bag_centres(bags)[:, None])


def _look_alikes(training: Bags, test: Bags, considered: Array) -> Array:
    """Test bags nearer to a training bag than its own nearest neighbour, if there are too many of them."""
    if len(training) < _LEAST_BAGS or not considered.any():
        return np.zeros(len(test), bool)
    if len(training) > _MOST_BAGS:
        training = training.subset(bag_order(training)[:_MOST_BAGS])
    rows = len(training.instances)
    if rows * (rows + len(test.instances)) * training.n_features > _MOST_PRODUCTS:
        training, test = _as_centres(training), _as_centres(test)
    within = kept_matrix(training)
    [across] = scaled_matrices(fit_scaling(training), test, training, ["average"])
    neighbours = nearest_bags(within, 2)
    gaps = np.take_along_axis(within, neighbours, 1)
    close = considered & (across.min(axis=1) < gaps[across.argmin(axis=1), 0])
    # The rate to expect: each training bag in turn plays the newcomer, and counts in no other bag's gap.
    nearest = neighbours[:, 0]
    is_mutual = nearest[nearest] == np.arange(len(training))
    usual = gaps[:, 0] < np.where(is_mutual, gaps[nearest, 1], gaps[nearest, 0])
    # Both rates are estimates, so they are compared as two samples.
    counts = [[close.sum(), (considered & ~close).sum()], [usual.sum(), (~usual).sum()]]
    is_unusual = stats.fisher_exact(counts, alternative="greater").pvalue < _SIGNIFICANCE
    return close if is_unusual else np.zeros(len(test), bool)
