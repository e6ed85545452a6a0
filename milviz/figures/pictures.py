"""A bag whose instances are small pictures, drawn as those pictures."""

import numpy as np

from milviz.bags import Array, Bags
from milviz.figures import style
from milviz.figures.style import Spec

_MOST_PICTURES = 400
_PAPER, _INK = "#FFFFFF", "#1A1A1A"


def _places(bag: Bags, count: int) -> Array:
    """Each picture's column and row: its position if those make a grid, or else row by row."""
    if bag.positions is not None and bag.positions.shape[1:] == (2,) and count == len(bag.instances):
        ranks = np.column_stack([np.unique(side, return_inverse=True)[1] for side in bag.positions.T])
        if len(np.unique(ranks, axis=0)) == count and np.prod(ranks.max(axis=0) + 1) <= 2 * count:
            return ranks
    row, column = np.divmod(np.arange(count), int(np.ceil(np.sqrt(2 * count))))
    return np.column_stack([column, row])


def picture_grid(bag: Bags, shape: tuple[int, int], effects: Array | None = None) -> Spec:
    """`bag` holds one bag. `effects` tint its pictures, and those labelled positive get a frame."""
    shown = style.thinned(len(bag.instances), _MOST_PICTURES)
    places = _places(bag, len(shown))
    (columns, rows), (height, width) = places.max(axis=0) + 1, shape
    # Each picture has a margin of one pixel, which the tint and the frame need.
    tiles = np.full((rows, columns, height + 2, width + 2), np.nanmin(bag.instances), np.float32)
    tiles[places[:, 1], places[:, 0], 1:-1, 1:-1] = bag.instances[shown].reshape(-1, height, width)
    pixel = dict(dx=1 / (width + 2), dy=1 / (height + 2))
    corner = dict(x0=pixel["dx"] / 2 - 0.5, y0=pixel["dy"] / 2 - 0.5)
    mosaic = tiles.swapaxes(1, 2).reshape(rows * (height + 2), -1)
    grey = dict(colorscale=[[0, _PAPER], [1, _INK]], showscale=False, hoverinfo="skip")
    traces: list[Spec] = [dict(type="heatmap", z=mosaic, **pixel, **corner, **grey)]
    hovers = [f"instance {at + 1}" for at in shown]
    marker: Spec = dict(size=0.1)  # unseen points, which carry the hovers and the colour bar
    if effects is not None:
        tints = np.full((rows, columns), np.nan)
        tints[places[:, 1], places[:, 0]] = effects[shown]
        reach = float(np.abs(effects).max()) or 1
        scale = [
            [0, style.faded(style.BLUE, 0.65)],
            [0.5, "rgba(255,255,255,0)"],
            [1, style.faded(style.RED, 0.65)],
        ]
        look = dict(zmin=-reach, zmax=reach, colorscale=scale, showscale=False)
        # The tints lie on white paper, so their own see-through colours would be wrong in a dark bar.
        marker |= style.shaded(effects[shown], "instance's effect", cmin=-reach, cmax=reach)
        marker["colorscale"] = style.DIVERGING
        traces.append(dict(type="heatmap", z=tints, hoverinfo="skip", **look))
        hovers = [f"{hover}<br>{effect:.3g}" for hover, effect in zip(hovers, effects[shown], strict=True)]
    if bag.instance_labels is not None and (keys := places[bag.instance_labels[shown] == 1]).size:
        square = 0.48 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
        frames = [square + place for place in keys]
        traces.append(style.lines(frames, style.GREEN, 2, name="instance label 1", showlegend=True))
    traces.append(style.points(places, hovers, marker=marker))
    unseen = dict(visible=False, constrain="domain")
    return style.figure(
        traces,
        style.thinning_note(len(shown), len(bag.instances), "instances"),
        xaxis=dict(range=[-0.5, columns - 0.5], **unseen),
        yaxis=dict(range=[rows - 0.5, -0.5], scaleanchor="x", **unseen),
    )
