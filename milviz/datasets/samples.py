"""The bundled datasets. Their origin and terms are in sample_data/README.md."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from milviz.bags import Bags, BagsLike, as_bags
from milviz.datasets.toys import TOYS, make_toy
from milviz.errors import require_option

# A wheel carries the app inside the package; a clone has it beside the package.
_PACKAGE = Path(__file__).parents[1]
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
SAMPLE_FOLDER = APP_FOLDER / "sample_data"
_TOLERANCE = 0.05  # in z-scores: a copy of a sample may have been rounded


@dataclass(frozen=True)
class Sample:
    title: str
    summary: str
    credit: str


_MUSK = "Dietterich, Lathrop and Lozano-Pérez, 1997"
SAMPLES = {
    "musk1": Sample(
        "Musk1", "A bag is a molecule, its instances the shapes it can take; 1 smells of musk.", _MUSK
    ),
    "musk2": Sample("Musk2", "Molecules again, with up to 1,044 shapes each; 1 smells of musk.", _MUSK),
    "elephant": Sample(
        "Elephant",
        "A bag is a photograph, its instances the regions in it; 1 shows an elephant.",
        "Andrews, Tsochantaridis and Hofmann, 2002",
    ),
    "corel-dogs": Sample(
        "Corel dogs",
        "2,000 photographs as bags of regions; only the 5 % labelled 1 show dogs.",
        "Chen, Bi and Wang, 2006",
    ),
}


@cache
def load_sample(name: str = "musk1") -> Bags:
    """A bundled dataset, or a toy set at its defaults.

    Args:
        name: "musk1", "musk2", "elephant", "corel-dogs", or a name that `make_toy` takes.

    Example:
        >>> import milviz
        >>> milviz.load_sample("musk1")
        <Bags: 92 bags, 476 instances, 166 features>
    """
    name = name.lower().replace("_", "-").replace(" ", "-")
    require_option("sample", name, [*SAMPLES, *TOYS])
    if name in TOYS:
        return make_toy(name)
    with np.load(SAMPLE_FOLDER / f"{name}.npz") as stored:
        features, bag_ids, labels = stored["features"], stored["bag_ids"], stored["labels"]
    ids, first_rows = np.unique(bag_ids, return_index=True)
    names = tuple(str(column + 1) for column in range(features.shape[1]))
    offsets = np.append(first_rows, len(features))
    return Bags(features, offsets, ids.astype(str), names, labels.astype(int), positive=1)


def recognise_sample(bags: BagsLike) -> str | None:
    """The name of the sample that these bags are, whatever their order or column scaling; or else None.

    Args:
        bags: the bags with their labels, which must match too. A list of arrays has none.

    Example:
        >>> import milviz
        >>> bags = milviz.load_sample("musk1")
        >>> milviz.recognise_sample(milviz.fit_scaling(bags, "z-score").transform(bags))
        'musk1'
        >>> print(milviz.recognise_sample(milviz.make_toy("noise")))
        None
    """
    bags = as_bags(bags)
    if bags.task != "binary" or not bags.labelled.all():
        return None
    for name in SAMPLES:
        sample = load_sample(name)
        if (len(sample), len(sample.instances)) == (len(bags), len(bags.instances)) and _same(bags, sample):
            return name
    return None


def _same(bags: Bags, sample: Bags) -> bool:
    from scipy.spatial.distance import cdist  # slow to import, and seldom reached

    ours, theirs = _profiles(bags), _profiles(sample)
    if ours.shape != theirs.shape:
        return False
    gaps = cdist(ours, theirs, "chebyshev")
    match = gaps.argmin(axis=1)
    agree = (bags.labels == bags.classes[1]) == (np.asarray(sample.labels)[match] == 1)
    close = gaps.min(axis=1).max() < _TOLERANCE and gaps.min(axis=0).max() < _TOLERANCE
    same_classes = agree.all() or not agree.any()  # either class may come first
    return bool(close and (bags.sizes == sample.sizes[match]).all() and same_classes)


def _profiles(bags: Bags) -> np.ndarray:
    """Each bag's mean z-scores, without their signs and their order."""
    values = bags.instances[:, np.ptp(bags.instances, axis=0) > 0]
    scores = (values - values.mean(axis=0)) / values.std(axis=0)
    return np.sort(np.abs(np.add.reduceat(scores, bags.offsets[:-1]) / bags.sizes[:, None]))
