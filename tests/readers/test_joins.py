"""Files that are opened together: a join is made only when one reading is possible."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

from milviz import Bags, to_npz
from milviz.readers.formats import tables
from milviz.readers.joining import attaching
from milviz.readers.ledger import Unaccounted
from tests.helpers.files import (
    BAGS,
    CLEAN,
    HEADER,
    IDS,
    LABELS,
    MIXED,
    OWNERS,
    ROWS,
    X,
    assert_holds_the_dataset,
    cell,
    hdf5,
    mat,
    npy,
    npz,
    per_bag,
    read,
    reading,
    refusal,
    saved,
    table,
    text,
)
from tests.helpers.layouts import LABEL_TABLE, LAYOUTS

FEATURES = text([row[0], *row[2:]] for row in [HEADER, *ROWS])
ARFF = LAYOUTS["relational ARFF"].splitlines(keepends=True)
PLACES = [place for bag in BAGS for place in range(len(bag))]


def workbook(**sheets):
    def save(file):
        with pd.ExcelWriter(file) as book:
            for name, rows in sheets.items():
                pd.DataFrame(rows).to_excel(book, sheet_name=name, index=False, header=False)

    return saved(save)


def halves(write):
    return {"train": write(slice(7)), "test": write(slice(7, None))}


ONE_READING = {
    "Windows paths": per_bag() | {"l.csv": table(slide=[f"C:\\s\\{n}.svs" for n in IDS], label=LABELS)},
    "double endings": per_bag(path="{}.svs.npy") | {"l.csv": table(slide=IDS + ".ome.tif", label=LABELS)},
    "decomposed letters": per_bag([unicodedata.normalize("NFD", f"é{n}") for n in IDS])
    | {"l.csv": table(slide="é" + IDS, label=LABELS)},
    "ids that became floats": per_bag(MIXED) | {"l.csv": table(slide=np.array(MIXED, float), label=LABELS)},
    "a row index beside the ids": per_bag(MIXED)
    | {"l.csv": pd.DataFrame({"slide": MIXED, "label": LABELS}).to_csv()},
    "two columns that agree": per_bag() | {"l.csv": table(slide=IDS, path=IDS + ".svs", label=LABELS)},
    "repeated rows": per_bag() | {"l.csv": LABEL_TABLE + LABEL_TABLE.partition("\n")[2]},
    "a conflict in a column that is not needed": per_bag()
    | {"l.csv": table(slide=[*IDS, *IDS], label=[*LABELS, *LABELS], scan=range(24))},
    "labels in two tables": per_bag()
    | {
        "a.csv": table(slide=IDS[:5], label=LABELS[:5]),
        "b.csv": table(slide=IDS[5:], label=LABELS[5:], age=range(7)),
    },
    "a folder for each part": per_bag(path="features/{}.npy")
    | per_bag(path="coords/{}.npy", save=lambda bag: npy(bag[:, :2]))
    | per_bag(path="adjacency/{}.npy", save=lambda bag: npy(bag @ bag.T))
    | {f"labels/{name}.npy": npy(label) for name, label in zip(IDS, LABELS, strict=True)},
    "a folder for each bag": per_bag(path="{}/features.npy")
    | {f"{name}/label.txt": f"{label}\n" for name, label in zip(IDS, LABELS, strict=True)},
    "endings for each part": per_bag(path="{}_features.npy")
    | per_bag(path="{}_coords.npy", save=lambda bag: npy(bag[:, :2]))
    | {"l.csv": LABEL_TABLE},
    "a job folder": per_bag(path="h5/{}.h5", save=lambda bag: hdf5(features=bag))
    | per_bag(path="patches/{}.h5", save=lambda bag: hdf5(coords=np.ones((len(bag) + 1, 2))))
    | {"h5/m99.h5": hdf5(coords=np.ones((3, 2))), "l.csv": LABEL_TABLE, "config.json": '{"size": 256}'}
    | {
        "log.txt": "Started the job at noon.\nDone, with 12 slides.\n",
        "loss.csv": table(epoch=range(12), loss=X[:12, 0]),
    },
    "1 × n × d": per_bag(save=lambda bag: npy(bag[None])) | {"l.csv": LABEL_TABLE},
    "d × n": per_bag(save=lambda bag: npy(bag.T)) | {"l.csv": LABEL_TABLE},
    "two formats of bags": {
        f"{n}.h5" if at % 2 else f"{n}.npy": hdf5(feats=BAGS[at]) if at % 2 else npy(BAGS[at])
        for at, n in enumerate(IDS)
    }
    | {"l.csv": LABEL_TABLE},
    "a .mat of bags and one of labels": {"a.mat": mat(bags=cell(BAGS)), "b.mat": mat(labels=LABELS)},
    "a cell and a table": {"a.mat": mat(bags=cell(BAGS)), "l.csv": table(name=IDS, label=LABELS)},
    "three text files": {
        "data.csv": text(X.T, "\t"),
        "bagids.csv": text(OWNERS[:, None]),
        "labels.csv": text([LABELS]),
    },
    "a matrix and a table of its rows": {
        "X.npy": npy(X),
        "rows.csv": table(bag=IDS[OWNERS], label=LABELS[OWNERS]),
    },
    "names inside one container": npz(X=X, bag_ids=IDS[OWNERS], bag_names=IDS[::-1], y=LABELS[::-1]),
    "a sheet of labels": workbook(
        data=[[row[0], *row[2:]] for row in [HEADER, *ROWS]],
        labels=[["bag", "label"], *zip(IDS, LABELS, strict=True)],
    ),
    "features in two tables": {
        "a.csv": text(row[:5] for row in [HEADER, *ROWS]),
        "b.csv": text([row[0], *row[5:]] for row in [HEADER, *ROWS]),
    },
    "two cells": halves(lambda part: mat(data=cell(BAGS[part], LABELS[part]))),
    "two of milviz's own": halves(
        lambda part: to_npz(Bags.from_arrays(BAGS[part], LABELS[part], ids=IDS[part]))
    ),
    "two tables whose columns differ in order and case": {
        "a.csv": text([HEADER, *ROWS[:9]]),
        "b.csv": text(row[::-1] for row in [[name.upper() for name in HEADER], *ROWS[9:]]),
    },
    "two sparse texts": {
        "a": "".join(LAYOUTS["Andrews text"].splitlines(True)[:10]),
        "b": "".join(LAYOUTS["Andrews text"].splitlines(True)[10:]),
    },
    "train and test arrays": {
        f"{name}_{split}.npy": npy(values[rows if len(values) > 12 else bags])
        for name, values in {"X": X, "bag_ids": OWNERS, "y": LABELS}.items()
        for split, rows, bags in [("test", OWNERS < 5, slice(5)), ("train", OWNERS >= 5, slice(5, None))]
    },
    "train and test in one container": mat(
        train_bags=cell(BAGS[:7]), train_labels=LABELS[:7], test_bags=cell(BAGS[7:]), test_labels=LABELS[7:]
    ),
    "train and test folders with the same names": {
        f"{['train', 'test'][n // 6]}/s{n % 6}.npy": npy(bag) for n, bag in enumerate(BAGS)
    }
    | {
        f"{split}/labels.csv": table(bag=[f"s{n}" for n in range(6)], label=[y] * 6)
        for split, y in [("train", 1), ("test", 0)]
    },
    "train and test ARFF": halves(lambda part: "".join(ARFF[:-12] + ARFF[-12:][part])),
    "a sheet for each class": workbook(a=[HEADER, *ROWS[:15]], b=[HEADER, *ROWS[15:]]),
    "a sheet that copies another": workbook(a=[HEADER, *ROWS], b=[HEADER, *ROWS[:-1]]),
    "a clinical table larger than the data": per_bag()
    | {
        "l.csv": table(
            slide=[*IDS, *range(200)],
            label=[*LABELS, *[0] * 200],
            **{f"lab{n}": np.arange(212) / 7 for n in range(20)},
        )
    },
    "vectors that are no bags": per_bag()
    | per_bag(path="attention/{}.npy", save=lambda bag: npy(np.resize(bag[:, 0], len(bag) + 2)))
    | {"mean.npy": npy(X.mean(axis=0)), "l.csv": LABEL_TABLE},
    "three files from pandas": {
        name: pd.DataFrame(values).to_csv(index=False)
        for name, values in {"X.csv": X, "bags.csv": OWNERS, "y.csv": LABELS}.items()
    },
    "three files from R": {
        name: pd.DataFrame(values, range(1, len(values) + 1), columns).to_csv()
        for name, values, columns in [
            ("d.csv", X, HEADER[2:]),
            ("bagids.csv", OWNERS, ["x"]),
            ("labels.csv", LABELS, ["x"]),
        ]
    },
    "a table of splits": per_bag()
    | {
        "l.csv": LABEL_TABLE,
        "splits.csv": pd.DataFrame(IDS.reshape(4, 3), columns=["train", "val", "test"]).to_csv(),
    },
    "labels as attributes": {
        f"{name}.h5": hdf5(lambda root, y=y: root.attrs.create("label", y), features=bag)
        for name, bag, y in zip(IDS, BAGS, LABELS, strict=True)
    },
    "a header of wavelengths": per_bag(
        path="{}.csv", save=lambda bag: text([[400, 410, 420, 430, 440], *bag])
    )
    | {"l.csv": LABEL_TABLE},
    "a sheet of statistics": workbook(
        a=[HEADER, *ROWS], b=[["", *HEADER[1:]], ["mean", 0.5, *X.mean(0)], ["max", 1, *X.max(0)]]
    ),
    "a chain whose keys have other names": per_bag()
    | {
        "s.csv": table(slide=IDS, owner=[f"p{n // 2}" for n in range(12)]),
        "c.csv": table(pid=[f"p{n}" for n in range(6)], label=LABELS[::2]),
    },
    "a short header": {"f.txt": "bag_id, [values]\n" + FEATURES.partition("\n")[2], "l.csv": LABEL_TABLE},
}


@pytest.mark.parametrize("files", ONE_READING.values(), ids=ONE_READING)
def test_parts_are_joined_without_a_question(files):
    assert_holds_the_dataset(read(files))


@pytest.mark.parametrize(
    ("names", "columns"),
    [
        (MIXED, {"ID": range(1, 13), "slide_id": MIXED}),
        (MIXED, {"patient_id": range(1, 13), "slide_id": MIXED}),
        # The rival matches more files than the true column.
        ([*MIXED[:-1], 13], {"patient_id": [*range(1, 8), *range(9, 14)], "slide_id": [*MIXED[:-1], 13]}),
        (MIXED, {"no": range(12), "slide_id": MIXED}),
    ],
)
def test_two_possible_joins_are_a_question(names, columns):
    files = per_bag(names) | {"l.csv": table(**columns, label=LABELS)}
    assert reading(files).question.keyword == "join"
    chosen = reading(files, join="slide_id")
    assert_holds_the_dataset(chosen.bags)
    (decision,) = chosen.decisions
    assert decision.chosen == {"l.csv": "slide_id"} and len(decision.question.options) == 2


@pytest.mark.parametrize(
    "files",
    [
        per_bag(MIXED) | {"l.csv": table(patient_id=[4, 3, 2, 1], label=[0, 1, 0, 1])},
        per_bag(range(12)) | {"l.csv": table(ID=range(1, 13), label=LABELS)},
        per_bag(range(1, 13))
        | {"l.csv": table(ID=range(1, 13), slide=[f"S-{n}" for n in MIXED], label=LABELS)},
        per_bag() | {"l.csv": table(slide=[f"slide {n}" for n in MIXED], label=LABELS)},
        {"a.mat": mat(bags=cell(BAGS)), "l.csv": table(bag=MIXED, label=LABELS)},
    ],
    ids=[
        "patients' numbers",
        "off by one",
        "a counter beside names that do not match",
        "only the length fits",
        "numbers out of order",
    ],
)
def test_a_doubtful_join_is_a_question(files):
    assert reading(files).question.keyword == "join"


def test_names_that_end_in_the_files_numbers_are_offered():
    files = per_bag(MIXED) | {
        "l.csv": table(ID=range(1, 13), slide_id=[f"s_{n}" for n in MIXED], label=LABELS)
    }
    assert {"l.csv": "slide_id"} in reading(files).question.options.values()
    assert_holds_the_dataset(read(files, join="slide_id"))


def test_a_join_by_position_can_be_asked_for():
    files = {"a.csv": FEATURES, "l.csv": table(slide=[f"slide {n}" for n in MIXED], label=LABELS)}
    assert_holds_the_dataset(read(files, join="by position", bag_order="appearance"))


def test_labels_without_names_ask_for_the_order_of_the_files():
    files = per_bag() | {"labels.npy": npy(LABELS)}
    assert list(reading(files).question.options.values()) == ["sorted", "numbered"]
    assert_holds_the_dataset(read(files, bag_order="numbered"))


@pytest.mark.parametrize("patient", ["p{}", "{}"])
@pytest.mark.parametrize("heading", ["PATIENT", "case_id"])
def test_slides_lead_to_patients_and_patients_to_labels(patient, heading):
    patients = np.array([patient.format(n) for n in range(1, 7)])
    files = per_bag(MIXED) | {
        "slides.csv": table(PATIENT=patients.repeat(2), FILENAME=MIXED),
        "clinic.csv": table(**{heading: patients[::-1]}, label=LABELS[::-2]),
    }
    bags = read(files)
    assert_holds_the_dataset(bags)
    assert dict(zip(bags.ids, bags.groups, strict=True)) == dict(
        zip(map(str, MIXED), patients.repeat(2), strict=True)
    )


@pytest.mark.parametrize("name", ["bcr_patient_barcode", "MRN"])
def test_an_id_that_gives_several_bags_their_label_is_the_group(name):
    patients = np.array([f"p{n}" for n in range(6)])
    slides, clinic = (
        table(slide=IDS, **{name: patients.repeat(2)}),
        table(**{name: patients}, label=LABELS[::2]),
    )
    assert len(set(read(per_bag() | {"s.csv": slides, "c.csv": clinic}).groups)) == 6
    one_table = table(slide=IDS, **{name: patients.repeat(2)}, label=LABELS, site=["a", "b"] * 6)
    assert len(set(read(per_bag() | {"l.csv": one_table}).groups)) == 6
    flat = pd.DataFrame(ROWS, columns=HEADER).assign(animal_id=OWNERS // 2, scanner_id=OWNERS % 4)
    assert read(flat.to_csv(index=False)).groups.tolist() == [str(n // 2) for n in range(12)]


def test_a_feature_that_one_file_lacks_is_a_question():
    files = {"a.csv": text([HEADER, *ROWS[:9]]), "b.csv": text([[*HEADER[:-1], "F 5"], *ROWS[9:]])}
    assert "'f5' cannot be used: b.csv has no such column" in refusal(files)


def test_a_table_of_labels_that_is_cut_in_a_word_is_refused():
    labels = table(slide=IDS, label=np.where(LABELS, "tumor", "normal"))[:-4]
    assert "ends in 'nor' where others have 'normal'" in refusal(per_bag() | {"l.csv": labels})


def test_a_patient_that_joins_two_tables_stays_the_group():
    rows = [
        ["slide", "patient", *HEADER[2:]],
        *([IDS[n], f"p{n // 2}", *x] for n, x in zip(OWNERS, X, strict=True)),
    ]
    bags = read({"a.csv": text(rows), "l.csv": table(patient=[f"p{n}" for n in range(6)], label=LABELS[::2])})
    assert_holds_the_dataset(bags)
    assert len(set(bags.groups)) == 6


def test_instances_are_joined_on_their_bag_and_their_number():
    marks = list(zip(IDS[OWNERS], PLACES, np.arange(len(X)) % 2, strict=True))
    rows = [[*HEADER, "instance_id"], *([*row, place] for row, place in zip(ROWS, PLACES, strict=True))]
    bags = read(
        {"a.csv": text(rows), "b.csv": text([["bag", "instance_id", "instance_label"], *marks[::-1]])}
    )
    assert bags.instance_labels.tolist() == [mark for *_, mark in marks]


@pytest.mark.parametrize("header", [[["slide_id", "label"]], []])
@pytest.mark.parametrize("names", [IDS, MIXED])
def test_a_class_called_case_is_no_heading(header, names):
    classes = ["case"] + ["control"] * 11
    assert_holds_the_dataset(
        read(per_bag(names) | {"l.csv": text([*header, *zip(names, classes, strict=True)])}), classes
    )


def test_rows_and_files_without_a_partner_are_left_out_and_named():
    files = per_bag() | {"hollow.npy": npy(np.empty((0, 5))), "l.csv": LABEL_TABLE + ",1\nghost,0\n"}
    bags = read(files)
    assert_holds_the_dataset(bags)
    assert all(word in " ".join(bags.notes) for word in ("hollow.npy", "ghost", "row 14 of l.csv"))


def test_stripped_zeros_are_mentioned():
    bags = read(per_bag([f"{n:03}" for n in MIXED]) | {"l.csv": table(slide=MIXED, label=LABELS)})
    assert_holds_the_dataset(bags)
    assert any("stripped the leading zeros" in note for note in bags.notes)


def test_labels_that_disagree_are_never_settled_silently():
    twice = per_bag() | {"l.csv": LABEL_TABLE + "m0,0\n"}
    assert "row 13 and 14 of l.csv give m0 different values" in refusal(twice)
    rivals = {"a.csv": CLEAN, "l.csv": table(bag=IDS, label=1 - LABELS)}
    assert list(reading(rivals).question.options) == ["label", "label (l.csv)", "There are no labels"]
    assert_holds_the_dataset(read(rivals, label="label (l.csv)"), 1 - LABELS)


def test_lists_of_labels_ask_which_one():
    lists = "bag_id, [labels]\n" + "".join(
        f"{n},{'1,3' if y else '2'}\n" for n, y in zip(IDS, LABELS, strict=True)
    )
    files = {"f.txt": FEATURES, "l.txt": lists}
    assert list(reading(files).question.options)[:3] == ["label 1", "label 2", "label 3"]
    assert_holds_the_dataset(read(files, label="label 3"))


def test_a_test_file_without_labels_is_unlabelled_data():
    bags = read(
        {"a.csv": text([HEADER, *ROWS[:9]]), "b.csv": text([r[0], *r[2:]] for r in [HEADER, *ROWS[9:]])}
    )
    assert_holds_the_dataset(bags, [1, 1, 1] + [None] * 9)


def test_a_broken_file_among_many_waits_to_be_left_out():
    files = per_bag() | {"cut.npy": npy(X)[:-9], "l.csv": LABEL_TABLE}
    assert "cut.npy: It is cut short" in reading(files).question.text
    assert_holds_the_dataset(read(files, skip="cut.npy"))


@pytest.mark.parametrize("keyword", ["join", "skip"])
def test_a_mistyped_name_is_refused(keyword):
    assert f"{keyword}='slyde'" in refusal(LAYOUTS[".npy per bag"], **{keyword: "slyde"})


def test_a_column_that_gets_lost_is_noticed(monkeypatch):
    add = attaching._with_fields
    monkeypatch.setattr(
        attaching, "_with_fields", lambda data, side, added, ledger: add(data, side, added[1:], ledger)
    )
    with pytest.raises(Unaccounted, match="12 cells are lost"):
        reading(LAYOUTS[".npy per bag"])


def test_a_row_that_gets_lost_is_noticed(monkeypatch):
    monkeypatch.setattr(tables._Body, "_data_rows", lambda self, rows, first: np.arange(len(rows)) > 0)
    with pytest.raises(Exception, match="does not add up"):
        reading(CLEAN)
