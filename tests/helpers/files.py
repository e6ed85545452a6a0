"""One small dataset, and ways to write it down."""

import io
import zipfile

import h5py
import numpy as np
import scipy.io

from milviz import Bags, InputError
from milviz.readers import interpret, open_files

SIZES = np.array([3, 2, 4, 1, 3, 2, 2, 3, 4, 2, 3, 2])
LABELS = np.array([1] * 6 + [0] * 6)
OWNERS = np.arange(12).repeat(SIZES)
IDS = np.array([f"m{n}" for n in range(12)])
# Bag numbers that are out of order.
MIXED = [7, 3, 12, 1, 10, 6, 2, 9, 5, 11, 4, 8]
X = np.random.default_rng(0).normal(size=(len(OWNERS), 5)).round(4)
BAGS = np.split(X, SIZES.cumsum()[:-1])
CONTENTS = Bags.from_arrays(BAGS).contents
HEADER = ["bag", "label", "f1", "f2", "f3", "f4", "f5"]
ROWS = [[IDS[owner], LABELS[owner], *row] for owner, row in zip(OWNERS, X, strict=True)]


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


CLEAN = text([HEADER, *ROWS])


def reading(content, encoding=None, **keywords):
    files = content if isinstance(content, dict) else {"data": content}
    uploads = [(name, data.encode() if isinstance(data, str) else data) for name, data in files.items()]
    return interpret(open_files(uploads, encoding), **keywords)


def read(content, **keywords):
    result = reading(content, **keywords)
    assert result.question is None
    return result.bags


def assert_is_the_dataset(bags, labels=LABELS):
    assert bags.sizes.tolist() == SIZES.tolist()
    np.testing.assert_array_equal(bags.instances, X)
    assert bags.labels.tolist() == list(labels)


def by_content(bags):
    """Each bag's label and group under the hash of its instances: equal whatever the bags' order."""
    known = ([None] * len(bags) if each is None else each.tolist() for each in (bags.labels, bags.groups))
    return dict(zip(bags.contents, zip(*known, strict=True), strict=True))


def assert_holds_the_dataset(bags, labels=LABELS):
    """As `assert_is_the_dataset`, for files of one bag each, which come in the order of their names."""
    assert len(bags) == len(BAGS)
    assert_is_the_dataset(bags.subset([bags.contents.tolist().index(each) for each in CONTENTS]), labels)


def refusal(content, **keywords):
    """What stops a reading: an error, or a question."""
    try:
        return str(reading(content, **keywords).question or "")
    except InputError as error:
        return str(error)


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def npy(array):
    return saved(lambda file: np.save(file, array))


def npz(**arrays):
    return saved(lambda file: np.savez(file, **arrays))


def mat(**variables):
    return saved(lambda file: scipy.io.savemat(file, variables, do_compression=True))


def hdf5(fill=None, **datasets):
    def save(file):
        with h5py.File(file, "w") as root:
            root.update(datasets)
            if fill:
                fill(root)

    return saved(save)


def zipped(files):
    def save(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)

    return saved(save)


def per_bag(names=IDS, path="{}.npy", save=npy):
    return {path.format(name): save(bag) for name, bag in zip(names, BAGS, strict=True)}


def table(**columns):
    return text([list(columns), *zip(*columns.values(), strict=True)])


def cell(*columns):
    result = np.empty((len(columns[0]), len(columns)), dtype=object)
    for column, items in enumerate(columns):
        for row, item in enumerate(items):
            result[row, column] = item
    return result
