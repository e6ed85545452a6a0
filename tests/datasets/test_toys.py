"""Every toy shows its lesson on ten seeds."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import milviz
from milviz.cluster.medoids import k_medoids
from milviz.cluster.separation import silhouette
from milviz.datasets.toys import TOYS, parse_edits

seeds = pytest.mark.parametrize("seed", range(10))


def purity(name, seed, distance="average"):
    bags = milviz.make_toy(name, seed=seed)
    model = milviz.BAMIC(TOYS[name].k, distance=distance, scaling="none", n_init=10)
    return milviz.purity(bags.labels, model.fit(bags).labels_)


def score(bags):
    return milviz.evaluate(milviz.BARTMIP(scaling="none"), bags, milviz.Protocol(5)).score


@seeds
def test_one_key_instance_makes_a_bag_positive(seed):
    bags = milviz.make_toy("key-instance", seed=seed)
    assert [(bag[:, 0] > 3).sum() for bag in bags] == bags.labels.tolist()
    assert score(bags) >= 0.95


@seeds
def test_two_concepts_are_both_needed(seed):
    bags = milviz.make_toy("two-concepts", seed=seed)
    left, right = (np.array([(side * bag[:, 0] > 3).any() for bag in bags]) for side in (-1, 1))
    assert ((left & right) == bags.labels).all()
    assert max((left == bags.labels).mean(), (right == bags.labels).mean()) <= 0.75
    assert score(bags) >= 0.95


@seeds
@pytest.mark.parametrize(("name", "broken"), [("outlier", "maximal"), ("shared-background", "minimal")])
def test_one_variant_breaks_and_the_average_does_not(seed, name, broken):
    assert purity(name, seed) >= 0.95 and purity(name, seed, broken) <= 0.75


@seeds
def test_a_bad_start_traps_bamic(seed):
    bags = milviz.make_toy("bad-start", seed=seed)
    runs = milviz.cluster_runs(bags, 6, "none", n_init=100)
    assert milviz.purity(bags.labels, runs.labels[runs.best]) == 1
    assert (runs.costs > 1.2 * runs.costs.min()).mean() > 0.5
    assert runs.costs[0] > 1.2 * runs.costs.min()  # the start that the page opens on


@seeds
def test_noise_looks_more_clustered_on_the_map_than_it_is(seed):
    matrix = milviz.distance_matrix(milviz.make_toy("noise", seed=seed), "none")
    xy = milviz.umap_map(matrix, TOYS["noise"].neighbours)
    real, seen = (k_medoids(each, 8, n_init=20) for each in (matrix, cdist(xy, xy)))
    assert (
        silhouette(cdist(xy, xy), seen.labels[seen.best]) > silhouette(matrix, real.labels[real.best]) + 0.08
    )


def test_edits_add_move_and_remove():
    bags = milviz.Bags.from_arrays([[[0, 0], [1, 1]], [[5, 5]]])
    edited = milviz.edit_instances(bags, parse_edits("0__9_-4.5,0_0_2_2,0_1,1_0,7_0,junk"))
    assert [bag.tolist() for bag in edited] == [[[2, 2], [9, -4.5]], [[5, 5]]]
