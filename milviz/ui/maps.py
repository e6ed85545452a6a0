"""The map that a page draws on: UMAP when it is ready, and MDS until then."""

from concurrent.futures import Future, wait
from typing import Any

import streamlit as st

from milviz.bags import Array
from milviz.datasets.toys import TOYS
from milviz.embed import mds_map, umap_inputs
from milviz.errors import InputError
from milviz.runtime.cache import remember
from milviz.ui import controls, umap_worker
from milviz.ui.view import View
from milviz.ui.visitor import visitor

_WORTH_WAITING_BAGS = 300
# Least, most and default.
_SPACING = (0.0, 1.0, 0.1)


def mds(view: View) -> Array:
    return remember(("mds", view.key), lambda: mds_map(view.matrix()))


def _neighbours(view: View) -> tuple[int, int, int]:
    toy = TOYS.get(view.dataset.key)
    return 2, 100, toy.neighbours if toy else 15


def umap_controls(view: View, enabled: bool) -> tuple[int, float]:
    look: dict[str, Any] = dict(width=150, disabled=not enabled)
    hint = "How many neighbours UMAP looks at: few show detail, many the overall shape."
    n_neighbors = controls.number("neighbours", "Neighbours", *_neighbours(view), help=hint, **look)
    hint = "UMAP's min_dist: how tightly points may be packed."
    return n_neighbors, controls.number("spacing", "Spacing", *_SPACING, step=0.05, help=hint, **look)


def coordinates(view: View, method: str) -> tuple[Array, str, str]:
    """The map, the method that really made it, and a sentence if that is not the one asked for."""
    if method == "MDS":
        return mds(view), "MDS", ""
    n_neighbors, min_dist = (
        controls.stored_number("neighbours", *_neighbours(view)),
        controls.stored_number("spacing", *_SPACING),
    )
    try:
        future = umap_worker.request(
            (view.key, n_neighbors, min_dist, view.seed),
            visitor().token,
            lambda: (*umap_inputs(view.matrix(), n_neighbors, mds(view)), min_dist, view.seed),
        )
    except InputError as error:
        return mds(view), "MDS", f"This is MDS: {error}"
    compiled = umap_worker.start()
    if compiled and len(view.bags) <= _WORTH_WAITING_BAGS:
        wait([future], timeout=0.5)
    if not future.done() or future.cancelled():
        with st.sidebar:
            _rerun_when_done(future)
        reason = "is computed" if compiled else "starts (up to a minute)"
        return mds(view), "MDS", f"This is MDS, while UMAP {reason}; it will switch."
    if future.exception():
        return mds(view), "MDS", "This is MDS: UMAP could not lay out these bags. Try other parameters."
    return future.result(), "UMAP", ""


@st.fragment(run_every=0.5)
def _rerun_when_done(future: Future) -> None:
    if future.done():
        st.rerun()
