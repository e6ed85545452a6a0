"""Where a table starts: its header, if it has one, and its first row of data."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from milviz.readers.names import named_role
from milviz.readers.parsed import MISSING, NotData, is_number

COMMENT = re.compile(r"\s*([#%]+(\s|$)|#(?=[A-Za-z])|```)")
# A line is judged by its first cells, however wide the table is.
_JUDGED_CELLS = 200
_TYPING_LINES = 7  # the last lines of the sample tell which columns hold numbers
_FEWEST_RISING_NAMES = 4  # fewer numbers may rise by chance


class Line(NamedTuple):
    row: int  # counting from 1
    cells: list[str]
    is_comment: bool


def line_of(row: int, written: Sequence[str], separator: str) -> Line:
    """A line's trimmed cells, without the mark that makes it a comment."""
    cells = [cell.strip() for cell in written]
    marker = COMMENT.match(separator.join(cells[:2]))
    if not marker or is_mostly_numbers(cells):  # an id may start with "#"
        return Line(row, cells, False)
    first = cells[0][marker.end() :].strip()
    return Line(row, cells[1:] if separator == " " and not first else [first, *cells[1:]], True)


def is_mostly_numbers(cells: list[str]) -> bool:
    judged = cells[:_JUDGED_CELLS]
    return 2 * sum(map(is_number, judged)) >= max(sum(map(bool, judged)), 2)


def is_word(cell: str) -> bool:
    is_infinite = re.fullmatch(r"[+-]?inf(inity)?", cell, re.IGNORECASE)
    return not is_number(cell) and not is_infinite and cell.lower() not in MISSING


def header_and_first_row(lines: list[Line], width: int) -> tuple[Line | None, Line]:
    """`lines` are the first of a table whose rows have `width` cells, blank ones at the end aside."""
    fitted = [line._replace(cells=_fitted(line.cells, width)) for line in lines]
    header, first = _Sample(fitted, min(width, _JUDGED_CELLS)).start()
    by_row = {line.row: line for line in lines}
    return None if header is None else by_row[header.row], by_row[first.row]


def _fitted(cells: list[str], width: int) -> list[str]:
    if len(cells) < width:
        return cells[: _JUDGED_CELLS - 1]
    judged = min(width, _JUDGED_CELLS)
    is_too_long = any(cells[width:])
    return cells[: judged + 1 if is_too_long else judged]


class _Sample:
    def __init__(self, lines: list[Line], width: int) -> None:
        self.lines, self.width = lines, width
        self.full = [line for line in lines if len(line.cells) == width and not line.is_comment]
        late = [line.cells for line in self.full[len(self.full) // 2 :][-_TYPING_LINES:]]
        self.numeric = [
            column
            for column in range(width)
            if 2 * sum(is_number(cells[column]) for cells in late) >= max(len(late), 1)
        ]

    def start(self) -> tuple[Line | None, Line]:
        lines = self.lines
        top = lines[: next((at for at, line in enumerate(lines) if self._is_data(line)), len(lines))]
        headers = [line for line in top if len(line.cells) == self.width or not line.is_comment]
        headers = [line for line in headers if self._is_header(line)]
        if not self.numeric and self.full:
            # Among nothing but words, only the first full line can be told from data.
            early = [line for line in headers if line.row <= self.full[0].row]
            headers = early or headers[:1]
        header = max(headers, key=_merit_as_header, default=None)
        if header and len(set(header.cells) - {""}) < min(2, self.width) and not self._heads_an_index(header):
            header = None  # a title
        for line in lines[lines.index(header) + 1 if header else 0 :]:
            # A row that is short, or mostly blank, is still a row.
            is_row = is_mostly_numbers(line.cells)
            if header:
                numbers = sum(map(is_number, line.cells))
                words = sum(is_word(line.cells[at]) for at in self.numeric if at < len(line.cells))
                is_row = not self.numeric or numbers > words  # or else it holds units
            if line not in top or (is_row and not line.is_comment):
                return header, line
        raise NotData("There are no rows of data below the header.")

    def _is_data(self, line: Line) -> bool:
        is_filled = 2 * sum(map(bool, line.cells)) > self.width
        return line in self.full and is_filled and not self._is_header(line)

    def _is_header(self, line: Line) -> bool:
        below = [other.cells for other in self.full if other.row > line.row]
        if self._heads_an_index(line) or (
            self._names_a_role(line, below) and not self._has_an_id(line, below)
        ):
            return True
        if line.is_comment or (self.width == 1 and not self.numeric):
            return False
        if not self.numeric:
            recurs = any(a == b for cells in below for a, b in zip(cells, line.cells, strict=False))
            return self.full[:1] == [line] and not recurs and not self._has_an_id(line, below)
        filled = [cell for cell in line.cells if cell]
        if len(filled) > 2 and filled == [str(n) for n in range(len(filled))]:
            return not below or below[0][:2] != line.cells[:2]
        # Names may be numbers, such as wavelengths; these rise from left to right.
        heads = [float(cell) for cell in filled if re.fullmatch(r"\d+(\.\d+)?", cell)]
        rising = len(heads) >= _FEWEST_RISING_NAMES and all(a < b for a, b in pairwise(heads))
        words = sum(is_word(line.cells[column]) for column in self.numeric if column < len(line.cells))
        return bool(words) and (2 * words > len(self.numeric) or rising or not any(map(is_number, filled)))

    def _heads_an_index(self, line: Line) -> bool:
        """R and pandas leave the heading over their row numbers blank."""
        below = [other.cells[0] for other in self.full if other.row > line.row][:2]
        is_full = len(line.cells) == self.width > 1 and all(line.cells[1:])
        return is_full and not line.cells[0] and line is self.lines[0] and below in (["0", "1"], ["1", "2"])

    def _names_a_role(self, line: Line, below: list[list[str]]) -> bool:
        """A word such as "case" names a role only if its column does not hold it too."""
        if self.width > 2:  # files that were pasted together repeat their header
            below = [cells for cells in below if cells != line.cells]
        return any(
            named_role(cell)[0] and not any(cells[column] == cell for cells in below)
            for column, cell in enumerate(line.cells[: self.width])
            if is_word(cell) and not re.search(r"\d", cell)
        )

    def _has_an_id(self, line: Line, below: list[list[str]]) -> bool:
        """Whether some cell is spelled like those beneath it, as "s0" is above "s1" and "s2"."""
        if self.width == 2 and self.numeric == [0] and is_number(line.cells[0]):
            return True
        return any(
            2 * sum(_spelling(cells[column]) == _spelling(cell) for cells in below) > len(below)
            for column, cell in enumerate(line.cells[: self.width])
            if is_word(cell) and re.search(r"\d", cell)
        )


def _merit_as_header(line: Line) -> tuple[bool, int, int]:
    roles = sum(bool(named_role(cell)[0]) for cell in line.cells)
    return any(map(is_word, line.cells)) and len(set(line.cells)) > 2, len(set(line.cells) - {""}), roles


def _spelling(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)
