import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.manifold import ClassicalMDS

import milviz


@pytest.mark.parametrize("count", [2, 3, 20, 300])
def test_mds_recovers_a_plane(count):
    points = np.random.default_rng(0).normal(size=(count, 2))
    matrix = cdist(points, points)
    xy = milviz.mds_map(matrix)
    assert pdist(xy) == pytest.approx(pdist(points), rel=1e-4)
    assert milviz.neighbours_kept(matrix, xy) == 1


def test_mds_agrees_with_scikit_learn(musk1):
    matrix = milviz.distance_matrix(musk1)
    theirs = ClassicalMDS(2, metric="precomputed").fit_transform(matrix.astype(float))
    assert np.abs(milviz.mds_map(matrix)) == pytest.approx(np.abs(theirs), abs=1e-3)


def test_nearest_bags_by_hand():
    line = np.array([0.0, 0, 3, 10])
    assert milviz.nearest_bags(np.abs(line - line[:, None]), 2).tolist() == [[1, 2], [0, 2], [0, 1], [2, 0]]


def test_umap_is_seeded_and_keeps_more_neighbours_than_mds(musk1):
    matrix = milviz.distance_matrix(musk1)
    xy = milviz.umap_map(matrix)
    assert (xy == milviz.umap_map(matrix)).all()
    assert milviz.neighbours_kept(matrix, xy) > milviz.neighbours_kept(matrix, milviz.mds_map(matrix))
    assert np.isfinite(milviz.umap_map(matrix[:5, :5])).all()
    with pytest.raises(milviz.InputError, match="5 bags"):
        milviz.umap_map(matrix[:2, :2])


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (milviz.mds_map, [np.zeros((2, 3))], "square"),
        (milviz.mds_map, [np.full((2, 2), np.nan)], "missing"),
        (milviz.mds_map, [np.zeros((2, 2)), 1.5], "n_dims"),
        (milviz.nearest_bags, [np.zeros((2, 2)), -1], "count"),
        (milviz.neighbours_kept, [np.zeros((2, 2)), np.zeros((3, 2))], "each of the 2"),
        (milviz.neighbours_shared, [np.zeros((2, 2)), np.zeros((3, 3))], "2 and 3"),
        (milviz.umap_map, [np.ones((9, 9)), 1], "n_neighbors"),
    ],
)
def test_bad_arguments_are_refused(function, arguments, cause):
    with pytest.raises(milviz.InputError, match=cause):
        function(*arguments)
