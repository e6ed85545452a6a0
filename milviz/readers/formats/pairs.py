"""Sparse text: a few cells, then `index:value` pairs with the zeros left out.

Andrews text starts each line with `instance:bag:label`, LIBSVM with a label and perhaps `qid:bag`.
"""

import re

import numpy as np
from scipy import sparse

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers.limits import check_limit
from milviz.readers.parsed import Field, LeftOut, Part

_GAP = r"[ \t,;]"
_PAIR = r"\d++:[-+.\d][^\s:,;]*+"
# Some line has up to four cells and then nothing but pairs: two, so that a time such as 10:30 is not enough.
PATTERN = (
    rf"(?m)(?:[^\n]*+\n)*?[ \t]*+(?:[^\s:,;#]++:[^\s:,;]++:[^\s:,;]*+{_GAP}++{_PAIR}(?:\s|$)"
    rf"|(?:(?!{_PAIR})[^\s,;#]++{_GAP}++){{1,4}}(?:{_PAIR}(?:{_GAP}++|$)){{2}}"
    r"(?<!\d:\d\d,\d\d:\d\d)(?<!\d:\d\d,\d\d:\d\d,))"
)
_FIRST_PAIR = re.compile(rf"{_GAP}\d++:")
_ANDREWS = re.compile(r"([^\s:]+):([^\s:]+):([^\s:]*)")
# With this many full lines above it, a last line that stops early was cut.
_ENOUGH_FULL_LINES = 5


def read_pairs(text: str) -> list[Part]:
    numbers: list[int] = []
    heads, rows = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        first = _FIRST_PAIR.search(line)
        head, rest = (line[: first.start()], line[first.start() :]) if first else (line, "")
        andrews = _ANDREWS.fullmatch(head.strip())
        heads.append(list(andrews.groups()) if andrews else re.split(f"{_GAP}+", head.strip(" \t,;")))
        if len(heads[-1]) != len(heads[0]) or not re.fullmatch(
            rf"(?:{_GAP}++\d++:[^\s:,;]++)*+{_GAP}*+", rest
        ):
            raise InputError(
                f"Row {number} is cut short, or is not like the others: ids, then index:value pairs."
            )
        if not numbers:
            is_andrews = bool(andrews)
        numbers.append(number)
        rows.append(_pairs(rest, number))
    origin = np.array(numbers)
    indexes, values = np.concatenate(rows).T
    used, columns = np.unique(indexes.astype(np.int64), return_inverse=True)
    check_limit("cells", len(rows) * len(used))
    matrix = sparse.csr_array((values, columns, np.cumsum([0, *map(len, rows)])), (len(rows), len(used)))
    names = tuple(map(str, used))
    features = Field("features", matrix, role="feature", reason="the pairs", names=names, origin=origin)
    notes = _last_line_notes(rows, numbers[-1]) if not text.endswith("\n") else ()
    layout = "Andrews text" if is_andrews else "index:value pairs"
    return [Part(layout, (*_head_fields(heads, is_andrews, origin), features), is_table=False, notes=notes)]


def _pairs(written: str, number: int) -> Array:
    try:
        pairs = np.array(re.sub("[:,;]", " ", written).split(), dtype=float).reshape(-1, 2)
    except ValueError as error:
        raise InputError(f"Row {number} has a value that is not a number ({error}).") from error
    check_limit("as a feature index", pairs[:, 0].max(initial=0), f"Row {number}")
    if len(set(pairs[:, 0].tolist())) < len(pairs):
        raise InputError(f"Row {number} gives one feature index twice.")
    return pairs


def _head_fields(heads: list[list[str]], is_andrews: bool, origin: Array) -> list[Field]:
    columns = list(zip(*heads, strict=True))
    if is_andrews:
        reason = "its place in each line's head"
        return [
            Field.of_text("bag", columns[1], role="bag", reason=reason, origin=origin),
            Field.of_text("label", columns[2], role="label", reason=reason, origin=origin),
            Field.of_text("instance", columns[0], role="ignored", origin=origin),
        ]
    has_bags = all(cell.startswith("qid:") for cell in columns[-1])
    is_libsvm = len(columns) == (2 if has_bags else 1)
    if not is_libsvm:
        return [Field.of_text(f"column {n}", cells, origin=origin) for n, cells in enumerate(columns, 1)]
    fields = [Field.of_text("label", columns[0], origin=origin)]
    if has_bags:
        ids = (cell.removeprefix("qid:") for cell in columns[1])
        fields.append(Field.of_text("qid", ids, role="bag", reason="it groups the lines", origin=origin))
    return fields


def _last_line_notes(rows: list[Array], number: int) -> tuple[str, ...]:
    """For a file that does not end in a line break. What a cut line lacks would pass for zeros."""
    *above, last = (pairs[:, 0].max(initial=0) for pairs in rows)
    if not above or last >= np.median(above):
        return ()
    if len(above) >= _ENOUGH_FULL_LINES and min(above) == max(above):
        raise InputError(
            f"The last line, row {number}, stops at feature {last:.0f} where the others reach "
            f"{above[0]:.0f}: the file is cut short."
        )
    return (
        LeftOut(f"The last line, row {number}, is short and has no line break: the file may be cut short."),
    )
