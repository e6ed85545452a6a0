"""Rows that sum up other rows. They are known by their values, so their caption may be in any language."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from milviz.bags import Array
from milviz.readers.ledger import Ledger
from milviz.readers.parsed import Field, is_whole, left_out
from milviz.readers.questions import Question
from milviz.readers.structure import is_counter

Rows: TypeAlias = Array | range

_STATISTICS: tuple[Callable[[Array], Array], ...] = (
    lambda rows: np.nansum(rows, axis=0),
    lambda rows: np.ma.masked_invalid(rows).mean(axis=0).filled(np.nan),
)
# These count only beside a sum or a mean, or in a row with a blank.
_COMPANIONS: tuple[Callable[[Array], Array], ...] = (
    np.fmin.reduce,
    np.fmax.reduce,
    lambda rows: np.isfinite(rows).sum(axis=0),
    lambda rows: np.ma.median(np.ma.masked_invalid(rows), axis=0).filled(np.nan),
    lambda rows: np.ma.masked_invalid(rows).std(axis=0).filled(np.nan),
    lambda rows: np.ma.masked_invalid(rows).std(axis=0, ddof=1).filled(np.nan),
)
# A total that went stale, or was taken over filtered rows, is still known by these.
_CAPTIONS = {"total", "totals", "grand total", "sum", "mean", "average"}
_MOST_AT_THE_END, _MOST_COLUMNS, _MOST_BLOCKS = 8, 12, 50_000
# The chance that an ordinary row fits as well: below the first it is a total, below the second a question.
_SURE, _DOUBTFUL = 1e-4, 1e-2
_CHANCE_OF_A_BLANK = 0.1
_LOOSE_FIT = 0.1  # the chance up to which a row beside a total is taken for another statistic
_FEWEST_ROWS = 3  # two and their total
_FEWEST_FOR_A_RANGE = 10  # rows, before one can be said to lie outside their range
_TYPING_ROWS, _COMPARED_ROWS = 100, 1000  # the first rows stand for a whole column
# Columns of text, and of whole numbers, that may name a subtotal's bag; and those that may hold a caption.
_KEY_COLUMNS, _CAPTION_COLUMNS = 2, 3
_USUAL_LAST_PLACE = 1e-3  # among fractions, 5 is 5.000 and not a rounded 5.4
_FLOAT32_ROUNDING = 1e-7


def without_totals(fields: Sequence[Field], ledger: Ledger, is_saved: bool) -> list[Field] | None:
    """A table's columns without its totals and subtotals, or None if it has none."""
    if len(fields[0]) < _FEWEST_ROWS or len(set(map(len, fields))) > 1:
        return None
    table = _Table(fields)
    with np.errstate(all="ignore"):
        found = table.subtotals()
        found |= table.at_the_ends(np.delete(np.arange(len(table.values)), list(found)))
    # In a file that milviz saved, only a row that lacks its label can have been added since.
    if not found or (is_saved and not (max(found.values()) < _SURE and all(map(table.has_a_blank, found)))):
        return None
    rows = np.array(sorted(found))
    where = f"row {ledger.rows(fields[0], rows)}"
    options = {"Leave it out: it holds totals": True, "Keep it: it is an instance": False}
    question = Question(f"The values in {where} look like totals of other rows.", "totals", options)
    sure = True if max(found.values()) < _SURE else None
    if not ledger.decide("A row like a total", question, sure):
        return None
    kept = np.delete(np.arange(len(fields[0])), rows)
    return ledger.take(fields, kept, left_out(where, "totals of other rows"))


