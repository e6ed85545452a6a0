"""What the values of a column say about its role, where names say nothing."""

from collections.abc import Sequence

import numpy as np

from milviz.bags import Array
from milviz.readers.labels import label_values, positive_class
from milviz.readers.parsed import Field

# Ids and labels stand among so many of a table's first columns, or of its last.
FIRST_COLUMNS, LAST_COLUMNS = 3, 2
_FIRST_ROWS = 64  # most features vary inside a bag within these
# With fewer, a feature could look like a counter, an id or an instance label by chance.
_FEWEST_COUNTED, _FEWEST_REPEATS, _FEWEST_MARKED_BAGS = 4, 8, 10
_ROWS_PER_REPEAT = 3  # at most, for scattered numbers to be ids
# Equal values sit together if this share of the rows repeat the one above, and this many times chance.
_TOGETHER_SHARE, _TOGETHER_OVER_CHANCE = 0.3, 1.5


def at_the_ends(columns: Sequence[Field]) -> list[Field]:
    return list(dict.fromkeys([*columns[:FIRST_COLUMNS], *columns[-LAST_COLUMNS:]]))


def distinct(codes: Array) -> int:
    return int(codes.max()) + 1


def runs(codes: Array) -> Array:
    """Number the blocks of adjacent equal codes."""
    return np.concatenate([[0], np.cumsum(codes[1:] != codes[:-1])])


def places_within(codes: Array) -> Array:
    """For each row, how many earlier rows have its code."""
    order = np.argsort(codes, kind="stable")
    places = np.empty(len(codes), np.int64)
    places[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return places


def per_bag(codes: Array, owners: Array) -> tuple[Array, Array]:
    """Each bag's highest code, and whether the bag holds others too. Missing values (-1) do not count."""
    highest = np.full(distinct(owners), -1)
    np.maximum.at(highest, owners, codes)
    differs = (codes != highest[owners]) & (codes >= 0)
    return highest, np.bincount(owners[differs], minlength=len(highest)) > 0


def follows(field: Field, owners: Array) -> bool:
    """Whether a column varies, but never inside a bag."""
    if field.is_matrix:
        return False
    if field.numbers is not None:
        steps = np.diff(field.numbers[:_FIRST_ROWS].astype(float))
        if (np.nan_to_num(steps)[np.diff(owners[:_FIRST_ROWS]) == 0] != 0).any():
            return False
    return distinct(field.value_codes) > 1 and not per_bag(field.value_codes, owners)[1].any()


def is_counter(numbers: Array | None, owners: Array | None = None) -> bool:
    """Whether the numbers count the rows, through the table or through each bag."""
    if numbers is None or numbers.ndim > 1 or len(numbers) < _FEWEST_COUNTED or numbers[0] not in (0, 1):
        return False
    onward = np.diff(numbers) == 1
    if owners is not None and 2 * (same_bag := np.diff(owners) == 0).sum() >= len(onward):
        onward = onward[same_bag]
    return bool(onward.all())


def is_binary(field: Field) -> bool:
    return field.is_discrete and distinct(field.value_codes) == 2


def is_yes_or_no(field: Field) -> bool:
    """Whether a column holds two values of which one is plainly the positive."""
    return is_binary(field) and positive_class(label_values(field)[1]) is not None


def is_clustered(codes: Array) -> bool:
    """Whether equal values sit together, far more than chance would have it."""
    repeats, together = len(codes) - distinct(codes), int((codes[1:] == codes[:-1]).sum())
    by_chance = float((np.bincount(codes) ** 2).sum()) / len(codes)
    is_beyond_chance = together > max(_TOGETHER_SHARE * len(codes), _TOGETHER_OVER_CHANCE * by_chance)
    return repeats > 0 and (together == repeats or is_beyond_chance)


def may_be_ids(field: Field) -> bool:
    return field.is_discrete and 1 < distinct(field.id_codes) < len(field)


def find_bag(pool: Sequence[Field], witnesses: Sequence[Field], named: Sequence[Field]) -> Field | None:
    """The column of `pool` that is beyond doubt the bag id: the finest of those that group the rows.

    `witnesses` are columns that may be the label; `named` have a name that suits an id.
    """

    def groups_rows(field: Field) -> bool:
        if field.numbers is None or field in named or is_clustered(field.id_codes):
            return True
        repeats = len(field) - distinct(field.id_codes)
        others = (other for other in witnesses if other is not field)
        repeats_often = repeats >= max(_FEWEST_REPEATS, len(field) / _ROWS_PER_REPEAT)
        return repeats_often and any(follows(other, field.id_codes) for other in others)

    found = [field for field in pool if may_be_ids(field) and groups_rows(field)]
    if not found:
        return None
    bag = max(found, key=lambda field: (distinct(field.id_codes), field.numbers is None))
    for other in found:
        if other is bag:
            continue
        is_same_type = (other.numbers is None) == (bag.numbers is None)
        is_twin = is_same_type and distinct(other.id_codes) == distinct(bag.id_codes)
        if is_twin or not (follows(other, bag.id_codes) or is_binary(other)):
            return None
    return None if is_yes_or_no(bag) else bag  # two classes rather than two bags


def explains_label(field: Field, label: Field, owners: Array) -> bool:
    """Whether a column marks some instance in the bags of one class, and none in the other's."""
    if field.numbers is None or not is_yes_or_no(field) or not is_binary(label):
        return False
    marked = per_bag((field.numbers == 1).astype(int), owners)[0]
    classes = per_bag(label.value_codes, owners)[0]
    agrees = (marked == classes).all() or (marked == 1 - classes).all()
    return len(marked) >= _FEWEST_MARKED_BAGS and bool(agrees)
