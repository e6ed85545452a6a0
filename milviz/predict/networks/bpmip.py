"""BP-MIP: a sigmoid network scores each instance, and a bag is as positive as its top instance."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd.tracer import getval
from numpy.typing import ArrayLike

from milviz.bags import Array, Bags
from milviz.errors import require_number
from milviz.predict.common import guess_cautions, positive_code
from milviz.predict.networks.base import BagNetwork
from milviz.predict.networks.layers import Batch, Weights, dense, log_softmax, new_layer, sigmoid, top_rows

# Most instances are not key, so the units that read the features start switched off.
_HIDDEN_BIAS = -4
_LONE_BIAS = -2
# A lone unit's first weights have the length 1 / this: they give it a direction and little more.
_LONE_DAMPING = 20
_LEAST_LENGTH = 1e-9


class BPMIP(BagNetwork):
    """Classify a bag by its highest-scoring instance (Zhou and Zhang, 2002).

    The loss is ½ (score − label)². With more than two classes each has its own output and top instance.

    Args:
        hidden: the width of the sigmoid hidden layer, or 0 for none.
        positive: the class that one instance is enough to show; by default as `positive_class` finds it.
        epochs: the passes over the training bags.
        learning_rate: the size of Adam's steps.
        weight_decay: the L2 penalty. It falls in proportion once there are more than two bags per feature.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of the first weights and of the batches.

    Attributes:
        positive_: the positive class, or None with more than two.
        loss_curve_: the mean loss before training and after each epoch, classes counting equally.
        score_history_: the probabilities at those moments, epochs + 1 × training bags × classes.
        watched_history_: the same for the bags given to `fit` as `watch`, or None.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[0], [2]], [[0], [8]], [[1], [9]]]
        >>> model = milviz.BPMIP().fit(bags, ["no", "no", "yes", "yes"])
        >>> model.predict([[[2], [9]]]).tolist()
        ['yes']
        >>> int(model.instance_scores([[2], [9]]).argmax())
        1
    """

    def __init__(
        self,
        hidden: int = 80,
        *,
        positive: Any = None,
        epochs: int = 60,
        learning_rate: float = 0.02,
        weight_decay: float = 0.002,
        scaling: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.positive = positive
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.scaling = scaling
        self.random_state = random_state

    def _start(self, bags: Bags, codes: Array, random: np.random.Generator) -> Weights:
        require_number("hidden", self.hidden, Integral, 0, 1024)
        self._positive = positive_code(self.positive, bags, self.classes_, codes)
        self.cautions_ = guess_cautions(self.positive, bags, self.classes_, codes)
        self.positive_ = None if self._positive is None else self.classes_[self._positive]
        outputs = range(len(self.classes_)) if self._positive is None else [self._positive]
        if not self.hidden:
            return self._lone_units(bags, codes, outputs)
        first = new_layer("hidden", self.n_features_in_, self.hidden, random, bias=_HIDDEN_BIAS)
        prior = -np.log(len(self.classes_) - 1)  # each class starts at its share of the bags
        return first | new_layer("output", self.hidden, len(outputs), random, bias=prior)

    def _lone_units(self, bags: Bags, codes: Array, outputs: Sequence[int]) -> Weights:
        """Each faces its class: one that starts facing away from the key instances never sees one."""
        means = self._inputs(np.array([self.scaling_.apply(bag).mean(axis=0) for bag in bags]))
        leads = np.column_stack([means[codes == at].mean(0) - means[codes != at].mean(0) for at in outputs])
        leads /= _LONE_DAMPING * np.linalg.norm(leads, axis=0) + _LEAST_LENGTH
        return {"output": leads, "output bias": np.full(len(outputs), _LONE_BIAS, np.float32)}

    def _instance_logits(self, weights: Weights, rows: Array) -> Array:
        if self.hidden:
            rows = sigmoid(dense(weights, "hidden", rows))
        return dense(weights, "output", rows)

    def _logits(self, weights: Weights, batch: Batch) -> Array:
        # The gradient flows through top instances only, so only those are traced.
        top = top_rows(self._instance_logits(getval(weights), batch.rows), batch.offsets)
        rows, places = np.unique(top, return_inverse=True)
        return self._instance_logits(weights, batch.rows[rows])[places, np.arange(top.shape[1])]

    def _losses(self, logits: Array, truth: Array) -> Array:
        labels = truth if self._positive is None else truth[:, [self._positive]]
        return anp.sum((sigmoid(logits) - labels) ** 2, axis=1) / 2

    def _probabilities(self, logits: Array) -> Array:
        if self._positive is None:  # the scores as shares of their sum
            return np.exp(log_softmax(-np.logaddexp(0, -logits)))
        return sigmoid(np.hstack([-logits, logits] if self._positive == 1 else [logits, -logits]))

    def instance_scores(self, bag: ArrayLike) -> Array:
        """Each instance's score from 0 to 1, in the bag's order; a column per class with more than two."""
        rows = self._single(bag).rows
        scores = sigmoid(self._instance_logits(self.weights_, rows).astype(np.float64))
        return scores if self._positive is None else scores[:, 0]
