"""Purity, entropy, cost and silhouette against k."""

from typing import Any

import pandas as pd
import streamlit as st

import milviz
from milviz.analyses.scripts import Code, call, source
from milviz.cautions import Caution
from milviz.cluster.counts import parse_ks, usual_ks
from milviz.cluster.medoids import STARTS
from milviz.datasets.published import MUSK1_BANDS
from milviz.distances.table import DISTANCES
from milviz.errors import InputError
from milviz.figures.quality import quality_figure
from milviz.runtime.cache import remember
from milviz.ui import controls, display, history, reference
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
        typed = controls.text(
            "ks", "Values of k", help="Numbers and ranges, such as 2-10, 15.", placeholder="automatic"
        )
        own_bands = reference.edit() if kind == "labels" else None

if own_bands is not None:
    reference.require_sensible(own_bands, len(bags))
bands, bands_name = (own_bands, "your reference") if own_bands is not None else (None, "")
if bands is None and musk1 and kind == "labels":
    bands, bands_name = MUSK1_BANDS, "the paper's band"
if typed.strip():
    wanted = parse_ks(typed)
elif kind == "shape":
    wanted = milviz.dense_ks(len(bags))
else:
    wanted = [] if musk1 else usual_ks(len(bags))
ks = sorted({k for k in [*wanted, *([] if bands is None else bands["k"])] if k <= len(bags)})
if not ks:
    raise InputError(f"There are {len(bags)} bags: give values of k from 1 to {len(bags)} under More.")

if max(wanted, default=0) > len(bags):
    display.notice(f"There are {len(bags):,} bags, so higher values of k are left out.", "warning")

for distance in distances:
    display.cautions(milviz.distance_cautions(bags, view.scaling, distance))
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
last = first.iloc[-1]
headline = f"{measures[0]} {last[measures[0]]:.3f} at k = {ks[-1]}"
if kind == "labels":
    headline += f" ({last['purity_chance']:.3f} with shuffled labels)"
found = ["*milviz.data_cautions(bags)"]
found += [f"*{call('milviz.distance_cautions', Code('bags'), view.scaling, each)}" for each in distances]
more = []
if kind == "shape":
    suggestion = milviz.judge_k(first)
    display.cautions(suggestion.cautions)
    if suggestion.k:
        display.notice(str(suggestion))
        headline = str(suggestion)
    more = ["    print(milviz.judge_k(curves))"]
elif bands is None:
    display.notice("Purity rises with k even for shuffled labels: only the gap to the dotted line counts.")
else:
    checks = {name: milviz.against_bands(table, bands) for name, table in curves.items()}
    tallies = [
        f"{', '.join(name)} start: {table['inside'].sum()} of {len(table)}" for name, table in checks.items()
    ]
    inside = f"Inside {bands_name}: {'; '.join(tallies)}."
    display.notice(inside)
    headline += f". {inside}"
    if own_bands is None:
        display.cautions([Caution("fitted bands")], "quiet")
        found.append("milviz.Caution('fitted bands')")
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
cautions_code = source([Code(each) for each in found])
history.take_home(view, "Quality", headline, [*code, *more], [spec], tables, cautions_code=cautions_code)
