"""The Distances page's formulas, and its editor for toy bags."""

from typing import Any

import numpy as np
import streamlit as st

from milviz.analyses.common import EDITS
from milviz.analyses.distances import BAG_A, BAG_B, PEN
from milviz.analyses.inputs import Inputs
from milviz.bags import Array
from milviz.distances.links import Working
from milviz.distances.table import DISTANCES, HAUSDORFF
from milviz.ui.state import settings
from milviz.ui.widgets import controls

_INSTRUCTIONS = {
    "add-a": "Click anywhere to add an instance to A. Try one far away, and watch the numbers.",
    "add-b": "Click anywhere to add an instance to B. Try one far away, and watch the numbers.",
    "move": "Click an instance, then click where it should go.",
    "remove": "Click an instance to remove it. A bag keeps its last one.",
}
_FURTHEST = 40


def formulas(workings: dict[str, Working], current: str) -> None:
    """Each distance's formula with this pair's numbers in it."""
    for name in sorted(workings, key=lambda name: name in HAUSDORFF):  # any other is the chosen one
        working = workings[name]
        with st.container(border=True, key="formula-current" if name == current else f"formula-{name}"):
            title, formula = f"**{name}: {working.value:.4g}**", f"${DISTANCES[name].formula}$"
            if name == current and working.links:
                title += " (drawn)"
            if working.numbers:
                formula += f" ${{}}= {working.numbers}$"
            st.markdown(f"{title}\n\n{formula}")
            if name not in HAUSDORFF and DISTANCES[name].note:
                st.caption(DISTANCES[name].note)
    st.caption(DISTANCES["average"].note)


class Editor:
    """Turns clicks on the picture into edits of the toy data, which every page then uses."""

    def __init__(self, inputs: Inputs) -> None:
        self.bags, self.edits, self.pen = inputs.bags, inputs[EDITS], inputs[PEN]
        self.pair = (inputs[BAG_A], inputs[BAG_B])
        self._subject = (self.bags.fingerprint, self.pair, self.pen)
        subject, lifted = st.session_state.get("lifted_instance", (None, None))
        self._lifted = lifted if subject == self._subject else None  # the bag and the instance being moved

    def undo_button(self) -> None:
        if self.edits:
            controls.setter("Undo edits", "Back to the data as drawn.", {EDITS.key: None})

    @property
    def instruction(self) -> str:
        return _INSTRUCTIONS[self.pen]

    @property
    def canvas(self) -> Array:
        """The corners of the clickable space: the pair's extent, with room for an outlier."""
        both = np.vstack([self.bags[bag] for bag in self.pair])
        middle = (both.min(axis=0) + both.max(axis=0)) / 2
        reach = max(np.ptp(both, axis=0).max() / 2 + 0.7, 3) * np.array([1.25, 1])
        return np.array([middle - reach, middle + reach]).clip(-_FURTHEST, _FURTHEST)

    @property
    def lifted_point(self) -> Array | None:
        if self._lifted is None:
            return None
        bag, instance = self._lifted
        return self.bags[bag][instance]

    def click(self, points: list[dict[str, Any]]) -> None:
        x, y = float(points[0]["x"]), float(points[0]["y"])
        _, bag, instance = min(
            (float(np.hypot(*(row - (x, y)))), bag, at)
            for bag in self.pair
            for at, row in enumerate(self.bags[bag])
        )
        if self.pen == "remove":
            self._add_edit(bag, instance)
        elif self.pen != "move":
            a, b = self.pair
            self._add_edit(a if self.pen == "add-a" else b, "", f"{x:.2f}", f"{y:.2f}")
        elif self._lifted is None:
            st.session_state["lifted_instance"] = (self._subject, (bag, instance))
        else:
            self._add_edit(*self._lifted, f"{x:.2f}", f"{y:.2f}")
            del st.session_state["lifted_instance"]

    def _add_edit(self, *parts: Any) -> None:
        settings.put(**{EDITS.key: [*self.edits, "_".join(map(str, parts))]})
