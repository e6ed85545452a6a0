"""What is probably a slip in a lesson that can still be taken."""

from collections.abc import Iterator, Sequence

from milviz.analyses import catalogue, frame
from milviz.analyses.catalogue import Dataset
from milviz.analyses.common import DATA
from milviz.analyses.inputs import Inputs
from milviz.analyses.pages import every_setting, inputs_for, settings_of
from milviz.lessons import Lesson, Step
from milviz.lessons.measures import MEASURES


def doubts(name: str, lesson: Lesson, own: Sequence[Dataset] = ()) -> list[str]:
    """A sentence for each setting that a page or a claim would not take as it is written."""
    known = {*every_setting(), *(setting.key for setting in frame.SETTINGS)}
    found = []
    for number, step in enumerate(lesson.steps, 1):
        found += [f"Step {number} of {name}.toml has {doubt}." for doubt in _of_step(step, known, own)]
    return list(dict.fromkeys(found))


def _of_step(step: Step, known: set[str], own: Sequence[Dataset]) -> Iterator[str]:
    if len(set(step.choices)) < len(step.choices):
        yield "the same choice twice"
    texts = step.texts(is_revealed=True)
    measured = (MEASURES[claim.measure] for claim in step.claims.values() if claim.measure in MEASURES)
    pages = [step.page, *(measure.page_for(step.page, texts) for measure in measured)]
    used = {setting.key for page in pages for setting in (*settings_of(page), *frame.SETTINGS)}
    for key in sorted((texts.keys() & known) - used):
        yield f"{key}, which neither its page nor its claims use"
    for is_revealed in (False, True):
        yield from _of_inputs(inputs_for(step.page, step.texts(is_revealed=is_revealed), own), known)
    for claim in step.claims.values():
        if claim.measure in MEASURES:
            texts = step.texts(is_revealed=True, claim=claim)
            yield from _of_inputs(
                inputs_for(MEASURES[claim.measure].page_for(step.page, texts), texts, own), known
            )
        else:
            yield f"the measure {claim.measure}, which is not one of {', '.join(MEASURES)}"


def _of_inputs(inputs: Inputs, known: set[str]) -> Iterator[str]:
    yield from (f"{key}, which is no setting" for key in inputs.given if key not in known)
    yield from inputs.faults().values()
    if inputs.uses(DATA) and catalogue.find(inputs[DATA], inputs.own) is None:
        yield f"data = {inputs[DATA]}, which is not loaded"
