"""RPCL's units being pulled in and pushed out."""

import numpy as np

from milviz.bags import Array
from milviz.cluster.rpcl import RPCL
from milviz.embed import project_instances
from milviz.figures import style
from milviz.figures.player import animation
from milviz.figures.style import GREY, INK, Spec, faded, on_panel, points

_MOST_POINTS = 400
_MOST_FRAMES = 40


def rpcl_animation(samples: Array, models: dict[str, RPCL]) -> Spec:
    """The variants side by side. A unit driven out of the picture waits at its edge."""
    first = next(iter(models.values()))
    frames = np.unique(np.linspace(0, len(first.history_) - 1, _MOST_FRAMES).round().astype(int))
    shown = style.thinned(len(samples), _MOST_POINTS)
    xy = project_instances(samples[shown], samples)
    low, high = xy.min(axis=0), xy.max(axis=0)
    edges = np.array([low, high]) + 0.1 * (high - low).max() * np.array([[-1], [1]])
    names = ("x", "y") if samples.shape[1] <= 2 else ("component 1", "component 2")
    still = [
        style.legend_entry("unit that stays", "circle", style.ORANGE),
        style.legend_entry("driven out", "x", style.RED),
    ]
    moving: list[list[Spec]] = [[] for _ in frames]
    layout: Spec = {}
    for panel, model in enumerate(models.values()):
        layout |= style.plane(names, edges, panel, len(models), domain=[0, 0.92])
        size = np.clip(4.5 * np.sqrt(model.density_[shown]), 2, 9)
        still.append(
            points(
                xy,
                marker=dict(color=faded(style.BLUE, 0.55), size=size, line=dict(width=0)),
                **on_panel(panel),
            )
        )
        history = model.history_[frames]
        paths = (
            project_instances(history.reshape(-1, samples.shape[1]), samples)
            .clip(*edges)
            .reshape(len(frames), -1, 2)
        )
        for step, kept in enumerate(model.kept_history_[frames]):
            marker = dict(
                symbol=np.where(kept, "circle", "x"),
                color=np.where(kept, style.ORANGE, style.RED),
                size=14,
                line=dict(color=INK, width=1),
            )
            trails = style.lines(paths[: step + 1].transpose(1, 0, 2), faded(GREY, 0.9), 1.5)
            moving[step] += [trails | on_panel(panel), points(paths[step], marker=marker, **on_panel(panel))]
    captions = [
        f"<b>Epoch {first.history_epochs_[frame]:.3g}</b> · units that stay: "
        + ", ".join(str(model.kept_history_[frame].sum()) for model in models.values())
        for frame in frames
    ]
    titles = [
        f"<b>{name}</b>: " + (f"ends with {model.n_clusters_}" if model.found_ else "no count")
        for name, model in models.items()
    ]
    return animation(
        still,
        moving,
        captions,
        milliseconds=160,
        glide=False,
        note=style.thinning_note(len(shown), len(samples), "points"),
        legend=dict(orientation="h", x=1, xanchor="right", y=1, yanchor="bottom", itemclick=False),
        annotations=[style.heading(title, panel) for panel, title in enumerate(titles)],
        **layout,
    )
