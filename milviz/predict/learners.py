"""The base learners. One entry here puts a learner in the controls, the tuning grid and the scripts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from milviz.errors import InputError, require_option
from milviz.predict.parameters import Parameter


@dataclass(frozen=True)
class Learner:
    title: str
    parameters: dict[str, Parameter]
    classifier: Callable[..., Any]
    regressor: Callable[..., Any] | None
    regressor_title: str = ""
    effort: float = 1.0  # the work of a fold, as a multiple of the default learner's

    def name(self, regression: bool) -> str:
        return self.regressor_title if regression and self.regressor_title else self.title


def _strength(default: float, preset: tuple[float, ...]) -> Parameter:
    values = (0.01, 0.1, 1, 10, 100, 1000)
    return Parameter("C", values, default, "Higher fits the training bags more closely.", preset)


def _standardised(learner: Any) -> Any:
    return make_pipeline(StandardScaler(), learner)


_GAMMA = Parameter(
    "Gamma",
    ("scale", 0.001, 0.01, 0.1, 1),
    "scale",
    "How local the RBF kernel is. 'scale' derives it from the training table.",
)
_TREES = Parameter("Trees", (25, 50, 100, 200, 400), 100, "More trees are steadier and slower.")

LEARNERS = {
    "rbf-svm": Learner(
        "RBF SVM",
        {"C": _strength(10, (1, 10, 100, 1000)), "gamma": _GAMMA},
        lambda **chosen: svm.SVC(class_weight="balanced", **chosen),
        lambda **chosen: svm.SVR(epsilon=0.02, **chosen),
    ),
    "linear-svm": Learner(
        "Linear SVM",
        {"C": _strength(0.1, (0.01, 0.1, 1))},
        lambda C: _standardised(svm.SVC(kernel="linear", C=C, class_weight="balanced")),
        lambda C: _standardised(svm.SVR(kernel="linear", C=C)),
        effort=2,
    ),
    "knn": Learner(
        "k-NN",
        {
            "n_neighbors": Parameter(
                "Neighbours", (1, 3, 5, 7, 11, 15, 29), 3, "How many training bags vote.", (1, 3, 5, 11)
            ),
            "weights": Parameter(
                "Votes", ("uniform", "distance"), "uniform", "Whether nearer bags count more."
            ),
        },
        neighbors.KNeighborsClassifier,
        neighbors.KNeighborsRegressor,
    ),
    "logistic": Learner(
        "Logistic regression",
        {"C": _strength(1, (0.1, 1, 10))},
        lambda C: _standardised(linear_model.LogisticRegression(C=C, class_weight="balanced", max_iter=1000)),
        lambda C: _standardised(linear_model.Ridge(alpha=1 / C)),
        "Ridge regression",
        effort=2,
    ),
    "forest": Learner(
        "Random forest",
        {
            "n_estimators": _TREES,
            "min_samples_leaf": Parameter("Bags per leaf", (1, 2, 5, 10), 1, "Higher is smoother.", (1, 5)),
        },
        lambda **chosen: ensemble.RandomForestClassifier(class_weight="balanced", **chosen),
        lambda **chosen: ensemble.RandomForestRegressor(max_features=0.3, **chosen),
        effort=20,
    ),
    "boosting": Learner(
        "Gradient boosting",
        {
            "n_estimators": _TREES,
            "learning_rate": Parameter("Rate", (0.03, 0.1, 0.3), 0.1, "How much each tree adds.", (0.1, 0.3)),
            "max_depth": Parameter("Depth", (1, 2, 3, 5), 3, "Deeper trees combine more medoids."),
        },
        lambda **chosen: ensemble.GradientBoostingClassifier(max_features="sqrt", **chosen),
        lambda **chosen: ensemble.GradientBoostingRegressor(max_features="sqrt", **chosen),
        effort=20,
    ),
    "bayes": Learner(
        "Naive Bayes",
        {"var_smoothing": Parameter("Smoothing", (1e-9, 1e-3, 0.1, 1), 1e-9, "Widens every class's spread.")},
        naive_bayes.GaussianNB,
        None,
    ),
    "mlp": Learner(
        "MLP",
        {
            "hidden_layer_sizes": Parameter(
                "Hidden units", (8, 32, 128), 32, "The width of the one hidden layer."
            ),
            "alpha": Parameter("Weight decay", (0.001, 0.1, 1, 10), 0.1, "Higher is smoother.", (0.1, 1, 10)),
        },
        lambda **chosen: _standardised(neural_network.MLPClassifier(solver="lbfgs", **chosen)),
        lambda **chosen: _standardised(neural_network.MLPRegressor(solver="lbfgs", **chosen)),
        effort=10,
    ),
}


def learners_for(regression: bool) -> dict[str, Learner]:
    return {name: learner for name, learner in LEARNERS.items() if learner.regressor or not regression}


def make_learner(name: str = "rbf-svm", *, regression: bool = False, **chosen: Any) -> Any:
    """The scikit-learn estimator that the pages use under this name.

    Args:
        name: "rbf-svm", "linear-svm", "knn", "logistic", "forest", "boosting", "bayes" or "mlp".
        regression: whether it is to predict quantities rather than classes.
        chosen: values for its parameters, such as `C`. The others keep the pages' defaults.

    Example:
        >>> import milviz
        >>> milviz.make_learner("knn", n_neighbors=7)
        KNeighborsClassifier(n_neighbors=7)
    """
    require_option("learner", name, learners_for(regression))
    learner = LEARNERS[name]
    build = learner.regressor if regression and learner.regressor else learner.classifier
    defaults = {key: parameter.default for key, parameter in learner.parameters.items()}
    try:
        return build(**(defaults | chosen))
    except TypeError as error:
        raise InputError(f"{name} takes {', '.join(defaults)}; got {', '.join(chosen)}.") from error
