"""Fields with roles -> Bags."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from milviz.bags import Array, Bags, frozen
from milviz.errors import InputError
from milviz.readers import labels, shapes
from milviz.readers.choices import as_list
from milviz.readers.formats.arrays import SAVED
from milviz.readers.ledger import Ledger
from milviz.readers.limits import check_limit
from milviz.readers.names import FEATURE_PREFIX
from milviz.readers.numbers import stray_text
from milviz.readers.padding import drop_padding
from milviz.readers.parsed import FILE, Field, LeftOut, TextLeftOut, distinct_names, left_out, listing
from milviz.readers.questions import Question, Unsettled
from milviz.readers.roles.assignment import CHOSEN, NAMED, Assignment
from milviz.readers.roles.columns import TEXT
from milviz.readers.structure import distinct, per_bag, runs

_RECURRING = {
    "Different bags: one for each label, group and file": "split",
    "Different bags: one for each block of rows": "blocks",
    "The same bag": "merge",
}
_SLAB_ROWS = 2048  # so many rows stay in the processor's cache while they are filled


def assemble(assignment: Assignment) -> Bags:
    parsed, ledger = assignment.parsed, assignment.ledger
    notes = ledger.notes
    notes += _role_notes(assignment)
    drop_padding(assignment)
    owners, ids = _bags(assignment, notes)
    known = _labels(assignment, owners, ids, notes)
    for group in assignment.having("group"):
        known["groups"] = _groups(group, owners, ids, ledger)
    for marks in assignment.having("instance label"):
        known["instance_labels"] = labels.decoded(*labels.label_values(marks))
    if positions := assignment.having("position"):
        known["positions"] = np.column_stack([_dense(field.numbers) for field in positions])
    features = assignment.having("feature")
    instances, names = _features(assignment, notes)
    if np.isinf([np.fmin.reduce(instances, axis=None), np.fmax.reduce(instances, axis=None)]).any():
        for field in features:
            _require_finite(field, ledger)
    ledger.close(assignment.fields, features, len(instances))
    if (np.diff(owners) < 0).any():
        order = np.argsort(owners, kind="stable")
        instances = instances[order]
        known |= {name: known[name][order] for name in ("instance_labels", "positions") if name in known}
    is_sparse = any(sparse.issparse(field.numbers) for field in features)
    offsets = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=len(ids)))])
    is_sparse = parsed.stated.get("sparse", is_sparse)
    return Bags(
        frozen(instances), offsets, ids, names, sparse=is_sparse, notes=tuple(dict.fromkeys(notes)), **known
    )


def _require_finite(field: Field, ledger: Ledger) -> None:
    values = field.numbers
    rows = (
        (abs(values) == np.inf).nonzero()[0] if sparse.issparse(values) else np.nonzero(np.isinf(values))[0]
    )
    if len(rows):
        text = f"{ledger.place(field, rows[0])} has an infinite value in {field.name!r}: correct or clear it."
        if field.cells is None:
            raise InputError(text)
        missing = [*as_list(ledger.choices.missing), *dict.fromkeys(field.text[rows])]
        raise Unsettled(Question(text, "missing", {"Treat it as missing": missing}, ledger.ignoring(field)))


def _role_notes(assignment: Assignment) -> list[str]:
    notes: list[str] = []
    ignored = defaultdict(list)
    for field in assignment.fields:
        role, reason = assignment.roles[field.name]
        is_made_up = field.origin is None
        if role == "ignored" and not is_made_up and not (field.role == "ignored" and not field.reason):
            ignored[reason].append(repr(field.name))
        elif role == "instance label" and reason not in (CHOSEN, NAMED) and field.reason != SAVED:
            notes.append(
                LeftOut(f"Left out of the features: {field.name!r}, the instance labels ({reason}).")
            )
        elif role in ("bag", "label", "group") and reason not in (CHOSEN, NAMED) and not field.role:
            notes.append(f"The {role} is {field.name!r}: {reason}.")
        elif role == "feature" and field.sizes is not None and field.is_matrix and not field.role:
            notes.append(f"{field.name!r} holds {len(assignment.ids):,} bags of {field.width:,} features.")
        elif role == "position" and reason == NAMED and field.name.casefold() in ("x", "y", "z"):
            notes.append(LeftOut(f"Left out of the features: {field.name!r}, a position."))
    for reason, names in ignored.items():
        if reason == CHOSEN:
            notes.append(f"Ignored as asked: {listing(names)}.")
        elif reason not in (shapes.SIZES, shapes.MASK):
            note = left_out(listing(names), reason)
            notes.append(TextLeftOut(note) if reason == TEXT else note)
    return notes


def _bags(assignment: Assignment, notes: list[str]) -> tuple[Array, Array]:
    """The bag of each row and the bags' ids, once ids that restart are told from rows that are scattered."""
    owners, ids, choice = assignment.owners, assignment.ids, assignment.choices.recurring
    label = assignment.having("label")
    telling = label + assignment.having("group") + [f for f in assignment.fields if f.name == FILE]
    blocks = runs(owners)
    recurs = per_bag(blocks, owners)[1]
    for field in telling:
        # Labels that differ within one block are instance labels.
        if (doubtful := per_bag(field.value_codes, owners)[1] & (recurs | (field not in label))).any():
            text = f"Bag id {ids[doubtful.argmax()]} recurs with different values of {field.name!r}."
            assignment.ledger.decide("Ids that recur", Question(text, "recurring", _RECURRING))
    if choice in (None, "merge"):
        return owners, ids
    parts = blocks if choice == "blocks" else owners
    for field in telling if choice == "split" else ():
        parts = pd.factorize(parts * (distinct(field.value_codes) + 1) + field.value_codes + 1)[0]
    check_limit("bags", distinct(parts))
    notes.append(f"{len(ids):,} ids recur, and name {distinct(parts):,} bags.")
    first_rows = np.unique(parts, return_index=True)[1]
    return parts, np.array(distinct_names(ids[owners[first_rows]].tolist()))


