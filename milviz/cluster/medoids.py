"""k-medoids on a symmetric distance matrix: the mathematics of BAMIC."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TypeAlias

import numpy as np

from milviz.bags import Array
from milviz.cluster.seeds import Seed, generator
from milviz.errors import InputError, require_number, require_option
from milviz.runtime.cache import read_only
from milviz.runtime.kernels import kernel
from milviz.runtime.threads import run_all

Start: TypeAlias = str | Sequence[int] | Array

STARTS = {
    "random": "k bags drawn at random",
    "partition": "the medoids of k random groups",
    "k-medoids++": "bags drawn to lie far apart",
}
# The cost never rises and ties go one way, so runs end long before this.
MAX_ROUNDS = 300
_CELLS_PER_TASK = 2_000_000


@dataclass(frozen=True)
class Step:
    """The state after one step: "start", "assign" or "update". `changed` counts bags or medoids."""

    kind: str
    medoids: Array
    labels: Array  # -1 before the first assignment
    cost: float
    changed: int


@dataclass(frozen=True)
class Runs:
    """The outcome of several starts, one row each. The cost sums each bag's distance to its medoid."""

    starts: Array
    medoids: Array
    labels: Array
    costs: Array

    @property
    def best(self) -> int:
        return int(self.costs.argmin())


def k_medoids(
    matrix: Array,
    k: int,
    init: Start = "random",
    n_init: int = 1,
    seed: Seed = 0,
    order: Array | None = None,
) -> Runs:
    """Cluster from `n_init` starts. The first starts are the same however many follow.

    Starts are drawn from the bags as `order` lists them, and a tie for a medoid goes to the first there.
    """
    require_settings(len(matrix), k, init, n_init)
    matrix, random = for_kernels(matrix), generator(seed)
    order = np.arange(len(matrix)) if order is None else order
    ranks = order.argsort()
    if not isinstance(init, str):
        return run_from(matrix, np.array([init], np.int64), ranks)
    starts = [_draw_start(matrix, k, init, random, order, ranks) for _ in range(n_init)]
    return run_from(matrix, np.array(starts), ranks)


def require_settings(n_bags: int, k: int, init: Start, n_init: int) -> None:
    """Refuse settings with which this many bags cannot be clustered."""
    if not isinstance(k, Integral):
        raise InputError(f"k (n_clusters) must be a whole number from 1 to {n_bags}; got {k!r}.")
    if not 1 <= k <= n_bags:
        raise InputError(
            f"k (n_clusters) is {k}, but there are {n_bags} bags: choose a k from 1 to {n_bags}."
        )
    require_number("n_init", n_init, Integral, 1)
    if isinstance(init, str) or not np.iterable(init):
        require_option("init", init, STARTS)
        return
    given = list(init)
    valid = {int(at) for at in given if isinstance(at, Integral) and 0 <= int(at) < n_bags}
    if isinstance(init, set | dict) or len(given) != k or len(valid) != k:
        raise InputError(f"init must list {k} different bags by position, from 0 to {n_bags - 1}.")


def for_kernels(matrix: Array) -> Array:
    """Always read-only, as a kept matrix is: numba would compile every kernel again for a writable one."""
    return read_only(np.ascontiguousarray(matrix))


