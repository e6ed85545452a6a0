"""Opened files -> a part for each kind, with its numbers read and its totals left out."""

from collections import defaultdict
from dataclasses import replace

from milviz.errors import InputError
from milviz.readers.choices import as_list
from milviz.readers.joining.kinds import bags_within, kinds_of
from milviz.readers.joining.stacking import named, stack
from milviz.readers.ledger import Ledger
from milviz.readers.names import role_of
from milviz.readers.numbers import read_numbers
from milviz.readers.parsed import Part, cell_count, left_out, listing
from milviz.readers.questions import Question, Unsettled
from milviz.readers.sources import Opened, is_skipped
from milviz.readers.totals import without_totals


def prepare(opened: Opened, ledger: Ledger) -> list[Part]:
    parts = _wanted(opened, ledger)
    _gather_notes(parts, ledger)
    if sum(not part.is_table for part in parts) == 1:
        parts = [inner for part in parts for inner in bags_within(part)]
    parts = _with_numbers([ledger.enter(part) for part in parts], ledger)
    if len(parts) == 1:
        return parts
    kinds = kinds_of(parts, ledger)
    return [stack([named(part, ledger, len(kind) == 1) for part in kind], ledger) for kind in kinds]


def _wanted(opened: Opened, ledger: Ledger) -> list[Part]:
    """The parts to be read. What is no data is left out; a file that is broken waits for the user's word."""
    skip = as_list(ledger.choices.skip)
    if faults := [name for name in opened.faults if not is_skipped(name, skip)]:
        text = f"{faults[0]}: {opened.faults[faults[0]]}"
        if faults[1:]:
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
    """A workbook's fullest sheet stands alone if it has labels: the rest tend to be copies or summaries."""
    books = defaultdict(list)
    for part in parts:
        books[part.workbook].append(part)
    kept = books.pop("", [])
    for sheets in books.values():
        fullest = max(sheets, key=lambda sheet: cell_count(sheet.fields))
        is_whole = {"bag", "label"} <= {role_of(field)[0] for field in fullest.fields}
        if (
            is_whole
            and len(fullest.fields[0]) >= max(len(sheet.fields[0]) for sheet in sheets) / 2
            and sheets[1:]
        ):
            others = listing(sheet.name for sheet in sheets if sheet is not fullest)
            ledger.notes.append(left_out(others, f"only the fullest sheet, {fullest.name}, is read"))
            sheets = [replace(fullest, notes=tuple(dict.fromkeys(fullest.notes + sheets[0].notes)))]
        kept += sheets
    return sorted(kept, key=lambda part: part.name.split("/"))


def _gather_notes(parts: list[Part], ledger: Ledger) -> None:
    files = defaultdict(list)
    for part in parts:
        for note in part.notes:
            files[note].append(part.name)
    for note, names in files.items():
        ledger.notes.append(type(note)(f"{listing(names, most=3)}: {note}") if parts[1:] else note)


def _with_numbers(parts: list[Part], ledger: Ledger) -> list[Part]:
    """Files with the same columns were written alike, so they share one decimal mark."""
    alike = defaultdict(list)
    for part in parts:
        alike[part.separator, *(field.name for field in part.fields)].append(part)
    read = {}
    for (separator, *_), tables in alike.items():
        fields = iter(read_numbers([field for part in tables for field in part.fields], ledger, separator))
        for part in tables:
            own = [next(fields) for _ in part.fields]
            if part.may_have_totals and (shorter := without_totals(own, ledger)):
                own = read_numbers(shorter, ledger, separator)  # a caption may have been a column's only text
            read[part] = replace(part, fields=tuple(own))
    return [read[part] for part in parts]
