"""The table of distances. A new distance is one more record in `DISTANCES`, and nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from milviz.bags import Array, Bags
from milviz.distances import hausdorff
from milviz.distances.links import Working
from milviz.distances.pairwise import Between, pairwise_matrix, pairwise_seconds
from milviz.errors import InputError

DistanceLike: TypeAlias = str | Between
# (left, right or None for left with itself, variants, dtype) -> a matrix for each variant
Family: TypeAlias = Callable[[Bags, Bags | None, Sequence[str], DTypeLike], list[Array]]


@dataclass(frozen=True)
class Distance:
    """A distance between bags. It has either `between`, or a `family` and its `variant`.

    Attributes:
        summary: what it measures, in a few words.
        formula: its definition in LaTeX.
        between: a symmetric function of two instances × features arrays.
        family: a function that computes whole matrices, those of several variants in one pass.
        variant: what the family calls this distance.
        links: for a distance that is made of links between instances, the working for one pair of bags.
        note: one sentence, in Markdown with LaTeX, that explains the formula's symbols.
        estimate: the seconds for some bags' matrix, for a family that costs more than a pass over the tiles.
    """

    summary: str
    formula: str
    between: Between | None = None
    family: Family | None = None
    variant: str = ""
    links: Callable[[Array, Array], Working] | None = None
    note: str = ""
    estimate: Callable[[Bags], float] | None = None

    def __post_init__(self) -> None:
        if (self.between is None) == (self.family is None):
            raise InputError("A distance needs either a function `between` two bags or a `family`.")

    def matrix(self, left: Bags, right: Bags | None, dtype: DTypeLike) -> Array:
        """The distances between two sets of bags, or within `left`."""
        if self.family:
            return self.family(left, right, [self.variant], dtype)[0]
        assert self.between
        return pairwise_matrix(self.between, left, right, dtype)

    def seconds(self, bags: Bags) -> float:
        """A rough time for these bags' whole matrix on this machine."""
        from milviz.distances.tiles import distance_seconds  # which imports numba

        if self.between:
            return pairwise_seconds(self.between, bags)
        return (self.estimate or distance_seconds)(bags)

    def working(self, a: Array, b: Array) -> Working:
        """How the distance between two bags comes about. Their instances are scaled already."""
        if self.links:
            return self.links(a, b)
        value = self.matrix(Bags.from_arrays([a]), Bags.from_arrays([b]), np.float64)[0, 0]
        return Working(float(value), links=None, counted=np.empty(0, int))


def find_distance(distance: DistanceLike, also: Sequence[str] = ()) -> Distance:
    """The record of a name, or one for a function. `also` is the caller's own names, for the refusal."""
    if callable(distance):
        return Distance(summary="", formula="", between=distance)
    if not isinstance(distance, str) or distance not in DISTANCES:
        names = ", ".join([*DISTANCES, *also])
        raise InputError(f"distance must be one of {names}, or a function of two bags; got {distance!r}.")
    return DISTANCES[distance]


def distance_name(distance: DistanceLike) -> str:
    """What to call a distance in a table or a sentence."""
    return distance if isinstance(distance, str) else getattr(distance, "__name__", "given")


def _lazy(module: str, name: str) -> Callable[..., Any]:
    """A function from a file of kernels. numba is slow to import, and the first page reads this table."""
    return lambda *arguments: getattr(import_module(f"milviz.distances.{module}"), name)(*arguments)


HAUSDORFF = ("average", "maximal", "minimal")
_NEAREST = "$d(a,B)$ is the distance from instance $a$ to the nearest instance of bag $B$"

DISTANCES: dict[str, Distance] = {
    "average": Distance(
        summary="the mean distance from each instance to the nearest one in the other bag",
        formula=r"\dfrac{\sum_a d(a,B) + \sum_b d(b,A)}{|A| + |B|}",
        family=hausdorff.matrices,
        variant="average",
        links=hausdorff.average_working,
        note=f"{_NEAREST}, and $|A|$ is the number of instances in bag $A$.",
    ),
    "maximal": Distance(
        summary="the longest of those distances",
        formula=r"\max(\max_a d(a,B),\ \max_b d(b,A))",
        family=hausdorff.matrices,
        variant="maximal",
        links=hausdorff.maximal_working,
        note=f"{_NEAREST}.",
    ),
    "minimal": Distance(
        summary="the shortest of those distances",
        formula=r"\min_a d(a,B)",
        family=hausdorff.matrices,
        variant="minimal",
        links=hausdorff.minimal_working,
        note=f"{_NEAREST}.",
    ),
    "chamfer": Distance(
        summary="like the average, but both bags count the same whatever their sizes",
        formula=r"\dfrac{\operatorname{mean}_a d(a,B) + \operatorname{mean}_b d(b,A)}{2}",
        family=hausdorff.matrices,
        variant="chamfer",
        links=hausdorff.chamfer_working,
        note=f"{_NEAREST}.",
    ),
    "energy": Distance(
        summary="how much further apart the instances lie across the two bags than within them",
        formula=r"\sqrt{2\,m(A,B) - m(A,A) - m(B,B)}",
        family=_lazy("energy", "matrices"),
        variant="energy",
        links=_lazy("energy", "working"),
        note="$m(A,B)$ is the mean distance over all pairs of an instance of bag $A$ and one of bag $B$.",
    ),
    "emd": Distance(
        summary="the Earth Mover's distance, the least work to move one bag's instances onto the other's",
        formula=r"\min_f \sum_{a,b} f_{ab} \lVert a - b \rVert",
        family=_lazy("emd", "matrices"),
        variant="emd",
        links=_lazy("emd", "working"),
        note="$f_{ab}$ is the mass moved from instance $a$ to instance $b$, where each bag has a mass of 1, "
        "shared equally among its instances.",
        estimate=_lazy("emd", "seconds"),
    ),
}
