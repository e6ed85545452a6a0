"""A network learning, and what it makes of one bag."""

from typing import Any

import numpy as np

from milviz.bags import Array, Bags
from milviz.embed import project_instances
from milviz.figures import style
from milviz.figures.player import animation
from milviz.figures.style import GREY, Spec, axis, faded, lines, on_panel, points
from milviz.predict.common import positive_class
from milviz.predict.networks.gcc import Stages

_MOST_BAGS, _MOST_INSTANCES, _MOST_EDGES = 400, 500, 400
_MOST_FRAMES = 101
_TOP = 0.92


def training_animation(model: Any, bags: Bags, train: Array, held_out: Array) -> Spec:
    """Each bag's score and the loss, epoch by epoch."""
    bags = bags.replace(positive=positive_class(bags))
    order = np.concatenate([train, held_out])
    history = np.concatenate([model.score_history_, model.watched_history_], axis=1)
    labels = np.asarray(bags.labels)[order]
    right = model.classes_[history.argmax(axis=2)] == labels
    codes = style.class_codes(bags)[order]
    classes = style.class_order(bags.classes, bags.positive)
    binary = len(classes) == 2
    asked = np.full(len(order), classes[-1], object) if binary else labels
    # A class that was not seen in training scores 0.
    scores = np.where(asked[:, None] == model.classes_, history, 0).sum(axis=2)
    shown = style.thinned(len(order), _MOST_BAGS)
    is_held_out = shown >= len(train)
    heights = (
        codes[shown]
        + np.where(is_held_out, -0.22, 0.18)
        + np.random.default_rng(0).uniform(-0.14, 0.14, len(shown))
    )
    symbols = style.class_symbols(bags)[order[shown]] + np.where(is_held_out, "-open", "")
    marker = style.coloured(codes[shown]) | dict(
        symbol=symbols, size=9, line=dict(width=np.where(is_held_out, 1.5, 0))
    )
    epochs = np.unique(np.linspace(0, len(history) - 1, _MOST_FRAMES).round().astype(int))
    losses = np.column_stack([np.arange(len(history)), model.loss_curve_])
    moving = [
        [
            dict(x=scores[epoch, shown]),
            points(losses[[epoch]], marker=dict(color=style.RED, size=12), **on_panel(1)),
        ]
        for epoch in epochs
    ]
    moving[-1][0] = points(
        np.column_stack([scores[-1, shown], heights]), style.bag_hovers(bags)[order[shown]], marker=marker
    )
    captions = [
        f"<b>Epoch {epoch}</b> · right on {right[epoch, : len(train)].mean():.0%} of the training bags and "
        f"{right[epoch, len(train) :].mean():.0%} of the {len(held_out)} held out"
        for epoch in epochs
    ]
    still = [
        points(losses, mode="lines", line=dict(color=style.BLUE), **on_panel(1)),
        style.legend_entry("training bag", "circle", GREY),
        style.legend_entry("held-out bag", "circle-open", GREY),
    ]
    if binary:
        still.append(lines([np.array([[0.5, -0.5], [0.5, 1.5]])], GREY, 1, "dot"))
    title = f"score for label {style.escape(classes[-1])}" if binary else "score for the bag's own class"
    y_axis = style.named_axis("true label", classes, domain=[0, _TOP], range=[-0.5, len(classes) - 0.5])
    return animation(
        still,
        moving,
        captions,
        milliseconds=70,
        glide=False,
        left=50 + 7 * min(max(len(str(name)) for name in classes), 20),
        note=style.thinning_note(len(shown), len(order), "bags"),
        legend=dict(orientation="h", x=1, xanchor="right", y=1, yanchor="bottom", itemclick=False),
        **style.axes(0, axis(title, domain=[0, 0.62], range=[-0.03, 1.03]), y_axis),
        **style.axes(1, axis("epoch", domain=[0.71, 1]), axis("training loss", domain=[0, _TOP])),
    )


def instance_bars(values: Array, title: str, most: int = 60) -> Spec:
    """One bar per instance, with the top one marked."""
    shown = np.sort(np.argsort(-values, kind="stable")[:most])
    top = shown == values.argmax()
    bars = dict(
        type="bar",
        x=np.arange(len(shown)),
        y=values[shown],
        marker=dict(color=np.where(top, style.RED, style.BLUE)),
        text=np.where(top, "top", ""),
        textposition="outside",
        constraintext="none",
        cliponaxis=False,
        hovertemplate="%{y:.3g}<extra></extra>",
    )
    note = f" (the {most} highest of {len(values):,})" if len(values) > most else ""
    return style.figure(
        [bars], xaxis=style.named_axis(f"instance{note}", (shown + 1).tolist()), yaxis=axis(title)
    )


def stages_figure(stages: Stages) -> Spec:
    """MIL-GCC's five stages for one bag: two on a projection, then three with the nodes on a ring."""
    both = project_instances(np.vstack([stages.instances, stages.nodes]))
    instances, nodes = both[: len(stages.instances)], both[len(stages.instances) :]
    shown, kept = style.thinned(len(instances), _MOST_INSTANCES), stages.kept

    # Projected, similar nodes lie on top of each other, and those are just the ones that are joined.
    across, up = (nodes - nodes.mean(axis=0)).T
    places = np.arctan2(across, up).argsort().argsort()
    turns = places * 2 * np.pi / len(nodes)
    ring = np.column_stack([np.sin(turns), np.cos(turns)])

    def edges(adjacency: Array) -> Spec:
        pairs = np.argwhere(np.triu(adjacency))
        return lines(ring[pairs[style.thinned(len(pairs), _MOST_EDGES)]], faded(GREY, 0.4))

    hovers = np.array(
        [f"node {at + 1}<br>importance {value:.2f}" for at, value in enumerate(stages.importance)]
    )
    plain = dict(color=style.BLUE, size=9, symbol="square")
    rank = stages.importance.argsort().argsort() / max(len(nodes) - 1, 1)
    weighted = plain | dict(size=4 + 14 * rank)
    members = lines(np.stack([instances[shown], nodes[stages.node_of[shown]]], axis=1), faded(GREY, 0.4))
    panels = {
        f"1. {len(instances):,} instances": [points(instances[shown], marker=dict(color=GREY, size=6))],
        f"2. {len(nodes)} super-instances": [members, points(nodes, hovers, marker=plain)],
        f"3. graph, {stages.adjacency.sum() // 2} edges": [
            edges(stages.adjacency),
            points(ring, hovers, marker=plain),
        ],
        "4. importance (size)": [points(ring, hovers, marker=weighted)],
        f"5. {kept.sum()} nodes kept": [
            edges(stages.adjacency & kept & kept[:, None]),
            points(ring[~kept], hovers[~kept], marker=dict(color=GREY, size=6, symbol="x")),
            points(ring[kept], hovers[kept], marker=plain | dict(color=style.RED)),
        ],
    }
    layout: Spec = {}
    for panel in range(len(panels)):
        layout |= style.plane(
            ("component 1" if panel < 2 else "nodes on a ring", "component 2"),
            both if panel < 2 else 1.1 * ring,
            panel,
            len(panels),
        )
    return style.figure(
        [trace | on_panel(panel) for panel, traces in enumerate(panels.values()) for trace in traces],
        style.thinning_note(len(shown), len(instances), "instances"),
        annotations=[style.heading(title, panel) for panel, title in enumerate(panels)],
        **layout,
    )
