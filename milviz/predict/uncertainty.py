"""Intervals and tests for scores that pool held-out predictions. docs/scoring.md gives the formulas.

A *unit* is what was drawn independently: a bag, or a group with all its bags. Arguments with a value per
unit have already summed or averaged that unit's predictions, so repeats add no false certainty.
"""

import numpy as np
from scipy import stats

from milviz.bags import Array

Interval = tuple[float, float]

TAIL = 0.025
# In cross-validation each bag helps to predict the bags that help to predict it, so errors come in pairs.
# On noise, that doubles the variance of a score, and a little more when one bag is left out at a time.
SHARED_TRAINING = 2.2
_ROUNDING = 1e-12
# The sign test counts in whole steps, and leaves larger samples to the t-test.
_STEPS = 100
_MOST_TOSSES = 200
_STEP_ROUNDING = 1e-6
# Beyond these, labels have a long tail.
_MOST_SKEW = 1
_MOST_KURTOSIS = 3


def share_interval(shares: Array, weights: Array, sizes: Array, inflation: float) -> Interval:
    """For the weighted mean of each unit's share of right answers; `sizes` counts its bags.

    On independent bags of equal weight, this is the exact interval of Clopper and Pearson.
    """
    weights = weights / weights.sum()
    # A unit of the usual size. Under balanced accuracy, its bags are as likely to be of a rare class.
    extra = sizes.mean() * (weights @ (weights / sizes))
    weights = np.append(weights, extra) / (1 + extra)
    return _lower_share(shares, weights, inflation), 1 - _lower_share(1 - shares, weights, inflation)


def _lower_share(shares: Array, weights: Array, inflation: float) -> float:
    """Let the extra unit be all wrong, and take the Beta distribution with that mean and its variance."""
    shares = np.append(shares, 0)
    mean = shares @ weights
    if mean < _ROUNDING:
        return 0.0
    size = mean * (1 - mean) / np.sum((weights * (shares - mean)) ** 2) / inflation
    return float(stats.beta.ppf(TAIL, mean * size, (1 - mean) * size))


def r2_interval(errors: Array, spreads: Array, sizes: Array, inflation: float) -> Interval:
    """For 1 − Σ errors / Σ spreads, from each unit's squared errors, squared spread of labels, and bags."""
    if len(sizes) < 2 or not spreads.any():
        return np.nan, np.nan
    if not errors.any():  # all that is known is that a miss is rare
        return share_interval(np.ones(len(sizes)), sizes, sizes, inflation)
    # The logarithm of the ratio is far less skewed than the ratio.
    parts = errors / errors.sum() - spreads / spreads.sum()
    ratio = errors.sum() / spreads.sum()
    # Normal errors vary by 2 / n, and a good fit adds the labels' own variation. Few bags fail to show that.
    variance = max(_variance_of_sum(parts, sizes), (2 + 4 * max(1 - ratio, 0)) / sizes.sum())
    half = np.sqrt(inflation * variance) * stats.t.isf(TAIL, len(sizes) - 1)
    return float(1 - ratio * np.exp(half)), float(1 - ratio * np.exp(-half))


def has_long_tail(labels: Array) -> bool:
    """Then R² depends on extremes that a sample may lack, which no interval from it can allow for."""
    if np.ptp(labels) == 0:
        return False
    return bool(abs(stats.skew(labels)) > _MOST_SKEW or stats.kurtosis(labels) > _MOST_KURTOSIS)


def _variance_of_sum(residuals: Array, weights: Array) -> float:
    """The jackknife's: a heavy unit pulls the mean towards itself, so its residual understates it."""
    return float(np.sum((residuals / (1 - weights / weights.sum())) ** 2) * (1 - 1 / len(weights)))


def paired_p(gaps: Array, weights: Array, inflation: float) -> float:
    """The two-sided p-value that the weighted mean of the units' gaps is 0, by a t-test and a sign test."""
    parts = gaps * weights / weights.sum()
    gap = parts.sum()
    if len(parts) < 2 or abs(gap) < _ROUNDING:
        return 1.0
    variance = _variance_of_sum(parts - gap * weights / weights.sum(), weights)
    return max(_t_test(gap, np.sqrt(inflation * variance), len(parts) - 1), _sign_test(parts))


def _sign_test(parts: Array) -> float:
    """How often tossing a coin for each part's sign gives such a sum: McNemar's exact test, with weights.

    It holds where the t-test does not: when few units differ, or all differ alike.
    """
    parts = parts[np.abs(parts) > _ROUNDING * np.abs(parts).max()]
    if len(parts) > _MOST_TOSSES:
        return 0.0
    sizes = np.abs(parts) / np.abs(parts).max()
    steps = np.ceil(sizes * _STEPS - _STEP_ROUNDING).astype(int).clip(min=1)
    chances = np.ones(1)  # of each total of the steps that come up heads
    for step in steps:
        chances = (np.append(chances, np.zeros(step)) + np.append(np.zeros(step), chances)) / 2
    against = min(steps[parts > 0].sum(), steps[parts < 0].sum())
    return float(min(1, 2 * chances[: against + 1].sum()))


def _t_test(gap: float, error: float, freedom: float) -> float:
    if error < _ROUNDING:
        return 1.0 if abs(gap) < _ROUNDING else 0.0
    return float(2 * stats.t.sf(abs(gap) / error, freedom))


def _corrected_error(folds: Array, overlap: float) -> float:
    """Nadeau and Bengio (2003). `overlap` is the ratio of test bags to training bags."""
    return float(np.sqrt(folds.var(ddof=1) * (1 / len(folds) + overlap)))


def fold_interval(scores: Array, overlap: float) -> Interval:
    """The corrected resampled t-interval for the mean of the folds' scores."""
    half = _corrected_error(scores, overlap) * stats.t.isf(TAIL, len(scores) - 1)
    return float(scores.mean() - half), float(scores.mean() + half)


def fold_p(gaps: Array, overlap: float) -> float:
    """The corrected resampled t-test that the mean of the folds' gaps is 0."""
    return _t_test(gaps.mean(), _corrected_error(gaps, overlap), len(gaps) - 1)
