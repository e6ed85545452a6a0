import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_predict

import milviz
from milviz.evaluation.validation import evaluations
from milviz.prepare import scaling
from tests.helpers.bags import planted

SMALL_GRID = {"distance": ["average", "minimal"], "n_clusters": [0.1, 0.5, 1.0]}


@given(st.integers(0, 1000), st.sampled_from([2, 5, 10, "loo"]))
def test_folds_partition_the_labelled_bags_and_keep_groups_and_twins_together(seed, folds):
    bags = milviz.make_toy("noise", 30, seed=seed).subset([*range(30), 0, 1])
    labels = bags.labels.astype(float)
    labels[5] = np.nan
    bags = bags.replace(groups=np.arange(32) // 3, labels=labels)
    splits = milviz.Protocol(folds, seed=seed).splits(bags)
    assert sorted(np.concatenate([test for _, test in splits])) == [at for at in range(32) if at != 5]
    for train, test in splits:
        assert not set(bags.groups[train]) & set(bags.groups[test])
        assert not set(bags.contents[train]) & set(bags.contents[test])


def test_folds_are_shuffled_stratified_and_repeated_anew(musk1):
    splits = milviz.Protocol(10, 2).splits(musk1)
    assert all(musk1.labels[test].sum() in (4, 5) for _, test in splits)
    assert len(splits) == 20 and set(splits[0][1]) != set(splits[10][1])


def test_scores_agree_with_scikit_learn(musk1):
    result = milviz.evaluate(milviz.BARTMIP(n_clusters=3), musk1.subset(range(30, 92)))
    truth, predicted = result.truth, result.predicted
    assert result.scores() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predicted),
            "balanced accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "F1": metrics.f1_score(truth, predicted),
            "AUC": metrics.roc_auc_score(truth, result.class_scores[:, 1]),
        }
    )
    assert (result.confusion() == metrics.confusion_matrix(truth, predicted)).all()
    assert (result.baseline(), result.baseline("accuracy")) == pytest.approx((0.5, 45 / 62))
    fitted = milviz.evaluate(milviz.BARTMIPRegressor(), milviz.make_toy("affinity"))
    assert fitted.score == pytest.approx(metrics.r2_score(fitted.truth, fitted.predicted))


def test_the_corrected_t_test_follows_its_formula(musk1):
    models = {"many": milviz.BARTMIP(), "few": milviz.BARTMIP(n_clusters=2)}
    many, few = milviz.compare(models, musk1.subset(range(90)), milviz.Protocol(10, 3)).values()
    gaps = [
        np.mean(a.predicted == musk1.labels[a.test]) - np.mean(b.predicted == musk1.labels[b.test])
        for a, b in zip(many.folds, few.folds, strict=True)
    ]
    t = np.mean(gaps) / np.sqrt((1 / 30 + 1 / 9) * np.var(gaps, ddof=1))
    # The test over the bags: each one's mean gap in the three repeats, its variance widened 2.2 times.
    by_bag = few.errors() - many.errors()
    bag_t = by_bag.mean() / np.sqrt(2.2 * by_bag.var(ddof=1) / 90)
    assert many.p_value(few) == pytest.approx(max(2 * stats.t.sf(t, 29), 2 * stats.t.sf(bag_t, 89)))
    assert many.p_value(many) == 1
    assert milviz.leaderboard({"few": few, "many": many})["method"].tolist() == ["many", "few"]


class Recording(milviz.TunedBARTMIP):
    fits = ()

    def fit(self, X, y=None):
        Recording.fits += (super().fit(X, y),)
        return self


