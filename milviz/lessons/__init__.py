"""Lessons are TOML files in this folder, or in the one that MILVIZ_LESSONS names. See docs/teaching.md."""

import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from milviz.datasets.samples import APP_FOLDER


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
        if not (APP_FOLDER / "pages" / f"{self.page}.py").is_file():
            raise ValueError(f"there is no page {self.page!r}")


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    steps: list[Step]


def load_lessons() -> tuple[dict[str, Lesson], list[str]]:
    """The lessons by file name, and a sentence for each file that is not a valid lesson."""
    folders = [Path(__file__).parent, *map(Path, filter(None, [os.environ.get("MILVIZ_LESSONS")]))]
    lessons, faults = {}, []
    for path in (path for folder in folders for path in sorted(folder.glob("*.toml"))):
        try:
            written = tomllib.loads(path.read_text("utf-8-sig"))
            written["steps"] = [_step(step) for step in written["steps"]]
            lessons[path.stem] = Lesson(**written)
        except (ValueError, TypeError, KeyError) as error:
            faults.append(f"The lesson {path.name} cannot be used: {error}")
    return lessons, faults


def _step(written: dict[str, Any]) -> Step:
    written["claims"] = {name: Claim(**claim) for name, claim in written.get("claims", {}).items()}
    return Step(**written)
