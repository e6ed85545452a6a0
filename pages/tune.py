"""Search a grid of BARTMIP's settings, and score the search honestly."""

from collections.abc import Iterator, Mapping
from typing import Any

import streamlit as st

import milviz
from milviz.analyses.scripts import Code, call, source
from milviz.cautions import Caution
from milviz.evaluation.results import format_score
from milviz.evaluation.tuning import INNER_FOLDS, PRESET_BLEND, estimate_seconds
from milviz.evaluation.validation import evaluations
from milviz.figures.tuning import grid_figure
from milviz.runtime.cache import remember
from milviz.runtime.progress import stage
from milviz.ui import controls, display, history, scoring, settings
from milviz.ui.grid import grid_controls
from milviz.ui.view import current

# A longer run shows its first results, then waits to be continued.
UNASKED_SECONDS, TRIAL_SECONDS = 90, 4

view = current()
bags = view.bags
display.header("Tune", "Every cell is one setting of BARTMIP, cross-validated. Click a cell to open it.")

with controls.row():
    grid = grid_controls(view)
    blends = {0.0: "the best cell", PRESET_BLEND: "the best fifth"}
    hint = "What the search predicts with. Averaging its best cells is steadier than trusting one."
    blend = controls.choice("blend", "Keep", blends, PRESET_BLEND, help=hint, width=150)
    # One nested run already fits every cell sixty times.
    setup = scoring.protocol_controls(view, effort=None)
scoring.show_cautions(view, setup)

base = (milviz.BARTMIPRegressor if bags.quantities else milviz.BARTMIP)(random_state=view.seed)
inner = setup.inner(INNER_FOLDS, view.seed)
tuned = milviz.TunedBARTMIP(base, grid.values, blend=blend, cv=inner, random_state=view.seed)
key = (source(tuned), bags.fingerprint, setup.key)
cells = remember(("cells", key[0]), lambda: milviz.grid_cells(base, grid.values))
seconds = remember(("estimate", key), lambda: estimate_seconds(cells, bags, setup.protocol, nested=True))


def work(done: Mapping[Any, Any]) -> Iterator[tuple[Any, milviz.Evaluation]]:
    share = 1 / INNER_FOLDS
    with stage("Scoring the cells", 0, share):
        yield from evaluations(cells, bags, setup.protocol, scored=False, done=done)
    with stage("Searching again inside each fold, for the nested score", share, 1 - share):
        yield from evaluations({"nested": tuned}, bags, setup.protocol, done=done)


job = scoring.job_for("Tune", key, work, TRIAL_SECONDS if seconds > UNASKED_SECONDS else float("inf"))


def open_cell(points: list[dict[str, Any]]) -> None:
    for place in display.picked_numbers(points)[:1]:
        # With this page's repeats, or the cell would open with another score.
        settings.go_to("bartmip", repeats=getattr(setup.protocol, "repeats", None), **grid.settings_at(place))


def draw() -> None:
    running = job.running  # before the results, which the job may yet add to
    results = dict(job.results)
    nested = results.pop("nested", None)
    table = grid.table(results)
    best = results[
        min(results, key=lambda cell: (-len(results[cell].folds), -round(results[cell].score, 9), cell))
    ]
    metric, done = best.metric, nested is not None and nested.complete
    value, remark = "…", "comes when the search has run in every fold"
    if nested and done:
        value, remark = format_score(nested.score, metric), f"the one to report; {nested.described_interval}"
        display.cautions(nested.cautions)
    elif not running:
        display.cautions([Caution("search stopped")])
    partial = f"after {len(best.folds)} of {best.n_folds} folds" * (not best.complete)
    display.figures(
        [
            (f"Nested {metric}, {setup.describe(bags, best)}", value, remark),
            (
                "Best cell (optimistic)",
                format_score(best.score, metric),
                partial or "picked on the bags it was scored on",
            ),
            ("Baseline", format_score(best.baseline(), metric), "learning nothing"),
        ]
    )
    spec = grid_figure(grid.scores(results), grid.row_names, grid.row_variants, grid.shares, metric)
    display.chart(spec, "Tuning grid", fill_below=330, on_pick=open_cell)
    display.cautions([Caution("optimistic", cells=len(cells))], "quiet")
    if running:
        return
    display.table(table, "grid", height=250)
    if nested and done:
        tables = {
            "Grid": table,
            "Chosen in each fold": grid.chosen(nested),
            "Predictions": nested.predictions(),
        }
        with st.expander("The best cell of each fold's own search"):
            display.table(tables["Chosen in each fold"], "chosen")
        code = [
            *setup.code,
            f"base = {source(base)}",
            f"grid = {source(grid.values)}",
            "tuned = "
            + call(
                "milviz.TunedBARTMIP",
                Code("base"),
                Code("grid"),
                blend=blend,
                cv=inner,
                random_state=view.seed,
            ),
            "print('nested', milviz.evaluate(tuned, bags, protocol))",
            "cells = milviz.compare(milviz.grid_cells(base, grid), bags, protocol)",
            "print('best cell', max(cell.score for cell in cells.values()))",
        ]
        headline = f"nested {nested.headline}, best cell {format_score(best.score, metric)}"
        history.take_home(
            view,
            "Tune",
            headline,
            code,
            [spec],
            tables,
            cautions_code="[milviz.Caution('optimistic', cells=len(cells))]",
        )


scoring.follow(job, draw, f"{len(cells)} cells, about {display.duration(seconds)} in all.")
