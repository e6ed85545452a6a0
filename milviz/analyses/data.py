"""The Data page: what is in a dataset."""

import numpy as np

from milviz.analyses.common import BAG, SCALING, WHOLE_DATASET
from milviz.analyses.inputs import Inputs
from milviz.analyses.settings import Setting
from milviz.bags import Bags
from milviz.datasets.digits import picture_shape


def _is_projected(inputs: Inputs) -> bool:
    """Whether a bag is drawn on its principal components, which is all that the scaling does here."""
    return inputs.bags.n_features > 2 and picture_shape(inputs.bags) is None


def settings() -> list[Setting]:
    return [*WHOLE_DATASET, SCALING.only_if(_is_projected), BAG]


def counts(bags: Bags) -> list[tuple[str, str, str]]:
    """The headline figures, each a name, a value and a remark."""
    groups = "" if bags.groups is None else f"in {len(np.unique(bags.groups)):,} groups"
    sizes = " to ".join(f"{size:,}" for size in sorted({bags.sizes.min(), bags.sizes.max()}))
    return [
        ("Bags", f"{len(bags):,}", groups),
        ("Instances", f"{len(bags.instances):,}", f"{sizes} per bag"),
        ("Features", f"{bags.n_features:,}", "per instance"),
        ("Labels", _kind_of_labels(bags), _remark_on_labels(bags)),
    ]


def _kind_of_labels(bags: Bags) -> str:
    if bags.task == "unlabelled":
        return "none"
    if bags.quantities:
        return "quantities"
    return "1 class" if len(bags.classes) == 1 else f"{len(bags.classes)} classes"


def _remark_on_labels(bags: Bags) -> str:
    if bags.labelled.any() and not bags.labelled.all():
        return f"{(~bags.labelled).sum():,} bags have none"
    return "" if bags.positive is None else f"positive: {bags.positive}"
