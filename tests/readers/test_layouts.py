import h5py
import numpy as np
import pytest
from scipy import sparse

import milviz
from tests.helpers.files import (
    BAGS,
    CLEAN,
    HEADER,
    IDS,
    LABELS,
    OWNERS,
    ROWS,
    SIZES,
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

ATTRIBUTES = "".join(f"@attribute f{n} numeric\n" for n in range(5))
LABEL_TABLE = text([["slide_id", "label"], *list(zip(IDS, LABELS, strict=True))[::-1]])
WITH_MARKS = [np.column_stack([bag, np.arange(len(bag)) % 2]) for bag in BAGS]


def matlab_73(root):
    def put(name, value):
        root[name] = np.atleast_2d(value).T
        root[name].attrs["MATLAB_class"] = np.bytes_("double")
        return root[name].ref

    columns = [
        [put(f"#refs#/{k}{n}", v) for n, v in enumerate(vs)] for k, vs in enumerate([WITH_MARKS, LABELS])
    ]
    root.create_dataset("data", data=columns, dtype=h5py.ref_dtype).attrs["MATLAB_class"] = np.bytes_("cell")


def matlab_73_sparse(root):
    matrix, group = sparse.csc_array(X), root.create_group("features")
    group.update(data=matrix.data, ir=matrix.indices.astype("u8"), jc=matrix.indptr.astype("u8"))
    group.attrs["MATLAB_sparse"] = np.uint64(len(X))


def group_per_bag(root):
    for n, bag in enumerate(BAGS):
        root.create_group(f"bag{n:02}").update(features=bag, label=LABELS[n])


LAYOUTS = {
    "Andrews text": "# made by hand\n"
    + text(
        (
            [f"{n}:{row[0]}:{row[1]}", *(f"{i}:{v}" for i, v in enumerate(row[2:], 1))]
            for n, row in enumerate(ROWS)
        ),
        " ",
    ),
    "relational ARFF": f"@relation r\n@attribute id string\n@attribute bag relational\n{ATTRIBUTES}@end bag\n"
    + "@attribute class {0,1}\n@data\n% a comment\n"
    + text([IDS[n], repr(text(bag)), LABELS[n], "{3}"] for n, bag in enumerate(BAGS)),
    "flat ARFF": f"@RELATION r\n@ATTRIBUTE 'the id' string\n{ATTRIBUTES}@ATTRIBUTE class {{0,1}}\n@DATA\n"
    + text([f"'{row[0]}, é'", *row[2:], row[1]] for row in ROWS),
    "KEEL": f"@relation r\n@attribute m {{a}}\n@attribute out{{0,1}}\n{ATTRIBUTES}@outputs out\n@data\n"
    + text(ROWS, ", "),
    "data cell": mat(data=cell(WITH_MARKS, LABELS)),
    "data cell with no instance labels": mat(data=cell(BAGS, LABELS)),
    "data cell, version 7.3": hdf5(matlab_73),
    "sparse, version 7.3": hdf5(matlab_73_sparse, bag_ids=OWNERS, labels=LABELS),
    "Andrews .mat": mat(
        features=sparse.csc_array(X), bag_ids=OWNERS, labels=sparse.csc_array([LABELS[OWNERS]])
    ),
    "PRTools": mat(
        x=dict(data=X, nlab=2 - LABELS[OWNERS], lablist=np.array([1, 0]), ident=dict(milbag=IDS[OWNERS]))
    ),
    "cell of transposed bags": mat(D=cell([bag.T for bag in BAGS]), L=LABELS),
    "struct array": mat(s=np.array(list(zip(BAGS, LABELS, strict=True)), [("inst", "O"), ("label", "O")])),
    "labels per bag": npz(X=X, bag=OWNERS, y=LABELS),
    "one-hot labels": npz(X=X, bag=OWNERS, labels=np.eye(2)[LABELS]),
    "unknown names": npz(a=X.T, b=OWNERS, c=LABELS[OWNERS]),
    "bag sizes": npz(X=X, lengths=SIZES, y=LABELS),
    "a bare matrix": npy(np.column_stack([LABELS[OWNERS], OWNERS, X])),
    "HDF5": hdf5(features=X, bag_ids=IDS[OWNERS].astype("S"), labels=LABELS[OWNERS]),
    "HDF5 with a group per bag": hdf5(group_per_bag),
    "several .npy": {"M_features.npy": npy(X), "M_bag_ids.npy": npy(OWNERS), "M_labels.npy": npy(LABELS)},
    ".npy per bag": {f"{IDS[n]}.npy": npy(bag) for n, bag in enumerate(BAGS)} | {"l.csv": LABEL_TABLE},
    "CSV per bag": {f"{IDS[n]}.csv": text(bag) for n, bag in enumerate(BAGS)} | {"l.csv": LABEL_TABLE},
    "numbered files, headerless labels": {f"{n}.npy": npy(bag) for n, bag in enumerate(BAGS)}
    | {"l.csv": text(enumerate(LABELS))},
    "a table and its labels": {"a.csv": text([r[0], *r[2:]] for r in [HEADER, *ROWS]), "l.csv": LABEL_TABLE},
    "a table in two files": {"a.csv": text([HEADER, *ROWS[:9]]), "b.csv": text([HEADER, *ROWS[9:]])},
}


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
