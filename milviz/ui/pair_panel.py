"""The Distances page's formulas, and its editor for toy bags."""

from typing import Any

import numpy as np
import streamlit as st

from milviz.bags import Array, Bags
from milviz.distances.hausdorff import Links
from milviz.ui import controls, datasets, settings

_TOOLS = {"add-a": "Add to A", "add-b": "Add to B", "move": "Move", "remove": "Remove"}
_INSTRUCTIONS = {
    "add-a": "Click anywhere to add an instance to A. Try one far away, and watch the three numbers.",
    "add-b": "Click anywhere to add an instance to B. Try one far away, and watch the three numbers.",
    "move": "Click an instance, then click where it should go.",
    "remove": "Click an instance to remove it. A bag keeps its last one.",
}
_REACH = 40


def formulas(links: Links, size_a: int, current: str) -> None:
    """Each variant's formula with this pair's numbers in it."""
    from_a, from_b = links.lengths[:size_a], links.lengths[size_a:]
    forms = {
        "average": (
            r"\dfrac{\sum_a d(a,B) + \sum_b d(b,A)}{|A| + |B|}",
            rf"\dfrac{{{from_a.sum():.4g} + {from_b.sum():.4g}}}{{{len(from_a)} + {len(from_b)}}}",
        ),
        "maximal": (
            r"\max(\max_a d(a,B),\ \max_b d(b,A))",
            rf"\max({from_a.max():.4g},\ {from_b.max():.4g})",
        ),
        "minimal": (r"\min_a d(a,B)", ""),
    }
    for name, (formula, numbers) in forms.items():
        with st.container(border=True, key="formula-current" if name == current else f"formula-{name}"):
            title = f"**{name}: {links.value(name):.4g}**" + " (drawn)" * (name == current)
            st.markdown(f"{title}\n\n${formula}$ " + f"${{}}= {numbers}$" * bool(numbers))
    st.caption("$d(a,B)$ is the length of the link from instance $a$ to its nearest instance in bag $B$.")


class Editor:
    """Turns clicks on the picture into edits of the toy data, which every page then uses."""

    def __init__(self, bags: Bags, pair: tuple[int, int]) -> None:
        self.bags, self.pair = bags, pair
        self.tool = controls.choice(
            "pen", "A click will", _TOOLS, help="Edits apply on every page.", look="buttons"
        )
        if settings.get("edits"):
            st.button(
                "Undo edits",
                help="Back to the data as drawn.",
                on_click=settings.put,
                kwargs=dict(edits=None),
            )
        owner, held = st.session_state.get("held_instance", (None, None))
        self.held = held if owner == (bags.fingerprint, pair, self.tool) else None

    @property
    def instruction(self) -> str:
        return _INSTRUCTIONS[self.tool]

    @property
    def canvas(self) -> Array:
        """The corners of the clickable space: the pair's extent, with room for an outlier."""
        both = np.vstack([self.bags[bag] for bag in self.pair])
        middle = (both.min(axis=0) + both.max(axis=0)) / 2
        reach = max(np.ptp(both, axis=0).max() / 2 + 0.7, 3) * np.array([1.25, 1])
        return np.array([middle - reach, middle + reach]).clip(-_REACH, _REACH)

    @property
    def held_point(self) -> Array | None:
        return None if self.held is None else self.bags[self.held[0]][self.held[1]]

    def click(self, points: list[dict[str, Any]]) -> None:
        point = (float(points[0]["x"]), float(points[0]["y"]))
        _, bag, instance = min(
            (float(np.hypot(*(row - point))), bag, at)
            for bag in self.pair
            for at, row in enumerate(self.bags[bag])
        )
        if self.tool == "remove":
            datasets.add_edit(bag, instance, None)
        elif self.tool != "move":
            datasets.add_edit(self.pair[self.tool == "add-b"], None, point)
        elif self.held is None:
            st.session_state["held_instance"] = (
                (self.bags.fingerprint, self.pair, self.tool),
                (bag, instance),
            )
        else:
            datasets.add_edit(self.held[0], self.held[1], point)
            del st.session_state["held_instance"]
