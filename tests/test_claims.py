"""A result keeps its cautions, is never scored on training bags, and agrees with its own scores."""

import pickle
import tomllib
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

import milviz
from milviz import concerns
from milviz.estimator import class_scores
from milviz.evaluate.ranking import always_wrong
from milviz.evaluate.validation import evaluations
from milviz.predict.learners import LEARNERS
from milviz.predict.methods import METHODS
from milviz.runtime.cache import bytes_held


def leaky():
    bags = milviz.make_toy("key-instance", 24)
    return bags.replace(instances=np.c_[bags.instances, bags.labels.repeat(8)], feature_names=tuple("xyz"))


def kinds(cautions):
    return [caution.kind for caution in cautions]


def test_a_serious_finding_goes_wherever_the_result_goes():
    results = milviz.compare({"a": milviz.BARTMIP(), "b": milviz.BagStatistics()}, leaky())
    (caution,) = results["a"].cautions
    assert caution.kind == "check-up" and "gives the label away" in caution
    assert caution in str(results["a"]) and milviz.verdict(results).cautions == (caution,)
    for table in (
        results["a"].predictions(),
        milviz.leaderboard(results),
        milviz.quality_curves(leaky(), [2]),
    ):
        assert (table["cautions"] == caution).all()
    assert milviz.BAMIC(2).fit(leaky()).cautions_ == [caution]
    assert caution in milviz.predict_bags(milviz.BARTMIP(), leaky(), leaky())["cautions"][0]
    assert pickle.loads(pickle.dumps(results["a"])).cautions[0].values == caution.values


def test_a_sound_result_has_no_cautions_and_holds_no_instances(musk1):
    result = milviz.evaluate(milviz.BARTMIP(), musk1)
    assert not result.cautions and "cautions" not in result.predictions()
    assert bytes_held(result) < musk1.instances.nbytes / 20


def test_an_inner_search_does_not_check_the_data(musk1, monkeypatch):
    checked = []
    monkeypatch.setattr(concerns, "check_up", lambda bags: checked.append(len(bags)) or [])
    milviz.evaluate(milviz.TunedBARTMIP(grid={"n_clusters": [3, 9]}), musk1, milviz.Protocol(3))
    assert checked == [92]


def test_a_subsample_and_a_summary_are_remembered(musk1):
    bags = milviz.summarise_bags(milviz.subsample_bags(musk1, 40), 2)
    found = milviz.evaluate(milviz.BARTMIP(), bags).cautions
    assert [(each.kind, each.values) for each in found] == [
        ("subsample", {"count": 40, "total": 92}),
        ("summary", {"n": 2}),
    ]
    assert not milviz.data_cautions(milviz.summarise_bags(milviz.subsample_bags(musk1, 92), 40))


def test_a_distance_of_no_use_is_a_caution_of_the_methods_that_use_it():
    models = {"minimal": milviz.BARTMIP(distance="minimal"), "citation": milviz.CitationKNN()}
    models |= {"average": milviz.BARTMIP(), "all": milviz.BARTMIP(distance="all")}
    results = milviz.compare(models, milviz.load_sample("shared-background"))
    assert [kinds(result.cautions) for result in results.values()] == [["zero distance"]] * 2 + [[]] * 2
    assert [each.values["name"] for each in milviz.verdict(results).cautions] == ["minimal", "citation"]


