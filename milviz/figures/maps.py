"""Bags as points on a map."""

import numpy as np

from milviz.bags import Array, Bags
from milviz.figures import style
from milviz.figures.style import GREY, Spec, points

_RINGS = (("circle-open", style.RED), ("square-open", style.GREEN))


def map_axes(method: str) -> tuple[str, str]:
    return f"{method} 1", f"{method} 2"


def by_label(bags: Bags) -> Spec:
    if bags.task == "regression":
        return style.shaded(np.asarray(bags.labels), "label")
    return style.coloured(style.class_codes(bags) if len(bags.classes) else np.zeros(len(bags), int))


def bag_map(
    bags: Bags,
    xy: Array,
    method: str,
    colours: Spec | None = None,
    *,
    medoids: Array | None = None,
    ringed: dict[str, Array] | None = None,
    hovers: Array | None = None,
) -> Spec:
    """Label as symbol; `colours` come from `style`, by default the label's. Each point carries its bag."""
    shown = style.thinned(len(bags))
    size = style.marker_size(len(shown))
    marker: Spec = dict(colours or by_label(bags), symbol=style.class_symbols(bags)[shown], size=size)
    marker["color"] = marker["color"][shown]
    hovers = style.bag_hovers(bags) if hovers is None else hovers
    traces = [points(xy[shown], hovers[shown], marker=marker, customdata=shown)]
    traces += style.class_legend(bags, with_colours=colours is None)
    if medoids is not None:
        ring = dict(symbol="hexagon-open", size=size + 11, color=GREY, line=dict(width=2))
        numbers = dict(text=[str(at + 1) for at in range(len(medoids))], textposition="top center")
        traces.append(points(xy[medoids], marker=ring, mode="markers+text", **numbers))
        traces.append(style.legend_entry("medoid", "hexagon-open", GREY))
    for place, (name, chosen) in enumerate((ringed or {}).items()):
        symbol, colour = _RINGS[place]
        ring = dict(symbol=symbol, size=size + 9, color=colour, line=dict(width=2))
        traces.append(points(xy[chosen], marker=ring, name=name, showlegend=True))
    note = style.thinning_note(len(shown), len(bags), "bags")
    legend_lines = 1 + min(len(bags.classes), style.MOST_IN_LEGEND) // style.CLASSES_PER_LEGEND_LINE
    margin = style.fixed_margins(right=90 if "colorbar" in marker else 10, top=14 + 20 * legend_lines)
    return style.figure(traces, note, margin=margin, **style.plane(map_axes(method), xy))
