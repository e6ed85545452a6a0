"""The map that a page draws on: UMAP when it is ready, and MDS until then."""

from concurrent.futures import Future, wait
from dataclasses import replace

import streamlit as st

from milviz.analyses import layouts
from milviz.analyses.clustering import DISTANCE
from milviz.analyses.common import SCALING, SEED
from milviz.analyses.inputs import Inputs
from milviz.analyses.layouts import NEIGHBOURS, SPACING, Layout
from milviz.bags import Array, Bags
from milviz.distances.matrices import kept_matrix
from milviz.embed import umap_inputs
from milviz.errors import InputError
from milviz.runtime.cache import shared
from milviz.ui.server import umap_worker
from milviz.ui.state.visitor import visitor

_WORTH_WAITING_BAGS, _WAIT_SECONDS = 300, 0.5


@shared
def _neighbourhoods(bags: Bags, scaling: str, distance: str, count: int) -> tuple[Array, Array, Array]:
    return umap_inputs(kept_matrix(bags, scaling, distance), count, layouts.mds(bags, scaling, distance))


def layout(inputs: Inputs, method: str) -> Layout:
    """What `layouts.layout` gives, without waiting for UMAP."""
    mds = layouts.layout(inputs, "MDS")
    if method == "MDS":
        return mds
    try:
        near = _neighbourhoods(inputs.bags, inputs[SCALING], inputs[DISTANCE], inputs[NEIGHBOURS])
    except InputError as error:
        return replace(mds, remark=f"This is MDS: {error}")
    future = umap_worker.request(visitor().token, *near, inputs[SPACING], inputs[SEED])
    is_compiled = umap_worker.start()
    if is_compiled and len(inputs.bags) <= _WORTH_WAITING_BAGS:
        wait([future], timeout=_WAIT_SECONDS)
    if not future.done() or future.cancelled():
        with st.sidebar:
            _rerun_when_done(future)
        reason = "is computed" if is_compiled else "starts (up to a minute)"
        return replace(mds, remark=f"This is MDS, while UMAP {reason}; it will switch.")
    if future.exception():
        return replace(mds, remark="This is MDS: UMAP could not lay out these bags. Try other parameters.")
    return Layout(future.result(), "UMAP")


@st.fragment(run_every=_WAIT_SECONDS)
def _rerun_when_done(future: Future) -> None:
    if future.done():
        st.rerun()
