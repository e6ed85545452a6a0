"""The results of this visit."""

import pandas as pd
import streamlit as st

from milviz.analyses.inputs import Inputs
from milviz.figures.report import Run, html_report
from milviz.ui.panels.take_home import MOST_RUNS, copy_as_python
from milviz.ui.state import settings
from milviz.ui.state.visitor import visitor
from milviz.ui.widgets import controls, display


def show(inputs: Inputs) -> None:
    line = f"Your last {MOST_RUNS} results. They last as long as this tab, so download what you need."
    display.header("History", line)
    runs = visitor().runs[::-1]
    if not runs:
        display.notice(
            "Nothing yet. Every result that you look at is listed here, to compare, restore and download."
        )
        display.page_link("bartmip", "Score a classifier", "play_circle")
        return
    ticked = _list(runs)
    if len(ticked) > 1:
        display.table(_differences(ticked), "differences")
    shown = (ticked or runs[:1])[:2]
    for place, (column, run) in enumerate(zip(st.columns(len(shown)), shown, strict=True)):
        with column:
            _run(run, place)


def _list(runs: list[Run]) -> list[Run]:
    """Returns the runs that are ticked."""
    rows = [
        (run.page, run.dataset, run.headline, " ".join(run.cautions), run.described_settings, run.fingerprint)
        for run in runs
    ]
    table = pd.DataFrame(rows, columns=["page", "dataset", "result", "cautions", "settings", "fingerprint"])
    if not table["cautions"].any():
        table = table.drop(columns="cautions")
    display.notice("Tick runs to compare them; without a tick, the newest is shown.", "quiet")
    # Or a long result would push its cautions out of sight.
    widths = {name: st.column_config.TextColumn(width=380) for name in ("result", "cautions")}
    height = min(250, 38 + 34 * len(runs))
    event = st.dataframe(table, hide_index=True, on_select="rerun", height=height, column_config=widths)
    ticked = [runs[row] for row in event["selection"]["rows"]]
    with controls.row():
        label = "Report of these" if ticked else "Report of all"
        display.download(label, lambda: html_report(ticked or runs), "milviz-report.html")
        display.download_table(table, "history", "This table")
    return ticked


def _differences(runs: list[Run]) -> pd.DataFrame:
    columns = {
        f"run {number}": run.settings | {"result": " ".join([run.sentence, *run.cautions])}
        for number, run in enumerate(runs, 1)
    }
    compared = pd.DataFrame(columns)
    return compared[compared.nunique(axis=1, dropna=False) > 1].rename_axis("what differs").reset_index()


def _run(run: Run, place: int) -> None:
    display.notice(f"{run.page} on {run.dataset}: {run.sentence}")
    for caution in run.cautions:
        display.notice(caution, "warning")
    with controls.row():
        st.button(
            "Restore",
            key=f"restore-{place}",
            type="primary",
            help="Open it with its settings.",
            on_click=settings.open_link,
            args=(run.path, run.link),
        )
        copy_as_python(run.script, f"script-{place}")
    display.chart(run.figures[0], f"Run {place + 1}", height=420)
