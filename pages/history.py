"""The results of this visit."""

from typing import Any

import pandas as pd
import streamlit as st

from milviz.figures.report import html_report
from milviz.ui import controls, display, history, settings
from milviz.ui.visitor import visitor

display.header(
    "History",
    f"Your last {history.MOST_RUNS} results. They last as long as this tab, so download what you need.",
)
runs = visitor().runs[::-1]
if not runs:
    display.notice(
        "Nothing yet. Every result that you look at is listed here, to compare, restore and download."
    )
    st.page_link("pages/bartmip.py", label="Score a classifier", icon=":material/play_circle:")
else:
    rows = [
        (run.page, run.dataset, run.headline, " ".join(run.cautions), run.described_settings, run.fingerprint)
        for run in runs
    ]
    table = pd.DataFrame(rows, columns=["page", "dataset", "result", "cautions", "settings", "fingerprint"])
    display.notice("Tick runs to compare them; without a tick, the newest is shown.", "quiet")
    # Or a long result would push its cautions out of sight.
    widths = {name: st.column_config.TextColumn(width=380) for name in ("result", "cautions")}
    height = min(250, 38 + 34 * len(runs))
    event = st.dataframe(table, hide_index=True, on_select="rerun", height=height, column_config=widths)
    ticked = [runs[row] for row in event["selection"]["rows"]]
    with controls.row():
        display.download(
            "Report of " + ("these" if ticked else "all"),
            lambda: html_report(ticked or runs),
            "milviz-report.html",
        )
        display.download_table(table, "history", "This table")
    if len(ticked) > 1:
        compared = pd.DataFrame(
            {
                f"run {at + 1}": run.settings | {"result": " ".join([run.sentence, *run.cautions])}
                for at, run in enumerate(ticked)
            }
        )
        differing = compared[compared.nunique(axis=1, dropna=False) > 1]
        display.table(differing.rename_axis("what differs").reset_index(), "differences")
    shown = (ticked or runs[:1])[:2]
    for place, (column, run) in enumerate(zip(st.columns(len(shown)), shown, strict=True)):
        with column:
            display.notice(f"{run.page} on {run.dataset}: {run.sentence}")
            for caution in run.cautions:
                display.notice(caution, "warning")
            with controls.row():
                back: dict[str, Any] = dict(on_click=settings.go_to, args=(run.page.lower(), run.settings))
                st.button(
                    "Restore",
                    key=f"restore-{place}",
                    type="primary",
                    help="Open it with its settings.",
                    **back,
                )
                history.copy_as_python(run.script, f"script-{place}")
            display.chart(run.figures[0], f"Run {place + 1}", height=420)
