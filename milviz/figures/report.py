"""Findings as one self-contained HTML page."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from html import escape
from importlib.metadata import version
from typing import Any

import pandas as pd
import plotly.io
from plotly.offline import get_plotlyjs

from milviz.cautions import COLUMN, Caution
from milviz.figures.style import Spec
from milviz.version import __version__

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "umap-learn", "autograd", "plotly", "streamlit")
_MOST_UNFOLDED_ROWS = 25
_STYLE = (
    "body{font-family:system-ui,sans-serif;max-width:70rem;margin:2rem auto;padding:0 1rem;color:#14171f}"
    "table{border-collapse:collapse}td,th{padding:.2rem .7rem;border-bottom:1px solid #ddd;text-align:right}"
    "pre{background:#f3f5f9;padding:1rem;overflow:auto}details{margin:.5rem 0;overflow:auto}"
    ".caution{border-left:4px solid #e69f00;background:#e69f0024;padding:.5rem .8rem}"
)


@dataclass(frozen=True)
class Run:
    """One result, with all that it takes to show it again or repeat it.

    Attributes:
        page, path: the page's title, and its name in a link.
        settings: all that the page used. `link` has those that are not at their defaults.
        identity: equal for two views of one result.
    """

    page: str
    path: str
    headline: str
    dataset: str
    fingerprint: str
    settings: dict[str, str]
    link: dict[str, str]
    identity: Hashable
    script: str
    figures: list[Spec] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    cautions: list[Caution] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        return f"{self.headline.removesuffix('.')}."

    @property
    def described_settings(self) -> str:
        return ", ".join(f"{key} = {value}" for key, value in self.settings.items() if key != "data")


def html_report(runs: Sequence[Run]) -> str:
    return (
        f"<!doctype html><html lang='en'><meta charset='utf-8'><title>milviz report</title>"
        f"<style>{_STYLE}</style><script>{get_plotlyjs()}</script><h1>milviz report</h1>"
        f"{''.join(map(_section, runs))}<p>Versions: {_versions()}</p></html>"
    )


def _versions() -> str:
    return ", ".join([f"milviz {__version__}", *(f"{name} {version(name)}" for name in _LIBRARIES)])


def _table(table: pd.DataFrame) -> str:
    shown = table.drop(columns=COLUMN, errors="ignore")  # they are at the top of the section
    return str(shown.to_html(index=False, border=0, na_rep="–", float_format="{:.4g}".format))


def _section(run: Run) -> str:
    parts = [f"<h2>{escape(run.page)} on {escape(run.dataset)}</h2><p><b>{escape(run.headline)}</b></p>"]
    parts += [f"<p class='caution'>{escape(caution)}</p>" for caution in run.cautions]
    facts = [f"Settings: {run.described_settings}"]
    if run.fingerprint:
        facts.append(f"Data fingerprint: {run.fingerprint}")
    parts += [f"<p>{escape(fact)}</p>" for fact in facts]
    options: dict[str, Any] = dict(
        include_plotlyjs=False, full_html=False, validate=False, auto_play=False, default_height=520
    )
    parts += [plotly.io.to_html(spec, config=dict(displaylogo=False), **options) for spec in run.figures]
    for name, table in run.tables.items():
        opening = "<details open>" if len(table) <= _MOST_UNFOLDED_ROWS else "<details>"
        parts.append(f"{opening}<summary>{escape(name)}</summary>{_table(table)}</details>")
    return "".join([*parts, f"<pre>{escape(run.script)}</pre>"])
