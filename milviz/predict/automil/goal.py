"""What the members are to predict, in one form for two classes, many classes and quantities."""

from dataclasses import dataclass, replace

import numpy as np

from milviz.bags import Array
from milviz.predict.losses import Loss, balanced_shares, logistic_loss, squared_loss


@dataclass(frozen=True, eq=False)
class Goal:
    """The training labels.

    Attributes:
        targets: bags × columns, as `class_targets` gives them, or one column of standardised quantities.
        metric: the headline metric.
        codes: each bag's class; None for quantities.
        positive: with two classes, the one that the column stands for.
    """

    targets: Array
    metric: str
    codes: Array | None = None
    positive: int | None = None

    def subset(self, rows: Array) -> "Goal":
        codes = None if self.codes is None else self.codes[rows]
        return replace(self, targets=self.targets[rows], codes=codes)

    @property
    def loss(self) -> Loss:
        return squared_loss if self.codes is None else logistic_loss

    @property
    def signed(self) -> Array:
        """The targets around 0: classes become −1 and 1."""
        return self.targets if self.codes is None else 2 * self.targets - 1

    @property
    def training_shares(self) -> Array:
        """Each bag's share in a member's loss, where all classes count the same."""
        return self._even_shares if self.codes is None else balanced_shares(self.codes)

    @property
    def metric_shares(self) -> Array:
        """Each bag's share in the headline metric."""
        return self.training_shares if self.metric == "balanced accuracy" else self._even_shares

    @property
    def _even_shares(self) -> Array:
        return np.full(len(self.targets), 1 / len(self.targets))
