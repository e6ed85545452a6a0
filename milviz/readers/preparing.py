"""Opened files -> a part for each kind, with its numbers read and its totals left out."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from milviz.errors import InputError
from milviz.readers.choices import as_list
from milviz.readers.joining.kinds import FEWEST_BAG_FILES, as_vector, bags_within, kinds_of, splits_within
from milviz.readers.joining.stacking import named, stack
from milviz.readers.ledger import Ledger
from milviz.readers.names import has_role, role_of
from milviz.readers.numbers import read_numbers
from milviz.readers.parsed import LeftOut, Part, cell_count, left_out, listing
from milviz.readers.questions import Question, Unsettled
from milviz.readers.sources import Opened, is_skipped
from milviz.readers.totals import without_totals


def prepare(opened: Opened, ledger: Ledger) -> list[Part]:
    parts = _wanted(opened, ledger)
    _gather_notes(parts, ledger)
    parts = [inner for part in parts for inner in splits_within(part)]
    if sum(not part.is_table for part in parts) == 1:
        parts = [inner for part in parts for inner in bags_within(part)]
    parts = _with_numbers([ledger.enter(part) for part in parts], ledger)
    if len(parts) == 1:
        return parts
    vectors = [as_vector(part) for part in parts]
    for part, vector in zip(parts, vectors, strict=True):
        ledger.give_up(part.fields[: len(part.fields) - len(vector.fields)], None)
    kinds = kinds_of(vectors, ledger)
    return [stack([named(part, ledger, len(kind) == 1) for part in kind], ledger) for kind in kinds]


def _wanted(opened: Opened, ledger: Ledger) -> list[Part]:
    """The parts to be read. What is no data is left out; a file that is broken waits for the user's word."""
    skip = as_list(ledger.choices.skip)
    every = [*opened.names, *opened.not_data]
    if unknown := [given for given in skip if not any(is_skipped(name, [given]) for name in every)]:
        raise InputError(f"skip={unknown[0]!r} is none of the files: {listing(every)}.")
    if faults := [name for name in opened.faults if not is_skipped(name, skip)]:
        text = f"{faults[0]}: {opened.faults[faults[0]]}"
        if len(faults) > 1:
            text += f" Nor can {listing(faults[1:], 'or')} be read."
        raise Unsettled(Question(text, "skip", ledger.skipping(faults)))
    parts = [part for part in opened.parts if not is_skipped(part.name, skip)]
    if not parts:
        raise InputError("Every file is left out.")
    if skipped := [name for name in opened.names if is_skipped(name, skip)]:
        ledger.notes.append(f"Ignored as asked: {listing(skipped)}.")
    for name, question in opened.doubts.items():
        if not is_skipped(name, skip):
            raise Unsettled(question)
    reasons = defaultdict(list)
    for name, why in opened.not_data.items():
        reasons[why].append(name)
    ledger.notes += [left_out(listing(names), why[0].lower() + why[1:-1]) for why, names in reasons.items()]
    return _without_spare_sheets(parts, ledger)


def _without_spare_sheets(parts: list[Part], ledger: Ledger) -> list[Part]:
    """Sheets are read like files, but not those that only copy or sum up the fullest."""
    books = defaultdict(list)
    for part in parts:
        books[part.workbook].append(part)
    books.pop("", [])
    spare: list[Part] = []
    for sheets in books.values():
        fullest = max(sheets, key=lambda sheet: cell_count(sheet.fields))
        copies = [sheet for sheet in sheets if sheet is not fullest and _retells(sheet, fullest)]
        if copies:
            why = f"it has the bags of {fullest.name} again; to read it, leave that sheet out"
            ledger.notes.append(left_out(listing(sheet.name for sheet in copies), why))
            ledger.notes += [note for sheet in copies for note in sheet.notes if isinstance(note, LeftOut)]
        spare += copies
    return [part for part in parts if part not in spare]


def _retells(sheet: Part, fullest: Part) -> bool:
    roles = {role_of(field)[0]: field for field in fullest.fields}
    if "bag" not in roles or "label" not in roles:
        return False
    ours, theirs = (
        {field.name for field in each.fields if not role_of(field)[0]} for each in (fullest, sheet)
    )
    is_alike = bool(ours & theirs) or len(sheet.fields[0]) == len(fullest.fields[0])
    ids = set(roles["bag"].ids)
    same_bags = any(
        2 * len(ids.intersection(f.ids)) > len(ids) for f in sheet.fields if f.name == roles["bag"].name
    )
    return is_alike and (same_bags or (bool(ours & theirs) and not has_role(sheet, "bag")))


def _gather_notes(parts: list[Part], ledger: Ledger) -> None:
    files = defaultdict(list)
    for part in parts:
        for note in part.notes:
            files[note].append(part.name)
    for note, names in files.items():
        ledger.notes.append(type(note)(f"{listing(names, most=3)}: {note}") if len(parts) > 1 else note)


def _start_alike(tables: list[Part]) -> bool:
    """A header of numbers, such as wavelengths, shows only in being the first row of every file."""
    if len(tables) < FEWEST_BAG_FILES or not all(
        part.headerless and len(part.fields[0]) > 1 for part in tables
    ):
        return False
    first_rows = {tuple(field.preview(1) for field in part.fields) for part in tables}
    return len(first_rows) == 1 and len(set(first_rows.pop())) == len(tables[0].fields) > 1


def _with_numbers(parts: list[Part], ledger: Ledger) -> list[Part]:
    """Files with the same columns were written alike, so they share one decimal mark."""
    alike = defaultdict(list)
    for part in parts:
        alike[part.separator, *(field.name for field in part.fields)].append(part)
    read = {}
    for (separator, *_), tables in alike.items():
        fields = iter(read_numbers([field for part in tables for field in part.fields], ledger, separator))
        has_header = _start_alike(tables)
        for part in tables:
            own = [next(fields) for _ in part.fields]
            if has_header:
                own = ledger.take(
                    own, np.arange(1, len(own[0])), "The files' common first row is their header."
                )
            if part.may_have_totals and (shorter := without_totals(own, ledger, bool(part.stated))):
                own = read_numbers(shorter, ledger, separator)  # a caption may have been a column's only text
            read[part] = replace(part, fields=tuple(own))
    return [read[part] for part in parts]
