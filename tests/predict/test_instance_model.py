"""The instance model against a case by hand and against plain loops."""

import math

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from sklearn.metrics.pairwise import rbf_kernel

import milviz
from milviz.predict.instances import features
from milviz.predict.instances.pooling import objective, pool
from milviz.predict.losses import balanced_shares, class_targets, logistic_loss, squared_loss
from tests.helpers.bags import planted


def slow_logit(bag, weights):
    return math.log(sum(math.exp(row @ weights[:-1]) for row in bag) / len(bag)) + weights[-1]


def slow_loss(flat, arrays, labels, penalty):
    """The class-balanced loss. With two classes, class 0 has the logit 0 and no weights."""
    labels, n_classes = list(labels), len(set(labels))
    table = flat.reshape(1 if n_classes == 2 else n_classes, -1)
    total = penalty / 2 * np.sum(table[:, :-1] ** 2)
    for bag, label in zip(arrays, labels, strict=True):
        logits = [slow_logit(bag, weights) for weights in table]
        logits = [0, *logits] if n_classes == 2 else logits
        total += (math.log(sum(map(math.exp, logits))) - logits[label]) / labels.count(label) / n_classes
    return total


def test_the_loss_and_its_gradient_by_hand():
    # With w = log 3, the bag {0, 1} has the odds (1 + 3) / 2 = 2, and the bag {0} has the odds 1.
    rows, offsets, targets = np.array([[0.0], [1], [0]]), np.array([0, 2, 3]), np.array([[1.0], [0]])
    w = math.log(3)
    loss, gradient = objective(np.array([w, 0]), rows, offsets, targets, np.full(2, 0.5), logistic_loss, 0.1)
    assert loss == pytest.approx((math.log(3 / 2) + math.log(2)) / 2 + 0.05 * w**2)
    # The first bag errs by −1/3, of which 3/4 falls on its second instance; the other errs by 1/2.
    assert gradient == pytest.approx([-1 / 8 + 0.1 * w, 1 / 12])


def test_pooling_survives_scores_whose_exponential_overflows():
    pooled, parts = pool(np.array([[1000, -1000, -2000]], np.float32), np.array([0, 2, 3]))
    assert pooled[0] == pytest.approx([1000 - math.log(2), -2000])
    assert parts[0] == pytest.approx([1, 0, 1])


@pytest.mark.parametrize("classes", [2, 3])
def test_the_loss_and_its_gradient_equal_those_of_plain_loops(classes):
    bags = planted(11, classes)
    targets = class_targets(bags.labels, classes, 1 if classes == 2 else None)
    flat = np.random.default_rng(0).normal(0, 0.3, 5 * targets.shape[1])
    shares = balanced_shares(bags.labels)
    loss, gradient = objective(flat, bags.instances, bags.offsets, targets, shares, logistic_loss, 0.1)
    assert loss == pytest.approx(slow_loss(flat, bags, bags.labels, 0.1))
    assert gradient == pytest.approx(approx_fprime(flat, slow_loss, 1e-7, bags, bags.labels, 0.1), abs=1e-5)


def test_the_squared_loss_and_its_gradient_equal_those_of_plain_loops():
    bags, (flat, labels) = planted(5), np.random.default_rng(0).normal(0, 0.3, (2, 5))

    def slow(weights):
        return np.mean([(slow_logit(bag, weights) - y) ** 2 for bag, y in zip(bags, labels, strict=True)]) / 2

    found = objective(flat, bags.instances, bags.offsets, labels[:, None], np.full(5, 0.2), squared_loss, 0)
    assert found[0] == pytest.approx(slow(flat))
    assert found[1] == pytest.approx(approx_fprime(flat, slow, 1e-7), abs=1e-5)


def test_a_fit_equals_a_slow_fit_from_the_definition():
    bags = planted(15)
    mean = np.mean([bag.mean(axis=0) for bag in bags], axis=0)
    unit = np.sqrt(np.mean([((bag - mean) ** 2).mean() for bag in bags]))
    arrays = [(bag - mean) / unit for bag in bags]
    best = minimize(slow_loss, np.zeros(5), (arrays, bags.labels, 0.01 / 0.5)).x
    model = milviz.InstanceModel("linear", C=0.5, scaling="none").fit(bags)
    assert [*model.scorer_.coef[0], *model.scorer_.intercept] == pytest.approx(best, abs=0.02)
    expected = [1 / (1 + math.exp(-slow_logit(bag, best))) for bag in arrays]
    assert model.predict_proba(bags)[:, 1] == pytest.approx(expected, abs=0.005)


def test_the_rbf_features_multiply_to_the_kernel_however_they_are_batched(monkeypatch):
    bags = planted(20, sizes=(3, 4))
    monkeypatch.setattr(features, "_CELLS_AT_ONCE", 7 * 60)
    rows = features.rbf_features(bags, seed=0)(bags.instances)
    kernel = rbf_kernel(bags.instances, gamma=1 / (2 * bags.instances.var(axis=0).sum()))
    assert rows @ rows.T == pytest.approx(kernel, abs=2e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_it_finds_the_nine_in_new_digit_bags(kernel):
    model, new = milviz.InstanceModel(kernel).fit(milviz.make_digit_bags()), milviz.make_digit_bags(seed=1)
    assert model.score(new, new.labels) > 0.85
    tops = [new.offsets[at] + model.instance_scores(new[at]).argmax() for at in np.flatnonzero(new.labels)]
    assert new.instance_labels[tops].mean() > 0.9


def test_an_instances_score_is_its_probability_as_a_bag_of_its_own():
    two, three = planted(20), planted(21, classes=3)
    model = milviz.InstanceModel().fit(two)
    assert model.instance_scores(two[1]) == pytest.approx(model.predict_proba(two[1][:, None])[:, 1])
    model = milviz.InstanceModel().fit(three)
    assert model.instance_scores(three[2]) == pytest.approx(model.predict_proba(three[2][:, None]))
    assert model.positive_ is None and model.instance_scores(three[2])[-1].argmax() == 2


def test_the_positive_class_is_the_one_looked_for_wherever_it_sorts():
    bags = planted(20)
    usual = milviz.InstanceModel().fit(bags)
    named = milviz.InstanceModel(positive="a").fit(list(bags), np.array(["b", "a"])[bags.labels])
    assert (usual.positive_, named.positive_) == (1, "a")
    assert named.predict_proba(bags) == pytest.approx(usual.predict_proba(bags)[:, ::-1])
    assert named.instance_scores(bags[1]) == pytest.approx(usual.instance_scores(bags[1]))


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_huge_value_in_a_new_bag_gives_finite_probabilities(kernel):
    model = milviz.InstanceModel(kernel, scaling="none").fit(planted(20))
    assert model.predict_proba([np.full((2, 4), 1e30)]).sum() == pytest.approx(1)
