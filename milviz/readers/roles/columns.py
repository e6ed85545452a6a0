"""The order in which roles are settled, and the rules for positions, labels and features."""

import numpy as np
from scipy import sparse

from milviz.errors import InputError
from milviz.readers import shapes, structure
from milviz.readers.choices import KEYWORDS, as_list
from milviz.readers.joining.attaching import JOIN_KEY
from milviz.readers.names import VAGUE, ends_in_id, is_numbered, suggests_a_subject
from milviz.readers.numbers import stray_text
from milviz.readers.parsed import FILE, FOLDER, Field, Part, listing
from milviz.readers.questions import Unsettled
from milviz.readers.roles.assignment import CHOSEN, NAMED, Assignment
from milviz.readers.roles.bags import fill_groups, find_bags, find_instances

TEXT = "text, not numbers"
_FEWEST_GROUPS, _FEWEST_UNNAMED, _MOST_BAGS_EACH = 4, 6, 6
_MOSTLY_BLANK = 0.5
_ROW_NAMES = "it names or numbers the rows"
_OUTRANKED = "it looks like a label or an id, and another was taken"
_NO_QUANTITY = {
    "nominal": "it is declared nominal, so its values are no quantities",
    "text": TEXT,
    "date": "it is a date",
    "index": "it is a row index",
}


def settle(data: Assignment) -> None:
    _take_choices(data)
    find_bags(data, find_instances(data))
    _find_positions(data)
    data.take_best("group", [field for field in data.named("group") if field.is_discrete])
    fill_groups(data)
    data.take_best("instance label", data.named("instance label"))
    _find_label(data)
    _find_unnamed_group(data)
    _find_features(data)


def _take_choices(data: Assignment) -> None:
    names = [field.name for field in data.fields]
    lookup = {name.casefold(): name for name in names} | {name: name for name in names}
    for role, keyword in (*KEYWORDS.items(), ("feature", "features")):
        chosen = as_list(getattr(data.choices, keyword))
        if len(chosen) > 1 and role not in ("feature", "position", "ignored"):
            raise InputError(f"{keyword}= takes one name, not {len(chosen)}.")
        for given in chosen:
            name = lookup.get(given, lookup.get(given.strip().casefold())) if isinstance(given, str) else None
            if not name:
                raise InputError(f"{keyword}={given!r} is none of the names: {listing(map(repr, names))}.")
            if data.roles.setdefault(name, (role, CHOSEN))[0] != role:
                raise InputError(f"{name!r} is given two roles: {data.roles[name][0]} and {role}.")
    for role in ("bag", "label", "group", "instance label"):
        if matrices := [field.name for field in data.having(role) if field.is_matrix]:
            raise InputError(f"{matrices[0]!r} is a matrix, so it cannot be the {role}.")
    main = shapes.principal(data.parsed)
    for field in data.free:
        is_optional = field.is_matrix or data.rank(field)[0] in ("position", "instance label")
        if field.role == "ignored":
            data.give([field], "ignored", field.reason or _ROW_NAMES)
        elif field.fault and is_optional and field is not main:
            data.give([field], "ignored", field.fault)


def _find_positions(data: Assignment) -> None:
    named = data.named("position")
    axes = [field for field in data.free if field.name.casefold() in ("x", "y", "z")]
    others = [f for f in data.free if f not in axes and not data.rank(f)[0] and f.numbers is not None]
    # Where x and y are all there is, they are the features.
    if data.parsed.is_table and not named and data.is_open("position") and len(others) > 1:
        is_pair = {"x", "y"} <= {field.name.casefold() for field in axes}
        named = axes if is_pair and not any(structure.follows(f, data.owners) for f in axes) else []
    if data.is_open("position"):
        data.give([field for field in named if field.numbers is not None], "position", NAMED)
    data.passed_over.update(field.name for field in named)


