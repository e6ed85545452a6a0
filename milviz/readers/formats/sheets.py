"""Tables in binary files: Excel workbooks and Parquet."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from milviz.errors import InputError
from milviz.readers.formats.tables import table_of
from milviz.readers.limits import Budget, check_limit
from milviz.readers.parsed import Declared, Field, Part, distinct_names, left_out, plain

# A faulty sheet with this many times the cells of any other is the data, rather than notes on it.
_FAULTY_SHEET_RATIO = 10
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_workbook(data: bytes) -> list[Part]:
    """A part for each visible sheet that holds a table. Its rows are treated like those of a CSV file."""
    check_limit(
        "unpacked bytes", sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).filelist)
    )
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    parts, notes, faults = [], [], []
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        if about.visible != SheetVisibleEnum.Visible:
            notes.append(left_out(f"sheet {about.name!r}", "it is hidden"))
            continue
        if not (rows := _rows(book.get_sheet_by_name(about.name))):
            continue
        try:
            parts.append(replace(read_rows(rows), layout="Excel table", name=about.name))
        except InputError as error:
            notes.append(left_out(f"sheet {about.name!r}", "it is no table of data"))
            faults.append((sum(len(row) - row.count("") for row in rows), f"Sheet {about.name!r}: {error}"))
    if faults:
        cells, fault = max(faults)
        most_read = max((sum(map(len, part.fields)) for part in parts), default=0)
        if not parts or cells > _FAULTY_SHEET_RATIO * most_read:
            raise InputError(fault)
    if not parts:
        raise InputError("The workbook has no visible sheet with data.")
    return [replace(parts[0], notes=(*parts[0].notes, *notes)), *parts[1:]]


def read_rows(rows: Sequence[list[Any]]) -> Part:
    """A table from rows of text or numbers, with or without a header, as if they were a sheet's."""
    table = table_of(rows, _split)
    # Columns are slices of shared blocks, each of which would be sent whole to the parent process.
    fields = [
        field
        if field.cells is None
        else replace(field, cells=pa.chunked_array([pa.concat_arrays(field.cells.chunks)]))
        for field in table.fields
    ]
    return replace(table, fields=tuple(fields))


def _rows(sheet: Any) -> list[list[Any]]:
    if sheet.end is None:
        return []
    check_limit("cells", (sheet.end[0] + 1) * (sheet.end[1] + 1))
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if top < len(rows) and left < len(rows[0]):
            span = min(right + 1, len(rows[0])) - left
            for row in rows[top : bottom + 1]:
                row[left : left + span] = [rows[top][left]] * span
    return list(rows)


def _split(rows: Sequence[list[Any]]) -> pa.ListArray:
    return pa.array([list(map(_written, row)) for row in rows], pa.list_(pa.string()))


def _written(cell: Any) -> str:
    if not isinstance(cell, float):
        return " ".join(str(cell).splitlines())
    text = str(plain(cell))
    # Beside text with decimal commas, 1.234 would pass for a number with a mark between its thousands.
    return f"{text}0" if _LIKE_THOUSANDS.fullmatch(text) else text


def read_parquet(data: bytes) -> list[Part]:
    file, budget = pyarrow.parquet.ParquetFile(pa.BufferReader(data)), Budget()
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        budget.spend("cells", sum(group.column(column).num_values for column in range(group.num_columns)))
        budget.spend("unpacked bytes", group.total_byte_size)
    table = file.read()
    table.validate(full=True)
    check_limit("columns", table.num_columns)
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    fields, notes = [], []
    for name, column in zip(distinct_names(table.column_names), table.columns, strict=True):
        if (field := _field(name, column)) is None:
            notes.append(left_out(repr(name), "it holds neither text, numbers, nor even lists of numbers"))
        else:
            fields.append(replace(field, declared="index") if name in indexes else field)
    return [Part("Parquet table", tuple(fields), notes=tuple(notes))]


def _field(name: str, column: pa.ChunkedArray) -> Field | None:
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    kind = column.type
    if pa.types.is_nested(kind):
        return _embedding(name, column)
    if pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not column.null_count):
        return Field(name, column.to_numpy())
    # Integers with a null stay text, since floats would merge large ids.
    declared: Declared = "date" if pa.types.is_temporal(kind) else ""
    try:
        cells = column.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        return None
    return Field(name, cells=cells, declared="nominal" if pa.types.is_dictionary(kind) else declared)


def _embedding(name: str, column: pa.ChunkedArray) -> Field | None:
    """A list of numbers in each row is an instance, and a list of such lists a bag."""
    sizes = None
    if not hasattr(column.type, "value_type"):
        return None
    if hasattr(column.type.value_type, "value_type"):
        sizes, column = pc.list_value_length(column).fill_null(0).to_numpy(), pc.list_flatten(column)
    widths, values = pc.unique(pc.list_value_length(column)).drop_null(), pc.list_flatten(column)
    if (
        len(widths) != 1
        or not len(values)
        or not (pa.types.is_floating(values.type) or pa.types.is_integer(values.type))
    ):
        return None
    matrix = values.to_numpy().reshape(-1, widths[0].as_py())
    if column.null_count:
        filled = np.full((len(column), matrix.shape[1]), np.nan, np.result_type(matrix, np.float32))
        filled[column.is_valid().to_numpy()] = matrix
        matrix = filled
    return Field(name, matrix, sizes=sizes)
