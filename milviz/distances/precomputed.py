"""Checks of a distance matrix that the caller has computed."""

from typing import Any

import numpy as np

from milviz.bags import Array
from milviz.distances.pairwise import SYMMETRY_TOLERANCE
from milviz.errors import InputError

_ROWS_AT_ONCE = 256


def square_matrix(given: Any) -> Array:
    """The distances between the training bags: square, symmetric, and 0 from a bag to itself."""
    matrix = _distances(given)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A precomputed matrix must be square to be fitted; got the shape {matrix.shape}.")
    tolerance = SYMMETRY_TOLERANCE * matrix.max()
    if matrix.diagonal().max() > tolerance:
        raise InputError(
            "A precomputed matrix must have 0 on its diagonal: give distances, not similarities."
        )
    for start in range(0, len(matrix), _ROWS_AT_ONCE):  # in strips, so that no second matrix is held
        rows = slice(start, start + _ROWS_AT_ONCE)
        if np.abs(matrix[rows] - matrix[:, rows].T).max() > tolerance:
            raise InputError("A precomputed matrix must be symmetric: use (matrix + matrix.T) / 2.")
    return matrix


def new_by_training(given: Any, n_training: int) -> Array:
    """The distances from new bags (rows) to the training bags (columns)."""
    matrix = _distances(given)
    if matrix.shape[1] != n_training:
        raise InputError(
            f"A precomputed matrix needs a column for each of the {n_training} training bags; "
            f"got {matrix.shape[1]}."
        )
    return matrix


def _distances(given: Any) -> Array:
    refusal = 'With distance="precomputed", give a 2-D array of distances in place of the bags.'
    try:
        matrix = np.asarray(given)
        if matrix.dtype != np.float32:
            matrix = matrix.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(refusal) from error
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(refusal)
    if not (matrix.min() >= 0 and matrix.max() < np.inf):
        row, column = np.argwhere(~np.isfinite(matrix) | (matrix < 0))[0]
        raise InputError(
            f"The precomputed matrix has {matrix[row, column]} at [{row}, {column}]. "
            "Distances must be finite and not negative."
        )
    return matrix
