"""`Bags` behaves as a read-only sequence, and `import milviz` is light and complete."""

import copy
import pickle
import pkgutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz import Bags, InputError


def four():
    arrays = [[[0]], [[1], [2]], [[3]], [[4], [5], [6]]]
    return Bags.from_arrays(arrays, list("abab"), groups=list("ppqq"), instance_labels=np.arange(7))


@pytest.mark.parametrize(
    ("index", "positions"),
    [
        (slice(3), [0, 1, 2]),
        (slice(None, None, -2), [3, 1]),
        (slice(2, 99), [2, 3]),
        ([3, 0, 3], [3, 0, 3]),
        ([-1], [3]),
        (range(2), [0, 1]),
        (np.array([False, True, False, True]), [1, 3]),
        (pd.Series([True, False, False, False]), [0]),
    ],
)
def test_a_slice_a_list_or_a_mask_gives_those_bags_with_all_that_is_known(index, positions):
    bags = four()
    part = bags[index]
    assert [bag.tolist() for bag in part] == [bags[at].tolist() for at in positions]
    assert part.ids.tolist() == [str(at) for at in positions]
    assert part.labels.tolist() == ["abab"[at] for at in positions]
    assert part.groups.tolist() == ["ppqq"[at] for at in positions]
    assert part.instance_labels.tolist() == part.instances[:, 0].tolist()


def test_a_number_gives_one_bag_as_a_list_would():
    assert four()[np.int64(1)].tolist() == [[1], [2]] and four()[-2].tolist() == [[3]]
    with pytest.raises(IndexError):
        four()[4]


@pytest.mark.parametrize("index", [slice(0), [], [4], [True, False], [0.5], "a", 1.0, (0, 1), [[0, 1]], None])
def test_an_index_that_chooses_no_bags_is_refused(index):
    with pytest.raises(InputError, match="bag"):
        four()[index]


@pytest.mark.parametrize("name", ["labels", "groups", "ids"])
def test_a_column_is_one_value_a_bag_and_other_shapes_are_refused(name):
    assert getattr(four().replace(**{name: [[1], [2], [3], [4]]}), name).tolist() == [1, 2, 3, 4]
    for values in (np.eye(4), 1, [1, 2, 3], [[1], [2, 3], [4], [5]]):
        with pytest.raises(InputError, match=name):
            four().replace(**{name: values})


@pytest.mark.parametrize(
    "labels", [[1, np.nan, 2, 1], ["a", None, "b", "a"], pd.Series(["a", None, "b", "a"], dtype="string")]
)
def test_a_missing_label_is_known_in_any_spelling(labels):
    bags = four().replace(labels=labels)
    assert bags.labelled.tolist() == [True, False, True, True] and len(bags.classes) == 2


@pytest.mark.parametrize("offsets", [[1, 2, 3, 4, 7], 7, []])
def test_offsets_start_at_the_first_row(offsets):
    with pytest.raises(InputError, match="offsets"):
        four().replace(offsets=offsets)


def read_only_view(values):
    view = values.view()
    view.flags.writeable = False
    return view


@pytest.mark.parametrize("given_as", [np.asarray, read_only_view])
@pytest.mark.parametrize("by_replace", [False, True])
def test_editing_the_given_arrays_changes_nothing(given_as, by_replace):
    arrays = {"instances": np.ones((7, 1)), "offsets": np.array([0, 1, 2, 3, 7]), "ids": np.arange(4)}
    arrays |= {name: np.arange(4) for name in ("labels", "groups")}
    arrays |= {"instance_labels": np.ones(7), "positions": np.ones((7, 2))}
    given = {name: given_as(values) for name, values in arrays.items()}
    bags = four().replace(**given) if by_replace else Bags(**given, feature_names=("x",))
    for values in arrays.values():
        values += 1
    for name, values in arrays.items():
        np.testing.assert_array_equal(getattr(bags, name), values - 1)


def test_editing_a_lone_bag_after_from_arrays_changes_nothing():
    bag = np.ones((2, 2))
    bags = Bags.from_arrays([bag])
    bag += 1
    assert bags[0].tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize("passed", [copy.copy, copy.deepcopy, lambda bags: pickle.loads(pickle.dumps(bags))])
def test_no_array_of_bags_can_be_edited(passed):
    bags = passed(four())
    for values in (bags.instances, bags[0], bags.labels, bags.sizes, bags.labelled, bags.classes):
        with pytest.raises(ValueError, match="read-only"):
            values[0] = values[-1]
    assert bags.fingerprint == four().fingerprint


@pytest.mark.parametrize(
    ("work", "copies"),
    [
        (lambda bags: bags.replace(labels=None), 0),
        (lambda bags: bags.replace(instances=bags.instances), 0),
        (lambda bags: bags[::-1], 1),
        (Bags.from_arrays, 1),
        (milviz.fit_scaling([np.eye(200)], "min-max").transform, 1),
        (milviz.fit_scaling([np.eye(200)], "none").transform, 0),
    ],
)
def test_the_instances_are_copied_no_more_than_the_work_needs(work, copies):
    bags = Bags.from_arrays(np.ones((10, 500, 200)))
    tracemalloc.start()
    try:
        work(bags)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak / bags.instances.nbytes == pytest.approx(copies, abs=0.2)


def test_a_bare_import_is_light_and_has_every_subpackage():
    script = """
import pkgutil, sys
import milviz
assert not {"streamlit", "umap", "sklearn"} & sys.modules.keys()
assert issubclass(milviz.readers.LeftOutWarning, Warning)
assert not {"streamlit", "umap", "sklearn"} & sys.modules.keys()
assert {module.name for module in pkgutil.iter_modules(milviz.__path__) if module.ispkg} <= set(dir(milviz))
assert milviz.predict.methods.METHODS["miles"].title == "MILES"
first = milviz.evaluate
assert milviz.evaluate is first is milviz.evaluation.validation.evaluate
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_no_public_name_is_also_a_modules_name():
    # Importing the module would put it in the name's place.
    modules = {module.name for module in pkgutil.iter_modules(milviz.__path__)}
    exported = {name for name in dir(milviz) if callable(getattr(milviz, name))}
    assert "evaluate" in exported and not modules & exported
    assert exported == set(milviz.__all__) - {"__version__"}


def frames(columns="abc"):
    random = np.random.default_rng(0)
    made = [
        pd.DataFrame(random.normal([3 * (at % 2), 0, 0], size=(4, 3)), columns=[*"abc"]) for at in range(16)
    ]
    return [frame[[*columns]] for frame in made]


def test_data_frames_are_stacked_by_their_columns_names():
    bags = milviz.Bags.from_arrays([*frames()[:8], *frames("cab")[8:]])
    assert bags.feature_names == ("a", "b", "c") and (bags.instances == np.vstack(frames())).all()
    with pytest.raises(milviz.InputError, match="Bags 0 and 1 have different columns: only one has c"):
        milviz.Bags.from_arrays([frames()[0], frames("ab")[1]])


@pytest.mark.parametrize("model", [milviz.BARTMIP(), milviz.TunedBARTMIP(grid={"n_clusters": [4, 8]}, cv=2)])
def test_a_model_matches_data_frames_by_name(model):
    labels = [0, 1] * 8
    fitted = model.fit(frames(), labels)
    assert fitted.decision_function(frames("cba")).tolist() == fitted.decision_function(frames()).tolist()
    assert (
        milviz.predict_bags(model, milviz.Bags.from_arrays(frames(), labels), frames("cba"))[
            "predicted"
        ].tolist()
        == labels
    )
