import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics import silhouette_score

import milviz
from milviz.cluster.medoids import STARTS, k_medoids, steps_from
from milviz.cluster.separation import silhouette
from milviz.datasets.published import MUSK1_BANDS
from tests.helpers import slow


def test_a_run_worked_by_hand():
    bags = [[[x]] for x in (0, 1, 2, 10, 11, 13)]
    model = milviz.BAMIC(2, scaling="none", init=[0, 1]).fit(bags)
    assert [step.kind for step in model.history_] == ["start", *["assign", "update"] * 3]
    assert [step.changed for step in model.history_] == [0, 6, 1, 2, 2, 0, 0]
    assert [step.cost for step in model.history_[1:]] == pytest.approx([32, 21, 7, 5, 5, 5])
    assert model.medoid_indices_.tolist() == [1, 4]
    assert model.predict([[[3]], [[9]]]).tolist() == [0, 1]
    assert model.transform([[[3]]])[0] == pytest.approx([2, 8])


@given(st.integers(0, 10**6), st.integers(1, 25), st.sampled_from(list(STARTS)), st.booleans())
def test_agrees_with_the_slow_version_also_on_ties(seed, k, init, tied):
    bags = slow.random_bags(seed, count=25, features=2)
    matrix = milviz.distance_matrix(
        milviz.Bags.from_arrays([bag.round() if tied else bag for bag in bags]), "none", "minimal"
    )
    runs = k_medoids(matrix, k, init, 3, seed)
    for start, medoids, labels, cost in zip(runs.starts, runs.medoids, runs.labels, runs.costs, strict=True):
        assert len(set(start)) == k
        assert (medoids.tolist(), labels.tolist()) == slow.k_medoids(matrix, start)
        steps = steps_from(matrix, start)
        assert (steps[-1].medoids == medoids).all() and steps[-1].cost == pytest.approx(cost)
        assert (np.diff([step.cost for step in steps[1:]]) <= 1e-9).all()


@pytest.mark.parametrize("init", STARTS)
def test_identical_bags_leave_no_cluster_empty(init):
    assert len(set(milviz.BAMIC(3, init=init).fit([[[1.0]]] * 5).labels_)) == 3


@pytest.mark.parametrize("init", STARTS)
def test_restarts_are_seeded_and_extend_the_first_start(musk1, init):
    one, many = (milviz.cluster_runs(musk1, 8, init=init, n_init=count, seed=3) for count in (1, 20))
    assert (one.starts[0] == many.starts[0]).all()
    model = milviz.BAMIC(8, init=init, n_init=20, random_state=3)
    assert clone(model).fit(musk1).inertia_ == pytest.approx(many.costs.min())
    assert many.costs.min() < many.costs.mean()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_clusters": 93}, "from 1 to 92"),
        ({"init": [0, 0, 1, 2, 3]}, "5 different"),
        ({"distance": "x"}, "average"),
    ],
)
def test_bad_settings_say_what_to_change(musk1, options, cause):
    with pytest.raises(milviz.InputError, match=cause):
        milviz.BAMIC(**options).fit(musk1)


def test_purity_and_entropy_by_hand():
    y, labels = ["a", "a", "b", "b", "b", "b"], [0, 0, 0, 0, 7, 7]
    assert milviz.purity(y, labels) == pytest.approx(4 / 6)
    assert milviz.entropy(y, labels) == pytest.approx(4 / 6)
    assert milviz.purity([*y, None], [*labels, 7]) == pytest.approx(4 / 6)


def test_silhouette_agrees_with_scikit_learn(musk1):
    matrix, labels = milviz.distance_matrix(musk1), milviz.BAMIC(30).fit(musk1).labels_
    assert silhouette(matrix, labels) == pytest.approx(
        silhouette_score(matrix, labels, metric="precomputed"), abs=1e-6
    )


def test_the_paper_is_reproduced(musk1):
    curves = milviz.quality_curves(musk1, MUSK1_BANDS["k"], "min-max", "average", "partition", 200)
    assert milviz.against_bands(curves)["inside"].sum() == 12
    assert curves["purity_chance"].is_monotonic_increasing


def test_the_silhouette_suggests_the_true_k():
    bags = milviz.make_toy("outlier").replace(labels=None)
    assert milviz.suggest_k(milviz.quality_curves(bags, range(2, 9), "none")) == 2


def test_instability_by_hand():
    assert milviz.instability(np.array([[0, 0, 1, 1], [1, 1, 0, 0]])).tolist() == [0] * 4
    assert milviz.instability(np.array([[0, 0, 1], [0, 1, 1]])) == pytest.approx([1 / 2, 2 / 3, 1 / 2])


def test_musk1_is_recognised_in_any_order_and_scale_and_nothing_else_is(musk1):
    random = np.random.default_rng(0)
    other = musk1.subset(random.permutation(92))
    other = other.replace(instances=(other.instances * random.uniform(0.01, 5, 166) + 7).round(4))
    assert (
        milviz.recognise_sample(other.replace(labels=np.where(other.labels, "musk", "non-musk"))) == "musk1"
    )
    assert milviz.recognise_sample(musk1.replace(labels=random.permutation(musk1.labels))) is None
    assert milviz.recognise_sample(musk1.replace(instances=random.permutation(musk1.instances))) is None
    assert milviz.recognise_sample(musk1.subset(range(91))) is None
