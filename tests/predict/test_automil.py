"""AutoMIL: what it may not see, what it says, and how far its probabilities hold."""

import pickle

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.kernel_ridge import KernelRidge

import milviz
from milviz import AutoMIL, AutoMILRegressor, Bags
from milviz.predict.automil import members
from milviz.predict.automil.blend import fitted_blend
from milviz.predict.automil.goal import Goal
from milviz.predict.automil.learners import KernelLearner
from milviz.predict.automil.members import MEMBERS, Size
from milviz.runtime.progress import watch
from tests.helpers.bags import planted

FOUR = [[[0], [1]], [[0], [2]], [[0], [9]], [[1], [9]]]


def noise(count, seed=0, size=4):
    return np.random.default_rng(seed).normal(size=(count, size, 3))


def shifted(count, share, seed):
    """One-instance bags from two normals 1.5 apart, with the log-odds that they have at equal priors."""
    X, y = noise(count, seed, size=1), (np.arange(count) < share * count).astype(int)
    X[:, 0, 0] += 1.5 * y
    return X, y, 1.5 * (X[:, 0, 0] - 0.75)


@pytest.fixture(scope="module")
def digits():
    return milviz.make_digit_bags(100, 20)


@pytest.fixture(scope="module")
def on_digits(digits):
    return AutoMIL().fit(digits)


def test_on_rare_signal_it_says_that_a_few_instances_decide_and_finds_them(on_digits):
    table = on_digits.members_
    assert table.columns.tolist() == ["member", "family", "inner score", "weight", "remark"]
    locating = table.family == "instances"
    assert table.weight.sum() == pytest.approx(1) and table.weight[locating].sum() > 0.7
    assert on_digits.finding_ == (
        "A few instances decide; comparing whole bags does not work here "
        f"(inner accuracy {table['inner score'][locating].max():.1%} for the best instance model, "
        f"{table['inner score'][~locating].max():.1%} for whole bags)."
    )
    new = milviz.make_digit_bags(60, 20, seed=1)
    assert on_digits.score(new, new.labels) > 0.8
    tops = [
        new.offsets[at] + on_digits.instance_scores(new[at]).argmax() for at in np.flatnonzero(new.labels)
    ]
    assert new.instance_labels[tops].mean() > 0.85


def test_it_finds_which_class_the_instances_reveal_when_the_names_mislead(digits):
    model = AutoMIL().fit(list(digits), 1 - digits.labels)
    assert (model.evidence_.kind, model.positive_) == ("instances only", 0)
    assert digits.instance_labels[digits.rows(1)][model.instance_scores(digits[1]).argmax()] == 1


def test_on_whole_bag_signal_it_says_so_and_scores_no_instances():
    # A bag holds two of ten kinds. Each kind is equally common in both classes: only the pair tells.
    first, y = np.arange(80) % 10, np.arange(80) // 40
    X = np.eye(10)[np.column_stack([first, (first + 1 + 2 * y) % 10])]
    model = AutoMIL().fit(X + np.random.default_rng(0).normal(0, 0.05, X.shape), y)
    assert model.finding_.startswith("The bag as a whole decides")
    assert model.evidence_.whole == 1 and not hasattr(model, "instance_scores")


def test_a_family_that_explains_much_is_not_said_to_fail():
    X = np.random.default_rng(0).normal(size=(100, 8, 10))
    model = AutoMILRegressor().fit(X, X[:, :, 0].mean(axis=1))
    assert model.evidence_.kind == "whole ahead" and model.evidence_.instances > 0.3


def test_where_both_families_work_it_prefers_neither():
    assert AutoMIL().fit(planted(40)).evidence_.kind == "level"
    assert AutoMIL().fit(planted(40, sizes=(1, 2))).evidence_.kind == "single instances"


def test_on_noise_it_says_so_and_stays_unsure():
    models = [AutoMIL().fit(noise(60, seed), np.arange(60) % 2) for seed in range(8)]
    silent = [each for each in models if each.finding_.startswith("No member is clearly better than chance")]
    assert len(silent) >= 7 and not any(hasattr(model, "instance_scores") for model in silent)
    assert np.mean([np.abs(model.predict_proba(noise(50, seed=99)) - 0.5) for model in models]) < 0.1
    assert AutoMILRegressor().fit(noise(60), np.arange(60)).evidence_.kind == "nothing"


def test_shuffled_labels_give_chance():
    bags = planted(80)
    shuffles = [
        bags.replace(labels=np.random.default_rng(seed).permutation(bags.labels)) for seed in range(4)
    ]
    assert milviz.evaluate(AutoMIL(), bags, 3).score > 0.95
    scores = [milviz.evaluate(AutoMIL(), shuffled, 3).score for shuffled in shuffles]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.08)


