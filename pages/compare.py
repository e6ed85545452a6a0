"""Several methods on identical folds."""

import streamlit as st

from milviz.analyses import compare
from milviz.analyses.compare import ALSO_ON, BOARD, CHOSEN_METHODS, PUBLISHED_TABLE, TUNED
from milviz.analyses.inputs import Inputs
from milviz.datasets.published import PUBLISHED_SOURCE
from milviz.figures.scores import leaderboard_figure
from milviz.ui.panels import scoring, take_home
from milviz.ui.server.jobs import Job
from milviz.ui.state import settings
from milviz.ui.state.visitor import visitor
from milviz.ui.widgets import controls, display, progress


def show(inputs: Inputs) -> None:
    display.header(
        "Compare", "All methods on the same folds. Is the best really better? Click one to open it."
    )
    with controls.row():
        with st.popover("Methods", icon=":material/checklist:", help="Which methods take part."):
            controls.draw(inputs, CHOSEN_METHODS)
        with st.popover(
            "Datasets", icon=":material/database:", help="Run the same comparison on others too."
        ):
            controls.draw(inputs, ALSO_ON)
        scoring.protocol_popover(inputs)
        controls.draw(inputs, TUNED, BOARD)
    contest = compare.contest(inputs)
    display.cautions(contest.cautions)
    job = visitor().job("compare", inputs.identity, contest.work)
    progress.follow(job, lambda: _draw(inputs, job))


def _draw(inputs: Inputs, job: Job) -> None:
    is_running, is_finished = job.running, job.finished  # before the results, which the job may yet add to
    result = compare.result(inputs, job.results)
    if not is_running:
        display.cautions(result.cautions)
    if result.best is None:
        return
    display.notice(result.headline if is_finished else f"So far: {result.headline}")
    board = result.tables["Leaderboard"]

    def open_row(rows: list[int]) -> None:
        for row in rows[:1]:
            page, chosen = compare.opening(inputs, board["method"][row])
            settings.go_to(page, **chosen)

    spec = leaderboard_figure(board, result.best, result.published, clickable=True)
    display.chart(
        spec, "Leaderboard", fill_below=290, on_pick=lambda points: open_row(display.picked_numbers(points))
    )
    if is_running:
        return
    for number, (name, table) in enumerate(result.tables.items(), 1):
        st.subheader(name, anchor=False)
        if name == PUBLISHED_TABLE:
            display.notice(PUBLISHED_SOURCE, "quiet")
        if table is board:
            display.table(table, f"comparison-{number}", on_pick=open_row)
        elif len(table):
            display.table(table, f"comparison-{number}", width="content")
    if is_finished:
        take_home.offer("compare", inputs, result, [spec])
