"""The baselines against their definitions, and what every entry of `METHODS` promises."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from milviz import MILES, Bags, BagStatistics, CitationKNN, InputError, MIGraph, evaluate
from milviz.base import class_scores
from milviz.datasets.published import PUBLISHED
from milviz.predict.baselines import miles
from milviz.predict.baselines.migraph import instance_weights
from milviz.predict.methods import METHODS
from milviz.runtime.progress import watch
from tests.helpers.bags import planted

every_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
seeded = settings(max_examples=15, derandomize=True, deadline=None, database=None)


def learnable(method, count, classes=2, seed=0):
    # Under the minimal distance, a background that all bags share hides the planted instance.
    return planted(count, classes, seed, (1, 2) if method.title == "Citation-kNN" else (1, 7))


@every_method
def test_learns_through_cross_val_score_on_a_list(method):
    bags = learnable(method, 60)
    names = np.array(["no", "yes"])[bags.labels]
    assert cross_val_score(method.make(), list(bags), names, cv=3).mean() > 0.85


@every_method
def test_learns_many_classes_and_a_rare_class(method):
    new = learnable(method, 60, 4, seed=1)
    assert method.make().fit(learnable(method, 80, 4)).score(new, new.labels) > 0.8
    bags, new = learnable(method, 160), learnable(method, 60, seed=1)
    rare = bags.subset((bags.labels == 0) | (np.arange(160) < 16))
    assert balanced_accuracy_score(new.labels, method.make().fit(rare).predict(new)) > 0.8


@every_method
def test_scores_ignore_instance_order_other_bags_and_threads(method):
    model, new = method.make().fit(planted(24, sizes=(1, 40))), list(planted(12, seed=1, sizes=(1, 40)))
    expected, random = class_scores(model, new), np.random.default_rng(0)
    shuffled = [[random.permutation(bag)] for bag in new]
    with ThreadPoolExecutor(4) as pool:
        alone = np.vstack(list(pool.map(lambda one: class_scores(model, one), shuffled)))
    np.testing.assert_allclose(alone, expected, atol=1e-3)
    np.testing.assert_array_equal(model.predict(new), expected.argmax(axis=1))


@every_method
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scaling", ["auto", "none"])
@pytest.mark.parametrize("values", [(0, 0, 0), (0, 1, 5), (0, 1e9, 5e9)])
def test_three_bags_of_one_instance_with_a_constant_column(method, scaling, values):
    bags = [[[value, 0.1]] for value in values]
    scores = class_scores(method.make(scaling).fit(bags, ["a", "a", "b"]), bags)
    assert scores.shape == (3, 2) and np.isfinite(scores).all()


@every_method
def test_refuses_to_predict_on_missing_cells(method):
    with pytest.raises(InputError, match="missing"):
        method.make().fit(planted(6)).predict([np.full((1, 4), np.nan)])


@pytest.mark.parametrize(
    "name", ["bartmip", "bpmip", "milgcc", "attention", "citation-knn", "migraph", "miles"]
)
def test_a_watcher_can_stop_a_fit(name):
    def stop(what, share):
        raise KeyboardInterrupt

    with watch(stop), pytest.raises(KeyboardInterrupt):
        METHODS[name].make().fit(planted(6))


@every_method
def test_tasks_say_which_methods_regress(method):
    bags = planted(40)
    if "regression" in method.tasks:
        target = 1e6 * bags.labels
        assert cross_val_score(method.make(regression=True), list(bags), target, cv=2).mean() > 0.6
    else:
        with pytest.raises(InputError, match="not quantities"):
            method.make(regression=True)


@pytest.mark.parametrize("name", ["miles", "migraph", "citation-knn"])
def test_a_baseline_comes_near_its_published_accuracy_on_musk1(name, musk1):
    method = METHODS[name]
    accuracy = 100 * evaluate(method.make(), musk1).score
    # On 92 bags, an accuracy has a standard error of about 4 points.
    assert accuracy == pytest.approx(PUBLISHED[method.title]["musk1"], abs=8)


def test_bag_statistics_by_hand_with_any_learner():
    bags = [[[1, 10], [3, 30], [8, 20]], [[0, 0]]]
    model = BagStatistics(KNeighborsClassifier(1), scaling="none").fit(bags, ["a", "b"])
    assert model.transform(bags)[0].tolist() == [4, 20, 1, 10, 8, 30]
    assert model.predict_proba(bags).tolist() == [[1, 0], [0, 1]]


def test_bag_statistics_are_named_after_the_features():
    bags = Bags.from_arrays([[[1, 10]], [[0, 0]]], ["a", "b"], feature_names=("x", "y"))
    names = ["mean x", "mean y", "min x", "min y", "max x", "max y"]
    assert BagStatistics().fit(bags).get_feature_names_out().tolist() == names
    on_a_list = BagStatistics().fit(list(bags), bags.labels)
    assert on_a_list.get_feature_names_out()[:2].tolist() == ["mean 1", "mean 2"]
    assert on_a_list.get_feature_names_out(["x", "y"]).tolist() == names
    with pytest.raises(InputError, match="1 names for 2 features"):
        on_a_list.get_feature_names_out(["x"])


def test_a_citer_can_outvote_the_nearest_bag():
    # The bag at 1 is the nearest but has a closer neighbour. Both b bags would have the new one as theirs.
    training, labels = [[[0]], [[1]], [[7]], [[-9.5]]], ["a", "a", "b", "b"]
    new = [[[3], [-4]]]
    votes = CitationKNN(1, 1, scaling="none").fit(training, labels).predict_proba(new)
    np.testing.assert_allclose(votes, [[1 / 3, 2 / 3]], atol=1e-5)
    assert CitationKNN(1, 0, scaling="none").fit(training, labels).predict(new) == ["a"]


def test_citation_still_decides_when_all_bags_share_an_instance():
    bags = [[[0], [value]] for value in (5, 6, 7, 20, 21)]
    model = CitationKNN().fit(bags, list("aaabb"))
    assert model.predict([[[0], [19]], [[0], [8]]]).tolist() == ["b", "a"]


@seeded
@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 4))
def test_citation_votes_match_the_definition(seed, references, citers):
    bags, new = planted(10, seed=seed), planted(1, seed=seed + 1)[0]
    to_new = np.array([cdist(bag, new).min() for bag in bags])
    voters = list(np.argsort(to_new)[:references])
    for index, bag in enumerate(bags):
        nearer = sum(cdist(bag, other).min() < to_new[index] for at, other in enumerate(bags) if at != index)
        voters += [index] * int(nearer < citers)
    share = CitationKNN(references, citers, scaling="none").fit(bags).predict_proba([new])[0, 1]
    assert share == pytest.approx(bags.labels[voters].mean(), abs=1e-5)


def test_migraph_counts_a_clique_as_one_instance():
    np.testing.assert_allclose(instance_weights(np.array([[0.0], [1], [9]])), [0.25, 0.25, 0.5])
    np.testing.assert_allclose(instance_weights(np.eye(3)), [1 / 3] * 3)
    np.testing.assert_allclose(instance_weights(np.ones((2, 2))), [0.5, 0.5])


@pytest.mark.parametrize("sizes", [(2, 9), (100, 200), (500, 700)])
def test_migraph_kernel_matches_the_definition_across_tiles(sizes):
    bags = planted(5, sizes=sizes)
    model = MIGraph(scaling="none").fit(bags)
    parts = [(bag, 1 / (cdist(bag, bag) < pdist(bag).mean()).sum(axis=1)) for bag in bags]
    expected = [
        [u @ np.exp(-model.gamma_ * cdist(a, b, "sqeuclidean")) @ v / u.sum() / v.sum() for b, v in parts]
        for a, u in parts
    ]
    np.testing.assert_allclose(model.transform(bags), expected, rtol=1e-4)


def test_migraph_refuses_too_many_instances_and_says_what_to_do():
    with pytest.raises(InputError, match="summarise_bags"):
        MIGraph().fit([np.zeros((60_000, 1))] * 2, [0, 1])


@pytest.mark.parametrize("positive", [0, 1])
def test_miles_keeps_a_few_instances_of_positive_bags_and_matches_the_definition(positive):
    bags = planted(40)
    model = MILES(positive=positive, scaling="none").fit(bags)
    candidates = bags.subset(bags.labels == positive).instances
    assert 0 < len(model.prototypes_) < len(candidates) / 2
    assert not cdist(model.prototypes_, candidates).min(axis=1).any()
    expected = [np.exp(-model.gamma_ * cdist(bag, model.prototypes_).min(axis=0) ** 2) for bag in bags]
    np.testing.assert_allclose(model.transform(bags), expected, rtol=1e-3)
    assert model.score(bags, bags.labels) > 0.9


def test_miles_samples_candidates_on_large_data_and_repeats_in_threads(monkeypatch):
    monkeypatch.setattr(miles, "MOST_CELLS", 40 * 12)
    bags = planted(40)
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: MILES().fit(bags), range(8))
    assert len(first.prototypes_) <= 12
    for model in others:
        np.testing.assert_array_equal(model.coef_, first.coef_)


def test_miles_with_no_prototype_left_still_predicts():
    model = MILES(C=1e-5).fit(planted(6))
    assert len(model.prototypes_) == 0 and len(set(model.predict(planted(4)))) == 1