def test_changing_a_test_bag_changes_nothing_fitted():
    bags, fitted = planted(30), []

    class Recorded(AutoMIL):
        def fit(self, X, y=None):
            fitted.append(super().fit(X, y))
            return self

    arrays = [*bags[:29], 1000 * bags[29][:1]]
    changed, split = Bags.from_arrays(arrays, [*bags.labels[:29], 0]), [(np.arange(24), np.arange(24, 30))]
    with milviz.shared_work():
        one, other = (milviz.evaluate(Recorded(), each, split).folds[0] for each in (bags, changed))
    assert pickle.dumps(fitted[0]._blend) == pickle.dumps(fitted[1]._blend)
    assert fitted[0].members_.equals(fitted[1].members_) and fitted[0].scaling_ == fitted[1].scaling_
    assert one.scores[:-1] == pytest.approx(other.scores[:-1], abs=1e-4)


@pytest.mark.parametrize("kind", [AutoMIL, AutoMILRegressor])
def test_groups_and_identical_bags_are_never_split(kind):
    X, y, groups = noise(40), np.arange(40) % 2, np.arange(40) // 4
    X[39] = X[0][::-1]
    given, own = kind().fit(X, y, groups=groups), kind().fit(Bags.from_arrays(X, y, groups=groups))
    np.testing.assert_equal(given.inner_folds_, own.inner_folds_)
    assert sorted(np.concatenate([test for _, test in own.inner_folds_])) == list(range(40))
    for train, test in own.inner_folds_:
        assert not set(groups[train]) & set(groups[test]) and (0 in test) == (39 in test)


def test_recognising_a_group_does_not_pass_for_signal():
    groups = np.arange(80) // 4
    X = 10 * np.random.default_rng(0).normal(size=(20, 1, 12))[groups] + np.tile(noise(80), 4)
    assert AutoMIL().fit(X, groups % 2).members_["inner score"].max() == 1
    assert AutoMIL().fit(X, groups % 2, groups).evidence_.kind == "nothing"


def test_the_order_of_bags_and_instances_changes_nothing_even_with_opposed_twins():
    random, X, y = np.random.default_rng(0), noise(30), np.arange(30) % 2
    X[1] = X[0]
    order = np.arange(30)[::-1]
    one, other = AutoMIL().fit(X, y), AutoMIL().fit([random.permutation(bag) for bag in X[order]], y[order])
    np.testing.assert_array_equal(one.predict_proba(X), other.predict_proba(X))


@pytest.mark.parametrize(
    ("share", "metric", "prior"), [(0.4, "accuracy", 0.4), (0.2, "balanced accuracy", 0.5)]
)
def test_the_probabilities_are_calibrated_to_the_priors_of_the_metric(share, metric, prior):
    (X, y, log_odds), errors = shifted(2000, prior, seed=50), []
    for seed in range(3):
        model = AutoMIL().fit(*shifted(400, share, seed)[:2])
        chances = model.predict_proba(X)[:, 1]
        assert model.metric_ == metric
        np.testing.assert_array_equal(model.predict(X), chances > 0.5)
        assert np.abs(chances - expit(log_odds + logit(prior))).mean() < 0.08
        errors.append([chances[part].mean() - y[part].mean() for part in np.split(chances.argsort(), 4)])
    assert np.abs(np.mean(errors, axis=0)).max() < 0.05


def test_the_blend_trusts_the_informed_member_and_never_bets_against_one():
    _, y, log_odds = shifted(4000, 0.5, seed=0)
    scores = np.array([7 * log_odds + 3, noise(4000, seed=1)[:, 0, 0], -log_odds, np.ones(4000)])[..., None]
    blend = fitted_blend(scores, Goal(y[:, None].astype(float), "accuracy", y, 1))
    assert blend.weights[0] / blend.spreads[0] == pytest.approx(1 / 7, rel=0.1)
    assert blend.shares[1] < 0.1 and blend.weights[2] == 0 and not blend.effects(scores)[3].any()


def test_the_kernel_learner_is_weighted_ridge_regression_with_a_free_intercept():
    rows, y, train = noise(12)[:, 0], (np.arange(12) % 3 == 0).astype(int), np.arange(9)
    kernel, goal = rows @ rows.T, Goal(y[:9, None].astype(float), "accuracy", y[:9], 1)
    learner = KernelLearner()
    ours = learner.scores(learner.fit(kernel, train, goal, 0.1), kernel[9:])
    theirs = KernelRidge(0.1, kernel="precomputed")  # a large constant in the kernel frees the intercept
    theirs.fit(kernel[:9, :9] + 1e6, 2 * y[:9] - 1, sample_weight=np.where(y[:9], 1.5, 0.75))
    assert ours[:, 0] == pytest.approx(theirs.predict(kernel[9:, :9] + 1e6), abs=1e-4)


