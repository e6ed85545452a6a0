"""The one place that gives each column or array its role.

The user's choice comes first, then what the layout says, then the name, then the values.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers import structure
from milviz.readers.choices import KEYWORDS, Choices, as_list
from milviz.readers.combine import FILE, FOLDER
from milviz.readers.decimals import convert_numbers, stray_text
from milviz.readers.limits import check_limit
from milviz.readers.names import is_numbered, named_role
from milviz.readers.parsed import TEXT, Field, Parsed, Role, Unsettled, distinct_names, listing

CHOSEN = "chosen"
NAMED = "its name"
_ROW_NAMES = "it names or numbers the rows"
_OUTRANKED = "it looks like a label or an id, and another was taken"


class Assignment:
    """Roles as far as they are settled. After `settle`, every field in use has a value for each row."""

    def __init__(self, parsed: Parsed, choices: Choices) -> None:
        self.parsed, self.choices = parsed, choices
        self.fields = list(parsed.fields)
        self.roles: dict[str, tuple[Role, str]] = {}
        self.notes: list[str] = []
        self.owners: Array = np.array([])  # the bag of each row
        self.ids: Array = np.array([])
        self._doubtful: list[str] = []  # passed over for one role; left out unless they get another

    def settle(self) -> None:
        self._take_choices()
        self.fields, self.notes = convert_numbers(self.fields, self.choices.decimal)
        self._find_bags(self._find_instances())
        self._find_positions()
        self._take("group", [field for field in self._named("group") if field.is_discrete])
        self._take("instance label", self._named("instance label"))
        self._find_label()
        self._find_features()

    def having(self, role: Role) -> list[Field]:
        return [field for field in self.fields if self.roles.get(field.name, ("",))[0] == role]

    @property
    def _free(self) -> list[Field]:
        return [field for field in self.fields if field.name not in self.roles]

    def _set(self, fields: Sequence[Field], role: Role, reason: str) -> None:
        self.roles.update((field.name, (role, reason)) for field in fields)

    def _rank(self, field: Field) -> tuple[Role | None, int]:
        if field.role:
            return field.role, -1
        return (None, 0) if field.name == FILE else named_role(field.name, not self.parsed.is_table)

    def _named(self, role: Role) -> list[Field]:
        suits = role in ("feature", "position")
        return [f for f in self._free if self._rank(f)[0] == role and (suits or not f.is_matrix)]

    def _is_open(self, role: Role) -> bool:
        return getattr(self.choices, KEYWORDS[role]) is None

    def _ask(self, role: Role, candidates: Sequence[Field], keyword: str | None = None) -> Unsettled:
        options: dict[str, str | bool] = {field.name: field.name for field in candidates}
        what = {"bag": "bag ids", "feature": "features"}.get(role, f"{role}s")
        text = f"The {what} could be in {listing(map(repr, options), 'or')}."
        if role not in ("bag", "feature"):
            options[f"There are no {what}"] = False
        return Unsettled(text, keyword or KEYWORDS[role], options)

    def _take(self, role: Role, named: list[Field]) -> None:
        """Give a role that only one field can have to the best named, unless the user has chosen."""
        if named and self._is_open(role):
            top = min(self._rank(field)[1] for field in named)
            best = [field for field in named if self._rank(field)[1] == top]
            if best[1:]:
                raise self._ask(role, best)
            self._set(best, role, best[0].reason or NAMED)
        self._doubtful += [field.name for field in named]

    def _take_choices(self) -> None:
        names = [field.name for field in self.fields]
        lookup = {name.casefold(): name for name in names} | {name: name for name in names}
        for role, keyword in (*KEYWORDS.items(), ("feature", "features")):
            chosen = as_list(getattr(self.choices, keyword))
            if chosen[1:] and role not in ("feature", "position", "ignored"):
                raise InputError(f"{keyword}= takes one name, not {len(chosen)}.")
            for given in chosen:
                name = isinstance(given, str) and (lookup.get(given) or lookup.get(given.strip().casefold()))
                if not name:
                    raise InputError(
                        f"{keyword}={given!r} is none of the names: {listing(map(repr, names))}."
                    )
                if self.roles.setdefault(name, (role, CHOSEN))[0] != role:
                    raise InputError(f"{name!r} is given two roles: {self.roles[name][0]} and {role}.")
        for role in ("bag", "label", "group", "instance label"):
            if matrices := [field.name for field in self.having(role) if field.is_matrix]:
                raise InputError(f"{matrices[0]!r} is a matrix, so it cannot be the {role}.")
        for field in self._free:
            if field.role == "ignored":
                self._set([field], "ignored", field.reason)

    def _find_instances(self) -> Field:
        """A field that has a row for each instance."""
        if self.parsed.is_table:
            return max(self.fields, key=lambda field: (field.sizes is not None, len(field)))
        if self.choices.features is None:
            usable = [field for field in self._free if field.is_matrix or field.sizes is not None]
            matrices = [f for f in usable if self._rank(f)[0] in (None, "feature", "bag")]
            matrices = matrices or [field for field in usable if self._rank(field)[0] == "ignored"]
            matrices = [field for field in matrices if field.is_matrix] or matrices or self._named("feature")
            if matrices[1:] and not any(field.is_matrix for field in self.having("feature")):
                raise self._ask("feature", matrices, "features")
            if len(matrices) == 1:
                self._set(matrices, "feature", matrices[0].reason or "the one matrix of features")
        if not self.having("feature"):
            found = listing(repr(field.name) for field in self.fields) or "nothing"
            only = ", which are positions" if len(self._named("position")) == len(self.fields) > 0 else ""
            raise InputError(f"There is no matrix of features, only {found}{only}.")
        main = max(self.having("feature"), key=lambda field: (field.is_matrix, len(field)))
        return self._transposed(main) if self.choices.transpose else main

    def _transposed(self, main: Field) -> Field:
        if main.sizes is None or not main.is_matrix or np.ptp(main.sizes):
            raise InputError("transpose= is for a cell of bags that all have one shape.")
        values = main.values.reshape(len(main.sizes), -1, main.width).transpose(0, 2, 1)
        turned = replace(main, values=np.concatenate(values), sizes=np.full(len(values), main.width))
        self.fields[self.fields.index(main)] = turned
        return turned

    def _find_bags(self, main: Field) -> None:
        count = len(main) if main.sizes is None else len(main.sizes)
        named = [
            field for field in self._named("bag") if len(field) == count and self._suits_bag(field, main)
        ]
        self._take("bag", named)
        if main.sizes is None and not named:
            self._guess_bag(count)
        bag = next(iter(self.having("bag")), None)
        if main.sizes is not None and (bag is None or len(bag) == count):
            names = [str(n + 1) for n in range(count)] if bag is None else bag.text.tolist()
            if len(set(names)) < count:
                self.notes.append("Some bags have the same id, and were numbered to tell them apart.")
            self.ids, self.owners = np.array(distinct_names(names)), np.arange(count).repeat(main.sizes)
            if len(self.owners) != len(main):
                raise InputError(f"The bags' sizes add up to {len(self.owners)}, for {len(main)} instances.")
        elif bag is None or len(bag) != len(main):
            raise InputError(f"The bag ids must have one value for each of the {len(main):,} instances.")
        elif (blank := bag.text == "").any():
            raise InputError(f"Row {blank.argmax() + 1} has no bag id in {bag.name!r}: fill it in.")
        else:
            self.owners = bag.id_codes
            self.ids = bag.text[np.unique(self.owners, return_index=True)[1]].astype(str)
        check_limit("bags", len(self.ids))
        self.fields = [self._per_row(field, None if main.sizes is not None else bag) for field in self.fields]

    def _suits_bag(self, field: Field, main: Field) -> bool:
        rank = self._rank(field)[1]
        if rank <= 0 or main.sizes is not None:
            return True
        return structure.may_be_ids(field) and (rank == 1 or structure.is_clustered(field.id_codes))

    def _guess_bag(self, rows: int) -> None:
        every = [f for f in self.fields if len(f) == rows and not f.is_matrix and not f.about_bags]
        free = [f for f in every if f.name not in self.roles and self._rank(f)[0] in (None, "bag", "group")]
        named = [field for field in free if self._rank(field)[0]]
        if self.parsed.is_table and not self.parsed.headerless:
            free = [field for field in free if field.numbers is None or not is_numbered(field.name)]
        # Ids and labels come first, after any counters and instance names; or else they come last.
        leading = [f for f in free[:4] if not (f.is_discrete and structure.distinct(f.id_codes) == rows)][:2]
        pool = [
            f for f in free if f.numbers is None or f in leading or f in named or not self.parsed.is_table
        ]
        witnesses = [*every[:3], *every[-2:], *self._named("label"), *self.having("label")]
        witnesses = [field for field in witnesses if len(field) == rows]
        bag = structure.find_bag(pool, witnesses, named)
        if bag is None and not any(map(structure.may_be_ids, pool)):
            bag = structure.find_bag(free[-2:], witnesses, named)
        files = [field for field in self._free if field.name == FILE]
        if not self._is_open("bag"):
            self._doubtful += [bag.name] if bag and self.having("bag")[0].name != FILE else []
        elif files and bag is None:
            self._set(files, "bag", "each file is a bag")
        elif bag and not files:
            self._set([bag], "bag", "its values group the rows")
        elif options := [*files, *filter(structure.may_be_ids, dict.fromkeys(pool + free[-2:]))]:
            raise self._ask("bag", options)
        else:
            raise InputError(
                "Nothing says which bag each row belongs to: add a column of bag ids, name it with bag=, "
                "or open the files of all the bags together."
            )

    def _per_row(self, field: Field, bag: Field | None) -> Field:
        if len(field) == len(self.owners):
            return field
        role = self.roles.get(field.name, ("",))[0]
        if len(field) == len(self.ids) and role != "ignored":
            return field.take(self._bag_order(field, bag)[self.owners], about_bags=True)
        misfit = f"{len(field):,} values for {len(self.ids):,} bags and {len(self.owners):,} instances"
        is_sole_label = self._is_open("label") and self._named("label") == [field]
        if role not in ("", "ignored") or is_sole_label:
            raise InputError(f"{field.name!r} has {misfit}: correct it, or leave it out with ignore=.")
        self.roles.setdefault(field.name, ("ignored", misfit if len(field) > 1 else "a single value"))
        return field

    def _bag_order(self, field: Field, bag: Field | None) -> Array:
        """Where each bag stands in an array that has a value for each bag."""
        appearance = np.arange(len(self.ids))
        if bag is None or self.choices.bag_order == "appearance":
            return appearance
        ranks = np.argsort(np.argsort(self.ids if bag.is_written else self.ids.astype(float)))
        if self.choices.bag_order == "sorted" or (ranks == appearance).all():
            return ranks
        raise Unsettled(
            f"{field.name!r} has a value for each bag, but the bags do not appear in the order of their ids.",
            "bag_order",
            {"It follows the sorted ids": "sorted", "It follows the order of appearance": "appearance"},
        )

    def _find_positions(self) -> None:
        named = self._named("position")
        axes = [field for field in self._free if field.name.casefold() in ("x", "y", "z")]
        others = [f for f in self._free if f not in axes and not self._rank(f)[0] and f.numbers is not None]
        # Where x and y are all there is, they are the features.
        if self.parsed.is_table and not named and self._is_open("position") and len(others) > 1:
            is_pair = {"x", "y"} <= {field.name.casefold() for field in axes}
            named = axes if is_pair and not any(structure.follows(f, self.owners) for f in axes) else []
        if self._is_open("position"):
            self._set([field for field in named if field.numbers is not None], "position", NAMED)
        self._doubtful += [field.name for field in named]

    def _find_label(self) -> None:
        owners = self.owners
        named = [
            field
            for field in self._named("label")
            if self._rank(field)[1] < 2
            or not self.parsed.is_table
            or structure.is_yes_or_no(field)
            or structure.follows(field, owners)
        ]
        self._take("label", named)
        if not named:
            self._guess_label()
        if not (label := next(iter(self.having("label")), None)):
            return
        if self._is_open("instance label") and not self.having("instance label"):
            beside = self._beside_ids() if self.parsed.headerless or not self.parsed.is_table else []
            marks = [f for f in named if f.name not in self.roles and not structure.follows(f, owners)]
            marks = marks or [field for field in beside if structure.explains_label(field, label, owners)]
            self._set(marks[:1], "instance label", "it is a label that varies inside the bags")

    def _beside_ids(self) -> list[Field]:
        """The free columns at which a table keeps its labels: first, last, or next to the bag id."""
        free = [f for f in self._free if not f.is_matrix and not structure.is_counter(f.numbers, self.owners)]
        if not self.parsed.is_table:
            return free
        bag = self.fields.index(self.having("bag")[0]) if self.having("bag") else 0
        after = next(
            (field for field in self.fields[bag:] if field in free and field.numbers is not None), None
        )
        ends = [*free[:1], after, *free[-1:]]
        return [field for field in free if field in ends or field.numbers is None]

    def _guess_label(self) -> None:
        free = [f for f in self._free if self._rank(f)[0] is None and not f.is_matrix and f.name != FILE]
        free = [field for field in free if field.about_bags] or free
        beside = [field for field in self._beside_ids() if field in free]
        if self.parsed.headerless and not any(field.about_bags for field in free):
            free = beside
        if len(self.ids) == len(self.owners):  # every column follows bags of one row
            free = [f for f in free if f.about_bags or (f in beside and structure.may_be_ids(f))]
        found = [field for field in free if structure.follows(field, self.owners)]
        # Text that differs for every bag is a second name for it.
        found = [
            f
            for f in found
            if f.numbers is not None or structure.distinct(f.value_codes) < max(len(self.ids), 3)
        ]
        unnamed = self.parsed.headerless or not self.parsed.is_table
        expected = [f for f in beside if unnamed or not is_numbered(f.name)]
        is_sure = len(found) == 1 and (found[0].about_bags or found[0] in expected)
        is_sure = is_sure and found[0].name != FOLDER
        if not self._is_open("label"):
            if is_sure or any(structure.follows(label, self.owners) for label in self.having("label")):
                self._doubtful += [field.name for field in found]
        elif is_sure:
            self._set(found, "label", "it is the same throughout each bag")
        elif options := found or [field for field in expected if structure.is_yes_or_no(field)]:
            raise self._ask("label", options)

    def _find_features(self) -> None:
        leading = True
        for field in self.fields:
            if field.name in self.roles:
                leading &= self.parsed.headerless or self.roles[field.name][0] != "bag"
            elif reason := self._why_no_feature(field, leading):
                self._set([field], "ignored", reason)
            else:
                self._set([field], "feature", field.reason or "numbers")
                leading = False
        for field in self.having("feature") + self.having("position"):
            if field.numbers is None:
                row, cell = stray_text(field) or (0, field.text[0])
                text = f"Row {row + 1} (bag {self.ids[self.owners[row]]}) has {cell!r} in {field.name!r}"
                if self.roles[field.name][1] == CHOSEN:
                    raise InputError(f"{text}, so that cannot be a {self.roles[field.name][0]}.")
                ignore = [*as_list(self.choices.ignore), field.name]
                text += ", which is not a number: correct the cell, or leave the column out."
                raise Unsettled(text, "ignore", {f"Leave out {field.name}": ignore})
        if not self.having("feature"):
            raise InputError("No column of numbers is left to be a feature.")

    def _why_no_feature(self, field: Field, leading: bool) -> str:
        role = self._rank(field)[0]
        if self.choices.features is not None or not self.parsed.is_table:
            return "not among the features"
        if field.name in self._doubtful:
            return _OUTRANKED
        if field.about_bags:
            return "it describes whole bags"
        if role in ("ignored", "bag") and field.is_discrete:
            return _ROW_NAMES
        if field.numbers is None:
            is_name = leading and structure.distinct(field.id_codes) == len(field) and self.parsed.headerless
            return "" if stray_text(field) else _ROW_NAMES if is_name else TEXT
        if np.isnan(field.numbers[:1]).all() and np.isnan(field.numbers).all():
            return "it is empty"
        if leading and role != "feature" and structure.is_counter(field.numbers, self.owners):
            return _ROW_NAMES
        return ""
