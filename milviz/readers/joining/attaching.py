"""Carry out a join that has been chosen: add a side's fields to the data."""

from dataclasses import replace

import numpy as np

from milviz.readers import shapes, structure
from milviz.readers.joining.keys import BAG_NUMBER, Match
from milviz.readers.joining.stacking import concatenated
from milviz.readers.ledger import Ledger
from milviz.readers.names import VAGUE, role_in, role_of, stem
from milviz.readers.parsed import FILE, Field, Part, distinct_names, left_out, listing

JOIN_KEY = "a table is joined on it"


def joined_by_name(data: Part, side: Part, match: Match, ledger: Ledger) -> Part:
    key, column = match.key, match.column
    title = listing(ledger.files(side.fields), most=3)
    # The column stays if it has a role that the key lacks, as the patient has beside the file's name.
    stays = key.name == BAG_NUMBER or (role_of(column)[0] == "group" and role_of(key)[0] != "group")
    used_up = [f for f in side.fields if (f.name == column.name and not stays) or f.origin is None]
    misfits = [field for field in side.fields if len(field) != len(column) and field not in used_up]
    ledger.give_up(used_up, None)
    if misfits:
        ledger.give_up(
            misfits, left_out(f"{listing(repr(f.name) for f in misfits)} of {title}", "of another length")
        )
    fields = [field for field in side.fields if field not in used_up and field not in misfits]
    if not match.is_row_by_row:
        fields = [_with_one_value_each(field, match, ledger) for field in fields]
    if (match.found < 0).any():
        ledger.notes.append(f"{title} has nothing on {listing(key.ids[match.found < 0])}.")
        fields = [replace(f, fault="some bags have none") if f.is_matrix else f for f in fields]
    if match.remark:
        ledger.notes.append(match.remark)
    unmatched = ~np.isin(column.id_codes, match.found)
    if (blank := unmatched & column.is_blank).any():
        ledger.notes.append(
            left_out(f"row {ledger.rows(column, np.flatnonzero(blank))}", f"no {column.name!r}")
        )
    if (unmatched & ~blank).any():
        absent = listing(dict.fromkeys(column.text[unmatched & ~blank]))
        ledger.notes.append(left_out(absent, f"listed in {title} but not among the data"))
    if column.name != FILE:
        ledger.notes.append(f"{title} is joined on {column.name!r}, which matches {key.name!r}.")
    joined = ledger.take(fields, match.rows, "", about_bags=not match.is_row_by_row)
    if column.name != FILE:
        data = _with_key(data, key, f"it matches {column.name!r} in {title}")
    return _with_fields(data, side, joined, ledger)


def _with_one_value_each(field: Field, match: Match, ledger: Ledger) -> Field:
    """A table with several rows for an id must say the same in all of them."""
    column = match.column
    if len(column.ids) == len(column) or field.fault:
        return field
    if field.is_matrix:
        return replace(field, fault="it has another number of rows than the instances")
    highest, differs = structure.per_bag(field.value_codes, column.id_codes)
    if len(disputed := np.intersect1d(np.flatnonzero(differs), match.found)):
        rows = np.flatnonzero(column.id_codes == disputed[0])
        fault = f"row {ledger.rows(field, rows)} give {column.ids[disputed[0]]} different values"
        return replace(field, fault=fault)
    # The first of an id's rows is the one that is joined, so it takes the value if it is blank.
    filled = np.where(field.value_codes < 0, -1, np.arange(len(field)))
    telling = structure.per_bag(filled, column.id_codes)[0]
    rows = np.where(highest[column.id_codes] < 0, np.arange(len(field)), telling[column.id_codes])
    return ledger.take([field], rows, "")[0]


def _with_key(data: Part, key: Field, reason: str) -> Part:
    """What a table refers to is the bag, unless the names or the layout say otherwise."""
    roles = [role_in(data, field) for field in data.fields if not field.about_bags or field.role]
    has_bag = any(role == "bag" and rank < VAGUE for role, rank in roles)
    has_bag = has_bag or any(field.sizes is not None for field in data.fields)
    may_be_bag = key.name == FILE or (not key.about_bags and len(key.ids) < len(key))
    if may_be_bag and not has_bag and role_of(key)[0] != "group":
        marked = replace(key, role="bag", reason=reason)
    else:
        marked = key if role_in(data, key)[0] or key.name == FILE else replace(key, reason=JOIN_KEY)
    return replace(data, fields=tuple(marked if field is key else field for field in data.fields))


def joined_by_position(data: Part, side: Part, ledger: Ledger) -> Part:
    ledger.notes.append(f"{listing(ledger.files(side.fields))} is joined by position.")
    side = replace(side, fields=tuple(field for field in side.fields if field.origin is not None))
    is_bare = data.headerless and data.files is None and all(f.numbers is not None for f in data.fields)
    has_ids = any(role_in(side, field)[0] == "bag" for field in side.fields)
    if is_bare and (has_ids or not any(map(structure.may_be_ids, data.fields))):
        data = shapes.as_matrix(data, stem(data.name), ledger)
    is_about_bags = side.is_table and len(side.fields[0]) < len(data.fields[0])
    return _with_fields(data, side, [replace(f, about_bags=is_about_bags) for f in side.fields], ledger)


def _with_fields(data: Part, side: Part, added: list[Field], ledger: Ledger) -> Part:
    """A column that both have is kept once if they agree, and otherwise twice, for the user to choose."""
    fields = {field.name: field for field in data.fields}
    namesakes = {} if side.headerless else {name.casefold(): name for name in fields}
    for field in added:
        if data.is_table and not side.is_table and role_of(field, True)[0] and not field.is_matrix:
            field = replace(field, role=role_of(field, True)[0], reason="its name")
        known = fields.get(namesakes.get(field.name.casefold(), ""))
        if known is not None and (merged := _merged(known, field, ledger)) is not None:
            fields[known.name] = merged
            continue
        if known is not None or field.name in fields:
            wanted = field.name if side.headerless else f"{field.name} ({side.name})"
            name = distinct_names([*fields, wanted])[-1]
            field = replace(field, name=name, heading="" if side.headerless else field.heading or field.name)
        fields[field.name] = field
    return replace(data, fields=tuple(fields.values()))


def _merged(known: Field, other: Field, ledger: Ledger) -> Field | None:
    if len(known) != len(other) or known.width != other.width or known.fault or other.fault:
        return None
    if known.is_matrix:
        if not np.array_equal(known.numbers, other.numbers):
            return None
        ledger.give_up([other], None)
        return known
    both = concatenated([known, other])
    ours, theirs = np.split(both.value_codes, 2)
    if ((ours != theirs) & (ours >= 0) & (theirs >= 0)).any():
        return None
    rows = np.arange(len(known))
    return ledger.take([both], np.where(ours < 0, rows + len(known), rows), "")[0]
