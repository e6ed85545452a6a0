"""Repairs that the check-up offers. Each returns new bags with a note on what was done."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from milviz.bags import Array, Bags, BagsLike, as_bags, frozen
from milviz.errors import InputError
from milviz.prepare.twins import twin_codes
from milviz.readers.parsed import listing


def drop_features(bags: BagsLike, names: Sequence[str]) -> Bags:
    """Leave out the named features.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        names: the features to drop. Unnamed ones are "1", "2", …

    Example:
        >>> import milviz
        >>> milviz.drop_features(milviz.make_toy("outlier"), ["y"]).feature_names
        ('x',)
    """
    bags = as_bags(bags)
    dropped = _named(bags, names)
    kept = tuple(name for name, drop in zip(bags.feature_names, dropped, strict=True) if not drop)
    note = f"Dropped feature {listing(np.array(bags.feature_names)[dropped])}."
    return _noted(bags, note, instances=frozen(bags.instances.compress(~dropped, axis=1)), feature_names=kept)


def mark_missing(bags: BagsLike, value: float, names: Sequence[str]) -> Bags:
    """Turn a stand-in such as -9999 into missing cells.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        value: the number that stands for a missing cell.
        names: the features in which it does so. Unnamed ones are "1", "2", …

    Example:
        >>> import milviz
        >>> milviz.mark_missing([[[1, -9999], [2, 5]]], -9999, ["2"])[0].tolist()
        [[1.0, nan], [2.0, 5.0]]
    """
    bags = as_bags(bags)
    marked = (bags.instances == value) & _named(bags, names)
    note = f"Marked {marked.sum():,} cells that held {value:g} as missing."
    return _noted(bags, note, instances=frozen(np.where(marked, np.nan, bags.instances)))


def fill_missing(bags: BagsLike) -> Bags:
    """Fill each missing cell with that feature's median in its own bag.

    A bag that has no value at all for some feature is dropped: a value from other bags would leak
    between training and test folds.

    Args:
        bags: `Bags`, or a list of instances × features arrays.

    Example:
        >>> from math import nan
        >>> import milviz
        >>> milviz.fill_missing([[[1], [nan], [3]], [[50]]])[0].tolist()
        [[1.0], [2.0], [3.0]]
    """
    bags = as_bags(bags)
    instances, missing = bags.instances.copy(), ~np.isfinite(bags.instances)
    fillable = can_be_filled(bags, missing)
    if not fillable.any():
        raise InputError("Every bag lacks some feature altogether: drop those features first.")
    for index in np.flatnonzero(fillable & _count_per_bag(bags, missing.any(axis=1)).astype(bool)).tolist():
        bag, holes = instances[bags.rows(index)], missing[bags.rows(index)]
        for column in np.flatnonzero(holes.any(axis=0)):
            bag[holes[:, column], column] = np.median(bag[~holes[:, column], column])
    count = missing[fillable.repeat(bags.sizes)].sum()
    cells = "1 missing cell with its" if count == 1 else f"{count:,} missing cells with their"
    note = f"Filled {cells} bag's median."
    if not fillable.all():
        note += f" Dropped bag {listing(bags.ids[~fillable])}, with no value to fill from."
    return _noted(bags, note, instances=frozen(instances)).subset(fillable)


def drop_incomplete(bags: BagsLike) -> Bags:
    """Leave out the instances that have a missing cell, and any bag that this empties.

    Args:
        bags: `Bags`, or a list of instances × features arrays.

    Example:
        >>> from math import nan
        >>> import milviz
        >>> milviz.drop_incomplete([[[1, 2], [nan, 3]], [[4, nan]]]).notes
        ('Dropped 2 instances with missing cells. That emptied bag 1.',)
    """
    bags = as_bags(bags)
    complete = np.asarray(np.isfinite(bags.instances).all(axis=1))
    if not complete.any():
        raise InputError("Every instance has a missing cell: drop features or fill the cells instead.")
    sizes = _count_per_bag(bags, complete)
    note = f"Dropped {(~complete).sum():,} instances with missing cells."
    if not sizes.all():
        note += f" That emptied bag {listing(bags.ids[sizes == 0])}."
    rows = complete[(sizes > 0).repeat(bags.sizes)]
    left = bags.subset(sizes > 0)
    kept = {
        name: values[rows]
        for name in ("instances", "instance_labels", "positions")
        if (values := getattr(left, name)) is not None
    }
    return _noted(left, note, offsets=np.cumsum([0, *sizes[sizes > 0]]), **kept)


def drop_duplicates(bags: BagsLike) -> Bags:
    """Keep one of each set of identical bags, or none of them where their labels disagree.

    Args:
        bags: `Bags`, or a list of instances × features arrays.

    Example:
        >>> import milviz
        >>> milviz.drop_duplicates([[[1], [2]], [[5]], [[2], [1]]]).ids.tolist()
        ['0', '1']
    """
    bags = as_bags(bags)
    kept = np.ones(len(bags), dtype=bool)
    for twins in identical_bags(bags):
        kept[twins] = False
        kept[twins[bags.labelled[twins].argmax()]] = not labels_disagree(bags, twins)
    if not kept.any():
        raise InputError("Every bag has a twin with another label, so none would be left.")
    return _noted(bags.subset(kept), f"Dropped {(~kept).sum():,} duplicate bags: {listing(bags.ids[~kept])}.")


def identical_bags(bags: Bags) -> list[Array]:
    """The indices of each set of bags that have the same instances."""
    sets: dict[int, list[int]] = {}
    for index, content in enumerate(twin_codes(bags).tolist()):
        sets.setdefault(content, []).append(index)
    return [np.array(twins) for twins in sets.values() if len(twins) > 1]


def labels_disagree(bags: Bags, indices: Array) -> bool:
    return bags.labels is not None and len(set(bags.labels[indices[bags.labelled[indices]]].tolist())) > 1


def can_be_filled(bags: Bags, missing: Array) -> Array:
    """Which bags have some value for every feature."""
    return np.asarray(~np.logical_and.reduceat(missing, bags.offsets[:-1]).any(axis=1))


def _count_per_bag(bags: Bags, flags: Any) -> Array:
    return np.add.reduceat(flags, bags.offsets[:-1], dtype=np.int64)


def _named(bags: Bags, names: Sequence[str]) -> Array:
    wanted = {names} if isinstance(names, str) else set(names)
    if unknown := wanted - set(bags.feature_names):
        raise InputError(f"There is no feature {listing(sorted(map(repr, unknown)))}.")
    return np.array([name in wanted for name in bags.feature_names])


def _noted(bags: Bags, note: str, **changes: Any) -> Bags:
    return bags.replace(notes=(*bags.notes, note), **changes)
