"""The dataset of files.py, written in every layout that the reader knows."""

import h5py
import numpy as np
from scipy import sparse

from tests.helpers.files import (
    BAGS,
    HEADER,
    IDS,
    LABELS,
    OWNERS,
    ROWS,
    SIZES,
    X,
    cell,
    hdf5,
    mat,
    npy,
    npz,
    text,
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
