"""A result keeps its cautions, is never scored on training bags, and agrees with its own scores."""

import pickle
import tomllib
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

import milviz
from milviz.base import class_scores
from milviz.evaluation.ranking import always_wrong
from milviz.evaluation.validation import evaluations
from milviz.predict.learners import LEARNERS
from milviz.predict.methods import METHODS
from milviz.prepare import concerns
from milviz.runtime.cache import bytes_held
from tests.helpers.bags import leaky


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
    result = milviz.evaluate_split(model, musk1, (train, test))
    assert result.score == pytest.approx(model.score(musk1.subset(test), musk1.labels[test]))
    with pytest.raises(milviz.InputError, match="are training bags"):
        milviz.evaluate_split(model, musk1, (train, train[:5]))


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
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert milviz.__version__ == project["version"]


def noise_bags(seed, count=40):
    return milviz.Bags.from_arrays(
        np.random.default_rng(seed).normal(size=(count, 3, 4)), np.arange(count) % 2
    )


@pytest.mark.parametrize("copy", [lambda x: x.round(4), lambda x: x.astype("f4").astype("f8")[::-1]])
def test_a_rounded_copy_is_the_same_bag(copy):
    bags = noise_bags(0)
    copies = milviz.Bags.from_arrays(map(copy, bags), bags.labels)
    both = milviz.Bags.from_arrays([*bags, *copies], np.tile(bags.labels, 2))
    assert all(set(test % 40).isdisjoint(train % 40) for train, test in milviz.Protocol().splits(both))
    assert len(milviz.drop_duplicates(both)) == 40
    with pytest.raises(milviz.InputError, match="Every test bag"):
        milviz.evaluate(milviz.BARTMIP(), bags, copies)


def test_different_bags_are_never_twins():
    dense = milviz.Bags.from_arrays(np.linspace(0, 1, 5000).reshape(-1, 1, 1))
    repaired = milviz.Bags.from_arrays([[[0, 0], [1, 1], [2, 2]], [[0, 1], [1, 2], [2, 0]]])
    stray = noise_bags(0).replace(instances=np.r_[[[-1e9] * 4], noise_bags(0).instances[1:]])
    for bags in (dense, repaired, stray):
        assert len(milviz.drop_duplicates(bags)) == len(bags)


def test_one_test_group_and_skewed_labels_are_cautions():
    test = noise_bags(1).replace(groups=np.full(40, "p7"))
    assert "one test group" in [
        c.kind for c in milviz.evaluate(milviz.BARTMIP(), noise_bags(0), test).cautions
    ]
    for labels, kinds in ((np.exp(np.arange(40) / 4), ["skewed labels"]), (np.arange(40) / 4, [])):
        result = milviz.evaluate(
            milviz.BARTMIPRegressor(), noise_bags(0).replace(labels=labels, quantities=True)
        )
        assert [caution.kind for caution in result.cautions] == kinds


def test_pairwise_svm_scores_are_not_taken_for_classes():
    model = milviz.BARTMIP(SVC(decision_function_shape="ovo"))
    result = milviz.evaluate(model, milviz.make_toy("five-classes"))
    assert (result.classes[result.class_scores.argmax(axis=1)] == result.predicted).all()


def test_a_verdict_admits_a_tie_and_a_score_at_chance():
    judged = milviz.verdict(milviz.compare({"a": milviz.BARTMIP(), "b": milviz.BARTMIP()}, noise_bags(0)))
    assert "a shares the lead" in str(judged) and "not clearly above the baseline" in str(judged)
    assert judged.of("b") == "highest score"


@pytest.mark.parametrize("seed", range(4))
def test_noise_in_bags_of_very_unequal_size_gets_no_k(seed):
    random = np.random.default_rng(seed)
    bags = milviz.Bags.from_arrays([random.normal(size=(random.choice([1, 30]), 3)) for _ in range(60)])
    assert milviz.suggest_k(milviz.quality_curves(bags, milviz.dense_ks(60), n_init=20)) is None


def test_rpcl_finds_no_count_when_two_units_share_a_cloud():
    centres = 20 * np.array([[1, 0], [-0.5, 0.87], [-0.5, -0.87]]).repeat(60, axis=0)
    models = [milviz.RPCL().fit(centres + np.random.default_rng(n).normal(size=(180, 2))) for n in range(12)]
    assert {model.n_clusters_ for model in models if model.found_} == {3}
    assert any(model.n_clusters_ > 3 for model in models)
