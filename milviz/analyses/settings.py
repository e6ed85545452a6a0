"""What a setting is. Its value travels as text, the same in a link, a lesson file and the history."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from milviz.analyses.inputs import Inputs


class Read(NamedTuple):
    """The value for a text, and why the text could not be taken as it is, if so."""

    value: Any
    fault: str = ""


def as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(as_text, value))
    if isinstance(value, bool):
        return "1" if value else "0"
    return f"{value:g}" if isinstance(value, float) else str(value)


def labelled(options: Iterable[Any]) -> dict[Any, str]:
    """Options that are their own labels."""
    return {option: as_text(option) for option in options}


def explained(options: Mapping[str, str]) -> str:
    """A help text from a table of options and their meanings."""
    return "\n".join(f"- **{name}**: {meaning}" for name, meaning in options.items())


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _loosely(text: str) -> str | float:
    """What `Min_Max` shares with `min-max`, and `1.0` with `1`."""
    number = _number(text)
    return re.sub(r"[\s_-]", "", text.casefold()) if number is None else number


def options_meant(text: str, options: Iterable[Any]) -> list[Any]:
    """The option that a text names, in a list; an empty list if there is none."""
    by_text = {as_text(option): option for option in options}
    if text in by_text:
        return [by_text[text]]
    return [option for name, option in by_text.items() if _loosely(name) == _loosely(text)][:1]


def _not_among(options: Iterable[Any]) -> str:
    names = [name for name in map(as_text, options) if name]
    return f"is not one of {', '.join(names)}" if 0 < len(names) <= 12 else "is not on offer here"


def _parts(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


@dataclass(frozen=True)
class Choice:
    """One of the options, by default the first. `aliases` are other texts that name an option."""

    options: Mapping[Any, str]
    preferred: Any = None
    aliases: Mapping[str, Any] = field(default_factory=dict)

    @property
    def default(self) -> Any:
        return self.preferred if self.preferred in self.options else next(iter(self.options))

    def read(self, text: str) -> Read:
        if text in self.aliases:
            return Read(self.aliases[text])
        meant = options_meant(text, self.options)
        return Read(meant[0]) if meant else Read(self.default, _not_among(self.options))


@dataclass(frozen=True)
class Several:
    """Any of the options, in their order.

    Attributes:
        implied: those that take part anyway. They have no control, but a link may name them.
        when_empty: what is used in place of none at all.
    """

    options: Mapping[Any, str]
    preferred: Sequence[Any] = ()
    implied: Sequence[Any] = ()
    when_empty: Sequence[Any] = ()

    @property
    def default(self) -> list[Any]:
        return [option for option in self.options if option in self.preferred]

    def read(self, text: str) -> Read:
        meant = [options_meant(part, [*self.options, *self.implied]) for part in _parts(text)]
        chosen = [option for option in self.options if [option] in meant]
        if all(meant):
            return Read(chosen or list(self.when_empty))
        return Read(chosen or self.default, f"has a part that {_not_among(self.options)}")


@dataclass(frozen=True)
class Number:
    """From `low` to `high`, and whole if `low` is. A slider ends at `usual_high` or the value."""

    low: float
    high: float
    default: float
    step: float | None = None
    usual_high: float = math.inf

    def read(self, text: str) -> Read:
        number, kind = _number(text), type(self.low)
        if number is None or kind(number) != number:
            return Read(self.default, "is not a whole number" if kind is int else "is not a number")
        if self.low <= number <= self.high:
            return Read(kind(number))
        nearest = self.low if number < self.low else self.high
        return Read(nearest, f"is not from {as_text(self.low)} to {as_text(self.high)}")


@dataclass(frozen=True)
class Switch:
    default: bool = False

    def read(self, text: str) -> Read:
        if options_meant(text, ("1", "true", "yes", "on")):
            return Read(True)
        if options_meant(text, ("0", "false", "no", "off")):
            return Read(False)
        return Read(self.default, "is neither 1 nor 0")


@dataclass(frozen=True)
class Text:
    default: str = ""

    def read(self, text: str) -> Read:
        return Read(text.strip())


@dataclass(frozen=True)
class Parts:
    """Texts between commas, as clicks on a picture leave them."""

    accepts: Callable[[str], bool]
    default: Sequence[str] = ()
    may_repeat: bool = True

    def read(self, text: str) -> Read:
        parts = _parts(text) if self.may_repeat else list(dict.fromkeys(_parts(text)))
        usable = list(filter(self.accepts, parts))
        return Read(usable, "" if usable == parts else "has a part that cannot be used here")


Kind: TypeAlias = Choice | Several | Number | Switch | Text | Parts
Condition: TypeAlias = Callable[["Inputs"], bool]


@dataclass(frozen=True)
class Setting:
    """
    Attributes:
        key: its name in links and lesson files, which users keep: it must never change.
        kind: its type, range and default, or a function that gives them for the data and the other settings.
        look: the control, where the kind allows several. "clicks" has none: the page sets it.
        conditions: unless all of these hold, it is not shown, not in the link and cannot be read.
        belongs_to: the keys of the settings whose change returns it to its default.
        only_shows: whether it picks a view of the result and leaves the result alone.
        always_linked: whether a link names it even at its default, as that depends on more than the link.
        in_sidebar: whether the sidebar draws it. The page draws the others.
        stand_in: what the sidebar says in its place while it is not in use.
    """

    key: str
    label: str
    kind: Kind | Callable[["Inputs"], Kind]
    help: str
    look: Literal["menu", "buttons", "slider", "typed", "clicks"] | None = None
    width: int | None = None
    conditions: tuple[Condition, ...] = ()
    belongs_to: tuple[str, ...] = ()
    only_shows: bool = False
    always_linked: bool = False
    in_sidebar: bool = False
    stand_in: Callable[["Inputs"], str] | None = None

    def only_if(self, condition: Condition, stand_in: Callable[["Inputs"], str] | None = None) -> "Setting":
        return replace(self, conditions=(condition, *self.conditions), stand_in=stand_in)
