"""BAMIC's steps as an animation, and what many starts reveal."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from milviz.bags import Array, Bags
from milviz.cluster.medoids import Step
from milviz.cluster.quality import purity
from milviz.figures import style
from milviz.figures.player import animation
from milviz.figures.style import GREY, INK, Spec, axis, faded, lines, on_panel, points

_MAX_SPOKES = 200
_MOST_GLIDING = 300
_FEW_MEDOIDS, _MANY_MEDOIDS, _MOST_BOLD_TRAILS = 12, 30, 20
_MAP_SPAN = 0.76
_MAP_TOP = 0.93


@dataclass(frozen=True)
class Scene:
    """Where the bags are drawn. With `drawn`, 2-D bags appear as their own instances and hulls."""

    bags: Bags
    xy: Array
    axis_names: tuple[str, str]
    drawn: bool = False

    @property
    def shown(self) -> Array:
        """The bag behind each clickable point."""
        return style.thinned(len(self.bags))


def caption(bags: Bags, steps: list[Step], index: int) -> str:
    step = steps[min(index, len(steps) - 1)]
    if step.kind == "start":
        return f"<b>Start</b> · {_count(len(step.medoids), 'bag')} chosen as medoids"
    if step.kind == "assign":
        what = "joined the nearest medoid" if index == 1 else "changed cluster"
        return f"<b>Assign {(index + 1) // 2}</b> · {_count(step.changed, 'bag')} {what}"
    if index >= len(steps) - 1:
        pure = f", purity {purity(bags.labels, step.labels):.2f}" if len(bags.classes) else ""
        return f"<b>Done</b> · no medoid moved; cost {step.cost:.4g}{pure}"
    return f"<b>Update {index // 2}</b> · {_count(step.changed, 'medoid')} moved"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def bamic_animation(scene: Scene, runs: dict[str, list[Step]], opening: int = -1) -> Spec:
    """One map per run, side by side, and their cost curves."""
    bags, shown, panels = scene.bags, scene.shown, len(runs)
    length = max(map(len, runs.values()))
    spokes = shown[style.thinned(len(shown), _MAX_SPOKES)]
    extent = bags.instances if scene.drawn else scene.xy
    hovers, symbols = style.bag_hovers(bags), style.class_symbols(bags)
    still = style.class_legend(bags, with_colours=False)
    layout: Spec = {}
    moving: list[list[Spec]] = [[] for _ in range(length)]
    for panel, (name, steps) in enumerate(runs.items()):
        layout |= style.plane(scene.axis_names, extent, panel, panels, _MAP_SPAN, domain=[0, _MAP_TOP])
        costs = np.array([(index, step.cost) for index, step in enumerate(steps)][1:])
        curve = on_panel(panels) | dict(line=dict(color=style.colour_of(panel), dash=style.DASHES[panel]))
        still.append(points(costs, mode="lines", opacity=0.55, **curve))
        if scene.drawn:
            hulls = lines(map(_hull, bags), faded(GREY, 0.45), fill="toself", fillcolor=faded(GREY, 0.03))
            still.append(hulls | on_panel(panel))
        for index in range(length):
            so_far = steps[: index + 1]
            traces = _map_traces(scene, so_far, spokes, hovers, symbols, full=index == opening % length)
            now = costs[[max(len(so_far) - 2, 0)]]
            marker = dict(size=12 if index else 0, color=style.colour_of(panel), symbol=style.shape_of(panel))
            cost = points(now, [f"cost {now[0, 1]:.5g}"], marker=marker, **on_panel(panels))
            moving[index] += [*(trace | on_panel(panel) for trace in traces), cost]
        if panels > 1:
            still.append(
                points(
                    np.full((1, 2), np.nan), mode="lines", name=name, showlegend=True, legendrank=1, **curve
                )
            )
    cost_x = axis(
        "step", domain=[_MAP_SPAN + 0.07, 1], range=[0.5, length - 0.5], tickformat="d", fixedrange=True
    )
    layout |= style.axes(panels, cost_x, axis("cost: total distance to medoids", domain=[0.45, _MAP_TOP]))
    captions = [
        "   |   ".join(caption(bags, steps, index) for steps in runs.values()) for index in range(length)
    ]
    notes = (
        style.thinning_note(len(shown), len(bags), "bags"),
        style.thinning_note(len(spokes), len(bags), "spokes"),
    )
    many = len(bags.classes) > style.CLASSES_PER_LEGEND_LINE
    legend = dict(x=_MAP_SPAN + 0.02, y=0.3, yanchor="top", itemclick=False, itemdoubleclick=False)
    return animation(
        still,
        moving,
        captions,
        milliseconds=1100,
        heavy=[place for place, trace in enumerate(moving[0]) if _coloured_points(trace) > _MOST_GLIDING],
        opening=opening,
        note="; ".join(filter(None, notes)),
        legend=legend | dict(maxheight=0.3, font=dict(size=10 if many else 12)),
        annotations=[style.heading(name, panel) for panel, name in enumerate(runs) if panels > 1],
        **layout,
    )


def _map_traces(
    scene: Scene, steps: list[Step], spokes: Array, hovers: Array, symbols: Array, full: bool
) -> list[Spec]:
    """One map's traces at the last of these steps. Unless `full`, the bags carry only their colours."""
    bags, xy, shown, step = scene.bags, scene.xy, scene.shown, steps[-1]
    k = len(step.medoids)
    # Every spoke and trail keeps its place in the trace at every step, so that Plotly can glide it.
    hubs = np.where(step.labels[spokes] < 0, spokes, step.medoids[step.labels[spokes]])
    trails = xy[np.array([past.medoids for past in steps[::2]] + [step.medoids])].transpose(1, 0, 2)
    traces = [
        lines(np.stack([xy[spokes], xy[hubs]], axis=1), faded(GREY, 0.45)),
        lines(trails, faded(style.RED, 0.9), 2.5 if k <= _MOST_BOLD_TRAILS else 1.5, "dot"),
    ]
    if scene.drawn:
        owners = np.repeat(np.arange(len(bags)), bags.sizes)
        look = style.coloured(step.labels[owners]) | dict(size=4, opacity=0.75, symbol=symbols[owners])
        traces.append(points(bags.instances, marker=look))
    members = dict(marker=style.coloured(step.labels[shown]))
    if full:
        members["marker"] |= dict(symbol=symbols[shown], size=style.marker_size(len(shown)))
        members = points(xy[shown], hovers[shown], customdata=shown, **members)
    look = dict(
        symbol=symbols[step.medoids], size=_medoid_size(k), line=dict(color=INK, width=1.5), opacity=1
    )
    medoids = points(
        xy[step.medoids],
        [f"medoid of cluster {cluster + 1}<br>{hovers[bag]}" for cluster, bag in enumerate(step.medoids)],
        mode="markers+text",
        text=[str(cluster + 1) for cluster in range(k)],
        textfont=dict(color=INK, size=12 if k <= _MANY_MEDOIDS else 8, weight=700),
        marker=style.coloured(np.arange(k)) | look,
        customdata=step.medoids,
    )
    return [*traces, members, medoids]


def _medoid_size(k: int) -> int:
    if k <= _FEW_MEDOIDS:
        return 24
    return 19 if k <= _MANY_MEDOIDS else 14


def _coloured_points(trace: Spec) -> int:
    return int(np.size(trace.get("marker", {}).get("color")))


def _hull(instances: Array) -> Array:
    if len(instances) < 3 or np.linalg.matrix_rank(instances - instances[0]) < 2:
        return instances
    corners = ConvexHull(instances, qhull_options="QJ").vertices
    return instances[[*corners, corners[0]]]


def cost_spread(costs: Array, current: float) -> Spec:
    """The final cost of many starts, with the run on show marked."""
    counts, edges = np.histogram(costs, bins=25)
    bars = dict(type="bar", x=(edges[1:] + edges[:-1]) / 2, y=counts, marker=dict(color=style.BLUE))
    mark = lines([np.array([[current, 0], [current, counts.max()]])], style.RED, 3, "dash")
    return style.figure(
        [
            bars | dict(showlegend=False, hovertemplate="%{y} starts<extra></extra>"),
            mark | dict(name="the run above", showlegend=True),
        ],
        xaxis=axis("final cost (lower is better)"),
        yaxis=axis("starts"),
    )
