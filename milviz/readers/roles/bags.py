"""Which rows are the instances, and which bag each belongs to."""

import numpy as np
import pandas as pd
from scipy import sparse

from milviz.errors import InputError
from milviz.readers import shapes, structure
from milviz.readers.joining.positions import bag_positions
from milviz.readers.limits import check_limit
from milviz.readers.names import VAGUE, is_numbered
from milviz.readers.parsed import FILE, Field, distinct_names, left_out, listing
from milviz.readers.questions import Question, Unsettled
from milviz.readers.roles.assignment import Assignment

_LEADING_COLUMNS = 4  # a counter, the instance's name, the bag id and the label


def find_instances(data: Assignment) -> Field:
    """A field that has a row for each instance."""
    if data.parsed.is_table:
        return next((field for field in data.fields if field.sizes is not None), data.fields[0])
    if data.choices.features is None:
        usable = [field for field in data.free if field.is_matrix or field.sizes is not None]
        matrices = [f for f in usable if data.rank(f)[0] in (None, "feature", "bag")]
        matrices = matrices or [field for field in usable if data.rank(field)[0] == "ignored"]
        matrices = [field for field in matrices if field.is_matrix] or matrices or data.named("feature")
        if len(matrices) > 1 and not any(field.is_matrix for field in data.having("feature")):
            raise data.ask("feature", matrices, "features")
        if len(matrices) == 1:
            data.give(matrices, "feature", matrices[0].reason or "the one matrix of features")
    if not data.having("feature"):
        found = listing(repr(field.name) for field in data.fields) or "nothing"
        only = ", which are positions" if len(data.named("position")) == len(data.fields) > 0 else ""
        raise InputError(f"There is no matrix of features, only {found}{only}.")
    main = max(data.having("feature"), key=lambda field: (field.is_matrix, len(field)))
    if main.fault:
        raise InputError(f"The features cannot be read: {main.fault}.")
    if data.choices.transpose:
        data.fields[data.fields.index(main)] = main = shapes.turned_bags(main, data.ledger)
    return main


def find_bags(data: Assignment, main: Field) -> None:
    count = len(main) if main.sizes is None else len(main.sizes)
    named = [field for field in data.named("bag") if len(field) == count and _suits_bag(data, field, main)]
    own = [field for field in named if field.role or not field.about_bags or main.sizes is not None]
    data.take_best("bag", own or named)
    if main.sizes is None and not named:
        _guess_bag(data, count)
    bag = next(iter(data.having("bag")), None)
    if main.sizes is not None and (bag is None or len(bag) == count):
        names = [str(n + 1) for n in range(count)] if bag is None else bag.text.tolist()
        if len(set(names)) < count:
            data.ledger.notes.append("Some bags have the same id, and were numbered to tell them apart.")
        data.ids, data.owners = np.array(distinct_names(names)), np.arange(count).repeat(main.sizes)
        bag = None
    elif bag is None or len(bag) != len(main):
        raise InputError(f"The bag ids must have one value for each of the {len(main):,} instances.")
    else:
        bag = _without_blanks(data, bag)
        data.owners, data.ids = bag.id_codes, bag.ids.astype(str)
    check_limit("bags", len(data.ids))
    if len(empty := data.ids[np.bincount(data.owners, minlength=len(data.ids)) == 0]):
        data.ledger.notes.append(left_out(f"bag {listing(empty)}", "no instances"))
    data.fields = [_per_row(data, field, bag) for field in data.fields]
    data.owners, kept = pd.factorize(data.owners)
    data.ids = data.ids[kept]


def _without_blanks(data: Assignment, bag: Field) -> Field:
    """The bag ids, once the rows that have none are settled."""
    if not (blank := bag.is_blank).any():
        return bag
    rows = np.flatnonzero(blank)
    options = {"Leave out the rows without a bag id": "empty"}
    text = (
        f"{data.ledger.place(bag, rows[0])} has no bag id in {bag.name!r}. Fill it in, or say what it means."
    )
    if blank.all():
        raise InputError(f"{bag.name!r} is empty, so it cannot hold the bag ids.")
    if _blanks_repeat(data, bag, text, options):
        return _filled_down(data, bag)
    data.owners, index = bag.id_codes, data.fields.index(bag)
    data.take_rows(np.flatnonzero(~blank), left_out(f"row {data.ledger.rows(bag, rows)}", "no bag id"))
    return data.fields[index]


def fill_groups(data: Assignment) -> None:
    """A group that is written once, above all its bags, is how merged cells come out of a spreadsheet."""
    for group in data.having("group"):
        blank = group.is_blank
        unnamed = np.bincount(data.owners[~blank], minlength=len(data.ids)) == 0
        is_written_once = (
            len(group.ids) - 1 == (~blank).sum() and np.bincount(data.owners)[~unnamed].max(initial=0) > 1
        )
        if unnamed.any() and is_written_once and not blank[0]:
            place = data.ledger.place(group, int(unnamed[data.owners].argmax()))
            text = f"{place} starts a bag that has no {group.name!r}."
            if _blanks_repeat(data, group, text, {"Such bags are in no group": "empty"}):
                _filled_down(data, group)


