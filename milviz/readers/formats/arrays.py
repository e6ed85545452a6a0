"""Named arrays -> fields. Layouts are known by their structure: cells of bags, PRTools, plain arrays."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers.limits import check_limit
from milviz.readers.names import named_role
from milviz.readers.parsed import UNNAMED, Field, NotData, Part, Role, left_out, listing, plain

NPZ_VERSION = 1
SAVED = "saved by milviz"
_PRTOOLS_LIST_COLUMNS = 4
NPZ_ROLES: dict[str, Role] = {
    "features": "feature",
    "bag_ids": "bag",
    "labels": "label",
    "groups": "group",
    "instance_labels": "instance label",
    "positions": "position",
}


@dataclass(frozen=True)
class Unreadable:
    """Stands for a variable that was not loaded; `what` completes "It is …"."""

    what: str


_NO_ARRAY = Unreadable("no plain array")
_EMPTY = Unreadable("empty")


def read_arrays(arrays: dict[str, Any]) -> Part:
    """Variables that cannot be used are left out, unless the data may be in them."""
    if "milviz" in arrays and "bag_sizes" in arrays:
        return _own_npz(arrays)
    fields: list[Field] = []
    unread: dict[str, Unreadable] = {}
    for name, value in _flattened(arrays):
        for found_name, found in [(name, value)] if isinstance(value, Field) else _variable(name, value):
            if isinstance(found, Field):
                fields.append(found)
            else:
                unread[found_name] = found
    has_data = any(field.is_matrix or field.sizes is not None for field in fields)
    for name, found in unread.items():
        is_needed = named_role(name, endings=True)[0] in ("feature", "bag", "label") or not has_data
        if is_needed and found not in (_EMPTY, _NO_ARRAY):
            raise InputError(f"{'Its data' if name in (UNNAMED, 'None') else repr(name)} is {found.what}.")
        if found is _EMPTY and named_role(name, endings=True)[0] == "feature":
            raise NotData("It has no instances.")
    if not fields:
        raise NotData("It has no instances, and no array of data.")
    notes = [left_out(repr(name), found.what.partition(":")[0]) for name, found in unread.items()]
    return Part("named arrays", tuple(fields), is_table=False, notes=tuple(notes))


def _own_npz(arrays: dict[str, Any]) -> Part:
    stated = json.loads(arrays["milviz"].item())
    if stated.pop("version") > NPZ_VERSION:
        raise InputError("It was saved by a later milviz: upgrade to open it.")
    sizes, names = arrays["bag_sizes"], tuple(arrays["feature_names"].tolist())
    if arrays["features"].shape != (sizes.sum(), len(names)) or sizes.min() < 1:
        raise InputError("Its features do not fit its bag sizes and feature names.")
    known = {"features": dict(sizes=sizes.astype(np.int64), names=names)}
    fields = []
    for name, role in NPZ_ROLES.items():
        if (values := arrays.get(name)) is not None:
            is_text = values.dtype.kind == "U"
            field = Field.of_text(name, values.tolist(), declared="text") if is_text else Field(name, values)
            fields.append(replace(field, role=role, reason=SAVED, **known.get(name, {})))
    return Part("milviz .npz", tuple(fields), is_table=False, stated=stated | {"padding": False})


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
    yield replace(_required(f"{prefix}data", dataset["data"]), role="feature", reason=reason)
    if not isinstance(ident := dataset.get("ident"), dict) or "milbag" not in ident:
        raise InputError("This PRTools dataset has no bag ids (ident.milbag).")
    yield replace(_required(f"{prefix}ident.milbag", ident["milbag"].ravel()), role="bag", reason=reason)
    classes = dataset["lablist"]
    if classes.dtype == object and classes.ndim == 2 and classes.shape[1] == _PRTOOLS_LIST_COLUMNS:
        # A row for each list of classes; the last row says which of them is in use.
        current = int(classes[-1, 1].item()) - 1 if classes[-1, 1].size == 1 else 0
        classes, numbers = classes[current, 0], dataset["nlab"][:, current]
    else:
        numbers = dataset["nlab"].ravel()
    if classes.size:
        names = np.array(["", *_required("lablist", classes.ravel()).text])  # nlab counts from 1; 0 is none
        yield Field.of_text(f"{prefix}nlab", names[numbers.astype(int)], role="label", reason=reason)


def _required(name: str, value: Any) -> Field:
    if isinstance(found := _field(name, value), Unreadable):
        raise InputError(f"{name!r} is {found.what}.")
    return found


def _variable(name: str, value: Any) -> list[tuple[str, Field | Unreadable]]:
    is_cell = isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 2
    return _cell_columns(name, value) if is_cell and min(value.shape) > 1 else [(name, _field(name, value))]


def _field(name: str, value: Any) -> Field | Unreadable:
    if sparse.issparse(value):
        value = sparse.csc_array(value)
        value.check_format(full_check=True)  # a damaged index would otherwise write out of bounds
        check_limit("cells", max(value.shape))
        if 1 not in value.shape:
            return Field(name, value)
        value = value.toarray()
    if not isinstance(value, np.ndarray):
        return value if isinstance(value, Unreadable) else _NO_ARRAY
    if not value.size:
        return _EMPTY
    is_vector = value.size == max(value.shape, default=1)
    if value.dtype == object and not isinstance(value.flat[0], bytes | str):
        return _cell(name, list(value.flat)) if is_vector else _NO_ARRAY
    if value.dtype.kind in "OSU" and is_vector:
        cells = (cell.decode() if isinstance(cell, bytes) else cell for cell in value.ravel().tolist())
        return Field.of_text(name, cells)
    if value.dtype.kind not in "biuf":
        return _NO_ARRAY
    value = value.astype(np.int8 if value.dtype == bool else value.dtype.newbyteorder("="), copy=False)
    value = value.astype(np.float32) if value.dtype == np.float16 else value
    # A network's batch leaves an axis of length 1 in front, and its pooling some at the back.
    while value.ndim > 2 and value.shape[0] == 1:
        value = value[0]
    while value.ndim > 3 and value.shape[-1] == 1:
        value = value[..., 0]
    if value.ndim < 2 or value.shape == (len(value), 1):
        return Field(name, value.ravel())
    if value.ndim == 2:  # one row may be a vector, or a bag of one instance: the other arrays will tell
        return Field(name, value)
    if value.ndim == 3:
        rows = value.reshape(-1, value.shape[2]) if value.shape[2] > 1 else value.ravel()
        return Field(name, rows, sizes=np.full(len(value), value.shape[1]))
    return _NO_ARRAY


def _cell(name: str, items: list[Any]) -> Field | Unreadable:
    """A cell with an entry for each bag: a matrix of instances, or one value."""
    if any(map(sparse.issparse, items)):
        check_limit("cells", sum(np.prod(np.shape(item), dtype=float) for item in items))
        for item in filter(sparse.issparse, items):
            item.check_format(full_check=True)
        items = [item.toarray() if sparse.issparse(item) else item for item in items]
    if not all(isinstance(item, np.ndarray) and item.dtype.kind in "biufU" for item in items):
        return _NO_ARRAY
    if all(item.size <= 1 for item in items):
        return Field.of_text(name, (str(plain(item.item())) if item.size else "" for item in items))
    if any(item.dtype.kind == "U" or item.ndim > 2 for item in items):
        return _NO_ARRAY
    filled = [np.atleast_2d(item) for item in items if item.size]
    heights, widths = ({item.shape[axis] for item in filled} for axis in (0, 1))
    if len(widths) > 1:
        if len(heights) > 1:
            return Unreadable(f"a cell whose bags differ in their features: {listing(sorted(widths))}")
        filled = [item.T for item in filled]
    stacked = np.concatenate(filled)
    reason = "a matrix for each bag" + (", with an instance in each column" if len(widths) > 1 else "")
    sizes = np.array([item.size // stacked.shape[1] for item in items])
    return Field(name, stacked.ravel() if stacked.shape[1] == 1 else stacked, reason=reason, sizes=sizes)


def _cell_columns(name: str, cell: Array) -> list[tuple[str, Field | Unreadable]]:
    """A cell with a row for each bag: its instances, its label, and perhaps more."""
    if np.size(cell[0, 1]) > 1 and np.size(cell[1, 0]) == 1:
        cell = cell.T
    columns = {f"{name} {n}": _cell(f"{name} {n}", list(column)) for n, column in enumerate(cell.T, 1)}
    instances, label, *others = columns.values()
    if not isinstance(instances, Field) or not isinstance(label, Field):
        return list(columns.items())
    if not instances.is_matrix or label.sizes is not None:
        return list(columns.items())
    if all(isinstance(other, Unreadable) or other.sizes is not None for other in others):
        columns[label.name] = replace(label, role="label", reason="the cell's second column")
    last = instances.numbers[:, -1]
    copies_label = np.array_equal(Field("", last).text, label.text.repeat(np.asarray(instances.sizes)))
    if copies_label or np.isin(last, (-1, 0, 1)).all():
        reason = "in this layout each matrix ends in a column of labels"
        columns[instances.name] = replace(instances, numbers=instances.numbers[:, :-1])
        marks = Field(f"{instances.name}, last column", last, role="instance label", reason=reason)
        first, *rest = columns.items()
        return [first, (marks.name, marks), *rest]
    return list(columns.items())