def test_members_that_would_cost_too_much_are_left_out_with_the_reason(monkeypatch):
    monkeypatch.setattr(members, "MOST_KERNEL_BAGS", 30)
    model, new = AutoMIL().fit(planted(40)), planted(20, seed=1)
    table = model.members_.set_index("member")
    left_out = table[table.remark != ""]
    assert left_out.family.tolist() == ["distances", "distances", "prototypes"]
    assert set(left_out.remark) == {"Left out: 40 bags are more than its limit of 30."}
    assert left_out["inner score"].isna().all() and not left_out.weight.any()
    assert table.loc["Bag statistics", "inner score"] == 1 and model.score(new, new.labels) == 1
    assert not set(model.contributions(new[0]).member) & set(left_out.index)


@pytest.mark.parametrize(
    ("size", "count"),
    [
        (Size(90, 20_250, 64), 6),
        (Size(200, 100_000, 64), 4),
        (Size(3001, 9000, 9), 3),
        (Size(500, 10**6, 512), 2),
    ],
)
def test_the_sizes_alone_decide_who_takes_part(size, count):
    assert sum(member.exceeded(size) is None for member in MEMBERS.values()) == count


@pytest.mark.parametrize("classes", [2, 3])
def test_the_contributions_add_up_to_the_predicted_classs_log_odds(classes):
    model = AutoMIL().fit(planted(30, classes))
    for bag in planted(classes, classes, seed=1):
        table, logs = model.contributions(bag), np.sort(np.log(model.predict_proba([bag])[0]))
        assert table.columns.tolist() == ["member", "effect"]
        assert table.effect.sum() + table.attrs["base"] == pytest.approx(logs[-1] - logs[:-1].mean())


def test_many_classes_are_learned_and_located():
    model, new = AutoMIL().fit(planted(60, classes=4)), planted(40, classes=4, seed=1)
    assert model.score(new, new.labels) > 0.95 and model.positive_ is None
    assert model.instance_scores(new[3]).shape == (len(new[3]), 4)
    assert model.instance_scores(new[3])[:, 3].argmax() == len(new[3]) - 1


def test_the_regressor_finds_the_top_instance_in_any_units():
    X, new = noise(80), noise(40, seed=1)
    y, truth = X[:, :, 0].max(axis=1), new[:, :, 0].max(axis=1)
    model = AutoMILRegressor().fit(X, 1000 * y + 5)
    predicted, table = model.predict(new), model.contributions(new[0])
    assert model.score(new, 1000 * truth + 5) > 0.9
    assert predicted == pytest.approx(1000 * AutoMILRegressor().fit(X, y).predict(new) + 5)
    assert table.effect.sum() + table.attrs["base"] == pytest.approx(predicted[0], rel=1e-4)
    assert np.mean([model.instance_scores(bag).argmax() == bag[:, 0].argmax() for bag in new]) > 0.9


def test_four_bags_are_learned_without_certainty():
    model = AutoMIL().fit(FOUR, [0, 0, 1, 1])
    assert model.predict(FOUR).tolist() == [0, 0, 1, 1] and model.predict_proba(FOUR).max() < 0.85


@pytest.mark.parametrize(("count", "groups"), [(3, None), (4, [0, 0, 0, 0]), (4, [0, 0, 1, 1])])
def test_without_inner_folds_the_members_count_the_same(count, groups):
    model = AutoMIL().fit(FOUR[:count], [0, 0, 1, 1][:count], groups)
    assert model.evidence_.kind == "too few" and model.members_["inner score"].isna().all()
    assert model.members_.weight.tolist() == pytest.approx([1 / 6] * 6)
    assert model.predict(FOUR).tolist() == [0, 0, 1, 1]


def test_a_class_of_one_bag_trains_in_every_inner_fold():
    bags = planted(30)
    model = AutoMIL().fit([*bags, np.full((2, 4), -20)], [*bags.labels, 2])
    assert len(model.inner_folds_) == 5 and all(30 in train for train, _ in model.inner_folds_)
    assert model.score(bags, bags.labels) == 1


def test_constant_features_give_the_classes_shares_or_the_mean():
    X = [np.ones((size, 3)) for size in range(1, 21)]
    model = AutoMIL().fit(X, np.arange(20) < 8)
    assert model.evidence_.kind == "nothing"
    assert model.predict_proba(X[:2]).ravel() == pytest.approx([0.6, 0.4, 0.6, 0.4], abs=0.04)
    assert AutoMILRegressor().fit(X, np.arange(20)).predict(X[:1]) == pytest.approx(9.5, abs=1)


def test_progress_only_rises_and_names_each_member():
    seen = []
    with watch(lambda what, share: seen.append((what, share))):
        AutoMIL().fit(planted(20))
    names, shares = zip(*seen, strict=True)
    assert list(dict.fromkeys(names)) == [f"Trying {name}" for name in MEMBERS]
    assert np.diff(shares).min() > -1e-9 and 0.95 < shares[-1] <= 1
