"""A parameter of a method or of a learner, as the controls and the grids see it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Span:
    """Every number from `low` to `high`; whole numbers if these are."""

    low: float
    high: float
    step: float = 1


@dataclass(frozen=True)
class Parameter:
    """One argument of an estimator.

    Attributes:
        title, help: a control's label and its tooltip.
        values: what a control offers.
        default: the value that the estimator has when none is given.
        preset: what a grid starts with. Without one, a grid keeps the default.
        key: its name in links, if that is not `method.parameter`.
    """

    title: str
    values: tuple[Any, ...] | Span
    default: Any
    help: str
    preset: tuple[Any, ...] = ()
    key: str = ""
