import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import milviz
from milviz.distances.table import DISTANCES, HAUSDORFF
from tests.helpers import slow

variants = pytest.mark.parametrize("variant", DISTANCES)


def check(bags, variant, other=None):
    found = milviz.bag_distances(bags, other, variant)
    np.testing.assert_allclose(found, slow.distances(bags, other or bags, variant), rtol=1e-4, atol=0)
    assert other or (found == found.T).all()


@pytest.mark.parametrize(("variant", "expected"), [("average", 7 / 3), ("maximal", 5), ("minimal", 1)])
def test_a_case_worked_by_hand(variant, expected):
    # The links are 1 and 5 from A, and 1 from B. The mean of two means would be 2.
    a, b = np.array([[0.0, 0], [4, 4]]), np.array([[1.0, 0]])
    assert milviz.bag_distances([a], [b], variant)[0, 0] == pytest.approx(expected)
    assert milviz.nearest_links(a, b).value(variant) == pytest.approx(expected)


def test_musk1_reference_values(musk1):
    found = [milviz.bag_distances(musk1, distance=variant)[0, 1] for variant in HAUSDORFF]
    assert found == pytest.approx([440.44614, 450.92793, 435.37570], rel=1e-6)


@given(
    st.integers(0, 10**6),
    st.sampled_from(list(DISTANCES)),
    st.sampled_from([1, 2, 9, 200]),
    st.sampled_from([0, 1e4, 1e9]),
    st.sampled_from([1e-30, 1, 1e30]),
)
def test_any_offset_and_unit(seed, variant, features, offset, unit):
    bags = [(bag + offset) * unit for bag in slow.random_bags(seed, features=features)]
    check(bags, variant)
    check(bags[:5], variant, bags[3:])


@variants
@pytest.mark.parametrize("gap", [0, 1e-9, 1e-5, 1e-2, 0.12])
def test_near_duplicates(variant, gap):
    bags, random = slow.random_bags(0, features=40), np.random.default_rng(1)
    check(bags + [bag[::-1] + gap * random.normal(size=bag.shape) for bag in bags], variant)


@variants
def test_far_apart_clumps_and_an_extreme_cell(variant):
    bags = [bag + 1e6 * (index % 3) for index, bag in enumerate(slow.random_bags(2))]
    bags[0][0, 0] = -1e15
    check(bags, variant)


@variants
@pytest.mark.parametrize("dtype", [np.int16, np.uint8, np.float32])
def test_narrow_types_do_not_overflow(variant, dtype):
    bags = [(np.abs(bag) * (8000 if dtype == np.int16 else 60)).astype(dtype) for bag in slow.random_bags(3)]
    check(bags, variant)
    check(bags, variant, slow.random_bags(4))


@pytest.mark.parametrize("variant", [*HAUSDORFF, "chamfer"])
@pytest.mark.parametrize("features", [2, 30])
def test_bags_across_many_tiles(variant, features):
    random = np.random.default_rng(4)
    sizes = (1, 700, 3, 1100, 256, 255, 2, *[1] * 20, *[5] * 20, 40, 40, 513)
    bags = [random.normal(size=(size, features)) for size in sizes]
    check(bags, variant)
    check(bags[:3], variant, bags[2:])


def test_threads_agree_and_the_input_is_untouched():
    bags = slow.random_bags(5, count=400)
    before = [bag.copy() for bag in bags]
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: milviz.bag_distances(bags), range(8))
    assert all((first == other).all() for other in others)
    assert all((bag == copy).all() for bag, copy in zip(bags, before, strict=True))


def test_the_instance_table_is_never_held():
    bags = milviz.load_sample("musk2")
    milviz.bag_distances(bags)
    tracemalloc.start()
    milviz.bag_distances(bags)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(bags.instances) ** 2


@pytest.mark.parametrize(
    ("bags", "cause"),
    [
        ([], "no bags"),
        ([np.ones(3)], "instances × features"),
        ([np.ones((1, 2)), np.ones((1, 3))], "3 features"),
        ([np.ones((1, 2)), np.ones((0, 2))], "no instances"),
        ([[[1, np.nan]]], "missing value in column 2"),
        ([[[np.inf, 1]]], "infinite value"),
        ([[["a"]]], "numbers"),
    ],
)
@variants
def test_bad_bags_are_refused(bags, cause, variant):
    with pytest.raises(milviz.InputError, match=cause):
        milviz.bag_distances(bags, distance=variant)


def test_agrees_with_a_third_party(corpus):
    ours = milviz.bag_distances(milviz.read_bags(corpus / "musk1+.mat"))
    np.testing.assert_allclose(ours, np.load(corpus / "musk1+_average_hausdorff.npz")["dis"], rtol=1e-4)
