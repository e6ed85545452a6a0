"""A distance as a record, and as a function of two bags."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import milviz
from milviz.distances.table import DISTANCES, HAUSDORFF, Distance
from tests.helpers import slow

A, B = np.array([[0.0, 0], [4, 4]]), np.array([[1.0, 0]])


@pytest.fixture(params=["record", "function"])
def centres(request, monkeypatch):
    if request.param == "function":
        return slow.between_centres
    monkeypatch.setitem(DISTANCES, "centres", Distance("of the means", "x", between=slow.between_centres))
    return "centres"


@pytest.mark.parametrize(
    ("name", "value", "counted", "caption", "numbers"),
    [
        ("average", 7 / 3, [0, 1, 2], "links, all counted", r"\dfrac{6 + 1}{2 + 1}"),
        ("maximal", 5, [1], "longest link", r"\max(5,\ 1)"),
        ("minimal", 1, [0], "shortest link", ""),
    ],
)
def test_the_working_by_hand(name, value, counted, caption, numbers):
    working = DISTANCES[name].working(A, B)
    assert working.value == pytest.approx(value) and working.links.lengths.tolist() == [1, 5, 1]
    assert (working.counted.tolist(), working.caption, working.numbers) == (counted, caption, numbers)


def test_a_distance_without_links_has_only_a_value():
    working = Distance("", "", between=slow.between_centres).working(A, B)
    assert working.value == pytest.approx(5**0.5)
    assert working.links is None and len(working.counted) == 0


@pytest.mark.parametrize("name", DISTANCES)
def test_every_records_working_agrees_with_its_matrix(name):
    a, b = slow.random_bags(0, count=2)
    assert DISTANCES[name].working(a, b).value == pytest.approx(
        milviz.bag_distances([a], [b], name)[0, 0], 1e-4
    )


def test_a_new_distance_is_scaled_as_the_others_are(centres):
    bags = slow.random_bags(1)
    means = np.array([bag.mean(axis=0) for bag in bags])
    assert milviz.bag_distances(bags, distance=centres) == pytest.approx(cdist(means, means))
    assert milviz.bag_distances(bags[:2], bags, centres) == pytest.approx(cdist(means[:2], means))
    means /= np.ptp(np.vstack(bags), axis=0)
    assert milviz.distance_matrix(bags, "min-max", centres) == pytest.approx(cdist(means, means), abs=1e-6)


def test_a_new_distance_clusters(centres):
    bags = [[[x - 50], [x + 50]] for x in (0, 1, 2, 10, 11, 13)]
    model = milviz.BAMIC(2, distance=centres, scaling="none", n_init=3).fit(bags)
    assert sorted(model.medoid_indices_) == [1, 4] and model.inertia_ == 5
    assert sorted(model.transform([[[3]]])[0]) == [2, 8]
    assert milviz.quality_curves(bags, [1, 2], "none", centres, n_init=3)["cost"].tolist() == [31, 5]


def test_a_new_distance_predicts_and_is_explained_without_instances(centres):
    bags = [np.array([[x - 50.0], [x + 50]]) for x in (*range(8), *range(20, 28))]
    grid = {"distance": [centres, "minimal"], "n_clusters": [4]}
    tuned = milviz.TunedBARTMIP(grid=grid, cv=2).fit(bags, [0] * 8 + [1] * 8)
    assert tuned.best_params_["distance"] == centres and tuned.best_score_ == 1
    found = milviz.explain(tuned.best_estimator_, bags, [[[23]]], 0)
    assert found.predicted == 1 and found.instance_effects is None
    assert len(found.medoids) == 4 and "main instance" not in found.medoids


def test_all_stays_the_hausdorff_variants(centres):
    model = milviz.BARTMIP(n_clusters=1, distance="all").fit(slow.random_bags(0), [0, 1] * 6)
    assert tuple(model.medoid_distances_) == HAUSDORFF


def test_a_function_gives_what_the_name_gives():
    bags = slow.random_bags(2)
    function = milviz.BAMIC(3, distance=partial(slow.distance, variant="maximal")).fit(bags)
    assert (function.labels_ == milviz.BAMIC(3, distance="maximal").fit(bags).labels_).all()


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (np.nan, "nan"),
        (np.inf, "inf"),
        (-1, "-1"),
        (None, "a value of type NoneType"),
        ("1", "a value of type str"),
        (np.ones(2), "a value of type ndarray"),
    ],
)
def test_a_function_must_give_a_distance(value, shown):
    with pytest.raises(milviz.InputError, match=f"gave {shown} for bags 0 and 0"):
        milviz.BAMIC(2, distance=lambda a, b: value).fit([A, B])


def test_a_function_must_be_symmetric():
    with pytest.raises(milviz.InputError, match="5 from bag 0 to bag 1, but 1 the other way"):
        milviz.bag_distances([A, B], distance=lambda a, b: cdist(a, b).min(axis=1).max())


def test_a_function_that_tells_no_bags_apart_is_named_in_a_caution():
    def nothing(a, b):
        return 0

    [caution] = milviz.distance_cautions([A, B], distance=nothing)
    assert (caution.kind, caution.values) == ("zero distance", {"distance": "nothing", "share": 1})
    assert milviz.distance_cautions([A, A[::-1]], distance=nothing)[0].kind == "same instances"


def test_the_table_is_read_without_numba():
    code = "import sys, milviz.distances.matrices, milviz.runtime.precompile; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