def _find_label(data: Assignment) -> None:
    owners = data.owners
    named = [
        field
        for field in data.named("label")
        if data.rank(field)[1] < VAGUE
        or not data.parsed.is_table
        or field.about_bags
        or structure.is_yes_or_no(field)
        or structure.follows(field, owners)
    ]
    data.take_best("label", named)
    if not named:
        _guess_label(data)
    if not (label := next(iter(data.having("label")), None)):
        return
    if data.is_open("instance label") and not data.having("instance label"):
        beside = _beside_ids(data) if data.parsed.headerless or not data.parsed.is_table else []
        marks = [f for f in named if f.name not in data.roles and not structure.follows(f, owners)]
        marks = marks or [field for field in beside if structure.explains_label(field, label, owners)]
        data.give(marks[:1], "instance label", "it is a label that varies inside the bags")


def _beside_ids(data: Assignment) -> list[Field]:
    """The free columns at which a table keeps its labels: first, last, or next to the bag id."""
    free = [f for f in data.free if not f.is_matrix and not structure.is_counter(f.numbers, data.owners)]
    if not data.parsed.is_table:
        return free
    bag = data.fields.index(data.having("bag")[0]) if data.having("bag") else 0
    after = next((field for field in data.fields[bag:] if field in free and field.numbers is not None), None)
    ends = [*free[:1], after, *free[-1:]]
    return [field for field in free if field in ends or field.numbers is None]


def _guess_label(data: Assignment) -> None:
    free = [f for f in data.free if data.rank(f)[0] is None and not f.is_matrix and f.name != FILE]
    free = [field for field in free if field.about_bags] or free
    beside = [field for field in _beside_ids(data) if field in free]
    if data.parsed.headerless and not any(field.about_bags for field in free):
        free = beside
    if len(data.ids) == len(data.owners):  # every column follows bags of one row
        free = [f for f in free if f.about_bags or (f in beside and structure.may_be_ids(f))]
    found = [field for field in free if structure.follows(field, data.owners)]
    found = [field for field in found if not _renames_the_bags(field, len(data.ids))]
    unnamed = data.parsed.headerless or not data.parsed.is_table
    expected = [f for f in beside if unnamed or not is_numbered(f.name)]
    is_sure = len(found) == 1 and (found[0].about_bags or found[0] in expected)
    is_sure = is_sure and found[0].name != FOLDER
    if not data.is_open("label"):
        if is_sure or any(structure.follows(label, data.owners) for label in data.having("label")):
            data.passed_over.update(field.name for field in found)
    elif is_sure:
        data.give(found, "label", "it is the same throughout each bag")
    else:
        options = found or [field for field in expected if structure.is_yes_or_no(field)]
        groups = data.having("group") if data.is_open("group") else []
        if options := options or [field for field in groups if _is_two_classes(field)]:
            raise data.ask("label", options)


def _renames_the_bags(field: Field, n_bags: int) -> bool:
    """Text that differs for every bag is a second name for it, unless it may be just two classes."""
    values = structure.distinct(field.value_codes)
    return field.numbers is None and values >= n_bags and values > 2


def _find_unnamed_group(data: Assignment) -> None:
    """An id that several bags share, and that settles their label, is a patient under another name."""
    if data.having("group") or not data.is_open("group") or not (labels := data.having("label")):
        return
    fewest = _FEWEST_GROUPS if not labels[0].is_discrete else max(_FEWEST_GROUPS, len(labels[0].ids) + 1)
    found = []
    for field in data.free:
        is_id = field.reason == JOIN_KEY or _holds_ids(field)
        is_id = is_id or (field.numbers is None and suggests_a_subject(field.name))
        is_text = field.numbers is None and field.strays is None and field.name not in (FILE, FOLDER)
        if (
            not (is_id or is_text)
            or len(field) != len(data.owners)
            or not structure.follows(field, data.owners)
        ):
            continue
        # Other text, such as a subtype or a site, has few values; and so few repeats could agree by chance.
        count = len(field.ids)
        fewest_of_text = max(len(data.ids) / _MOST_BAGS_EACH, _FEWEST_UNNAMED)
        is_like_ids = is_id or fewest_of_text <= count <= len(data.ids) - _FEWEST_GROUPS
        if fewest <= count < len(data.ids) and is_like_ids and structure.follows(labels[0], field.id_codes):
            found.append(field)
    if found:
        data.give(
            [max(found, key=lambda f: len(f.ids))], "group", "it is an id that bags with one label share"
        )


