"""Inside `shared_work()`, every result is what it would be outside."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import milviz
from milviz.runtime.cache import shared, shared_with_labels
from tests.helpers import slow

ARRAYS = slow.random_bags(0, count=16)
LABELS = [0, 1] * 8


@dataclass(frozen=True)
class Options:
    values: list


def calls_for(decorator, *arguments):
    calls = []
    function = decorator(lambda argument: calls.append(1))
    with milviz.shared_work():
        for argument in arguments:
            function(argument)
    return len(calls)


@pytest.mark.parametrize(
    "make",
    [
        lambda n: [n],
        lambda n: {"a": [n]},
        lambda n: {n},
        range,
        lambda n: np.array([n]),
        lambda n: np.append(np.zeros(5000), [n, *[0] * 5000]),
        lambda n: [np.zeros((1, 2)), np.full((2, 2), n)],
        lambda n: Options([n]),
        lambda n: milviz.BARTMIP(make_pipeline(SVC(C=n))),
        lambda n: milviz.Bags.from_arrays([[[n]]]),
    ],
)
@pytest.mark.parametrize("decorator", [shared, shared_with_labels])
def test_equal_arguments_share_a_result_and_others_do_not(decorator, make):
    assert calls_for(decorator, make(1), make(1)) == 1
    assert calls_for(decorator, make(1), make(2)) == 2


def test_a_count_is_not_a_share():
    assert calls_for(shared, milviz.BARTMIP(n_clusters=1), milviz.BARTMIP(n_clusters=1.0)) == 2
    assert calls_for(shared, 1, np.int64(1)) == 1


def test_labels_count_only_where_they_are_read():
    pair = [[milviz.Bags.from_arrays(ARRAYS, labels)] for labels in (LABELS, LABELS[::-1])]
    assert calls_for(shared, *pair) == 1
    assert calls_for(shared_with_labels, *pair) == 2


def test_an_argument_without_a_key_is_never_taken_for_another():
    assert calls_for(shared, pd.DataFrame([1]), pd.DataFrame([2])) == 2


def fitted(model):
    names = ["labels_", "medoid_indices_", "training_features_", "medoid_distances_"]
    return [getattr(model, name) for name in names if hasattr(model, name)] + [model.scaling_.factor]


RESULTS = {
    "distance_matrix": lambda bags: [milviz.distance_matrix(bags)],
    "cluster_runs": lambda bags: list(vars(milviz.cluster_runs(bags, 3)).values()),
    "fit_scaling": lambda bags: [(scaling := milviz.fit_scaling(bags)).shift, scaling.factor],
    "BAMIC": lambda bags: [*fitted(model := milviz.BAMIC(3).fit(bags)), model.transform(bags)],
    "BARTMIP": lambda bags: [
        *fitted(model := milviz.BARTMIP(None, 3).fit(bags, LABELS)),
        model.transform(bags),
    ],
    "CitationKNN": lambda bags: [milviz.CitationKNN().fit(bags, LABELS).predict_proba(bags)],
    "quality_curves": lambda bags: [
        milviz.quality_curves(bags, [2, 3], n_init=2)["cost"].to_numpy(copy=True)
    ],
    "instance_points": lambda bags: [milviz.instance_points(bags)],
    "bags_nearest_to": lambda bags: [milviz.bags_nearest_to(np.eye(3), bags)],
}


@pytest.mark.parametrize("as_given", [list, milviz.Bags.from_arrays])
def test_overwriting_every_result_changes_no_later_one(as_given):
    expected = {name: result(milviz.Bags.from_arrays(ARRAYS)) for name, result in RESULTS.items()}
    with milviz.shared_work():
        for name in [*RESULTS, *RESULTS]:
            for found, right in zip(RESULTS[name](as_given(ARRAYS)), expected[name], strict=True):
                np.testing.assert_array_equal(found, right, err_msg=name)
                found[...] = 0


def test_a_list_of_cautions_is_the_callers_own():
    bags = [[[0], [1]], [[0], [2]]]
    with milviz.shared_work():
        milviz.distance_cautions(bags, distance="minimal").clear()
        assert len(milviz.distance_cautions(bags, distance="minimal")) == 1


def test_a_distance_function_is_not_stale_after_its_values_change():
    bags = [[[0, 0]], [[3, 4]]]

    def along_one_axis(a, b):
        return abs(a[0, axis] - b[0, axis])

    class Weighted:
        def __call__(self, a, b):
            return np.abs(a - b).sum(axis=0) @ self.weights

    weighted, found = Weighted(), []
    with milviz.shared_work():
        for axis in (0, 1):
            weighted.weights = np.eye(2)[axis]
            found += [
                milviz.BAMIC(1, distance=each, scaling="none").fit(bags).inertia_
                for each in (along_one_axis, weighted)
            ]
    assert found == [3, 3, 4, 4]
