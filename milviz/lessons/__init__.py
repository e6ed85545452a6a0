"""Lessons are TOML files in this folder, or in the one that MILVIZ_LESSONS names. See docs/teaching.md."""

import os
import tomllib
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from string import Formatter
from typing import Any, get_origin, get_type_hints

from milviz.analyses.pages import PAGES
from milviz.analyses.settings import as_text
from milviz.lessons.measures import MEASURES


@dataclass(frozen=True)
class Claim:
    """A number that the answer quotes or relies on, and the range in which the lesson holds."""

    measure: str
    low: float = float("-inf")
    high: float = float("inf")
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    page: str
    look: str
    question: str
    choices: list[str]
    correct: str
    answer: str
    settings: dict[str, Any] = field(default_factory=dict)
    reveal: dict[str, Any] = field(default_factory=dict)  # settings that change once the guess is in
    claims: dict[str, Claim] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.correct not in self.choices:
            raise ValueError(f"{self.correct!r} is not among the choices")
        if self.page not in PAGES:
            raise ValueError(f"there is no page {self.page!r}")
        for name in self.quoted:
            if name not in self.claims:
                raise ValueError(f"the answer quotes {{{name}}}, but there is no claim of that name")
            if self.claims[name].measure not in MEASURES:
                raise ValueError(f"the measure of {name} must be one of {', '.join(MEASURES)}")
        self.answer.format(**dict.fromkeys(self.quoted, 0.0))  # raises for a format that no number has

    @property
    def quoted(self) -> list[str]:
        """The names of the claims that the answer quotes."""
        return [name for _, name, _, _ in Formatter().parse(self.answer) if name is not None]

    def texts(self, *, is_revealed: bool, claim: Claim | None = None) -> dict[str, str]:
        """The step's settings as a link has them: before or after the guess, or for one of its claims."""
        values = self.settings | (self.reveal if is_revealed else {}) | (claim.settings if claim else {})
        return dict(_flattened(values))


def _flattened(values: dict[str, Any]) -> list[tuple[str, str]]:
    """TOML reads an unquoted `grid.distance` as a table within a table."""
    pairs = []
    for key, value in values.items():
        if isinstance(value, dict):
            pairs += [(f"{key}.{inner}", text) for inner, text in _flattened(value)]
        else:
            pairs.append((key, as_text(value)))
    return pairs


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    steps: list[Step]

    def __post_init__(self) -> None:
        if not self.steps:
            raise ValueError("it has no steps")


def load_lessons() -> tuple[dict[str, Lesson], list[str]]:
    """The lessons by file name, and a sentence for each file or folder that cannot be used."""
    paths, faults = sorted(Path(__file__).parent.glob("*.toml")), []
    if folder := os.environ.get("MILVIZ_LESSONS"):
        more = sorted(Path(folder).expanduser().glob("*.toml"))
        if not more:
            faults.append(f"MILVIZ_LESSONS names {folder}, which is no folder with .toml files in it.")
        paths += more
    lessons = {}
    for path in paths:
        try:
            lessons[path.stem] = _lesson(tomllib.loads(path.read_text("utf-8-sig")))
        except (ValueError, OSError) as error:
            faults.append(f"The lesson {path.name} cannot be used: {error}")
    return lessons, faults


def _lesson(written: dict[str, Any]) -> Lesson:
    _require_fields(Lesson, written)
    steps = []
    for number, step in enumerate(written["steps"], 1):
        try:
            steps.append(_step(step))
        except ValueError as error:
            raise ValueError(f"in step {number}, {error}") from error
    return Lesson(written["title"], written["summary"], steps)


def _step(written: Any) -> Step:
    _require_fields(Step, written)
    claims = written.get("claims", {})
    for claim in claims.values():
        _require_fields(Claim, claim)
    choices = list(map(str, written["choices"]))
    return Step(**written | {"choices": choices, "claims": {name: Claim(**claims[name]) for name in claims}})


_KINDS: dict[Any, tuple[Any, str]] = {
    str: (str, "text in quotes"),
    float: (int | float, "a number"),
    list: (list, "a list"),
    dict: (dict, "a table"),
}


def _require_fields(record: Any, written: Any) -> None:
    """Refuse a table that lacks a field of this record, has another, or has one of the wrong type."""
    if not isinstance(written, dict):
        raise ValueError(f"a {record.__name__.lower()} must be a table, not {written!r}")
    for each in fields(record):
        if each.name not in written and each.default is each.default_factory is MISSING:
            raise ValueError(f"{each.name} is missing")
    types = get_type_hints(record)
    for name, value in written.items():
        if name not in types:
            raise ValueError(f"{name} is not one of {', '.join(types)}")
        kind, words = _KINDS[get_origin(types[name]) or types[name]]
        if not isinstance(value, kind):
            raise ValueError(f"{name} must be {words}")
