"""The Distances page: how the distance between two bags comes about."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from milviz.analyses import clustering, common
from milviz.analyses.clustering import DISTANCE
from milviz.analyses.common import BAG, SCALING, SEED, SUBSAMPLE, SUMMARISE, bag_choice
from milviz.analyses.inputs import Inputs
from milviz.analyses.result import Result
from milviz.analyses.settings import Choice, Setting
from milviz.bags import Array, Bags
from milviz.cluster.bamic import BAMIC
from milviz.distances.links import Working
from milviz.distances.matrices import MOSTLY_ZERO, expecting, kept_matrix, zero_share
from milviz.distances.table import DISTANCES, HAUSDORFF
from milviz.embed import neighbours_shared
from milviz.figures.style import thinned
from milviz.prepare.scaling import fit_scaling
from milviz.runtime.cache import shared

_TRIED_BAGS, _TRIED_INSTANCES, _MOST_TRIED = 40, 3000, 10_000


def _is_editable(inputs: Inputs) -> bool:
    """Whether a place in the picture is a place in the toy data."""
    is_reduced = inputs.get(SUBSAMPLE) or inputs[SUMMARISE]
    return common.toy(inputs) is not None and inputs[SCALING] == "none" and not is_reduced


BAG_A = replace(BAG, key="a", label="Bag A", width=180, only_shows=False)
BAG_B = replace(BAG_A, key="b", label="Bag B", kind=lambda inputs: bag_choice(inputs.drawn.bags, 1))
PEN = Setting(
    "pen",
    "A click will",
    Choice({"add-a": "Add to A", "add-b": "Add to B", "move": "Move", "remove": "Remove"}),
    "Edits apply on every page.",
    look="buttons",
    conditions=(_is_editable,),
    only_shows=True,
)


def settings() -> list[Setting]:
    return [*clustering.settings(), SEED.only_if(clustering.is_drawn), BAG_A, BAG_B, PEN]


@dataclass(frozen=True)
class Pair:
    """Two bags' scaled instances, and how each distance between them comes about."""

    first: Array
    second: Array
    workings: dict[str, Working]


@dataclass(frozen=True)
class DistancesResult(Result):
    matrix: Array
    value: float
    clustering: BAMIC


def _compared(inputs: Inputs) -> list[str]:
    return list(dict.fromkeys([*HAUSDORFF, inputs[DISTANCE]]))


def pair(inputs: Inputs) -> Pair:
    """Apart from `result`, so that it can be drawn before the whole matrix is known."""
    return _pair(inputs.bags, inputs[SCALING], inputs[BAG_A], inputs[BAG_B], _compared(inputs))


@shared
def _pair(bags: Bags, scaling: str, a: int, b: int, distances: list[str]) -> Pair:
    first, second = (fit_scaling(bags, scaling).apply(bags[at]) for at in (a, b))
    return Pair(first, second, {name: DISTANCES[name].working(first, second) for name in distances})


@shared
def _agreement(bags: Bags, scaling: str, distances: list[str]) -> dict[str, float]:
    matrices = {name: kept_matrix(bags, scaling, name) for name in distances}
    pairs = combinations(distances, 2)
    return {f"{one} and {other}": neighbours_shared(matrices[one], matrices[other]) for one, other in pairs}


@shared
def useless_variants(bags: Bags) -> dict[str, float]:
    """The variants that are 0 for most pairs of a few bags, with that share. It is quick on any data."""
    chosen = thinned(len(bags), _TRIED_BAGS)
    few = bags.subset(chosen[: max(2, bags.sizes[chosen].cumsum().searchsorted(_TRIED_INSTANCES))])
    if len(few) < 2 or len(few.instances) > _MOST_TRIED or not np.isfinite(few.instances).all():
        return {}
    with expecting(HAUSDORFF):
        shares = {name: zero_share(kept_matrix(few, "none", name)) for name in HAUSDORFF}
    return {name: share for name, share in shares.items() if share > MOSTLY_ZERO}


def result(inputs: Inputs) -> DistancesResult:
    bags, a, b = inputs.bags, inputs[BAG_A], inputs[BAG_B]
    with expecting(HAUSDORFF):
        shares = _agreement(bags, inputs[SCALING], _compared(inputs))
    agreement = {"variants": list(shares), "shared neighbours": [f"{share:.0%}" for share in shares.values()]}
    matrix, between = clustering.matrix(inputs), f"bags {bags.ids[a]} and {bags.ids[b]}"
    return DistancesResult(
        matrix,
        float(matrix[a, b]),
        clustering.clustering(inputs),
        headline=f"{inputs[DISTANCE]} distance {matrix[a, b]:.4g} between {between}",
        code=[
            clustering.matrix_code(inputs),
            f"print(f'{inputs[DISTANCE]} distance {{matrix[{a}, {b}]:.4g}}')",
            *clustering.clustering_code(inputs),
            "print(milviz.cluster_table(bags, model.labels_, model.medoid_indices_).to_string())",
        ],
        cautions=clustering.cautions(inputs),
        tables={"Agreement": pd.DataFrame(agreement)},
    )
