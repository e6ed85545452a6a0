"""Tables written as text: find the separator and the header, and keep every cell as it is spelled."""

import csv
import re
from collections import Counter
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from milviz.errors import InputError
from milviz.readers.limits import Budget, check_limit
from milviz.readers.names import named_role
from milviz.readers.parsed import (
    FORMULA,
    LEFT_OUT,
    MISSING,
    Field,
    Parsed,
    distinct_names,
    is_number,
    listing,
)

_SEPARATORS = "\t;|, "
_SAMPLE_LINES = 60
_COMMENT = re.compile(r"\s*([#%]+(\s|$)|#(?=[A-Za-z])|```)")
# A line, or several where a quoted cell holds line breaks.
_RECORD = re.compile(r'(?:[^"\n]++|(?<![^\t;|,\n])"(?:[^"]++|"")*+"|")++')
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}


class _Line(NamedTuple):
    number: int
    start: int
    cells: list[str]
    is_comment: bool


def read_table(text: str, budget: Budget, separator: str | None = None) -> Parsed:
    separator = separator or _separator([line for _, _, line in _first_lines(text)])
    if separator == " ":
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    elif f'{separator} "' in text[:100_000]:  # Arrow sees a quote only at the very start of a cell
        text = re.sub(f'[{separator}] "(?!"[^{separator}\n])', f'{separator}"', text)
    lines = [line for found in _first_lines(text) if any((line := _split(*found, separator)).cells)]
    if not lines:
        raise InputError("There are no rows.")
    width = Counter(len(line.cells) for line in reversed(lines[len(lines) // 2 :])).most_common(1)[0][0]
    check_limit("columns", width)
    header, first = _header_and_first_row(lines, width)
    columns = read_cells(text, width, separator, budget, first.start)
    skipped = [line.number for line in lines[: lines.index(first)] if line is not header]
    notes = [f"{LEFT_OUT}: line {listing(skipped)}, above the data."] if skipped else []
    if len(columns[0]) > 2 and _ends_in_totals(columns):
        columns = [column[:-1] for column in columns]
        notes.append(f"{LEFT_OUT}: the last row, which holds totals.")
    names = _names(header, columns) if header else [""] * width
    # pandas writes 0, 1, 2… over columns that have no names.
    if header and [name for name in names if name] == [str(n) for n in range(sum(map(bool, names)))]:
        notes.append(f"Line {header.number} only numbers the columns.")
        header, names = None, [""] * width
    fields = [
        Field(name, column, "ignored", "it is a row index")
        if header and not names[index] and index == 0
        else Field(name, column)
        for index, (name, column) in enumerate(zip(_named(names), columns, strict=True))
        if names[index] or not _blank(column).all()
    ]
    return Parsed("table", tuple(fields), headerless=header is None, notes=tuple(notes))


def read_cells(
    text: str, width: int, separator: str, budget: Budget, start: int = 0
) -> list[pa.ChunkedArray]:
    """The columns of rows that each have `width` cells. They begin at offset `start`."""
    budget.spend("cells", min(text.count("\n") * width, len(text)))
    ragged: list[Any] = []

    def judge(row: Any) -> str:
        if not row.text.strip(_SEPARATORS) or _COMMENT.match(row.text):
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text.encode())[len(text[:start].encode()) :]),
            # Threads would spend more memory, and the handler could not tell which bad row is first.
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=max(1 << 22, width << 12)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values='"' in text, invalid_row_handler=judge
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        # Arrow's own row number skips blank lines.
        found = f"\n{text}\n".find(f"\n{ragged[0].text}\n", start)
        number = text.count("\n", 0, max(found, start)) + 1
        raise _ragged(number, ragged[0].actual_columns, width) from error
    blank = np.ones(len(table), dtype=bool)
    for column in table.columns:
        blank &= _blank(column)
        if not blank.any():
            return list(table.columns)
    return list(table.filter(~blank).columns)


def _ragged(line: int, count: int, width: int) -> InputError:
    return InputError(
        f"Line {line} has {count} cells where the other rows have {width}: "
        "the file is cut short, or a cell is missing or holds the separator."
    )


def _blank(column: pa.ChunkedArray) -> Any:
    return pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy()


def _first_lines(text: str) -> list[tuple[int, int, str]]:
    """The number, offset and text of the lines from which the table's shape is judged."""
    lines = islice((match for match in _RECORD.finditer(text) if match[0].strip()), _SAMPLE_LINES)
    return [(text.count("\n", 0, match.start()) + 1, match.start(), match[0]) for match in lines]


def _split(number: int, start: int, line: str, separator: str) -> _Line:
    check_limit("columns", line.count(separator))
    marker = _COMMENT.match(line)
    as_written, unmarked = (
        [cell.strip() for cell in next(csv.reader([line[skip:]], delimiter=separator), [])]
        for skip in (0, marker.end() if marker else len(line))
    )
    is_comment = bool(marker) and not _is_mostly_numbers(as_written)  # an id may start with "#"
    return _Line(number, start, unmarked if is_comment else as_written, is_comment)


def _is_mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(is_number, cells)) >= max(sum(map(bool, cells)), 2)


