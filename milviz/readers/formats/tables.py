"""Rows of cells -> a table's columns. Every row is the header, data, blank, or left out with a note."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers.formats.header import COMMENT, Line, header_and_first_row, is_word, line_of
from milviz.readers.ledger import Unaccounted
from milviz.readers.limits import check_limit
from milviz.readers.names import named_role
from milviz.readers.parsed import FORMULA, Field, NotData, Part, distinct_names, is_number, left_out, listing
from milviz.runtime.threads import run_all

# From some records, such as lines of text, to a list of cells for each.
Split: TypeAlias = Callable[[Sequence[Any]], pa.ListArray]

_SAMPLE_LINES, _MOST_FOOTNOTES = 60, 5
_FEWEST_SAMPLED = 50  # lines that are neither blank nor comments
# Prose is told from a table by the first cells of its first lines, and of the last lines of the sample.
_HEADING_LINES, _HEADING_CELLS = 5, 4
_PROSE_LINES, _PROSE_CELLS = 10, 50
_FEWEST_WORDS_OF_A_SENTENCE = 4
# Footnotes are looked for in tables of these widths. In a narrow one, two cells may well be a row of data.
_FOOTNOTE_WIDTHS = range(3, 1000)
_NARROW = 4
_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 200_000, 64
# A last heading that stands for all the remaining cells of each row.
_REST = re.compile(r"\[(.+)\]|(.+?) ?(?:\.\.\.|…)|(values|features|labels)", re.IGNORECASE)


def table_of(records: Sequence[Any], split: Split, separator: str = "") -> Part:
    """A table that may have titles, comments and a header. Record n is row n + 1 of a spreadsheet."""
    lines = _first_lines(records, split, separator)
    late = lines[len(lines) // 2 :]
    width = Counter(len(line.cells) for line in reversed(late)).most_common(1)[0][0]
    check_limit("columns", width)
    if _lists_labels(lines[0], lines[1:]):
        return _label_lists(lines[0], records, split)
    in_use = max(_in_use(line.cells[:width]) for line in lines)
    if _is_prose(lines, in_use, separator):
        raise NotData("It is prose or a log, not a table of data.")
    header, first = header_and_first_row(lines, in_use)
    body = _Body(records, split, first.row - 1, width, header)
    above = [line.row for line in lines if line.row < first.row and line is not header]
    notes: list[str] = [left_out(f"row {listing(above)}", "above the data")] if above else []
    notes += [left_out(f"row {listing(sorted(rows))}", why) for why, rows in body.left_out.items() if rows]
    columns = body.columns
    while len(columns) > max(_in_use(header.cells) if header else 0, 1) and _is_empty(columns[-1]):
        columns.pop()  # a separator at the end of some rows
    if (short := body.counts < len(columns)).any():
        raise _ragged(body.rows[short][0], body.counts[short][0], len(columns))
    names = _names(header, columns) if header else [""] * len(columns)
    has_index = header is not None and not names[0]
    # pandas writes 0, 1, 2… over columns that have no names.
    if header and [name for name in names if name] == [str(n) for n in range(sum(map(bool, names)))]:
        notes.append(f"Row {header.row} only numbers the columns.")
        header, names = None, [""] * len(columns)
    unique = distinct_names(name or f"column {index}" for index, name in enumerate(names, 1))
    fields = [
        Field(
            name,
            cells=column,
            origin=body.rows,
            heading=given,
            declared="index" if has_index and index == 0 else "",
        )
        for index, (given, name, column) in enumerate(zip(names, unique, columns, strict=True))
        if given or not _is_empty(column)
    ]
    return Part(
        "table",
        tuple(fields),
        headerless=header is None,
        separator=separator,
        may_have_totals=True,
        notes=tuple(notes),
    )


def columns_of(rows: pa.ListArray, width: int) -> list[pa.Array]:
    """Each column's cells, with blanks where a row is short."""
    offsets = rows.offsets.to_numpy()
    places = np.arange(width, dtype=np.int32)[:, None]
    is_absent = places >= np.diff(offsets)
    cells = rows.values.take(pa.array((offsets[:-1] + places).ravel(), mask=is_absent.ravel()))
    cells = cells.fill_null("") if is_absent.any() else cells
    return [cells.slice(column * len(rows), len(rows)) for column in range(width)]


def _first_lines(records: Sequence[Any], split: Split, separator: str) -> list[Line]:
    lines: list[Line] = []
    for start in range(0, len(records), _SAMPLE_LINES):
        rows = split(records[start : start + _SAMPLE_LINES])
        check_limit("columns", pc.max(rows.value_lengths()).as_py() - 1)
        found = (line_of(row, cells, separator) for row, cells in enumerate(rows.to_pylist(), start + 1))
        lines += [line for line in found if any(line.cells)]
        if sum(not line.is_comment for line in lines) >= _FEWEST_SAMPLED:
            break
    if not lines:
        raise NotData("There are no rows.")
    return lines


