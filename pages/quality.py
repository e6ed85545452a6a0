"""Purity, entropy, cost and silhouette against k."""

import streamlit as st

from milviz.analyses import quality
from milviz.analyses.clustering import K
from milviz.analyses.inputs import Inputs
from milviz.analyses.quality import ALSO, KS, MEASURES, RUNS, STARTS_DRAWN
from milviz.figures.quality import quality_figure
from milviz.ui.panels import reference, take_home
from milviz.ui.widgets import controls, display


def show(inputs: Inputs) -> None:
    display.header(
        "Quality",
        "How good are the clusters as k grows? Each point is the mean of many starts, with its spread.",
    )
    with controls.row():
        controls.draw(inputs, MEASURES, STARTS_DRAWN, ALSO)
        with st.popover(
            "More", icon=":material/tune:", help="The values of k, the starts and your own reference."
        ):
            controls.draw(inputs, RUNS, KS)
            reference.editor(inputs)
    result = quality.result(inputs)
    if result.has_left_out:
        display.notice(f"There are {len(inputs.bags):,} bags, so higher values of k are left out.", "warning")
    on_bands = result.bands.cautions if result.bands else ()
    display.cautions(caution for caution in result.cautions if caution not in on_bands)
    bands, name = (result.bands.table, result.bands.name) if result.bands else (None, "")
    spec = quality_figure(result.curves, result.measures, bands, name, inputs[K])
    display.chart(spec, "Quality against k", fill_below=290)
    if result.finding:
        display.notice(result.finding)
    display.cautions(on_bands, "quiet")
    if result.bands:
        display.table(result.tables["Bands"], "bands", height="content")
    with st.expander("All the numbers", on_change="rerun", key="numbers") as numbers:
        if numbers.open:
            display.table(result.tables["Curves"], "quality")
    take_home.offer("quality", inputs, result, [spec])
