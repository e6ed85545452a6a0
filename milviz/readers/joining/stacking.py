"""Parts of one kind -> one part: their rows one after another, with the file that each came from."""

import posixpath
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers import shapes
from milviz.readers.joining.kinds import content
from milviz.readers.ledger import Ledger
from milviz.readers.names import has_role, role_of, stem
from milviz.readers.numbers import read_numbers
from milviz.readers.parsed import (
    FILE,
    FOLDER,
    UNNAMED,
    Field,
    Part,
    distinct_names,
    listing,
    renamed_apart,
    text_cells,
)


def named(part: Part, ledger: Ledger, is_alone: bool) -> Part:
    """A part without names, named after what its path says; `is_alone` if it is the only one of its kind."""
    if not part.is_anonymous:
        return part
    said = content(part)
    is_numeric = all(field.numbers is not None for field in part.fields)
    if part.is_table and len(part.fields) > 1:
        is_row = len(part.fields[0]) == 1 and is_alone
        if not (is_numeric and (is_row or said == "coords")):
            return part
        part = shapes.as_matrix(part, UNNAMED, ledger)
    elif part.is_table and not (is_alone or said):
        return part
    name = stem(part.name) if is_alone else said or UNNAMED
    field = replace(part.fields[0], name=name, heading=said)
    return replace(part, fields=(field,), is_table=False, headerless=False)


def stack(parts: list[Part], ledger: Ledger) -> Part:
    if len(parts) == 1:
        return parts[0]
    has_bags = shapes.holds_bags(parts[0])
    if has_bags and all(_is_one_bag(part) for part in parts):
        has_bags, parts = False, [_without_sizes(part) for part in parts]
    parts = [shapes.arrange(part, ledger) if has_bags else part for part in parts]
    mains = [shapes.principal(part) or max(part.fields, key=lambda f: (f.width, len(f))) for part in parts]
    sizes = np.array([len(main) for main in mains])
    columns: dict[str, dict[int, Field]] = defaultdict(dict)
    for index, (part, main) in enumerate(zip(parts, mains, strict=True)):
        spellings = {field.name.casefold() for field in part.fields}
        for field in part.fields:
            name = field.name.casefold() if len(spellings) == len(part.fields) else field.name
            columns["/main" if field is main and not part.is_table else name][index] = field
    files = [part.name for part in parts]
    fields = [_stacked(pieces, sizes, files, has_bags, ledger) for pieces in columns.values()]
    counts = [len(main) if main.sizes is None else len(main.sizes) for main in mains]
    stated = parts[0].stated if all(part.stated == parts[0].stated for part in parts) else {}
    layout = "a file per bag"
    if has_bags or has_role(parts[0], "bag"):
        layout = "several files of bags"
        ledger.notes.append(f"{listing(files)} are read one after another.")
    apart = renamed_apart([*file_fields(files, counts, ledger), *fields])
    return replace(parts[0], layout=layout, fields=apart, stated=stated)


def file_fields(files: list[str], counts: list[int], ledger: Ledger) -> list[Field]:
    """For each row its file's name without the ending, and its folder if there are several."""
    ids, folders = [stem(name) for name in files], [posixpath.dirname(name) for name in files]
    fields = [Field.of_text(FILE, distinct_names(ids))]
    if len(set(folders)) > 1:
        folders = [posixpath.basename(folder) for folder in folders]
        if len(set(ids)) < len(ids):
            paths = (posixpath.join(folder, name) for folder, name in zip(folders, ids, strict=True))
            fields = [Field.of_text(FILE, distinct_names(paths))]
        fields += read_numbers([Field.of_text(FOLDER, folders)], ledger)
    return ledger.take(fields, np.arange(len(files)).repeat(counts), about_bags=True)


def _is_one_bag(part: Part) -> bool:
    """An array of instances × 1 × features is one bag, unless each row has a label or an id of its own."""
    main = shapes.principal(part)
    return main is not None and main.sizes is not None and (main.sizes == 1).all() and len(part.fields) == 1


def _without_sizes(part: Part) -> Part:
    return replace(part, fields=tuple(replace(field, sizes=None) for field in part.fields))


