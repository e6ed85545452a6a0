"""Explanations for every method."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression

import milviz
from milviz.base import class_scores
from milviz.distances.links import Working
from milviz.distances.table import DISTANCES, Distance
from milviz.evaluation import left_out
from milviz.predict.methods import METHODS
from milviz.runtime.progress import watch
from tests.helpers.bags import planted

TRAINING, NEW = milviz.make_toy("key-instance"), milviz.make_toy("key-instance", seed=99)
# Citation-kNN does not solve the toy, whose bags share a background.
SOLVERS = {name: method.make for name, method in METHODS.items() if name != "citation-knn"}
SOLVERS["tuned"] = lambda: milviz.Tuned(milviz.MILES(), cv=2)
SOLVERS["blend"] = lambda: milviz.TunedBARTMIP(grid={"n_clusters": [0.5, 1.0]}, blend=1, cv=2)


class Total(RegressorMixin, BaseEstimator):
    """Predicts the sum of a bag's first feature, so that each instance's effect is its own value."""

    def fit(self, X, y=None):
        self.calls_ = []
        return self

    def predict(self, X):
        self.calls_.append(X)
        return np.array([bag[:, 0].sum() for bag in X])


@pytest.mark.parametrize("name", SOLVERS)
def test_the_top_effect_is_the_key_instance(name):
    model = SOLVERS[name]().fit(TRAINING)
    for index in (1, 3, 5):
        found = milviz.explain(model, TRAINING, NEW, index)
        assert found.predicted == 1 and found.instance_effects.shape == (len(NEW[index]),)
        assert found.instance_effects.argmax() == 0 and found.instance_effects[0] > 0
        assert found.score == pytest.approx(class_scores(model, NEW)[index, 1], abs=1e-4)
    assert (found.medoids is not None) == (name == "bartmip")
    assert (found.members is not None) == hasattr(model, "contributions")
    assert found.rule.startswith("An instance's effect is")


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize("names", [("a", "b"), ("b", "a"), ("b", "c", "a")])
def test_the_sign_is_towards_the_predicted_class_whatever_its_place(name, names):
    bags = planted(30, classes=len(names), sizes=(4, 7))
    training = bags.replace(
        labels=np.array(names)[bags.labels], positive=names[1] if len(names) == 2 else None
    )
    found = milviz.explain(SOLVERS[name]().fit(training), training, training, 1)
    assert found.predicted == names[1]
    assert found.instance_effects.argmax() == len(bags[1]) - 1 and found.instance_effects[-1] > 0


def test_in_a_negative_bag_the_most_suspect_instance_speaks_least_for_the_prediction():
    model = milviz.BPMIP().fit(TRAINING)
    found = milviz.explain(model, TRAINING, NEW, 0)
    assert found.predicted == 0
    assert found.instance_effects == pytest.approx(0.5 - model.instance_scores(NEW[0]))


def test_attention_effects_add_up_to_half_the_log_odds():
    model = milviz.AttentionMIL(epochs=10).fit(TRAINING)
    found = milviz.explain(model, TRAINING, NEW, 0)
    assert 2 * found.instance_effects.sum() == pytest.approx(
        np.log(found.score / (1 - found.score)), abs=1e-5
    )
    assert "no sign" in found.rule


def test_an_effect_is_the_fall_without_the_instance():
    found = milviz.explain(Total().fit(None), [[[0]], [[1]]], [[[5], [-2], [1]]], 0)
    assert (found.predicted, found.score, found.instance_effects.tolist()) == (4, 4, [5, -2, 1])
    assert "predicted quantity falls when it is left out" in found.rule


def test_a_large_bag_is_left_out_in_groups_a_few_at_a_time_with_progress(monkeypatch):
    monkeypatch.setattr(left_out, "_INSTANCES_AT_ONCE", 4000)
    values = np.random.default_rng(0).permutation(np.arange(600) % 30)
    model, shares = Total().fit(None), []
    with watch(lambda what, share: shares.append(share)):
        found = milviz.explain(model, [[[0]], [[29]]], [values[:, None]], 0)
    assert found.instance_effects == pytest.approx(values) and "one of 30" in found.rule
    assert [len(call) for call in model.calls_] == [1, 1, 7, 6, 6, 6, 6]
    assert shares == pytest.approx([0, 0.2, 0.4, 0.6, 0.8])


def test_the_instances_that_stay_keep_their_positions():
    bags = milviz.Bags.from_arrays([[[1], [2], [3]]]).replace(positions=np.array([[10, 0], [20, 0], [30, 0]]))
    model = Total().fit(None)
    milviz.explain(model, bags, bags, 0)
    variations = model.calls_[-1]
    assert len(variations) == 4 and (variations.positions[:, 0] == 10 * variations.instances[:, 0]).all()


@pytest.mark.parametrize("size", [1, 40])
def test_one_distinct_instance_cannot_be_left_out(size):
    found = milviz.explain(Total().fit(None), [[[0]], [[1]]], [np.ones((size, 1))], 0)
    assert found.score == size and found.instance_effects is None and "only one" in found.rule


def test_features_are_matched_by_name():
    model = milviz.MILES().fit(TRAINING)
    swapped = NEW.replace(instances=NEW.instances[:, ::-1], feature_names=NEW.feature_names[::-1])
    expected = milviz.explain(model, TRAINING, list(NEW), 1).instance_effects
    assert (milviz.explain(model, TRAINING, swapped, 1).instance_effects == expected).all()


@pytest.mark.parametrize("has_links", [False, True])
def test_bartmip_leaves_instances_out_unless_links_add_up_to_its_distance(has_links, monkeypatch):
    def doubled(a, b):
        return 2 * milviz.nearest_links(a, b).value("maximal")

    def working(a, b):
        links = milviz.nearest_links(a, b)
        return Working(doubled(a, b), links, links.counted("maximal"))

    distance = Distance("", "", between=doubled, links=working if has_links else None)
    monkeypatch.setitem(DISTANCES, "doubled", distance)
    training = planted(10, sizes=(3, 5))
    found = milviz.explain(milviz.BARTMIP(distance="doubled").fit(training), training, training, 1)
    assert found.instance_effects.argmax() == len(training[1]) - 1 and "left out" in found.rule
    assert len(found.medoids) == 6 and "main instance" not in found.medoids


def test_a_search_that_keeps_one_cell_is_explained_as_that_cell():
    model = milviz.TunedBARTMIP(grid={"n_clusters": [0.5, 1.0]}, blend=0, cv=2).fit(TRAINING)
    found, expected = (milviz.explain(each, TRAINING, NEW, 1) for each in (model, model.best_estimator_))
    assert found.medoids.equals(expected.medoids)
    assert (found.instance_effects == expected.instance_effects).all()


def test_only_a_fitted_model_is_explained():
    with pytest.raises(NotFittedError):
        milviz.explain(milviz.MILES(), TRAINING, NEW, 0)
    with pytest.raises(milviz.InputError, match="model"):
        milviz.explain("MILES", TRAINING, NEW, 0)


@pytest.mark.parametrize("name", ["automil", "instance-model", "bpmip", "attention"])
def test_the_top_effect_in_a_bag_of_digits_is_its_nine(name):
    training, new = milviz.make_digit_bags(200), milviz.make_digit_bags(20, seed=1)
    model = METHODS[name].make().fit(training)
    found = {index: milviz.explain(model, training, new, index) for index in range(1, 20, 2)}
    hits = [
        new.instance_labels[new.rows(index)][each.instance_effects.argmax()]
        for index, each in found.items()
        if each.predicted == 1
    ]
    assert len(hits) >= 7 and all(hits)


def test_leaving_out_groups_finds_a_key_instance_among_hundreds():
    training = planted(20, sizes=(200, 201))
    found = milviz.explain(milviz.BagStatistics().fit(training), training, planted(2, 2, 1, (300, 301)), 1)
    assert found.predicted == 1 and found.instance_effects.argmax() == 299 and "one of 30" in found.rule


@pytest.mark.parametrize("kind", [milviz.AutoMIL, milviz.AutoMILRegressor])
def test_automil_names_its_members_and_scores_instances_where_it_locates(kind):
    model = kind().fit(TRAINING)
    found = milviz.explain(model, TRAINING, NEW, 1)
    assert found.members.equals(model.contributions(NEW[1])) and "left out" not in found.rule
    assert found.instance_effects == pytest.approx(model.instance_scores(NEW[1]) - 0.5)
    model.locates_ = False
    found = milviz.explain(model, TRAINING, NEW, 1)
    assert "left out" in found.rule and found.instance_effects.argmax() == 0


@pytest.mark.parametrize(
    ("distance", "shares"),
    # The links are 1 and 8 long, against a mean of 2. They weigh 1 : 1 in EMD, and 3 : 1 in chamfer.
    [("emd", [-1, 6]), ("chamfer", [-3, 6])],
)
def test_a_link_counts_by_its_weight(distance, shares):
    training = [[[0]], [[3]], [[6]]]
    model = milviz.BARTMIPRegressor(LinearRegression(), 1, distance=distance, scaling="none")
    found = milviz.explain(model.fit(training, [0, 1, 5]), training, [[[4], [11]]], 0)
    assert found.medoids["mean distance"].tolist() == [2]
    expected = found.medoids["effect"][0] * np.array(shares) / sum(shares)
    assert found.instance_effects == pytest.approx(expected) and expected.all()
