"""The keywords of `read_bags`, and how a change of role changes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from milviz.errors import InputError
from milviz.readers.parsed import Role, listing

Names: TypeAlias = str | Sequence[str] | None
OneName: TypeAlias = str | Literal[False] | None

KEYWORDS: dict[Role, str] = {
    "bag": "bag",
    "label": "label",
    "feature": "include",
    "group": "group",
    "position": "position",
    "instance label": "instance_label",
    "ignored": "ignore",
}
ROLES = tuple(KEYWORDS)
_LISTS = ("features", "include", "position", "ignore")
_VALUES = {
    "decimal": (".", ",", "both"),
    "recurring": ("split", "blocks", "merge"),
    "bag_order": ("sorted", "appearance", "numbered"),
    "blanks": ("above", "empty"),
    "padding": (True, False),
    "totals": (True, False),
}


@dataclass(frozen=True)
class Choices:
    """What the user has settled. None leaves a choice to the reader; False means that there is none."""

    bag: str | None = None
    label: OneName = None
    group: OneName = None
    instance_label: OneName = None
    position: Names | Literal[False] = None
    features: Names = None
    include: Names = None
    ignore: Names = None
    positive: Any = None
    quantities: bool | None = None
    decimal: str | None = None
    recurring: str | None = None
    bag_order: str | None = None
    transpose: bool = False
    join: str | Mapping[str, str] | None = None
    skip: Names = None
    missing: Names = None
    blanks: str | None = None
    padding: bool | None = None
    totals: bool | None = None

    def __post_init__(self) -> None:
        for keyword, values in _VALUES.items():
            if (given := getattr(self, keyword)) is not None and given not in values:
                raise InputError(f"{keyword}= is {listing(map(repr, values), 'or')}, not {given!r}.")


def as_list(names: Any) -> list[Any]:
    if names is None or names is False:
        return []
    return [names] if isinstance(names, str | int) else list(names)


def with_role(keywords: Mapping[str, Any], column: str, role: Role) -> dict[str, Any]:
    """The keywords of `read_bags` once `column` has been given `role`."""
    changed = dict(keywords)
    for keyword in ("features", *KEYWORDS.values()):
        if column in (names := as_list(changed.get(keyword))):
            changed[keyword] = [name for name in names if name != column]
            if not changed[keyword]:
                del changed[keyword]
    keyword = "features" if role == "feature" and "features" in changed else KEYWORDS[role]
    changed[keyword] = [*as_list(changed.get(keyword)), column] if keyword in _LISTS else column
    if role == "label" or keywords.get("label") == column:  # these were about the old labels
        changed.pop("positive", None)
        changed.pop("quantities", None)
    return changed
