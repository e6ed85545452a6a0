"""A tuning grid as a heat map and as curves."""

import numpy as np

from milviz.bags import Array
from milviz.distances.table import DISTANCES, HAUSDORFF
from milviz.figures import style
from milviz.figures.scores import format_score, score_axis
from milviz.figures.style import Spec, points


def grid_figure(
    scores: Array, rows: list[str], variants: list[str], shares: list[float], metric: str
) -> Spec:
    """`scores` is rows × shares, NaN where still to come. Each click target carries its cell's number."""
    texts = [["" if np.isnan(score) else format_score(score, metric) for score in row] for row in scores]
    heat = dict(type="heatmap", z=scores, colorscale=style.PALE, showscale=False, xgap=2, ygap=2)
    if len(rows) <= 30:
        heat |= dict(text=texts, texttemplate="%{text}", textfont=dict(size=12, color=style.INK))
    cells = np.indices(scores.shape).reshape(2, -1).T[:, ::-1]
    # Several targets across each cell, since a click only reaches the nearest within a few pixels.
    across = np.linspace(-0.4, 0.4, 7)
    targets = np.concatenate([cells + np.array([shift, 0]) for shift in across])
    hovers = [
        f"{style.escape(rows[y])}, {shares[x]:.0%} medoids: {texts[y][x]}<br>click to open" for x, y in cells
    ]
    numbers = np.tile(np.arange(len(cells)), len(across))
    traces = [
        heat | dict(hoverinfo="skip"),
        style.click_targets(targets, hovers * len(across), customdata=numbers),
    ]
    y, x = np.unravel_index(np.nanargmax(scores.round(9)), scores.shape)
    outline = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * 0.48 + [x, y]
    traces.append(style.lines([outline], style.RED, 3, name="best cell", showlegend=True))
    for variant in dict.fromkeys(variants):
        place = [*HAUSDORFF, "all", *DISTANCES].index(variant)  # so that each keeps its colour
        best = np.fmax.reduce(scores[np.array(variants) == variant], axis=0)
        look = dict(
            mode="lines+markers", line=dict(color=style.colour_of(3 * place)), name=variant, showlegend=True
        )
        marker = dict(symbol=style.shape_of(place), size=9)
        traces.append(points(np.column_stack([shares, best]), marker=marker, **look, **style.on_panel(1)))
    title = "medoids, as a share of the training bags"
    names = [f"{share:.0%}" for share in shares]
    # Equal scores would otherwise get an axis that runs far past 100 %.
    within = dict(clipmin=float(np.nanmin(scores)) - 0.1, clipmax=1.005)
    fixed = dict(fixedrange=True)
    return style.figure(
        traces,
        **style.axes(
            0,
            style.named_axis(title, names, domain=[0, 0.58], range=[-0.5, len(shares) - 0.5], **fixed),
            style.named_axis("setting", rows, range=[len(rows) - 0.5, -0.5], **fixed),
        ),
        **style.axes(
            1,
            style.axis("medoids", domain=[0.69, 1], tickformat=".0%"),
            score_axis(metric)
            | dict(title=dict(text=f"best {metric} per variant", standoff=10), autorangeoptions=within),
        ),
    )
