"""Named arrays -> fields. Layouts are known by their structure: cells of bags, PRTools, plain arrays."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers.limits import check_limit
from milviz.readers.names import named_role
from milviz.readers.parsed import LEFT_OUT, Field, Parsed, Role, listing

NPZ_VERSION = 1
NPZ_ROLES: dict[str, Role] = {
    "features": "feature",
    "bag_ids": "bag",
    "labels": "label",
    "groups": "group",
    "instance_labels": "instance label",
    "positions": "position",
}
_SIZES = ("bag_sizes", "sizes", "lengths", "bag_lengths")


def read_arrays(arrays: dict[str, Any]) -> Parsed:
    if "milviz" in arrays and "bag_sizes" in arrays:
        return _own_npz(arrays)
    fields, unusable = [], []
    for name, value in _flattened(arrays):
        found = [value] if isinstance(value, Field) else _fields(name, value)
        fields += found
        unusable += [] if found else [name]
    notes = (f"{LEFT_OUT}: {listing(map(repr, unusable))} (empty, or no plain array).",) if unusable else ()
    return Parsed("named arrays", tuple(fields), is_table=False, notes=notes)


def arrange(parsed: Parsed) -> Parsed:
    """Fit the arrays of a whole dataset to one another."""
    if parsed.is_table or parsed.stated:
        return parsed
    fields = list(parsed.fields)
    lengths = {len(field) for field in fields if not field.is_matrix and len(field) > 1}
    matrices = [field for field in fields if field.is_matrix]
    if not matrices and len(lengths) == 1:
        return replace(parsed, is_table=True)
    if not lengths and len(matrices) == 1 and _is_bare(matrix := matrices[0]):
        check_limit("columns", matrix.width)
        columns = tuple(Field(f"column {n}", column) for n, column in enumerate(matrix.values.T, 1))
        others = [repr(field.name) for field in fields if field is not matrix]
        singles = (f"{LEFT_OUT}: {listing(others)} (a single value).",) if others else ()
        return Parsed("matrix", columns, headerless=True, notes=parsed.notes + singles)
    sizes = next((field for field in fields if field.name.casefold() in _SIZES and field.is_discrete), None)
    arranged, notes = [], parsed.notes
    for field in fields:
        if field.is_matrix and field.sizes is None:
            if named_role(field.name, endings=True)[0] == "label":
                arranged += _label_columns(field)
                continue
            if sizes is not None and sizes.numbers is not None and sizes.numbers.sum() == len(field):
                field = replace(field, sizes=sizes.numbers.astype(np.int64))
            elif len(field) not in lengths and field.width in lengths:
                field = replace(field, values=field.values.T)
                notes += (f"{field.name!r} holds an instance in each column.",)
        arranged.append(field)
    if any(field.sizes is not None for field in arranged):
        arranged = [field for field in arranged if field is not sizes]
    return replace(parsed, fields=tuple(arranged), notes=notes)


def _is_bare(matrix: Field) -> bool:
    """Whether a lone matrix may be a table, with the bag ids and labels among its columns."""
    named = named_role(matrix.name, endings=True)[0]
    return matrix.sizes is None and not sparse.issparse(matrix.values) and named is None


def _label_columns(field: Field) -> list[Field]:
    values = field.values.toarray() if sparse.issparse(field.values) else field.values
    values = values.T if values.shape[0] < values.shape[1] else values
    if np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all():
        return [Field(field.name, values.argmax(axis=1), "label", "one-hot, with classes counted from 0")]
    return [Field(f"{field.name} {n}", column, "label", "its name") for n, column in enumerate(values.T, 1)]


def _own_npz(arrays: dict[str, Any]) -> Parsed:
    stated = json.loads(arrays["milviz"].item())
    if stated.pop("version") > NPZ_VERSION:
        raise InputError("It was saved by a later milviz: upgrade to open it.")
    known = {"features": dict(sizes=arrays["bag_sizes"], names=tuple(arrays["feature_names"].tolist()))}
    fields = []
    for name, role in NPZ_ROLES.items():
        if (values := arrays.get(name)) is not None:
            field = Field.of_text(name, values.tolist()) if values.dtype.kind == "U" else Field(name, values)
            fields.append(replace(field, role=role, reason="saved by milviz", **known.get(name, {})))
    return Parsed("milviz .npz", tuple(fields), is_table=False, stated=stated)


def _flattened(arrays: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    if {"data", "nlab", "lablist"} <= arrays.keys():
        yield from ((field.name, field) for field in _prtools(arrays, prefix))
        return
    for name, value in arrays.items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {part: value[part] for part in value.dtype.names}
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _prtools(dataset: dict[str, Any], prefix: str) -> Iterator[Field]:
    reason = "the PRTools layout"
    yield Field(f"{prefix}data", dataset["data"], "feature", reason)
    if not isinstance(ident := dataset.get("ident"), dict) or "milbag" not in ident:
        raise InputError("This PRTools dataset has no bag ids (ident.milbag).")
    yield replace(_fields(f"{prefix}ident.milbag", ident["milbag"])[0], role="bag", reason=reason)
    classes = dataset["lablist"]
    if classes.dtype == object and classes.ndim == 2 and classes.shape[1] == 4:
        # A row for each list of classes; the last row says which of them is in use.
        current = int(classes[-1, 1].item()) - 1 if classes[-1, 1].size == 1 else 0
        classes, numbers = classes[current, 0], dataset["nlab"][:, current]
    else:
        numbers = dataset["nlab"].ravel()
    if classes.size:
        names = np.array(["", *_fields("", classes)[0].text])  # nlab counts from 1; 0 is unlabelled
        yield Field.of_text(f"{prefix}nlab", names[numbers.astype(int)], role="label", reason=reason)


def _fields(name: str, value: Any) -> list[Field]:
    if sparse.issparse(value):
        if 1 not in value.shape:
            return [Field(name, value)]
        check_limit("cells", max(value.shape))
        value = value.toarray()
    if not isinstance(value, np.ndarray) or not value.size:
        return []
    is_vector = value.size == max(value.shape, default=1)
    if value.dtype == object and not isinstance(value.flat[0], bytes | str):
        return _cell(name, list(value.flat)) if is_vector else _cell_columns(name, value)
    if value.dtype.kind in "OSU" and is_vector:
        cells = (cell.decode() if isinstance(cell, bytes) else cell for cell in value.ravel().tolist())
        return [Field.of_text(name, cells)]
    if value.dtype.kind not in "biuf":
        return []
    value = value.astype(np.int8 if value.dtype == bool else value.dtype.newbyteorder("="), copy=False)
    value = value.astype(np.float32) if value.dtype == np.float16 else value
    if is_vector or value.ndim == 2:
        return [Field(name, value.ravel() if is_vector else value)]
    if value.ndim == 3:
        return [Field(name, value.reshape(-1, value.shape[2]), sizes=np.full(len(value), value.shape[1]))]
    return []


def _cell(name: str, items: list[Any]) -> list[Field]:
    """A cell with an entry for each bag: a matrix of instances, or one value."""
    if any(map(sparse.issparse, items)):
        check_limit("cells", sum(np.prod(np.shape(item), dtype=float) for item in items))
        items = [item.toarray() if sparse.issparse(item) else item for item in items]
    if not all(isinstance(item, np.ndarray) and item.dtype.kind in "biufU" for item in items):
        return []
    if all(item.size <= 1 for item in items):
        return [Field.of_text(name, (str(item.item()) if item.size else "" for item in items))]
    if any(item.dtype.kind == "U" or item.ndim > 2 for item in items):
        return []
    items = [np.atleast_2d(item) for item in items]
    if empty := [number for number, item in enumerate(items, 1) if not item.size]:
        raise InputError(f"Bag {listing(empty)} of {name!r} has no instances.")
    heights, widths = ({item.shape[axis] for item in items} for axis in (0, 1))
    if len(widths) > 1:
        if len(heights) > 1:
            raise InputError(f"The bags of {name!r} differ in their features: {listing(sorted(widths))}.")
        items = [item.T for item in items]
    stacked = np.concatenate(items)
    reason = "a matrix for each bag" + (", with an instance in each column" if len(widths) > 1 else "")
    sizes = np.array([len(item) for item in items])
    return [Field(name, stacked.ravel() if stacked.shape[1] == 1 else stacked, reason=reason, sizes=sizes)]


def _cell_columns(name: str, cell: Array) -> list[Field]:
    """A cell with a row for each bag: its instances, then its label."""
    if cell.ndim != 2:
        return []
    if np.size(cell[0, 1]) > 1 and np.size(cell[1, 0]) == 1:
        cell = cell.T
    fields = [field for n, column in enumerate(cell.T, 1) for field in _cell(f"{name} {n}", list(column))]
    if len(fields) != 2 or not fields[0].is_matrix or fields[1].sizes is not None:
        return fields
    instances, label = fields[0], replace(fields[1], role="label", reason="the cell's second column")
    last = instances.values[:, -1]
    copies_label = label.numbers is not None and np.array_equal(last, label.numbers.repeat(instances.sizes))
    if not (copies_label or np.isin(last, (-1, 0, 1)).all()):
        return [instances, label]
    reason = "in this layout each matrix ends in a column of labels"
    return [
        replace(instances, values=instances.values[:, :-1]),
        Field(f"{instances.name}, last column", last, "instance label", reason),
        label,
    ]
