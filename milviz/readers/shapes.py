"""Fit named arrays to one another: which way up a matrix is, and what divides its rows into bags."""

import re
from dataclasses import replace

import numpy as np
from scipy import sparse

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers.ledger import Ledger
from milviz.readers.limits import check_limit
from milviz.readers.names import role_of
from milviz.readers.parsed import Field, Part

SIZES, MASK = "the number of instances in each bag", "it tells the instances from padding"
_NAMES = {
    SIZES: r"((bag|seq)_?)?(sizes?|lengths?|lens?|counts?)|n(um)?_?(instances|inst|patches|tiles)",
    MASK: r"(.*_)?masks?|(is_?)?(valid|pad|padded|padding)",
}


def principal(part: Part) -> Field | None:
    """The array of a part that is likeliest to hold instances."""
    usable = [
        field
        for field in part.fields
        if (field.is_matrix or field.sizes is not None)
        and role_of(field, True)[0] in (None, "feature", "bag", "ignored")
        and not purpose(field)
    ]
    return max(
        usable,
        key=lambda f: (role_of(f, True)[0] == "feature", f.sizes is not None, len(f) > 1, f.width),
        default=None,
    )


def holds_bags(part: Part) -> bool:
    """Whether a container divides its instances into bags itself."""
    main = principal(part)
    if main is None or main.sizes is not None or part.is_table:
        return main is not None and main.sizes is not None
    return any(length > 1 and length in main.numbers.shape for length in _id_counts(part.fields))


def as_matrix(part: Part, name: str, ledger: Ledger) -> Part:
    """A table of numbers as one array."""
    matrix = Field(name, np.column_stack([field.numbers for field in part.fields]))
    return replace(
        part, fields=tuple(ledger.reshaped(part.fields, [matrix])), is_table=False, headerless=False
    )


def transposed(field: Field, ledger: Ledger) -> Field:
    return ledger.reshaped([field], [replace(field, numbers=field.numbers.T)])[0]


def flattened(field: Field, ledger: Ledger) -> Field:
    return ledger.reshaped([field], [replace(field, numbers=field.numbers.ravel())])[0]


def with_vectors(part: Part, ledger: Ledger) -> Part:
    """Arrays of one row as vectors, which is how MATLAB stores them."""
    fields = [
        flattened(field, ledger) if field.is_matrix and len(field) == 1 and field.sizes is None else field
        for field in part.fields
    ]
    return replace(part, fields=tuple(fields))


def arrange(part: Part, ledger: Ledger) -> Part:
    if part.is_table or part.layout == "milviz .npz":
        return part
    if (main := principal(part)) is None or len(main) > 1 or not _id_counts(part.fields) <= {1}:
        part = with_vectors(part, ledger)
    main, vectors = principal(part), [field for field in part.fields if not field.is_matrix]
    lengths = {len(field) for field in vectors if len(field) > 1}
    if main is None:
        is_table = len(lengths) == 1 and len(vectors) == len(part.fields)
        return replace(part, is_table=is_table)
    if not lengths and len(vectors) + 1 == len(part.fields) and _may_be_a_table(main):
        check_limit("columns", main.width)
        columns = [Field(f"column {n}", column) for n, column in enumerate(main.numbers.T, 1)]
        fields = (*ledger.reshaped([main], columns), *vectors)
        return replace(part, layout="matrix", fields=fields, is_table=True, headerless=True)
    arranged = [each for field in part.fields for each in _arranged(field, main, part, lengths, ledger)]
    return replace(part, fields=tuple(arranged))


def purpose(field: Field) -> str:
    """`SIZES` or `MASK`, if the name of an array says so."""
    name = (field.heading or field.name).rpartition(".")[2]
    if field.numbers is None or sparse.issparse(field.numbers):
        return ""
    return next((why for why, pattern in _NAMES.items() if re.fullmatch(pattern, name, re.IGNORECASE)), "")


def _id_counts(fields: tuple[Field, ...]) -> set[int]:
    ids = (field for field in fields if role_of(field, True)[0] == "bag" and field.sizes is None)
    return {len(field) * field.width for field in ids if not field.is_matrix or len(field) == 1}


