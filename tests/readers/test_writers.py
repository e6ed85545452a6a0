from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milviz import Bags, table_csv, to_csv, to_npz
from tests.helpers.files import BAGS, LABELS, read

SPECIMEN = Bags.from_arrays(
    [[[0.1, -2.0], [np.nan, 1e-300]], [[3.0, 4.5]], [[5.0, 6.0]]],
    np.array(["yes", "no", None]),
    ids=np.array(["=1+1", "007", "é, 'x'"]),
    feature_names=("label", "f"),
    positive="yes",
    groups=np.array(["p", "p", "q"]),
    instance_labels=np.array([0, 1, 0, 0]),
    positions=np.array([[0.0, 1.0], [2.0, 3.0], [4.0, 5.0], [6.0, 7.0]]),
)


def assert_equal(bags, original):
    for name in ("instances", "offsets", "ids", "labels", "groups", "instance_labels", "positions"):
        np.testing.assert_array_equal(getattr(bags, name), getattr(original, name), err_msg=name)
    assert (bags.feature_names, bags.quantities) == (original.feature_names, original.quantities)


@pytest.mark.parametrize("name", ["specimen.csv", "specimen.npz"])
def test_files_saved_by_the_first_release_still_open(name):
    bags = read((Path(__file__).parent / name).read_bytes())
    assert_equal(bags, SPECIMEN)
    assert bags.positive == "yes"


@pytest.mark.parametrize("write", [to_csv, to_npz])
@pytest.mark.parametrize(
    "bags",
    [
        SPECIMEN,
        Bags.from_arrays([np.full((2, 1), n) for n in range(5)]),
        Bags.from_arrays([[[0, 1]], [[1, 2]], [[2, 3]], [[3, 4]]], np.array([1, None, 0, 1])),
        Bags.from_arrays([bag.astype("f4") for bag in BAGS], LABELS),
        Bags.from_arrays(BAGS, [np.nan, *np.arange(11) / 7], quantities=True),
    ],
    ids=["everything", "unlabelled", "one row each", "float32", "quantities"],
)
def test_bags_read_back_equal(write, bags):
    assert_equal(read(write(bags)), bags)


def test_npz_keeps_what_csv_cannot():
    bags = Bags.from_arrays(BAGS, np.where(LABELS, "NA", "1"), positive="NA", sparse=True)
    assert read(to_npz(bags)).fingerprint == bags.fingerprint


WORDS = st.text("=+-@'\",;# \nxé1", min_size=1, max_size=4).filter(lambda word: word == word.strip())


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(WORDS, min_size=3, max_size=3, unique=True), st.sampled_from([to_csv, to_npz]))
def test_any_id_reads_back(ids, write):
    bags = Bags.from_arrays(BAGS[:3], [0, 1, 0], ids=np.array(ids))
    assert_equal(read(write(bags)), bags)


def test_formulas_stay_text_and_negative_numbers_stay_numbers():
    frame = pd.DataFrame({"=a": ["=1+1", "@x", "-2"], "b": [-1.5, 2, 3], "c": [-1, "+x", "-x"]})
    lines = table_csv(frame).decode("utf-8-sig").splitlines()
    assert lines == ["'=a,b,c", "'=1+1,-1.5,-1", "'@x,2.0,'+x", "-2,3.0,'-x"]
