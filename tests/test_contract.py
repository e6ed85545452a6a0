"""What every estimator promises. The list follows from `METHODS`, so a new method is held to it too."""

import copy
import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone, is_classifier, is_clusterer, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

import milviz
from milviz import Bags, InputError
from milviz.predict.methods import METHODS
from milviz.runtime.progress import watch
from tests.helpers.bags import planted

ANSWERS = ("predict", "predict_proba", "decision_function", "transform")
FEW_EPOCHS = 5
BAD_VALUES = ("nonsense", -1, float("nan"), [[]])


@dataclass
class Case:
    make: Callable
    grid: dict

    def new(self):
        model = self.make()
        return model.set_params(epochs=FEW_EPOCHS) if "epochs" in model.get_params() else model

    def data(self, seed=0):
        """X and y of the kind that the estimator takes."""
        bags, model = planted(24, seed=seed), self.make()
        X = [bag.copy() for bag in bags]
        if get_tags(model).input_tags.two_d_array:
            X = np.array([bag[-1] for bag in X])
        if is_regressor(model):
            return X, np.array([bag[-1, 1] for bag in bags])
        return X, np.array(["no", "yes"])[bags.labels]


def tuned(estimator=None):
    return milviz.TunedBARTMIP(estimator, {"n_clusters": [0.3, 1.0]}, cv=2)


CASES = {name: Case(method.make, method.grid()) for name, method in METHODS.items()}
CASES |= {
    f"{name}-regressor": Case(partial(method.make, regression=True), method.grid())
    for name, method in METHODS.items()
    if method.regressor
}
CASES |= {
    "bamic": Case(milviz.BAMIC, {"n_clusters": [2, 4]}),
    "rpcl": Case(milviz.RPCL, {"density": ["none", "auto"]}),
    "tuned": Case(tuned, {"blend": [0, 1], "estimator__estimator__C": [1]}),
    "tuned-network": Case(
        lambda: milviz.Tuned(milviz.AttentionMIL(epochs=FEW_EPOCHS), {"hidden": [4, 8]}, cv=2),
        {"blend": [0, 1]},
    ),
    "tuned-preset": Case(lambda: milviz.Tuned(milviz.BagStatisticsRegressor(), cv=2), {"blend": [0, 1]}),
    "tuned-regressor": Case(lambda: tuned(milviz.BARTMIPRegressor()), {"blend": [0, 1]}),
}


def cases(suits=lambda model: True):
    chosen = {name: case for name, case in CASES.items() if suits(case.make())}
    return pytest.mark.parametrize("case", chosen.values(), ids=chosen)


every = cases()
on_bags = cases(lambda model: not get_tags(model).input_tags.two_d_array)
supervised = cases(lambda model: not is_clusterer(model))
transformers = cases(lambda model: hasattr(model, "transform"))


def answers(model, X):
    return {name: getattr(model, name)(X) for name in ANSWERS if hasattr(model, name)}


def assert_unfitted(model, X):
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    for name in ANSWERS:
        if hasattr(model, name):
            with pytest.raises(NotFittedError):
                getattr(model, name)(X)
    assert [name for name in dir(model) if name[0] != "_" == name[-1] and hasattr(model, name)] == []


def test_no_public_estimator_is_missing():
    public = [getattr(milviz, name) for name in milviz.__all__]
    estimators = {each for each in public if isinstance(each, type) and issubclass(each, BaseEstimator)}
    assert milviz.MILES in estimators
    assert estimators <= {type(case.make()) for case in CASES.values()}


@every
def test_a_clone_is_unfitted_and_learns_the_same(case):
    (X, y), (new, _) = case.data(), case.data(seed=1)
    model = case.new()
    assert model.fit(X, y) is model
    twin = clone(model)
    assert repr(twin) == repr(model)
    assert_unfitted(twin, X)
    np.testing.assert_equal(answers(twin.fit(X, y), new), answers(model, new))


@every
def test_a_pickled_model_gives_the_same_answers(case):
    model, (new, _) = case.new().fit(*case.data()), case.data(seed=1)
    np.testing.assert_equal(answers(pickle.loads(pickle.dumps(model)), new), answers(model, new))


@every
def test_a_refit_forgets_the_first_fit(case):
    X, y = case.data()
    refitted = case.new().fit(*case.data(seed=1)).fit(X[:15], y[:15])
    np.testing.assert_equal(answers(refitted, X), answers(case.new().fit(X[:15], y[:15]), X))


@every
def test_it_ends_a_pipeline(case):
    def halved(X):
        return [part / 2 for part in X]

    (X, y), (new, _) = case.data(), case.data(seed=1)
    pipeline = Pipeline([("halve", FunctionTransformer(halved)), ("model", case.new())]).fit(X, y)
    np.testing.assert_equal(answers(pipeline, new), answers(case.new().fit(halved(X), y), halved(new)))