def _find_features(data: Assignment) -> None:
    leading = True
    for field in data.fields:
        if field.name in data.roles:
            leading &= data.parsed.headerless or data.roles[field.name][0] != "bag"
        elif reason := _why_no_feature(data, field, leading):
            data.give([field], "ignored", reason)
        else:
            data.give([field], "feature", field.reason or "numbers")
            leading = False
    for field in data.fields:
        role, reason = data.roles[field.name]
        if field.fault and role != "ignored":
            raise data.unusable(field, field.fault)
        if field.numbers is None and role in ("feature", "position"):
            if field.strays is None:
                raise InputError(f"{field.name!r} holds text, so it cannot be a {role}.")
            raise Unsettled(stray_text(field, data.ledger, reason != CHOSEN))
    if not data.having("feature"):
        raise InputError("No column of numbers is left to be a feature.")


def _why_no_feature(data: Assignment, field: Field, leading: bool) -> str:
    role = data.rank(field)[0]
    if field.fault:
        return "" if field.role == "feature" and not field.about_bags else field.fault
    if data.choices.features is not None or not data.parsed.is_table:
        return "not among the features"
    if field.name in data.passed_over:
        return _OUTRANKED
    if field.about_bags:
        return "it describes whole bags"
    if field.declared in _NO_QUANTITY and (field.declared != "nominal" or not _is_a_flag(field)):
        return TEXT if field.numbers is None and field.declared == "nominal" else _NO_QUANTITY[field.declared]
    if role in ("ignored", "bag") and field.is_discrete:
        return _ROW_NAMES
    if role is None and _holds_ids(field):
        return "its name says that it holds ids"
    if _is_leftover(field, data.parsed, leading):
        return "it has no name of its own, and is an index or nearly empty"
    if field.numbers is None:
        if field.strays is not None:
            return ""
        is_name = leading and data.parsed.headerless and len(field.ids) == len(field)
        return _ROW_NAMES if is_name else TEXT
    if (
        not sparse.issparse(field.numbers)
        and np.isnan(field.numbers[:1]).all()
        and np.isnan(field.numbers).all()
    ):
        return "it is empty"
    if leading and role != "feature" and structure.is_counter(field.numbers, data.owners):
        return _ROW_NAMES
    return ""


def _is_two_classes(field: Field) -> bool:
    """A column named "group" may hold tumor and normal rather than patients."""
    return field.numbers is None and structure.is_yes_or_no(field)


def _is_a_flag(field: Field) -> bool:
    """Two values have no order to get wrong, so such a nominal can be a feature."""
    return field.numbers is not None and structure.distinct(field.value_codes) <= 2


def _is_leftover(field: Field, table: Part, leading: bool) -> bool:
    """What pandas and R make of an index that was saved, and stray cells beside a table."""
    if table.headerless or field.cells is None or field.numbers is None:
        return False
    if not field.heading and field.name.startswith("column "):
        return field.is_discrete or np.isnan(field.numbers).mean() > _MOSTLY_BLANK
    return leading and field.name in ("X", "X.1") and field.is_discrete and len(field.ids) == len(field)


def _holds_ids(field: Field) -> bool:
    # `to_csv` writes every feature with a decimal point, whatever its name.
    return ends_in_id(field.name) and field.is_discrete and (field.cells is None or "." not in field.text[0])
