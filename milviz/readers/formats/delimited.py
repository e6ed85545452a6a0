"""Tables written as text -> rows of cells, each spelled as in the file."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from milviz.errors import InputError
from milviz.readers.formats.header import is_word
from milviz.readers.formats.tables import table_of
from milviz.readers.parsed import Field, Part, is_number, listing

_SEPARATORS = "\t;|, "
_SAMPLE_LINES = 60
_SEARCHED_LINES = 10 * _SAMPLE_LINES  # for a sample of those that are not blank
# The separator is judged on the last lines of the sample, below any title, and on the start of each.
_JUDGED_LINES, _JUDGED_CHARACTERS, _JUDGED_CELLS = 10, 1000, 200
_NEARLY_EVERY_LINE = 0.8
# `to_csv` writes this header, and ends each line in a feature that is blank or written as a float.
OWN_CSV = rb"\xef\xbb\xbfbag,label,[^\n]*+\n(?:[^\n]*(?:\.\d+|e[-+]\d+|,)\r\n)++[^\n]*\Z"


def read_table(text: str, separator: str | None = None) -> list[Part]:
    lines = text.split("\n")
    if all(re.fullmatch(r'"[^",;\t]*+[,;\t](?:[^"]++|"")*+"|', line) for line in lines[:_SAMPLE_LINES]):
        lines = [line[1:-1].replace('""', '"') for line in lines]  # a spreadsheet took each line for one cell
    separator = separator or _separator(lines)
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    lines, strays = _records(lines, separator) if '"' in text else (lines, [])
    table = table_of(lines, partial(_split, separator=separator), separator)
    if lines[-1] and len(last := table.fields[-1]) > 2 and last.cells is not None:
        _require_whole(last)
    notes = [f"A quote that has no partner was ignored in row {listing(strays)}."] if strays else []
    return [replace(table, notes=(*table.notes, *notes))]


def read_own_csv(data: bytes) -> list[Part]:
    """What `to_csv` writes: its instances were accepted once, so none of them is taken for padding."""
    table = read_table(data.decode("utf-8-sig").replace("\r\n", "\n"), ",")[0]
    fields = (replace(table.fields[0], declared="text"), *table.fields[1:])
    return [replace(table, fields=fields, stated={"padding": False})]


def _require_whole(column: Field) -> None:
    """In a file that ends without a line break, "nor" below several "normal" is a cut, not a class."""
    cell = column.cells[-1].as_py().strip()
    if not cell or not is_word(cell):
        return
    counts = Counter(column.text)
    longer = [other for other, count in counts.items() if count > 1 and other.startswith(cell)]
    if counts[cell] == 1 and longer:
        raise InputError(
            f"The last row ends in {cell!r} where others have {longer[0]!r}: the file is cut short. "
            "If it is whole, end it with a line break."
        )


def _separator(lines: list[str]) -> str:
    """The separator that lays bare the most numbers. csv.Sniffer takes decimal commas for separators."""
    sample = [line for line in lines[:_SEARCHED_LINES] if line.strip()][:_SAMPLE_LINES][-_JUDGED_LINES:]
    usual = [
        separator for separator in _SEPARATORS if 2 * sum(separator in line for line in sample) >= len(sample)
    ]
    has_spaced_numbers = any(re.search(r"\d +[-+.]?\d", line[:_JUDGED_CHARACTERS]) for line in sample)
    if len(usual) > 1 and not has_spaced_numbers:
        usual = [separator for separator in usual if separator != " "]  # the spaces are inside names
    if usual == [" "] and len({re.sub(r" \S+\s*$", "", line) for line in sample}) == 1 and len(sample) > 2:
        return ","  # one column of names such as "Slide 3"

    def merit(separator: str) -> tuple[bool, int, int]:
        split = [line.split(separator, _JUDGED_CELLS)[:_JUDGED_CELLS] for line in sample if separator in line]
        numbers = sum(is_number(cell.strip('" \t')) for cells in split for cell in cells)
        # Commas and spaces occur inside numbers too, so a semicolon in nearly every line outranks them.
        return separator == ";" and len(split) >= _NEARLY_EVERY_LINE * len(sample), numbers, len(split)

    return max(usual, key=merit, default=",")


def _records(lines: list[str], separator: str) -> tuple[list[str], list[int]]:
    """Join the lines of a quoted cell, and drop stray quotes; also returns the rows that had one.

    A quote may run over lines only if that leaves one row. Otherwise it would swallow the rows in between.
    """
    quoted = f'(?<![^{separator}]) *"(?:[^"]|"")*+" *(?![^{separator}])'
    record = re.compile(f'(?:{quoted}|[^"\\n])*+')
    unpaired = [index for index, line in enumerate(lines) if line.count('"') % 2]
    if not unpaired:
        return lines, []
    whole = (re.sub(quoted, "", line) for line in lines[:_SEARCHED_LINES] if line.strip())
    # A separator may trail some rows, so it does not count.
    counts = Counter(line.removesuffix(separator).count(separator) for line in whole if '"' not in line)
    usual = max(counts.most_common(1)[0][0], 1) if counts else 1
    following = dict(pairwise(unpaired))
    records: list[str] = []
    strays, done = [], 0
    for start in unpaired:
        if start < done:
            continue
        records += lines[done:start]
        spanned = lines[start : following.get(start, start) + 1]
        rows = sum(line.count(separator) >= usual for line in spanned)
        if rows < 2 and record.fullmatch(joined := "\n".join(spanned)):
            records.append(joined)
            done = start + len(spanned)
        else:
            records.append(re.sub(f'({quoted})|"', lambda match: match[1] or "", lines[start]))
            strays.append(len(records))
            done = start + 1
    return records + lines[done:], strays


def _split(lines: Sequence[str], separator: str) -> pa.ListArray:
    """Arrow's own CSV reader can neither keep rows of unequal length nor take very many columns."""
    text = pa.array(lines, pa.string())
    if any('"' in line for line in lines):
        cell = f'( *"[^"{separator}]*"|[^"{separator}]*)'
        if not pc.all(pc.match_substring_regex(text, f"^({cell}[{separator}])*{cell}$")).as_py():
            rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
            return pa.array([row or [""] for row in rows], pa.list_(pa.string()))
        text = pc.replace_substring(text, '"', "")
    return pc.split_pattern(text, separator)
