"""The sidebar's settings, as every page receives them."""

from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

import milviz
from milviz.bags import Array, Bags
from milviz.ui.datasets import Dataset


@dataclass(frozen=True)
class View:
    dataset: Dataset
    scaling: str
    distance: str
    k: int
    seed: int

    @property
    def bags(self) -> Bags:
        return self.dataset.bags

    @property
    def key(self) -> tuple[str, str, str]:
        """What the distance matrix depends on."""
        return self.bags.features_key, self.scaling, self.distance

    def on(self, bags: Bags) -> "View":
        return replace(self, dataset=replace(self.dataset, bags=bags))

    def matrix(self, distance: str | None = None) -> Array:
        return milviz.distance_matrix(self.bags, self.scaling, distance or self.distance)

    def scaled(self, instances: Array) -> Array:
        return milviz.fit_scaling(self.bags, self.scaling).apply(instances)

    def bamic(self, **changes: Any) -> Any:
        chosen: dict[str, Any] = dict(
            n_clusters=self.k, distance=self.distance, scaling=self.scaling, random_state=self.seed
        )
        return milviz.BAMIC(**chosen | changes)

    def clusters(self) -> tuple[Array, Array]:
        """Labels and medoids from BAMIC's default start."""
        runs = milviz.cluster_runs(self.bags, self.k, self.scaling, self.distance, seed=self.seed)
        return runs.labels[0], runs.medoids[0]


# None when a link needs a file that has not been uploaded.
active: ContextVar[View | None] = ContextVar("view", default=None)


def current() -> View:
    view = active.get()
    assert view is not None, "the shell runs such pages only with a dataset"
    return view
