import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics import silhouette_score
from sklearn.model_selection import cross_val_score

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
        ({"distance": "x"}, "average.*precomputed, or a function"),
        ({"distance": ["average"]}, "distance must"),
        ({"n_clusters": 2.5}, "whole number from 1 to 92"),
        ({"n_init": 2.5}, "n_init must be a whole number"),
        ({"init": None}, "init must be one of"),
        ({"init": [0, 1, 2, 3, [4]]}, "5 different"),
        ({"init": [0, 1, 2, 3, 92]}, "from 0 to 91"),
        ({"random_state": -1}, "whole number from 0"),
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


def test_a_precomputed_matrix_gives_what_its_bags_give(musk1):
    matrix, start = milviz.distance_matrix(musk1), [0, 20, 40, 60, 80]
    model, usual = (
        milviz.BAMIC(distance="precomputed", init=start).fit(matrix),
        milviz.BAMIC(init=start).fit(musk1),
    )
    assert (model.labels_ == usual.labels_).all() and model.inertia_ == usual.inertia_
    assert (model.predict(matrix[:7]) == usual.labels_[:7]).all()
    assert (model.transform(matrix[:7]) == matrix[:7, usual.medoid_indices_]).all()
    assert matrix.flags.writeable


def test_a_precomputed_result_does_not_depend_on_the_order_of_the_rows(musk1):
    matrix, order = milviz.distance_matrix(musk1), np.random.default_rng(0).permutation(92)
    model = milviz.BAMIC(distance="precomputed")
    assert (model.fit_predict(matrix)[order] == model.fit_predict(matrix[np.ix_(order, order)])).all()


def test_cross_validation_slices_a_precomputed_matrix():
    line = np.array([0, 1, 2, 10, 11, 13])
    scores = cross_val_score(milviz.BAMIC(1, distance="precomputed"), np.abs(line - line[:, None]), cv=2)
    assert scores.tolist() == [-30, -31]


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (np.zeros((2, 3)), "square"),
        ([[0, 1], [2, 0]], "symmetric"),
        ([[1, 0.5], [0.5, 1]], "diagonal"),
        ([[0, -1], [-1, 0]], r"-1.0 at \[0, 1\]"),
        ([[0, 1], [np.nan, 0]], r"nan at \[1, 0\]"),
        (slow.random_bags(0), "in place of the bags"),
        (milviz.Bags.from_arrays([[[0]], [[1]]]), "in place of the bags"),
    ],
)
def test_a_bad_precomputed_matrix_is_refused(matrix, cause):
    with pytest.raises(milviz.InputError, match=cause):
        milviz.BAMIC(1, distance="precomputed").fit(matrix)


def test_new_precomputed_rows_need_a_column_for_each_training_bag():
    with pytest.raises(milviz.InputError, match="each of the 2 training bags; got 1"):
        milviz.BAMIC(1, distance="precomputed").fit([[0, 1], [1, 0]]).predict([[1]])


def test_the_columns_have_names():
    bags = slow.random_bags(0)
    model = milviz.BAMIC(2).set_output(transform="pandas")
    assert model.fit_transform(bags).columns.tolist() == ["bamic0", "bamic1"]
    assert (model.predict(bags) == model.labels_).all()


@pytest.mark.parametrize(
    "options",
    [
        {"ks": []},
        {"ks": 3},
        {"ks": [2.5]},
        {"n_init": 2.5},
        {"seed": None},
        {"init": "x"},
        {"distance": "all"},
    ],
)
def test_bad_settings_of_the_curves_are_refused(options):
    with pytest.raises(milviz.InputError, match=r"must"):
        milviz.quality_curves(slow.random_bags(0), **{"ks": [2]} | options)


def test_a_later_parameter_does_not_change_what_was_fitted(musk1):
    model = milviz.BAMIC().fit(musk1)
    assert (model.set_params(distance="maximal").predict(musk1) == model.labels_).all()


def test_a_protocol_splits_a_precomputed_matrix(musk1):
    model, matrix = milviz.BAMIC(3, distance="precomputed"), milviz.distance_matrix(musk1)
    train, test = next(milviz.Protocol(3).split(matrix, musk1.labels))
    by_hand = model.fit(matrix[np.ix_(train, train)]).score(matrix[np.ix_(test, train)])
    assert cross_val_score(model, matrix, musk1.labels, cv=milviz.Protocol(3))[0] == by_hand


def test_a_distance_may_round_to_just_below_0_but_not_overflow():
    bags = [[[1.0]], [[2.0]]]
    assert milviz.bag_distances(bags, distance=lambda a, b: abs(a - b).sum() - 2e-16)[0, 0] == 0
    with pytest.raises(milviz.InputError, match="below 1e38"):
        milviz.BAMIC(1, distance=lambda a, b: 1e40 * abs(a - b).sum()).fit(bags)
