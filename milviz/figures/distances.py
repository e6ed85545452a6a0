"""How a distance between two bags comes about, and the matrix of all of them."""

import numpy as np

from milviz.bags import Array, Bags
from milviz.distances.links import Working
from milviz.figures import style
from milviz.figures.style import GREY, Spec, axis, escape, faded, lines, points

MATRIX_SIDE = 110
_MAX_LINKS = 300
_MOST_NUMBERED = 8
_WIDTHS, _MOST_WIDE = 6, 40
_GRID_SIDE = 70


def pair_figure(
    xy: tuple[Array, Array],
    names: tuple[str, str],
    working: Working,
    axis_names: tuple[str, str],
    *,
    exact: bool,
    canvas: Array | None = None,
    lifted: Array | None = None,
) -> Spec:
    """Two bags and their links. With a `canvas` (two corners), the empty space in it takes clicks."""
    traces, notes = _link_traces(xy, working, exact)
    if canvas is not None:
        grid = np.meshgrid(*(np.linspace(low, high, _GRID_SIDE).round(2) for low, high in canvas.T))
        traces.append(style.click_targets(np.column_stack([side.ravel() for side in grid])))
    for side, (letter, colour, symbol) in enumerate(
        (("A", style.GREEN, "triangle-up"), ("B", style.PINK, "square"))
    ):
        shown = style.thinned(len(xy[side]), style.MAX_POINTS // 2)
        marker = dict(color=colour, symbol=symbol, size=style.marker_size(len(shown)) + 2)
        hovers = [f"instance {at + 1} of {letter}" for at in shown]
        legend = dict(name=f"{letter}: bag {escape(names[side])}", showlegend=True)
        traces.append(points(xy[side][shown], hovers, marker=marker, **legend))
    if lifted is not None:
        traces.append(points(lifted[None], marker=dict(symbol="circle-open", size=26, color=style.RED)))
    layout = style.plane(axis_names, np.vstack([*xy, *([] if canvas is None else [canvas])]))
    for side_axis in layout.values():
        side_axis.update(showticklabels=exact, showgrid=exact)
    return style.figure(
        traces, "; ".join(filter(None, notes)), margin=style.fixed_margins(52, bottom=46), **layout
    )


def _link_traces(xy: tuple[Array, Array], working: Working, exact: bool) -> tuple[list[Spec], list[str]]:
    """The links, those that count in red, and notes on how they are drawn."""
    links, counted = working.links, working.counted
    if links is None:
        return [], ["" if exact else "Projected to 2-D"]
    segments = np.stack([xy[0][links.in_a], xy[1][links.in_b]], axis=1)
    drawn = style.thinned(len(segments), _MAX_LINKS)
    legend: Spec = dict(name=working.caption, showlegend=True)
    if working.weights is not None:
        traces = _weighted_lines(segments[counted], working.weights, working.caption)
    elif len(counted) == len(segments):
        traces = [lines(segments[drawn], style.RED, 1.3, **legend)]
    else:
        traces = [lines(segments[drawn], faded(GREY, 0.5), 1, "dot")]
        traces.append(lines(segments[counted[:_MAX_LINKS]], style.RED, 4, **legend))
    if len(counted) <= _MOST_NUMBERED:
        lengths = dict(mode="text", text=[f"{length:.3g}" for length in links.lengths[counted]])
        traces.append(points(segments[counted].mean(axis=1), textposition="top center", **lengths))
    projected = "" if exact else "Projected to 2-D: the links are right, but their lengths are not to scale"
    return traces, [projected, style.thinning_note(len(drawn), len(segments), "links")]


def _weighted_lines(segments: Array, weights: Array, caption: str) -> list[Spec]:
    """A line is as wide as its weight. A trace has one width, so they come in a few steps."""
    drawn = style.thinned(len(segments), _MAX_LINKS)
    steps = np.ceil(_WIDTHS * weights[drawn] / weights.max() - 1e-9)
    widest = 5 if len(drawn) <= _MOST_WIDE else 1.6
    traces = [
        lines(segments[drawn][steps == step], style.RED, widest * step / _WIDTHS) for step in np.unique(steps)
    ]
    traces[-1] |= dict(name=caption, showlegend=True)
    return traces


def matrix_order(labels: Array) -> Array:
    """The bags along the matrix's side: by cluster, and thinned if there are many."""
    shown = style.thinned(len(labels), MATRIX_SIDE)
    return shown[np.argsort(labels[shown], kind="stable")]


def matrix_figure(bags: Bags, matrix: Array, labels: Array, pair: tuple[int, int]) -> Spec:
    order = matrix_order(labels)
    count = len(order)
    values = matrix[np.ix_(order, order)]
    heat = dict(type="heatmap", z=values, colorscale=style.SEQUENTIAL, colorbar=style.colour_bar("distance"))
    cells = np.indices((count, count)).reshape(2, -1).T[:, ::-1]
    targets = style.click_targets(
        cells, customdata=values.ravel(), hovertemplate="%{customdata:.4g}<extra></extra>"
    )
    edges = np.flatnonzero(np.diff(labels[order])) + 0.5
    upright = [np.array([[edge, -0.5], [edge, count - 0.5]]) for edge in edges]
    rules = [*upright, *map(np.fliplr, upright)]
    traces = [heat | dict(hoverinfo="skip"), lines(rules, "rgba(255,255,255,0.8)"), targets]
    if np.isin(pair, order).all():
        place = np.array([[np.flatnonzero(order == bag)[0] for bag in pair[::-1]]])
        traces.append(
            points(place, marker=dict(symbol="square-open", size=13, color="#FF3B30", line=dict(width=3)))
        )
    clusters = np.unique(labels[order])[:: 1 + len(edges) // 15]
    middles = [np.flatnonzero(labels[order] == cluster).mean() for cluster in clusters]
    ticks = dict(tickvals=middles, ticktext=[str(cluster + 1) for cluster in clusters], showgrid=False)
    note = style.thinning_note(count, len(bags), "bags")
    return style.figure(
        traces,
        xaxis=axis("bag B, by cluster" + (f" ({note})" if note else ""), range=[-0.5, count - 0.5], **ticks),
        yaxis=axis("bag A, by cluster", range=[count - 0.5, -0.5], **ticks),
    )
