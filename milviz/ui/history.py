"""Taking a result home: the history of runs, the script and the report."""

from typing import TYPE_CHECKING

import streamlit as st

from milviz.analyses.scripts import printing_cautions, script
from milviz.figures.report import Run, html_report
from milviz.figures.style import Spec
from milviz.ui import controls, display, settings
from milviz.ui.view import View
from milviz.ui.visitor import visitor

if TYPE_CHECKING:
    import pandas as pd

MOST_RUNS = 40


def take_home(
    view: View,
    page: str,
    headline: str,
    code: list[str],
    figures: list[Spec],
    tables: "dict[str, pd.DataFrame] | None" = None,
    *,
    cautions_code: str = "",
    download: str = "",
) -> None:
    """Record the result in the history, with the page's cautions, and offer it as a script and a report.

    `code` starts from `bags`, and either prints the cautions or leaves that to the expression
    `cautions_code`. `download` names a table that is not on the page, to offer as well.
    """
    dataset, guest = view.dataset, visitor()
    if cautions_code:
        code = [*code, printing_cautions(cautions_code)]
    text = script(*dataset.code, *code)
    run = Run(
        page,
        headline,
        dataset.title,
        view.bags.fingerprint,
        settings.used(),
        text,
        figures,
        tables or {},
        list(display.cautions_shown()),
    )
    others = [past for past in guest.runs if (past.script, past.fingerprint) != (text, run.fingerprint)]
    guest.runs = [*others[1 - MOST_RUNS :], run]
    with controls.row():
        copy_as_python(text)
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
