"""Several files -> one dataset: named arrays side by side, or a file per bag with a table of labels."""

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from scipy import sparse

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers.arrays import arrange
from milviz.readers.limits import check_limit
from milviz.readers.names import named_role
from milviz.readers.parsed import LEFT_OUT, Field, Parsed, distinct_names, listing

Part: TypeAlias = tuple[str, Parsed]
FILE, FOLDER = "file name", "folder"


def combine(parts: list[Part]) -> Parsed:
    if not parts:
        raise InputError("There is no data file to read.")
    if len(parts) == 1 and not (parts := _bags_within(parts[0][1]) or parts)[1:]:
        return arrange(parts[0][1])
    if _are_named_arrays(parts):
        fields = [replace(field, name=_stem(name)) for name, part in parts for field in part.fields]
        return arrange(Parsed("named arrays", _renamed_apart(fields), is_table=False))
    kinds = defaultdict(list)
    for name, part in parts:
        kinds[frozenset(field.name for field in part.fields) if part.is_table else None].append((name, part))
    data = kinds.get(None) or max(kinds.values(), key=lambda kind: sum(_cells(part) for _, part in kind))
    parsed = _stack(data) if data[1:] else arrange(data[0][1])
    for tables in kinds.values():
        if tables is not data:
            parsed = _join(parsed, tables)
    return parsed


def _cells(part: Parsed) -> int:
    return sum(map(len, part.fields))


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]


def _renamed_apart(fields: list[Field]) -> tuple[Field, ...]:
    names = distinct_names(field.name for field in fields)
    return tuple(replace(field, name=name) for field, name in zip(fields, names, strict=True))


def _bags_within(parsed: Parsed) -> list[Part]:
    """A container with a group, or a matrix, for each bag is read as if these were files."""
    if parsed.is_table or any(field.sizes is not None or field.role for field in parsed.fields):
        return []
    is_matrix_each = all(field.is_matrix and not named_role(field.name, True)[0] for field in parsed.fields)
    groups = defaultdict(list)
    for field in parsed.fields:
        group, _, name = (field.name, "", "array") if is_matrix_each else field.name.rpartition(".")
        groups[group].append(replace(field, name=name))
    shapes = {frozenset(field.name for field in fields) for fields in groups.values()}
    if len(groups) < 3 or len(shapes) > 1:
        return []
    return [(f"{group}.array", replace(parsed, fields=tuple(fields))) for group, fields in groups.items()]


def _are_named_arrays(parts: list[Part]) -> bool:
    if any(part.layout != ".npy" for _, part in parts):
        return False
    fields = [field for _, part in parts for field in part.fields]
    widths = {field.width if field.is_matrix else len(field) for field in fields}
    return len(widths) > 1 and not all(field.is_matrix for field in fields)


def _stack(parts: list[Part]) -> Parsed:
    """The files' rows one after another, with the file that each came from."""
    first = parts[0][1]
    names = [posixpath.basename(name) for name, _ in parts]
    contents = [{field.name: field for field in part.fields} for _, part in parts]
    shared = [name for name in contents[0] if all(name in content for content in contents)]
    if any(field.sizes is not None for content in contents for field in content.values()):
        raise InputError(f"{listing(names)} each hold whole bags: open them one at a time.")
    if not shared:
        raise InputError(f"{listing(names)} have no array in common: open them one at a time.")
    # An array of one row was taken for a vector; the other files tell that it is not.
    for name in shared:
        widths = {content[name].width for content in contents if content[name].is_matrix}
        for content in contents:
            if not content[name].is_matrix and len(content[name]) in widths:
                content[name] = replace(content[name], values=content[name].numbers[None])
    sizes = np.array(
        [
            max((content[name] for name in shared), key=lambda f: (f.width, len(f))).__len__()
            for content in contents
        ]
    )
    owners = np.arange(len(parts)).repeat(sizes)
    fields, unfit = [], {name for content in contents for name in content} - set(shared)
    for name in shared:
        pieces = [content[name] for content in contents]
        lengths = np.array([len(piece) for piece in pieces])
        if (lengths == sizes).all():
            fields.append(_concatenated(pieces, names))
        elif (lengths == 1).all():
            fields.append(_concatenated(pieces, names).take(owners, about_bags=True))
        else:
            unfit.add(name)
    folders = [posixpath.dirname(name) for name, _ in parts]
    ids = [_stem(name) for name in names]
    if len(set(folders)) > 1:
        folders = [posixpath.basename(folder) for folder in folders]
        fields.append(Field.of_text(FOLDER, folders).take(owners, about_bags=True))
        if len(set(ids)) < len(ids):
            ids = [f"{folder}/{stem}" for folder, stem in zip(folders, ids, strict=True)]
    files = Field.of_text(FILE, distinct_names(ids)).take(owners, about_bags=True)
    notes = [note for _, part in parts for note in part.notes]
    notes += [f"{LEFT_OUT}: {listing(sorted(unfit))} (not given for every instance)."] if unfit else []
    return replace(first, layout="a file per bag", fields=(files, *fields), notes=tuple(dict.fromkeys(notes)))


