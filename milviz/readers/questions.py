"""Choices that only the user can make, and those that the reader made and the user may change."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from milviz.readers.parsed import listing


@dataclass(frozen=True)
class Question:
    """`options` maps a caption to a value of `keyword`; `others` maps one to keywords of another kind."""

    text: str
    keyword: str
    options: Mapping[str, Any]
    others: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def answers(self) -> dict[str, Mapping[str, Any]]:
        """For each caption, the keywords of `read_bags` that it stands for."""
        return {caption: {self.keyword: value} for caption, value in self.options.items()} | dict(self.others)

    def __str__(self) -> str:
        calls = [f"{key}={value!r}" for answer in self.answers.values() for key, value in answer.items()]
        return f"{self.text} Pass {listing(calls, 'or')}."


@dataclass(frozen=True)
class Decision:
    """A question that is settled. `title` names its control in fixed words; `chosen` is an option's value."""

    title: str
    question: Question
    chosen: Any


class Unsettled(Exception):
    """Stops the reading at a question."""

    def __init__(self, question: Question) -> None:
        self.question = question
