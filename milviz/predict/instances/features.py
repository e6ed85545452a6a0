"""What the instance model sees of an instance: its centred features, or its nearness to landmarks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from milviz.bags import Array, Bags
from milviz.predict.common import instance_moments
from milviz.runtime.progress import report

LANDMARKS = 300
_CELLS_AT_ONCE = 2**21
# Far enough out to saturate any score, near enough for float32 whatever a new bag holds.
_LARGEST_INPUT = 1e6
# Keeps the landmarks' kernel invertible in float32 when some are nearly the same.
_JITTER = 1e-3


@dataclass(frozen=True, eq=False)
class InstanceFeatures:
    """A fitted map from scaled instances to float32 rows. With `landmarks`, it is Nyström's."""

    origin: Array
    unit: float
    gamma: float
    landmarks: Array | None = None
    whitening: Array | None = None

    def __call__(self, instances: Array) -> Array:
        width = len(self.origin if self.landmarks is None else self.landmarks)
        rows = np.empty((len(instances), width), np.float32)
        step = max(1, _CELLS_AT_ONCE // max(width, len(self.origin)))
        for start in range(0, len(rows), step):
            report("Describing instances", start / len(rows))
            part = self.centred(instances[start : start + step])
            if self.landmarks is not None:
                part = rbf(part, self.landmarks, self.gamma) @ self.whitening
            rows[start : start + step] = part
        return rows

    def centred(self, instances: Array) -> Array:
        centred = (instances - self.origin) / self.unit
        return centred.clip(-_LARGEST_INPUT, _LARGEST_INPUT, out=centred).astype(np.float32)


def linear_features(scaled: Bags) -> InstanceFeatures:
    """Centre each feature, and divide all by one number: the scaling's proportions stay as they are."""
    origin, variances = instance_moments(scaled)
    varying = max(1, int(np.count_nonzero(variances)))
    # With this gamma, the kernel is exp(−1) at the mean squared distance between instances.
    return InstanceFeatures(origin, float(np.sqrt(variances.sum() / varying)) or 1.0, 0.5 / varying)


def rbf_features(scaled: Bags, seed: int | None) -> InstanceFeatures:
    """Features whose products approximate an RBF kernel, from a draw of the instances as landmarks."""
    linear = linear_features(scaled)
    drawn = np.random.default_rng(seed).permutation(len(scaled.instances))[:LANDMARKS]
    landmarks = linear.centred(scaled.instances[drawn])
    exact, identity = landmarks.astype(float), np.eye(len(landmarks))
    factor = cholesky(rbf(exact, exact, linear.gamma) + _JITTER * identity)
    whitening = solve_triangular(factor, identity).astype(np.float32)
    return replace(linear, landmarks=landmarks, whitening=whitening)


def rbf(rows: Array, others: Array, gamma: float) -> Array:
    """exp(−gamma ‖row − other‖²) in the rows' precision. scikit-learn's own works in float64."""
    exponents = rows @ (2 * gamma * others.T)
    exponents -= gamma * np.einsum("ij,ij->i", rows, rows)[:, None]
    exponents -= gamma * np.einsum("ij,ij->i", others, others)
    # The floor keeps out subnormal numbers, which slow every later product.
    return np.exp(exponents.clip(-30, 0, out=exponents), out=exponents)


def instance_features(scaled: Bags, kernel: str, seed: int | None) -> InstanceFeatures:
    return linear_features(scaled) if kernel == "linear" else rbf_features(scaled, seed)
