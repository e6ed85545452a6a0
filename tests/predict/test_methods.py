"""The table of methods, and the default learner."""

import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

import milviz
from milviz.predict import methods
from milviz.predict.methods import METHODS, Method
from milviz.predict.parameters import Parameter, Span
from tests.helpers.bags import planted

PARAMETERS = [
    pytest.param(method, name, parameter, id=f"{key}.{name}")
    for key, method in METHODS.items()
    for name, parameter in method.parameters.items()
]


def is_offered(value, values):
    return values.low <= value <= values.high if isinstance(values, Span) else value in values


@pytest.mark.parametrize(("method", "name", "parameter"), PARAMETERS)
def test_a_default_is_the_estimators_own_and_the_controls_offer_it_and_the_preset(method, name, parameter):
    fitted = method.make().fit(planted(6))
    in_use = fitted.get_params()
    if hasattr(fitted, "estimator_"):
        in_use |= {f"estimator__{key}": value for key, value in fitted.estimator_.get_params().items()}
    assert in_use[name] == parameter.default
    assert all(is_offered(value, parameter.values) for value in (parameter.default, *parameter.preset))


@pytest.mark.parametrize(("method", "name", "parameter"), PARAMETERS)
def test_both_ends_of_a_control_can_be_fitted(method, name, parameter):
    values, bags = parameter.values, planted(6)
    for value in (values.low, values.high) if isinstance(values, Span) else (values[0], values[-1]):
        assert set(method.make().set_params(**{name: value}).fit(bags).predict(bags)) <= {0, 1}


def test_a_grid_holds_the_presets_alone():
    assert METHODS["bpmip"].grid() == {
        "learning_rate": (0.01, 0.02, 0.03),
        "weight_decay": (0.0002, 0.002, 0.006),
    }


def test_the_preset_grid_has_48_cells_and_follows_the_table(monkeypatch):
    grid = milviz.preset_grid()
    assert list(grid["distance"]) == ["average", "maximal", "minimal", "all"]
    assert list(grid["n_clusters"]) == [0.2, 0.5, 1.0]
    assert [(type(each), each.C) for each in grid["estimator"]] == [(SVC, C) for C in (1, 10, 100, 1000)]
    assert {type(each) for each in milviz.preset_grid(regression=True)["estimator"]} == {SVR}
    scaling = Parameter("Scaling", ("auto", "none"), "auto", "", preset=("auto", "none"))
    monkeypatch.setitem(METHODS["bartmip"].parameters, "scaling", scaling)
    assert len(milviz.grid_cells(milviz.BARTMIP(), milviz.preset_grid())) == 2 * 48


@pytest.mark.parametrize(
    "estimator",
    [
        'lambda: BagStatistics(make_learner("knn"))',
        "lambda: make_pipeline(BagStatistics(), KNeighborsClassifier(3))",  # it has no scaling and no seed
    ],
)
def test_a_method_is_one_record(estimator):
    names = vars(methods) | {"make_pipeline": make_pipeline, "KNeighborsClassifier": KNeighborsClassifier}
    method = eval(f'Method("Mean k-NN", "A vote.", {estimator})', names)
    assert method.grid() == {} and not method.is_network and method.tasks == ("binary", "multiclass")
    assert milviz.evaluate(method.make("z-score", seed=3), planted(40), 2).score > 0.9


def test_make_passes_on_the_scaling_and_the_seed():
    model = Method("Title", "Summary.", milviz.MILES).make("none", seed=3)
    assert (model.scaling, model.random_state) == ("none", 3)


@pytest.mark.parametrize(
    ("kind", "regression"),
    [(milviz.BARTMIP, False), (milviz.BagStatistics, False), (milviz.BARTMIPRegressor, True)],
)
def test_the_default_learners_parameters_can_be_set(kind, regression):
    model = kind().set_params(estimator__C=1)
    assert model.estimator.get_params() == milviz.make_learner(regression=regression, C=1).get_params()
    assert kind().set_params(scaling="none").estimator is None
    assert kind(SVC(degree=7)).set_params(estimator__C=2).estimator.degree == 7
    assert kind(SVC(degree=7)).set_params(estimator=None, estimator__C=2).estimator.degree == 3


def test_a_grid_on_the_default_learner_equals_one_of_whole_learners(musk1):
    grids = {"estimator__C": [0.01, 10]}, {"estimator": [milviz.make_learner(C=C) for C in (0.01, 10)]}
    for search in (GridSearchCV, milviz.TunedBARTMIP):
        by_name, whole = (
            search(milviz.BARTMIP(), grid, cv=milviz.Protocol(3)).fit(musk1, musk1.labels) for grid in grids
        )
        assert by_name.best_params_ == {"estimator__C": 10}
        assert (by_name.cv_results_["mean_test_score"] == whole.cv_results_["mean_test_score"]).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (milviz.BagStatistics(SVR()), "estimator cannot be SVR"),
        (milviz.BagStatisticsRegressor(milviz.make_learner("logistic")), "cannot be LogisticRegression"),
        (milviz.BagStatistics(SVC), "estimator object"),
        (milviz.BagStatistics(SVC(C=-1)), "'C' parameter"),
    ],
)
def test_a_learner_that_cannot_serve_is_refused(model, message):
    with pytest.raises(milviz.InputError, match=message):
        model.fit(planted(6))


def test_make_learner_names_the_parameters_that_it_takes():
    with pytest.raises(milviz.InputError, match="logistic takes C; got gamma"):
        milviz.make_learner("logistic", gamma=1)


@pytest.mark.parametrize("names", [("normal", "malignant"), ("infected", "uninfected")])
def test_a_positive_class_that_nothing_names_is_found_or_cautioned(names):
    plain = milviz.make_digit_bags(120, 10)
    bags = plain.replace(labels=[names[label] for label in plain.labels], positive=None)
    assert milviz.InstanceModel().fit(bags).positive_ == names[1]
    found, stated = (milviz.evaluate(milviz.InstanceModel(), each, 3) for each in (bags, plain))
    assert found.score == stated.score > 0.75 and not found.cautions
    for model in (milviz.MILES(), milviz.BPMIP(epochs=1)):
        assert [caution.kind for caution in milviz.evaluate(model, bags, 2).cautions] == ["guessed positive"]
        assert not milviz.evaluate(model, bags.replace(positive=names[1]), 2).cautions
