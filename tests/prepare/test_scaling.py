import numpy as np
import pytest

import milviz


def with_columns(bags, columns):
    return milviz.Bags.from_arrays(
        np.split(np.column_stack([bags.instances, columns]), bags.offsets[1:-1]), bags.labels
    )


def test_by_hand():
    bags = [[[0, 7], [2, 7]], [[4, 7]]]
    assert milviz.fit_scaling(bags, "min-max").transform([[[1, 9]]])[0].tolist() == [[0.25, 0]]
    assert milviz.fit_scaling(bags, "z-score").transform([[[4, 7]]])[0][0] == pytest.approx([1.5**0.5, 0])


def test_auto_is_min_max_on_musk1(musk1):
    auto, plain = (milviz.fit_scaling(musk1, name) for name in ("auto", "min-max"))
    assert auto.method == "min-max"
    assert (auto.transform(musk1).instances == plain.transform(musk1).instances).all()


def test_auto_leaves_sparse_counts_alone():
    counts = np.random.default_rng(0).poisson(0.1, (20, 5, 50))
    assert milviz.fit_scaling(counts).method == "none"
    assert milviz.fit_scaling(counts - 1).method == "min-max"


def test_one_extreme_cell_does_not_flatten_its_column():
    toy = milviz.make_toy("key-instance")
    instances = toy.instances.copy()
    instances[[3, 50], [0, 1]] = -9999
    spoilt = toy.replace(instances=instances)
    assert np.percentile(milviz.fit_scaling(spoilt).transform(spoilt).instances, 50) < 0.5
    assert milviz.evaluate(milviz.BARTMIP(), spoilt).score >= 0.95


@pytest.mark.parametrize("scaling", ["auto", "min-max", "z-score"])
def test_rounding_noise_is_constant_but_small_signals_are_not(scaling):
    toy, random = milviz.make_toy("key-instance"), np.random.default_rng(0)
    steps = random.integers(-1, 2, len(toy.instances))
    noise = [0.3 + steps * 5.6e-17, steps * 5.6e-17, 0.3 + steps * 3e-8]
    signal = [1.7e9 + steps, random.normal(size=len(steps)) * 1e-9, 1e8 + random.normal(size=len(steps))]
    factor = milviz.fit_scaling(with_columns(toy, np.transpose(noise + signal)), scaling).factor
    assert (factor > 0).tolist() == [True] * 2 + [False] * 3 + [True] * 3