def _stacked(
    pieces: dict[int, Field], sizes: Array, files: list[str], has_bags: bool, ledger: Ledger
) -> Field:
    """One field from all the files: with a value for each of a file's rows, or one for the whole file."""
    if any(piece.is_matrix and len(piece) > 1 for piece in pieces.values()):
        width = max(piece.width for piece in pieces.values())
        pieces = {at: _as_rows(piece, width, sizes[at], ledger) for at, piece in pieces.items()}
    elif any(sizes[at] > 1 for at in pieces):
        pieces = {at: shapes.flattened(p, ledger) if p.is_matrix else p for at, p in pieces.items()}
    first = next(iter(pieces.values()))
    lengths = np.array([len(pieces[at]) if at in pieces else 0 for at in range(len(sizes))])
    given = lengths > 0
    if odd := [at for at, piece in pieces.items() if piece.width != first.width and not _is_indexed(piece)]:
        fault = f"{files[odd[0]]} has {pieces[odd[0]].width} columns in {first.name!r}, others {first.width}"
        return _faulty(first, list(pieces.values()), fault, ledger)
    whole = concatenated(list(pieces.values()))
    if given.all() and ((lengths == sizes).all() or has_bags):
        return whole
    starts = (np.cumsum(lengths) - lengths).repeat(sizes)
    absent = ~given.repeat(sizes)
    if (lengths == sizes)[given].all() and not whole.is_matrix:
        within = np.arange(sizes.sum()) - (np.cumsum(sizes) - sizes).repeat(sizes)
        filled = ledger.take([whole], np.where(absent, -1, starts + within))[0]
        if whole.cells is None or whole.numbers is None or role_of(whole)[0] or whole.declared == "index":
            return filled
        return replace(filled, role="feature", fault=f"{listing(np.array(files)[~given])} has no such column")
    if (lengths[given] == 1).all() and not whole.is_matrix:
        return ledger.take([whole], np.where(absent, -1, starts), about_bags=True)[0]
    if has_bags and whole.sizes is None and not whole.is_matrix:
        raise InputError(f"{listing(np.array(files)[~given])} has no {first.name!r}, unlike the other files.")
    misfits = np.array(files)[lengths != sizes]
    return replace(whole, fault=f"in {listing(misfits)} it has no value for each instance")


def _as_rows(piece: Field, width: int, rows: int, ledger: Ledger) -> Field:
    if piece.is_matrix or piece.numbers is None or (rows, len(piece)) != (1, width):
        return piece
    return ledger.reshaped([piece], [replace(piece, numbers=piece.numbers[None])])[0]


def _faulty(first: Field, pieces: list[Field], fault: str, ledger: Ledger) -> Field:
    ledger.give_up([piece for piece in pieces if piece is not first], None)
    return replace(first, fault=fault)


def _is_indexed(field: Field) -> bool:
    """Sparse text keeps only the columns in use, each named by its index."""
    return sparse.issparse(field.numbers) and field.names is not None


def concatenated(pieces: list[Field]) -> Field:
    first = pieces[0]
    if len(pieces) == 1:
        return first
    known: dict[str, Any] = dict(origin=np.concatenate([np.asarray(piece.origin) for piece in pieces]))
    if first.sizes is not None:
        known["sizes"] = np.concatenate([np.asarray(piece.sizes) for piece in pieces])
    if _is_indexed(first):
        names = sorted({name for piece in pieces for name in piece.names or ()}, key=int)
        return replace(
            first, numbers=sparse.vstack([_widened(p, names) for p in pieces]), names=tuple(names), **known
        )
    if any(piece.names != first.names for piece in pieces):
        raise InputError("The files name their features differently: open them one at a time.")
    if any(piece.cells is not None for piece in pieces):
        written = (text_cells(piece.text) if piece.cells is None else piece.cells for piece in pieces)
        known["cells"] = pa.chunked_array([chunk for cells in written for chunk in cells.chunks])
    if any(piece.numbers is None for piece in pieces):
        starts = np.cumsum([0, *map(len, pieces)])
        strays = [start + p.strays for start, p in zip(starts, pieces, strict=False) if p.strays is not None]
        has_numbers = any(piece.numbers is not None and np.isfinite(piece.numbers).any() for piece in pieces)
        if has_numbers or strays:  # a file in which every cell is text has them all as strays
            strays += [
                start + np.flatnonzero(piece.value_codes >= 0)
                for start, piece in zip(starts, pieces, strict=False)
                if piece.numbers is None and piece.strays is None
            ]
        return replace(
            first, numbers=None, strays=np.sort(np.concatenate(strays)) if strays else None, **known
        )
    is_sparse = any(sparse.issparse(piece.numbers) for piece in pieces)
    join = (
        (lambda arrays: sparse.vstack(list(map(sparse.csr_array, arrays)))) if is_sparse else np.concatenate
    )
    return replace(first, numbers=join([piece.numbers for piece in pieces]), **known)


def _widened(piece: Field, names: list[str]) -> sparse.csr_array:
    columns = np.searchsorted(np.array(names, int), np.array(piece.names, int))
    matrix = sparse.csr_array(piece.numbers)
    return sparse.csr_array((matrix.data, columns[matrix.indices], matrix.indptr), (len(piece), len(names)))
