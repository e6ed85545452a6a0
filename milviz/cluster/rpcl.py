"""Rival penalised competitive learning: clustering that finds the number of clusters itself."""

from collections.abc import Iterator
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from milviz.bags import Array
from milviz.base import Estimator
from milviz.cautions import Caution
from milviz.cluster.density import neighbour_density, radius_density, typical_radius
from milviz.cluster.seeds import generator
from milviz.cluster.separation import MOST_COMPARED, like_noise, silhouette
from milviz.errors import InputError, require_number, require_option
from milviz.prepare.order import row_order
from milviz.runtime.kernels import kernel
from milviz.runtime.progress import report

DENSITIES = {
    "none": "every sample pulls and pushes equally, as in the original",
    "radius": "a sample counts by the share of samples within a radius of it",
    "auto": "a sample counts by how close its nearest neighbours are, with nothing to set",
}
KEPT_SHARE = 0.02
# The two halves of a round cloud have a silhouette of about a third.
_ONE_CLOUD = 0.42
MOST_FRAMES = 100
# On more samples than this, density is measured against a random sample of this size.
MOST_REFERENCES = 5_000
# With two units the loser is always the rival, and would be pushed to infinity. The data span ±1.
_OUT_OF_REACH = 1e6
_MOST_UNITS = 1000
_START_SPREAD = 0.01  # of the units around the mean, in the data's deviations


@kernel(fastmath={"reassoc", "contract"})
def compete(points: Array, pull: Array, push: Array, order: Array, units: Array, wins: Array) -> None:
    """Present the samples in `order`: each pulls its winner in and pushes the runner-up away."""
    for sample in order:
        winner, least = 0, np.inf
        rival, second = 0, np.inf  # a lone unit has no rival, and this cost stays out of reach
        for unit in range(len(units)):
            cost = 0.0
            for axis in range(units.shape[1]):
                cost += (points[sample, axis] - units[unit, axis]) ** 2
            cost *= wins[unit]  # ranks the units as their shares of the wins would
            if cost < least:
                rival, second = winner, least
                winner, least = unit, cost
            elif cost < second:
                rival, second = unit, cost
        for axis in range(units.shape[1]):
            units[winner, axis] += pull[sample] * (points[sample, axis] - units[winner, axis])
        if second < _OUT_OF_REACH * wins[rival]:
            for axis in range(units.shape[1]):
                units[rival, axis] -= push[sample] * (points[sample, axis] - units[rival, axis])
        wins[winner] += 1


def _nearest(points: Array, units: Array) -> Array:
    # This runs for every frame, where scikit-learn's `pairwise_distances_argmin` would double a fit's time.
    return (np.einsum("ij,ij->i", units, units) / 2 - points @ units.T).argmin(axis=1)


def kept_units(points: Array, units: Array) -> Array:
    """The read-off rule: a unit stays if it is the nearest one to 2 % of the samples, or to the most."""
    counts = np.bincount(_nearest(points, units), minlength=len(units))
    return counts >= min(KEPT_SHARE * len(points), counts.max())


