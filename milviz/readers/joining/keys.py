"""The ways in which a table could be joined to the data by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from milviz.bags import Array
from milviz.readers import shapes, structure
from milviz.readers.joining.spellings import match_names
from milviz.readers.names import VAGUE, ends_in_id, role_in, role_of, without_content
from milviz.readers.parsed import FILE, FOLDER, Field, Part

BAG_NUMBER = "bag number"
_MOST_COLUMNS_TRIED = 50
_MOST_ROWS = 0.8  # the share of its rows that a key must tell apart


@dataclass(frozen=True, eq=False)
class Match:
    """A `key` of the data against a side's `column`: for each id of the key, the column's id or -1."""

    key: Field
    column: Field
    found: Array
    remark: str = ""

    @property
    def count(self) -> int:
        return int((self.found >= 0).sum())

    @property
    def is_partial(self) -> bool:
        """Whether each side has ids that the other lacks."""
        return self.count < min(len(self.found), (self.column.ids != "").sum())

    @cached_property
    def is_row_by_row(self) -> bool:
        """Whether the table has as many rows for each id as the data has, and so describes the instances."""
        ours, theirs = np.bincount(self.key.id_codes), np.bincount(self.column.id_codes)
        matched = self.found >= 0
        return bool((ours[matched] == theirs[self.found[matched]]).all() and (ours[matched] > 1).any())

    @cached_property
    def rows(self) -> Array:
        """For each row of the key, the table's row or -1."""
        order = np.argsort(self.column.id_codes, kind="stable")
        codes = self.found[self.key.id_codes]
        places = np.searchsorted(self.column.id_codes[order], codes)
        if self.is_row_by_row:
            places += structure.places_within(self.key.id_codes)
        return np.where(codes < 0, -1, order[places.clip(max=len(order) - 1)])

    def includes(self, other: "Match") -> bool:
        """Whether the other match gives no row that this one does not give too."""
        return len(self.rows) == len(other.rows) and bool(
            ((other.rows < 0) | (other.rows == self.rows)).all()
        )


def matches(data: Part, side: Part) -> list[Match]:
    """The plausible joins that differ in their result, the fullest first."""
    every = all_matches(data, side)
    plausible = [match for match in every if _is_plausible(match, side)]
    # A column and its namesake in the data mean each other, whatever else happens to have such values.
    for pair in [match for match in plausible if _are_namesakes(match, data, side)]:
        plausible = [m for m in plausible if (m.key is pair.key) == (m.column is pair.column)]
    plausible = [match for match in plausible if not _is_row_index(match.column)] or plausible
    if combined := _on_all_namesakes(data, side):
        return [combined]
    distinct: list[Match] = []
    for match in sorted(plausible, key=lambda match: (-(match.rows >= 0).mean(), -match.count)):
        if not any(other.includes(match) for other in distinct):
            distinct.append(match)
    return distinct


def all_matches(data: Part, side: Part) -> list[Match]:
    columns = [field for field in side.fields if _may_hold_names(field, side)]
    columns = sorted(columns, key=lambda field: not _is_id(field, side))[:_MOST_COLUMNS_TRIED]
    found = (
        _match(key, _within_folders(column, key, side))
        for key in keys_of(data, side)
        for column in columns
        if (key.name == FILE or column.name != FILE) or _is_id(key, data)
    )
    return [match for match in found if match.count]


def guesses(data: Part, side: Part) -> list[Match]:
    """Numbered files against names such as "slide_3". These are offered, but never taken unasked."""
    if data.files is None or not all(name.isdecimal() for name in data.files.ids):
        return []
    columns = (field for field in side.fields if field.numbers is None and names_rows(field, side))
    bare = (
        Field.of_text(f.name, (re.sub(r"^\D+", "", name) for name in f.text), origin=f.origin)
        for f in columns
    )
    return [_match(data.files, column) for column in bare]


def _match(key: Field, column: Field) -> Match:
    return Match(key, column, *match_names(key.ids.tolist(), column.ids.tolist(), key.name == FILE))


def _within_folders(column: Field, key: Field, side: Part) -> Field:
    """Where train/ and test/ both have an s1, each one's table of labels is about its own folder."""
    if key.name != FILE or side.files is None or column is side.files or "/" not in key.ids[0]:
        return column
    folders = {name.partition("/")[0] for name in key.ids}
    named = [folders.intersection([name.partition("/")[0], without_content(name)]) for name in side.files.ids]
    if not all(named) or "/" in column.text[0]:
        return column
    prefixes = np.array([min(each) + "/" for each in named], object)[side.files.id_codes]
    return Field.of_text(column.name, prefixes + column.text, origin=column.origin)


def is_doubtful(match: Match, side: Part) -> bool:
    """Numbers fit any numbered bags in part, so they need a full match, and a row counter no rival either."""
    column = match.column
    role, rank = role_in(side, column)
    is_named_bag = role == "bag" and rank < VAGUE
    if column.numbers is None:
        return False
    if not is_named_bag and match.count < len(match.found) and role_of(match.key)[0] != role:
        return True
    if not structure.is_counter(np.sort(column.numbers)):
        return False
    rivals = [field for field in side.fields if field is not column and names_rows(field, side)]
    rivals = [field for field in rivals if role_in(side, field)[0] != "group" and not _is_row_index(field)]
    return match.is_partial or (bool(rivals) and not is_named_bag)