def _separator(lines: list[str]) -> str:
    """The separator that lays bare the most numbers. csv.Sniffer takes decimal commas for separators."""

    def merit(separator: str) -> tuple[bool, int, int]:
        split = [line.split(separator, 200) for line in lines[-10:] if separator in line]
        numbers = sum(is_number(cell.strip('" \t')) for cells in split for cell in cells)
        # Commas and spaces occur inside numbers too, so a semicolon in every line outranks them.
        return separator == ";" and len(split) == len(lines[-10:]), numbers, len(split)

    return max(_SEPARATORS, key=merit)


def _header_and_first_row(lines: list[_Line], width: int) -> tuple[_Line | None, _Line]:
    full = [line for line in lines if len(line.cells) == width and not line.is_comment]
    late = [line.cells for line in full[len(full) // 2 :][-7:]]
    numeric = [i for i in range(width) if 2 * sum(is_number(cells[i]) for cells in late) >= max(len(late), 1)]

    def is_header(line: _Line) -> bool:
        below = [other.cells for other in full if other.number > line.number]
        words = [cell for i in numeric if i < len(line.cells) and _is_word(cell := line.cells[i])]
        if any(
            named_role(cell)[0] and all(cells[i] != cell for cells in below[:1] + below[-1:])
            for i, cell in enumerate(line.cells[:width])
            if _is_word(cell) and not re.search(r"\d", cell)
        ):
            return True
        if line.is_comment:
            return False
        if not numeric:
            recurs = any(a == b for cells in below for a, b in zip(cells, line.cells, strict=False))
            return line is full[0] and not recurs if full else False
        filled = [cell for cell in line.cells if cell]
        if len(filled) > 2 and filled == [str(n) for n in range(len(filled))]:
            return not below or below[0][:2] != line.cells[:2]
        # Names may be numbers, such as wavelengths; these rise from left to right.
        heads = [float(cell) for cell in filled if re.fullmatch(r"\d+(\.\d+)?", cell)]
        rising = len(heads) > 3 and all(a < b for a, b in pairwise(heads))
        return bool(words) and (2 * len(words) > len(numeric) or rising or not any(map(is_number, filled)))

    def is_data(line: _Line) -> bool:
        return not line.is_comment and 2 * sum(map(bool, line.cells)) > width and not is_header(line)

    top = lines[: next((i for i, line in enumerate(lines) if line in full and is_data(line)), len(lines))]
    header = max(
        (line for line in top if is_header(line) and (len(line.cells) == width or not line.is_comment)),
        key=lambda line: (len(set(line.cells) - {""}), sum(bool(named_role(c)[0]) for c in line.cells)),
        default=None,
    )
    if header and sum(map(bool, header.cells)) < min(2, width):
        header = None  # a title
    for line in lines[lines.index(header) + 1 if header else 0 :]:
        # A row that is short, or mostly blank, is still a row.
        is_row = any(map(is_number, line.cells)) if header else _is_mostly_numbers(line.cells)
        if line not in top or (is_row and not line.is_comment):
            return header, line
    raise InputError("There are no rows of data below the header.")


def _is_word(cell: str) -> bool:
    return (
        not is_number(cell)
        and not re.fullmatch(r"[+-]?inf(inity)?", cell, re.I)
        and cell.lower() not in MISSING
    )


def _names(header: _Line, columns: list[pa.ChunkedArray]) -> list[str]:
    names = [re.sub(f"^'({FORMULA})", r"\1", cell) for cell in header.cells]
    if len(names) == len(columns) - 1:
        if _blank(columns[-1]).all():
            return [*names, ""]
        # R writes no heading over its row names, which are 1, 2, 3…
        if columns[0].to_pylist() == [str(row + 1) for row in range(len(columns[0]))]:
            return ["", *names]
    if len(names) < len(columns) or any(names[len(columns) :]):
        raise InputError(
            f"The header on line {header.number} names {len(names)} columns, "
            f"but the rows have {len(columns)}: give every column one name."
        )
    return names[: len(columns)]


def _named(names: list[str]) -> list[str]:
    return distinct_names(name or f"column {index}" for index, name in enumerate(names, 1))


def _ends_in_totals(columns: list[pa.ChunkedArray]) -> bool:
    return any(
        column[-1].as_py().strip(" :").casefold() in _TOTALS
        and pc.sum(pc.equal(column, column[-1])).as_py() == 1
        for column in columns[:3]
    )
