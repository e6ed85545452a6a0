"""The Tune page: a grid of one method's settings, and an honest score for searching it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from milviz.analyses import grid as grids
from milviz.analyses import methods, scoring
from milviz.analyses.common import DATASET, SCALING, SEED
from milviz.analyses.grid import GRID_SCALINGS
from milviz.analyses.inputs import Inputs
from milviz.analyses.methods import BARTMIP, METHOD
from milviz.analyses.result import Result
from milviz.analyses.scripts import Code, call, printing_cautions, source
from milviz.analyses.settings import Choice, Setting
from milviz.bags import Bags
from milviz.cautions import Caution
from milviz.distances.matrices import needed_by
from milviz.distances.table import DistanceLike
from milviz.evaluation.protocols import Protocol
from milviz.evaluation.results import Evaluation
from milviz.evaluation.tuning import INNER_FOLDS, PRESET_BLEND, Tuned, estimate_seconds, grid_cells
from milviz.evaluation.validation import evaluations
from milviz.predict.methods import METHODS
from milviz.predict.metrics import format_score
from milviz.runtime.cache import shared_with_labels
from milviz.runtime.progress import stage

_NESTED = "nested"
_TUNABLE = [name for name, method in METHODS.items() if method.parameters]
# The cells' evaluations by their numbers, and that of the whole search.
Outcomes = Mapping[Any, Evaluation]

BLEND = Setting(
    "blend",
    "Keep",
    Choice({0.0: "the best cell", PRESET_BLEND: "the best fifth"}, PRESET_BLEND),
    "What the search predicts with. Averaging its best cells is steadier than trusting one.",
    width=150,
    # A fifth of a small grid is its best cell.
    conditions=(lambda inputs: round(PRESET_BLEND * grids.grid(inputs).size) > 1,),
)


TUNED_METHOD = replace(
    METHOD,
    kind=lambda inputs: Choice(methods.suitable(inputs, _TUNABLE), BARTMIP),
    help=f"AutoMIL has nothing to tune.\n{methods.summaries(_TUNABLE)}",
)


def settings() -> list[Setting]:
    return [
        *DATASET,
        SCALING.only_if(lambda inputs: not inputs[GRID_SCALINGS], lambda _: "The grid sets the scaling."),
        SEED,
        TUNED_METHOD,
        *grids.settings(),
        BLEND,
        *scoring.protocol_settings(lambda inputs: math.inf),  # a nested run fits every cell sixty times
    ]


def distances(inputs: Inputs) -> list[DistanceLike]:
    tuned = search(inputs).tuned
    return needed_by(grid_cells(tuned.estimator, tuned.grid or {}).values())


@dataclass(frozen=True)
class Search:
    """The work that the settings ask for."""

    tuned: Tuned
    bags: Bags
    protocol: Protocol | Bags

    def score_cells(self, done: Outcomes) -> Iterator[tuple[Any, Evaluation]]:
        cells = grid_cells(self.tuned.estimator, self.tuned.grid or {})
        yield from evaluations(cells, self.bags, self.protocol, scored=False, done=done)

    def work(self, done: Outcomes) -> Iterator[tuple[Any, Evaluation]]:
        """Yield the outcomes as they grow, going on from those that are `done`."""
        share = 1 / INNER_FOLDS
        with stage("Scoring the cells", 0, share):
            yield from self.score_cells(done)
        with stage("Searching again inside each fold, for the nested score", share, 1 - share):
            yield from evaluations({_NESTED: self.tuned}, self.bags, self.protocol, done=done)


def search(inputs: Inputs) -> Search:
    seed, setup = inputs[SEED], scoring.setup(inputs)
    base = METHODS[inputs[METHOD]].make(seed=seed, regression=inputs.bags.quantities)
    tuned = setup.tuned(base, seed, grid=grids.grid(inputs).values, blend=inputs.get(BLEND, PRESET_BLEND))
    return Search(tuned, inputs.bags, setup.protocol)


@shared_with_labels
def seconds(search: Search) -> float:
    cells = grid_cells(search.tuned.estimator, search.tuned.grid or {})
    return estimate_seconds(cells, search.bags, search.protocol, nested=True)


@shared_with_labels
def finished(search: Search, *, nested: bool = True) -> Outcomes:
    return dict(search.work({}) if nested else search.score_cells({}))


@dataclass(frozen=True)
class TuneResult(Result):
    """`nested` is None until the search has run in every fold."""

    grid: grids.Grid
    cells: dict[int, Evaluation]
    best: Evaluation
    nested: Evaluation | None
    description: str


def result(inputs: Inputs, outcomes: Outcomes | None = None) -> TuneResult:
    """From the `outcomes` so far; without any, the work is done here."""
    asked, grid, setup = search(inputs), grids.grid(inputs), scoring.setup(inputs)
    cells = dict(finished(asked) if outcomes is None else outcomes)
    nested = cells.pop(_NESTED, None)
    # Among those with the most folds done, the first with the highest score.
    best = cells[min(cells, key=lambda cell: (-len(cells[cell].folds), -round(cells[cell].score, 9), cell))]
    headline, tables = f"best cell {format_score(best.score, best.metric)}", {"Grid": grid.table(cells)}
    cautions = [Caution("optimistic", cells=grid.size)]
    if nested and nested.complete:
        headline = f"nested {nested.headline}, {headline}, {METHODS[inputs[METHOD]].title}"
        tables |= {"Chosen in each fold": grid.chosen(nested), "Predictions": nested.predictions()}
        cautions = [*nested.cautions, *cautions]
    else:
        nested = None
    about = (grid, cells, best, nested, setup.describe(inputs.bags, best))
    code = [*setup.code, *_code(asked.tuned)]
    return TuneResult(*about, headline=headline, code=code, cautions=cautions, tables=tables)


def _code(tuned: Tuned) -> list[str]:
    chosen = dict(blend=tuned.blend, cv=tuned.cv, random_state=tuned.random_state)
    return [
        f"base = {source(tuned.estimator)}",
        f"grid = {source(tuned.grid)}",
        "tuned = " + call("milviz.Tuned", Code("base"), Code("grid"), **chosen),
        "print('nested', milviz.evaluate(tuned, bags, protocol))",
        "cells = milviz.compare(milviz.grid_cells(base, grid), bags, protocol)",
        "print('best cell', max(cell.score for cell in cells.values()))",
        printing_cautions("[milviz.Caution('optimistic', cells=len(cells))]"),
    ]
