"""Several methods on identical folds."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import milviz
from milviz.analyses.scripts import printing_cautions, source
from milviz.cautions import Caution, about
from milviz.datasets.published import PUBLISHED, PUBLISHED_SOURCE
from milviz.errors import InputError
from milviz.evaluation.ranking import always_wrong
from milviz.evaluation.validation import evaluations, plan, setup_cautions
from milviz.figures.scores import leaderboard_figure
from milviz.predict.methods import METHODS
from milviz.runtime.cache import remember
from milviz.runtime.progress import stage
from milviz.ui import controls, datasets, display, gates, history, scoring
from milviz.ui.datasets import Dataset
from milviz.ui.view import current

# These methods run in the background, so they may take some times longer than the BARTMIP page.
EFFORT = 3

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
    chosen = [view.dataset, *map(gates.summarised, others)]
    setup = scoring.protocol_controls(view, EFFORT, [dataset.bags for dataset in chosen[1:]])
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
scoring.show_cautions(view, setup)
refused = {}
for place, dataset in enumerate(chosen[1:], 1):
    try:
        plan(dataset.bags, setup.protocol)
        display.cautions(about(dataset.title, setup_cautions(dataset.bags, setup.protocol)))
    except InputError as error:
        refused[place] = Caution("left out", name=dataset.title, reason=str(error))
display.cautions(refused.values())


def models_for(dataset: Dataset) -> dict[str, Any]:
    suitable = [METHODS[name] for name in names if dataset.bags.task in METHODS[name].tasks]
    return {
        method.title: method.make(view.scaling, view.seed, dataset.bags.quantities) for method in suitable
    }


def work(done: Mapping[Any, Any]) -> Iterator[tuple[Any, milviz.Evaluation | Caution]]:
    """Method by method, so that one which refuses a dataset does not end the others."""
    entries = [
        (place, *entry)
        for place, dataset in enumerate(chosen)
        if place not in refused
        for entry in models_for(dataset).items()
    ]
    for at, (place, title, model) in enumerate(entries):
        if isinstance(done.get((place, title)), Caution):
            continue
        with stage(f"Scoring {title}", at / len(entries), 1 / len(entries)):
            try:
                yield from evaluations({(place, title): model}, chosen[place].bags, setup.protocol, done=done)
            except InputError as error:
                yield (place, title), Caution("left out", name=title, reason=str(error))


key = (
    tuple(names),
    view.scaling,
    view.seed,
    tuple(dataset.bags.fingerprint for dataset in chosen),
    setup.key,
)
job = scoring.job_for("Compare", key, work)


def cautions_on(place: int, results: dict[str, milviz.Evaluation]) -> list[Caution]:
    """One dataset's cautions, named after it unless it is the sidebar's."""
    outcomes = {title: outcome for (at, title), outcome in job.results.items() if at == place}
    found = [outcome for outcome in outcomes.values() if isinstance(outcome, Caution)]
    if results:
        found += milviz.verdict(results).cautions
    if place not in refused and (
        waiting := [each for each in models_for(chosen[place]) if each not in outcomes]
    ):
        found.append(Caution("not started", methods="; ".join(waiting)))
    return about(chosen[place].title, found) if place else found


def draw() -> None:
    running, finished = job.running, job.finished  # before the results, which the job may yet add to
    by_dataset: list[dict[str, Any]] = [{} for _ in chosen]
    for (place, title), result in job.results.items():
        if not isinstance(result, Caution):
            by_dataset[place][title] = result
    if not running:
        for place, done in enumerate(by_dataset):
            display.cautions(cautions_on(place, done))
    dataset, results = chosen[shown], by_dataset[shown]
    if not results:
        return
    board = milviz.leaderboard(results)
    best = results[board["method"][0]]
    sample = remember(("sample", dataset.bags.fingerprint), lambda: milviz.recognise_sample(dataset.bags))
    published = {
        name: row[sample] / 100
        for name, row in PUBLISHED.items()
        if sample in row and best.metric == "accuracy" and isinstance(setup.protocol, milviz.Protocol)
    }
    scope = f"{dataset.title}, " if others else ""
    headline = f"{milviz.verdict(results)} ({scope}{setup.describe(dataset.bags, best)})"
    display.notice(headline if finished else f"So far: {headline}")
    spec = display.chart(leaderboard_figure(board, best, published), "Leaderboard", fill_below=290)
    if running:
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
    if best.task != "regression" and finished:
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
    if finished:
        code = list(setup.code)
        for each, done in zip(chosen, by_dataset, strict=True):
            if done:
                models = {title: model for title, model in models_for(each).items() if title in done}
                code += [*(each.code if each is not view.dataset else ()), f"models = {source(models)}"]
                code += [
                    "results = milviz.compare(models, bags, protocol)",
                    "print(milviz.verdict(results), milviz.leaderboard(results).to_string(), sep='\\n')",
                    printing_cautions("milviz.verdict(results).cautions"),
                ]
        history.take_home(view, "Compare", headline, code, [spec], tables)


scoring.follow(job, draw)
