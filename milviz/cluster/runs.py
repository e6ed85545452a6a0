"""From bags to their clusterings, each computed once inside `shared_work()`."""

from numbers import Integral

from milviz.bags import Bags, BagsLike, as_bags
from milviz.cluster.medoids import Runs, Start, k_medoids
from milviz.distances.matrices import kept_matrix
from milviz.distances.table import DistanceLike
from milviz.prepare.order import bag_order
from milviz.runtime.cache import shared


def cluster_runs(
    bags: BagsLike,
    k: int,
    scaling: str = "auto",
    distance: DistanceLike = "average",
    init: Start = "random",
    n_init: int = 1,
    seed: int | None = 0,
) -> Runs:
    """BAMIC's outcome from each of `n_init` starts: `starts`, `medoids`, `labels` and `costs`, a row each.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        k: the number of clusters.
        scaling: "auto", "min-max", "z-score" or "none".
        distance: a distance's name, or a function of two bags.
        init: "random", "partition", "k-medoids++", or the positions of k bags.
        n_init: the number of starts. The first ones are the same however many follow.
        seed: the seed of the starts; None gives other starts every time.

    Example:
        >>> import milviz
        >>> runs = milviz.cluster_runs([[[0]], [[1]], [[2]], [[10]], [[11]], [[13]]], 2, "none", n_init=4)
        >>> runs.labels.shape, sorted(runs.medoids[runs.best].tolist())
        ((4, 6), [1, 4])
    """
    cluster = _shared_cluster if isinstance(seed, Integral) else _cluster  # only a seed repeats its starts
    return cluster(as_bags(bags), k, scaling, distance, init, n_init, seed)


def _cluster(
    bags: Bags, k: int, scaling: str, distance: DistanceLike, init: Start, n_init: int, seed: int | None
) -> Runs:
    return k_medoids(kept_matrix(bags, scaling, distance), k, init, n_init, seed, bag_order(bags))


_shared_cluster = shared(_cluster)