def test_groups_and_twins_on_both_sides_are_cautions(musk1):
    def found(bags, protocol):
        return kinds(milviz.evaluate(milviz.BARTMIP(), bags, protocol).cautions)

    grouped, twins = musk1.replace(groups=np.arange(92) // 4), musk1.subset([*range(92), 0, 1, 2, 60])
    assert found(grouped, milviz.Protocol(by_group=False)) == ["groups split"]
    assert found(twins, milviz.Protocol(twins_together=False)) == ["twins split"]
    assert "groups split" in found(grouped.subset(range(0, 92, 2)), grouped.subset(range(1, 92, 2)))
    assert found(grouped, milviz.Protocol()) == found(twins, milviz.Protocol()) == []
    assert found(musk1, milviz.Protocol(by_group=False, twins_together=False)) == []


def test_an_incomplete_run_is_marked_and_not_judged(musk1):
    running = evaluations({"b": milviz.BARTMIP()}, musk1)
    results = dict(next(running) for _ in range(3)) | {"a": milviz.evaluate(milviz.BARTMIP(None, 2), musk1)}
    assert [(each.kind, each.values) for each in results["b"].cautions] == [
        ("incomplete", dict(done=3, total=10))
    ]
    assert milviz.leaderboard(results)["verdict"].tolist() == ["highest score", "incomplete"]
    assert milviz.verdict(results).untested == ("b",)
    with pytest.raises(milviz.InputError, match="every fold"):
        always_wrong(results)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_training_bags_among_the_test_bags_are_not_scored(precision):
    bags = milviz.make_toy("noise", 60)
    test = bags.subset(range(30, 60))
    test = test.replace(instances=np.concatenate([bag[::-1] for bag in test]).astype(precision))
    result = milviz.evaluate(milviz.BARTMIP(), bags.subset(range(40)), test)
    assert result.ids[result.tested].tolist() == bags.ids[40:].tolist()
    assert (result.cautions[0].kind, result.cautions[0].values["count"]) == ("copies", 10)
    with pytest.raises(milviz.InputError, match="Every test bag is also a training bag"):
        milviz.evaluate(milviz.BARTMIP(), bags, test)


def test_an_unlabelled_bag_was_not_trained_on_and_can_be_tested():
    bags = milviz.make_toy("noise", 60)
    training = bags.replace(labels=np.where(np.arange(60) < 40, bags.labels, np.nan))
    assert milviz.evaluate(milviz.BARTMIP(), training, bags).tested.tolist() == list(range(40, 60))


def test_a_fitted_model_is_scored_on_its_held_out_bags_alone(musk1):
    train, test = milviz.Protocol(4).splits(musk1)[0]
    model = milviz.BARTMIP().fit(musk1.subset(train))
    result = milviz.evaluate_fitted(model, musk1, (train, test))
    assert result.score == pytest.approx(model.score(musk1.subset(test), musk1.labels[test]))
    with pytest.raises(milviz.InputError, match="are training bags"):
        milviz.evaluate_fitted(model, musk1, (train, train[:5]))


MODELS = {name: method.make() for name, method in METHODS.items()}
MODELS |= {name: milviz.BARTMIP(milviz.make_learner(name), 8) for name in LEARNERS}
MODELS |= {"own SVM": milviz.BARTMIP(SVC(C=100)), "tuned": milviz.TunedBARTMIP(grid={"n_clusters": [3, 9]})}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 6])
@pytest.mark.parametrize("name", MODELS)
def test_the_label_has_the_highest_score(name, classes):
    training = milviz.make_toy("noise", 60, 3).replace(labels=np.arange(60) % classes, positive=None)
    model, new = MODELS[name].fit(training), milviz.make_toy("noise", 200, 3, seed=1)
    scores = class_scores(model, new)
    assert (scores[np.arange(200), model.predict(new)] == scores.max(axis=1)).all()


@pytest.mark.filterwarnings("ignore:Left out")
def test_the_label_has_the_highest_score_among_20_classes(corpus):
    result = milviz.evaluate(milviz.BARTMIP(), milviz.read_bags(corpus / "corel2000.mat"), milviz.Protocol(2))
    assert (result.classes[result.class_scores.argmax(axis=1)] == result.predicted).all()


@pytest.mark.parametrize(
    ("counts", "given", "expected"),
    [
        ({"musk": 8, "other": 12}, None, "musk"),
        ({"musk": 12, "other": 8}, None, "other"),
        ({"musk": 12, "other": 8}, "musk", "musk"),
        ({"no": 8, "yes": 12}, None, "yes"),
        ({0: 8, 1: 12}, None, 1),
        ({"a": 10, "b": 10}, None, "b"),
    ],
)
def test_one_rule_gives_the_positive_class(counts, given, expected):
    bags = milviz.make_toy("noise", 20).replace(
        labels=np.repeat(*zip(*counts.items(), strict=True)), positive=given
    )
    assert milviz.evaluate(milviz.BARTMIP(), bags, milviz.Protocol(2)).positive == expected
    assert milviz.BPMIP(epochs=1).fit(bags).positive_ == milviz.MILES().fit(bags).positive_ == expected


class Recording(milviz.BPMIP):
    learned = ()

    def fit(self, X, y=None):
        Recording.learned += (super().fit(X, y).positive_,)
        return self


@pytest.mark.parametrize(("named", "expected"), [(None, "b"), ("a", "a")])
def test_every_fold_learns_the_class_that_is_scored(named, expected):
    bags = milviz.make_toy("noise", 8).replace(labels=np.array(list("abababab")), positive=None)
    Recording.learned = ()
    result = milviz.evaluate(Recording(epochs=1, positive=named), bags, milviz.Protocol("loo"))
    assert set(Recording.learned) == {result.positive} == {expected}


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
    assert milviz.__version__ == project["version"]