def _blanks_repeat(data: Assignment, field: Field, text: str, options: dict[str, str]) -> bool:
    if not field.is_blank[0]:
        options = {"A blank repeats the cell above it": "above"} | options
    answer = data.ledger.decide("Blank ids", Question(text, "blanks", options))
    return answer == "above" and not field.is_blank[0]


def _filled_down(data: Assignment, field: Field) -> Field:
    above = np.maximum.accumulate(np.where(field.is_blank, 0, np.arange(len(field))))
    note = f"Blank cells of {field.name!r} repeat the cell above."
    data.fields[data.fields.index(field)] = filled = data.ledger.take([field], above, note)[0]
    return filled


def _suits_bag(data: Assignment, field: Field, main: Field) -> bool:
    rank = data.rank(field)[1]
    if rank <= 0 or main.sizes is not None:
        return True
    return structure.may_be_ids(field) and (rank < VAGUE or structure.is_clustered(field.id_codes))


def _guess_bag(data: Assignment, rows: int) -> None:
    every = [f for f in data.fields if len(f) == rows and not f.is_matrix and not f.about_bags]
    free = [f for f in every if f.name not in data.roles and data.rank(f)[0] in (None, "bag", "group")]
    named = [field for field in free if data.rank(field)[0]]
    if data.parsed.is_table and not data.parsed.headerless:
        free = [field for field in free if field.numbers is None or not is_numbered(field.name)]
    # Ids and labels come first, after any counters and instance names; or else they come last.
    leading = [field for field in free[:_LEADING_COLUMNS] if not _names_each_row(field)][:2]
    last = free[-structure.LAST_COLUMNS :]
    pool = [f for f in free if f.numbers is None or f in leading or f in named or not data.parsed.is_table]
    witnesses = [*structure.at_the_ends(every), *data.named("label"), *data.having("label")]
    witnesses = [field for field in witnesses if len(field) == rows]
    bag = structure.find_bag(pool, witnesses, named)
    if bag is None and not any(map(structure.may_be_ids, pool)):
        bag = structure.find_bag(last, witnesses, named)
    files = [field for field in data.free if field.name == FILE]
    if not data.is_open("bag"):
        if bag and data.having("bag")[0].name != FILE:
            data.passed_over.add(bag.name)
    elif files and bag is None:
        data.give(files, "bag", "each file is a bag")
    elif bag and not files:
        data.give([bag], "bag", "its values group the rows")
    elif options := [*files, *filter(structure.may_be_ids, dict.fromkeys(pool + last))]:
        raise data.ask("bag", options)
    else:
        raise _no_bag_ids(data.parsed.name, every[: structure.FIRST_COLUMNS])


def _names_each_row(field: Field) -> bool:
    return field.is_discrete and len(field.ids) == len(field)


def _no_bag_ids(name: str, columns: list[Field]) -> Exception:
    """A refusal, or a question if one of these columns could make each row a bag of its own."""
    text = (
        f"{name} has no bag ids: nothing says which bag each row belongs to. "
        "Add a column of them, or open the files of all the bags together."
    )
    options = {f"Each row is a bag, named by {f.name}": f.name for f in columns if _names_each_row(f)}
    return Unsettled(Question(text, "bag", options)) if options else InputError(text)


def _per_row(data: Assignment, field: Field, bag: Field | None) -> Field:
    """Spread a value for each bag over its rows; leave out what has neither that nor a value for each row."""
    # With empty bags among them, the bags may be just as many as the instances.
    is_per_bag = bag is None and field.sizes is None and len(field) == len(data.ids)
    if len(field) == len(data.owners) and not is_per_bag:
        return field
    role = data.roles.get(field.name, ("",))[0]
    if role == "ignored" and field.reason != shapes.SIZES:
        return field
    if len(field) == len(data.ids) and not sparse.issparse(field.numbers):
        places = np.arange(len(field)) if bag is None else bag_positions(data.ids, bag, field, data.ledger)
        return data.ledger.take([field], places[data.owners], "", about_bags=True)[0]
    misfit = (
        field.fault or f"{len(field):,} values for {len(data.ids):,} bags and {len(data.owners):,} instances"
    )
    is_needed = any(data.is_open(r) and data.named(r) == [field] for r in ("label", "group")) and (
        len(field) > 1 or data.rank(field)[0] == "label"
    )
    if role not in ("", "ignored") or is_needed:
        raise data.unusable(field, misfit)
    data.roles[field.name] = "ignored", misfit if len(field) > 1 else "a single value"
    return field
