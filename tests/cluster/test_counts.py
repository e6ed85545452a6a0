"""A suggestion is one that was found."""

import numpy as np
import pytest

import milviz
from milviz.cluster.counts import parse_ks
from tests.helpers.bags import clean_groups


def judged(bags, ks=None):
    return milviz.judge_k(milviz.quality_curves(bags, ks or milviz.dense_ks(len(bags)), "none", n_init=10))


@pytest.mark.parametrize("count", [2, 7, 9, 11, 12, 13, 23])
def test_clean_groups_are_counted(count):
    assert judged(clean_groups(count)).k == count


def test_a_stray_bag_neither_hides_groups_nor_makes_one():
    stray = np.full((1, 2), 60.0)
    assert judged(milviz.Bags.from_arrays([*clean_groups(3, 15), stray])).k == 4
    assert judged(milviz.Bags.from_arrays([*clean_groups(1, 40), stray])).k is None


@pytest.mark.parametrize("features", [1, 2, 20])
@pytest.mark.parametrize("kind", ["uniform", "normal"])
def test_noise_gets_no_k(kind, features):
    for seed in range(3):
        draw = getattr(np.random.default_rng(seed), kind)
        suggestion = judged(milviz.Bags.from_arrays(draw(size=(80, 1, features))))
        assert suggestion.k is None and suggestion.cautions[0].kind in ("like noise", "weak clusters")


def test_the_noise_toy_gets_no_k():
    assert milviz.suggest_k(milviz.quality_curves(milviz.load_sample("noise"), range(2, 15), "none")) is None


@pytest.mark.parametrize("ks", [[2, 4, 6, 10], [2, 3, 4, 5, 6]])
def test_a_k_whose_neighbour_was_not_tried_is_not_suggested(ks):
    (caution,) = judged(clean_groups(7), ks).cautions
    assert (caution.kind, caution.values) == ("neighbours untried", {"k": 6, "untried": 7})


@pytest.mark.parametrize("text", ["2-5, 9", "9 2 – 5", "2..5;9", "2 to 5,9,", "2,3,4,5,9,9"])
def test_ranges_of_k_are_read(text):
    assert parse_ks(text) == [2, 3, 4, 5, 9]


@pytest.mark.parametrize("text", ["abc", "2.5", "-3", "0", "10-2", "2-", "2-4-6", "1e3", "²", "1-999999"])
def test_other_text_is_refused(text):
    with pytest.raises(milviz.InputError, match="values of k"):
        parse_ks(text)


def test_rpcl_says_whether_it_found_a_count():
    assert milviz.RPCL().fit(milviz.noisy_blobs(4)[0]).found_
    cloud = np.random.default_rng(0).normal(size=(300, 2))
    kept_all, lost_some = milviz.RPCL(4).fit(cloud), milviz.RPCL(30).fit(cloud)
    assert kept_all.n_clusters_ == 4 and [each.kind for each in kept_all.cautions_] == ["all units kept"]
    assert lost_some.n_clusters_ < 30 and [each.kind for each in lost_some.cautions_] == ["like noise"]
    assert not kept_all.found_ and not lost_some.found_
