"""MIL-GCC: cluster a bag into a graph, convolve, keep the important nodes, and pool them."""

from dataclasses import dataclass
from numbers import Integral, Real

import autograd.numpy as anp
import numpy as np
from autograd.tracer import getval
from scipy.sparse import block_diag, csr_array
from scipy.spatial.distance import pdist, squareform

from milviz.bags import Array, Bags, BagsLike
from milviz.errors import require_number
from milviz.predict.common import JUST_BELOW
from milviz.predict.networks.base import BagNetwork
from milviz.predict.networks.layers import (
    Batch,
    Weights,
    bag_sum,
    convolve,
    dense,
    new_layer,
    pick,
    relu,
    tanh,
    top_rows,
)
from milviz.prepare.super_instances import summarise_bags, super_instances

# Keeps a product such as 0.28 × 25 from being rounded up past the whole number that it stands for.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Stages:
    """One bag on its way through MIL-GCC.

    Attributes:
        node_of: each instance's node, in the bag's order.
        instances, nodes: the features of the instances and of the nodes, both scaled.
        adjacency: nodes × nodes, True where two different nodes are joined.
        importance: each node's tanh(score), from −1 to 1.
        kept: which nodes reach the classifier.
    """

    node_of: Array
    instances: Array
    nodes: Array
    adjacency: Array
    importance: Array
    kept: Array


def join_nodes(nodes: Array, beta: float) -> Array:
    """Which nodes are closer than `beta` times the mean distance between two of them."""
    if len(nodes) == 1:
        return np.zeros((1, 1), bool)
    lengths = pdist(nodes)
    return squareform(lengths < beta * lengths.mean() * JUST_BELOW)


def _normalised(adjacency: Array) -> Array:
    looped = adjacency + np.eye(len(adjacency), dtype=np.float32)
    factors = looped.sum(axis=1) ** -0.5
    return looped * factors * factors[:, None]


class MILGCC(BagNetwork):
    """Classify a bag by graph convolution on its super-instances (Wang, Bi, Tie, Sun and Ai, 2021).

    The joining rule and the choice of nodes are a reconstruction: see docs/rivals.md.

    Args:
        n_nodes: the paper's n, the most super-instances in a bag.
        beta: the paper's β. Nodes closer than this many times the bag's mean node distance are joined.
        keep: the paper's δ, the share of a bag's nodes that stay, rounded up.
        hidden: the width of a node's features after the convolution.
        epochs: the passes over the training bags.
        learning_rate: the size of Adam's steps.
        weight_decay: the L2 penalty. It falls in proportion once there are more than two bags per feature.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of the first weights and of the batches.

    Attributes:
        loss_curve_: the mean loss before training and after each epoch, classes counting equally.
        score_history_: the probabilities at those moments, epochs + 1 × training bags × classes.
        watched_history_: the same for the bags given to `fit` as `watch`, or None.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[0], [2]], [[0], [8]], [[1], [9]]]
        >>> model = milviz.MILGCC().fit(bags, ["no", "no", "yes", "yes"])
        >>> model.predict([[[2], [9]]]).tolist()
        ['yes']
        >>> model.stages(bags, 0).adjacency.shape
        (2, 2)
    """

    def __init__(
        self,
        n_nodes: int = 20,
        beta: float = 1.0,
        keep: float = 0.6,
        *,
        hidden: int = 60,
        epochs: int = 40,
        learning_rate: float = 0.003,
        weight_decay: float = 0.12,
        scaling: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.n_nodes = n_nodes
        self.beta = beta
        self.keep = keep
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.scaling = scaling
        self.random_state = random_state

    def _start(self, bags: Bags, codes: Array, random: np.random.Generator) -> Weights:
        require_number("n_nodes", self.n_nodes, Integral, 1, 500)
        require_number("beta", self.beta, Real, 0)
        require_number("keep", self.keep, Real, 0, 1)
        require_number("hidden", self.hidden, Integral, 1, 1024)
        self._summary_seed = int(random.integers(2**32))  # so that even an unseeded fit predicts repeatably
        weights = (
            new_layer("convolution", self.n_features_in_, self.hidden, random)
            | new_layer("score", self.hidden, 1, random, bias=1)
            | new_layer("output", 2 * self.hidden, len(self.classes_), random)
        )
        # A dropped node gets no gradient, so the nodes that stand out must be the ones kept at first.
        return weights | {"score": np.abs(weights["score"])}

    def _batch(self, scaled: Bags) -> Batch:
        nodes = summarise_bags(scaled, self.n_nodes, self._summary_seed)
        graph = csr_array(block_diag([_normalised(join_nodes(bag, self.beta)) for bag in nodes]))
        graph.eliminate_zeros()
        # The first convolution's averaging has no weights, so it is done once.
        return Batch(graph @ self._inputs(nodes.instances), nodes.offsets, graph)

    def _select(self, weights: Weights, batch: Batch) -> tuple[Array, Array, Array]:
        """The nodes' features, their importance and which of them stay."""
        features = relu(dense(weights, "convolution", batch.rows))
        scores = convolve(anp.dot(features, weights["score"]), batch) + weights["score bias"]
        return features, tanh(scores), self._kept(getval(scores)[:, 0], batch)[:, None]

    def _kept(self, scores: Array, batch: Batch) -> Array:
        """Which nodes are in the top share `keep` of their bag."""
        by_bag_then_score = np.lexsort((-scores, batch.bag_of))
        rank_in_bag = by_bag_then_score.argsort() - batch.offsets[batch.bag_of]
        quota = np.maximum(np.ceil(self.keep * batch.sizes - _ROUNDING), 1)
        return rank_in_bag < quota[batch.bag_of]

    def _logits(self, weights: Weights, batch: Batch) -> Array:
        features, importance, kept = self._select(weights, batch)
        weighted = features * (importance * kept)
        largest = pick(weighted, top_rows(np.where(kept, getval(weighted), -np.inf), batch.offsets))
        mean = bag_sum(weighted, batch) / bag_sum(kept, batch)
        return dense(weights, "output", anp.concatenate([largest, mean], axis=1))

    def stages(self, bags: BagsLike, index: int) -> Stages:
        """What the fitted network makes of bag `index`."""
        bag = self._matched(bags).subset([index])
        scaled = self.scaling_.transform(bag)
        summary = super_instances(scaled, 0, self.n_nodes, self._summary_seed)
        _, importance, kept = self._select(self.weights_, self._batch(scaled))
        adjacency = join_nodes(summary.features, self.beta)
        return Stages(summary.node_of, scaled[0], summary.features, adjacency, importance[:, 0], kept[:, 0])
