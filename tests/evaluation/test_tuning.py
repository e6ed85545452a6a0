"""The search for any method."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import milviz
from milviz.evaluation import tuning
from milviz.evaluation.tuning import estimate_seconds, preset_for
from milviz.predict.methods import METHODS, Method
from tests.helpers.bags import planted

TUNABLE = [name for name, method in METHODS.items() if method.grid()]


@pytest.mark.parametrize("name", TUNABLE)
def test_an_estimator_gets_the_preset_of_its_record(name):
    method = METHODS[name]
    assert preset_for(method.make("z-score", seed=3)) == method.grid()
    if method.regressor:
        assert preset_for(method.make(regression=True)) == method.grid()


def test_of_two_records_of_one_class_the_nearer_is_taken(monkeypatch):
    monkeypatch.delitem(METHODS["bpmip-linear"].parameters, "learning_rate")
    assert "learning_rate" not in preset_for(milviz.BPMIP(hidden=0, epochs=7))
    assert "learning_rate" in preset_for(milviz.BPMIP(hidden=7))


def test_the_search_scores_the_preset_as_scikit_learn_does(musk1):
    folds, grid = milviz.Protocol(4), METHODS["citation-knn"].grid()  # four folds of 23 bags
    ours = milviz.Tuned(milviz.CitationKNN(), cv=folds, blend=0).fit(musk1)
    theirs = GridSearchCV(milviz.CitationKNN(), grid, cv=folds).fit(musk1, musk1.labels)
    assert ours.cv_results_["params"] == list(ParameterGrid(grid))
    assert ours.cv_results_["mean_test_score"] == pytest.approx(theirs.cv_results_["mean_test_score"])
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


@pytest.mark.parametrize("kind", [milviz.BARTMIP, milviz.BARTMIPRegressor])
def test_tuned_bartmip_is_a_case_of_it(kind):
    bags, new = planted(16), planted(8, seed=1)
    general, special = (search(kind(), cv=2).fit(bags) for search in (milviz.Tuned, milviz.TunedBARTMIP))
    assert (general.cv_results_["mean_test_score"] == special.cv_results_["mean_test_score"]).all()
    assert (general.predict(new) == special.predict(new)).all()


@pytest.mark.parametrize("learner", [milviz.make_learner("knn"), SVC(C=3)])
def test_a_learner_of_ones_own_stays_as_it_is(learner):
    model = milviz.Tuned(milviz.BARTMIP(learner), cv=2).fit(planted(12))
    assert set(model.best_params_) == {"distance", "n_clusters"}
    assert {repr(member.estimator) for member in model.estimators_} == {repr(learner)}


def test_the_default_learner_is_tuned_also_when_it_is_spelt_out():
    assert "estimator__C" in preset_for(milviz.BARTMIP(milviz.make_learner()))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (None, "estimator must be the method to tune"),
        (make_pipeline(milviz.BagStatistics(), SVC()), "no preset for Pipeline: give a grid"),
        (milviz.BagStatistics(SVC()), "no preset to tune around a learner of your own"),
        (milviz.MILES(), "Plain has no preset to tune: give a grid"),
    ],
)
def test_without_a_preset_it_asks_for_a_grid(estimator, message, monkeypatch):
    monkeypatch.setitem(METHODS, "miles", Method("Plain", "Has no parameters.", milviz.MILES))
    with pytest.raises(milviz.InputError, match=message):
        milviz.Tuned(estimator).fit(planted(12))


def test_any_estimator_is_tuned_on_a_grid():
    pipeline = make_pipeline(milviz.BagStatistics(), SVC())
    model = milviz.Tuned(pipeline, {"svc__gamma": [1e6, 1]}, cv=2).fit(planted(24))
    assert model.best_params_ == {"svc__gamma": 1} and model.best_score_ == pytest.approx(22 / 24)


def test_probabilities_are_the_mean_of_the_members_where_they_have_them():
    bags = planted(24)
    model = milviz.Tuned(milviz.CitationKNN(), {"references": [1, 9]}, blend=1, cv=2).fit(bags)
    members = [milviz.CitationKNN(references).fit(bags).predict_proba(bags) for references in (1, 9)]
    assert model.predict_proba(bags) == pytest.approx(np.mean(members, axis=0))
    learners = {"estimator": [milviz.make_learner("knn"), milviz.make_learner()]}
    assert not hasattr(milviz.Tuned(milviz.BagStatistics(), learners, blend=1).fit(bags), "predict_proba")


def test_a_search_is_scored_on_the_positive_class_of_its_estimator():
    search = milviz.Tuned(milviz.MILES(positive=0), {"C": [10]}, cv=2)
    assert milviz.evaluate(search, planted(16), 2).positive == 0


@pytest.mark.parametrize("name", METHODS)
def test_the_estimate_counts_every_cell_and_fold(name, monkeypatch):
    monkeypatch.setattr(tuning, "_cell_seconds", lambda cell, training: 1)
    monkeypatch.setattr(tuning, "_matrix_seconds", lambda distances, training: 0)
    cells = milviz.grid_cells(METHODS[name].make(), METHODS[name].grid())
    assert estimate_seconds(cells, planted(12), 3, nested=False) == 3 * len(cells)
    assert estimate_seconds(cells, planted(12), 3, nested=True) == 5 * 3 * len(cells)


def test_cells_of_several_methods_and_distances_get_one_estimate():
    def sizes(a, b):
        return abs(len(a) - len(b))

    cells = [milviz.BARTMIP(distance=sizes), milviz.CitationKNN(), milviz.BPMIP(epochs=2)]
    assert 0 < estimate_seconds(dict(enumerate(cells)), planted(12), 3, nested=True) < np.inf
