"""ARFF, flat or relational, and KEEL.

scipy.io.arff refuses string attributes and KEEL's header, and drops surplus values without a word.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers.limits import check_limit
from milviz.readers.names import role_of
from milviz.readers.parsed import Declared, Field, Part, is_number, left_out, listing, renamed_apart

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf" *({_QUOTED}|[^,\t]*) *[,\t]")
_UNCOMMENTED = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_WEIGHT = re.compile(r"[,\s]*\{\s*[-+.\deE]+\s*\}$")
_ESCAPES = {"n": "\n", "r": "", "t": " "}
_TYPES: dict[str, Declared] = {"string": "text", "date": "date"}
_LONGEST_WEIGHT = 40  # characters; only the end of a line is searched, as a line may hold a whole bag


@dataclass(frozen=True)
class _Attribute:
    name: str
    declared: Declared
    values: tuple[str, ...] = ()


def read_arff(text: str) -> list[Part]:
    lines = [(number, _uncommented(line)) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line]
    start = next((at for at, (_, line) in enumerate(lines) if line.lower() == "@data"), None)
    if start is None:
        raise InputError("The ARFF header has no @data line after it: the file is cut short.")
    outer, inner, block, outputs = _attributes([line for _, line in lines[:start]])
    if not (lines := lines[start + 1 :]):
        raise InputError("There are no rows after @data.")
    rows = [_cells(line, len(outer), number) for number, line in lines]
    origin = np.array([number for number, _ in lines])
    weighted = [number for number, line in lines if _weight(line)]
    notes = (
        (left_out(f"the weights in row {listing(weighted)}", "every bag counts the same"),)
        if weighted
        else ()
    )
    fields = [
        replace(field, role="label", reason="the header lists it as an output")
        if field.name in outputs
        else field
        for field in _fields(outer, rows, origin)
    ]
    if block is None:
        return [Part("KEEL" if outputs else "ARFF", renamed_apart(fields), notes=notes)]
    bags = [[row for row in cells[block].split("\n") if row.strip() not in ("", "?")] for cells in rows]
    sizes = np.array([len(bag) for bag in bags])
    if not sizes.any() or not inner:
        raise InputError("No bag has an instance.")
    check_limit("cells", sizes.sum() * len(inner))
    instances = [
        _cells(row.strip(), len(inner), number)
        for number, bag in zip(origin, bags, strict=True)
        for row in bag
    ]
    features = [
        replace(field, sizes=sizes, role="feature", reason="inside the relational attribute")
        for field in _fields(inner, instances, origin.repeat(sizes))
    ]
    before, after = (
        [replace(f, about_bags=True) for f in side] for side in (fields[:block], fields[block + 1 :])
    )
    return [Part("relational ARFF", renamed_apart([*_with_bag_ids(before), *features, *after]), notes=notes)]


def _with_bag_ids(fields: list[Field]) -> list[Field]:
    """The ids are the first attribute before the instances that is no label and tells most bags apart."""
    for index, field in enumerate(fields):
        if role_of(field)[0] not in ("label", "group") and 2 * len(field.ids) > len(field):
            named = replace(field, role="bag", reason="the attribute before the instances")
            return [*fields[:index], named, *fields[index + 1 :]]
    return fields


def _fields(attributes: list[_Attribute], rows: list[list[str]], origin: Array) -> list[Field]:
    fields = []
    for attribute, written in zip(attributes, zip(*rows, strict=True), strict=True):
        cells = ["" if cell == "?" else cell for cell in map(str.strip, written)]
        field = Field.of_text(attribute.name, cells, declared=attribute.declared, origin=origin)
        fields.append(_nominal(field, attribute.values) if attribute.values else field)
    return fields


def _nominal(field: Field, values: tuple[str, ...]) -> Field:
    """Its values are numbers too if that keeps them all apart, so that the classes {0,1} are 0 and 1."""
    numbers = pd.to_numeric(pd.Series(values), errors="coerce")
    if all(map(is_number, values)) and numbers.notna().all() and numbers.is_unique:
        read = pd.to_numeric(pd.Series(field.text), errors="coerce").to_numpy(float)
        is_known = np.isin(read, numbers)
        field = replace(field, numbers=read)
    else:
        is_known = pd.Series(field.text).isin(values).to_numpy()
    if (unknown := ~is_known & ~field.is_blank).any() and role_of(field)[0] == "label":
        raise InputError(
            f"Row {np.asarray(field.origin)[unknown][0]} has {field.text[unknown][0]!r} in {field.name!r}, "
            f"but the header declares only {listing(values)}."
        )
    return replace(field, numbers=None) if unknown.any() else field


def _attributes(header: list[str]) -> tuple[list[_Attribute], list[_Attribute], int | None, list[str]]:
    """The outer and the inner attributes, which outer one holds the instances, and KEEL's outputs."""
    outer: list[_Attribute] = []
    inner: list[_Attribute] = []
    current, block, outputs = outer, None, []
    for line in header:
        if match := _ATTRIBUTE.match(line):
            name, kind = _unquoted(match[1]), match[2]
            if kind.startswith("{"):
                values = (_unquoted(cell.strip()).strip() for cell in _CELL.findall(kind.strip("{}") + ","))
                current.append(_Attribute(name, "nominal", tuple(filter(None, values))))
            else:
                current.append(_Attribute(name, _TYPES.get(kind.lower().partition(" ")[0], "numeric")))
            if kind.lower().startswith("relational"):
                if block is not None:
                    raise InputError("There are two relational attributes; save the one that holds the bags.")
                current, block = inner, len(outer) - 1
        elif line.lower().startswith("@end"):
            current = outer
        elif line.lower().startswith("@output"):
            outputs = re.findall(r"[^\s,]+", line)[1:]
    check_limit("columns", len(outer) + len(inner))
    return outer, inner, block, outputs


def _uncommented(line: str) -> str:
    match = _UNCOMMENTED.match(line) if "%" in line else None
    return (match[0] if match else line).strip()


def _weight(line: str) -> str:
    match = _WEIGHT.search(line[-_LONGEST_WEIGHT:]) if line.endswith("}") else None
    return match[0] if match else ""


def _cells(line: str, width: int, number: int) -> list[str]:
    if line.startswith("{"):
        raise InputError(f"Row {number} is sparse ARFF: save the file with Weka's SparseToNonSparse.")
    line = line.removesuffix(_weight(line))
    if "'" in line or '"' in line:
        cells = [_unquoted(cell.strip()) for cell in _CELL.findall(line + ",")]
    else:
        cells = line.split("," if "," in line else None)
    if len(cells) == width + 1 and not cells[-1].strip():
        cells.pop()
    if len(cells) != width:
        raise InputError(
            f"Row {number} has {len(cells)} values where the header declares {width}: "
            "the file is cut short, or a value is missing or holds a comma."
        )
    return cells


def _unquoted(cell: str) -> str:
    if not re.fullmatch(_QUOTED, cell):
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