def keys_of(data: Part, side: Part) -> list[Field]:
    """The fields of the data that a table could refer to."""
    headings = set() if side.headerless else {field.name.casefold() for field in side.fields}
    vectors = [field for field in data.fields if _may_hold_names(field, data)]
    keys = [field for field in vectors if _is_id(field, data) or field.name.casefold() in headings]
    keys += [f for f in vectors if f.about_bags and f.numbers is None and f not in keys and f.name != FOLDER]
    if not any(_is_id(field, data) for field in keys):
        ends = structure.at_the_ends(vectors)
        keys += [
            f for f in ends if f not in keys and structure.may_be_ids(f) and not structure.is_yes_or_no(f)
        ]
    # A row counter in the data would fit the numbered rows of any table.
    return [
        key
        for key in keys
        if key.name == FILE or len(key.ids) < len(key) or not _has_longer_key(key, keys, side)
    ]


def names_rows(field: Field, part: Part) -> bool:
    """Whether a column looks as if it said which bag each row is about."""
    if field.name == FILE or not _may_hold_names(field, part):
        return False
    return _is_id(field, part) or (field.numbers is None and len(field.ids) == len(field) > 2)


def has_names(part: Part) -> bool:
    return part.files is not None or any(names_rows(field, part) for field in part.fields)


def _has_longer_key(key: Field, keys: Sequence[Field], side: Part) -> bool:
    is_finer = any(len(other) == len(key) and len(other.ids) < len(other) for other in keys)
    return is_finer and not key.about_bags and len(side.fields[0]) < len(key) and role_of(key) != ("bag", 1)


def _may_hold_names(field: Field, part: Part) -> bool:
    if field.is_matrix or field.sizes is not None or field.fault:
        return False
    is_label = role_in(part, field)[0] in ("label", "instance label", "position", "feature")
    return not is_label and (field.is_discrete or _is_id(field, part))


def _is_id(field: Field, part: Part) -> bool:
    return field.name == FILE or role_in(part, field)[0] in ("bag", "group") or ends_in_id(field.name)


def _is_row_index(column: Field) -> bool:
    is_index = column.declared == "index" or role_of(column)[0] == "ignored"
    return is_index and structure.is_counter(column.numbers)


def _is_plausible(match: Match, side: Part) -> bool:
    column, is_id = match.column, _is_id(match.column, side)
    if not is_id and structure.is_yes_or_no(column):
        return False
    is_named_bag = column.name == FILE or role_in(side, column)[0] == "bag"
    tells_rows_apart = len(column.ids) + column.is_blank.sum() >= _MOST_ROWS * len(column)
    if not (tells_rows_apart or is_named_bag or match.is_row_by_row or _determines(column, side.fields)):
        return False
    return is_id or 2 * match.count >= min(len(match.found), len(column.ids))


def _determines(column: Field, fields: Sequence[Field]) -> bool:
    """Whether rows that agree in this column agree in all."""
    others = (field for field in fields if field.name != FILE and not field.is_matrix)
    return not any(structure.per_bag(field.value_codes, column.id_codes)[1].any() for field in others)


def _are_namesakes(match: Match, data: Part, side: Part) -> bool:
    (role, rank), theirs = role_in(data, match.key), role_in(side, match.column)
    if role == "group" and theirs[0] == "group":
        return True
    # A column that is only called "id" may count instances.
    is_vague = role in ("bag", "ignored") and rank >= VAGUE and not match.key.about_bags
    same_name = match.key.name.casefold() == match.column.name.casefold() and not side.headerless
    return same_name and not is_vague


def _on_all_namesakes(data: Part, side: Part) -> Match | None:
    """Where no one id tells the table's rows apart but several do, such as a patient and a slide number."""
    ours = {field.name.casefold(): field for field in data.fields if _may_hold_names(field, data)}
    pairs = [
        (ours[column.name.casefold()], column)
        for column in side.fields
        if column.name.casefold() in ours
        and column.name != FILE
        and _may_hold_names(column, side)
        and (_is_id(column, side) or role_of(column)[0] == "ignored")
    ]
    if len(pairs) < 2 or side.headerless or any(len(column.ids) == len(column) for _, column in pairs):
        return None
    if len({len(key) for key, _ in pairs}) > 1:
        return None
    key, column = (
        Field.of_text(
            " + ".join(f.name for f in fields), map(" ".join, zip(*(f.text for f in fields), strict=True))
        )
        for fields in zip(*pairs, strict=True)
    )
    if len(column.ids) < len(column):
        return None
    match = _match(key, column)
    return match if match.count else None


def by_bag_number(data: Part, side: Part) -> list[Match]:
    """For bags without ids, a column that numbers them out of order may say where each one is."""
    main = shapes.principal(data)
    if main is None or main.sizes is None:
        return []
    for column in side.fields:
        if names_rows(column, side) and column.numbers is not None and len(column) == len(main.sizes):
            numbers = np.sort(column.numbers)
            if structure.is_counter(numbers) and (numbers != column.numbers).any():
                key = Field(BAG_NUMBER, numbers)
                return [Match(key, column, column.id_codes[np.argsort(column.numbers)])]
    return []