def _labels(assignment: Assignment, owners: Array, ids: Array, notes: list[str]) -> dict[str, Any]:
    choices, stated = assignment.choices, assignment.parsed.stated
    field = next(iter(assignment.having("label")), None)
    codes, values = labels.label_values(field) if field is not None else (owners, owners[:0])
    if field is None or not len(values):
        notes.append("The bags have no labels.")
        return {}
    stated = stated if field.role == "label" else {}
    if labels.is_mistyped(field, values):
        raise Unsettled(stray_text(field, assignment.ledger, can_be_left_out=False))
    if field.numbers is not None:
        _require_finite(field, assignment.ledger)
    quantities = choices.quantities
    if quantities is None:
        quantities = stated.get("quantities", labels.are_quantities(field, values, len(ids)))
    if quantities and values.dtype.kind == "U":
        raise InputError(f"The labels in {field.name!r} are text, so they cannot be quantities.")
    positive = None if quantities else stated.get("positive", labels.positive_class(values))
    if choices.positive is not None and not quantities:
        positive = labels.chosen_class(choices.positive, values)
    known: dict[str, Any] = dict(quantities=quantities, positive=positive)
    bag_codes, mixed = per_bag(codes, owners)
    if mixed.any():
        found = values[np.unique(codes[(owners == mixed.argmax()) & (codes >= 0)])].tolist()
        text = f"Bag {ids[mixed.argmax()]} has {listing(map(repr, found), most=3)} in {field.name!r}"
        if len(values) > 2 or quantities:
            raise Unsettled(
                Question(f"{text}: give each bag one label.", "label", {"Read without labels": False})
            )
        if positive is None:
            options = {str(value): value for value in values.tolist()}
            raise Unsettled(Question(f"{text}; such a bag gets the positive class.", "positive", options))
        bag_codes[mixed] = values.tolist().index(positive)
        known["instance_labels"] = labels.decoded(codes, values)
        notes.append(f"Mixed labels in {mixed.sum():,} of the bags: a bag is {positive} if any instance is.")
    if unlabelled := (bag_codes < 0).sum():
        notes.append(f"{unlabelled:,} of the bags have no label: {listing(ids[bag_codes < 0])}.")
    if quantities and choices.quantities is None:
        notes.append(f"The labels are taken as quantities: they have {len(values):,} different values.")
    return known | {"labels": labels.decoded(bag_codes, values, quantities)}


def _groups(field: Field, owners: Array, ids: Array, ledger: Ledger) -> Array:
    rows = per_bag(np.where(field.is_blank, -1, np.arange(len(field))), owners)[0]
    if (mixed := per_bag(field.value_codes, owners)[1]).any():
        text = f"Bag {ids[mixed.argmax()]} is in two groups of {field.name!r}."
        raise Unsettled(Question(text, "group", {"Read without groups": False}))
    if (rows < 0).any():
        ledger.notes.append(f"{(rows < 0).sum():,} bags have no {field.name!r}; each is a group of its own.")
    return np.where(rows < 0, np.char.add("bag ", ids), field.text[rows].astype(str))


def _features(assignment: Assignment, notes: list[str]) -> tuple[Array, tuple[str, ...]]:
    blocks, names, counted = [], [], 0
    for field in assignment.having("feature"):
        block, own = field.numbers, field.names
        columns: Any = range(field.width)
        if sparse.issparse(block):
            block = sparse.csc_array(block)
            columns = np.flatnonzero(np.diff(block.indptr))
            check_limit("cells", len(field) * len(columns))
            block = block[:, columns].toarray(order="C")
            if unused := field.width - len(columns):
                notes.append(left_out(f"{unused:,} of {field.width:,} features", "they are 0 throughout"))
        if own is not None:
            names += [own[column] for column in columns]
        elif field.is_matrix or _is_unnamed(field, assignment):
            names += [str(counted + column + 1) for column in columns]
        else:
            names.append(field.name.removeprefix(FEATURE_PREFIX))
        counted += field.width
        blocks.append(block.reshape(len(block), -1))
    if not names:
        raise InputError("Every feature is 0 throughout.")
    # Integers too become float64: int16 values overflow when squared.
    precision = np.float32 if all(block.dtype == np.float32 for block in blocks) else np.float64
    if len(blocks) == 1:
        return blocks[0].astype(precision, copy=False), tuple(names)
    instances = np.empty((len(blocks[0]), len(names)), precision)
    for start in range(0, len(instances), _SLAB_ROWS):
        rows = slice(start, start + _SLAB_ROWS)
        instances[rows] = np.concatenate([block[rows].T for block in blocks]).T
    return instances, tuple(distinct_names(names))


def _is_unnamed(field: Field, assignment: Assignment) -> bool:
    return (assignment.parsed.headerless and not field.about_bags) or field.role == "instance label"


def _dense(values: Any) -> Array:
    if sparse.issparse(values):
        raise InputError("A sparse matrix cannot hold the positions.")
    return np.asarray(values)
