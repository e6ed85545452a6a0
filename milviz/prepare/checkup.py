"""A check-up of loaded bags: what would spoil a result, in plain words, with remedies."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from milviz.bags import Array, Bags, BagsLike, as_bags
from milviz.prepare.remedies import can_be_filled, identical_bags, labels_disagree
from milviz.readers.parsed import TextLeftOut, listing

_SENTINELS = [sign * (10.0**digits - 1) for digits in range(3, 8) for sign in (-1, 1)] + [-99.0, -32768.0]
# A stand-in lies over this many times the range of the other values away from them.
_SENTINEL_RANGES = 2
# With fewer bags or rows, a feature could copy the label or count by chance.
_FEWEST_LABELLED, _FEWEST_COUNTED_ROWS, _FEWEST_COUNTED_BAGS = 4, 10, 5
_ODDS_AGAINST_CHANCE = 100  # that any feature's highest values would match the labels
_FIRST_STEPS = 49  # between the first rows; they rule out most columns as counters


@dataclass(frozen=True)
class Remedy:
    """Applied as `getattr(milviz, function)(bags, **kwargs)`."""

    title: str
    function: str
    kwargs: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    """`serious` means that results are wrong, or cannot be had, until it is dealt with."""

    text: str
    serious: bool = False
    remedies: tuple[Remedy, ...] = ()


def check_up(bags: BagsLike) -> list[Finding]:
    """What is amiss in the bags, the serious findings first. Each has a `text` and may have `remedies`.

    Args:
        bags: `Bags`, or a list of instances × features arrays.

    Example:
        >>> import milviz
        >>> finding = milviz.check_up([[[1, 7], [2, 7]], [[4, 7]]])[0]
        >>> finding.text
        'Feature 2 has one value throughout, which tells no bags apart.'
        >>> finding.serious, finding.remedies[0].function
        (False, 'drop_features')
    """
    bags = as_bags(bags)
    lows, highs = np.fmin.reduce(bags.instances), np.fmax.reduce(bags.instances)
    findings = [
        *_missing_cells(bags),
        *_label_copies(bags, lows, highs),
        *_counters(bags),
        *_sentinels(bags, lows, highs),
        *_constants(bags, lows == highs),
        *_duplicates(bags),
        *_imbalance(bags),
        *(
            Finding(f"{note} To use text, turn it into numbers first.")
            for note in bags.notes
            if isinstance(note, TextLeftOut)
        ),
    ]
    return sorted(findings, key=lambda finding: not finding.serious)


def _names(bags: Bags, columns: Any) -> list[str]:
    return list(np.array(bags.feature_names)[columns].tolist())


def _subject(names: list[str], singular: str, plural: str) -> str:
    return f"Features {listing(names)} {plural}" if len(names) > 1 else f"Feature {names[0]} {singular}"


def _dropping(bags: Bags, names: list[str]) -> tuple[Remedy, ...]:
    title = f"Drop these {len(names):,} features" if len(names) > 1 else "Drop this feature"
    return (Remedy(title, "drop_features", {"names": names}),) if len(names) < bags.n_features else ()


def _missing_cells(bags: Bags) -> Iterator[Finding]:
    missing = ~np.isfinite(bags.instances)
    if not (rows := missing.any(axis=1)).any():
        return
    remedies = []
    if (fillable := can_be_filled(bags, missing)).any():
        lost = "" if fillable.all() else f", and drop the bags that have none ({(~fillable).sum():,})"
        remedies.append(Remedy(f"Fill with the bag's own median{lost}", "fill_missing"))
    if not rows.all():
        remedies.append(Remedy(f"Drop the incomplete instances ({rows.sum():,})", "drop_incomplete"))
    bag = bags.ids[np.searchsorted(bags.offsets, rows.argmax(), side="right") - 1]
    count = (
        "One cell is missing," if missing.sum() == 1 else f"{missing.sum():,} cells are missing, the first"
    )
    text = f"{count} in bag {bag}, column {bags.feature_names[missing[rows.argmax()].argmax()]}."
    yield Finding(text, True, (*remedies, *_dropping(bags, _names(bags, missing.any(axis=0)))))


def _label_copies(bags: Bags, lows: Array, highs: Array) -> Iterator[Finding]:
    if bags.labels is None:
        return
    labels = bags.labels[bags.labelled]
    _, first, classes, counts = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    if len(counts) < 2 or len(labels) < _FEWEST_LABELLED:
        return
    tops = np.fmax.reduceat(bags.instances, bags.offsets[:-1])[bags.labelled]
    flat = (np.fmin.reduceat(bags.instances, bags.offsets[:-1])[bags.labelled] == tops).all(axis=0)
    if bags.quantities:
        copies = flat & np.isclose(tops, labels.astype(float)[:, None], atol=0).all(axis=0)
    else:
        by_class = tops[first]
        tells_classes_apart = np.diff(np.sort(by_class, axis=0), axis=0).all(axis=0)
        copies = (tops == by_class[classes]).all(axis=0) & tells_classes_apart
        # An instance label copies the label at its highest; among few bags, so may a feature by chance.
        log_orders = math.lgamma(len(labels) + 1) - sum(math.lgamma(count + 1) for count in counts)
        for column in np.flatnonzero(copies & ~flat):
            two_valued = np.isin(bags.instances[:, column], (lows[column], highs[column])).all()
            copies[column] = two_valued and log_orders > math.log(_ODDS_AGAINST_CHANCE * bags.n_features)
        copies &= len(counts) < len(labels)
    if names := _names(bags, copies):
        text = f"{_subject(names, 'gives', 'give')} the label away, so any score would be too good."
        yield Finding(text, True, _dropping(bags, names))


def _counters(bags: Bags) -> Iterator[Finding]:
    if len(bags.instances) < _FEWEST_COUNTED_ROWS:
        return
    inside = np.diff(np.arange(len(bags)).repeat(bags.sizes)) == 0
    start = np.diff(bags.instances[: _FIRST_STEPS + 1], axis=0)
    counters = []
    for column in np.flatnonzero(np.isin(start[inside[:_FIRST_STEPS]], (0, 1)).all(axis=0)):
        steps = np.diff(bags.instances[:, column])
        counts_rows = (steps == 1).all()
        counts_instances = inside.sum() >= _FEWEST_COUNTED_ROWS - 1 and (steps[inside] == 1).all()
        counts_bags = len(bags) >= _FEWEST_COUNTED_BAGS and (steps == np.where(inside, 0, 1)).all()
        if counts_rows or counts_instances or counts_bags:
            counters.append(column)
    if counters:
        names = _names(bags, counters)
        text = (
            f"{_subject(names, 'counts', 'count')} the rows or bags; in a sorted file that tells the label."
        )
        yield Finding(text, True, _dropping(bags, names))


def _sentinels(bags: Bags, lows: Array, highs: Array) -> Iterator[Finding]:
    for value in _SENTINELS:
        columns = []
        for column in np.flatnonzero(((lows == value) | (highs == value)) & (lows < highs)):
            values = bags.instances[:, column]
            others = values[np.isfinite(values) & (values != value)]
            if len(others) and np.abs(others - value).min() > _SENTINEL_RANGES * np.ptp(others):
                columns.append(column)
        if columns:
            names = _names(bags, columns)
            text = (
                f"{_subject(names, 'holds', 'hold')} {value:.0f}, far from every other value: "
                "it probably stands for a missing cell."
            )
            mark = Remedy(f"Treat {value:.0f} as missing", "mark_missing", {"value": value, "names": names})
            yield Finding(text, True, (mark, *_dropping(bags, names)))


def _constants(bags: Bags, constant: Array) -> Iterator[Finding]:
    if names := _names(bags, constant):
        text = f"{_subject(names, 'has', 'have')} one value throughout, which tells no bags apart."
        yield Finding(text, bool(constant.all()), _dropping(bags, names))


def _duplicates(bags: Bags) -> Iterator[Finding]:
    if not (sets := identical_bags(bags)):
        return
    text = (
        f"{sum(map(len, sets)):,} bags have an identical twin, such as {listing(bags.ids[sets[0]], most=3)}."
    )
    title = "Keep one of each"
    if disputed := sum(len(twins) for twins in sets if labels_disagree(bags, twins)):
        text += f" For {disputed:,} of them the twins' labels disagree."
        title += ", and none where the labels disagree"
    yield Finding(text, False, (Remedy(title, "drop_duplicates"),) if disputed < len(bags) else ())


def _imbalance(bags: Bags) -> Iterator[Finding]:
    if bags.labels is None or not len(bags.classes):
        return
    classes, counts = np.unique(bags.labels[bags.labelled], return_counts=True)
    if len(classes) == 1:
        yield Finding(f"Every labelled bag is of class {classes[0]}, so there is nothing to predict.", True)
    elif bags.imbalanced:
        yield Finding(
            f"The classes are imbalanced: {counts.max():,} bags of class {classes[counts.argmax()]}, "
            f"{counts.min():,} of class {classes[counts.argmin()]}. Always answering the first is right "
            f"{counts.max() / counts.sum():.0%} of the time, so judge by balanced accuracy or AUC."
        )
