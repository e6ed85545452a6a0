"""What every format is parsed into: parts made of named fields, which have no roles yet."""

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
from milviz.errors import InputError

Role: TypeAlias = Literal["bag", "label", "feature", "group", "position", "instance label", "ignored"]
Declared: TypeAlias = Literal["", "numeric", "nominal", "text", "date", "index"]

# The fields that tell which file and folder a row is from, and the name of an array that has none.
FILE, FOLDER, UNNAMED = "file name", "folder", "array"
# "None" and "-" are absent on purpose: both are used as class names.
MISSING = ("", "?", "na", "n/a", "nan", "null", "<na>", "#n/a")
# Spreadsheets translate their errors but keep the form: #NV, #¡DIV/0!, #ЗНАЧ!, #NAME?, ####, Err:502.
_ERROR = re.compile(r"#[¡¿]?[^\W\d_](?:[^\W\d]|[/. ])+0?[!?]?|###+|(Err|Fehler|Erreur|Errore|Ошибка):5\d\d")
NUMBER = r"^[+-]?(\d[\d.,]*\d|\d|\d+\.|[.,]\d+)([eE][+-]?\d+)?$"
# Text that a spreadsheet would run. It is written behind an apostrophe, which reading takes off.
FORMULA = r"'*[=+\-@\t\r]"
_ESCAPED = re.compile(f"'{FORMULA}")
_NUMBER = re.compile(NUMBER)


class LeftOut(str):
    """A note on something that is in the files but not in the bags. In Python it is also a warning."""


class TextLeftOut(LeftOut):
    """A note on columns of text, which the check-up repeats."""


class NotData(InputError):
    """A file that is no dataset, such as a log. Alone it is refused; beside data it is left out."""


@dataclass(frozen=True, eq=False)
class Field:
    """One column of a table, or one named array.

    Attributes:
        numbers: a vector, a matrix or a sparse matrix; None while some cell is text.
        cells: the text as the file spells it, where it is written as text.
        role, reason: set where the layout itself settles the role.
        declared: its type, in formats that state one.
        about_bags: whether it describes whole bags, and so is no feature unless the user says so.
        sizes: the rows of each bag, where the container divides the rows itself.
        names: the names of a matrix's columns, if it has any.
        heading: the name that tells its role, where `name` had to be another.
        strays: the rows that hold text, in a column of numbers.
        fault: why it cannot be used. That blocks the reading only if it is needed.
        origin: each row's number in its file, and later in the `Ledger`; None if the field is made up.
    """

    name: str
    numbers: Any = None
    cells: Any = None
    role: Role | None = None
    reason: str = ""
    declared: Declared = ""
    about_bags: bool = False
    sizes: Array | None = None
    names: tuple[str, ...] | None = None
    heading: str = ""
    strays: Array | None = None
    fault: str = ""
    origin: Array | None = None

    @classmethod
    def of_text(cls, name: str, cells: Iterable[str], **known: Any) -> Field:
        return cls(name, cells=text_cells(cells), **known)

    def __len__(self) -> int:
        return int(self.numbers.shape[0]) if self.cells is None else len(self.cells)

    @property
    def is_matrix(self) -> bool:
        return self.numbers is not None and self.numbers.ndim == 2

    @property
    def width(self) -> int:
        return int(self.numbers.shape[1]) if self.is_matrix else 1

    @property
    def is_verbatim(self) -> bool:
        """Whether the file vouches for its text, so that `NA` is a value and `EU` is not `eu`."""
        return self.declared in ("nominal", "text", "date")

    @cached_property
    def text(self) -> Array:
        """The values as ids: `007`, `7` and `NA` all differ."""
        if self.cells is None:
            codes, distinct = pd.factorize(self.numbers)
            return np.array([*(str(plain(value)) for value in distinct.tolist()), ""], dtype=object)[codes]
        cells = pc.utf8_trim_whitespace(self.cells)
        if pc.any(pc.starts_with(cells, "'")).as_py():
            cells = pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")
        return np.asarray(cells.to_numpy())

    @cached_property
    def id_codes(self) -> Array:
        """Equal for equal ids, counting from 0 in order of appearance."""
        return np.asarray(pd.factorize(self.text)[0])

    @cached_property
    def ids(self) -> Array:
        """The distinct ids, in order of appearance."""
        return np.asarray(self.text[np.unique(self.id_codes, return_index=True)[1]])

    @cached_property
    def is_blank(self) -> Array:
        """Which cells are empty or hold a spreadsheet's error."""
        if self.cells is None or self.is_verbatim:
            return np.asarray(self.text == "")
        cells = pc.utf8_trim_whitespace(self.cells)
        blank = np.asarray(pc.binary_length(cells).to_numpy() == 0)
        if (pc.starts_with(cells, "#").to_numpy() | blank).all():  # names such as #AB and #CD
            return np.asarray(blank | pc.ends_with(cells, "!").to_numpy())
        return np.asarray(blank | spreadsheet_errors(cells))

    @cached_property
    def value_codes(self) -> Array:
        """Equal for equal values (`1` and `1.0`, `Yes` and `yes`), and -1 where missing."""
        if self.numbers is not None:
            return np.asarray(pd.factorize(self.numbers)[0])
        if self.is_verbatim:
            return np.asarray(pd.factorize(np.where(self.is_blank, np.array(None), self.text))[0])
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(self.cells))
        missing = self.is_blank | pc.is_in(cells, pa.array(MISSING)).to_numpy()
        return np.asarray(pd.factorize(np.where(missing, np.array(None), cells.to_numpy()))[0])

    @property
    def is_discrete(self) -> bool:
        """Whether it holds text or whole numbers, as ids and classes do."""
        return not self.is_matrix and (self.numbers is None or is_whole(self.numbers))

    def preview(self, count: int = 5) -> tuple[str, ...]:
        if self.cells is not None:
            return tuple(self.cells[:count].to_pylist())
        if not self.is_matrix:
            return tuple(str(plain(value)) for value in self.numbers[:count].tolist())
        first = self.numbers[:1, :count]
        first = first.toarray() if sparse.issparse(first) else first
        return (f"{len(self):,} × {self.width:,}", *(f"{value:g}" for value in first.ravel()))


