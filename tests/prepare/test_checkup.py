import numpy as np
import pytest

import milviz
from milviz import Bags, check_up
from milviz.readers import interpret, open_files

LABELS = np.arange(30) % 2
CLEAN = Bags.from_arrays(np.random.default_rng(0).normal(size=(30, 3, 4)), LABELS)
HOLES = Bags.from_arrays(
    [[[1, 5], [np.nan, 6], [3, 7]], [[np.nan, 8]], [[100, 9]]], [0, 1, 1], positions=np.arange(5)[:, None]
)


def with_second_feature(values):
    instances = CLEAN.instances.copy()
    instances[:, 1] = values
    return CLEAN.replace(instances=instances)


def applied(remedy, bags):
    return getattr(milviz, remedy.function)(bags, **remedy.kwargs)


def test_clean_bags_have_no_findings():
    assert check_up(CLEAN) == []


@pytest.mark.parametrize(
    ("values", "words", "serious"),
    [
        (LABELS.repeat(3) * 2 - 1, "gives the label away", True),
        (LABELS.repeat(3) * (np.arange(90) % 3 == 1), "gives the label away", True),
        (np.arange(90) + 7, "counts the rows", True),
        (np.arange(90) % 3, "counts the rows", True),
        (np.arange(90) // 3, "counts the rows or bags", True),
        (4, "has one value", False),
    ],
)
def test_a_bad_feature_is_found_and_dropped(values, words, serious):
    bags = with_second_feature(values)
    (finding,) = check_up(bags)
    assert finding.text.startswith(f"Feature 2 {words}") and finding.serious == serious
    cured = applied(finding.remedies[0], bags)
    assert (cured.feature_names, cured.notes) == (("1", "3", "4"), ("Dropped feature 2.",))


def test_a_copy_of_a_quantity_is_found():
    bags = with_second_feature(np.sqrt(np.arange(30)).repeat(3))
    assert "label" in check_up(bags.replace(labels=np.sqrt(np.arange(30)), quantities=True))[0].text


def test_a_sentinel_becomes_missing_and_then_filled():
    bags = with_second_feature(np.where(np.arange(90) == 4, -9999, CLEAN.instances[:, 1]))
    marked = applied(check_up(bags)[0].remedies[0], bags)
    (finding,) = check_up(marked)
    assert finding.text == "One cell is missing, in bag 1, column 2."
    assert [check_up(applied(remedy, marked)) for remedy in finding.remedies] == [[], [], []]


def test_a_value_in_range_is_no_sentinel():
    assert check_up(with_second_feature(np.linspace(-999, 999, 90))) == []


def test_filling_uses_only_the_bags_own_values():
    filled = milviz.fill_missing(HOLES)
    assert filled.instances[:, 0].tolist() == [1, 2, 3, 100]
    assert "Dropped bag 1" in filled.notes[0]


def test_dropping_incomplete_instances_keeps_the_rest_aligned():
    bags = milviz.drop_incomplete(HOLES)
    assert (bags.ids.tolist(), bags.sizes.tolist()) == (["0", "2"], [2, 1])
    assert (bags.instances[:, 1].tolist(), bags.positions.ravel().tolist()) == ([5, 7, 9], [0, 2, 4])


def test_twins_are_thinned_and_dropped_where_they_disagree():
    bags = Bags.from_arrays([CLEAN[0], CLEAN[0][::-1], CLEAN[1], CLEAN[1], CLEAN[2]], [0, 0, 0, 1, 1])
    (finding,) = check_up(bags)
    assert "disagree" in finding.text
    assert applied(finding.remedies[0], bags).ids.tolist() == ["0", "4"]


def test_imbalance_and_a_single_class_are_found():
    assert "90%" in check_up(CLEAN.replace(labels=np.arange(30) < 3))[0].text
    assert check_up(CLEAN.replace(labels=np.zeros(30)))[0].serious


def test_a_text_column_is_reported():
    bags = interpret(open_files([("a.csv", b"bag,f,colour\na,1,red\na,2,blue\nb,4,green\n")])).bags
    assert "'colour'" in check_up(bags)[0].text
