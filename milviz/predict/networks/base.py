"""What the networks share: their inputs, the batched training loop and its history."""

from collections.abc import Iterator
from math import ceil
from numbers import Integral, Real
from typing import Self, TypeAlias

import autograd.numpy as anp
import numpy as np
from autograd import make_vjp
from autograd.tracer import getval
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_sample_weight

from milviz.bags import Array, Bags, BagsLike
from milviz.base import BagClassifier
from milviz.errors import require_at_most, require_number
from milviz.predict.common import instance_moments
from milviz.predict.networks.adam import Adam
from milviz.predict.networks.layers import Batch, Weights, log_softmax
from milviz.prepare.order import bag_order
from milviz.runtime.progress import report
from milviz.runtime.threads import single_threaded_blas

# A larger training set is dealt into several batches, which bounds the memory of a step.
BATCH_BAGS = 256
BATCH_INSTANCES = 32_768
MOST_HISTORY_CELLS = 100_000_000
# Far enough out to saturate any unit, near enough for float32 whatever a new bag holds.
_LARGEST_INPUT = 1e6
# The more bags there are per feature, the less there is to overfit. Beyond this many, the penalty falls.
_FULL_PENALTY_BAGS = 2

# Each batch, with the positions of its bags.
Batches: TypeAlias = list[tuple[Array, Batch]]


class BagNetwork(BagClassifier):
    """A subclass gives `_start` and `_logits`; the loss is the cross-entropy unless it says otherwise."""

    epochs: int
    learning_rate: float
    weight_decay: float
    random_state: int | None

    def _start(self, bags: Bags, codes: Array, random: np.random.Generator) -> Weights:
        """Check the network's own parameters, and choose its first weights for these training bags."""
        raise NotImplementedError

    def _logits(self, weights: Weights, batch: Batch) -> Array:
        raise NotImplementedError

    def _rate(self, name: str) -> float:
        """The size of the steps for the weights of this name."""
        return self.learning_rate

    def _decay(self) -> float:
        return self.weight_decay

    def _losses(self, logits: Array, truth: Array) -> Array:
        """Each bag's loss; `truth` is bags × classes, 1 for the bag's class."""
        return -anp.sum(log_softmax(logits) * truth, axis=1)

    def _probabilities(self, logits: Array) -> Array:
        return np.exp(log_softmax(logits))

    def _learn_inputs(self, bags: Bags) -> None:
        """Centre each feature, and divide all by one number: the scaling's proportions stay as they are."""
        scaled = self.scaling_.transform(bags)
        self._origin, variances = instance_moments(scaled)
        self._varying = int(np.count_nonzero(variances))
        self._unit = float(np.sqrt(variances.sum() / self._varying)) if self._varying else 1.0

    def _inputs(self, scaled: Array) -> Array:
        centred = (scaled - self._origin) / self._unit
        return centred.clip(-_LARGEST_INPUT, _LARGEST_INPUT, out=centred).astype(np.float32)

    def _batch(self, scaled: Bags) -> Batch:
        return Batch(self._inputs(scaled.instances), scaled.offsets)

    def _batches(self, bags: Bags, order: Array | None = None) -> Iterator[tuple[Array, Batch]]:
        """Batches of about equal size, each with the positions of its bags."""
        count = ceil(max(len(bags) / BATCH_BAGS, len(bags.instances) / BATCH_INSTANCES))
        parts = np.array_split(np.arange(len(bags)) if order is None else order, min(count, len(bags)))
        for done, members in enumerate(parts):
            report("Preparing bags", done / len(parts))
            yield members, self._batch(self.scaling_.transform(bags.subset(members)))

    def fit(self, X: BagsLike, y: ArrayLike | None = None, watch: BagsLike | None = None) -> Self:
        """Train with Adam. The bags in `watch` are scored at every epoch, and have no part in training."""
        require_number("epochs", self.epochs, Integral, 0)
        require_number("learning_rate", self.learning_rate, Real, 0, 10)
        require_number("weight_decay", self.weight_decay, Real, 0)
        bags = self._learn_features(X)
        codes = self._learn_classes(bags, y)
        watched = None if watch is None else self._matched(watch)
        n_scored = len(bags) if watched is None else len(bags) + len(watched)
        cells = (self.epochs + 1) * n_scored * len(self.classes_)
        remedy = "use fewer epochs or bags"
        require_at_most(cells, MOST_HISTORY_CELLS, "scores in the training history", remedy)
        random = np.random.default_rng(self.random_state)
        self._learn_inputs(bags)
        weights = self._start(bags, codes, random)
        with single_threaded_blas():  # the products are small, and one thread gives one result everywhere
            batches = list(self._batches(bags, random.permutation(bag_order(bags))))
            self._train(weights, batches, codes, [] if watched is None else list(self._batches(watched)))
        self.weights_ = weights
        return self

    def _train(self, weights: Weights, batches: Batches, codes: Array, watched: Batches) -> None:
        """Change `weights` in place, and record the history before each epoch and after the last."""
        truth = np.eye(len(self.classes_), dtype=np.float32)[codes]
        shares = (compute_sample_weight("balanced", codes) / len(codes)).astype(np.float32)
        penalty = self._decay() * min(1, _FULL_PENALTY_BAGS * self._varying / len(codes))
        optimiser = Adam(weights, {name: self._rate(name) for name in weights}, penalty)
        self.loss_curve_ = np.zeros(self.epochs + 1)
        self.score_history_ = self._empty_history(batches)
        watched_history = self._empty_history(watched)

        def batch_loss(weights: Weights, epoch: int, members: Array, batch: Batch, record: bool) -> Array:
            logits = self._logits(weights, batch)
            loss = anp.dot(self._losses(logits, truth[members]), shares[members])
            if record:
                self.score_history_[epoch, members] = self._probabilities(getval(logits))
                self.loss_curve_[epoch] += getval(loss)
            return loss

        def record(epoch: int, training: Batches) -> None:
            for members, batch in watched:
                watched_history[epoch, members] = self._probabilities(self._logits(weights, batch))
            for members, batch in training:
                batch_loss(weights, epoch, members, batch, record=True)

        for epoch in range(self.epochs):
            # The first batch is recorded by its own training step, which starts from the same weights.
            record(epoch, batches[1:])
            for step, (members, batch) in enumerate(batches):
                report("Training", (epoch + step / len(batches)) / self.epochs)
                # Safe beside other threads: autograd's global trace counter only orders nested traces.
                backward, _ = make_vjp(batch_loss)(weights, epoch, members, batch, record=step == 0)
                optimiser.step(backward(np.float32(len(batches))))
        record(self.epochs, batches)
        self.watched_history_ = watched_history if watched else None

    def _empty_history(self, batches: Batches) -> Array:
        n_bags = sum(len(members) for members, _ in batches)
        return np.empty((self.epochs + 1, n_bags, len(self.classes_)), np.float32)

    def predict_proba(self, X: BagsLike) -> Array:
        """Each bag's probability for each of `classes_`."""
        batches = self._batches(self._matched(X))
        logits = np.concatenate([self._logits(self.weights_, batch) for _, batch in batches])
        return self._probabilities(logits.astype(np.float64))

    def predict(self, X: BagsLike) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _single(self, bag: ArrayLike) -> Batch:
        bags = self._matched([bag])
        return self._batch(self.scaling_.transform(bags))
