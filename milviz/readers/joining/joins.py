"""Parts -> one dataset. This is the one step that joins them, by name or by position.

The kind of part that holds the instances is the data. Every other is a side, which is joined when there is
one way to do so, is a question when there are two, and is left out with a note when it has no part to play.
"""

from collections.abc import Mapping
from dataclasses import replace
from posixpath import dirname

from milviz.errors import InputError
from milviz.readers import shapes
from milviz.readers.joining import keys, positions
from milviz.readers.joining.attaching import joined_by_name, joined_by_position
from milviz.readers.joining.keys import Match
from milviz.readers.joining.stacking import file_fields
from milviz.readers.ledger import Ledger
from milviz.readers.names import VAGUE, content_of, has_role, role_in, role_of, stem, without_content
from milviz.readers.parsed import FILE, Field, Part, cell_count, left_out, listing
from milviz.readers.questions import Decision, Question, Unsettled

BY_POSITION = "by position"
# What is already divided into bags is the data, unless another part has this many times its numbers.
_WORTH_OF_BAGS = 10
_NEARLY_EVERY_ROW = 0.9
_EXAMPLES = 3  # names that a message quotes


def join(kinds: list[Part], ledger: Ledger) -> Part:
    data = max(kinds, key=_claim_to_be_the_data) if len(kinds) > 1 else kinds[0]
    sides = [_as_side(side, data, ledger) for side in kinds if side is not data]
    if not data.is_table and (shapes.holds_bags(data) or not sides):
        data, inner = _without_lookup_table(shapes.arrange(data, ledger))
        sides += inner
    _require_known(ledger.choices.join, sides)
    has_loose_arrays, unjoined = False, []
    while sides:
        found = {side: keys.matches(data, side) for side in sides}
        side = min(sides, key=lambda side: _turn(side, found))
        sides.remove(side)
        side = side if found[side] else positions.without_series_header(side, data, ledger)
        way = _way_to_join(data, side, found.get(side, []), ledger)
        if isinstance(way, Match):
            data = joined_by_name(data, side, way, ledger)
        elif way == BY_POSITION:
            data, has_loose_arrays = joined_by_position(data, side, ledger), True
        else:
            unjoined.append(side)
    for side in unjoined:
        _leave_out(side, data, ledger)
    return shapes.arrange(data, ledger) if has_loose_arrays else data


def _require_known(choice: str | Mapping[str, str] | None, sides: list[Part]) -> None:
    names = [field.name for side in sides for field in side.fields]
    known = [name.casefold() for name in (*names, BY_POSITION)]
    if isinstance(choice, str) and choice.partition(" = ")[0].casefold() not in known:
        raise InputError(f"join={choice!r} is no column of a table that can be joined: {listing(names)}.")


def _claim_to_be_the_data(part: Part) -> tuple[bool, bool, int]:
    main = shapes.principal(part)
    numeric = [
        field
        for field in part.fields
        if (field.numbers is not None or field.strays is not None)
        and (role_in(part, field)[0] in (None, "feature") or field is main)
    ]
    ids = (field for field in part.fields if field.name == FILE or role_in(part, field)[0] == "bag")
    is_divided = any(field.sizes is not None for field in part.fields) or any(
        not field.is_matrix and len(field.ids) < len(field) for field in ids
    )
    # However many columns it has, a table with a row for each bag describes the bags.
    names = [field for field in part.fields if part.is_table and role_of(field)[0] == "bag"]
    lists_bags = bool(names) and all(_names_each_row(field) for field in names) and main is None
    return bool(numeric), not lists_bags, cell_count(numeric) * (_WORTH_OF_BAGS if is_divided else 1)


def _names_each_row(field: Field) -> bool:
    is_bag_name = field.numbers is None or role_of(field)[1] < VAGUE
    return is_bag_name and not field.is_matrix and len(field.ids) >= _NEARLY_EVERY_ROW * len(field)


def _as_side(side: Part, data: Part, ledger: Ledger) -> Part:
    """A lone file that is named after one of the bags is about that bag."""
    if side.files is not None:
        return side
    if data.files is not None and without_content(stem(side.name)) in map(without_content, data.files.ids):
        rows = max(map(len, side.fields))
        return replace(side, fields=(*file_fields([side.name], [rows], ledger), *side.fields))
    return side if side.is_table else shapes.with_vectors(side, ledger)


def _without_lookup_table(data: Part) -> tuple[Part, list[Part]]:
    """Beside an id for each instance, arrays with a value and a name for each bag are a table to join."""
    main = shapes.principal(data)
    ids = [field for field in data.fields if role_of(field, True)[0] == "bag" and not field.is_matrix]
    if main is None or main.sizes is not None or not any(len(field) == len(main) for field in ids):
        return data, []
    for length in {len(field) for field in ids} - {len(main), 1}:
        table = replace(data, fields=tuple(f for f in data.fields if len(f) == length and not f.is_matrix))
        rest = replace(data, fields=tuple(field for field in data.fields if field not in table.fields))
        if len(table.fields) > 1 and keys.matches(rest, table):
            return rest, [table]
    return data, []


def _turn(side: Part, found: Mapping[Part, list[Match]]) -> tuple[bool, bool, bool, bool, str]:
    """Ids come first, and a table of patients waits for the table that says whose each slide is."""
    names = {match.column.name.casefold() for match in found[side]}
    waits = any(
        names <= {field.name.casefold() for field in other.fields} and other_found and not other.headerless
        for other, other_found in found.items()
        if other is not side and not names >= {match.column.name.casefold() for match in other_found}
    )
    has_ids = any(role_in(side, field)[0] == "bag" for field in side.fields)
    by_group = all(role_of(match.column)[0] == "group" for match in found[side])
    if not found[side]:
        return True, False, False, not has_ids, side.name
    is_telling = has_role(side, "label") or (has_ids and not side.is_table)
    return False, waits, by_group, not is_telling, side.name


