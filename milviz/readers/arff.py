"""ARFF, flat or relational, and KEEL.

scipy.io.arff refuses string attributes and KEEL's header, and drops surplus values without a word.
"""

import re
from dataclasses import replace

import numpy as np

from milviz.errors import InputError
from milviz.readers.delimited import read_cells
from milviz.readers.limits import Budget
from milviz.readers.parsed import LEFT_OUT, Field, Parsed, distinct_names

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf" *({_QUOTED}|[^,\t]*) *[,\t]")
_ESCAPES = {"n": "\n", "r": "", "t": " "}


def is_arff(start: str) -> bool:
    return re.search(r"^[ \t]*@(relation|attribute)\s", start, re.IGNORECASE | re.MULTILINE) is not None


def read_arff(text: str, budget: Budget) -> Parsed:
    marker = re.search(r"^[ \t]*@data[ \t]*$", text, re.IGNORECASE | re.MULTILINE)
    if not marker:
        raise InputError("The ARFF header has no @data line after it: the file is cut short.")
    outer, inner, block, outputs = _attributes(text[: marker.start()])
    rows, weighted = [], False
    first_line = text.count("\n", 0, marker.end()) + 1
    for number, line in enumerate(text[marker.end() :].split("\n"), first_line):
        if not (line := line.strip()) or line.startswith("%"):
            continue
        if line.startswith("{"):
            raise InputError(f"Line {number} is sparse ARFF: save the file with Weka's SparseToNonSparse.")
        if weight := re.search(r",\s*\{[^{}]*\}$", line[-40:]):
            line, weighted = line[: -len(weight[0])], True
        cells = _cells(line, len(outer), number)
        if block is not None:
            instances = [row for row in cells[block].split("\n") if row.strip() not in ("", "?")]
            cells[block] = ""
            rows.append((cells, [_joined(_cells(row, len(inner), number)) for row in instances]))
        else:
            rows.append((cells, []))
    if not rows:
        raise InputError("There are no rows after @data.")
    notes = (f"{LEFT_OUT}: the weights that follow the class.",) if weighted else ()
    names = distinct_names(outer + inner)
    columns = read_cells("\n".join(_joined(cells) for cells, _ in rows), len(outer), "\t", budget)
    fields = [
        Field(name, column, "label", "the header lists it as an output")
        if name in outputs
        else Field(name, column)
        for name, column in zip(names, columns, strict=False)
    ]
    if block is None:
        return Parsed("KEEL" if outputs else "ARFF", tuple(fields), notes=notes)
    sizes = np.array([len(instances) for _, instances in rows])
    if not sizes.all():
        raise InputError(f"Bag {rows[sizes.argmin()][0][0]} has no instances.")
    fields = [replace(field, about_bags=True) for index, field in enumerate(fields) if index != block]
    if block > 0:
        fields[0] = replace(fields[0], role="bag", reason="the attribute before the instances")
    columns = read_cells("\n".join(row for _, bag in rows for row in bag), len(inner), "\t", budget)
    fields[block:block] = [
        Field(name, column, "feature", "inside the relational attribute", sizes=sizes)
        for name, column in zip(names[len(outer) :], columns, strict=True)
    ]
    return Parsed("relational ARFF", tuple(fields), notes=notes)


def _attributes(header: str) -> tuple[list[str], list[str], int | None, list[str]]:
    """The outer and the inner names, which outer attribute holds the instances, and KEEL's outputs."""
    outer: list[str] = []
    inner: list[str] = []
    current, block, outputs = outer, None, []
    for line in map(str.strip, header.split("\n")):
        if match := _ATTRIBUTE.match(line):
            current.append(_unquoted(match[1]))
            if match[2].lower().startswith("relational"):
                if block is not None:
                    raise InputError("There are two relational attributes; save the one that holds the bags.")
                current, block = inner, len(outer) - 1
        elif line.lower().startswith("@end"):
            current = outer
        elif line.lower().startswith("@output"):
            outputs = re.findall(r"[^\s,]+", line)[1:]
    return outer, inner, block, outputs


def _cells(line: str, width: int, number: int) -> list[str]:
    if "'" in line or '"' in line:
        cells = [_unquoted(cell.strip()) for cell in _CELL.findall(line + ",")]
    else:
        cells = line.split("," if "," in line else None)
    if len(cells) == width + 1 and not cells[-1].strip():
        cells.pop()
    if len(cells) != width:
        raise InputError(
            f"Line {number} has {len(cells)} values where the header declares {width}: "
            "the file is cut short, or a value is missing or holds a comma."
        )
    return cells


def _unquoted(cell: str) -> str:
    if not re.fullmatch(_QUOTED, cell):
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])


def _joined(cells: list[str]) -> str:
    """A row as `read_cells` takes it, with a tab between the cells."""
    line = "\t".join(cells)
    if '"' in line or "\n" in line or line.count("\t") >= len(cells):
        return "\t".join('"' + cell.replace('"', '""') + '"' for cell in cells)
    return line