def _may_be_a_table(matrix: Field) -> bool:
    """Whether a lone matrix may have the bag ids and labels among its columns."""
    return matrix.sizes is None and not sparse.issparse(matrix.numbers) and not role_of(matrix, True)[0]


def _arranged(field: Field, main: Field, part: Part, lengths: set[int], ledger: Ledger) -> list[Field]:
    role = role_of(field, True)[0]
    if field.is_matrix and field is not main and field.sizes is None and not sparse.issparse(field.numbers):
        is_padded = main.sizes is not None and not np.ptp(main.sizes)
        if is_padded and field.numbers.shape == (len(np.asarray(main.sizes)), np.asarray(main.sizes)[0]):
            if role is None and _marks_first_rows(field.numbers):
                return [replace(flattened(field, ledger), role="ignored", reason=MASK)]
            is_one_hot = role == "label" and _is_one_hot(field.numbers)
            field = field if is_one_hot else flattened(field, ledger)  # a value for each place in each bag
    if why := purpose(field):
        return [replace(field, role="ignored", reason=why)]
    if field is main and _has_bags_last(main, part):
        ledger.notes.append(f"{field.name!r} is instances × features × bags.")
        bags = field.numbers.reshape(len(np.asarray(field.sizes)), -1, field.width).transpose(2, 0, 1)
        turned = replace(field, numbers=np.concatenate(bags), sizes=np.full(len(bags), bags.shape[1]))
        return ledger.reshaped([field], [turned])
    if not field.is_matrix or field.sizes is not None:
        return [field]
    if role == "label":
        return ledger.reshaped([field], _label_columns(field))
    for sizes in (other for other in part.fields if purpose(other) == SIZES and other.is_discrete):
        if sizes.numbers.sum() == len(field) and sizes.numbers.min() >= 0:
            return [replace(field, sizes=sizes.numbers.astype(np.int64))]
    lengths = _id_counts(part.fields) & set(field.numbers.shape) or lengths
    if len(field) not in lengths and field.width in lengths:
        ledger.notes.append(f"{field.name!r} holds an instance in each column.")
        return [transposed(field, ledger)]
    return [field]


def _has_bags_last(main: Field, part: Part) -> bool:
    """MATLAB stacks equally large matrices along the last axis; the number of labels shows it."""
    counts = {
        len(field) for field in part.fields if role_of(field, True)[0] == "label" and not field.is_matrix
    }
    if main.sizes is None or main.reason or np.ptp(main.sizes):
        return False
    return counts == {main.width} and main.width not in (len(main.sizes), len(main))


def _marks_first_rows(values: Array) -> bool:
    """Whether each row is true up to some place and false from there, as a mask is under any name."""
    is_binary = np.isin(values, (0, 1)).all() and values[:, 0].all() and not values.all()
    return bool(is_binary and (values[:, 1:] <= values[:, :-1]).all())


def _is_one_hot(values: Array) -> bool:
    return bool(np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all())


def _label_columns(field: Field) -> list[Field]:
    check_limit("cells", len(field) * field.width)
    values = field.numbers.toarray() if sparse.issparse(field.numbers) else field.numbers
    values = values.T if values.shape[0] < values.shape[1] and not _is_one_hot(values) else values
    if _is_one_hot(values):
        return [Field(field.name, values.argmax(axis=1), role="label", reason="one-hot, counted from 0")]
    return [
        Field(f"{field.name} {n}", column, role="label", reason="its name")
        for n, column in enumerate(values.T, 1)
    ]


def turned_bags(main: Field, ledger: Ledger) -> Field:
    """Bags of one shape, each transposed."""
    if main.sizes is None or not main.is_matrix or np.ptp(main.sizes):
        raise InputError("transpose= is for a cell of bags that all have one shape.")
    bags = main.numbers.reshape(len(main.sizes), -1, main.width).transpose(0, 2, 1)
    turned = replace(main, numbers=np.concatenate(bags), sizes=np.full(len(bags), main.width))
    return ledger.reshaped([main], [turned])[0]
