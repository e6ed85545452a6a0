"""Rows that only fill bags up to one size are no instances."""

import numpy as np
from scipy import sparse

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers import shapes
from milviz.readers.parsed import Field, left_out, listing
from milviz.readers.questions import Question
from milviz.readers.roles.assignment import Assignment
from milviz.readers.structure import places_within

_MOST_COLUMNS = 64  # a row that is one value across this many columns is filler, whatever the rest holds
# Filler is NaN, one of these, or a negative stand-in such as -999.
_USUAL_FILLERS, _HIGHEST_NEGATIVE_STAND_IN = (0, -1, 999, 9999, 99999), -99
# Flat rows are data if chance explains this share of them, and is this likely to put them all at the ends.
_SHARE_BY_CHANCE, _CHANCE_AT_THE_ENDS = 0.05, 1e-4


def drop_padding(assignment: Assignment) -> None:
    """A mask or the bags' sizes say which rows are padding. Filler alone is a question, unless it is NaN."""
    owners, ledger = assignment.owners, assignment.ledger
    sizes = np.bincount(owners)
    if np.ptp(sizes) or sizes[0] < 2 or assignment.parsed.stated.get("padding") is False:
        return
    places = places_within(owners)
    filler, value = _filler(assignment.having("feature"), owners, places, sizes[0])
    stated = [
        (field, found)
        for field in assignment.fields
        if assignment.roles[field.name][1] in (shapes.SIZES, shapes.MASK) and len(field) == len(owners)
        if (found := _stated(field, filler, places, sizes[0])).any()
    ]
    padding, why = filler, "padding"
    if stated:
        source, padding = stated[0]
        why = f"padding, as {source.name!r} says"
    if not padding.any():
        return
    text = (
        f"Every bag has {sizes[0]:,} rows, and rows of nothing but {value:g} stand at the bags' ends "
        f"({padding.sum():,} in all). They may be padding."
    )
    options = {"Leave the padding out": True, "Keep every row as an instance": False}
    sure = True if stated or np.isnan(value) else None
    if sure is None and padding.sum() == 1:  # such as a point at the origin
        sure = False
        ledger.notes.append(f"One row of nothing but {value:g} ends a bag, and could be padding.")
    if ledger.decide("Padding", Question(text, "padding", options), sure):
        if padding.all():
            raise InputError("Every row is marked as padding.")
        if len(empty := assignment.ids[np.bincount(owners[~padding], minlength=len(sizes)) == 0]):
            ledger.notes.append(left_out(f"bag {listing(empty)}", "no instances"))
        assignment.keep_rows(np.flatnonzero(~padding), left_out(f"{padding.sum():,} rows", why))


def _filler(features: list[Field], owners: Array, places: Array, size: int) -> tuple[Array, float]:
    """The rows of one value throughout, if they all stand at the same end of their bags; and that value."""
    none = np.zeros(len(owners), bool)
    columns = features[:_MOST_COLUMNS]
    if sparse.issparse(columns[0].numbers):
        # Two stand-in columns, which are equal only in a row of zeros.
        totals = abs(sparse.csr_array(columns[0].numbers)).sum(axis=1)
        values = np.column_stack([totals, 2 * totals])
    else:
        values = np.column_stack(
            [field.numbers.reshape(len(owners), -1)[:, :_MOST_COLUMNS] for field in columns]
        )
    is_flat = (values == values[:, :1]).all(axis=1) | np.isnan(values).all(axis=1)
    for distance in (size - 1 - places, places):
        found = values[is_flat & (distance == 0), 0]
        usual = found[
            np.isnan(found) | np.isin(found, _USUAL_FILLERS) | (found <= _HIGHEST_NEGATIVE_STAND_IN)
        ]
        if not len(usual):
            continue
        flagged = is_flat & (np.isnan(values[:, 0]) if np.isnan(usual[0]) else values[:, 0] == usual[0])
        flagged[flagged] = _is_flat_throughout(features, np.flatnonzero(flagged), usual[0])
        at_the_end = flagged & (distance < np.bincount(owners, flagged)[owners])
        # Filler among the instances is ordinary data, as in sparse counts; so is a bag of nothing else.
        has_mixed_bags = (np.bincount(owners, flagged) % size).any()
        if (
            (at_the_end == flagged).all()
            and has_mixed_bags
            and not _is_chance(values, flagged, usual[0], size)
        ):
            return flagged, float(usual[0])
    return none, 0.0


def _is_chance(values: Array, flagged: Array, value: float, size: int) -> bool:
    """Sparse counts have a few rows of zeros, and those few may well stand at the ends of bags."""
    expected = len(values) * (values[~flagged] == value).mean(axis=0).prod()
    return bool(
        expected > _SHARE_BY_CHANCE * flagged.sum() and (1 / size) ** flagged.sum() > _CHANCE_AT_THE_ENDS
    )


def _is_flat_throughout(features: list[Field], rows: Array, value: float) -> Array:
    flat = np.ones(len(rows), bool)
    for field in features:
        if not sparse.issparse(field.numbers) and len(rows):
            cells = field.numbers[rows].reshape(len(rows), -1)
            flat &= (np.isnan(cells) if np.isnan(value) else cells == value).all(axis=1)
    return flat


def _stated(field: Field, filler: Array, places: Array, size: int) -> Array:
    """The rows that a mask or an array of sizes marks as padding."""
    values = field.numbers
    if field.reason == shapes.SIZES:
        if field.is_matrix or not ((values >= 0) & (values <= size)).all():
            raise InputError(f"{field.name!r} gives a bag more instances than its {size:,} rows.")
        at_the_start = places < size - values
        return np.asarray(at_the_start if (at_the_start == filler).all() else places >= values)
    if field.is_matrix or len(np.unique(values)) != 2 or not (values == 0).any():
        return np.zeros(len(places), bool)
    # Libraries disagree on whether true marks the instances or the padding: the rows tell, or else the name.
    marked = values != 0
    if filler.any() and (marked[filler].all() or not marked[filler].any()):
        return np.asarray(marked == marked[filler][0])
    return np.asarray(marked if "pad" in field.name.casefold() or not marked[places == 0].any() else ~marked)
