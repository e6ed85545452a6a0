"""Which matrices are computed and kept, and in how many passes."""

import numpy as np
import pytest

import milviz
from milviz.distances.matrices import kept_matrix
from milviz.distances.table import HAUSDORFF
from milviz.runtime.cache import Cache
from tests.helpers import slow
from tests.helpers.passes import record_passes

BAGS = milviz.Bags.from_arrays(slow.random_bags(0, count=24), [0, 1] * 12)
ALL = list(HAUSDORFF)


@pytest.fixture
def passes(monkeypatch):
    return record_passes(monkeypatch)


@pytest.mark.parametrize("limit", [1, 10**8])
def test_one_variant_takes_one_matrix_even_if_the_cache_cannot_hold_it(passes, limit):
    with milviz.shared_work(Cache(limit)):
        milviz.BAMIC(3, distance="maximal").fit(BAGS)
        milviz.quality_curves(BAGS, [1, 23], "none", "minimal", n_init=2)
    assert passes == [["maximal"], ["minimal"]]


def test_expected_distances_come_with_the_first_pass_and_stay(passes):
    with milviz.shared_work():
        with milviz.expecting(["minimal"]), milviz.expecting([slow.between_centres]):
            kept_matrix(BAGS)
        found = kept_matrix(BAGS, distance="minimal")
        assert found is kept_matrix(list(BAGS), distance="minimal") and not found.flags.writeable
        kept_matrix(BAGS, distance="maximal")
    assert passes == [["average", "minimal"], ["maximal"]]
    assert (found == milviz.distance_matrix(BAGS, distance="minimal")).all()


def test_nothing_more_is_computed_where_it_could_not_be_kept(passes):
    with milviz.expecting(ALL):
        milviz.distance_matrix(BAGS)
    assert passes == [["average"]]


def test_all_takes_one_pass_to_fit_and_one_to_predict(passes):
    milviz.BARTMIP(distance="all").fit(BAGS).predict(BAGS)
    assert passes == [ALL, ALL]


def test_a_comparison_takes_one_pass_for_each_side_of_a_fold(passes):
    models = {"maximal": milviz.BARTMIP(distance="maximal"), "citation": milviz.CitationKNN()}
    milviz.compare(models, BAGS, milviz.Protocol(3))
    assert passes == [ALL] * 6


def test_a_search_takes_one_pass_for_each_side_of_a_fold_and_of_the_refit(passes):
    milviz.TunedBARTMIP(grid={"distance": ALL}, blend=1, cv=2).fit(BAGS).predict(BAGS)
    assert passes == [ALL] * 6


def test_the_matrix_is_the_callers_own_with_and_without_sharing():
    alone = milviz.distance_matrix(BAGS)
    alone *= 10
    with milviz.shared_work():
        matrix = milviz.distance_matrix(BAGS)
        matrix *= 10
        np.testing.assert_allclose(milviz.distance_matrix(BAGS), alone / 10, rtol=1e-6)
