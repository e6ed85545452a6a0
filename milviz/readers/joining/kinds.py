"""Sort parts into kinds: those that continue one another, as the files of the bags do, are of one kind."""

import posixpath
import re
from collections import Counter, defaultdict
from dataclasses import replace

from milviz.readers import shapes, structure
from milviz.readers.ledger import Ledger
from milviz.readers.names import content_of, has_role, role_of, stem, without_content
from milviz.readers.parsed import UNNAMED, Field, Part

_MOST_AXES = 4
_SPLIT = re.compile(r"(?:^|[\W_])(train|test|valid|val|dev)(?:ing|ation)?(?:[\W_]|$)", re.IGNORECASE)
# Fewer vectors than this beside a matrix are its ids and labels, not bags.
_FEWEST_VECTOR_FILES = 4
_FEWEST_FEATURES = 3  # for a table to be known by its features alone
# What fewer files have in common may be chance, rather than a sign that each is a bag.
FEWEST_BAG_FILES = 3


def kinds_of(parts: list[Part], ledger: Ledger) -> list[list[Part]]:
    batches = defaultdict(list)
    for part in parts:
        folder, name = posixpath.split(part.name)
        ending = "" if part.workbook else posixpath.splitext(name)[1].casefold()
        batches[folder, ending, content(part), part.is_table, part.is_anonymous].append(part)
    has_matrix = any(_width(part) > 1 for part in parts)
    kinds: list[list[Part]] = []
    places = {part.name: place for place, part in enumerate(parts)}
    for batch in batches.values():
        for alike in _alike(_with_rows(_upright(batch, ledger), ledger)):
            is_loose = has_matrix and len(alike) < _FEWEST_VECTOR_FILES and _is_nameless_vector(alike[0])
            side = _naming_the_others(alike)
            if is_loose:
                kinds += [[part] for part in alike]
            else:
                _add_to_its_kind([part for part in alike if part is not side], kinds)
            if side:
                kinds.append([side])
    return [sorted(kind, key=lambda part: places[part.name]) for kind in kinds]


def _add_to_its_kind(group: list[Part], kinds: list[list[Part]]) -> None:
    for kind in kinds:
        if _continues(kind, group):
            kind.extend(group)
            return
    kinds.append(group)


def content(part: Part) -> str:
    """What the path of a part without names says that it holds, unless its shape says otherwise."""
    said = content_of(part.name) if part.is_anonymous else ""
    if said in ("", "features"):
        return ""
    width = _width(part)
    is_row = len(part.fields[0]) == 1
    return said if width <= _MOST_AXES or is_row or stem(part.name).casefold() == said else ""


def splits_within(part: Part) -> list[Part]:
    """X_train, y_train, X_test and y_test in one container are read as if they were two files."""
    splits = defaultdict(list)
    for field in part.fields if not part.is_table else ():
        found = _SPLIT.search(field.name)
        splits[found[1].casefold() if found else ""].append(replace(field, name=_SPLIT.sub("", field.name)))
    rest = splits.pop("", [])
    inner = [
        replace(part, fields=tuple(fields), name=f"{part.name}/{name}") for name, fields in splits.items()
    ]
    if len(inner) < 2 or not all(map(shapes.holds_bags, inner)):
        return [part]
    return inner + ([replace(part, fields=tuple(rest))] if rest else [])


def as_vector(part: Part) -> Part:
    """R and pandas save a vector under a heading that says nothing, perhaps beside its row numbers."""
    values = [f for f in part.fields if f.declared != "index" or not structure.is_counter(f.numbers)]
    if not part.is_table or len(values) != 1 or not (part.headerless or values[0].name in ("x", "V1", "0")):
        return part
    return replace(part, fields=tuple(values), headerless=True)


def bags_within(part: Part) -> list[Part]:
    """A container with a group, or a matrix, for each bag is read as if these were files."""
    if part.is_table or any(field.sizes is not None or field.role for field in part.fields):
        return [part]
    is_matrix_each = all(field.is_matrix and not role_of(field, True)[0] for field in part.fields)
    groups = defaultdict(list)
    for field in part.fields:
        group, _, name = (field.name, "", UNNAMED) if is_matrix_each else field.name.rpartition(".")
        groups[group].append(replace(field, name=name))
    outside = groups.pop("", [])
    is_each_a_bag = len({field.width for field in part.fields}) == 1 or not is_matrix_each
    if (
        len(groups) < FEWEST_BAG_FILES
        or not is_each_a_bag
        or len({frozenset(field.name for field in fields) for fields in groups.values()}) > 1
    ):
        return [part]
    inner = [replace(part, fields=tuple(fields), name=f"{group}.array") for group, fields in groups.items()]
    return inner + ([replace(part, fields=tuple(outside))] if outside else [])


