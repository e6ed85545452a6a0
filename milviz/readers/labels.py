"""Label values: their type, the positive class, and whether they are classes or quantities."""

import re
from typing import Any

import numpy as np

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers.parsed import Field, is_whole, listing, plain

_POSITIVE_OVER_NEGATIVE = {
    *(("positive", "negative"), ("pos", "neg"), ("+", "-"), ("p", "n"), ("yes", "no"), ("y", "n")),
    *(("true", "false"), ("t", "f"), ("active", "inactive"), ("present", "absent"), ("abnormal", "normal")),
    *(("tumor", "normal"), ("tumour", "normal"), ("cancer", "normal"), ("malignant", "benign")),
}
_INT64_BOUND = 2**63
# How many distinct whole numbers are still classes.
_ALWAYS_CLASSES, _MOST_CLASSES, _FEWEST_BAGS_PER_CLASS = 10, 100, 4
_VALUES_PER_STRAY_WORD = 4


def label_values(field: Field) -> tuple[Array, Array]:
    """A code for each row (-1 where unlabelled), and the value of each code."""
    codes = field.value_codes
    found, rows = np.unique(codes, return_index=True)
    rows = rows[found >= 0]
    codes = np.where(codes < 0, -1, np.searchsorted(found[found >= 0], codes))
    if field.numbers is None:
        return codes, field.text[rows].astype(str)
    values = field.numbers[rows]
    is_integer = is_whole(values) and np.abs(values.astype(float)).max(initial=0) < _INT64_BOUND
    return codes, values.astype(np.int64 if is_integer else np.float64)


def decoded(codes: Array, values: Array, quantities: bool = False) -> Array:
    """The value of each code. Unlabelled is NaN among quantities and None among classes."""
    if (codes >= 0).all():
        return np.asarray(values[codes])
    if quantities or values.dtype.kind == "f":
        return np.append(values, np.nan)[codes]
    return np.array([*values.tolist(), None], dtype=object)[codes]


def positive_class(classes: Array) -> Any:
    """The positive one of two classes, where their spelling puts it beyond doubt."""
    if len(classes) != 2:
        return None
    for one, other in (classes.tolist(), classes.tolist()[::-1]):
        if not isinstance(one, str):
            if one == 1 and other in (0, -1):
                return plain(one)
        elif (one.casefold(), other.casefold()) in _POSITIVE_OVER_NEGATIVE or re.fullmatch(
            rf"(non|not|no)[-_ ]?{re.escape(one)}", other, re.IGNORECASE
        ):
            return one
    return None


def chosen_class(choice: Any, classes: Array) -> Any:
    """The class that `positive=` names, in the labels' own type."""
    for value in classes.tolist() if len(classes) <= 2 else ():
        if value == choice or str(value).casefold() == str(choice).casefold():
            return value
    raise InputError(f"positive={choice!r} must be one of two classes; the labels are {listing(classes)}.")


def are_quantities(field: Field, values: Array, n_bags: int) -> bool:
    """A declared type rules. Otherwise fractions are, and whole numbers that are too many to be classes."""
    if values.dtype.kind == "U" or len(values) <= 2 or field.is_verbatim:
        return False
    if field.declared == "numeric":
        return True
    most_classes = min(max(n_bags / _FEWEST_BAGS_PER_CLASS, _ALWAYS_CLASSES), _MOST_CLASSES)
    return values.dtype.kind == "f" or len(values) > most_classes


def is_mistyped(field: Field, values: Array) -> bool:
    """One word among many numbers would otherwise turn quantities into as many classes."""
    if field.strays is None or not len(field.strays):
        return False
    return field.declared == "numeric" or len(values) > _VALUES_PER_STRAY_WORD * len(
        set(field.text[field.strays])
    )
