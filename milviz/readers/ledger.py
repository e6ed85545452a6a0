"""The account of one reading: where each cell came from, what was left out and why, and what was decided.

Every cell that enters must end in a field with a role, or be given up with a reason; `close` checks that.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers.choices import Choices, as_list
from milviz.readers.limits import check_limit
from milviz.readers.parsed import Field, Part, listing
from milviz.readers.questions import Decision, Question, Unsettled


class Unaccounted(InputError):
    """The reader lost or invented something. Refusing is better than returning such bags."""

    def __str__(self) -> str:
        return f"The reading does not add up, which is a fault in milviz: {self.args[0]}."


class Ledger:
    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.notes: list[str] = []
        self.decisions: list[Decision] = []
        # Rows are numbered through all the files. Each block of them has its first origin, its file, and
        # the numbers that a spreadsheet shows, which need not be distinct. -1 is a blank that a join added.
        self._starts, self._names = [0], [""]
        self._shown: list[Array | None] = [None]
        self._next = 0
        self._unsettled_cells = 0

    def enter(self, part: Part) -> Part:
        """The part with the origin of every row."""
        return replace(part, fields=tuple(self._entered(part.fields, part.name)))

    def _entered(self, fields: Sequence[Field], name: str) -> list[Field]:
        origins: dict[tuple[int, int], Array] = {}
        entered = []
        for field in fields:
            if (key := (id(field.origin), len(field))) not in origins:
                origins[key] = np.arange(self._next, self._next + len(field))
                self._starts.append(self._next)
                self._names.append(name)
                self._shown.append(field.origin)
                self._next += len(field)
            entered.append(replace(field, origin=origins[key]))
        self._unsettled_cells += _cells(entered)
        return entered

    def give_up(self, fields: Sequence[Field], note: str | None) -> None:
        """These fields go no further. Without a note, they were used up, as a join uses up its key."""
        self._unsettled_cells -= _cells(fields)
        if note:
            self.notes.append(note)

    def reshaped(self, old: Sequence[Field], new: Sequence[Field]) -> list[Field]:
        """`new` holds the content of `old` in another shape, so its rows are numbered afresh."""
        self.give_up(old, None)
        return self._entered([replace(field, origin=None) for field in new], listing(self.files(old)))

    def take(
        self, fields: Sequence[Field], rows: Array, note: str | None = None, **changes: Any
    ) -> list[Field]:
        """These rows of each field, with blanks for -1. Rows that are not taken need a `note`."""
        check_limit("cells", len(rows) * sum(field.width for field in fields if not _is_sparse(field)))
        absent = rows < 0
        arrow_rows = pa.array(rows, mask=absent)
        origins: dict[int, Array] = {}
        taken = []
        for field in fields:
            if field.origin is not None and id(field.origin) not in origins:
                origins[id(field.origin)] = np.where(absent, -1, field.origin[rows])
            numbers = None if field.numbers is None else field.numbers[rows]
            cells = None if field.cells is None else field.cells.take(arrow_rows).fill_null("")
            if absent.any() and numbers is not None and not _is_sparse(field):
                if cells is None and numbers.dtype.kind in "iu" and not field.is_matrix:
                    cells = pa.chunked_array([pa.array(numbers, mask=absent).cast(pa.string()).fill_null("")])
                numbers = numbers.astype(np.result_type(numbers, np.float32))
                numbers[absent] = np.nan
            strays = None if field.strays is None else np.flatnonzero(np.isin(rows, field.strays))
            origin = origins.get(id(field.origin))
            taken.append(
                replace(
                    field, numbers=numbers, cells=cells, strays=strays, origin=origin, sizes=None, **changes
                )
            )
        if note is not None:
            self._unsettled_cells -= _cells(fields) - _cells(taken)
            if note:
                self.notes.append(note)
        return taken

    def close(self, fields: Sequence[Field], features: Sequence[Field], instances: int) -> None:
        """Check that `fields` hold every cell not given up, and that each instance is a row of its own."""
        if lost := self._unsettled_cells - _cells(fields):
            raise Unaccounted(f"{abs(lost):,} cells are {'lost' if lost > 0 else 'counted twice'}")
        origins = {id(field.origin): field.origin for field in features if not field.about_bags}
        for origin in origins.values():
            if origin is not None and _distinct_rows(origin) + (origin < 0).sum() != instances:
                raise Unaccounted(f"{_distinct_rows(origin):,} rows became {instances:,} instances")

    def place(self, field: Field, row: int) -> str:
        """Where a cell is, as "Row 7 of labels.csv"."""
        return f"Row {self.rows(field, np.array([row]))}"

    def rows(self, field: Field, rows: Array) -> str:
        """Some rows, as "7 and 9 of labels.csv"."""
        origins = np.array([-1]) if field.origin is None else field.origin[rows]
        if not (origins >= 0).any():
            return listing(rows + 1)
        origins = origins[origins >= 0]
        blocks = np.searchsorted(self._starts, origins, side="right") - 1
        within, shown = origins[blocks == blocks[0]] - self._starts[blocks[0]], self._shown[blocks[0]]
        others = len(np.unique(blocks)) - 1
        elsewhere = f", and rows of {others:,} more files" if others else ""
        numbers = within + 1 if shown is None else shown[within]
        return f"{listing(numbers)} of {self._names[blocks[0]]}{elsewhere}"

    def files(self, fields: Sequence[Field]) -> list[str]:
        """The names of the parts that these fields come from."""
        origins = {id(field.origin): field.origin for field in fields if field.origin is not None}
        blocks = np.searchsorted(self._starts, np.concatenate([[-1], *origins.values()]), side="right") - 1
        return list(dict.fromkeys(self._names[block] for block in np.unique(blocks)[1:]))

    def decide(self, title: str, question: Question, unless_chosen: Any = None) -> Any:
        """The user's answer, or else `unless_chosen`; with neither, the reading stops at the question."""
        chosen = getattr(self.choices, question.keyword)
        if chosen is None and unless_chosen is None:
            raise Unsettled(question)
        chosen = unless_chosen if chosen is None else chosen
        if all(title != decision.title for decision in self.decisions):
            self.decisions.append(Decision(title, question, chosen))
        return chosen

    def ignoring(self, field: Field) -> dict[str, dict[str, Any]]:
        """The answer that leaves a column out."""
        return {f"Leave out {field.name}": {"ignore": [*as_list(self.choices.ignore), field.name]}}

    def skipping(self, names: Sequence[str]) -> dict[str, list[str]]:
        """The option that leaves files out."""
        return {f"Leave out {listing(names)}": [*as_list(self.choices.skip), *names]}


def _is_sparse(field: Field) -> bool:
    return bool(sparse.issparse(field.numbers))


def _distinct_rows(origin: Array) -> int:
    ordered = np.sort(origin[origin >= 0])
    return int(np.count_nonzero(np.diff(ordered, prepend=-1)))


def _cells(fields: Sequence[Field]) -> int:
    """How many cells of the files these fields hold, however often they repeat them."""
    rows: dict[int, int] = {}
    total = 0
    for field in fields:
        if _is_sparse(field):
            total += field.numbers.nnz
        elif field.origin is not None:
            if id(field.origin) not in rows:
                rows[id(field.origin)] = _distinct_rows(field.origin)
            total += rows[id(field.origin)] * field.width
    return total