def _in_use(cells: list[str]) -> int:
    """How many cells there are up to the last that is filled."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1]), 0)


def _is_prose(lines: list[Line], width: int, separator: str) -> bool:
    """Mostly words that are separated by spaces or fall into no columns, under no known heading."""
    lines = [line for line in lines if not line.is_comment] or lines
    if width > 1 and any(_names_roles(line, width) for line in lines[:_HEADING_LINES]):
        return False
    late = lines[-_PROSE_LINES:]
    cells = [cell for line in late for cell in line.cells[:_PROSE_CELLS] if cell]
    if width <= 2 and 2 * sum(map(_is_sentence, cells)) >= len(late):
        return True
    is_even = 2 * sum(len(line.cells) >= width for line in lines) > len(lines)
    is_spaced = separator == " " and width >= _FEWEST_WORDS_OF_A_SENTENCE
    return (is_spaced or not is_even) and 2 * sum(map(is_word, cells)) > len(cells)


def _names_roles(line: Line, width: int) -> bool:
    roles = sum(bool(named_role(cell)[0]) for cell in line.cells[:_HEADING_CELLS])
    return _in_use(line.cells) == width and 2 * roles >= min(width, _HEADING_CELLS)


def _is_sentence(cell: str) -> bool:
    return len(cell.split(" ")) >= _FEWEST_WORDS_OF_A_SENTENCE or cell.endswith((":", "="))


class _Body:
    """The rows of data, as `width` columns. `rows` has their numbers, `counts` their written lengths."""

    def __init__(
        self, records: Sequence[Any], split: Split, start: int, width: int, header: Line | None
    ) -> None:
        self._width, self._header = width, header
        self.left_out: dict[str, list[int]] = {"a comment": [], "the header again": [], "below the data": []}
        self._headings = pa.array(filter(is_word, header.cells if header else []), pa.string())
        self._blank: list[int] = []
        self._too_long: list[tuple[int, int]] = []
        end = self._end(records, split, start)
        step = max(_BLOCK_CELLS // width, _LEAST_BLOCK_ROWS)
        blocks: dict[int, tuple[Array, Array, list[pa.Array]]] = {}

        def read(at: int) -> None:
            rows = split(records[at : min(at + step, end)])
            kept = self._data_rows(rows, at + 1)
            rows = rows if kept.all() else rows.filter(kept)
            cells = len(rows) * width
            if cells > _BLOCK_CELLS and 2 * len(rows.values) < cells:  # blanks would swamp it
                short = rows.value_lengths().to_numpy().argmin()
                raise _ragged(at + 1 + np.flatnonzero(kept)[short], len(rows[short]), width)
            blocks[at] = (
                at + 1 + np.flatnonzero(kept),
                rows.value_lengths().to_numpy(),
                columns_of(rows, width),
            )

        run_all(read, range(start, end, step), "Reading the rows")
        if self._too_long:
            raise _ragged(*min(self._too_long), width)
        rows, counts, columns = zip(*(blocks[at] for at in sorted(blocks)), strict=True)
        self.rows, self.counts = np.concatenate(rows), np.concatenate(counts)
        self.columns = [pa.chunked_array(chunks) for chunks in zip(*columns, strict=True)]
        counted = len(self.rows) + len(self._blank) + sum(map(len, self.left_out.values()))
        if counted != len(records) - start:
            raise Unaccounted(f"{counted:,} of {len(records) - start:,} rows were seen")

    def _end(self, records: Sequence[Any], split: Split, start: int) -> int:
        """Where the data ends, above any footnotes: a phrase alone in its row, or a few cells below a gap."""
        end = len(records)
        if self._width not in _FOOTNOTE_WIDTHS:
            return end
        tail = split(records[max(end - _SAMPLE_LINES, start + 1) :]).to_pylist()
        filled = [{cell.strip() for cell in cells} - {""} for cells in reversed(tail)]
        count = 0
        for place, cells in enumerate(filled):
            is_short = len(cells) == 1 or (
                len(tail[-1 - place]) < self._width - 1 and all(map(is_word, cells))
            )
            is_phrase = is_short and place == count and any(re.search(r"\S +\S", cell) for cell in cells)
            is_like_data = len(cells) > 2 or self._width <= _NARROW or all(map(is_number, cells))
            if not cells or is_phrase:
                count = place + 1
            elif is_like_data or place > _MOST_FOOTNOTES:
                break
        for place, cells in enumerate(filled[:count]):
            if cells:
                self.left_out["below the data"].append(end - place)
            else:
                self._blank.append(end - place)
        return end - count

    def _data_rows(self, rows: pa.ListArray, first_row: int) -> Array:
        offsets, counts = rows.offsets.to_numpy(), rows.value_lengths().to_numpy()
        heads = pc.utf8_trim_whitespace(rows.values.take(offsets[:-1]))
        kept = np.ones(len(rows), bool)
        if self._header:
            for row in np.flatnonzero(pc.is_in(heads, self._headings).to_numpy(False)).tolist():
                cells = [cell.strip() for cell in rows[row].as_py()]
                if cells != self._header.cells and sorted(cells) == sorted(self._header.cells):
                    raise InputError(
                        f"Row {first_row + row} is a second header, with the columns in another order."
                    )
                if cells == self._header.cells:
                    self.left_out["the header again"].append(first_row + row)
                    kept[row] = False
        if (counts == self._width).all() and pc.min(pc.binary_length(heads)).as_py():
            return kept
        filled = pc.binary_length(pc.utf8_trim_whitespace(rows.values)).to_numpy() > 0
        places = np.arange(1, len(filled) + 1) - offsets[:-1].repeat(counts)
        in_use = np.maximum.reduceat(np.where(filled, places, 0), offsets[:-1])
        self._blank += (first_row + np.flatnonzero(in_use == 0)).tolist()
        kept &= in_use > 0
        for row in np.flatnonzero(kept & ((counts < self._width) | (in_use > self._width))).tolist():
            if COMMENT.match(heads[row].as_py()):
                self.left_out["a comment"].append(first_row + row)
                kept[row] = False
            elif in_use[row] > self._width:
                self._too_long.append((first_row + row, counts[row]))
        return kept


def _ragged(row: int, count: int, width: int) -> InputError:
    return InputError(
        f"Row {row} has {count} cells where the other rows have {width}: "
        "the file is cut short, or a cell is missing or holds the separator."
    )


def _is_empty(column: pa.ChunkedArray) -> bool:
    if len(column) and column[0].as_py().strip():
        return False
    return not pc.max(pc.binary_length(pc.utf8_trim_whitespace(column))).as_py()


def _names(header: Line, columns: list[pa.ChunkedArray]) -> list[str]:
    names = [re.sub(f"^'({FORMULA})", r"\1", cell) if cell[:1] == "'" else cell for cell in header.cells]
    surplus = len(columns) - len(names)
    if surplus > 0 and (rest := _rest(names[-1])):
        return [*names[:-1], *(f"{rest} {number}" for number in range(1, surplus + 2))]
    # R and printed data frames have no heading over their row numbers.
    numbers = [str(row) for row in range(len(columns[0]) + 1)] if surplus == 1 else []
    if surplus == 1 and columns[0].to_pylist() in (numbers[1:], numbers[:-1]):
        return ["", *names]
    if surplus > 0 or any(names[len(columns) :]):
        raise InputError(
            f"The header in row {header.row} names {len(names)} columns, "
            f"but the rows have {len(columns)}: give every column one name."
        )
    return names[: len(columns)]


def _rest(heading: str) -> str:
    match = _REST.fullmatch(heading)
    return match[match.lastindex or 0] if match else ""


def _lists_labels(header: Line, lines: list[Line]) -> bool:
    """Whether each row ends in a list of the labels that its bag has."""
    is_list = named_role(_rest(header.cells[-1]))[0] == "label" and len(header.cells) > 1
    return (
        is_list
        and len({_in_use(line.cells) for line in lines if not line.is_comment}) > 1
        and any(_in_use(line.cells) > len(header.cells) for line in lines)
    )


def _label_lists(header: Line, records: Sequence[Any], split: Split) -> Part:
    """A column for each label, which is 1 for the bags that list it."""
    lead = len(header.cells) - 1
    rows = enumerate(split(records[header.row :]).to_pylist(), header.row + 1)
    lines = [line for row, cells in rows if any((line := line_of(row, cells, ",")).cells)]
    listed = [{cell.strip("[]'\" ") for cell in line.cells[lead:]} - {""} for line in lines]
    labels = sorted(set().union(*listed), key=lambda label: (len(label), label))
    check_limit("columns", len(labels))
    check_limit("cells", len(labels) * len(lines))
    origin = np.array([line.row for line in lines])
    fields = [
        Field.of_text(name, ("".join(line.cells[column : column + 1]) for line in lines), origin=origin)
        for column, name in enumerate(distinct_names(header.cells[:lead]))
    ]
    for label in labels:
        has_it = np.array([label in each for each in listed], np.int8)
        reason = "1 for the bags that list it"
        fields.append(Field(f"label {label}", has_it, role="label", reason=reason, origin=origin))
    return Part("table", tuple(fields))