def _width(part: Part) -> int:
    return sum(field.width for field in part.fields)


def _is_nameless_vector(part: Part) -> bool:
    return part.is_anonymous and _width(part) == 1 and not content(part)


def _upright(batch: list[Part], ledger: Ledger) -> list[Part]:
    """Matrices that agree only in their height hold an instance in each column."""
    mains = [main for part in batch if (main := shapes.principal(part)) and main.sizes is None]
    if len(mains) < FEWEST_BAG_FILES or len({len(main) for main in mains}) > 1:
        return batch
    usual = Counter(main.width for main in mains).most_common(1)[0][1]
    if len(mains[0]) == 1 or usual >= len(mains) - 1:
        return batch
    turning = set(mains)
    ledger.notes.append("Each file holds an instance in each column.")
    return [
        replace(part, fields=tuple(shapes.transposed(f, ledger) if f in turning else f for f in part.fields))
        for part in batch
    ]


def _with_rows(batch: list[Part], ledger: Ledger) -> list[Part]:
    """A vector as long as its neighbours are wide is a bag of one instance, if it is named like them."""
    mains = {part.name: main for part in batch if (main := shapes.principal(part))}
    widths = Counter(main.width for main in mains.values())
    are_numbered = {_has_digit(name) for name in mains}
    return [
        part
        if part.name in mains or _has_digit(part.name) not in are_numbered
        else _as_row(part, widths, ledger)
        for part in batch
    ]


def _has_digit(path: str) -> bool:
    return re.search(r"\d", stem(path)) is not None


def _as_row(part: Part, widths: Counter[int], ledger: Ledger) -> Part:
    if part.is_table or content(part):
        return part
    for field in part.fields:
        is_features = field.name == UNNAMED or role_of(field, True)[0] == "feature"
        if is_features and field.numbers is not None and not field.is_matrix and widths[len(field)] > 1:
            row = ledger.reshaped([field], [replace(field, numbers=field.numbers[None])])[0]
            return replace(part, fields=tuple(row if other is field else other for other in part.fields))
    return part


def _alike(batch: list[Part]) -> list[list[Part]]:
    groups: dict[tuple[frozenset[str], bool], list[Part]] = {}
    for part in batch:
        groups.setdefault((_signature(part), part.is_table and has_role(part, "bag")), []).append(part)
    return list(groups.values())


def _signature(part: Part) -> frozenset[str]:
    if part.is_table and not part.headerless:
        features = [field for field in part.fields if not role_of(field)[0] and field.declared != "index"]
        return frozenset(
            field.name.casefold()
            for field in (features if len(features) >= _FEWEST_FEATURES else part.fields)
        )
    if said := content(part):
        return frozenset([f"/{said} {_width(part) if part.is_table else ''}"])
    if part.is_table:
        return frozenset([f"/{_width(part)} columns"])
    if (main := shapes.principal(part)) is None:
        return frozenset(["/" + " ".join(sorted(field.name for field in part.fields))])
    name = "" if main.name == UNNAMED or role_of(main, True)[0] == "feature" else main.name
    width = "sparse" if main.names and main.sizes is None else main.width
    return frozenset([f"/{name} {width} {shapes.holds_bags(part)}"])


def _continues(kind: list[Part], others: list[Part]) -> bool:
    """Whether they have mostly the same columns, and are not the same bags described another way."""
    if len(kind) == 1 and (_is_nameless_vector(kind[0]) and len(others) > 1):
        return False
    ours, theirs = _signature(kind[0]), _signature(others[0])
    if 2 * len(ours & theirs) <= len(ours | theirs):
        return False
    if kind[0].is_table and has_role(kind[0], "bag") != has_role(others[0], "bag"):
        return False
    if len(others) == 1:
        return True
    sizes = {_bag_name(part): _rows(part) for part in kind}
    pairs = [(sizes[_bag_name(part)], _rows(part)) for part in others if _bag_name(part) in sizes]
    is_parallel = 2 * len(pairs) > len(others) and all(a == b for a, b in pairs) and len(set(pairs)) > 1
    return not is_parallel


def _bag_name(part: Part) -> str:
    return without_content(stem(part.name))


def _rows(part: Part) -> int:
    return len(shapes.principal(part) or part.fields[0])


def _naming_the_others(parts: list[Part]) -> Part | None:
    """Among tables without a header, the one whose first column lists the other files."""
    if not parts[0].headerless or len(parts) < FEWEST_BAG_FILES:
        return None
    names = {_bag_name(part) for part in parts}

    def lists_them(column: Field) -> bool:
        return 2 * len(column) > len(parts) and 2 * len(names.intersection(column.text)) > len(parts)

    listing = [part for part in parts if lists_them(part.fields[0])]
    return listing[0] if len(listing) == 1 else None
