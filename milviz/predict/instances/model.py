"""The instance model as a classifier."""

from numbers import Real
from typing import Any, Self

from numpy.typing import ArrayLike

from milviz.bags import Array, BagsLike
from milviz.base import BagClassifier
from milviz.errors import require_number, require_option
from milviz.predict.common import guess_cautions, positive_code
from milviz.predict.instances.features import instance_features
from milviz.predict.instances.pooling import PENALTIES, fit_scorer
from milviz.predict.losses import balanced_shares, class_targets, logistic_loss, probabilities
from milviz.prepare.order import in_content_order
from milviz.runtime.progress import stage
from milviz.runtime.threads import single_threaded_blas


class InstanceModel(BagClassifier):
    """Find the few instances that make a bag positive. Time and memory are linear in the instances.

    Each instance x gets the score w·φ(x), and the bag's log-odds are log(mean(exp(score))) + b. Training
    minimises the logistic loss, with all classes counting the same, plus an L2 penalty on w. With more
    than two classes, each has its own w and b.

    Args:
        kernel: "linear", where φ is the centred features, or "rbf", for 300 Nyström features of those.
        C: divides the penalty, which is 0.01 (linear) or 0.0001 (RBF); higher fits more closely.
        positive: the class that single instances reveal; by default as `positive_class` finds it.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of the draw of instances behind the RBF features.

    Attributes:
        positive_: the class that is looked for; None with more than two.
        features_: φ, as a function of scaled instances.
        scorer_: holds w as `coef` and b as `intercept`, with one row for two classes.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[0], [2]], [[0], [9]], [[1], [9]]]
        >>> model = milviz.InstanceModel().fit(bags, ["no", "no", "yes", "yes"])
        >>> model.predict([[[1], [8], [0]]]).tolist(), int(model.instance_scores([[1], [8], [0]]).argmax())
        (['yes'], 1)
    """

    def __init__(
        self,
        kernel: str = "rbf",
        C: float = 1.0,
        *,
        positive: Any = None,
        scaling: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.positive = positive
        self.scaling = scaling
        self.random_state = random_state

    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        require_option("kernel", self.kernel, PENALTIES)
        require_number("C", self.C, Real, 1e-6)
        bags = self._learn_features(X)
        codes = self._learn_classes(bags, y)
        sought = [positive_code(self.positive, bags, self.classes_, codes)]
        if guess_cautions(self.positive, bags, self.classes_, codes):
            sought = [0, 1]
        bags, order = in_content_order(bags, codes)
        scaled, codes = self.scaling_.transform(bags), codes[order]
        penalty = PENALTIES[self.kernel] / self.C
        with single_threaded_blas():
            with stage("Describing instances", 0, 0.3):
                self.features_ = instance_features(scaled, self.kernel, self.random_state)
                rows = self.features_(scaled.instances)
            scorers, shares, part = {}, balanced_shares(codes), 0.7 / len(sought)
            for done, code in enumerate(sought):
                targets = class_targets(codes, len(self.classes_), code)
                with stage("Training", 0.3 + done * part, part):
                    scorers[code] = fit_scorer(rows, scaled.offsets, targets, shares, logistic_loss, penalty)
        self._positive = min(scorers, key=lambda code: scorers[code].loss)
        self.scorer_ = scorers[self._positive]
        self.positive_ = None if self._positive is None else self.classes_[self._positive]
        return self

    def predict_proba(self, X: BagsLike) -> Array:
        """Each bag's probability for each of `classes_`, were all classes equally common."""
        bags = self._matched(X)
        rows = self.features_(self.scaling_.transform(bags).instances)
        return probabilities(self.scorer_.bag_scores(rows, bags.offsets), self._positive)

    def predict(self, X: BagsLike) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def instance_scores(self, bag: ArrayLike) -> Array:
        """Each instance's score from 0 to 1, in the bag's order; a column per class with more than two.

        It is the probability that the instance would get as a bag of its own.
        """
        bags = self._matched([bag])
        rows = self.features_(self.scaling_.transform(bags).instances)
        chances = probabilities(self.scorer_.instance_scores(rows), self._positive)
        return chances if self._positive is None else chances[:, self._positive]
