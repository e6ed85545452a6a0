"""A tuning grid as a heat map and as curves."""

import numpy as np

from milviz.bags import Array
from milviz.figures import style
from milviz.figures.scores import score_axis
from milviz.figures.style import Spec, points
from milviz.predict.metrics import format_score

_MOST_NUMBERED_ROWS = 30


def grid_figure(
    scores: Array, rows: list[str], groups: list[str], columns: tuple[str, list[str]], metric: str
) -> Spec:
    """`scores` is rows × columns, NaN where still to come. Each click target carries its cell's number.

    `columns` is their title and their names. Given several, a curve shows the best of each group of rows.
    """
    title, names = columns
    traces = _cells(scores, rows, names, metric)
    has_curves = len(names) > 1
    across = dict(domain=[0, 0.58], range=[-0.5, len(names) - 0.5], fixedrange=True)
    layout = style.axes(
        0,
        style.named_axis(title, names, **across),
        style.named_axis("setting", rows, range=[len(rows) - 0.5, -0.5], fixedrange=True),
    )
    if has_curves:
        traces += _curves(scores, groups)
        # Equal scores would otherwise get an axis that runs far past 100 %.
        within = dict(clipmin=float(np.nanmin(scores)) - 0.1, clipmax=1.005)
        heading = dict(title=dict(text=f"best {metric}", standoff=10), autorangeoptions=within)
        layout |= style.axes(
            1, style.named_axis(title, names, domain=[0.69, 1]), score_axis(metric) | heading
        )
    return style.figure(traces, **layout)


def _cells(scores: Array, rows: list[str], columns: list[str], metric: str) -> list[Spec]:
    texts = [["" if np.isnan(score) else format_score(score, metric) for score in row] for row in scores]
    heat = dict(type="heatmap", z=scores, colorscale=style.PALE, showscale=False, xgap=2, ygap=2)
    if len(rows) <= _MOST_NUMBERED_ROWS:
        heat |= dict(text=texts, texttemplate="%{text}", textfont=dict(size=12, color=style.INK))
    cells = np.indices(scores.shape).reshape(2, -1).T[:, ::-1]
    # Several targets across each cell, since a click only reaches the nearest within a few pixels.
    shifts = np.linspace(-0.45, 0.45, max(7, 21 // len(columns)))
    targets = np.concatenate([cells + np.array([shift, 0]) for shift in shifts])
    hovers = [f"{style.escape(rows[y])}; {columns[x]}: {texts[y][x]}<br>click to open" for x, y in cells]
    numbers = np.tile(np.arange(len(cells)), len(shifts))
    y, x = np.unravel_index(np.nanargmax(scores.round(9)), scores.shape)
    outline = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * 0.48 + [x, y]
    return [
        heat | dict(hoverinfo="skip"),
        style.click_targets(targets, hovers * len(shifts), customdata=numbers),
        style.lines([outline], style.RED, 3, name="best cell", showlegend=True),
    ]


def _curves(scores: Array, groups: list[str]) -> list[Spec]:
    traces = []
    for place, group in enumerate(dict.fromkeys(groups)):
        best = np.fmax.reduce(scores[np.array(groups) == group], axis=0)
        look = dict(mode="lines+markers", line=dict(color=style.colour_of(3 * place)), name=group)
        marker = dict(symbol=style.shape_of(place), size=9)
        xy = np.column_stack([np.arange(len(best)), best])
        traces.append(points(xy, marker=marker, showlegend=True, **look, **style.on_panel(1)))
    return traces
