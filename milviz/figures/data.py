"""A dataset at a glance, and single bags."""

from itertools import pairwise

import numpy as np

from milviz.bags import Array, Bags
from milviz.figures import style
from milviz.figures.style import GREY, Spec, axis, escape, faded, points

_MAX_CLASSES = 40
_MOST_SINGLE_SIZES, _SIZE_EDGES, _LABEL_BINS = 16, 12, 15
_MOST_NUMBERED = 12


def overview(bags: Bags) -> Spec:
    """Bag sizes, and beside them the class balance or the labels' spread."""
    counts, edges = np.histogram(bags.sizes, _size_bins(bags.sizes))
    names = [f"{a}" if b - a == 1 else f"{a}–{b - 1}" for a, b in pairwise(edges)]
    traces = [_bars(np.arange(len(counts)), counts, dict(color=faded(GREY, 0.8)))]
    span = 1 if bags.task == "unlabelled" else 0.56
    layout = style.axes(0, style.named_axis("instances in the bag", names, domain=[0, span]), axis("bags"))
    headings = [style.heading("<b>Bag sizes</b>")]
    if bags.task == "regression":
        counts, edges = np.histogram(np.asarray(bags.labels)[bags.labelled].astype(float), _LABEL_BINS)
        traces.append(_bars((edges[1:] + edges[:-1]) / 2, counts, dict(color=style.BLUE)) | style.on_panel(1))
        layout |= style.axes(1, axis("label", domain=[0.66, 1]), axis("bags"))
        headings.append(style.heading("<b>Labels</b>", 1))
    elif bags.task != "unlabelled":
        classes = style.class_order(bags.classes, bags.positive)[:_MAX_CLASSES]
        codes, places = style.class_codes(bags), np.arange(len(classes))
        counts = np.bincount(codes[codes >= 0])[places]
        traces.append(_bars(places, counts, style.coloured(places)) | style.on_panel(1))
        layout |= style.axes(1, style.named_axis("label", classes, domain=[0.66, 1]), axis("bags"))
        note = style.thinning_note(len(classes), len(bags.classes), "classes")
        headings.append(style.heading(f"<b>Class balance</b> {note}", 1))
    return style.figure(traces, annotations=headings, **layout)


def _size_bins(sizes: Array) -> Array:
    if np.ptp(sizes) < _MOST_SINGLE_SIZES:
        return np.arange(sizes.min(), sizes.max() + 2)
    return np.unique(np.geomspace(sizes.min(), sizes.max() + 1, _SIZE_EDGES).round().astype(int))


def _bars(x: Array, counts: Array, marker: Spec) -> Spec:
    text = dict(
        text=[f"{count:,}" if count else "" for count in counts], textposition="outside", cliponaxis=False
    )
    return dict(type="bar", x=x, y=counts, marker=marker, showlegend=False, hoverinfo="skip", **text)


def table_heat_map(
    values: Array, rows: tuple[str, list[str]], columns: tuple[str, list[str]], title: str, most: int = 200
) -> Spec:
    """A table of numbers; `rows` and `columns` are an axis title with a name for each."""
    kept = [style.thinned(count, most) for count in values.shape]
    sides, names = [], []
    for (what, all_names), at in zip((rows, columns), kept, strict=True):
        note = style.thinning_note(len(at), len(all_names), "").replace("  ", " ")
        names.append([escape(all_names[index]) for index in at])
        sides.append(axis(f"{what} ({note})" if note else what, type="category", showgrid=False, nticks=16))
    trace = dict(
        type="heatmap",
        z=values[np.ix_(*kept)].astype(np.float32),
        y=names[0],
        x=names[1],
        colorscale=style.SEQUENTIAL,
        colorbar=style.colour_bar(title),
        hovertemplate="row %{y}<br>column %{x}<br>%{z:.4g}<extra></extra>",
    )
    return style.figure([trace], xaxis=sides[1], yaxis=sides[0] | dict(autorange="reversed"))


def instance_map(
    xy: Array,
    names: tuple[str, str],
    marker: Spec,
    *,
    behind: Array | None = None,
    values: Array | None = None,
) -> Spec:
    """One bag's instances, optionally over those of the other bags."""
    shown = style.thinned(len(xy))
    hovers = [f"instance {at + 1}" + ("" if values is None else f"<br>{values[at]:.3g}") for at in shown]
    size = style.marker_size(len(shown)) + 3
    marker = dict(size=size, line=dict(color=GREY, width=1)) | marker
    if values is not None:
        strength = np.abs(values[shown]) / (np.abs(values).max() or 1)
        marker |= dict(color=values[shown], size=size * (0.7 + 1.1 * strength))  # not by colour alone
    numbers = dict(mode="markers+text", text=[str(at + 1) for at in shown], textposition="top center")
    traces = [points(xy[shown], hovers, marker=marker, **(numbers if len(shown) <= _MOST_NUMBERED else {}))]
    if behind is not None:
        traces.insert(0, points(behind, marker=dict(color=faded(GREY, 0.3), size=4)))
    extent = xy if behind is None else np.vstack([xy, behind])
    note = style.thinning_note(len(shown), len(xy), "instances")
    margin = style.fixed_margins(right=90 if "colorbar" in marker else 10, top=24)
    return style.figure(traces, note, margin=margin, **style.plane(names, extent))
