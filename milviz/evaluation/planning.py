"""From whatever is given as a protocol to the folds, and to the cautions that they bring."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit, PredefinedSplit

from milviz.bags import Array, Bags, bag_positions
from milviz.cautions import Caution
from milviz.errors import InputError
from milviz.evaluation.overlap import check_test_set, seen_in_training, split_cautions
from milviz.evaluation.protocols import Protocol, Split, require_learnable
from milviz.predict.uncertainty import has_long_tail
from milviz.prepare.concerns import carried_cautions, data_cautions
from milviz.prepare.matching import match_features
from milviz.runtime.cache import shared_with_labels

# What scikit-learn takes as `cv`; a `Protocol` is one of its cross-validators.
Folds: TypeAlias = int | BaseCrossValidator | BaseShuffleSplit | Iterable[Split]
ProtocolLike: TypeAlias = Folds | Bags | None

_CLASSES_NAMED = 5


def settle(bags: Bags, protocol: ProtocolLike, name: str = "protocol") -> Protocol | Bags | list[Split]:
    """One of the three forms that give the same folds every time, as an unseeded splitter does not."""
    require_learnable(bags)
    if protocol is None:
        return Protocol()
    if isinstance(protocol, Protocol | Bags):
        return protocol
    if isinstance(protocol, Integral):
        return Protocol(int(protocol))
    if isinstance(protocol, str) or not (hasattr(protocol, "split") or isinstance(protocol, Iterable)):
        raise InputError(
            f"{name} must be a Protocol, a number of folds, a scikit-learn splitter "
            f"or a list of (training, test) positions; got {protocol!r}."
        )
    given = _splits_by(protocol, bags) if hasattr(protocol, "split") else protocol
    splits = [checked_split(bags, split, f"Each split of {name}") for split in given]
    if not splits:
        raise InputError(f"{name} gives no splits. A generator gives them only once: make it a list.")
    return splits


def _splits_by(splitter: Any, bags: Bags) -> list[Split]:
    """A scikit-learn splitter's folds of the labelled bags."""
    if isinstance(splitter, PredefinedSplit):  # its positions count the unlabelled bags too
        return list(splitter.split())
    known = np.flatnonzero(bags.labelled)
    groups = None if bags.groups is None else bags.groups[known]
    if groups is not None and groups.dtype == object:
        groups = groups.astype(str)
    labels = plain_labels(np.asarray(bags.labels)[known])
    try:
        with warnings.catch_warnings():
            # The result's cautions say so, with the number of groups that were split.
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            return [(known[train], known[test]) for train, test in splitter.split(known, labels, groups)]
    except (TypeError, ValueError) as error:
        raise InputError(f"{splitter!r} cannot split these bags: {error}") from error


def plain_labels(labels: Array) -> Array:
    """As numbers or text. Labels that had gaps are objects, which scikit-learn refuses."""
    return np.array(labels.tolist()) if labels.dtype == object else labels


def checked_split(bags: Bags, split: Any, name: str) -> Split:
    """A caller's own split, as the positions of its labelled training and test bags."""
    try:
        train, test = (bag_positions(side, len(bags)) for side in split)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must be a pair of training and test positions among the {len(bags)} bags. "
            "For separate test bags, give Bags.from_arrays(arrays, labels)."
        ) from error
    if np.isin(test, train).any():
        raise InputError("Some of the held-out bags are training bags. Take the split from a Protocol.")
    train, test = train[bags.labelled[train]], test[bags.labelled[test]]
    if not (len(train) and len(test)):
        raise InputError("A split needs labelled bags both to train on and to test on.")
    if not bags.quantities and len(np.unique(np.asarray(bags.labels)[train])) == 1:
        raise InputError("A split would train on a single class. Shuffle and stratify, as a Protocol does.")
    return train, test


def plan(bags: Bags, protocol: ProtocolLike) -> tuple[Bags, list[Split]]:
    """The bags to be scored, and each fold's training positions in `bags` and test positions in those."""
    settled = settle(bags, protocol)
    if isinstance(settled, Protocol):
        return bags, settled.splits(bags)
    if isinstance(settled, list):
        return bags, settled
    target = match_features(_with_training_classes(settled, bags), bags)
    unseen = target.labelled & ~seen_in_training(bags, target)
    if not unseen.any():
        raise InputError(
            "Every test bag is also a training bag, so none can be scored. "
            "Choose other test bags, or cross-validate."
        )
    return target, [(np.flatnonzero(bags.labelled), np.flatnonzero(unseen))]


def _with_training_classes(test: Bags, training: Bags) -> Bags:
    """The test bags with their labels spelt as in training."""
    if not test.labelled.any():
        raise InputError("The test bags have no labels. They can be predicted, but not scored.")
    if test.quantities != training.quantities:
        raise InputError("One set's labels are classes and the other's quantities. Switch one of them.")
    if set(test.classes.tolist()) <= set(training.classes.tolist()):
        return test
    if test.positive is None or training.positive is None or test.task != training.task:
        theirs, ours = (", ".join(map(str, side.classes[:_CLASSES_NAMED])) for side in (test, training))
        raise InputError(
            f"The test classes ({theirs}) are not the training classes ({ours}). "
            "Spell them alike, or name the positive class of both."
        )
    negative = next(name for name in training.classes if name != training.positive)
    renamed = np.where(test.labels == test.positive, training.positive, negative).astype(object)
    renamed[~test.labelled] = None
    return test.replace(labels=renamed, positive=training.positive)


def setup_cautions(bags: Bags, protocol: ProtocolLike = None) -> list[Caution]:
    """The cautions that every score on these bags, under this protocol, will carry."""
    settled = settle(bags, protocol)
    own = data_cautions(bags)
    if isinstance(settled, Bags):
        carried = [Caution("test set", caution=each) for each in carried_cautions(settled) if each not in own]
        return [*own, *_test_set_cautions(bags, settled), *carried, *_skew_cautions(bags, settled)]
    return [*own, *_fold_cautions(bags, settled), *_skew_cautions(bags)]


@shared_with_labels
def _test_set_cautions(training: Bags, test: Bags) -> list[Caution]:
    return check_test_set(training, test)


def _fold_cautions(bags: Bags, folds: Protocol | list[Split]) -> list[Caution]:
    if isinstance(folds, Protocol):
        keeps_together = folds.by_group and folds.twins_together
        return [] if keeps_together else split_cautions(bags, folds.splits(bags))
    cautions = split_cautions(bags, folds)
    if len(folds) == 1:
        cautions.append(Caution("one split"))
    return cautions


def _skew_cautions(*sets: Bags) -> list[Caution]:
    for bags in sets:
        if bags.task == "regression" and has_long_tail(np.asarray(bags.labels)[bags.labelled].astype(float)):
            return [Caution("skewed labels")]
    return []