class RPCL(ClusterMixin, Estimator):
    """Cluster vectors by driving out surplus units (Xu, Krzyzak and Oja, 1993). Nothing is scaled.

    Args:
        n_units: how many units start; more than the clusters you expect.
        density: "none", "radius" or "auto": how much each sample counts. See docs/rpcl.md.
        radius: for `density="radius"`, in the data's units; by default `typical_radius(X)`.
        epochs: the number of passes over the samples.
        alpha: the rate at which a sample pulls its winner in.
        beta: the rate at which it pushes the rival away.
        random_state: the seed of the start and of the samples' order. Both are the same for every density.

    Attributes:
        n_clusters_, cluster_centers_, labels_: the units that stay, and each sample's nearest one.
        kept_: which units stay.
        found_, cautions_: whether `n_clusters_` is a count that was found, and if not, why.
        density_: each sample's weight, 1 on average.
        radius_: the radius in use, or None.
        history_: frames × units × dimensions, from the start to the end.
        history_epochs_: each frame's time in epochs. Early frames are fractions of an epoch apart.
        kept_history_: frames × units, the units that would stay if training ended there.

    Example:
        >>> import milviz
        >>> points, _ = milviz.noisy_blobs(4)
        >>> model = milviz.RPCL(n_units=8).fit(points)
        >>> model.found_, model.n_clusters_
        (True, 4)
    """

    def __init__(
        self,
        n_units: int = 8,
        density: str = "auto",
        *,
        radius: float | None = None,
        epochs: int = 80,
        alpha: float = 0.01,
        beta: float = 0.001,
        random_state: int | None = 0,
    ) -> None:
        self.n_units = n_units
        self.density = density
        self.radius = radius
        self.epochs = epochs
        self.alpha = alpha
        self.beta = beta
        self.random_state = random_state

    def _checked(self, X: ArrayLike, reset: bool) -> Array:
        try:
            return validate_data(self, X, dtype=np.float64, order="C", reset=reset)
        except (TypeError, ValueError) as error:
            raise InputError(f"RPCL takes a samples × features table of numbers. {error}") from error

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        require_option("density", self.density, DENSITIES)
        require_number("n_units", self.n_units, Integral, 1, _MOST_UNITS)
        require_number("epochs", self.epochs, Integral, 1)
        require_number("alpha", self.alpha, Real, 0, 1)
        require_number("beta", self.beta, Real, 0, 1)
        if self.radius is not None:
            require_number("radius", self.radius, Real, 0)
        given = self._checked(X, reset=True)
        order = row_order(given)
        data, places = given[order], order.argsort()
        self._origin = data.mean(axis=0)
        self._unit = float(np.abs(data - self._origin).max()) or 1.0
        points = (data - self._origin) / self._unit
        for_density, for_training = generator(self.random_state).spawn(2)
        density = self._weigh(points, for_density)
        steps = self.epochs * len(points)
        # Cubed, so that frames are closest together at the start, where the units move most.
        stops = np.unique(np.ceil(np.linspace(0, 1, MOST_FRAMES) ** 3 * steps).astype(int))
        frames = np.array(list(self._frames(points, density, stops, for_training)))
        self.history_, self.history_epochs_ = frames * self._unit + self._origin, stops / len(points)
        self.kept_history_ = np.array([kept_units(points, units) for units in frames])
        self.kept_ = self.kept_history_[-1]
        self._centres = frames[-1, self.kept_]
        self.cluster_centers_, self.n_clusters_ = self.history_[-1, self.kept_], len(self._centres)
        self.labels_, self.density_ = _nearest(points, self._centres)[places], density[places]
        self._sample = points[:MOST_COMPARED].copy()
        self._cautions: list[Caution] | None = None
        return self

    @property
    def cautions_(self) -> list[Caution]:
        """Worked out when first asked for, as it takes longer than a small fit."""
        if self._cautions is None:
            if self.kept_.all():
                self._cautions = [Caution("all units kept")]
            elif like_noise(cdist(self._sample, self._sample), _nearest(self._sample, self._centres)):
                self._cautions = [Caution("like noise", k=self.n_clusters_)]
            elif self._splits_a_cloud():
                self._cautions = [Caution("shared cloud", k=self.n_clusters_)]
            else:
                self._cautions = []
        return self._cautions

    def _splits_a_cloud(self) -> bool:
        """Whether the two closest units, looked at by themselves, are just two halves of a cloud."""
        gaps = cdist(self._centres, self._centres)
        np.fill_diagonal(gaps, np.inf)
        labels = _nearest(self._sample, self._centres)
        theirs = np.isin(labels, np.unravel_index(gaps.argmin(), gaps.shape))
        points = self._sample[theirs]
        halves = np.unique(labels[theirs], return_inverse=True)[1].astype(np.int32)
        return silhouette(cdist(points, points).astype(np.float32), halves) < _ONE_CLOUD

    @property
    def found_(self) -> bool:
        return not self.cautions_

    def _weigh(self, points: Array, random: np.random.Generator) -> Array:
        self.radius_ = None
        references = points[random.permutation(len(points))[:MOST_REFERENCES]]
        if self.density == "radius":
            self.radius_ = typical_radius(points) * self._unit if self.radius is None else self.radius
            weights = radius_density(points, references, self.radius_ / self._unit)
        elif self.density == "auto":
            weights = neighbour_density(points, references)
        else:
            weights = np.ones(len(points))
        return weights / weights.mean()

    def _frames(
        self, points: Array, density: Array, stops: Array, random: np.random.Generator
    ) -> Iterator[Array]:
        """The units after each number of samples in `stops`, the first of which is 0."""
        # From the mean, every cluster draws a unit out. Units that start on samples can miss a cluster,
        # and two that start in one cluster tend to share it for good.
        units = _START_SPREAD * points.std(axis=0) * random.normal(size=(self.n_units, points.shape[1]))
        wins = np.ones(self.n_units)
        pull, push = (np.minimum(rate * density, 1) for rate in (self.alpha, self.beta))
        waiting = np.empty(0, np.int64)
        yield units.copy()
        for done, stop in pairwise(stops):
            report("Moving the units", done / stops[-1])
            while len(waiting) < stop - done:
                waiting = np.concatenate([waiting, random.permutation(len(points))])
            compete(points, pull, push, waiting[: stop - done], units, wins)
            waiting = waiting[stop - done :]
            yield units.copy()

    def predict(self, X: ArrayLike) -> Array:
        """The nearest of `cluster_centers_` to each sample."""
        check_is_fitted(self)
        return _nearest((self._checked(X, reset=False) - self._origin) / self._unit, self._centres)
