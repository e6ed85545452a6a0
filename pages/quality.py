"""Purity, entropy, cost and silhouette against k."""

import re
from typing import Any

import pandas as pd
import streamlit as st

import milviz
from milviz.cluster.quality import MUSK1_BANDS, usual_ks
from milviz.errors import InputError
from milviz.figures.quality import quality_figure
from milviz.options import DISTANCES, STARTS
from milviz.runtime.cache import remember
from milviz.scripts import Code, call
from milviz.ui import controls, display, gates, history, reference
from milviz.ui.view import current

view = current()
bags = view.bags
musk1 = remember(("sample", bags.fingerprint), lambda: milviz.recognise_sample(bags)) == "musk1"
display.header(
    "Quality", "How good are the clusters as k grows? Each point is the mean of many starts, with its spread."
)

with controls.row():
    kinds = {"labels": "Purity, entropy"} if len(bags.classes) > 1 else {}
    hint = "Purity and entropy compare the clusters with the labels; cost and silhouette need none."
    kind = controls.choice(
        "measures", "Measures", kinds | {"shape": "Cost, silhouette"}, help=hint, look="buttons"
    )
    usual = ["random", "partition"] if musk1 else ["random"]
    starts = (
        controls.several("starts", "Starts", list(STARTS), usual, help=controls.explained(STARTS)) or usual
    )
    others = [name for name in DISTANCES if name != view.distance]
    hint = "Overlay other variants on the one chosen in the sidebar."
    distances = [view.distance, *controls.several("also", "Also draw", others, [], help=hint)]
    with st.popover(
        "More", icon=":material/tune:", help="The values of k, the starts and your own reference."
    ):
        usual_count = 200 if len(bags) <= 300 else 10 if len(bags) <= 2500 else 3
        counts = (3, 10, 50, 200, 500)
        n_init = controls.choice(
            "runs", "Starts per point", counts, usual_count, help="More are steadier.", look="slider"
        )
        typed = controls.text("ks", "Values of k", help="Separated by commas.", placeholder="automatic")
        own_bands = reference.edit() if kind == "labels" else None

if own_bands is not None:
    reference.require_sensible(own_bands, len(bags))
bands, bands_name = (own_bands, "your reference") if own_bands is not None else (None, "")
if bands is None and musk1 and kind == "labels":
    bands, bands_name = MUSK1_BANDS, "the paper's band"
ks = [int(k) for k in re.findall(r"\d{1,6}", typed)][:30] or (
    [] if musk1 and bands is not None else usual_ks(len(bags))
)
ks = sorted({k for k in [*ks, *([] if bands is None else bands["k"])] if 1 <= k <= len(bags)})
if not ks:
    raise InputError(f"There are {len(bags)} bags: give values of k from 1 to {len(bags)} under More.")

gates.distance_caution(view)
common: dict[str, Any] = dict(scaling=view.scaling, n_init=n_init, seed=view.seed)
curves = {
    (distance, start): milviz.quality_curves(bags, ks, distance=distance, init=start, **common)
    for distance in distances
    for start in starts
}
measures = ("purity", "entropy") if kind == "labels" else ("cost", "silhouette")
spec = display.chart(
    quality_figure(curves, measures, bands, bands_name, view.k), "Quality against k", fill_below=290
)

first = next(iter(curves.values()))
tables = {"Curves": pd.concat(curves, names=["distance", "start"]).reset_index(level=[0, 1])}
headline = f"{measures[0]} {first[measures[0]].iloc[-1]:.3f} at k = {ks[-1]}"
cautions = []
if kind == "shape":
    best = milviz.suggest_k(first)
    display.notice(f"The silhouette suggests k = {best}." if best else "No k gives separated clusters.")
elif bands is None:
    display.notice("Purity rises with k even for shuffled labels: only the gap to the dotted line counts.")
else:
    checks = {name: milviz.against_bands(table, bands) for name, table in curves.items()}
    tallies = [
        f"{', '.join(name)} start: {table['inside'].sum()} of {len(table)}" for name, table in checks.items()
    ]
    cautions = [f"Inside {bands_name}: {'; '.join(tallies)}."]
    if own_bands is None:
        cautions.append(
            "The bands (Zhang and Zhou, 2009) are for the average distance. The paper's own scaling and "
            "start are unknown: min-max with the partition start was chosen because it fits."
        )
    display.notice(" ".join(cautions))
    tables["Bands"] = reference.comparison(checks)
    display.table(tables["Bands"], "bands", height="content")
with st.expander("All the numbers", on_change="rerun", key="numbers") as numbers:
    if numbers.open:
        display.table(tables["Curves"], "quality")
code = [
    f"for distance, init in {list(curves)}:",
    "    curves = "
    + call(
        "milviz.quality_curves", Code("bags"), ks, distance=Code("distance"), init=Code("init"), **common
    ).replace("\n", "\n    "),
    "    print(distance, init, curves.to_string(float_format='%.3f'), sep='\\n')",
]
history.take_home(view, "Quality", headline, code, [spec], tables, cautions)
