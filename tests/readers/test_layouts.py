import numpy as np
import pytest
from scipy import sparse

import milviz
from tests.helpers.files import (
    BAGS,
    CLEAN,
    LABELS,
    OWNERS,
    X,
    assert_holds_the_dataset,
    assert_is_the_dataset,
    cell,
    hdf5,
    mat,
    npy,
    npz,
    read,
    reading,
    text,
    zipped,
)
from tests.helpers.layouts import LAYOUTS


@pytest.mark.parametrize("content", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_bags(content):
    check = (
        assert_holds_the_dataset if isinstance(content, dict) and len(content) > 3 else assert_is_the_dataset
    )
    check(read(content))


@pytest.mark.parametrize(
    "content",
    [
        "0:a:1 2:5 900:1\n1:a:1\n2:b:-1 2:7\n",
        mat(f=sparse.csc_array(([5, 1, 7], ([0, 0, 2], [1, 899, 1]))), bag_ids=[1, 1, 2], labels=[1, 1, -1]),
    ],
    ids=["text", "mat"],
)
def test_sparse_files_keep_the_columns_in_use_under_their_index(content):
    bags = read(content)
    assert (bags.feature_names, bags.sparse) == (("2", "900"), True)
    assert bags.instances.tolist() == [[5, 1], [0, 0], [7, 0]]


def test_the_last_column_of_a_data_cell_can_be_taken_back():
    column = reading(LAYOUTS["data cell"]).columns[1]
    assert column.role == "instance label"
    assert read(LAYOUTS["data cell"], include=[column.name]).feature_names[-2:] == ("5", "6")


def test_bags_of_one_shape_can_be_transposed():
    content = mat(bags=cell([X[:3], X[3:6]]), labels=[0, 1])
    np.testing.assert_array_equal(read(content, transpose=True)[1], X[3:6].T)


def test_two_matrices_are_a_question():
    content = npz(raw=X * 2, scaled=X, bag=OWNERS, y=LABELS)
    assert reading(content).question.options == {"raw": "raw", "scaled": "scaled"}
    assert_is_the_dataset(read(content, features="scaled"))


def test_labels_per_bag_with_unsorted_ids_are_a_question():
    content = npz(X=X, bag=11 - OWNERS, y=LABELS)
    assert reading(content).question.keyword == "bag_order"
    assert_is_the_dataset(read(content, bag_order="appearance"))
    assert_is_the_dataset(read(content, bag_order="sorted"), LABELS[::-1])


def test_ids_that_recur_in_another_file_are_a_question():
    files = {"train.csv": CLEAN, "test.csv": CLEAN}
    assert reading(files).question.keyword == "recurring"
    assert len(read(files, recurring="split")) == 24


@pytest.mark.parametrize("as_zip", [False, True])
def test_slides_with_a_label_table(folder, as_zip):
    files = {
        f"h5/T.{n}.A.h5": hdf5(feats=bag.astype("f4"), coords=np.full((len(bag), 2), n))
        for n, bag in enumerate(BAGS[:4])
    }
    files["labels.csv"] = "case_id,slide_id,age,label\n" + text(
        [f"p{n // 2}", f"T.{n}.A.svs", 50 + n, ["normal", "tumor"][n % 2]] for n in (9, 2, 1, 0)
    )
    with pytest.warns(UserWarning, match=r"T\.9\.A\.svs.*'age'"):
        bags = milviz.read_bags(folder({"all.zip": zipped(files)} if as_zip else files))
    assert bags.ids.tolist() == ["T.0.A", "T.1.A", "T.2.A", "T.3.A"]
    assert (bags.labels.tolist(), bags.positive) == (["normal", "tumor", "normal", None], "tumor")
    assert bags.groups.tolist() == ["p0", "p0", "p1", "bag T.3.A"]
    assert bags.positions[:, 0].tolist() == OWNERS[:10].tolist()
    assert (bags.instances.dtype, bags.n_features) == (np.float32, 5)


def test_folders_may_be_the_classes():
    files = {f"{['neg', 'pos'][LABELS[n]]}/{n % 6}.npy": npy(bag) for n, bag in enumerate(BAGS)}
    assert reading(files).question.keyword == "label"
    assert_holds_the_dataset(read(files, label="folder"), ["pos"] * 6 + ["neg"] * 6)
