"""Attention MIL: a bag is a learned weighted mean of its instances' embeddings."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from milviz.bags import Array, Bags
from milviz.errors import require_number
from milviz.predict.networks.base import BagNetwork
from milviz.predict.networks.layers import Batch, Weights, bag_softmax, bag_sum, dense, new_layer, relu, tanh

# The "auto" boost is the square root of the mean bag size in these units.
_SMALL_BAG = 5
# With much larger steps, training is no longer steady.
_MOST_AUTO_BOOST = 8


class AttentionMIL(BagNetwork):
    """Classify a bag by a softmax-weighted mean of its instances (Ilse, Tomczak and Welling, 2018).

    Args:
        hidden: the width of an instance's embedding. The attention layer has half of it.
        epochs: the passes over the training bags.
        learning_rate: the size of Adam's steps.
        weight_decay: the L2 penalty. It falls in proportion once there are more than two bags per feature.
        boost: helps a rare instance to stand out in a large bag. It divides the penalty and multiplies the
            rate, except the attention's. "auto" is √(mean bag size / 5), from 1 to 8; 1 turns it off.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of the first weights and of the batches.

    Attributes:
        boost_: the boost that was used.
        loss_curve_: the mean loss before training and after each epoch, classes counting equally.
        score_history_: the probabilities at those moments, epochs + 1 × training bags × classes.
        watched_history_: the same for the bags given to `fit` as `watch`, or None.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[0], [2]], [[0], [8]], [[1], [9]]]
        >>> model = milviz.AttentionMIL().fit(bags, ["no", "no", "yes", "yes"])
        >>> model.predict([[[2], [9]]]).tolist()
        ['yes']
        >>> round(float(model.instance_scores([[2], [9]]).sum()), 3)
        1.0
    """

    def __init__(
        self,
        hidden: int = 64,
        *,
        epochs: int = 60,
        learning_rate: float = 0.005,
        weight_decay: float = 0.05,
        scaling: str = "auto",
        random_state: int | None = 0,
        boost: float | str = "auto",
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.boost = boost
        self.scaling = scaling
        self.random_state = random_state

    def _start(self, bags: Bags, codes: Array, random: np.random.Generator) -> Weights:
        require_number("hidden", self.hidden, Integral, 2, 1024)
        self.boost_ = self._boost_for(bags)
        return (
            new_layer("embedding", self.n_features_in_, self.hidden, random)
            | new_layer("attention", self.hidden, self.hidden // 2, random)
            | new_layer("score", self.hidden // 2, 1, random)
            | new_layer("output", self.hidden, len(self.classes_), random)
        )

    def _boost_for(self, bags: Bags) -> float:
        if isinstance(self.boost, str) and self.boost == "auto":
            return float(np.sqrt(bags.sizes.mean() / _SMALL_BAG).clip(1, _MOST_AUTO_BOOST))
        require_number("boost", self.boost, Real, 1, 100)
        return float(self.boost)

    def _rate(self, name: str) -> float:
        if name.startswith(("attention", "score")):
            # An attention that outruns the embedding settles on chance instances, and stays there.
            return self.learning_rate / self.boost_**0.5
        return self.learning_rate * self.boost_

    def _decay(self) -> float:
        return self.weight_decay / self.boost_

    def _attend(self, weights: Weights, batch: Batch) -> tuple[Array, Array]:
        embeddings = relu(dense(weights, "embedding", batch.rows))
        scores = dense(weights, "score", tanh(dense(weights, "attention", embeddings)))
        return embeddings, bag_softmax(scores, batch)

    def _logits(self, weights: Weights, batch: Batch) -> Array:
        embeddings, attention = self._attend(weights, batch)
        return dense(weights, "output", bag_sum(embeddings * attention, batch))

    def instance_scores(self, bag: ArrayLike) -> Array:
        """Each instance's attention weight, in the bag's order. They add up to 1."""
        batch = self._single(bag)
        return self._attend(self.weights_, batch)[1][:, 0].astype(np.float64)

    def instance_logits(self, bag: ArrayLike) -> Array:
        """Each instance's part of the bag's logits, instances × classes: its weight times its own logits."""
        embeddings, attention = self._attend(self.weights_, self._single(bag))
        return (attention * dense(self.weights_, "output", embeddings)).astype(np.float64)
