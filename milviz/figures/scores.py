"""Held-out predictions as pictures."""

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from milviz.bags import Array
from milviz.evaluation.results import Evaluation
from milviz.figures import style
from milviz.figures.style import GREY, Spec, axis, escape, lines, on_panel, points
from milviz.predict.metrics import format_score

_FEW_CLASSES, _MOST_WRITTEN_CLASSES = 5, 40

_TARGETS_PER_ROW = 25


def result_figure(result: Evaluation) -> Spec:
    """The panels that suit the task: confusion and curves, or predicted against true."""
    if result.task == "regression":
        return _regression(result)
    curves = [_roc] if len(np.unique(result.truth)) > 1 else []
    if curves and result.task == "binary" and result.metric == "balanced accuracy":
        curves.append(_precision_recall)
    traces, headings = [], []
    layout: Spec = {}
    for panel, draw in enumerate([_confusion, *curves]):
        title, drawn, x_axis, y_axis = draw(result)
        traces += [trace | on_panel(panel) for trace in drawn]
        domain = style.panel_domain(panel, 1 + len(curves), gap=0.09)
        layout |= style.axes(panel, x_axis | dict(domain=domain), y_axis)
        headings.append(style.heading(f"<b>{title}</b>", panel))
    return style.figure(traces, annotations=headings, **layout)


Panel = tuple[str, list[Spec], Spec, Spec]


def _confusion(result: Evaluation) -> Panel:
    counts = result.confusion()
    is_small = len(counts) <= _FEW_CLASSES
    written = counts[:_MOST_WRITTEN_CLASSES, :_MOST_WRITTEN_CLASSES]
    heat = dict(
        type="heatmap",
        z=counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        text=[[str(count) if count or is_small else "" for count in row] for row in written],
        texttemplate="%{text}",
        textfont=dict(size=20 if is_small else 9, color=style.INK),
        colorscale=style.PALE,
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        showscale=False,
        hovertemplate="%{z:.0%} of the true class<extra></extra>",
    )
    names = result.classes.tolist()
    y_axis = style.named_axis("true label", names, autorange="reversed")
    title = "Confusion matrix" if result.repeats == 1 else f"Confusion, summed over {result.repeats} repeats"
    return title, [heat], style.named_axis("predicted label", names), y_axis


def _class_curve(result: Evaluation, name: object, x: Array, y: Array) -> Spec:
    place = style.class_order(result.classes, result.positive).index(name)
    line = dict(color=style.colour_of(place), width=3 if result.task == "binary" else 1.5)
    if result.task != "binary":
        line["dash"] = style.DASHES[place % len(style.DASHES)]
    return points(np.column_stack([x, y]), f"label {escape(name)}", mode="lines", line=line)


def _share_axis(title: str) -> Spec:
    return axis(title, range=[-0.02, 1.02], tickformat=".0%")


def _roc(result: Evaluation) -> Panel:
    names = [result.positive] if result.task == "binary" else np.unique(result.truth).tolist()
    traces = [lines([np.array([[0, 0], [1, 1]])], GREY, 1, "dot")]
    for name in names:
        traces.append(
            _class_curve(result, name, *roc_curve(result.truth == name, result.score_for(name))[:2])
        )
    title = (
        f"ROC for label {escape(names[0])}" if result.task == "binary" else "ROC, each class against the rest"
    )
    return title, traces, _share_axis("false positive rate"), _share_axis("true positive rate")


def _precision_recall(result: Evaluation) -> Panel:
    real = result.truth == result.positive
    precision, recall, _ = precision_recall_curve(
        real, result.score_for(result.positive), drop_intermediate=True
    )
    chance = lines([np.array([[0, real.mean()], [1, real.mean()]])], GREY, 1, "dot")
    traces = [chance, _class_curve(result, result.positive, recall, precision)]
    return "Precision and recall", traces, _share_axis("recall"), _share_axis("precision")


def _regression(result: Evaluation) -> Spec:
    shown = style.thinned(len(result.truth))
    xy = np.column_stack([result.truth, result.predicted])[shown]
    hovers = [f"bag {escape(name)}" for name in result.ids[result.tested[shown]]]
    low, high = xy.min(), xy.max()
    diagonal = lines([np.array([[low, low], [high, high]])], GREY, 1, "dot", name="perfect", showlegend=True)
    return style.figure(
        [diagonal, points(xy, hovers, marker=dict(color=style.BLUE, size=style.marker_size(len(xy)) - 2))],
        style.thinning_note(len(shown), len(result.truth), "predictions"),
        xaxis=axis("true label"),
        yaxis=axis("predicted label, for held-out bags"),
    )


def score_axis(metric: str, **more: object) -> Spec:
    return axis(metric, tickformat=".2f" if metric == "R²" else ".0%", **more)


