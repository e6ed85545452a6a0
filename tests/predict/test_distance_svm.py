import numpy as np
import pytest
from sklearn.svm import SVC

import milviz
from milviz.distances.table import DISTANCES
from tests.helpers import slow
from tests.helpers.bags import planted


def test_the_kernel_by_hand():
    # The training distances are 1, 3 and 2.
    model = milviz.DistanceSVM(gamma=4, scaling="none").fit([[[0]], [[1]], [[3]]], [0, 0, 1])
    assert model.mean_distance_ == pytest.approx(2)
    assert model.transform([[[1]]])[0] == pytest.approx(np.exp([-2, 0, -4]))


@pytest.mark.parametrize("distance", DISTANCES)
def test_it_is_a_balanced_svm_on_the_plain_kernel(distance):
    bags, new, labels = slow.random_bags(0, count=20), slow.random_bags(1), [0] * 15 + [1] * 5
    between = slow.distances(bags, bags, distance)
    unit = between.sum() / (20 * 19)
    plain = SVC(C=0.5, kernel="precomputed", class_weight="balanced", tol=1e-6)
    plain.fit(np.exp(-2 * between / unit), labels)
    expected = plain.decision_function(np.exp(-2 * slow.distances(new, bags, distance) / unit))
    model = milviz.DistanceSVM(distance, C=0.5, gamma=2, scaling="none").fit(bags, labels)
    assert model.decision_function(new) == pytest.approx(expected, abs=1e-3)
    assert model.distances_needed() == [distance]


def test_many_classes_are_learned_and_labels_agree_with_scores():
    training, new = planted(60, 4, sizes=(1, 3)), planted(40, 4, seed=1, sizes=(1, 3))
    assert milviz.DistanceSVM().fit(training).score(new, new.labels) >= 0.95
    on_noise = milviz.DistanceSVM().fit(slow.random_bags(0, count=60), np.arange(60) % 5)
    noise = slow.random_bags(1, count=200)
    assert (on_noise.predict(noise) == on_noise.decision_function(noise).argmax(axis=1)).all()


def test_the_order_of_the_bags_does_not_matter():
    bags, new, order = planted(40), planted(10, seed=1), np.random.default_rng(0).permutation(40)
    one, other = milviz.DistanceSVM().fit(bags), milviz.DistanceSVM().fit(bags[order])
    assert other.decision_function(new) == pytest.approx(one.decision_function(new), abs=1e-4)
    assert other.transform(new) == pytest.approx(one.transform(new)[:, order], abs=1e-5)


def test_a_function_serves_and_later_parameters_leave_the_fit_alone():
    bags = planted(20, sizes=(1, 3))
    model = milviz.DistanceSVM(slow.between_centres).fit(bags)
    scores = model.decision_function(bags)
    assert ((scores > 0) == bags.labels).all()
    assert (model.set_params(distance="maximal", gamma=8).decision_function(bags) == scores).all()


def test_bags_that_the_distance_cannot_tell_apart_get_a_caution():
    model = milviz.DistanceSVM("minimal").fit([[[0], [x]] for x in range(1, 5)], [0, 0, 1, 1])
    assert [caution.kind for caution in model.cautions_] == ["zero distance"]
    assert np.isfinite(model.decision_function([[[9]]])).all()


def test_the_regressor_interpolates_in_any_units():
    bags, labels = [[[x], [x + 1]] for x in range(20)], np.arange(20.0)
    new = [[[4.5], [5.5]], [[12.5], [13.5]]]
    predicted = milviz.DistanceSVMRegressor().fit(bags, labels).predict(new)
    assert predicted == pytest.approx([4.5, 12.5], abs=0.2)
    in_other_units = milviz.DistanceSVMRegressor().fit(bags, labels * 1e6 + 3).predict(new)
    assert in_other_units == pytest.approx(predicted * 1e6 + 3)
