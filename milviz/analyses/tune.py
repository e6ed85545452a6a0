"""The Tune page: a grid of BARTMIP's settings, and an honest score for searching it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from milviz.analyses import grid as grids
from milviz.analyses import scoring
from milviz.analyses.common import DATASET, SCALING, SEED
from milviz.analyses.grid import GRID_DISTANCES, GRID_LEARNERS, GRID_MEDOIDS, GRID_SCALINGS
from milviz.analyses.inputs import Inputs
from milviz.analyses.result import Result
from milviz.analyses.scripts import Code, call, printing_cautions, source
from milviz.analyses.settings import Choice, Setting
from milviz.bags import Bags
from milviz.cautions import Caution
from milviz.evaluation.protocols import Protocol
from milviz.evaluation.results import Evaluation, format_score
from milviz.evaluation.tuning import INNER_FOLDS, PRESET_BLEND, TunedBARTMIP, estimate_seconds, grid_cells
from milviz.evaluation.validation import evaluations
from milviz.predict.bartmip import BARTMIP, BARTMIPRegressor
from milviz.runtime.cache import shared_with_labels
from milviz.runtime.progress import stage

_NESTED = "nested"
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


def settings() -> list[Setting]:
    return [
        *DATASET,
        SCALING.only_if(lambda inputs: not inputs[GRID_SCALINGS], lambda _: "The grid sets the scaling."),
        SEED,
        GRID_DISTANCES,
        GRID_MEDOIDS,
        GRID_SCALINGS,
        GRID_LEARNERS,
        *grids.parameter_settings(),
        BLEND,
        *scoring.protocol_settings(effort=None),  # one nested run already fits every cell sixty times
    ]


@dataclass(frozen=True)
class Search:
    """The work that the settings ask for."""

    tuned: TunedBARTMIP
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
    seed, protocol = inputs[SEED], scoring.setup(inputs).protocol
    base = (BARTMIPRegressor if inputs.bags.quantities else BARTMIP)(random_state=seed)
    tuned = TunedBARTMIP(
        base, grids.grid(inputs).values, blend=inputs.get(BLEND, PRESET_BLEND), random_state=seed
    )
    if isinstance(protocol, Protocol) and not (protocol.by_group and protocol.twins_together):
        # The inner folds treat groups and twins as the outer ones do.
        tuned.set_params(cv=replace(protocol, folds=INNER_FOLDS, repeats=1))
    return Search(tuned, inputs.bags, protocol)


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
        headline = f"nested {nested.headline}, {headline}"
        tables |= {"Chosen in each fold": grid.chosen(nested), "Predictions": nested.predictions()}
        cautions = [*nested.cautions, *cautions]
    else:
        nested = None
    about = (grid, cells, best, nested, setup.describe(inputs.bags, best))
    code = [*setup.code, *_code(asked.tuned)]
    return TuneResult(*about, headline=headline, code=code, cautions=cautions, tables=tables)


def _code(tuned: TunedBARTMIP) -> list[str]:
    chosen = dict(blend=tuned.blend, cv=tuned.cv, random_state=tuned.random_state)
    return [
        f"base = {source(tuned.estimator)}",
        f"grid = {source(tuned.grid)}",
        "tuned = " + call("milviz.TunedBARTMIP", Code("base"), Code("grid"), **chosen),
        "print('nested', milviz.evaluate(tuned, bags, protocol))",
        "cells = milviz.compare(milviz.grid_cells(base, grid), bags, protocol)",
        "print('best cell', max(cell.score for cell in cells.values()))",
        printing_cautions("[milviz.Caution('optimistic', cells=len(cells))]"),
    ]