def test_a_test_bag_changes_nothing_that_was_fitted(musk1):
    train, test = musk1.subset(range(0, 92, 2)), musk1.subset(range(1, 92, 2))
    instances, labels = test.instances.copy(), test.labels.copy()
    instances[test.rows(0)] *= 50
    labels[0] = 0
    Recording.fits = ()
    before = milviz.evaluate(Recording(grid=SMALL_GRID), train, test)
    after = milviz.evaluate(
        Recording(grid=SMALL_GRID), train, test.replace(instances=instances, labels=labels)
    )
    one, other = Recording.fits
    assert (one.cv_results_["mean_test_score"] == other.cv_results_["mean_test_score"]).all()
    assert one.best_estimator_.scaling_ == other.best_estimator_.scaling_
    assert (one.best_estimator_.estimator_.dual_coef_ == other.best_estimator_.estimator_.dual_coef_).all()
    assert (before.predicted[1:] == after.predicted[1:]).all()


def test_every_outer_and_inner_fold_fits_its_own_scaling(musk1, monkeypatch):
    sizes, describe = [], scaling._describe
    monkeypatch.setattr(
        scaling, "_describe", lambda values, name: sizes.append(len(values)) or describe(values, name)
    )
    milviz.evaluate(milviz.TunedBARTMIP(grid=SMALL_GRID, cv=4), musk1, milviz.Protocol(3))
    assert len(sizes) == 3 * (1 + 4) and max(sizes) < len(musk1.instances)


def test_the_inner_search_agrees_with_grid_search(musk1):
    bags, protocol = musk1.subset(range(90)), milviz.Protocol(5)
    ours = milviz.TunedBARTMIP(grid=SMALL_GRID).fit(bags)
    theirs = GridSearchCV(milviz.BARTMIP(), SMALL_GRID, cv=protocol.splits(bags)).fit(list(bags), bags.labels)
    assert ours.cv_results_["mean_test_score"] == pytest.approx(theirs.cv_results_["mean_test_score"])
    assert ours.best_params_ == theirs.best_params_
    nested = milviz.evaluate(clone(ours), bags, protocol)
    plain = cross_val_predict(clone(ours), list(bags), bags.labels, cv=protocol.splits(bags))
    assert (nested.predicted == plain[nested.tested]).all()


def test_the_blend_averages_the_best_cells(musk1):
    model = milviz.TunedBARTMIP(grid=SMALL_GRID, blend=0.5).fit(musk1)
    best = np.argsort(-model.cv_results_["mean_test_score"].round(9), kind="stable")[:3]
    alone = [
        milviz.BARTMIP(**model.cv_results_["params"][cell]).fit(musk1).decision_function(musk1)
        for cell in best
    ]
    assert model.decision_function(musk1) == pytest.approx(np.mean(alone, axis=0))
    assert (model.predict(musk1) == (np.mean(alone, axis=0) > 0)).all()


def test_on_shuffled_labels_the_nested_score_is_at_chance_and_the_best_cell_is_not(musk1):
    nested, best = [], []
    for seed in range(20):
        bags = musk1.replace(labels=np.random.default_rng(seed).permutation(musk1.labels))
        models = milviz.grid_cells(milviz.BARTMIP(), SMALL_GRID) | {
            -1: milviz.TunedBARTMIP(grid=SMALL_GRID, cv=3)
        }
        results = milviz.compare(models, bags, milviz.Protocol(5))
        nested.append(results.pop(-1).score)
        best.append(max(result.score for result in results.values()))
    assert np.mean(nested) == pytest.approx(0.5, abs=0.04)
    assert np.mean(best) > 0.54


def test_a_stopped_run_goes_on_where_it_was(musk1):
    models = {"a": milviz.BARTMIP(), "b": milviz.BARTMIP(n_clusters=3)}
    running = evaluations(models, musk1)
    done = dict(next(running) for _ in range(7))
    rest = list(evaluations(models, musk1, done=done))
    assert len(rest) == 13
    assert (dict(rest)["b"].predicted == milviz.evaluate(models["b"], musk1).predicted).all()


def test_a_separate_test_set_is_checked(musk1):
    musk2 = milviz.load_sample("musk2")
    assert "share objects" in " ".join(milviz.check_test_set(musk1, musk2))
    assert "All the test bags have the label 1" in " ".join(
        milviz.check_test_set(musk1, musk2.subset(range(10)))
    )
    copies = musk1.subset([3, 60]).replace(ids=np.array(["x", "y"]))
    assert "2 of the 2 test bags" in milviz.check_test_set(musk1, copies)[0]
    for seed in range(5):  # the same counter ids, but other bags
        assert not milviz.check_test_set(
            milviz.make_toy("noise", seed=seed), milviz.make_toy("noise", seed=seed + 9)
        )


