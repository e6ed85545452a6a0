"""Tables in binary files: Excel workbooks and Parquet."""

import csv
import io
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from milviz.errors import InputError
from milviz.readers.delimited import read_table
from milviz.readers.limits import Budget, check_limit
from milviz.readers.parsed import LEFT_OUT, Field, Parsed, distinct_names, listing


def read_workbook(data: bytes, budget: Budget) -> Parsed:
    """The fullest sheet, read as text so that titles and blank rows are treated as in a CSV file."""
    import openpyxl  # slow to import, and seldom needed

    sheets, cells = {}, 0
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        rows = []
        for row in sheet.iter_rows(values_only=True):
            check_limit("cells", cells := cells + len(row))
            rows.append([" ".join(cell.splitlines()) if isinstance(cell, str) else cell for cell in row])
        if any(cell is not None for row in rows for cell in row):
            sheets[sheet.title] = rows
    if not sheets:
        raise InputError("The workbook is empty.")
    title = max(sheets, key=lambda title: sum(map(len, sheets[title])))
    rows = sheets.pop(title)
    width = max(map(len, rows))
    check_limit("cells", width * len(rows))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [None] * (width - len(row)) for row in rows)
    table = read_table(text.getvalue(), budget, ",")
    others = (f"{LEFT_OUT}: sheet {listing(map(repr, sheets))}; only {title!r} was read.",) if sheets else ()
    return replace(table, layout="Excel table", notes=table.notes + others)


def read_parquet(data: bytes, budget: Budget) -> Parsed:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        budget.spend("cells", sum(group.column(column).num_values for column in range(group.num_columns)))
        budget.spend("unpacked bytes", group.total_byte_size)
    table = file.read()
    return Parsed("Parquet table", tuple(map(_field, distinct_names(table.column_names), table.columns)))


def _field(name: str, column: pa.ChunkedArray) -> Field:
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return Field(name, column.to_numpy())
    if not pa.types.is_nested(column.type):
        return Field(name, column.cast(pa.string()).fill_null(""))
    # A list in each row is an embedding.
    values = pc.list_flatten(column).to_numpy()
    if len(pc.unique(pc.list_value_length(column))) != 1 or values.dtype.kind not in "iuf":
        raise InputError(f"Column {name!r} holds lists that are not all numbers, or not of one length.")
    return Field(name, values.reshape(len(column), -1))
