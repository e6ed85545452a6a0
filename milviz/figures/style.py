"""The one look: colours, symbols, axes, and the escaping of users' text.

Figures are dicts because building validated Plotly objects takes longer than all the mathematics.
The page tests validate them instead.
"""

import base64
import html
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from milviz.bags import Array, Bags

Spec: TypeAlias = dict[str, Any]

# Okabe and Ito's colour-blind-safe set, with Paul Tol's indigo lightened to show on a dark page.
COLOURS = ("#2F86C5", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8575DB", "#B8AD1F")
BLUE, ORANGE, GREEN, PINK, RED = COLOURS[:5]
GREY = "#8A8F99"
INK = "#14171F"
# By name: Plotly draws symbols that are given by number at a third of the speed.
_SHAPES = (
    *("circle", "diamond", "square", "triangle-up", "triangle-down", "cross", "x", "star", "pentagon"),
    *("triangle-left", "triangle-right", "hexagram", "hourglass", "bowtie", "diamond-tall", "diamond-wide"),
    *("triangle-ne", "triangle-sw", "triangle-nw", "triangle-se"),
)
DASHES = ("solid", "dash", "dashdot", "longdash", "dot")
SEQUENTIAL = "Viridis"
PALE = [[0, "#F3F6FA"], [0.6, "#A9CDEB"], [1, "#4F9BD6"]]  # for cells with dark text on them
DIVERGING = [[0, BLUE], [0.5, "#D9D9D9"], [1, RED]]
MAX_POINTS = 2000
MOST_IN_LEGEND, CLASSES_PER_LEGEND_LINE = len(_SHAPES), 6
_FEW_POINTS, _MANY_POINTS = 150, 600
_LONGEST_LIST = 30  # numbers; an array with more is sent as base64


def escape(value: Any) -> str:
    """Plotly renders HTML tags in hovers, legends and ticks."""
    return html.escape(f"{value:.4g}" if isinstance(value, float) else str(value), quote=False)


def faded(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)


def colour_of(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def shape_of(index: int) -> str:
    return _SHAPES[index % len(_SHAPES)]


def coloured(indices: Array) -> Spec:
    """Marker colours for cluster or class numbers; -1 is grey."""
    palette = (GREY, *COLOURS)
    scale = [[index / len(COLOURS), colour] for index, colour in enumerate(palette)]
    codes = np.where(indices < 0, 0, indices % len(COLOURS) + 1)
    return dict(color=codes, colorscale=scale, cmin=0, cmax=len(COLOURS))


def shaded(values: Array, title: str, **more: Any) -> Spec:
    """Marker colours for a quantity."""
    return dict(color=np.asarray(values, float), colorscale=SEQUENTIAL, colorbar=colour_bar(title)) | more


def colour_bar(title: str, **more: Any) -> Spec:
    return dict(title=dict(text=title, side="right"), thickness=12, len=0.8, **more)


def class_order(classes: Array, positive: Any) -> list[Any]:
    """The positive class goes last, so it looks the same in every dataset."""
    return sorted(classes.tolist(), key=lambda name: bool(name == positive))


def class_codes(bags: Bags) -> Array:
    """Each bag's place in `class_order`; -1 without a class."""
    places = {name: place for place, name in enumerate(class_order(bags.classes, bags.positive))}
    if not places:
        return np.full(len(bags), -1)
    return np.array([places.get(label, -1) for label in np.asarray(bags.labels).tolist()])


def class_symbols(bags: Bags) -> Array:
    codes = class_codes(bags)
    return np.where(
        codes < 0, "circle-open" if len(bags.classes) else "circle", np.take(_SHAPES, codes, mode="wrap")
    )


def class_legend(bags: Bags, with_colours: bool) -> list[Spec]:
    """Empty traces that put each class's symbol in the legend."""
    return [
        legend_entry(f"label {escape(name)}", shape_of(place), colour_of(place) if with_colours else GREY)
        for place, name in enumerate(class_order(bags.classes, bags.positive)[:MOST_IN_LEGEND])
    ]


def legend_entry(name: str, symbol: str, colour: str) -> Spec:
    return dict(
        x=[None], y=[None], mode="markers", name=name, marker=dict(symbol=symbol, color=colour, size=10)
    )


def bag_hovers(bags: Bags) -> Array:
    labels = (
        [""] * len(bags) if bags.labels is None else [f"<br>label {escape(x)}" for x in bags.labels.tolist()]
    )
    rows = zip(bags.ids.tolist(), labels, bags.sizes.tolist(), strict=True)
    return np.array([f"bag {escape(name)}{label}<br>{size} instances" for name, label, size in rows], object)


def marker_size(count: int) -> float:
    if count <= _FEW_POINTS:
        return 11
    return 8 if count <= _MANY_POINTS else 5


def thinned(count: int, most: int = MAX_POINTS) -> Array:
    """All of `range(count)`, or a fixed random `most` of them, in order."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).permutation(count)[:most])


def thinning_note(shown: int, count: int, what: str) -> str:
    return f"{shown:,} of {count:,} {what} drawn" if shown < count else ""


def points(xy: Array, hovers: Any = None, **more: Any) -> Spec:
    hover = dict(hoverinfo="skip") if hovers is None else dict(hovertext=hovers, hoverinfo="text")
    return dict(x=xy[:, 0], y=xy[:, 1], mode="markers", showlegend=False) | hover | more


def lines(paths: Iterable[Array], colour: str, width: float = 1, dash: str = "solid", **more: Any) -> Spec:
    """Many separate polylines as one trace."""
    gap = np.full((1, 2), np.nan)
    xy = np.concatenate([gap, *(part for path in paths for part in (path, gap))])
    return points(xy, mode="lines", line=dict(color=colour, width=width, dash=dash, simplify=False), **more)


def click_targets(xy: Array, hovers: Any = None, **more: Any) -> Spec:
    """Unseen points that take clicks, which heat maps and empty space do not. Only one is ever drawn."""
    hover = dict(hoverinfo="none") if hovers is None else {}
    return points(xy, hovers, marker=dict(opacity=0, size=14, maxdisplayed=1), **hover, **more)


def axis(title: str, **more: Any) -> Spec:
    return dict(title=dict(text=title, standoff=10), zeroline=False, automargin=True) | more


def named_axis(title: str, names: Sequence[Any], **more: Any) -> Spec:
    """An axis whose positions 0, 1, … carry names, which Plotly might otherwise read as numbers or dates."""
    ticks = dict(tickvals=list(range(len(names))), ticktext=[escape(name) for name in names])
    return axis(title, showgrid=False, **ticks, **more)


def plane(
    names: tuple[str, str], xy: Array, panel: int = 0, panels: int = 1, span: float = 1, **y: Any
) -> Spec:
    """A pair of axes with equal scales and a fixed range around `xy`; `panels` of them share `span`."""
    low, high = np.nanmin(xy, axis=0), np.nanmax(xy, axis=0)
    margin = 0.06 * (high - low).max() or 1.0
    on = on_panel(panel)
    common = dict(
        showticklabels=False, showgrid=False, showline=True, mirror=True, linecolor=faded(GREY, 0.35)
    )
    domain = panel_domain(panel, panels, gap=0.024, span=span)
    x_range, y_range = ([low[side] - margin, high[side] + margin] for side in (0, 1))
    x_axis = axis(escape(names[0]), range=x_range, domain=domain, anchor=on["yaxis"], **common)
    y_axis = axis(
        "" if panel else escape(names[1]),
        range=y_range,
        anchor=on["xaxis"],
        scaleanchor=on["xaxis"],
        **common,
    )
    return axes(panel, x_axis, y_axis | y)


def panel_domain(panel: int, panels: int, gap: float, span: float = 1) -> list[float]:
    """Where one of several panels in a row starts and ends, as shares of the figure's width."""
    width = span / panels
    start, end = panel * width, (panel + 1) * width
    if panel > 0:
        start += gap / 2
    if panel < panels - 1:
        end -= gap / 2
    return [start, end]


def on_panel(panel: int) -> Spec:
    suffix = panel + 1 if panel else ""
    return dict(xaxis=f"x{suffix}", yaxis=f"y{suffix}")


def axes(panel: int, x: Spec, y: Spec) -> Spec:
    suffix, on = panel + 1 if panel else "", on_panel(panel)
    return {f"xaxis{suffix}": x | dict(anchor=on["yaxis"]), f"yaxis{suffix}": y | dict(anchor=on["xaxis"])}


def heading(text: str, panel: int = 0) -> Spec:
    """An annotation above a panel."""
    on = on_panel(panel)
    place = dict(xref=f"{on['xaxis']} domain", yref=f"{on['yaxis']} domain", x=0, y=1)
    return dict(text=text, showarrow=False, xanchor="left", yanchor="bottom", font=dict(size=13), **place)


def fixed_margins(left: int = 36, right: int = 10, top: int = 34, bottom: int = 36) -> Spec:
    """Plotly draws every point again for each margin that it has to find for itself."""
    return dict(l=left, r=right, t=top, b=bottom, pad=0, autoexpand=False)


def figure(traces: list[Spec], note: str = "", frames: list[Spec] | None = None, **layout: Any) -> Spec:
    """Assemble a figure. `note` says what was thinned or cannot be read off it."""
    legend = dict(orientation="h", x=0, y=1.01, yanchor="bottom", itemclick=False, itemdoubleclick=False)
    margin = dict(l=10, r=10, t=34, b=10, pad=0)
    layout = {
        "template": dict(layout={}),
        "margin": margin,
        "legend": legend,
        "hovermode": "closest",
        **layout,
    }
    if note:
        place = dict(xref="x domain", yref="y domain", x=0.005, y=0.005, xanchor="left", yanchor="bottom")
        remark = dict(text=note, showarrow=False, font=dict(size=12, color=GREY), **place)
        layout["annotations"] = [*layout.get("annotations", []), remark]
    return _encoded(dict(data=traces, layout=layout) | (dict(frames=frames) if frames else {}))


def _encoded(value: Any) -> Any:
    """Turn arrays into lists, or large ones into Plotly's base64 form, which is far quicker to send."""
    if isinstance(value, dict):
        return {key: _encoded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encoded(item) for item in value]
    if isinstance(value, np.ndarray) and value.size > _LONGEST_LIST and value.dtype.kind in "iuf":
        floats = "f8" if value.dtype == np.float64 else "f4"
        kind = floats if value.dtype.kind == "f" else "i4"
        data = base64.b64encode(value.astype(f"<{kind}").tobytes()).decode()
        return dict(dtype=kind, bdata=data, shape=",".join(map(str, value.shape)))
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.where(np.isfinite(value), value, np.array(None)).tolist()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
