"""Where the bags lie on a map."""

from dataclasses import dataclass

from milviz.analyses import clustering, common
from milviz.analyses.clustering import DISTANCE
from milviz.analyses.common import SCALING, SEED
from milviz.analyses.inputs import Inputs
from milviz.analyses.scripts import Code, call
from milviz.analyses.settings import Number, Setting
from milviz.bags import Array, Bags
from milviz.distances.matrices import kept_matrix
from milviz.embed import mds_map, umap_map
from milviz.runtime.cache import shared

_USUAL_NEIGHBOURS = 15


@dataclass(frozen=True)
class Layout:
    """`remark` says why `method` is not the one that was asked for, if so."""

    xy: Array
    method: str
    remark: str = ""


def _neighbours(inputs: Inputs) -> Number:
    toy = common.toy(inputs)
    return Number(2, 100, toy.neighbours if toy else _USUAL_NEIGHBOURS)


NEIGHBOURS = Setting(
    "neighbours",
    "Neighbours",
    _neighbours,
    "How many neighbours UMAP looks at: few show detail, many the overall shape.",
    width=150,
)
SPACING = Setting(
    "spacing",
    "Spacing",
    Number(0.0, 1.0, 0.1, 0.05),
    "UMAP's min_dist: how tightly points may be packed.",
    width=150,
)


def umap_settings(method: Setting) -> list[Setting]:
    """They are in use while the setting `method` is at UMAP."""
    return [each.only_if(lambda inputs: inputs[method] == "UMAP") for each in (NEIGHBOURS, SPACING)]


@shared
def mds(bags: Bags, scaling: str, distance: str) -> Array:
    return mds_map(kept_matrix(bags, scaling, distance))


def layout(inputs: Inputs, method: str) -> Layout:
    """In this process. The pages get the same UMAP from a worker, as its first call takes up to a minute."""
    if method == "MDS":
        return Layout(mds(inputs.bags, inputs[SCALING], inputs[DISTANCE]), method)
    xy = umap_map(clustering.matrix(inputs), inputs[NEIGHBOURS], inputs[SPACING], inputs[SEED])
    return Layout(xy, method)


def layout_code(inputs: Inputs, method: str) -> list[str]:
    """Makes `matrix` and `xy`."""
    if method == "MDS":
        return [clustering.matrix_code(inputs), "xy = milviz.mds_map(matrix)"]
    chosen = dict(n_neighbors=inputs[NEIGHBOURS], min_dist=inputs[SPACING], seed=inputs[SEED])
    return [clustering.matrix_code(inputs), "xy = " + call("milviz.umap_map", Code("matrix"), **chosen)]
