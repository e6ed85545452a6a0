"""Written cells -> numbers. The decimal mark is settled once for a whole table.

Columns are handled in batches, since a call into Arrow costs as much as a thousand cells.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from milviz.bags import Array
from milviz.readers.choices import as_list
from milviz.readers.ledger import Ledger
from milviz.readers.names import role_of
from milviz.readers.parsed import MISSING, Field, listing, spreadsheet_errors
from milviz.readers.questions import Question
from milviz.runtime.threads import run_all

BOTH = "both"
_BATCH_CELLS = 50_000
_TRIAL_CELLS = 16
# From this share of numbers on, a column is one of numbers with stray text, not one of text.
_NUMERIC_SHARE = 0.2
_USUAL_BLANKS = pa.array(["", "?", "NA", "N/A"])
_OTHER_MARK = {".": ",", ",": "."}
_DIGIT_GAP = "[ '’\u00a0\u202f]"
_SPACED = rf"^[+-]?\d{{1,3}}({_DIGIT_GAP}\d{{3}})+([.,]\d+)?$"
# A number that has this decimal mark, if any; and one that has the other mark between its thousands.
_UNGROUPED = {
    mark: rf"^[+-]?((\d+([{mark}]\d+|\.)?|[{mark}]\d+)([eE][+-]?\d+)?|(?i:inf(inity)?))$" for mark in ".,"
}
_GROUPED = {mark: rf"^[+-]?[1-9]\d{{0,2}}([{_OTHER_MARK[mark]}]\d{{3}})+([{mark}]\d*)?$" for mark in ".,"}


def read_numbers(fields: Sequence[Field], ledger: Ledger, separator: str = "") -> list[Field]:
    """The fields with `numbers` wherever every cell is a number or missing."""
    written = [field for field in fields if field.numbers is None and not field.is_verbatim]
    words = [str(word).strip() for word in as_list(ledger.choices.missing)]
    ignored = set(as_list(ledger.choices.ignore))
    batches = [_Batch(members, words, ignored) for members in _batched(written)]
    run_all(_Batch.try_plainly, batches, "Reading the numbers")
    mark = _decimal_mark(batches, ledger, separator)
    converted: dict[Field, Field] = {}
    run_all(lambda batch: converted.update(batch.converted(mark)), batches, "Reading the numbers")
    return [converted.get(field, field) for field in fields]


def _batched(fields: Sequence[Field]) -> Iterator[list[Field]]:
    batch, cells = [], 0
    for field in fields:
        batch.append(field)
        if (cells := cells + len(field)) >= _BATCH_CELLS:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


def _decimal_mark(batches: list["_Batch"], ledger: Ledger, separator: str) -> str:
    """What the unambiguous numbers say. A comma that they leave open is a question, and so may a dot be."""
    commas = next(
        (found for batch in batches if "." not in batch.plain and (found := batch.having(","))), None
    )
    if not commas and not separator:
        return "."
    batches = sorted(batches, key=lambda batch: not batch.plain)  # these answer soonest
    possible = [mark for mark in ".," if not any(batch.rules_out(mark) for batch in batches)]
    if not commas and "," not in possible:
        return "."
    example = commas or next((found for batch in batches if (found := batch.having("."))), None)
    if example is None:
        return "."
    field, row = example
    sure = possible[0] if len(possible) == 1 else None
    options = {"Decimal comma, as in 1.200,5": ",", "Decimal point, as in 1,200.5": "."}
    if sure and (odd := next((found for batch in batches if (found := batch.oddly_grouped(sure))), None)):
        (field, row), sure = odd, None
    if commas and not sure:
        options["Both mark decimals, as in 1,2 and 1.2"] = BOTH
    question = Question(
        f"{ledger.place(field, row)} has {field.text[row]} in {field.name!r}, and the other numbers do not "
        "settle whether that mark sets off decimals or thousands.",
        "decimal",
        options,
    )
    # A program that writes 2.141 for a fraction would write 762.000, and would not separate by semicolons.
    if not (sure or commas or separator == ";" or any(batch.mixes_whole_and_dotted() for batch in batches)):
        sure = "."
    mark: str = ledger.decide("Numbers", question, sure)
    if commas:
        ledger.notes.append(f"Commas in numbers mark {'thousands' if mark == '.' else 'decimals'}.")
    elif mark == ",":
        ledger.notes.append("Dots in numbers mark thousands.")
    return mark


class _Batch:
    """The cells of some columns, one column after another."""

    def __init__(self, fields: list[Field], words: list[str], ignored: set[str]) -> None:
        self.fields, self.words, self.ignored = fields, words, ignored
        self.sizes = np.array([len(field) for field in fields])
        self.starts = np.concatenate([[0], np.cumsum(self.sizes)])
        self.written = pa.chunked_array(
            [part for field in fields for part in field.cells.chunks], pa.string()
        )
        self.plain: dict[str, Array] = {}  # the numbers under their decimal mark, if they need no pattern
        if words:
            is_word = pc.is_in(pc.utf8_trim_whitespace(self.written), pa.array(words))
            self.written = pc.if_else(is_word, "", self.written)

    def try_plainly(self) -> None:
        """Most columns are nothing but numbers and blanks, which Arrow converts far faster than patterns."""
        if (numbers := _cast(self.written)) is not None:
            self.plain = {".": numbers}
            return
        self.written = self.written.combine_chunks()
        filled = pc.if_else(pc.is_in(self.written, _USUAL_BLANKS), None, self.written)
        if (numbers := _cast(filled)) is not None:
            self.plain = {".": numbers}
        elif not _matches(self.written, r"\.|,$|^,").any():
            numbers = _cast(pc.replace_substring(filled, ",", "."))
            self.plain = {} if numbers is None else {",": numbers}

    @cached_property
    def cells(self) -> Any:
        if self.plain:
            return self.written
        cells = pc.replace_substring(pc.utf8_trim_whitespace(self.written), "−", "-")
        if (spaced := _matches(cells, _SPACED)).any():
            cells = pc.if_else(spaced, pc.replace_substring_regex(cells, _DIGIT_GAP, ""), cells)
        return cells

    @cached_property
    def _ungrouped(self) -> dict[str, Array]:
        return {mark: self._numbers_like(pattern) for mark, pattern in _UNGROUPED.items()}

    @cached_property
    def _fitting(self) -> dict[str, Array]:
        """For each decimal mark, the cells that are well-formed numbers under it."""
        return {mark: self._ungrouped[mark] | self._numbers_like(_GROUPED[mark]) for mark in ".,"}

    @cached_property
    def _is_all_text(self) -> bool:
        return not _matches(self.cells, r"^[-+.,\d]|^(?i:inf)").any()

    def _numbers_like(self, pattern: str) -> Array:
        return np.zeros(len(self.cells), bool) if self._is_all_text else _matches(self.cells, pattern)

    @cached_property
    def _counting(self) -> Array:
        """The numbers that have a say: those in columns of numbers that are neither ids nor left out."""
        is_number = self._fitting["."] | self._fitting[","]
        has_say = self._per_field(is_number) >= _NUMERIC_SHARE * self.sizes
        has_say &= [not (f.name in self.ignored or role_of(f)[0] in ("bag", "group")) for f in self.fields]
        return np.asarray(is_number & has_say.repeat(self.sizes))

    def _per_field(self, flags: Array) -> Array:
        return np.diff(np.concatenate([[0], np.cumsum(flags)])[self.starts])

    def _holds(self, sign: str) -> Array:
        return _matches(self.cells, f"[{sign}]")

    def having(self, sign: str) -> tuple[Field, int] | None:
        """The column and the row of the first number with a dot, or a comma."""
        if not (holds := self._holds(sign)).any():
            return None
        if not (found := holds & self._counting & ~_matches(self.cells, r"\.$")).any():
            return None
        return self._first(found)

    def _first(self, found: Array) -> tuple[Field, int]:
        index = int(np.searchsorted(self.starts, found.argmax(), side="right")) - 1
        return self.fields[index], int(found.argmax() - self.starts[index])

    def oddly_grouped(self, mark: str) -> tuple[Field, int] | None:
        """A cell such as 6,643 among decimal points, in a column that shows no other sign of thousands."""
        if mark in self.plain or not (marked := self._holds(_OTHER_MARK[mark])).any():
            return None
        grouped = self._counting & marked & ~self._ungrouped[mark]
        either = grouped & self._ungrouped[_OTHER_MARK[mark]]
        has_fractions = self._per_field(self._counting & self._holds(mark)) > 0
        has_small_wholes = self._per_field(self._counting & ~self._holds(".,")) > 0
        is_sure = (self._per_field(grouped & ~either) > 0) | (has_small_wholes & ~has_fractions)
        return self._first(odd) if (odd := either & ~is_sure.repeat(self.sizes)).any() else None

    def rules_out(self, mark: str) -> bool:
        if mark in self.plain or not self._holds(".,").any():
            return False
        return bool((self._counting & ~self._fitting[mark]).any())

    def mixes_whole_and_dotted(self) -> bool:
        dotted = self._holds(".")
        both = self._per_field(self._counting & dotted) * self._per_field(self._counting & ~dotted)
        return bool(both.any())

    def converted(self, mark: str) -> Iterator[tuple[Field, Field]]:
        if mark in self.plain:
            numbers, texts = self.plain[mark], np.zeros(len(self.fields))
        else:
            numbers, is_text = self._numbers(mark)
            texts, counts = self._per_field(is_text), self._per_field(~np.isnan(numbers))
        for index, field in enumerate(self.fields):
            rows = slice(self.starts[index], self.starts[index + 1])
            cells = pa.chunked_array(self.written[rows]) if self.words else field.cells
            if not texts[index]:
                yield field, replace(field, cells=cells, numbers=numbers[rows], strays=None)
                continue
            is_numeric = counts[index] >= _NUMERIC_SHARE * (counts[index] + texts[index])
            strays = np.flatnonzero(is_text[rows]) if is_numeric or field.declared == "numeric" else None
            yield field, replace(field, cells=cells, strays=strays)

    def _numbers(self, mark: str) -> tuple[Array, Array]:
        """Each cell's number or NaN, and which cells are text."""
        cells, is_number = self.cells, self._ungrouped[","] if mark == BOTH else self._fitting[mark]
        mark = "," if mark == BOTH else mark
        if (grouped := is_number & ~self._ungrouped[mark]).any():
            cells = pc.if_else(grouped, pc.replace_substring(cells, _OTHER_MARK[mark], ""), cells)
        if mark == ",":
            cells = pc.replace_substring(cells, ",", ".")
            is_number = is_number | self._ungrouped["."]  # 0.5 has one meaning whatever the rest is
        numbers = np.asarray(pc.cast(pc.if_else(is_number, cells, None), pa.float64()))
        others = self.cells.filter(~is_number)
        is_text, is_error = ~is_number, np.zeros(len(cells), bool)
        is_text[~is_number] = ~np.asarray(pc.is_in(pc.utf8_lower(others), pa.array(MISSING)), bool)
        if is_number.any():
            is_error[~is_number] = spreadsheet_errors(others)
        # Only among numbers: a column of nothing but #AB and #CD holds names.
        return numbers, is_text & ~(is_error & (self._per_field(is_number) > 0).repeat(self.sizes))


def _cast(cells: Any) -> Array | None:
    try:
        pc.cast(cells[:_TRIAL_CELLS], pa.float64())  # a cast that fails on every cell is slow
        return np.asarray(pc.cast(cells, pa.float64()))
    except pa.ArrowInvalid:
        return None


def _matches(cells: Any, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(cells, pattern), bool)


def stray_text(field: Field, ledger: Ledger, can_be_left_out: bool = True) -> Question:
    """The question about text in a column of numbers."""
    rows = np.flatnonzero(~field.is_blank) if field.strays is None or not len(field.strays) else field.strays
    words = list(dict.fromkeys(field.text[rows]))
    return Question(
        f"{ledger.place(field, rows[0])} has {words[0]!r} in {field.name!r}, which is not a number. "
        "Correct the cell, or say what to do with it.",
        "missing",
        {f"Treat {listing(map(repr, words), most=3)} as missing": [*as_list(ledger.choices.missing), *words]},
        ledger.ignoring(field) if can_be_left_out else {},
    )