class _Table:
    def __init__(self, fields: Sequence[Field]) -> None:
        columns = [field for field in fields if not field.is_matrix]
        numeric = [field for field in columns if field.numbers is not None and not is_counter(field.numbers)]
        half = _MOST_COLUMNS // 2
        self.numeric = numeric if len(numeric) <= _MOST_COLUMNS else numeric[:half] + numeric[-half:]
        self.text = [field for field in columns if field.numbers is None][:_MOST_COLUMNS]
        self.values = np.empty((len(fields[0]), len(self.numeric)), order="F")
        for column, field in enumerate(self.numeric):
            self.values[:, column] = field.numbers
        self._is_whole = np.array([is_whole(column) for column in self.values[:_TYPING_ROWS].T], bool)

    def at_the_ends(self, rows: Array) -> dict[int, float]:
        """The last few rows, or the first, if they sum up the rest; each with its chance of being a fluke."""
        count = 0
        while count < min(_MOST_AT_THE_END, len(rows) - 2) and self._stands_apart(rows[-count - 1]):
            count += 1
        if not self.text and np.isfinite(self.values[rows[-1]]).all():
            count = min(count, 1)
        for start in range(len(rows) - count, len(rows)):
            body, tail = rows[:start], rows[start:].tolist()
            anchors = _STATISTICS + _COMPANIONS if self.has_a_blank(tail[0]) else _STATISTICS
            if (best := min(self._chances(tail, body, anchors))) < _DOUBTFUL:
                chances = self._chances(tail, body, _STATISTICS + _COMPANIONS)
                if all(
                    chance < _LOOSE_FIT or self.has_a_blank(row)
                    for row, chance in zip(tail, chances, strict=True)
                ):
                    return dict.fromkeys(tail, 0.0 if any(map(self._is_captioned, tail)) else best)
        if count and self._is_captioned(rows[-1]) and self.has_a_blank(rows[-1]):
            return {rows[-1]: 0.0}
        if count and self.has_a_blank(rows[-1]) and self._is_far_out(rows[-1], rows[:-1]):
            return {rows[-1]: _SURE}  # a sum that has gone stale, perhaps
        if self.text and self._stands_apart(rows[0]):
            chance = self._chances([rows[0]], rows[1:], _STATISTICS)[0]
            return {rows[0]: chance} if chance < _DOUBTFUL else {}
        return {}

    def subtotals(self) -> dict[int, float]:
        """A row for each bag or each class, as a spreadsheet's Subtotal command leaves them."""
        whole = [field for field in self.numeric[:_KEY_COLUMNS] if is_whole(field.numbers[:_TYPING_ROWS])]
        keys = self.text[:_KEY_COLUMNS] + whole
        for key in keys:
            for pairs, is_captioned in _possible_subtotals(key.id_codes, keys):
                if chances := self._all_fitting(pairs):
                    # Under its bag's own id, a mean may be an instance that was added on purpose.
                    chance = float(np.prod(chances)) if is_captioned else max(float(np.prod(chances)), _SURE)
                    return {row: chance for row, _ in pairs} if chance < _DOUBTFUL else {}
        return {}

    def _all_fitting(self, pairs: list[tuple[int, Rows]]) -> list[float]:
        chances = []
        for row, body in pairs:
            chances += self._chances([row], body, _STATISTICS, alone=False)
            if chances[-1] == np.inf:
                return []
        return chances if len(chances) > 1 and any(len(body) > 1 for _, body in pairs) else []

    def _stands_apart(self, row: int) -> bool:
        """A total belongs to no bag and no class, so its text is in no other row but a total's."""
        return all(
            field.is_blank[row] or (field.id_codes == field.id_codes[row]).sum() == 1 for field in self.text
        )

    def has_a_blank(self, row: int) -> bool:
        """Whether a row lacks a value that the rows in the middle have."""
        middle = len(self.values) // 2
        lacks_number = (
            np.isnan(self.values[row]) & ~np.isnan(self.values[middle - 1 : middle + 1]).all(0)
        ).any()
        return bool(lacks_number) or any(field.is_blank[row] for field in self.text)

    def _is_far_out(self, row: int, body: Array) -> bool:
        values, others = self.values[row], self.values[body]
        beyond = (values < np.fmin.reduce(others)) | (values > np.fmax.reduce(others))
        return bool(len(body) >= _FEWEST_FOR_A_RANGE and 2 * beyond.sum() > max(np.isfinite(values).sum(), 2))

    def _is_captioned(self, row: int) -> bool:
        return any(
            field.text[row].strip(" :").casefold() in _CAPTIONS for field in self.text[:_CAPTION_COLUMNS]
        )

    def _chances(
        self, rows: list[int], body: Rows, statistics: Sequence[Callable[[Array], Array]], alone: bool = True
    ) -> list[float]:
        """For each row, the chance that an ordinary one would fit some statistic of the body so well."""
        values = self.values[body]
        # A subtotal may repeat its rows' label or id, which says nothing either way.
        repeated = (values == values[0]).all(axis=0) & (len(body) > 1 or self._is_whole) & (not alone)
        expected = [statistic(values) for statistic in statistics]
        around = values if alone else self.values[:_COMPARED_ROWS]
        return [
            min(
                self._chance(row, around, len(body), each, repeated & (self.values[row] == values[0]))
                for each in expected
            )
            for row in rows
        ]

    def _chance(self, row: int, around: Array, count: int, expected: Array, neutral: Array) -> float:
        filled = np.isfinite(self.values[row]) & ~neutral
        # A spreadsheet shows rounded cells, but sums the exact ones.
        steps = np.array([_last_place(field, row) for field in self.numeric])
        steps[(steps == 1) & ~self._is_whole] = _USUAL_LAST_PLACE
        half_a_step = steps / 2
        slack = np.where(steps < 1, half_a_step + steps * np.sqrt(count), half_a_step)
        slack += _FLOAT32_ROUNDING * np.abs(expected)
        fits = filled & (np.abs(self.values[row] - expected) <= slack)
        if not fits.any() or 2 * fits.sum() < filled.sum():
            return np.inf
        spans = np.fmax.reduce(around) - np.fmin.reduce(around)
        by_chance = np.fmax((np.abs(around - expected) <= slack).mean(axis=0), 2 * slack / spans).clip(max=1)
        blanks = (np.isnan(self.values[row]) & np.isfinite(around).mean(axis=0).round().astype(bool)).sum()
        chance = float(by_chance[fits].prod() * _CHANCE_OF_A_BLANK**blanks)
        return chance if fits.sum() == filled.sum() else max(chance * 2.0 ** filled.sum(), _SURE)