def leaderboard_figure(
    table: pd.DataFrame,
    result: Evaluation,
    published: dict[str, float] | None = None,
    *,
    clickable: bool = False,
) -> Spec:
    """Scores with their 95 % intervals, from `milviz.leaderboard`; `result` gives the metric and baseline.

    If it is `clickable`, the points along each interval carry their row's number.
    """
    rows, scores = np.arange(len(table)), table["score"].to_numpy()
    above, below = ((table[end] - table["score"]).abs().fillna(0).to_numpy() for end in ("high", "low"))
    ours = points(
        np.column_stack([scores, rows]),
        mode="markers+text",
        text=[format_score(score, result.metric) for score in scores],
        textposition="top center",
        cliponaxis=False,
        marker=dict(color=style.BLUE, size=11),
        error_x=dict(array=above, arrayminus=below, color=style.BLUE, thickness=2),
        name="measured here, with 95 % interval",
        showlegend=True,
    )
    floor = np.array([[result.baseline(), -0.7], [result.baseline(), len(table) - 0.5]])
    traces = [lines([floor], GREY, 1.5, "dot", name="baseline", showlegend=True), ours]
    if clickable:
        along = np.linspace(scores - below, scores + above, _TARGETS_PER_ROW).T.ravel()
        numbers = rows.repeat(_TARGETS_PER_ROW)
        hovers = [f"{escape(name)}: click to open" for name in table["method"].repeat(_TARGETS_PER_ROW)]
        traces.append(style.click_targets(np.column_stack([along, numbers]), hovers, customdata=numbers))
        ours |= dict(hoverinfo="skip")
    published = published or {}
    if known := [(published[name], row) for row, name in enumerate(table["method"]) if name in published]:
        marker = dict(color=style.ORANGE, symbol="star", size=13)
        hovers = [f"published: {score:.1%}" for score, _ in known]
        traces.append(points(np.array(known), hovers, marker=marker, name="published", showlegend=True))
    names = [
        name if folds == result.n_folds else f"{name} ({folds} of {result.n_folds} folds)"
        for name, folds in zip(table["method"], table["folds"], strict=True)
    ]
    y_axis = style.named_axis("method", names, range=[len(table) - 0.5, -0.7])
    return style.figure(traces, xaxis=score_axis(result.metric, showgrid=True), yaxis=y_axis)


def members_figure(members: pd.DataFrame, result: Evaluation) -> Spec:
    """AutoMIL's members: each one's inner score beside the baseline of `result`, and its weight."""
    rows, scores = np.arange(len(members)), members["inner score"].to_numpy(float)
    names = [
        f"{row['member']} (left out)" if np.isnan(row["inner score"]) else row["member"]
        for row in members.to_dict("records")
    ]
    floor = np.array([[result.baseline(), -0.7], [result.baseline(), len(members) - 0.5]])
    traces = [lines([floor], GREY, 1.5, "dot", name="baseline", showlegend=True)]
    for place, family in enumerate(members["family"].unique()):
        own = ((members["family"] == family) & ~np.isnan(scores)).to_numpy()
        look = dict(color=style.colour_of(place), symbol=style.shape_of(place), size=13)
        texts = [format_score(score, result.metric) for score in scores[own]]
        labelled = dict(mode="markers+text", text=texts, textposition="top center", cliponaxis=False)
        traces.append(
            points(
                np.column_stack([scores, rows])[own], marker=look, name=family, showlegend=True, **labelled
            )
        )
        weights = members["weight"].to_numpy(float)[own]
        bars = dict(type="bar", orientation="h", x=weights, y=rows[own], width=0.5, showlegend=False)
        traces.append(bars | dict(marker=dict(color=look["color"]), hoverinfo="x", xaxis="x2", yaxis="y"))
    return style.figure(
        traces,
        xaxis=score_axis(result.metric, showgrid=True, domain=[0, 0.7])
        | dict(title=dict(text=f"inner {result.metric}")),
        xaxis2=axis("weight", domain=[0.76, 1], anchor="y", rangemode="tozero"),
        yaxis=style.named_axis("member", names, range=[len(members) - 0.5, -0.7]),
    )


def medoid_effects_figure(medoids: pd.DataFrame, most: int = 10) -> Spec:
    """The medoids that mattered most to one prediction."""
    top = medoids.head(most)
    names = [
        f"{'near' if row['distance'] < row['mean distance'] else 'far from'} "
        f"bag {row['medoid']} (label {row['label']})"
        for row in top.to_dict("records")
    ]
    return effects_figure("medoid", names, top["effect"])


def effects_figure(what: str, names: list[str], effects: pd.Series, on: str = "score") -> Spec:
    colours = [style.RED if effect > 0 else style.BLUE for effect in effects]
    bars = dict(type="bar", orientation="h", x=effects.to_numpy(), y=np.arange(len(names)))
    return style.figure(
        [bars | dict(marker=dict(color=colours), hovertemplate="%{x:.3g}<extra></extra>")],
        xaxis=axis(f"effect on the {on}", zeroline=True),
        yaxis=style.named_axis(what, names, autorange="reversed"),
    )