def test_another_scale_is_refused_both_ways(musk1):
    standard = milviz.fit_scaling(musk1, "z-score").transform(musk1)
    for training, test in ((standard, milviz.load_sample("musk2")), (musk1, standard)):
        with pytest.raises(milviz.InputError, match="another scale"):
            milviz.evaluate(milviz.BARTMIP(), training, test)
    for index in range(0, 92, 7):
        assert len(milviz.match_features(musk1.subset([index]), musk1)) == 1


def test_test_classes_in_another_spelling_follow_the_positive_class(musk1):
    test = milviz.load_sample("musk2").subset(range(0, 102, 5))
    spelt = test.replace(labels=np.where(test.labels, "musk", "other"), positive="musk")
    assert (
        milviz.evaluate(milviz.BARTMIP(), musk1, spelt).scores()
        == milviz.evaluate(milviz.BARTMIP(), musk1, test).scores()
    )
    with pytest.raises(milviz.InputError, match="not the training classes"):
        milviz.evaluate(milviz.BARTMIP(), musk1, spelt.replace(positive=None))


def test_a_subsample_keeps_the_class_balance():
    part = milviz.subsample_bags(milviz.load_sample("corel-dogs"), 200)
    assert len(set(part.ids)) == 200 and part.labels.sum() == 10


def test_nested_regression_on_real_data(corpus):
    model = milviz.TunedBARTMIP(milviz.BARTMIPRegressor())
    assert (
        milviz.evaluate(model, milviz.read_bags(corpus / "lj_160_166_1.csv")).scores()["squared error"]
        <= 0.006
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda arrays: milviz.evaluate(milviz.BARTMIP(), arrays),
        lambda arrays: milviz.evaluate(milviz.BARTMIP(), arrays, [0, 1] * 4),
        lambda arrays: milviz.compare({"a": milviz.BARTMIP()}, arrays, planted(4)),
        lambda arrays: milviz.evaluate_split(milviz.BARTMIP(), arrays, ([0, 1], [2])),
        lambda arrays: milviz.predict_bags(milviz.BARTMIP(), arrays, planted(4)),
        lambda arrays: milviz.subsample_bags(arrays, 4),
        milviz.Protocol().splits,
        milviz.usual_repeats,
        milviz.positive_class,
    ],
)
def test_a_list_is_refused_with_the_remedy_where_labels_are_needed(call):
    with pytest.raises(milviz.InputError, match=r"got list.*Bags.from_arrays\(arrays, labels\)"):
        call(list(planted(8)))


@pytest.mark.parametrize(
    ("estimators", "message"),
    [
        ({"a": milviz.BARTMIP}, "estimator object"),
        ({"a": milviz.BAMIC()}, "use a classifier"),
        ({"a": milviz.BARTMIPRegressor()}, "use a classifier"),
        ([milviz.BARTMIP()], "with their names"),
        ({}, "with their names"),
    ],
)
def test_what_cannot_be_scored_is_refused(estimators, message):
    with pytest.raises(milviz.InputError, match=message):
        milviz.compare(estimators, planted(8))


def test_new_bags_may_be_a_list_with_the_training_columns():
    names = ("4", "3", "2", "1")  # names that a list's columns would otherwise be matched to
    training, new = (planted(12, seed=seed).replace(feature_names=names) for seed in (0, 1))
    expected = milviz.predict_bags(milviz.BARTMIP(), training, new)
    assert milviz.predict_bags(milviz.BARTMIP(), training, list(new)).equals(expected)
    with pytest.raises(milviz.InputError, match="3 features, not 4"):
        milviz.predict_bags(milviz.BARTMIP(), training, [bag[:, :3] for bag in new])
