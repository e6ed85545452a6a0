"""Search a grid of a method's settings, and score the search honestly."""

import math
from typing import Any

import streamlit as st

from milviz.analyses import grid, methods, tune
from milviz.analyses.grid import GRID_DISTANCES, GRID_LEARNERS, GRID_MEDOIDS, GRID_SCALINGS
from milviz.analyses.inputs import Inputs
from milviz.analyses.methods import BARTMIP, METHOD
from milviz.analyses.predict import PANEL
from milviz.analyses.scoring import REPEATS, setup
from milviz.analyses.tune import BLEND, TuneResult
from milviz.cautions import Caution
from milviz.figures.tuning import grid_figure
from milviz.predict.metrics import format_score
from milviz.ui.panels import scoring, take_home
from milviz.ui.server.jobs import Job
from milviz.ui.state import settings
from milviz.ui.state.visitor import visitor
from milviz.ui.widgets import controls, display, progress

# A longer run shows its first results, then waits to be continued.
_UNASKED_SECONDS, _TRIAL_SECONDS = 90, 4


def show(inputs: Inputs) -> None:
    display.header(
        "Tune", "Every cell is one setting of the method, cross-validated. Click a cell to open it."
    )
    with controls.row():
        controls.draw(inputs, METHOD)
        with st.popover("Grid", icon=":material/grid_on:", help="The values to try."):
            own = grid.method_settings(inputs[METHOD]).values()
            controls.draw(inputs, GRID_DISTANCES, GRID_MEDOIDS, *own, GRID_SCALINGS)
        if inputs.uses(GRID_LEARNERS):
            with st.popover("Learners", icon=":material/model_training:", help="They and their parameters."):
                controls.draw(inputs, GRID_LEARNERS, *grid.all_learner_settings())
        controls.draw(inputs, BLEND)
        scoring.protocol_popover(inputs)
    search = tune.search(inputs)
    display.cautions(setup(inputs).cautions(inputs.bags))
    seconds = tune.seconds(search)
    trial = _TRIAL_SECONDS if seconds > _UNASKED_SECONDS else math.inf
    job = visitor().job("tune", inputs.identity, search.work, trial)
    remark = f"{grid.grid(inputs).size} cells, about {display.duration(seconds)} in all."
    progress.follow(job, lambda: _draw(inputs, job), remark)


def _draw(inputs: Inputs, job: Job) -> None:
    is_running = job.running  # before the results, which the job may yet add to
    result = tune.result(inputs, job.results)
    cells = result.grid

    def open_cell(points: list[dict[str, Any]]) -> None:
        for place in display.picked_numbers(points)[:1]:
            chosen = methods.opening(inputs[METHOD]) | cells.settings_at(place)
            # With this page's repeats, or the cell would open with another score.
            chosen |= {REPEATS.key: inputs.get(REPEATS), PANEL.key: None}
            settings.go_to("bartmip" if inputs[METHOD] == BARTMIP else "predict", **chosen)

    if result.nested:
        display.cautions(result.nested.cautions)
    elif not is_running:
        display.cautions([Caution("search stopped")])
    _tiles(result)
    if result.nested:
        scoring.say_if_at_chance(result.nested, inputs[METHOD])
    columns = (cells.columns.title, cells.column_names)
    spec = grid_figure(
        cells.scores(result.cells), cells.row_names, cells.row_groups, columns, result.best.metric
    )
    display.chart(spec, "Tuning grid", fill_below=330, on_pick=open_cell)
    display.cautions(result.cautions, "quiet")
    if is_running:
        return
    display.table(result.tables["Grid"], "grid", height=250)
    if result.nested:
        with st.expander("The best cell of each fold's own search"):
            display.table(result.tables["Chosen in each fold"], "chosen")
        take_home.offer("tune", inputs, result, [spec])


def _tiles(result: TuneResult) -> None:
    best, nested, metric = result.best, result.nested, result.best.metric
    value, remark = "…", "comes when the search has run in every fold"
    if nested:
        value, remark = format_score(nested.score, metric), f"the one to report; {nested.described_interval}"
    on_best = "picked on the bags it was scored on"
    if not best.complete:
        on_best = f"after {len(best.folds)} of {best.n_folds} folds"
    display.figures(
        [
            (f"Nested {metric}, {result.description}", value, remark),
            ("Best cell (optimistic)", format_score(best.score, metric), on_best),
            ("Baseline", format_score(best.baseline(), metric), "learning nothing"),
        ]
    )
