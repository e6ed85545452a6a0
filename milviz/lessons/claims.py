"""The numbers that a lesson's answers quote. `measures.py` lists what a claim can measure."""

from collections.abc import Sequence

from milviz.analyses.catalogue import Dataset
from milviz.errors import require_option
from milviz.lessons import Step
from milviz.lessons.measures import MEASURES


def measure(step: Step, name: str, own: Sequence[Dataset] = ()) -> float:
    """The value of one of the step's claims, under the settings in force after the guess."""
    claim = step.claims[name]
    require_option("A claim's measure", claim.measure, MEASURES)
    measured = MEASURES[claim.measure]
    return float(measured.read(measured.inputs(step.page, step.texts(is_revealed=True, claim=claim), own)))


def answer(step: Step, own: Sequence[Dataset] = ()) -> str:
    """The answer, with the claims that it names filled in."""
    return step.answer.format(**{name: measure(step, name, own) for name in step.quoted})
