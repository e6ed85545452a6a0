"""Differentiable pieces that work on many bags at once, their rows stacked and delimited by offsets."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import autograd.numpy as anp
import numpy as np
from autograd.extend import defvjp, primitive
from autograd.tracer import getval
from scipy.sparse import csr_array

from milviz.bags import Array
from milviz.runtime.kernels import kernel

Weights: TypeAlias = dict[str, Array]


@dataclass(frozen=True)
class Batch:
    """Bags as a network reads them: float32 rows and, for a graph network, their normalised adjacency."""

    rows: Array
    offsets: Array
    graph: csr_array | None = None

    @cached_property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def bag_of(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def summing(self) -> csr_array:
        """The bags × rows matrix that adds up each bag's rows."""
        return csr_array((np.ones(len(self.rows), np.float32), np.arange(len(self.rows)), self.offsets))


def new_layer(name: str, inputs: int, outputs: int, random: np.random.Generator, bias: float = 0) -> Weights:
    bound = inputs**-0.5
    matrix = random.uniform(-bound, bound, (inputs, outputs)).astype(np.float32)
    return {name: matrix, f"{name} bias": np.full(outputs, bias, np.float32)}


def dense(weights: Weights, name: str, rows: Array) -> Array:
    return anp.dot(rows, weights[name]) + weights[f"{name} bias"]


def relu(values: Array) -> Array:
    return values * (getval(values) > 0)  # `maximum` would turn the gradient into float64


@primitive
def sigmoid(values: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * values)  # cannot overflow, and is several times quicker than `expit`


@primitive
def tanh(values: Array) -> Array:
    return np.tanh(values)  # autograd's own gradient goes through cosh, which overflows float32


def log_softmax(logits: Array) -> Array:
    shifted = logits - getval(logits).max(axis=1, keepdims=True)
    return shifted - anp.log(anp.sum(anp.exp(shifted), axis=1, keepdims=True))


@primitive
def bag_sum(values: Array, batch: Batch) -> Array:
    return batch.summing @ values


@primitive
def convolve(values: Array, batch: Batch) -> Array:
    """Average each row with its neighbours in the batch's graph, which is symmetric."""
    assert batch.graph is not None
    return batch.graph @ values


@primitive
def pick(values: Array, rows: Array) -> Array:
    """From each column, the rows listed in that column of `rows`; none may be listed twice."""
    return np.take_along_axis(values, rows, axis=0)


def _unpick(gradient: Array, values: Array, rows: Array) -> Array:
    spread = np.zeros_like(values)
    np.put_along_axis(spread, rows, gradient, axis=0)
    return spread


defvjp(sigmoid, lambda result, values: lambda gradient: gradient * result * (1 - result))
defvjp(tanh, lambda result, values: lambda gradient: gradient * (1 - result * result))
defvjp(bag_sum, lambda result, values, batch: lambda gradient: gradient[batch.bag_of])
defvjp(convolve, lambda result, values, batch: lambda gradient: convolve(gradient, batch))
defvjp(pick, lambda result, values, rows: lambda gradient: _unpick(gradient, values, rows))


def bag_softmax(scores: Array, batch: Batch) -> Array:
    """A column of scores as weights that add up to 1 in each bag."""
    raised = anp.exp(scores - np.maximum.reduceat(getval(scores), batch.offsets[:-1])[batch.bag_of])
    return raised / bag_sum(raised, batch)[batch.bag_of]


@kernel()
def top_rows(values: Array, offsets: Array) -> Array:
    """For each bag and column, the row that holds the largest value; the first, among equals."""
    top = np.empty((len(offsets) - 1, values.shape[1]), np.int64)
    best = np.empty(values.shape[1], values.dtype)
    for bag in range(len(top)):
        for column in range(len(best)):
            top[bag, column], best[column] = offsets[bag], values[offsets[bag], column]
        for row in range(offsets[bag] + 1, offsets[bag + 1]):
            for column in range(len(best)):
                higher = values[row, column] > best[column]
                top[bag, column] = row if higher else top[bag, column]
                best[column] = values[row, column] if higher else best[column]
    return top
