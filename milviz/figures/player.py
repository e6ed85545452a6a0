"""Play, pause, step and scrub. It all runs in the browser, with no rerun."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from milviz.figures.style import INK, Spec, axes, figure, fixed_margins, on_panel, points

_CAPTION_PANEL = 8
_GLIDING_SHARE = 0.7  # of a step's time; for the rest the picture stands still


def animation(
    still: list[Spec],
    moving: list[list[Spec]],
    captions: list[str],
    *,
    milliseconds: int,
    glide: bool = True,
    heavy: Sequence[int] = (),
    left: int = 36,
    opening: int = -1,
    note: str = "",
    **layout: Any,
) -> Spec:
    """`moving[step]` holds the traces that change, in the same order at every step, drawn over `still`.

    `heavy` lists the places in it of traces with too many points to glide. They may change at odd steps
    only: those steps then jump, and the even ones glide without them.
    """
    count, opening = len(moving), opening % len(moving)
    moving = [[*traces, _caption(caption)] for traces, caption in zip(moving, captions, strict=True)]
    motion = int(_GLIDING_SHARE * milliseconds) if glide else 0

    def jump(step: int) -> list[Any]:
        return [[str(step)], _timing(0, 0)]

    def advance(steps: range, wait: int) -> list[Any]:
        if not heavy:
            return [[str(step) for step in steps], _timing(wait, motion)]
        light = [step > 0 and step % 2 == 0 for step in steps]
        names = [f"{step} light" if glides else str(step) for step, glides in zip(steps, light, strict=True)]
        return [
            names,
            _timing(wait, 0) | dict(transition=[dict(duration=motion if glides else 0) for glides in light]),
        ]

    def buttons(step: int) -> list[Spec]:
        following = (step + 1) % count
        onward = [None, _timing(milliseconds, motion) | dict(fromcurrent=True)]
        actions = {
            "▶ Play": advance(range(following, count), milliseconds) if heavy else onward,
            "Pause": [[None], dict(mode="immediate")],
            "Back": jump(max(step - 1, 0)),
            "Step": advance(range(following, following + 1), motion),
        }
        # Plotly's hover colour is fixed and light, so the buttons are light in both themes.
        look = dict(bgcolor="#E8EEF6", bordercolor="#9FB0C6", font=dict(color=INK, size=13), showactive=False)
        place = dict(direction="left", x=0, y=0, xanchor="left", yanchor="top", pad=dict(t=48))
        entries = [dict(label=label, method="animate", args=args) for label, args in actions.items()]
        return [dict(type="buttons", buttons=entries, **look, **place)]

    slider = dict(
        active=opening,
        steps=[dict(label=str(step), method="animate", args=jump(step)) for step in range(count)],
        currentvalue=dict(visible=False),
        font=dict(color="rgba(0,0,0,0)", size=1),
        pad=dict(l=255, t=54),
        bgcolor="#9FB0C6",
        tickcolor="#9FB0C6",
        ticklen=4,
        minorticklen=4,
        y=0,
    )

    def frame(name: str, step: int, left_out: Sequence[int] = ()) -> Spec:
        places = [place for place in range(len(moving[step])) if place not in left_out]
        # The slider follows only the frames that it names.
        changes = dict(updatemenus=buttons(step))
        if left_out:
            changes["sliders"] = [slider | dict(active=step)]
        data = [moving[step][place] for place in places]
        return dict(name=name, data=data, traces=[len(still) + place for place in places], layout=changes)

    frames = [frame(str(step), step) for step in range(count)]
    frames += [frame(f"{step} light", step, heavy) for step in range(2, count, 2) if heavy]
    hidden = dict(visible=False, fixedrange=True, range=[0, 1])
    layout |= axes(_CAPTION_PANEL, hidden | dict(domain=[0, 0.01]), hidden | dict(domain=[0.99, 1]))
    layout |= dict(sliders=[slider], updatemenus=buttons(opening), margin=fixed_margins(left, bottom=88))
    return figure([*still, *moving[opening]], note, frames, **layout)


def _timing(wait: int, motion: int) -> Spec:
    # Only a redraw re-aims the Back and Step buttons.
    return dict(mode="immediate", frame=dict(duration=wait, redraw=True), transition=dict(duration=motion))


def _caption(text: str) -> Spec:
    """A trace rather than an annotation: it changes as a glide begins, not when it ends."""
    look = dict(mode="text", text=[text], textposition="top right", textfont=dict(size=16), cliponaxis=False)
    return points(np.array([[0.0, 1.0]]), **look, **on_panel(_CAPTION_PANEL))
