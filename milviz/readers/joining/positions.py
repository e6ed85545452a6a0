"""When a part without names fits the data by position, and in which order."""

import re
from dataclasses import replace

import numpy as np

from milviz.bags import Array
from milviz.readers import shapes
from milviz.readers.joining import keys
from milviz.readers.joining.keys import Match
from milviz.readers.ledger import Ledger
from milviz.readers.names import has_role, role_of
from milviz.readers.numbers import read_numbers
from milviz.readers.parsed import FILE, Field, Part, listing
from milviz.readers.questions import Question

_MOST_DIGITS = 20  # numbers inside names are padded to this, so that s2 sorts before s10


def fits(data: Part, side: Part) -> bool:
    if side.files is not None:
        return False
    main = shapes.principal(data) or data.fields[0]
    if (matrix := shapes.principal(side)) and not side.is_table:
        return len(matrix) == len(main) and data.files is None and _has_ids_or_vectors(data, side)
    counts = _fitting_lengths(data, side)
    if side.is_table:
        return len(side.fields[0]) in counts
    # Arrays that are meant as labels or ids go in even if they do not fit, so that the misfit is reported.
    has_role = any(role_of(field, True)[0] in ("bag", "label", "group") for field in side.fields)
    return has_role or any(len(field) in counts or shapes.purpose(field) for field in side.fields)


def is_meant_to_fit(data: Part, side: Part) -> bool:
    """A log may have as many rows as there are bags, so a table needs more than its length."""
    if not keys.has_names(data):
        return True
    is_telling = not side.is_table or len(side.fields) == 1 or has_role(side, "label", "group", "position")
    return is_telling and not (has_role(side, "bag") and keys.has_names(side))


def continues_the_splits(data: Part, side: Part, match: Match) -> bool:
    """y_train and y_test have a value for each bag of X_train and X_test, in the same order of files."""
    by_files = match.key is data.files and match.column is side.files and not side.is_table
    is_aligned = by_files and match.found.tolist() == list(range(len(match.column.ids)))
    return (
        is_aligned and not match.is_row_by_row and len(match.column) > match.count and has_role(data, "bag")
    )


def without_series_header(side: Part, data: Part, ledger: Ledger) -> Part:
    """pandas writes a 0 above a column that has no name, which shows only in there being one row too many."""
    field, counts = side.fields[0], _fitting_lengths(data, side)
    if len(side.fields) > 1 or field.cells is None or len(field) in counts or len(field) - 1 not in counts:
        return side
    if field.text[0] != "0":
        return side
    rest = ledger.take([field], np.arange(1, len(field)), f"The 0 at the top of {side.name} is its heading.")
    return replace(side, fields=tuple(read_numbers(rest, ledger)))


def _fitting_lengths(data: Part, side: Part) -> set[int]:
    """The numbers of instances and of bags, as far as they are known yet."""
    counts = {len(field) for field in data.fields} | {len(key.ids) for key in keys.keys_of(data, side)}
    counts |= {len(field.sizes) for field in data.fields if field.sizes is not None}
    if data.files is None:  # an instance may be in each column
        counts.add(len(data.fields) if data.headerless else (shapes.principal(data) or data.fields[0]).width)
    return counts


def _has_ids_or_vectors(data: Part, side: Part) -> bool:
    """Two bare matrices of one height are more likely two bags than two views of the same instances."""
    return len(data.fields) + len(side.fields) > 2 or role_of(side.fields[0], True)[0] is not None


def bag_positions(ids: Array, bag: Field, field: Field, ledger: Ledger) -> Array:
    """Where each bag stands in an array that has a value for each bag, but no names."""
    is_numeric = bag.numbers is not None and bag.name != FILE
    numbered = [
        [part.zfill(_MOST_DIGITS) if part.isdecimal() else part for part in re.split(r"(\d+)", n)]
        for n in ids
    ]
    orders = {
        "sorted": np.argsort(
            bag.numbers[np.unique(bag.id_codes, return_index=True)[1]] if is_numeric else ids
        ),
        "appearance": np.arange(len(ids)),
        "numbered": np.array(sorted(range(len(ids)), key=numbered.__getitem__)),
    }
    options: dict[str, str] = {}
    for name, order in orders.items():
        if not any((order == orders[other]).all() for other in options.values()):
            options[f"{name.capitalize()}: {listing(ids[order], most=5)}"] = name
    chosen = "sorted"
    if len(options) > 1:
        text = f"{field.name!r} has a value for each bag but no names, and the bags can be in several orders."
        chosen = ledger.decide("Order of the bags", Question(text, "bag_order", options))
    return np.argsort(orders[chosen])
