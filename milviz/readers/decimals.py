"""Numbers written with commas: settle the decimal mark once for the whole table."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from milviz.errors import InputError
from milviz.readers.parsed import NUMBER, Field, Unsettled, to_numbers

_THOUSANDS = {".": ",", ",": "."}


def convert_numbers(fields: Sequence[Field], decimal: str | None) -> tuple[list[Field], list[str]]:
    """The fields with their numbers converted, and a note if that took a decision."""
    if decimal not in (None, *_THOUSANDS):
        raise InputError(f"decimal= is '.' or ',', not {decimal!r}.")
    written = [field for field in fields if field.is_written]
    with_commas = [field for field in written if field.numbers is None and _is_numeric_with_commas(field)]
    if decimal is None and not with_commas:
        return list(fields), []
    if decimal is None:
        numeric = with_commas + [field for field in written if field.numbers is not None]
        possible = [mark for mark in _THOUSANDS if all(_fits(field, mark) for field in numeric)]
        if len(possible) != 1:
            field = with_commas[0]
            cell = field.filled.filter(pc.match_substring(field.filled, ","))[0].as_py()
            raise Unsettled(
                f"Column {field.name!r} holds {cell}, and the other numbers do not settle "
                "whether its comma marks decimals or thousands.",
                "decimal",
                {"Decimals, as in 12,5": ",", "Thousands, as in 1,200.5": "."},
            )
        decimal = possible[0]
    converted = [_converted(field, decimal) if field.is_written else field for field in fields]
    return converted, [f"Commas in numbers mark {'decimals' if decimal == ',' else 'thousands'}."]


def stray_text(field: Field) -> tuple[int, str] | None:
    """The row and content of the first cell that is no number, in a column with many numbers."""
    is_number = pc.match_substring_regex(field.filled, NUMBER)
    if (pc.mean(is_number).as_py() or 0) < 0.2:
        return None
    row = pc.index(is_number, False).as_py()
    if row < 0:  # all look like numbers, but not with this decimal mark
        row = max(pc.index(pc.match_substring(field.filled, ","), True).as_py(), 0)
    return row, field.filled[row].as_py()


def _is_numeric_with_commas(field: Field) -> bool:
    return _any(
        pc.and_(pc.match_substring(field.filled, ","), pc.match_substring_regex(field.filled, NUMBER))
    )


def _any(flags: pa.ChunkedArray) -> bool:
    return bool(pc.any(flags).as_py())


def _fits(field: Field, mark: str) -> bool:
    """Whether every number is well formed, if `mark` is the decimal mark."""
    suspects = field.filled.filter(pc.match_substring(field.filled, _THOUSANDS[mark]))
    grouped = rf"^[+-]?([1-9]\d{{0,2}}([{_THOUSANDS[mark]}]\d{{3}})+([{mark}]\d*)?|\d+\.)$"
    malformed = pc.invert(pc.match_substring_regex(suspects, grouped))
    return not _any(pc.and_(malformed, pc.match_substring_regex(suspects, NUMBER)))


def _converted(field: Field, mark: str) -> Field:
    cells = pc.replace_substring(field.filled, _THOUSANDS[mark], "") if _fits(field, mark) else field.filled
    numbers = to_numbers(pc.replace_substring(cells, mark, "."))
    return field if numbers is None else replace(field, converted=numbers)
