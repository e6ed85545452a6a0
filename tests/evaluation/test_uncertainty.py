"""A stated uncertainty is true."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import milviz
from benchmarks import calibration
from milviz.evaluation.results import Evaluation, FoldResult


def scored(*folds, grouped=False, labels=None):
    """An evaluation from each fold's list of right (1) and wrong (0) answers."""
    right = np.concatenate(folds).astype(bool)
    labels = np.arange(len(right)) % 2 if labels is None else labels
    fold_of = np.arange(len(folds)).repeat([len(fold) for fold in folds])
    predicted = np.where(right, labels, 1 - labels)
    tests = [np.flatnonzero(fold_of == at) for at in range(len(folds))]
    results = tuple(
        FoldResult(test, len(right) - len(test) or 50, predicted[test], None, 0) for test in tests
    )
    about = (np.array([0, 1]), 1, "binary", "accuracy", 0, len(folds))
    return Evaluation(np.arange(len(right)), labels, *about, results, fold_of if grouped else None)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_gap_in_one_large_fold_alone_is_noise(grouped):
    small = [[1] * 5] * 9
    one, other = scored([1] * 100, *small, grouped=grouped), scored([1, 0] * 50, *small, grouped=grouped)
    # The folds' gaps are g, 0, …, 0, so t = 0.1 / √(0.1 × (1/10 + 1/9)). As one group, it is one coin toss.
    assert one.p_value(other) == pytest.approx(1 if grouped else 0.51, abs=0.005)
    low, high = other.interval()
    assert low < other.score and high > 0.95  # the mean of the folds


def test_a_gap_in_every_one_of_unequal_groups_is_not():
    one = scored([1] * 100, *[[1] * 5] * 9, grouped=True)
    other = scored([1, 0] * 50, *[[1, 0, 1, 0, 0]] * 9, grouped=True)
    assert one.p_value(other) < 0.01


@pytest.mark.parametrize(("right", "count"), [(19, 19), (0, 7), (3, 8), (80, 100), (1, 1)])
def test_a_test_set_gets_the_exact_interval(right, count):
    exact = stats.binomtest(right, count).proportion_ci()
    assert scored([1] * right + [0] * (count - right)).interval() == pytest.approx(exact)


def test_19_of_19_starts_at_82_per_cent():
    assert scored([1] * 19).headline == "accuracy 100.0% (95 % interval 82.4% to 100.0%)"


@pytest.mark.parametrize(("wins", "losses"), [(2, 0), (6, 1), (9, 0), (12, 5)])
def test_a_test_set_gets_mcnemars_exact_test(wins, losses):
    one, other = scored([1] * wins + [0] * losses + [1] * 9), scored([0] * wins + [1] * losses + [1] * 9)
    assert one.p_value(other) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


@pytest.mark.parametrize("count", [2, 3, 10])
def test_folds_that_happen_to_agree_prove_nothing(count):
    one, other = scored(*[[1] * 40 + [0] * 6] * count), scored(*[[1] * 39 + [0] * 7] * count)
    assert one.p_value(other) >= 2 / 2**count  # a coin for each bag on which they differ
    exact = stats.binomtest(40 * count, 46 * count).proportion_ci()
    assert one.interval()[0] < exact.low and one.interval()[1] > exact.high


def test_two_folds_of_musk1_give_an_interval_of_some_use_on_every_seed(musk1):
    for seed in range(10):
        low, high = milviz.evaluate(milviz.BARTMIP(), musk1, milviz.Protocol(2, seed=seed)).interval()
        assert 0.1 < high - low < 0.33


def test_repeating_the_same_predictions_adds_no_certainty():
    once = scored(*[[1, 1, 1, 0]] * 10)
    assert replace(once, folds=once.folds * 10, n_folds=100).interval() == pytest.approx(once.interval())


def test_balanced_accuracy_is_as_uncertain_as_its_rare_class():
    result = scored([1] * 100, labels=(np.arange(100) < 3).astype(int))
    assert result.interval()[0] > 0.96
    assert replace(result, metric="balanced accuracy").interval()[0] < 0.75


def test_the_interval_of_r2_by_hand():
    labels = np.array([-1.0, 1.0] * 10)
    fold = FoldResult(np.arange(20), 50, labels / 2, None, 0)
    result = Evaluation(np.arange(20), labels, np.array([]), None, "regression", "R²", 0.0, 1, (fold,))
    factor = np.exp(stats.t.isf(0.025, 19) * np.sqrt((2 + 4 * 0.75) / 20))  # equal errors: the floor holds
    assert result.interval() == pytest.approx((1 - 0.25 * factor, 1 - 0.25 / factor))
    assert replace(result, folds=(replace(fold, predicted=labels),)).interval()[0] < 0.9


@pytest.mark.parametrize("metric", calibration.METRICS)
def test_on_noise_intervals_cover_chance_and_equal_methods_do_not_differ(metric):
    designs = ("10 folds", "2 folds", "20 groups of 5, 2 folds", "folds of 100 + 9 × 5", "19 test bags")
    outcomes = [calibration.on_noise(calibration.DESIGNS[name], metric, "line", 50) for name in designs]
    covered, differed, _ = np.mean(outcomes, axis=0)
    assert covered >= 0.93 and differed <= 0.07


@pytest.mark.parametrize("metric", calibration.METRICS)
@pytest.mark.parametrize("name", ["10 folds", "2 folds"])
def test_a_large_gap_is_found(name, metric):
    assert calibration.gaps_found(calibration.DESIGNS[name], metric, (2, 0), 20) >= 0.8


def test_the_best_of_many_is_corrected_for_every_pair():
    best, other = scored([1] * 20), scored([0] * 7 + [1] * 13)
    assert best.p_value(other) == pytest.approx(2 / 2**7)
    assert milviz.verdict({"a": best, "b": other, "c": other}).behind == ("b", "c")  # 3 pairs
    crowded = milviz.verdict({"a": best, "b": other, "c": other, "d": other})  # 6 pairs
    assert crowded.level == ("b", "c", "d") and "No gap to it is more than noise" in str(crowded)


def test_folds_repeat_as_far_as_the_size_allows(musk1):
    names = ("musk1", "elephant", "musk2", "corel-dogs")
    assert [milviz.usual_repeats(milviz.load_sample(name)) for name in names] == [10, 3, 1, 1]
    assert milviz.usual_repeats(musk1, effort=20) == 1
    assert milviz.usual_repeats(musk1, milviz.Protocol("loo")) == 1
    assert milviz.usual_repeats(musk1.replace(groups=np.arange(92) % 6)) == 1