def _possible_subtotals(codes: Array, keys: list[Field]) -> Iterator[tuple[list[tuple[int, Rows]], bool]]:
    """Ways to pair rows with the rows that they may sum up, and whether such rows have ids of their own."""
    edges = np.flatnonzero(np.diff(codes, prepend=-1, append=-1))
    if len(edges) > _MOST_BLOCKS:
        return
    blocks = [range(start, end) for start, end in pairwise(edges.tolist())]
    for totals, bodies in ((blocks[1::2], blocks[::2]), (blocks[::2], blocks[1::2])):
        if all(len(total) == 1 for total in totals):
            yield [(total[0], body) for total, body in zip(totals, bodies, strict=False)], True
    longer = [block for block in blocks if len(block) > 1]
    yield [(block[-1], block[:-1]) for block in longer], False
    yield [(block[0], block[1:]) for block in longer], False
    is_alone = np.bincount(codes)[codes] == 1
    for classes in (key.id_codes for key in keys if key.id_codes is not codes):
        is_class = np.bincount(classes[~is_alone], minlength=len(classes))[classes] > 0
        if (rows := np.flatnonzero(is_alone & is_class)).size <= _MOST_AT_THE_END:
            yield (
                [(row, np.flatnonzero(~is_alone & (classes == classes[row]))) for row in rows.tolist()],
                True,
            )


def _last_place(field: Field, row: int) -> float:
    """The value of a written number's last digit: 0.01 for 3,25."""
    cell = "" if field.cells is None else field.cells[row].as_py().strip().replace(",", ".")
    decimals = cell.rpartition(".")[2] if "." in cell else ""
    return 10.0 ** -len(decimals.removesuffix("0"))  # a workbook's cells may have gained a 0