def _concatenated(pieces: list[Field], files: list[str]) -> Field:
    first = pieces[0]
    for piece, file in zip(pieces, files, strict=True):
        if piece.width != first.width:
            raise InputError(
                f"{file} has {piece.width} columns in {first.name!r}, {files[0]} has {first.width}."
            )
    if any(sparse.issparse(piece.values) for piece in pieces):
        raise InputError(f"{listing(files)} are sparse datasets: open them one at a time.")
    if any(piece.is_written for piece in pieces):
        written = (piece if piece.is_written else Field.of_text("", piece.text) for piece in pieces)
        return replace(first, values=pa.chunked_array([c for piece in written for c in piece.values.chunks]))
    return replace(first, values=np.concatenate([piece.values for piece in pieces]))


def _join(data: Parsed, tables: list[Part]) -> Parsed:
    """Add the columns of a table that has a row for each bag."""
    title = listing(posixpath.basename(name) for name, _ in tables)
    table = _stack(tables) if tables[1:] else tables[0][1]
    columns = [field for field in table.fields if not field.about_bags and not field.is_matrix]
    headings = {column.name.casefold() for column in columns}
    keys = [
        field
        for field in data.fields
        if not field.is_matrix
        and (
            field.name == FILE
            or named_role(field.name, not data.is_table)[0] == "bag"
            or (field.name.casefold() in headings and field.numbers is None)
        )
    ]
    matches = [(key, column, _rows(key, column)) for key in keys for column in columns if column.is_discrete]
    # A column of labels or a row index may match numbered files too, so names count.
    key, column, rows = max(
        matches,
        key=lambda m: (m[1].role is None, (m[2] >= 0).sum(), named_role(m[1].name)[0] == "bag"),
        default=(None, None, np.array([-1])),
    )
    if key is None or column is None or (rows < 0).all():
        raise InputError(
            f"{title} has other columns than the rest of the data, and none of them names its files or bags: "
            "correct it, or open the files without it."
        )
    others = [field for field in columns if field is not column]
    first_rows = np.unique(column.id_codes, return_index=True)[1][column.id_codes]
    for field in others:
        if field.role is None and (differs := field.id_codes != field.id_codes[first_rows]).any():
            raise InputError(f"{title} gives {column.text[differs.argmax()]} two values of {field.name!r}.")
    check_limit("cells", len(rows) * len(others))
    joined = [
        Field.of_text(field.name, [*field.text, ""], role=field.role, reason=field.reason) for field in others
    ]
    joined = [field.take(rows[key.id_codes] % len(field), about_bags=True) for field in joined]
    notes = [*data.notes, *table.notes]
    if (rows < 0).any():
        notes.append(f"{title} has no row for {listing(_distinct(key)[rows < 0])}.")
    if len(unused := np.setdiff1d(first_rows, rows)):
        notes.append(f"{LEFT_OUT}: {listing(column.text[unused])}, listed in {title} but not among the data.")
    bag = replace(key, role="bag", reason=f"it matches {column.name!r} in {title}")
    fields = [bag if field is key else field for field in data.fields]
    encoding = data.encoding or table.encoding
    return replace(data, fields=_renamed_apart(fields + joined), notes=tuple(notes), encoding=encoding)


def _distinct(field: Field) -> Array:
    return np.asarray(field.text[np.unique(field.id_codes, return_index=True)[1]])


def _rows(key: Field, column: Field) -> Array:
    """For each distinct id of `key`, the first row of `column` that names it, or -1."""
    ids = _distinct(key).tolist()
    spellings = [ids]
    cells = list(enumerate(column.text))[::-1]
    row_of = {cell: row for row, cell in cells}
    if key.name == FILE:
        # The table may say "slides/A.1.svs" for the file "a.1_features.h5".
        loose = {_stem(cell).casefold(): row for row, cell in cells if re.search(r"\.[A-Za-z]\w{1,4}$", cell)}
        row_of = loose | {cell.casefold(): row for row, cell in cells} | row_of
        bare = [re.sub(r"[_.-](features?|feats|embeddings?)$", "", name) for name in ids]
        spellings += [bare, [name.casefold() for name in bare]]
    found = ([row_of[name] for name in names if name in row_of] for names in zip(*spellings, strict=True))
    return np.array([rows[0] if rows else -1 for rows in found])
