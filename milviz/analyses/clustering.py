"""The distance and the clustering that the BAMIC, Map and Distances pages share."""

from dataclasses import replace

import pandas as pd

from milviz.analyses import common
from milviz.analyses.common import BAG_LIST, SCALING, SEED, TOY_DRAW
from milviz.analyses.inputs import Inputs
from milviz.analyses.scripts import Code, call, printing_cautions, source
from milviz.analyses.settings import Choice, Number, Setting, explained, labelled
from milviz.bags import Array, Bags
from milviz.cautions import Caution
from milviz.cluster.bamic import BAMIC
from milviz.cluster.medoids import STARTS
from milviz.distances.matrices import distance_cautions, kept_matrix
from milviz.distances.table import DISTANCES
from milviz.prepare.concerns import data_cautions
from milviz.runtime.cache import shared_with_labels

PICKED = "picked"
_USUAL_K, _USUAL_MOST_K = 5, 100
_STARTS = STARTS | {PICKED: "the bags that you click on the BAMIC page"}


def _k_range(inputs: Inputs) -> Number:
    count, toy = len(inputs.drawn.bags), common.toy(inputs)
    usual = min(toy.k, count) if toy else min(_USUAL_K, max(count - 1, 1))
    return Number(1, count, usual, usual_high=_USUAL_MOST_K)


def is_drawn(inputs: Inputs) -> bool:
    """Whether the starting medoids are drawn, and not picked."""
    return inputs[START] != PICKED


DISTANCE = Setting(
    "distance",
    "Distance between bags",
    Choice(labelled(DISTANCES)),
    "The first three are the Hausdorff variants.\n"
    + explained({name: each.summary for name, each in DISTANCES.items()}),
    look="buttons",
    in_sidebar=True,
)
K = Setting(
    "k", "Clusters, k", _k_range, "How many clusters BAMIC makes, each around a medoid.", in_sidebar=True
)
START = Setting("start", "Start", Choice(labelled(_STARTS)), explained(_STARTS), width=150)
RESTARTS = Setting(
    "restarts",
    "Restarts",
    Choice(labelled((1, 5, 10, 50, 200))),
    "Try this many starts, and keep the one that ends with the lowest cost.",
    width=100,
    conditions=(is_drawn,),
)
PICKS = Setting(
    "picks",
    "Picks",
    common.bag_positions,
    "The starting medoids.",
    look="clicks",
    conditions=(lambda inputs: not is_drawn(inputs),),
    belongs_to=(*BAG_LIST, *TOY_DRAW),
)


def settings(*, can_pick: bool = False) -> list[Setting]:
    """Without the seed, which a page may need for more. One that cannot pick needs picks made already."""

    def starts(inputs: Inputs) -> Choice:
        return Choice(labelled(_STARTS if can_pick or inputs.asked(PICKS) else STARTS))

    start = replace(START, kind=starts)
    k = K.only_if(is_drawn, lambda inputs: f"k = {len(picks(inputs))}, the number of picked medoids.")
    return [*common.DATASET, DISTANCE, k, SCALING, start, RESTARTS, PICKS]


def picks(inputs: Inputs) -> list[int]:
    return list(map(int, inputs.get(PICKS, ())))


def matrix(inputs: Inputs) -> Array:
    return kept_matrix(inputs.bags, inputs[SCALING], inputs[DISTANCE])


def estimator(inputs: Inputs) -> BAMIC:
    model = BAMIC(distance=inputs[DISTANCE], scaling=inputs[SCALING])
    if not is_drawn(inputs):
        return model.set_params(n_clusters=len(picks(inputs)), init=picks(inputs))
    drawing = dict(init=inputs[START], n_init=inputs[RESTARTS], random_state=inputs[SEED])
    return model.set_params(n_clusters=inputs[K], **drawing)


@shared_with_labels
def fitted(model: BAMIC, bags: Bags) -> BAMIC:
    return BAMIC(**model.get_params()).fit(bags)


def clustering(inputs: Inputs) -> BAMIC:
    return fitted(estimator(inputs), inputs.bags)


def assignments(bags: Bags, model: BAMIC) -> pd.DataFrame:
    """A row per bag, with its label and its cluster."""
    labels = {} if bags.labels is None else {"label": bags.labels}
    return pd.DataFrame({"bag": bags.ids, **labels, "cluster": model.labels_ + 1})


def cautions(inputs: Inputs) -> list[Caution]:
    """On the data, and on a distance that is mostly 0."""
    return [*data_cautions(inputs.bags), *distance_cautions(inputs.bags, inputs[SCALING], inputs[DISTANCE])]


def matrix_code(inputs: Inputs) -> str:
    return "matrix = " + call("milviz.distance_matrix", Code("bags"), inputs[SCALING], inputs[DISTANCE])


def clustering_code(inputs: Inputs) -> list[str]:
    """Fits `model`, and prints the cautions."""
    return [f"model = {source(estimator(inputs))}.fit(bags)", printing_cautions("model.cautions_")]
