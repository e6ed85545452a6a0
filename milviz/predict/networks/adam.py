"""The networks' optimiser."""

import numpy as np

from milviz.predict.networks.layers import Weights

# How far each step moves the running means of the gradient and of its square: the paper's 1 − β₁ and 1 − β₂.
_MEAN_RATE = 0.1
_SQUARE_RATE = 0.001
_EPSILON = 1e-8


class Adam:
    """Adam (Kingma and Ba, 2015) with an L2 penalty, in place and in float32. Each array has its own rate."""

    def __init__(self, weights: Weights, rates: dict[str, float], decay: float) -> None:
        self.weights, self.decay = weights, float(decay)
        self.rates = {name: float(rate) for name, rate in rates.items()}
        self.moments = {name: np.zeros((2, *values.shape), np.float32) for name, values in weights.items()}
        self.steps = 0

    def step(self, gradients: Weights) -> None:
        self.steps += 1
        # The running means start at 0, and these undo that bias.
        mean_share = 1 - (1 - _MEAN_RATE) ** self.steps
        square_share = 1 - (1 - _SQUARE_RATE) ** self.steps
        for name, values in self.weights.items():
            gradient = gradients[name] + self.decay * values
            mean, square = self.moments[name]
            mean += _MEAN_RATE * (gradient - mean)
            square += _SQUARE_RATE * (gradient * gradient - square)
            size = np.sqrt(square / square_share) + _EPSILON
            values -= self.rates[name] / mean_share * mean / size