@dataclass(frozen=True, eq=False)
class Part:
    """The content of one file or sheet, or of several once they are stacked or joined.

    Attributes:
        is_table: whether the fields are columns, any of which may be a feature, rather than named arrays.
        headerless: whether the columns' names are made up ("column 1").
        separator: of a table that is written as text, whose numbers may then be in any locale.
        may_have_totals: whether it may come from a spreadsheet.
        stated: what a file that milviz wrote settles outright.
        name: the file's path within what was opened; of several, the first.
        workbook: the file that it is a sheet of.
    """

    layout: str
    fields: tuple[Field, ...]
    is_table: bool = True
    headerless: bool = False
    separator: str = ""
    may_have_totals: bool = False
    notes: tuple[str, ...] = ()
    stated: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    workbook: str = ""

    @property
    def files(self) -> Field | None:
        """The file of each row, in a part that is stacked from several."""
        return next((first for first in self.fields[:1] if first.name == FILE and first.origin is None), None)

    @property
    def is_anonymous(self) -> bool:
        """Whether only the file's name can say what it holds."""
        return self.headerless or [field.name for field in self.fields] == [UNNAMED]


def text_cells(cells: Iterable[str]) -> pa.ChunkedArray:
    kept = [f"'{cell}" if _ESCAPED.match(cell) else cell for cell in cells]  # `Field.text` takes one off
    return pa.chunked_array([kept], pa.string())


def spreadsheet_errors(cells: Any) -> Array:
    """Which of some trimmed cells are a spreadsheet's error."""
    suspects = pc.unique(cells.filter(pc.match_substring_regex(cells, r"^#|:5\d\d$"))).to_pylist()
    errors = [
        cell for cell in suspects if _ERROR.fullmatch(cell) and (cell[0] != "#" or cell == cell.upper())
    ]
    return np.asarray(pc.is_in(cells, pa.array(errors, pa.string())))


def renamed_apart(fields: list[Field]) -> tuple[Field, ...]:
    names = distinct_names(field.name for field in fields)
    return tuple(
        f if f.name == name else replace(f, name=name) for f, name in zip(fields, names, strict=True)
    )


def cell_count(fields: Iterable[Field]) -> int:
    """The size of some fields; of a sparse matrix, only what is stored."""
    return sum(f.numbers.nnz if sparse.issparse(f.numbers) else len(f) * f.width for f in fields)


def left_out(what: str, why: str) -> LeftOut:
    return LeftOut(f"Left out: {what} ({why}).")


def is_number(cell: str) -> bool:
    return _NUMBER.match(cell) is not None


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
