"""Chamfer, energy and EMD. `test_distances.py` also holds them to what every distance promises."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import milviz
from milviz.distances import emd, energy, pairwise
from milviz.distances.table import DISTANCES, Distance
from milviz.runtime.progress import watch
from tests.helpers import slow
from tests.helpers.passes import record_passes

A, B = np.array([[0.0], [1], [8]]), np.array([[1.0], [6]])
distributions = pytest.mark.parametrize("name", ["energy", "emd"])


def check(bags, name, other=None):
    found = milviz.bag_distances(bags, other, name)
    np.testing.assert_allclose(found, slow.distances(bags, other or bags, name), rtol=1e-4, atol=0)


def normal_bags(sizes, features, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(size=(size, features)) for size in sizes]


@pytest.mark.parametrize(
    ("name", "value", "numbers"),
    [
        ("chamfer", 1, r"\dfrac{1 + 1}{2}"),
        ("energy", (2 * 21 / 6 - 32 / 9 - 10 / 4) ** 0.5, r"\sqrt{2 \cdot 3.5 - 3.556 - 2.5}"),
        ("emd", 1 / 3 + 5 / 6 + 2 / 3, r"0.333 \cdot 1 + 0.167 \cdot 0 + \dots"),
    ],
)
def test_a_case_worked_by_hand(name, value, numbers):
    working = DISTANCES[name].working(A, B)
    assert milviz.bag_distances([A, B], distance=name)[0, 1] == pytest.approx(value, 1e-5)
    assert (working.value, working.numbers) == (pytest.approx(value), numbers)


def test_chamfer_counts_each_bag_half():
    working = DISTANCES["chamfer"].working(np.array([[0.0, 0], [4, 4]]), np.array([[1.0, 0]]))
    assert (working.value, working.weights.tolist()) == (2, [0.25, 0.25, 0.5])


def test_chamfer_comes_from_the_hausdorff_pass_and_leaves_the_others_as_they_are(monkeypatch):
    bags = slow.random_bags(0)
    alone = milviz.distance_matrix(bags)
    passes = record_passes(monkeypatch)
    with milviz.shared_work(), milviz.expecting(["average", "chamfer"]):
        milviz.distance_matrix(bags, distance="chamfer")
        assert (milviz.distance_matrix(bags) == alone).all()
    assert passes == [["average", "chamfer"]]


def test_emds_links_are_a_plan_that_moves_all_the_mass():
    a, b = normal_bags([7, 5], 3)
    working = DISTANCES["emd"].working(a, b)
    links = working.links
    assert np.bincount(links.in_a, working.weights) == pytest.approx([1 / 7] * 7)
    assert np.bincount(links.in_b, working.weights) == pytest.approx([1 / 5] * 5)
    assert links.lengths == pytest.approx(slow.lengths(a, b)[links.in_a, links.in_b])
    assert working.weights @ links.lengths == pytest.approx(slow.distance(a, b, "emd"))


@pytest.mark.parametrize(("sizes", "count"), [((3, 2), 6), ((40, 30), 200), ((300, 7), 300), ((2, 900), 200)])
def test_energys_links_are_thinned_evenly(sizes, count):
    a, b = normal_bags(sizes, 2)
    working = DISTANCES["energy"].working(a, b)
    links = working.links
    assert len(set(zip(links.in_a, links.in_b, strict=True))) == len(working.counted) == count
    assert np.ptp(np.bincount(links.in_a)) == 0 and len(set(links.in_b)) == min(len(b), count)
    assert links.lengths == pytest.approx(slow.lengths(a, b)[links.in_a, links.in_b])
    assert working.caption.startswith("some") == (count < len(a) * len(b))
    assert working.value == pytest.approx(slow.energy(a, b))


@distributions
def test_the_same_distribution_is_at_zero_whatever_its_order_and_size(name):
    for bag in normal_bags([1, 5, 300], 4):
        assert not milviz.bag_distances([bag, bag[::-1], bag.repeat(2, axis=0)], distance=name).any()
        assert DISTANCES[name].working(bag, bag[::-1]).value == 0


@given(st.integers(0, 10**6), st.sampled_from(["chamfer", "energy", "emd"]), st.sampled_from([1, 2, 4]))
def test_bags_full_of_ties_and_duplicates(seed, name, features):
    check([bag.round() for bag in slow.random_bags(seed, count=6, most=20, features=features)], name)


@pytest.mark.parametrize("features", [2, 30])
def test_energy_across_many_tiles(features):
    bags = normal_bags([1, 600, 3, 256, 255, *[5] * 4, 513], features)
    check(bags, "energy")
    check(bags[:3], "energy", bags[2:])


@pytest.mark.parametrize("gap", [1e-7, 1e-4, 1e-2, 0.1])
@pytest.mark.parametrize("distinct", [2, 600])
def test_energy_between_large_bags_that_nearly_cancel(gap, distinct):
    [base], [shift] = normal_bags([distinct], 8), normal_bags([distinct], 8, seed=1)
    a, b = (np.tile(bag, (600 // distinct, 1)) for bag in (base, base + gap * shift))
    check([a], "energy", [b])


def test_energy_needs_no_second_look_at_large_bags_from_one_distribution(monkeypatch):
    across = []
    total = energy.length_total
    monkeypatch.setattr(energy, "length_total", lambda a, b: across.append(b is not None) or total(a, b))
    milviz.bag_distances(normal_bags([600] * 3, 20), distance="energy")
    assert across == [False] * 3


@pytest.mark.parametrize("features", [2, 30])
def test_emd_by_either_solver_and_across_tiles(features):
    bags = normal_bags([1, 600, 3, 300, 300, 100, 100, 50, 30, 2], features)
    for at, bag in enumerate(bags[:-1]):
        check([bag], "emd", bags[at + 1 :])
    square = milviz.bag_distances(bags, distance="emd")
    np.testing.assert_allclose(square, milviz.bag_distances(bags, bags, "emd"), rtol=1e-5)
    check(normal_bags([37, 31, 59], features), "emd")


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-30), (1e4, 1e30)])
@distributions
def test_larger_bags_at_any_offset_and_unit(name, offset, unit):
    a, b = [(bag + offset) * unit for bag in normal_bags([120, 60], 40)]
    check([a, b, a + 1e-4 * unit], name)
    assert DISTANCES[name].working(a, b).value == pytest.approx(slow.distance(a, b, name), rel=1e-6, abs=0)


def test_emd_refuses_bags_whose_costs_would_not_fit():
    large, small = np.zeros((4001, 1)), np.ones((2, 1))
    for refused in (
        lambda: milviz.bag_distances([large, small, large], distance="emd"),
        lambda: milviz.bag_distances([small, large], [large], "emd"),
        lambda: DISTANCES["emd"].working(large, large),
    ):
        with pytest.raises(milviz.InputError, match=r"bags of 4,001 and 4,001.*summarise_bags"):
            refused()
    assert milviz.bag_distances([large, small], distance="emd")[0, 1] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:numItermax")
def test_emd_never_gives_an_unfinished_plan(monkeypatch):
    monkeypatch.setattr(emd, "_PIVOTS_PER_CELL", 0.001)
    with pytest.raises(milviz.InputError, match="stopped short"):
        milviz.bag_distances(normal_bags([60, 70], 3), distance="emd")


@distributions
def test_progress_runs_forwards_and_a_watcher_can_stop_it(name):
    bags, shares = normal_bags([20] * 200, 3), []
    with watch(lambda what, share: shares.append(share)):
        milviz.bag_distances(bags, distance=name)
    assert shares == sorted(shares) and shares[-1] > 0

    def stop(what, share):
        raise KeyboardInterrupt

    with watch(stop), pytest.raises(KeyboardInterrupt):
        milviz.bag_distances(bags, distance=name)


def test_emd_of_small_bags_does_not_import_pot():
    code = "import sys, milviz; milviz.bag_distances([[[0]], [[1]]], None, 'emd'); print('ot' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_estimates_grow_with_the_pairs_and_emds_is_the_longest():
    few, many = (milviz.Bags.from_arrays(normal_bags([30] * count, 4)) for count in (20, 40))
    for record in DISTANCES.values():
        assert record.seconds(many) == pytest.approx(4 * record.seconds(few), rel=0.05)
    assert max(DISTANCES, key=lambda name: DISTANCES[name].seconds(few)) == "emd"


def test_a_functions_estimate_comes_from_a_few_pairs(monkeypatch):
    calls = []
    monkeypatch.setattr(pairwise, "perf_counter", lambda: len(calls) / 1000)
    record = Distance("", "", between=lambda a, b: calls.append(1) or 0)
    assert record.seconds(milviz.make_toy("noise", 100)) == pytest.approx(5.05)
    assert len(calls) == 21
