"""Several methods on identical folds."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import milviz
from milviz.errors import InputError
from milviz.evaluate.results import always_wrong
from milviz.evaluate.validation import evaluations, plan
from milviz.figures.scores import format_score, leaderboard_figure
from milviz.predict.methods import METHODS, PUBLISHED, PUBLISHED_SOURCE
from milviz.runtime.cache import remember
from milviz.runtime.progress import stage
from milviz.scripts import source
from milviz.ui import controls, datasets, display, gates, history, scoring
from milviz.ui.datasets import Dataset
from milviz.ui.view import current

view = current()
display.header("Compare", "Each method with its defaults, on the same folds. Is the best one really better?")

with controls.row():
    titles = {
        key: method.title
        for key, method in METHODS.items()
        if view.bags.task in (*method.tasks, "unlabelled")
    }
    hint = controls.explained({METHODS[key].title: METHODS[key].summary for key in titles})
    with st.popover("Methods", icon=":material/checklist:", help="Which methods take part."):
        names = controls.several("methods", "Methods", titles, titles, help=hint)
    with st.popover(
        "Datasets", icon=":material/database:", help="Run the same comparison on other datasets too."
    ):
        others = datasets.several("with", "Also on", view.dataset.key, help="Each gets its own leaderboard.")
    setup = scoring.protocol_controls(view)
    chosen = [view.dataset, *others]
    shown = 0
    if others:
        options = {place: dataset.title for place, dataset in enumerate(chosen)}
        shown = controls.choice(
            "board", "Leaderboard of", options, help="All are in the table below.", width=220
        )
if not names:
    raise InputError("Choose at least one method.")
for dataset in chosen:
    gates.require_few_enough(dataset.bags)
    plan(dataset.bags, setup.protocol)
scoring.show_cautions(setup)


def models_for(dataset: Dataset) -> dict[str, Any]:
    suitable = [METHODS[name] for name in names if dataset.bags.task in METHODS[name].tasks]
    return {
        method.title: method.make(view.scaling, view.seed, dataset.bags.quantities) for method in suitable
    }


def work(done: Mapping[Any, Any]) -> Iterator[tuple[Any, milviz.Evaluation | str]]:
    """Method by method, so that one which refuses a dataset does not end the others."""
    entries = [
        (place, *entry) for place, dataset in enumerate(chosen) for entry in models_for(dataset).items()
    ]
    for at, (place, title, model) in enumerate(entries):
        if isinstance(done.get((place, title)), str):
            continue
        with stage(f"Scoring {title}", at / len(entries), 1 / len(entries)):
            try:
                yield from evaluations({(place, title): model}, chosen[place].bags, setup.protocol, done=done)
            except InputError as error:
                yield (place, title), f"{title} is left out: {error}"


key = (
    tuple(names),
    view.scaling,
    view.seed,
    tuple(dataset.bags.fingerprint for dataset in chosen),
    setup.key,
)
job = scoring.job_for("Compare", key, work)


def draw() -> None:
    by_dataset: list[dict[str, Any]] = [{} for _ in chosen]
    for (place, title), result in job.results.items():
        if isinstance(result, str):
            display.notice(result, "warning")
        else:
            by_dataset[place][title] = result
    dataset, results = chosen[shown], by_dataset[shown]
    if not results:
        return
    board = milviz.leaderboard(results)
    best = results[board["method"][0]]
    sample = remember(("sample", dataset.bags.fingerprint), lambda: milviz.recognise_sample(dataset.bags))
    published = {
        name: row[sample] / 100
        for name, row in PUBLISHED.items()
        if sample in row and best.metric == "accuracy"
    }
    spec = display.chart(leaderboard_figure(board, best, published), "Leaderboard", fill_below=290)
    headline = f"{board['method'][0]} leads with {best.metric} {format_score(best.score, best.metric)}"
    if best.complete:
        tested = board.dropna(subset="p against best")
        behind = tested["method"][tested["p against best"] * len(tested) < 0.05]
        verdict = (
            f"Behind by more than noise: {', '.join(behind)}."
            if len(behind)
            else "No gap to it is more than noise."
        )
        method = "t-tests, corrected for overlapping folds and for the number of methods"
        display.notice(
            f"{headline} ({setup.describe(dataset.bags, best)}). "
            + f"{verdict} ({method})" * bool(len(tested))
        )
    if job.running:
        return
    tables = {"Leaderboard": board}
    if others:
        rows = {
            each.title: {name: r.score for name, r in done.items() if r.complete}
            for each, done in zip(chosen, by_dataset, strict=True)
        }
        tables["Headline score on each dataset"] = (
            pd.DataFrame(rows).rename_axis("method").reset_index(allow_duplicates=True)
        )
    if published:
        tables["Published accuracy, not measured here"] = pd.DataFrame(
            published.items(), columns=["method", "published"]
        )
    if best.task != "regression":
        wrong = np.flatnonzero(always_wrong(results))
        tables[f"Bags that every method gets wrong ({len(wrong)})"] = pd.DataFrame(
            {"bag": best.ids[wrong], "label": best.labels[wrong]}
        )
    for place, (name, table) in enumerate(tables.items()):
        st.subheader(name, anchor=False)
        if name.startswith("Published"):
            display.notice(PUBLISHED_SOURCE, "quiet")
        if len(table):
            display.table(table, f"comparison-{place + 1}", width="stretch" if place == 0 else "content")
    if job.finished:
        code = list(setup.code)
        for each, done in zip(chosen, by_dataset, strict=True):
            models = {title: model for title, model in models_for(each).items() if title in done}
            code += [*(each.code if each is not view.dataset else ()), f"models = {source(models)}"]
            code.append("print(milviz.leaderboard(milviz.compare(models, bags, protocol)).to_string())")
        history.take_home(
            view,
            "Compare",
            headline + f" on {dataset.title}" * bool(others),
            code,
            [spec],
            tables,
            setup.cautions,
        )


scoring.follow(job, draw)
