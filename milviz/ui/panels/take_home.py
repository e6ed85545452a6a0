"""Taking a result home: the history of runs, the script and the report."""

import streamlit as st

from milviz.analyses.common import DATA
from milviz.analyses.inputs import Inputs
from milviz.analyses.pages import PAGES
from milviz.analyses.result import Result
from milviz.analyses.scripts import script
from milviz.figures.report import Run, html_report
from milviz.figures.style import Spec
from milviz.ui.state.visitor import visitor
from milviz.ui.widgets import controls, display

MOST_RUNS = 40


def offer(page: str, inputs: Inputs, result: Result, figures: list[Spec], download: str = "") -> None:
    """Record the result in the history, and offer it as a script and a report.

    `download` names one of its tables that is not on the page, to offer as well.
    """
    dataset = inputs.dataset if inputs.uses(DATA) else None
    run = Run(
        page=PAGES[page].title,
        path=page,
        headline=result.headline,
        dataset=dataset.title if dataset else "toy points",
        fingerprint=dataset.bags.fingerprint if dataset else "",
        settings=inputs.used(),
        link=inputs.link(),
        identity=inputs.identity,
        script=script(*(dataset.code() if dataset else ()), *result.code),
        figures=figures,
        tables=result.tables,
        cautions=list(dict.fromkeys([*display.cautions_shown(), *result.cautions])),
    )
    guest = visitor()
    others = [past for past in guest.runs if (past.path, past.identity) != (page, run.identity)]
    guest.runs = [*others, run][-MOST_RUNS:]
    with controls.row():
        copy_as_python(run.script)
        if download:
            display.download_table(run.tables[download], download.lower().replace(" ", "-"), download)
        hint = "One HTML file with these findings, the settings, the data's fingerprint and the versions."
        display.download("Report", lambda: html_report([run]), "milviz-report.html", help=hint)


def copy_as_python(text: str, key: str = "script") -> None:
    with st.popover(
        "Copy as Python", key=key, icon=":material/code:", help="A script that gives the same numbers."
    ):
        st.caption(
            "Run it with a Python that has milviz. After `./run`, that is the clone's `.venv/bin/python`."
        )
        st.code(text, wrap_lines=True)
