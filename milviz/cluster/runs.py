"""From bags to their distance matrix and its clusterings, each computed once inside `shared_work()`."""

import numpy as np

from milviz.bags import Array, Bags
from milviz.cautions import Caution
from milviz.cluster.medoids import Runs, Start, k_medoids
from milviz.distances.hausdorff import MOST_CHECKED, MOSTLY_ZERO, scaled_distances, zero_share
from milviz.distances.table import DISTANCES
from milviz.errors import require_option
from milviz.prepare.order import bag_order
from milviz.prepare.scaling import fit_scaling
from milviz.runtime.cache import shared


def distance_matrix(bags: Bags, scaling: str = "auto", distance: str = "average") -> Array:
    """The float32 bags × bags matrix, after a scaling fitted on these bags."""
    require_option("distance", distance, DISTANCES)
    return scaled_distances(fit_scaling(bags, scaling), bags)[distance]


def cluster_runs(
    bags: Bags,
    k: int,
    scaling: str = "auto",
    distance: str = "average",
    init: Start = "random",
    n_init: int = 1,
    seed: int | None = 0,
) -> Runs:
    """BAMIC's outcome from each of `n_init` starts."""
    if not isinstance(seed, int):  # not repeatable, so not shared
        return k_medoids(distance_matrix(bags, scaling, distance), k, init, n_init, seed, bag_order(bags))
    return _cluster(bags, k, scaling, distance, init if isinstance(init, str) else tuple(init), n_init, seed)


@shared
def _cluster(
    bags: Bags, k: int, scaling: str, distance: str, init: Start, n_init: int, seed: int | None
) -> Runs:
    return k_medoids(distance_matrix(bags, scaling, distance), k, init, n_init, seed, bag_order(bags))


def distance_cautions(bags: Bags, scaling: str = "auto", distance: str = "average") -> list[Caution]:
    """A caution if this variant is 0 for most pairs of bags."""
    share = _zero_share(bags, scaling, distance)
    if share <= MOSTLY_ZERO:
        return []
    alike = _zero_share(bags, scaling, "average") > MOSTLY_ZERO
    return [Caution("same instances" if alike else "zero distance", distance=distance, share=share)]


@shared
def _zero_share(bags: Bags, scaling: str, distance: str) -> float:
    some = bag_order(bags)[:MOST_CHECKED]
    return zero_share(distance_matrix(bags, scaling, distance)[np.ix_(some, some)])
