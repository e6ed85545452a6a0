"""Play, pause, step and scrub. It all runs in the browser, with no rerun."""

from typing import Any

import numpy as np

from milviz.figures.style import INK, Spec, axes, figure, on_panel, points

_CAPTION_PANEL = 8


def animation(
    still: list[Spec],
    moving: list[list[Spec]],
    captions: list[str],
    *,
    milliseconds: int,
    glide: bool = True,
    opening: int = -1,
    note: str = "",
    **layout: Any,
) -> Spec:
    """`moving[step]` holds the traces that change, in the same order at every step, drawn over `still`."""
    count, opening = len(moving), opening % len(moving)
    moving = [[*traces, _caption(caption)] for traces, caption in zip(moving, captions, strict=True)]
    motion = int(0.7 * milliseconds) * glide

    def go(steps: list[str] | None, wait: int, move: int) -> list[Any]:
        # Only a redraw re-aims the Back and Step buttons.
        timing = dict(
            frame=dict(duration=wait, redraw=True), transition=dict(duration=move, easing="cubic-in-out")
        )
        return [steps, dict(mode="immediate", fromcurrent=steps is None, **timing)]

    def buttons(step: int) -> list[Spec]:
        actions = {
            "▶ Play": go(None, milliseconds, motion),
            "Pause": [[None], dict(mode="immediate")],
            "Back": go([str(max(step - 1, 0))], motion, motion),
            "Step": go([str((step + 1) % count)], motion, motion),
        }
        # Plotly's hover colour is fixed and light, so the buttons are light in both themes.
        look = dict(bgcolor="#E8EEF6", bordercolor="#9FB0C6", font=dict(color=INK, size=13), showactive=False)
        place = dict(direction="left", x=0, y=0, xanchor="left", yanchor="top", pad=dict(t=48))
        entries = [dict(label=label, method="animate", args=args) for label, args in actions.items()]
        return [dict(type="buttons", buttons=entries, **look, **place)]

    changing = list(range(len(still), len(still) + len(moving[0])))
    frames = [
        dict(name=str(step), data=traces, traces=changing, layout=dict(updatemenus=buttons(step)))
        for step, traces in enumerate(moving)
    ]
    slider = dict(
        active=opening,
        steps=[dict(label=str(step), method="animate", args=go([str(step)], 0, 0)) for step in range(count)],
        currentvalue=dict(visible=False),
        font=dict(color="rgba(0,0,0,0)", size=1),
        pad=dict(l=255, t=54),
        bgcolor="#9FB0C6",
        tickcolor="#9FB0C6",
        ticklen=4,
        minorticklen=4,
        y=0,
    )
    hidden = dict(visible=False, fixedrange=True, range=[0, 1])
    layout |= axes(_CAPTION_PANEL, hidden | dict(domain=[0, 0.01]), hidden | dict(domain=[0.99, 1]))
    layout |= dict(sliders=[slider], updatemenus=buttons(opening), margin=dict(l=10, r=10, t=34, b=88, pad=0))
    return figure([*still, *moving[opening]], note, frames, **layout)


def _caption(text: str) -> Spec:
    """A trace rather than an annotation: it changes as a glide begins, not when it ends."""
    look = dict(mode="text", text=[text], textposition="top right", textfont=dict(size=16), cliponaxis=False)
    return points(np.array([[0.0, 1.0]]), **look, **on_panel(_CAPTION_PANEL))
