"""What every container is parsed into: named fields, which have no roles yet."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from milviz.bags import Array

Role: TypeAlias = Literal["bag", "label", "feature", "group", "position", "instance label", "ignored"]

# "None" and "-" are absent on purpose: both are used as class names.
MISSING = ("", "?", "na", "n/a", "nan", "null", "<na>", "#n/a", "#div/0!", "#value!", "#num!", "#ref!")
NUMBER = r"^[+-]?(\d[\d.,]*\d|\d|\d+\.|[.,]\d+)([eE][+-]?\d+)?$"
# Text that a spreadsheet would run. It is written behind an apostrophe, which reading takes off.
FORMULA = r"'*[=+\-@\t\r]"
_ESCAPED = re.compile(f"'{FORMULA}")
_DIGIT_GAP = "[ '’\u00a0\u202f]"
_SPACED_NUMBER = rf"^[+-]?\d{{1,3}}({_DIGIT_GAP}\d{{3}})+([.,]\d+)?$"
# Notes that start with this are also warnings.
LEFT_OUT = "Left out"
# Why a text column is left out; the check-up finds the note by it.
TEXT = "text, not numbers"


@dataclass(frozen=True, eq=False)
class Field:
    """One column of a table, or one named array.

    Attributes:
        values: Arrow text as the file spells it, a NumPy vector or matrix of numbers, or a sparse matrix.
        role, reason: set where the layout itself settles the role.
        about_bags: whether it describes whole bags, and so is no feature unless the user says so.
        sizes: the rows of each bag, where the container divides the rows itself.
        names: the names of a matrix's columns, if it has any.
        converted: the numbers in text that needed its decimal mark settled first.
    """

    name: str
    values: Any
    role: Role | None = None
    reason: str = ""
    about_bags: bool = False
    sizes: Array | None = None
    names: tuple[str, ...] | None = None
    converted: Array | None = None

    @classmethod
    def of_text(cls, name: str, cells: Iterable[str], **known: Any) -> Field:
        kept = [f"'{cell}" if _ESCAPED.match(cell) else cell for cell in cells]  # `text` takes one off
        return cls(name, pa.chunked_array([kept], pa.string()), **known)

    def __len__(self) -> int:
        return len(self.values) if self.is_written else int(self.values.shape[0])

    @property
    def is_written(self) -> bool:
        return isinstance(self.values, pa.ChunkedArray)

    @property
    def is_matrix(self) -> bool:
        return not self.is_written and self.values.ndim == 2

    @property
    def width(self) -> int:
        return int(self.values.shape[1]) if self.is_matrix else 1

    @cached_property
    def filled(self) -> pa.ChunkedArray:
        """The written cells, trimmed, with null for every spelling of a missing value."""
        cells = pc.replace_substring(pc.utf8_trim_whitespace(self.values), "−", "-")
        if pc.any(spaced := pc.match_substring_regex(cells, _SPACED_NUMBER)).as_py():
            cells = pc.if_else(spaced, pc.replace_substring_regex(cells, _DIGIT_GAP, ""), cells)
        return pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING)), None, cells)

    @cached_property
    def numbers(self) -> Any:
        """The values as numbers, or None if some cell is text."""
        if not self.is_written:
            return self.values
        if self.converted is not None:
            return self.converted
        as_written = to_numbers(self.values)
        return to_numbers(self.filled) if as_written is None else as_written

    @cached_property
    def text(self) -> Array:
        """The values as ids: `007`, `7` and `NA` all differ."""
        if not self.is_written:
            codes, distinct = pd.factorize(self.values)
            return np.array([*(str(plain(value)) for value in distinct.tolist()), ""], dtype=object)[codes]
        cells = pc.replace_substring_regex(pc.utf8_trim_whitespace(self.values), f"^'({FORMULA})", r"\1")
        return np.asarray(cells.to_numpy())

    @cached_property
    def id_codes(self) -> Array:
        """Equal for equal ids, counting from 0 in order of appearance."""
        return np.asarray(pd.factorize(self.text)[0])

    @cached_property
    def value_codes(self) -> Array:
        """Equal for equal values (`1` and `1.0`, `Yes` and `yes`), and -1 where missing."""
        values = pc.utf8_lower(self.filled).to_numpy() if self.numbers is None else self.numbers
        return np.asarray(pd.factorize(values)[0])

    @property
    def is_discrete(self) -> bool:
        """Whether it holds text or whole numbers, as ids and classes do."""
        return not self.is_matrix and (self.numbers is None or is_whole(self.numbers))

    def take(self, rows: Array, **changes: Any) -> Field:
        converted = None if self.converted is None else self.converted[rows]
        values = self.values.take(rows) if self.is_written else self.values[rows]
        return replace(self, values=values, converted=converted, sizes=None, **changes)

    def preview(self, count: int = 5) -> tuple[str, ...]:
        if self.is_written:
            return tuple(self.values[:count].to_pylist())
        if not self.is_matrix:
            return tuple(str(plain(value)) for value in self.values[:count].tolist())
        first = self.values[:1, :count]
        first = first.toarray() if sparse.issparse(first) else first
        return (f"{len(self):,} × {self.width:,}", *(f"{value:g}" for value in first.ravel()))


@dataclass(frozen=True, eq=False)
class Parsed:
    """The content of the opened files.

    Attributes:
        is_table: whether the fields are columns, any of which may be a feature, rather than named arrays.
        headerless: whether the columns' names are made up ("column 1").
        stated: the attributes of `Bags` that a file written by `to_npz` states outright.
    """

    layout: str
    fields: tuple[Field, ...]
    is_table: bool = True
    headerless: bool = False
    encoding: str | None = None
    notes: tuple[str, ...] = ()
    stated: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Question:
    """A choice that only the user can make: `options` maps a caption to a value of `keyword`."""

    text: str
    keyword: str
    options: Mapping[str, Any]

    def __str__(self) -> str:
        values = [f"{self.keyword}={value!r}" for value in self.options.values()]
        return f"{self.text} Pass {listing(values, 'or')}."


class Unsettled(Exception):
    """Stops the reading at a question."""

    def __init__(self, text: str, keyword: str, options: Mapping[str, Any]) -> None:
        self.question = Question(text, keyword, options)


def to_numbers(cells: pa.ChunkedArray) -> Array | None:
    try:
        pc.cast(cells[:16], pa.float64())  # a cast that fails on every cell is slow
        return np.asarray(pc.cast(cells, pa.float64()).to_numpy())
    except pa.ArrowInvalid:
        return None


def is_number(cell: str) -> bool:
    return re.match(NUMBER, cell) is not None


def is_whole(numbers: Array) -> bool:
    return bool(np.all((numbers == np.round(numbers)) | np.isnan(numbers)))


def plain(value: Any) -> Any:
    """A whole number as an int, so that it is shown as 1 rather than 1.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def listing(items: Iterable[Any], joint: str = "and", most: int = 6) -> str:
    """The first few items as a phrase: "a, b and 7 more"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats: "a", "a (2)"."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        unique = name
        while seen[unique]:
            seen[name] += 1
            unique = f"{name} ({seen[name]})"
        seen[unique] += 1
        result.append(unique)
    return result
