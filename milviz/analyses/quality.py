"""The Quality page: purity, entropy, cost and silhouette against k."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from milviz.analyses import bands as reference
from milviz.analyses.bands import BANDS
from milviz.analyses.clustering import DISTANCE, K
from milviz.analyses.common import DATASET, SCALING, SEED
from milviz.analyses.inputs import Inputs
from milviz.analyses.result import Result
from milviz.analyses.scripts import Code, call, printing_cautions, source
from milviz.analyses.settings import Choice, Setting, Several, Text, explained, labelled
from milviz.cautions import Caution
from milviz.cluster.counts import dense_ks, judge_k, parse_ks, usual_ks
from milviz.cluster.curves import against_bands, quality_curves
from milviz.cluster.medoids import STARTS
from milviz.distances.matrices import distance_cautions
from milviz.distances.table import DISTANCES
from milviz.errors import InputError
from milviz.prepare.concerns import data_cautions

# A line on the chart: its distance and its start.
Line = tuple[str, str]


def _measures(inputs: Inputs) -> Choice:
    with_labels = {"labels": "Purity, entropy"} if len(inputs.drawn.bags.classes) > 1 else {}
    return Choice(with_labels | {"shape": "Cost, silhouette"})


def _starts(inputs: Inputs) -> Several:
    usual = ["random", "partition"] if reference.sample_name(inputs.bags) == "musk1" else ["random"]
    return Several(labelled(STARTS), usual, when_empty=usual)


def _other_distances(inputs: Inputs) -> Several:
    others = [name for name in DISTANCES if name != inputs[DISTANCE]]
    return Several(labelled(others), implied=[inputs[DISTANCE]])


def _run_counts(inputs: Inputs) -> Choice:
    """By default, as many as are quick."""
    count = len(inputs.drawn.bags)
    usual = next((runs for most_bags, runs in ((300, 200), (2500, 10)) if count <= most_bags), 3)
    return Choice(labelled((3, 10, 50, 200, 500)), usual)


MEASURES = Setting(
    "measures",
    "Measures",
    _measures,
    "Purity and entropy compare the clusters with the labels; cost and silhouette need none.",
    look="buttons",
)
STARTS_DRAWN = Setting("starts", "Starts", _starts, explained(STARTS))
ALSO = Setting(
    "also",
    "Also draw",
    _other_distances,
    "Overlay other distances on the one in the sidebar.",
    look="menu",
    width=230,
)
RUNS = Setting("runs", "Starts per point", _run_counts, "More are steadier.", look="slider")
KS = Setting(
    "ks",
    "Values of k",
    Text(),
    "Numbers and ranges, such as 2-10, 15. Without any, they suit the data.",
    belongs_to=("data",),
)


def settings() -> list[Setting]:
    marked_k = replace(K, help="The k of the other pages, which is marked on the chart.", only_shows=True)
    bands = BANDS.only_if(lambda inputs: inputs[MEASURES] == "labels")
    return [*DATASET, DISTANCE, marked_k, SCALING, SEED, MEASURES, STARTS_DRAWN, ALSO, RUNS, KS, bands]


def distances(inputs: Inputs) -> list[str]:
    return [inputs[DISTANCE], *inputs[ALSO]]


@dataclass(frozen=True)
class QualityResult(Result):
    """
    Attributes:
        checks: for each line, which of its points are inside the bands.
        finding: a sentence on what the chart shows.
        has_left_out: whether some values of k were more than there are bags.
    """

    curves: dict[Line, pd.DataFrame]
    measures: tuple[str, str]
    bands: reference.Bands | None
    checks: dict[Line, pd.DataFrame]
    finding: str
    has_left_out: bool


def _wanted_ks(inputs: Inputs, bands: reference.Bands | None) -> list[int]:
    if inputs[KS]:
        return parse_ks(inputs[KS])
    if inputs[MEASURES] == "shape":
        return dense_ks(len(inputs.bags))
    return [] if reference.sample_name(inputs.bags) == "musk1" and bands else usual_ks(len(inputs.bags))


def result(inputs: Inputs) -> QualityResult:
    bags, has_labels = inputs.bags, inputs[MEASURES] == "labels"
    bands = reference.bands(inputs) if has_labels else None
    wanted = {*_wanted_ks(inputs, bands), *(bands.table["k"] if bands else ())}
    ks = sorted(int(k) for k in wanted if k <= len(bags))
    if not ks:
        raise InputError(f"There are {len(bags)} bags: give values of k from 1 to {len(bags)} under More.")
    drawn = distances(inputs)
    alike: dict[str, Any] = dict(scaling=inputs[SCALING], n_init=inputs[RUNS], seed=inputs[SEED])
    curves = {
        (distance, start): quality_curves(bags, ks, distance=distance, init=start, **alike)
        for distance in drawn
        for start in inputs[STARTS_DRAWN]
    }
    first = next(iter(curves.values()))
    last = first.iloc[-1]
    tables = {"Curves": pd.concat(curves, names=["distance", "start"]).reset_index(level=[0, 1])}
    cautions = data_cautions(bags)
    for distance in drawn:
        cautions = [*cautions, *distance_cautions(bags, inputs[SCALING], distance)]
    code, checks = _curves_code(list(curves), ks, alike), {}

    if not has_labels:
        suggestion = judge_k(first)
        finding = str(suggestion) if suggestion.k else ""
        headline = finding or f"cost {last['cost']:.3f} at k = {ks[-1]}"
        cautions += suggestion.cautions
        code.append("    print(milviz.judge_k(curves))")
    else:
        finding = "Purity rises with k even for shuffled labels: only the gap to the dotted line counts."
        chance = f"{last['purity_chance']:.3f} with shuffled labels"
        headline = f"purity {last['purity']:.3f} at k = {ks[-1]} ({chance})"
    if bands:
        checks = {line: against_bands(table, bands.table) for line, table in curves.items()}
        finding = reference.tally(bands, checks)
        headline += f". {finding}"
        tables["Bands"] = reference.comparison(checks)
        cautions += bands.cautions
        code.append(f"    print(milviz.against_bands(curves{bands.argument}).to_string())")
    code.append(_cautions_code(inputs, drawn, bands.cautions if bands else ()))
    measures = ("purity", "entropy") if has_labels else ("cost", "silhouette")
    about = (curves, measures, bands, checks, finding, len(ks) < len(wanted))
    return QualityResult(*about, headline=headline, code=code, cautions=cautions, tables=tables)


def _curves_code(lines: list[Line], ks: list[int], alike: dict[str, Any]) -> list[str]:
    return [
        f"ks = {ks}",
        f"alike = {source(alike)}",
        f"for distance, init in {lines}:",
        "    curves = milviz.quality_curves(bags, ks, distance=distance, init=init, **alike)",
        "    print(distance, init, curves.to_string(float_format='%.3f'), sep='\\n')",
    ]


def _cautions_code(inputs: Inputs, distances: list[str], more: tuple[Caution, ...]) -> str:
    parts = ["*milviz.data_cautions(bags)"]
    parts += [
        "*" + call("milviz.distance_cautions", Code("bags"), inputs[SCALING], name) for name in distances
    ]
    parts += [call("milviz.Caution", caution.kind) for caution in more]
    return printing_cautions(source([Code(part) for part in parts]))
