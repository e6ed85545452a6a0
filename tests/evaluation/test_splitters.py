"""scikit-learn's splitters serve as a protocol, and a `Protocol` as scikit-learn's `cv`."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    PredefinedSplit,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)

import milviz
from milviz import BagStatistics, InputError, Protocol
from tests.helpers.bags import planted

GROUPS = np.arange(24) // 4


def listed(splits):
    return [(train.tolist(), test.tolist()) for train, test in splits]


def held_out(result):
    return [fold.test.tolist() for fold in result.folds]


def kinds(result):
    return [caution.kind for caution in result.cautions if caution.kind != "check-up"]


@pytest.mark.filterwarnings("error")
def test_a_splitter_gives_the_predictions_that_scikit_learn_gives(musk1):
    splitter = StratifiedKFold(4, shuffle=True, random_state=1)
    result = milviz.evaluate(milviz.BARTMIP(), musk1, splitter)
    expected = cross_val_predict(milviz.BARTMIP(), list(musk1), musk1.labels, cv=splitter)
    assert len(result.folds) == 4 and (result.predicted == expected[result.tested]).all()


@pytest.mark.parametrize(
    "same", [3, Protocol(3).splits(planted(24)), iter(Protocol(3).splits(planted(24)))], ids=type
)
def test_a_number_or_the_splits_themselves_stand_for_a_protocol(same):
    one, other = (milviz.evaluate(BagStatistics(), planted(24), each) for each in (Protocol(3), same))
    assert held_out(one) == held_out(other) and str(one) == str(other)


def test_a_splitter_is_given_the_groups():
    result = milviz.evaluate(BagStatistics(), planted(24).replace(groups=GROUPS), LeaveOneGroupOut())
    assert held_out(result) == np.arange(24).reshape(6, 4).tolist() and kinds(result) == []
    with pytest.raises(InputError, match=r"GroupKFold.*groups"):
        milviz.evaluate(BagStatistics(), planted(24), GroupKFold(3))


@pytest.mark.filterwarnings("error")
def test_a_splitter_that_parts_groups_or_twins_brings_a_caution():
    grouped = milviz.evaluate(BagStatistics(), planted(24).replace(groups=GROUPS), KFold(4))
    assert [each.values for each in grouped.cautions if each.kind == "groups split"] == [
        {"count": 2, "total": 6}  # the cuts at 6 and 18 go through a group, and that at 12 does not
    ]
    assert kinds(milviz.evaluate(BagStatistics(), planted(24)[[*range(24), 0]], KFold(4))) == ["twins split"]
    assert kinds(milviz.evaluate(BagStatistics(), planted(24), ShuffleSplit(1, random_state=0))) == [
        "one split"
    ]


def test_a_splitter_that_shuffles_anew_is_asked_once():
    splitter, bags = (KFold(3, shuffle=True, random_state=np.random.RandomState(0)), planted(24))
    results = milviz.compare({"a": BagStatistics(), "b": milviz.BARTMIP()}, bags, splitter)
    twice = KFold(3, shuffle=True, random_state=np.random.RandomState(0))
    assert (
        held_out(results["a"]) == held_out(results["b"]) == [test for _, test in listed(twice.split(GROUPS))]
    )
    assert listed(splitter.split(GROUPS)) == listed(twice.split(GROUPS))


@pytest.mark.parametrize("splitter", [StratifiedKFold(3), PredefinedSplit(np.arange(24) % 3)], ids=type)
def test_unlabelled_bags_take_no_part(splitter):
    labels = planted(24).labels.astype(object)
    labels[[0, 5]] = None
    result = milviz.evaluate(BagStatistics(), planted(24).replace(labels=labels), splitter)
    assert sorted(result.tested) == [at for at in range(24) if at not in (0, 5)]
    assert {fold.n_train + len(fold.test) for fold in result.folds} == {22}


class Leaky:
    def split(self, X, y, groups):
        yield np.arange(len(X)), np.arange(4)


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        (Leaky(), "are training bags"),
        ([(range(24), [3])], "are training bags"),
        ([(range(12, 24), [-1])], "are training bags"),
        ([(range(12), [24])], "among the 24 bags"),
        ([(range(12), [])], "to test on"),
        ([([0, 2], [1])], "single class"),
        ([], "no splits"),
        (list(planted(4)), "Bags.from_arrays"),
        (KFold(30), "cannot split these bags"),
        (KFold, "cannot split these bags"),
        ("10-fold", "protocol must be"),
        (2.5, "protocol must be"),
        (1, "at least 2 folds"),
    ],
)
def test_a_protocol_that_cannot_serve_is_refused(protocol, message):
    with pytest.raises(InputError, match=message):
        milviz.evaluate(BagStatistics(), planted(24), protocol)


def test_the_inner_search_takes_a_splitter_with_groups(musk1):
    bags, groups, grid = musk1[:90], np.arange(90) % 6, {"n_clusters": [2, 20]}
    theirs = GridSearchCV(milviz.BARTMIP(), grid, cv=GroupKFold(3)).fit(bags, bags.labels, groups=groups)
    model = milviz.TunedBARTMIP(grid=grid, cv=GroupKFold(3))
    for given in ((list(bags), bags.labels, groups), (bags.replace(groups=groups),)):
        scores = model.fit(*given).cv_results_["mean_test_score"]
        assert scores == pytest.approx(theirs.cv_results_["mean_test_score"])
    with pytest.raises(InputError, match="are training bags"):
        model.set_params(cv=Leaky()).fit(bags)


@pytest.mark.parametrize("protocol", [Protocol(3, 2), Protocol("loo"), Protocol(30)], ids=repr)
@pytest.mark.parametrize("container", [list, lambda bags: bags.replace(labels=None, groups=None)])
def test_a_protocol_gives_scikit_learn_its_own_splits(protocol, container):
    bags = planted(24).replace(groups=GROUPS)
    given = container(bags), bags.labels, GROUPS
    assert listed(protocol.split(*given)) == listed(protocol.split(bags)) == listed(protocol.splits(bags))
    assert protocol.get_n_splits(*given) == 6


@pytest.mark.parametrize("routing", [False, True])
def test_the_groups_reach_a_protocol_through_scikit_learn(routing):
    bags = planted(24)
    groups = {"params": {"groups": GROUPS}} if routing else {"groups": GROUPS}
    with config_context(enable_metadata_routing=routing):
        run = cross_validate(
            BagStatistics(), list(bags), bags.labels, cv=Protocol(6), return_indices=True, **groups
        )
    assert sorted(test.tolist() for test in run["indices"]["test"]) == np.arange(24).reshape(6, 4).tolist()


@pytest.mark.parametrize("whole_numbers", [False, True])
def test_a_protocol_knows_quantities_in_a_plain_y(whole_numbers):
    bags = milviz.make_toy("affinity")
    y = (bags.labels * 1000).astype(int) if whole_numbers else bags.labels
    model = milviz.BagStatisticsRegressor()
    expected = cross_val_score(model, list(bags), y, cv=Protocol(5).splits(bags))
    assert cross_val_score(model, list(bags), y, cv=Protocol(5)).tolist() == expected.tolist()


def test_a_protocol_splits_bags_that_have_no_labels():
    search = GridSearchCV(milviz.BAMIC(), {"n_clusters": [1, 4]}, cv=Protocol(3)).fit(list(planted(24)))
    assert search.n_splits_ == 3 and search.best_params_ == {"n_clusters": 4}


@pytest.mark.parametrize("chosen", [{"folds": 2.5}, {"folds": "ten"}, {"repeats": 0}, {"seed": -1}], ids=str)
def test_a_bad_protocol_is_named(chosen):
    with pytest.raises(InputError, match=next(iter(chosen))):
        Protocol(**chosen)