@every
def test_a_grid_search_tries_every_cell_and_refits_the_best(case):
    X, y = case.data()
    scoring = "adjusted_rand_score" if is_clusterer(case.new()) else None
    halves = [(np.arange(12), np.arange(12, 24))]
    search = GridSearchCV(case.new(), case.grid, scoring=scoring, cv=halves, error_score="raise").fit(X, y)
    scores = search.cv_results_["mean_test_score"]
    assert len(scores) == len(ParameterGrid(case.grid)) and np.isfinite(scores).all()
    best = case.new().set_params(**search.best_params_).fit(X, y)
    np.testing.assert_equal(search.predict(X), best.predict(X))


@every
@pytest.mark.parametrize("fitted_before", [False, True])
def test_a_failed_fit_leaves_it_unfitted(case, fitted_before):
    X, y = case.data()
    with_gap = copy.deepcopy(X)
    with_gap[3][0] = np.nan
    faults = [(with_gap, y), ([], []), ("text", y), (None, y)]
    if not is_clusterer(case.new()):
        faults += [(X, y[:-1]), (X, None)]
    if is_classifier(case.new()):
        faults += [(X, np.zeros(len(y))), (X, np.array([1, "a"] * 12, object))]
    if is_regressor(case.new()):
        faults += [(X, ["a", "b"] * 12), (X, np.append(y[1:], np.inf))]
    fitted = case.new().fit(X, y)
    for fault in faults:
        model = copy.deepcopy(fitted) if fitted_before else case.new()
        with pytest.raises(InputError):
            model.fit(*fault)
        assert_unfitted(model, X)
    np.testing.assert_equal(answers(model.fit(X, y), X), answers(fitted, X))


@every
def test_a_refit_that_is_stopped_leaves_it_unfitted(case):
    def stop(what, share):
        raise KeyboardInterrupt

    X, y = case.data()
    model = case.new().fit(X, y)
    with watch(stop), suppress(KeyboardInterrupt):
        model.fit(X, y)
        pytest.skip("it is too quick to report its progress")
    assert_unfitted(model, X)


@every
def test_a_bad_value_of_any_parameter_is_refused_by_name(case):
    X, y = case.data()
    fitted = case.new().fit(X, y)
    for name, good in fitted.get_params(deep=False).items():
        is_count = type(good) is int
        for value in (*BAD_VALUES, 2.5) if is_count else BAD_VALUES:
            model = copy.deepcopy(fitted).set_params(**{name: value})
            with pytest.raises(InputError, match=rf"\b{name}\b"):
                model.fit(X, y)
                pytest.fail(f"{name}={value!r} was taken")
            assert [name for name in vars(model) if name.endswith("_")] == []


@every
def test_the_input_and_the_parameters_are_left_untouched(case):
    model, (X, y) = case.new(), case.data()
    params, before = model.get_params(), pickle.dumps((X, y, model.get_params()))
    answers(model.fit(X, y), X)
    assert pickle.dumps((X, y, model.get_params())) == before
    assert all(value is params[name] for name, value in model.get_params().items())
    assert y.flags.writeable and all(part.flags.writeable for part in X)


@every
def test_editing_the_input_or_an_answer_afterwards_changes_nothing(case):
    (X, y), (new, _) = case.data(), case.data(seed=1)
    model = case.new().fit(X, y)
    given = answers(model, new)
    expected = copy.deepcopy(given)
    for array in (*X, y, *given.values()):
        array[:] = array[0]
    np.testing.assert_equal(answers(model, new), expected)


@on_bags
def test_a_list_of_arrays_equals_bags(case):
    (X, y), (new, _) = case.data(), case.data(seed=1)
    expected = answers(case.new().fit(X, y), new)
    model = case.new().fit(Bags.from_arrays(X, y, quantities=is_regressor(case.new())))
    np.testing.assert_equal(answers(model, new), expected)
    np.testing.assert_equal(answers(model, Bags.from_arrays(new)), expected)


@every
def test_other_features_than_those_fitted_are_refused(case):
    X, y = case.data()
    with pytest.raises(InputError, match="3 features"):
        case.new().fit(X, y).predict([part[..., :3] for part in X])


@supervised
def test_y_may_be_a_column_but_not_a_table(case):
    X, y = case.data()
    np.testing.assert_equal(answers(case.new().fit(X, y[:, None]), X), answers(case.new().fit(X, y), X))
    with pytest.raises(InputError, match=r"shape \(24, 2\): give one value for each bag"):
        case.new().fit(X, np.column_stack([y, y]))


@transformers
def test_a_transformer_names_its_columns(case):
    X, y = case.data()
    with pytest.raises(NotFittedError):
        case.new().get_feature_names_out()
    model = case.new()
    table, names = model.fit_transform(X, y), model.get_feature_names_out()
    np.testing.assert_array_equal(table, case.new().fit(X, y).transform(X))
    assert table.shape == (len(X), len(set(names)))
    framed = case.new().set_output(transform="pandas").fit(X, y)
    assert framed.transform(X).columns.tolist() == names.tolist()
    np.testing.assert_equal(framed.predict(X), model.predict(X))


def test_each_method_has_a_title_of_its_own():
    assert len({method.title for method in METHODS.values()}) == len(METHODS)


def test_true_is_no_count():
    with pytest.raises(milviz.InputError, match="epochs must be a whole number"):
        milviz.BPMIP(epochs=True).fit(milviz.make_toy("outlier"))
