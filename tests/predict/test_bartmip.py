import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.svm import SVC

import milviz
from milviz.predict.learners import LEARNERS, learners_for
from tests.helpers import slow


@pytest.mark.parametrize("medoids", [3, 0.5])
def test_agrees_with_a_plain_pipeline(musk1, medoids):
    train, test = musk1.subset(range(0, 92, 2)), musk1.subset(range(1, 92, 2))
    model = milviz.BARTMIP(SVC(), medoids, scaling="min-max").fit(list(train), train.labels)
    assert len(model.medoid_indices_) == (3 if medoids == 3 else 23)
    low, width = train.instances.min(axis=0), np.ptp(train.instances, axis=0)
    scaled = [[(bag - low) / width for bag in side] for side in (train, test)]
    tables = [
        slow.distances(side, [scaled[0][at] for at in model.medoid_indices_], "average") for side in scaled
    ]
    assert model.transform(list(test)) == pytest.approx(tables[1], rel=1e-4)
    assert (model.predict(test) == SVC().fit(tables[0], train.labels).predict(tables[1])).all()


def test_works_with_scikit_learn(musk1):
    bags, y = list(musk1), np.where(musk1.labels, "musk", "other")
    assert cross_val_score(milviz.BARTMIP(), bags, y, scoring="roc_auc").mean() > 0.8
    grid = {"n_clusters": [2, 0.6], "estimator__C": [1, 10]}
    assert GridSearchCV(milviz.BARTMIP(SVC()), grid).fit(bags, y).best_params_["n_clusters"] == 0.6
    assert GridSearchCV(milviz.BAMIC(), {"n_clusters": [1, 9]}).fit(bags).best_params_["n_clusters"] == 9
    assert cross_val_score(milviz.TunedBARTMIP(grid={"n_clusters": [2, 0.6]}), bags, y, cv=3).mean() > 0.6


@pytest.mark.parametrize("name", LEARNERS)
def test_the_shared_path_predicts_as_cross_val_predict(musk1, name):
    model, protocol = milviz.BARTMIP(milviz.make_learner(name), 0.4), milviz.Protocol(3)
    warm = milviz.BARTMIP(distance="minimal")
    ours = milviz.compare({"warm": warm, "ours": model}, musk1, protocol)["ours"]
    theirs = cross_val_predict(model, list(musk1), musk1.labels, cv=protocol.splits(musk1))
    assert (ours.predicted == theirs[ours.tested]).all()
    assert ours.score > 0.55


@pytest.mark.parametrize(
    ("sample", "floor", "repeats"),
    [("musk1", 0.89, 10), ("musk2", 0.88, 3), ("elephant", 0.81, 5), ("corel-dogs", 0.78, 1)],
)
def test_the_defaults_score_well(sample, floor, repeats):
    result = milviz.evaluate(milviz.BARTMIP(), milviz.load_sample(sample), milviz.Protocol(10, repeats))
    assert result.metric == ("balanced accuracy" if sample == "corel-dogs" else "accuracy")
    assert result.score >= floor


def test_shuffled_labels_score_at_chance(musk1):
    shuffles = (
        musk1.replace(labels=np.random.default_rng(seed).permutation(musk1.labels)) for seed in range(20)
    )
    scores = [milviz.evaluate(milviz.BARTMIP(), bags).scores()["balanced accuracy"] for bags in shuffles]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("name", learners_for(regression=True))
def test_regression_does_not_depend_on_the_labels_units(name):
    bags, model = (
        milviz.make_toy("affinity"),
        milviz.BARTMIPRegressor(milviz.make_learner(name, regression=True)),
    )
    one, other = (
        milviz.evaluate(model, bags.replace(labels=labels), milviz.Protocol(3)).score
        for labels in (bags.labels, bags.labels * 1e4 - 77)
    )
    assert one > 0.5 and one == pytest.approx(other, abs=1e-6)


def test_many_classes():
    result = milviz.evaluate(milviz.BARTMIP(), milviz.make_toy("five-classes"))
    assert result.score > 0.85 and result.confusion().shape == (5, 5) and result.scores()["AUC"] > 0.9


def test_new_bags_are_matched_by_feature_name():
    bags = milviz.make_toy("key-instance")
    swapped = bags.replace(instances=bags.instances[:, ::-1], feature_names=("Y", "X"), labels=None)
    model = milviz.BARTMIP().fit(bags)
    assert (model.transform(swapped) == model.transform(bags)).all()
    assert (milviz.predict_bags(clone(model), bags, swapped)["predicted"] == bags.labels).all()
    with pytest.raises(milviz.InputError, match="lack 1 of the 2"):
        model.predict(bags.replace(feature_names=("x", "z")))


def test_sparse_bags_are_matched_by_original_index():
    training = milviz.Bags.from_arrays([[[1, 2, 3]], [[0, 0, 0]]], feature_names=("2", "5", "9"), sparse=True)
    new = milviz.Bags.from_arrays([[[1, 7, 3]]], feature_names=("2", "7", "9"), sparse=True)
    assert milviz.match_features(new, training)[0].tolist() == [[1, 0, 3]]


@pytest.mark.parametrize("seed", range(5))
def test_the_explanation_finds_the_key_instance(seed):
    training, new = milviz.make_toy("key-instance", seed=seed), milviz.make_toy("key-instance", seed=99)
    found = milviz.explain(milviz.BARTMIP().fit(training), training, new, 2 * seed + 1)
    assert found.predicted == 1 and found.instance_effects.argmax() == 0
    assert found.instance_effects.sum() == pytest.approx(found.medoids["effect"].sum())


def test_the_library_loads_neither_streamlit_nor_umap():
    code = "import milviz, sys; [getattr(milviz, n) for n in dir(milviz)]; "
    code += "print({'streamlit', 'umap'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("name", "floor"), [("trec_1.mat", 0.92), ("rec_sport_hockey.txt", 0.80)])
def test_the_defaults_suit_text(corpus, name, floor):
    assert milviz.evaluate(milviz.BARTMIP(), milviz.read_bags(corpus / name)).score >= floor


def test_each_column_is_named_for_its_distance_and_medoid():
    bags = milviz.Bags.from_arrays([[[0]], [[1]], [[5]]], [0, 0, 1], ids=np.array(["a", "b", "c"]))
    names = milviz.BARTMIP(n_clusters=1, distance="all").fit(bags).get_feature_names_out()
    assert names.tolist() == ["average distance to b", "maximal distance to b", "minimal distance to b"]


def test_lists_of_arrays_are_explained_and_checked_as_bags_are():
    training, new = milviz.make_toy("key-instance"), milviz.make_toy("key-instance", seed=99)
    model = milviz.BARTMIP().fit(training)
    expected = milviz.explain(model, training, new, 1).instance_effects
    assert (milviz.explain(model, list(training), list(new), 1).instance_effects == expected).all()
    assert milviz.check_test_set(list(training), list(training)[:3])[0].values["count"] == 3


def test_an_explanation_needs_the_model_its_own_bags_and_one_of_the_new():
    bags = milviz.make_toy("key-instance")
    model = milviz.BARTMIP().fit(bags)
    with pytest.raises(milviz.InputError, match="got BAMIC"):
        milviz.explain(milviz.BAMIC().fit(bags), bags, bags, 0)
    with pytest.raises(milviz.InputError, match="training has 3"):
        milviz.explain(model, bags.subset(range(3)), bags, 0)
    with pytest.raises(milviz.InputError, match="index must"):
        milviz.explain(model, bags, bags, len(bags))
