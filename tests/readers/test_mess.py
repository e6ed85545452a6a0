"""Whatever the layout and the mess: the same bags, or a question that leads to them. Never other bags."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviz import InputError
from tests.helpers.files import by_content, reading
from tests.helpers.mess import LAYOUTS, file_per_bag, messy, one_table


def outcomes(files, keywords, depth=3):
    """The bags that some way of answering the questions gives."""
    try:
        result = reading(files, **keywords)
    except InputError:
        if not keywords:
            raise
        return
    if result.bags is not None:
        yield result.bags
    elif depth:
        for answer in result.question.answers.values():
            yield from outcomes(files, keywords | answer, depth - 1)


def check(layout, seed):
    """Returns whether the files were read without a question."""
    files, expected = messy(layout, seed)
    wanted = len(expected), by_content(expected)
    assert wanted in ((len(bags), by_content(bags)) for bags in outcomes(files, {}))
    return reading(files).question is None


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.__name__)
@given(st.integers(0, 10**6))
def test_messy_files_give_the_same_bags_or_a_question(layout, seed):
    check(layout, seed)


@pytest.mark.parametrize(("layout", "seed"), [(one_table, 2092), (one_table, 2179), (file_per_bag, 10405)])
def test_trailing_separators_cost_no_row_to_a_stray_quote_or_a_footnote(layout, seed):
    check(layout, seed)


def test_most_messy_files_need_no_question():
    assert sum(check(layout, seed) for layout in LAYOUTS for seed in range(10)) > 6 * len(LAYOUTS)


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.__name__)
def test_the_order_of_the_files_changes_nothing(layout):
    for seed in range(4):
        files = messy(layout, seed)[0]
        one, other = reading(files), reading(dict(reversed(files.items())))
        assert one.question == other.question
        assert one.question or one.bags.fingerprint == other.bags.fingerprint
