"""A result does not depend on the order of the rows."""

import numpy as np
import pytest

import milviz
from milviz.base import class_scores
from milviz.cluster.medoids import STARTS, k_medoids
from milviz.datasets.published import MUSK1_BANDS
from milviz.predict.methods import METHODS
from milviz.prepare.order import bag_order


def shuffled(bags, seed=0):
    random = np.random.default_rng(seed)
    other = bags.subset(random.permutation(len(bags)))
    return other.replace(instances=np.concatenate([random.permutation(bag) for bag in other]))


def inside_bands(bags, seed=0):
    curves = milviz.quality_curves(bags, MUSK1_BANDS["k"], "min-max", "average", "partition", seed=seed)
    return milviz.against_bands(curves)["inside"].sum()


def test_the_order_follows_the_content_whatever_the_units(musk1):
    expected = musk1.ids[bag_order(musk1)]
    for other in (shuffled(musk1), musk1.replace(instances=(musk1.instances / 7 + 3).astype("f4"))):
        assert (other.ids[bag_order(other)] == expected).all()


def test_bags_that_agree_in_their_first_columns_are_told_apart():
    rest = np.random.default_rng(0).random((30, 4, 20)) < 0.3
    bags = milviz.Bags.from_arrays(np.concatenate([np.zeros((30, 4, 10)), rest], axis=2))
    other = shuffled(bags)
    assert (other.ids[bag_order(other)] == bags.ids[bag_order(bags)]).all()


def test_a_tie_for_the_medoid_goes_to_the_first_in_the_order():
    pair = np.array([[0, 1], [1, 0]], np.float32)
    assert [k_medoids(pair, 1, [0], order=np.array(order)).medoids[0, 0] for order in ([0, 1], [1, 0])] == [
        0,
        1,
    ]


@pytest.mark.parametrize("init", STARTS)
def test_bamic_finds_the_same_medoids(musk1, init):
    other = shuffled(musk1)
    one, two = (milviz.BAMIC(35, init=init).fit(bags) for bags in (musk1, other))
    assert (musk1.ids[one.medoid_indices_] == other.ids[two.medoid_indices_]).all()


@pytest.mark.parametrize("seed", range(3))
def test_musk1_is_inside_the_bands_sorted_either_way_or_shuffled(musk1, seed):
    orders = (musk1, musk1.subset(range(91, -1, -1)), shuffled(musk1, seed))
    assert [inside_bands(bags, seed) for bags in orders] == [12] * 3


def test_the_corpus_musk1_is_inside_the_bands(corpus):
    assert inside_bands(milviz.read_bags(corpus / "musk1.arff")) == 12


@pytest.mark.parametrize("name", [*METHODS, "forest"])
def test_a_method_learns_the_same(musk1, name):
    forest = milviz.BARTMIP(milviz.make_learner("forest", n_estimators=25))
    model = forest if name == "forest" else METHODS[name].make()
    training, new = musk1.subset(range(0, 92, 2)), musk1.subset(range(1, 92, 2))
    one, two = (class_scores(model.fit(bags), new) for bags in (training, shuffled(training)))
    assert one == pytest.approx(two, abs=5e-3)


@pytest.mark.parametrize("groups", [None, np.arange(92) // 3])
def test_folds_and_subsamples_hold_the_same_bags(musk1, groups):
    def drawn(bags):
        folds = [set(bags.ids[test]) for _, test in milviz.Protocol(5, 2).splits(bags)]
        return folds, set(milviz.subsample_bags(bags, 30).ids)

    bags = musk1.replace(groups=groups)
    assert drawn(bags) == drawn(shuffled(bags))


def test_rpcl_finds_the_same_centres():
    points = milviz.noisy_blobs(3)[0]
    order = np.random.default_rng(0).permutation(len(points))
    one, two = milviz.RPCL().fit(points), milviz.RPCL().fit(points[order])
    assert (one.cluster_centers_ == two.cluster_centers_).all()
    assert (one.labels_[order] == two.labels_).all() and (one.density_[order] == two.density_).all()