def run_from(matrix: Array, starts: Array, ranks: Array) -> Runs:
    """Run to the end from each row of starting medoids. A tie for a medoid goes to the lowest rank."""
    runs = Runs(starts, starts.copy(), np.empty((len(starts), len(matrix)), np.int32), np.empty(len(starts)))
    size = max(1, _CELLS_PER_TASK // len(matrix) ** 2)

    def work(at: int) -> None:
        part = slice(at, at + size)
        stale = np.zeros(starts.shape[1], bool)
        _converge(matrix, runs.medoids[part], runs.labels[part], runs.costs[part], stale, ranks)

    run_all(work, range(0, len(starts), size), "Clustering")
    return runs


def steps_from(matrix: Array, start: Array, order: Array | None = None) -> list[Step]:
    """Every step of one run, made by the same two kernels as `run_from`."""
    matrix = for_kernels(matrix)
    ranks = np.arange(len(matrix)) if order is None else order.argsort()
    medoids, labels = start.copy(), np.full(len(matrix), -1, np.int32)
    steps = [Step("start", medoids.copy(), labels.copy(), np.nan, 0)]
    stale = np.ones(len(medoids), np.bool_)

    def record(kind: str, changed: int) -> None:
        cost = matrix[medoids[labels], np.arange(len(matrix))].sum(dtype=np.float64)
        steps.append(Step(kind, medoids.copy(), labels.copy(), float(cost), changed))

    for _ in range(MAX_ROUNDS):
        record("assign", _assign(matrix, medoids, labels, stale))
        record("update", _update(matrix, medoids, labels, stale, ranks))
        if steps[-1].changed == 0:
            break
    return steps


def _draw_start(
    matrix: Array, k: int, init: str, random: np.random.Generator, order: Array, ranks: Array
) -> Array:
    if init == "k-medoids++":
        return _spread_out(matrix, k, random, order)
    medoids = random.permutation(order)[:k]
    if init == "partition":
        labels = random.integers(k, size=len(matrix), dtype=np.int32)[ranks]
        labels[medoids] = np.arange(k)
        _update(matrix, medoids, labels, np.ones(k, np.bool_), ranks)
    return medoids


def _spread_out(matrix: Array, k: int, random: np.random.Generator, order: Array) -> Array:
    """Draw each medoid with a chance in proportion to its squared distance from those drawn so far.

    scikit-learn's `kmeans_plusplus` needs coordinates, and here there are only distances.
    """
    free = np.ones(len(matrix), bool)
    nearest = np.full(len(matrix), np.inf)
    medoids = np.empty(k, np.int64)
    for index, draw in enumerate(random.random(k)):
        is_even = index == 0 or not nearest.any()  # the first draw, or only duplicates are left
        weights = np.cumsum(free if is_even else nearest**2)
        medoids[index] = chosen = weights.searchsorted(draw * weights[-1], side="right")
        free[chosen] = False
        np.minimum(nearest, matrix[order[chosen]][order], out=nearest)
    return order[medoids]


def farthest_first(matrix: Array, k: int, first: int) -> Array:
    """A start in which each medoid is the bag farthest from those before: one in each clean group."""
    medoids, nearest = [first], np.full(len(matrix), np.inf)
    while len(medoids) < k:
        np.minimum(nearest, matrix[medoids[-1]], out=nearest)
        nearest[medoids[-1]] = -1
        medoids.append(int(nearest.argmax()))
    return np.array(medoids)


@kernel()
def _assign(matrix: Array, medoids: Array, labels: Array, stale: Array) -> int:
    """Give each bag to its nearest medoid, mark the clusters that changed, and count the bags that moved."""
    count = len(labels)
    least, nearest = np.empty(count, matrix.dtype), np.empty(count, np.int32)
    for bag in range(count):
        least[bag], nearest[bag] = np.inf, 0
    for cluster in range(len(medoids)):
        row, number = matrix[medoids[cluster]], np.int32(cluster)
        for bag in range(count):
            value, so_far, holder = row[bag], least[bag], nearest[bag]
            # Arithmetic, where a branch would stop the loop from vectorising.
            nearest[bag] = holder + (number - holder) * np.int32(value < so_far)
            least[bag] = min(value, so_far)
    for cluster in range(len(medoids)):
        nearest[medoids[cluster]] = cluster  # so that no cluster is empty, even among duplicate bags
    moved = 0
    for bag in range(count):
        if nearest[bag] != labels[bag]:
            stale[nearest[bag]] = True
            if labels[bag] >= 0:
                stale[labels[bag]] = True
            labels[bag] = nearest[bag]
            moved += 1
    return moved


@kernel()
def _update(matrix: Array, medoids: Array, labels: Array, stale: Array, ranks: Array) -> int:
    """Move each changed cluster's medoid to its most central member, and count the medoids that moved."""
    # A counting sort: afterwards `members` lists the bags cluster by cluster, and `ends` is where each ends.
    ends = np.empty(len(medoids) + 1, np.uint64)  # np.zeros would add to the first launch's compile
    for cluster in range(len(ends)):
        ends[cluster] = 0
    for bag in range(len(labels)):
        ends[labels[bag] + 1] += 1
    for cluster in range(len(medoids)):
        ends[cluster + 1] += ends[cluster]
    members, sums = np.empty(len(labels), np.uint32), np.empty(len(labels))
    for bag in range(len(labels)):
        members[ends[labels[bag]]] = bag
        ends[labels[bag]] += 1
    moved, first = 0, np.uint64(0)  # unsigned, which spares numba's checks for negative indices
    for cluster in range(len(medoids)):
        if stale[cluster]:
            # Each member's summed distance to the others, from one half of the symmetric matrix.
            for i in range(first, ends[cluster]):
                row, total = matrix[members[i]], 0.0
                for j in range(first, i):
                    value = row[members[j]]
                    total += value
                    sums[j] += value
                sums[i] = total
            best, least = members[first], sums[first]
            for i in range(first, ends[cluster]):
                if sums[i] < least or (sums[i] == least and ranks[members[i]] < ranks[best]):
                    best, least = members[i], sums[i]
            if medoids[cluster] != best:
                medoids[cluster] = best
                moved += 1
            stale[cluster] = False
        first = ends[cluster]
    return moved


@kernel()
def _converge(matrix: Array, medoids: Array, labels: Array, costs: Array, stale: Array, ranks: Array) -> None:
    """Assign and update each row of `medoids` until none moves, and write each run's labels and cost."""
    for run in range(len(medoids)):
        for bag in range(len(matrix)):
            labels[run, bag] = -1
        for _ in range(MAX_ROUNDS):
            _assign(matrix, medoids[run], labels[run], stale)
            if _update(matrix, medoids[run], labels[run], stale, ranks) == 0:
                break
        costs[run] = 0
        for bag in range(len(matrix)):
            costs[run] += matrix[medoids[run, labels[run, bag]], bag]
