"""Score BARTMIP with a base learner, and look into its predictions."""

from typing import Any

import streamlit as st

import milviz
from milviz.analyses.scripts import source
from milviz.figures.scores import leaderboard_figure, result_figure
from milviz.predict.bartmip import DEFAULT_MEDOID_SHARE, MEDOID_SHARES
from milviz.predict.learners import learners_for
from milviz.runtime.cache import remember
from milviz.ui import controls, display, history, predictions, scoring, settings
from milviz.ui.view import current

view = current()
bags, regression = view.bags, view.bags.quantities
display.header(
    "BARTMIP", "Each bag becomes its distances to the medoids; an ordinary learner predicts from those."
)

learners = learners_for(regression)
titles = {name: learner.name(regression) for name, learner in learners.items()}
with controls.row():
    name = controls.choice("learner", "Base learner", titles, help="It sees only the distances.", width=185)
    chosen = {
        key: controls.choice(
            f"{name}.{key}", knob.title, knob.values, knob.default, help=knob.help, look="slider", width=125
        )
        for key, knob in learners[name].parameters.items()
    }
    medoids: int | float = controls.choice(
        "medoids",
        f"Medoids: k = {view.k}" if settings.get("use_k") == "1" else "Medoids",
        {share: f"{share:.0%}" for share in MEDOID_SHARES},
        DEFAULT_MEDOID_SHARE,
        help="As a share of the training bags. Too few starve the learner.",
        look="slider",
        width=140,
        disabled=settings.get("use_k") == "1",
    )
    with st.popover("More", icon=":material/tune:", help="Other ways to set the medoids."):
        if controls.switch(
            "use_k", "Use the sidebar's k as the number of medoids", help="In place of the share."
        ):
            medoids = view.k
        hint = "Three sets of medoids, one per variant, side by side."
        distance = (
            "all" if controls.switch("all_variants", "Use all three distances", help=hint) else view.distance
        )
    setup = scoring.protocol_controls(view, learners[name].effort)


def build(learner: str) -> Any:
    base = milviz.make_learner(learner, regression=regression, **(chosen if learner == name else {}))
    kind = milviz.BARTMIPRegressor if regression else milviz.BARTMIP
    return kind(base, medoids, distance=distance, scaling=view.scaling, random_state=view.seed)


def score(model: Any) -> milviz.Evaluation:
    key = ("evaluation", source(model), bags.fingerprint, setup.key)
    return remember(key, lambda: milviz.evaluate(model, bags, setup.protocol))


scoring.show_cautions(view, setup)
model = build(name)
result = score(model)
display.cautions(result.cautions)
description = setup.describe(bags, result)
scoring.score_tiles(result, description)

panels = {"scores": "Scores", "table": "Feature table", "errors": "Errors on the map", "learners": "Learners"}
panels |= {"why": "Why this prediction?", "new": "Predict new bags"}
panel = controls.choice(
    "show", "Look at", panels, help="Views of this result.", look="buttons", label_visibility="collapsed"
)
tables = {"Predictions": result.predictions()}
code = [*setup.code, f"model = {source(model)}", "result = milviz.evaluate(model, bags, protocol)"]
code += ["print(result)", "print(result.scores())"]
headline = f"{result.headline}, {titles[name]}, {description}"
if panel == "scores":
    figures = [display.chart(result_figure(result), "Scores", fill_below=370)]
elif panel == "table":
    figures = [predictions.feature_table(view, model)]
elif panel == "errors":
    figures = [predictions.error_map(view, setup, result)]
elif panel == "why":
    figures, tables["Medoids"], more = predictions.why(view, setup, model, result)
    code += more
elif panel == "learners":
    usual = [key for key in ("rbf-svm", "linear-svm", "knn", "logistic", "bayes") if key in titles]
    hint = "All on the same folds; the others with their default parameters."
    rivals = controls.several(
        "learners", "Side by side", titles, usual, help=hint, label_visibility="collapsed"
    )
    models = {titles[key]: build(key) for key in dict.fromkeys([name, *rivals])}
    results = {title: score(each) for title, each in models.items()}
    tables["Learners"] = board = milviz.leaderboard(results)
    verdict = milviz.verdict(results)
    display.notice(str(verdict))
    headline += f". {verdict}"
    figures = [
        display.chart(
            leaderboard_figure(board, result), "Learners side by side", height=130 + 42 * len(board)
        )
    ]
    display.table(board, "learners")
    code += [
        f"models = {source(models)}",
        "results = milviz.compare(models, bags, protocol)",
        "print(milviz.verdict(results), milviz.leaderboard(results).to_string(), sep='\\n')",
    ]
else:
    predictions.predict_new(view, model)

if panel != "new":
    history.take_home(view, "BARTMIP", headline, code, figures, tables, download="Predictions")
