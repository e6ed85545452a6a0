"""A list of arrays does wherever bags are prepared or saved."""

import numpy as np
import pytest

import milviz

ARRAYS = [np.array([[1.0, 7], [2, 7]]), np.array([[4.0, 7]]), np.array([[2.0, 7], [1, 7]])]
CALLS = {
    "check_up": milviz.check_up,
    "data_cautions": milviz.data_cautions,
    "drop_duplicates": milviz.drop_duplicates,
    "drop_features": lambda bags: milviz.drop_features(bags, ["2"]),
    "drop_incomplete": milviz.drop_incomplete,
    "edit_instances": lambda bags: milviz.edit_instances(bags, [(1, None, (3, 3))]),
    "fill_missing": milviz.fill_missing,
    "fit_scaling": milviz.fit_scaling,
    "mark_missing": lambda bags: milviz.mark_missing(bags, 4, ["1"]),
    "match_features": lambda bags: milviz.match_features(bags, bags),
    "recognise_sample": milviz.recognise_sample,
    "summarise_bags": lambda bags: milviz.summarise_bags(bags, 1),
    "to_csv": milviz.to_csv,
    "to_npz": lambda bags: len(milviz.to_npz(bags)),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_list_gives_what_its_bags_give(call):
    results = call(ARRAYS), call(milviz.Bags.from_arrays(ARRAYS))
    from_list, from_bags = (getattr(result, "fingerprint", result) for result in results)
    assert from_list == from_bags


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("wrong", [None, "bags.csv", [1, 2]])
def test_anything_else_is_refused(call, wrong):
    with pytest.raises(milviz.InputError):
        call(wrong)