def _way_to_join(data: Part, side: Part, found: list[Match], ledger: Ledger) -> Match | str | None:
    """A match, `BY_POSITION`, or None if the side is not to be joined."""
    if found and positions.continues_the_splits(data, side, found[0]):
        return BY_POSITION
    fits = not found and positions.fits(data, side)
    if fits and not keys.has_names(data):
        found = keys.by_bag_number(data, side)
    ways = _ways(data, side, found) | ({BY_POSITION: BY_POSITION} if fits else {})
    question = _question(side, ways, ledger)
    chosen = _chosen(ledger.choices.join, side, list(ways))
    if chosen is None and _is_ambiguous(data, side, found, fits):
        if has_role(side, "label", "group") or not has_role(data, "label"):
            raise Unsettled(question)
    elif chosen is None and found:
        chosen = next(iter(ways))
    elif chosen is None and fits and positions.is_meant_to_fit(data, side):
        chosen = BY_POSITION
    if chosen is None:
        return None
    if len(ways) > 1 or (side.is_table and found and found[0].column.name != FILE):
        value = dict(zip(ways, question.options.values(), strict=True))[chosen]
        ledger.decisions.append(Decision("Join", question, value))
    return ways[chosen]


def _ways(data: Part, side: Part, found: list[Match]) -> dict[str, Match | str]:
    """Each match under its name for `join=`. The user may know better, so implausible ones follow."""
    others = [
        match
        for match in keys.all_matches(data, side) + keys.guesses(data, side)
        if match.count > 1 and not any(other.includes(match) for other in found)
    ]
    ways: dict[str, Match | str] = {}
    for match in found + others:
        name = match.column.name
        ways[f"{name} = {match.key.name}" if name in ways else name] = match
    return ways


def _question(side: Part, ways: dict[str, Match | str], ledger: Ledger) -> Question:
    given = ledger.choices.join
    earlier = dict(given) if isinstance(given, Mapping) else {}
    options = {f"{side.name} {_caption(way)}": earlier | {side.name: name} for name, way in ways.items()}
    how = listing(map(_caption, ways.values()), "or")
    text = f"{side.name} can be joined to the data {how}."
    if len(ways) == 1:
        text = f"It is not certain that {side.name} is to be joined to the data {how}."
    skipping = {caption: {"skip": names} for caption, names in _skipping(side, ledger).items()}
    return Question(text, "join", options, skipping)


def _is_ambiguous(data: Part, side: Part, found: list[Match], fits: bool) -> bool:
    if found:
        return fits or len(found) > 1 or keys.is_doubtful(found[0], side)
    # Names on both sides that do not match speak against a join by position.
    return fits and keys.has_names(data) and keys.has_names(side) and has_role(side, "label")


def _caption(way: Match | str) -> str:
    if isinstance(way, str):
        return way
    return f"on {way.column.name!r} = {way.key.name!r} ({way.count:,} of {len(way.found):,} match)"


def _chosen(given: str | Mapping[str, str] | None, side: Part, names: list[str]) -> str | None:
    wanted = given.get(side.name) if isinstance(given, Mapping) else given
    chosen = next((name for name in names if name.casefold() == str(wanted).casefold()), None)
    is_meant = isinstance(given, Mapping) or any(field.name == wanted for field in side.fields)
    if wanted is not None and chosen is None and is_meant:
        raise InputError(f"{wanted!r} in {side.name} matches none of the bags.")
    return chosen


def _skipping(side: Part, ledger: Ledger) -> dict[str, list[str]]:
    names = ledger.files(side.fields)
    return ledger.skipping(names if side.name in names else [side.name])


def _leave_out(side: Part, data: Part, ledger: Ledger) -> None:
    """A side that fits nowhere is a question if it seems to hold bags, or the only labels."""
    files = ledger.files(side.fields)
    text = _as_other_bags(side, data, files, ledger)
    has_labels = has_role(side, "label") or content_of(side.name) == "labels"
    if not text and (has_labels or keys.has_names(side)) and not has_role(data, "label"):
        column = next((field for field in side.fields if keys.names_rows(field, side)), side.fields[0])
        text = f"No column of {listing(files)} names the bags: it has {listing(column.preview(_EXAMPLES))}"
        named = keys.keys_of(data, side)
        text += f", where the data has {listing(named[0].ids[:_EXAMPLES])}." if named else "."
    if text:
        raise Unsettled(Question(f"{text} Correct it, or leave it out.", "skip", _skipping(side, ledger)))
    ledger.give_up(side.fields, left_out(listing(files), "there is no one way to join it to the bags"))


def _as_other_bags(side: Part, data: Part, files: list[str], ledger: Ledger) -> str:
    """What is wrong with a side, if it looks like more of the data."""
    ours, theirs = _feature_count(data), _feature_count(side)
    is_matrix = not side.is_table and theirs > 0
    if ours == theirs and (is_matrix or ours > 2):
        return f"{listing(files)} seems to hold instances too, but not in the same form as {data.name}."
    is_file_per_bag = data.files is not None or len(data.fields) == 1
    is_among_them = dirname(files[0]) in map(dirname, ledger.files(data.fields))
    if (
        is_file_per_bag
        and is_among_them
        and (is_matrix or (side.headerless and data.headerless and theirs > 1))
    ):
        return f"{files[0]} has {theirs:,} columns, but {data.name} has {ours:,}."
    return ""


def _feature_count(part: Part) -> int:
    if not part.is_table:
        return main.width if (main := shapes.principal(part)) else 0
    return sum(field.width for field in part.fields if field.numbers is not None and not role_of(field)[0])
