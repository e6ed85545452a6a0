"""Measures of a clustering against k."""

import numpy as np
import pandas as pd

from milviz.cluster.medoids import STARTS
from milviz.distances.table import DISTANCES
from milviz.figures import style
from milviz.figures.style import GREY, Spec, axis, faded, on_panel

_TITLES = {
    "purity": "purity (higher is better)",
    "entropy": "entropy in bits (lower is better)",
    "cost": "cost: total distance to medoids",
    "silhouette": "silhouette of the best clustering",
}


def quality_figure(
    curves: dict[tuple[str, str], pd.DataFrame],
    measures: tuple[str, str],
    bands: pd.DataFrame | None = None,
    bands_name: str = "",
    current_k: int | None = None,
) -> Spec:
    """Two measures side by side, with a line for each (variant, start)."""
    traces: list[Spec] = []
    layout: Spec = {}
    for panel, measure in enumerate(measures):
        common = on_panel(panel) | dict(showlegend=panel == 0)
        if bands is not None and measure in bands:
            known = bands.dropna(subset=measure).sort_values("k")
            k, mean, spread = (known[name].to_numpy(float) for name in ("k", measure, f"{measure}_sd"))
            outline = np.column_stack([np.r_[k, k[::-1]], np.r_[mean + spread, (mean - spread)[::-1]]])
            band = dict(mode="lines", fill="toself", fillcolor=faded(GREY, 0.28), line=dict(width=0))
            traces.append(style.points(outline, name=bands_name, **band) | common)
            ticks = [
                np.array([[x, y - half], [x, y + half]]) for x, y, half in zip(k, mean, spread, strict=True)
            ]
            traces.append(style.lines(ticks, faded(GREY, 0.5), 7, **on_panel(panel)))
        for place, ((distance, init), table) in enumerate(curves.items()):
            variant, start = list(DISTANCES).index(distance), list(STARTS).index(init)
            colour = style.colour_of(place)
            line = dict(x=table["k"].to_numpy(), hovertemplate="k = %{x}: %{y:.3f}", **common)
            trace = line | dict(
                y=table[measure].to_numpy(),
                name=f"{distance}, {init} start",
                mode="lines+markers",
                line=dict(color=colour, dash=style.DASHES[start]),
                marker=dict(symbol=style.shape_of(variant), size=8),
            )
            if f"{measure}_sd" in table:
                spread = table[f"{measure}_sd"].to_numpy()
                trace["error_y"] = dict(array=spread, color=faded(colour, 0.7), thickness=1, width=3)
            traces.append(trace)
            if f"{measure}_chance" in table:
                chance = dict(y=table[f"{measure}_chance"].to_numpy(), name="chance (labels shuffled)")
                look = dict(mode="lines", line=dict(color=GREY, dash="dot"), showlegend=panel == place == 0)
                traces.append(line | chance | look | dict(legendrank=2000))
        drawn = np.concatenate([table[measure].to_numpy() for table in curves.values()])
        if current_k and np.isfinite(drawn).any() and current_k <= max(t["k"].max() for t in curves.values()):
            mark = np.array([[current_k, np.nanmin(drawn)], [current_k, np.nanmax(drawn)]])
            traces.append(
                style.lines([mark], faded(style.PINK, 0.6), 1.5, name="the sidebar's k", legendrank=3000)
                | common
            )
        x_axis = axis("k, the number of clusters", domain=[0.54 * panel, 0.46 + 0.54 * panel])
        layout |= style.axes(panel, x_axis, axis(_TITLES[measure]))
    return style.figure(
        traces, margin=style.fixed_margins(62, top=34 + 20 * (len(curves) // 3), bottom=48), **layout
    )
