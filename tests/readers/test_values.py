"""No row is lost or invented, a value means what the file says, and what is not needed blocks nothing."""

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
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
    assert_is_the_dataset,
    cell,
    hdf5,
    mat,
    npz,
    read,
    reading,
    saved,
    text,
)
from tests.helpers.layouts import ATTRIBUTES, LAYOUTS

FRAME = pd.DataFrame(ROWS, columns=HEADER)
MASK = np.arange(4) < SIZES[:, None]


def padded(filler=0.0, mask=MASK):
    block = np.full((12, 4, 5), filler)
    block[mask] = X
    return block


def noted(**notes):
    return text([[*HEADER, "note"], *([*row, notes.get(f"r{n}", "fine")] for n, row in enumerate(ROWS))])


def relational(classes, labels, ending=""):
    head = f"@relation r\n@attribute id string\n@attribute bag relational\n{ATTRIBUTES}@end bag\n"
    rows = "".join(f"{IDS[n]},{text(bag)!r},{labels[n]}{ending}\n" for n, bag in enumerate(BAGS))
    return f"{head}@attribute class {classes}\n@data\n{rows}"


def workbook(edit):
    book = openpyxl.Workbook()
    for row in [HEADER, *ROWS]:
        book.active.append([np.array(value).item() for value in row])
    edit(book)
    return saved(book.save)


def styled_notes(book):
    notes = book.create_sheet("notes", 0)
    notes["A1"] = "Measured in the spring, on the old machine."
    for row in range(2, 400):
        notes.cell(row, 30).font = openpyxl.styles.Font(bold=True)


def larger_hidden_sheet(book):
    hidden = book.create_sheet("old")
    hidden.sheet_state = "hidden"
    for row in [HEADER, *ROWS, *ROWS]:
        hidden.append(list(map(str, row)))


def parquet(**more):
    table = pa.Table.from_pandas(FRAME)
    for name, values in more.items():
        table = table.append_column(name, pa.array(values))
    return saved(lambda file: pyarrow.parquet.write_table(table, file))


def subtotalled():
    rows = [HEADER]
    for name, label, bag in zip(IDS, LABELS, BAGS, strict=True):
        rows += [*([name, label, *x] for x in bag), [f"{name} Ergebnis", "", *bag.sum(axis=0).round(4)]]
    return text([*rows, ["Gesamtergebnis", "", *X.sum(axis=0).round(4)]])


SAME_BAGS = {
    "a quote that is never closed": noted(r5='"big'),
    "two stray quotes": noted(r5='"big', r20='small"'),
    "two opening quotes": noted(r5='"big', r20='"small'),
    "a stray quote in an id": CLEAN.replace("\nm4", '\n"m4', 1).replace("\nm9", '\nm9"', 1),
    "a stray quote in the title": '"Our bags\n' + CLEAN,
    "a note of several lines": noted(r5='"one, two\nthree"'),
    "totals in another language": CLEAN + text([["Итого", "", *X.sum(axis=0).round(4)]]),
    "rounded means without a caption": CLEAN + text([["", "", *X.mean(axis=0).round(3)]]),
    "several statistics": CLEAN
    + text(
        [name, "", *row.round(4)]
        for name, row in [("Moy.", X.mean(0)), ("É.-t.", X.std(0)), ("Max", X.max(0))]
    ),
    "totals on top": text([HEADER, ["Summe", "", *X.sum(axis=0).round(4)], *ROWS]),
    "totals below numbered bags": text(
        [
            HEADER,
            *([int(r[0][1:]), *r[1:]] for r in ROWS),
            ["Summe", LABELS[OWNERS].sum(), *X.sum(axis=0).round(4)],
        ]
    ),
    "subtotals": subtotalled(),
    "a mean and its standard error": CLEAN
    + text([["Mean", "", *X.mean(0).round(4)], ["SEM", "", *(X.std(0) / 31**0.5).round(4)]]),
    "a footnote with a comma": CLEAN + "Source: our lab, in spring\n",
    "a mask under another name": npz(X=padded(7.5), y=LABELS, is_real=MASK),
    "a footnote": CLEAN + "\nSource: our own lab\n",
    "a footnote of two cells": CLEAN + ",,,,,,\nExported,2024-05-01,,,,,\n",
    "only a median": CLEAN + text([["Median", "", *np.median(X, axis=0)]]),
    "units with a number among them": text([HEADER, ["", "", "mm", "mm", "%", 1, "s"], *ROWS]),
    "files pasted together with their marks": "\ufeff"
    + text([HEADER, *ROWS[:9]])
    + "\ufeff"
    + text([HEADER, *ROWS[9:]]),
    "whole lines in quotes": "".join(f'"{line}"\n' for line in CLEAN.split()),
    "an end-of-file mark": CLEAN + "\x1a",
    "a printed frame": FRAME.to_string(),
    "leftover indexes": FRAME.assign(level_0=np.arange(31) * 7 % 31, **{"": OWNERS % 2}).to_csv(index=False),
    "bags along the last axis": mat(X=padded(np.nan).transpose(1, 2, 0), y=LABELS),
    "the header again": text([HEADER, *ROWS[:9], HEADER, *ROWS[9:]]),
    "some trailing commas": "".join(
        line + "," * (n % 3 > 0) + "\n" for n, line in enumerate(text(ROWS).split())
    ),
    "padding with sizes": npz(X=padded(), y=LABELS, bag_sizes=SIZES),
    "padding with a mask": mat(X=padded(7.5), y=LABELS, mask=MASK),
    "a mask that marks the padding": npz(X=padded(), y=LABELS, key_padding_mask=~MASK),
    "padding in front": npz(X=padded(mask=MASK[:, ::-1]), y=LABELS, lengths=SIZES),
    "padding with NaN": npz(X=padded(np.nan), y=LABELS),
    "padded files with masks": {
        f"{n:02}.h5": hdf5(features=padded()[n], mask=MASK[n], label=LABELS[n]) for n in range(12)
    },
    "an empty bag": mat(bags=cell([np.empty((0, 0)), *BAGS]), labels=[0, *LABELS]),
    "a comment after the class": relational("{0,1}", LABELS, " % checked, twice"),
    "a weight without a comma": relational("{0,1}", LABELS, " {2}"),
    "a date, a nominal and a string": "@relation r\n@attribute bag string\n@attribute class {0,1}\n"
    + f"{ATTRIBUTES}@attribute day date yyyyMMdd\n@attribute kind {{1,2,3}}\n@attribute zip string\n@data\n"
    + text([*row, 20240101 + n, 1 + n % 3, 10115 + n] for n, row in enumerate(ROWS)),
    "a named index": saved(FRAME.set_axis(pd.Index(np.arange(31) * 7 % 31, name="obs")).to_parquet),
    "the bag as the index": saved(FRAME.set_index("bag").to_parquet),
    "struct, binary and ragged columns": parquet(
        a=[{"k": 1}] * 31, b=[b"\xff"] * 31, c=[[1] * (n % 3) for n in range(31)]
    ),
    "a list of lists for each bag": saved(
        pd.DataFrame({"bag": IDS, "label": LABELS, "x": [b.tolist() for b in BAGS]}).to_parquet
    ),
    "a notes sheet with styled cells": workbook(styled_notes),
    "a larger hidden sheet": workbook(larger_hidden_sheet),
    "a third column of graphs": mat(data=cell(BAGS, LABELS, [bag @ bag.T for bag in BAGS])),
    "a pickled extra": npz(X=X, bag=OWNERS, y=LABELS, settings=np.array({"a": 1})),
    "pairs between commas": text(
        [f"i{n}", *row[:2], *(f"{at}:{x}" for at, x in enumerate(row[2:], 1))] for n, row in enumerate(ROWS)
    ),
    "LIBSVM with qid": text(
        ([row[1], f"qid:{row[0]}", *(f"{at}:{x}" for at, x in enumerate(row[2:], 1))] for row in ROWS), " "
    ),
    "another column of ids": FRAME.assign(scanner_id=OWNERS % 3, SpecimenID=OWNERS + 100).to_csv(index=False),
    "times of day": FRAME.assign(start="10:30", end="11:45").to_csv(index=False),
}


@pytest.mark.parametrize("content", SAME_BAGS.values(), ids=SAME_BAGS)
def test_the_same_bags_come_out(content):
    assert_is_the_dataset(read(content))


@pytest.mark.parametrize("filler", [0.0, -1.0, 9999.0])
def test_filler_alone_is_a_question(filler):
    content = npz(X=padded(filler), y=LABELS)
    assert reading(content).question.keyword == "padding"
    assert_is_the_dataset(read(content, padding=True))
    assert len(read(content, padding=False).instances) == 48


def test_one_row_of_zeros_is_kept_and_mentioned():
    block = np.random.default_rng(0).normal(size=(12, 4, 5))
    block[3, -1] = 0
    bags = read(npz(X=block, y=LABELS))
    assert len(bags.instances) == 48 and "could be padding" in " ".join(bags.notes)
    assert len(read(npz(X=block, y=LABELS), padding=True).instances) == 47


def test_rows_of_zeros_among_the_instances_are_no_padding():
    assert len(read(npz(X=padded()[:, [0, 3, 1, 2]], y=LABELS)).instances) == 48


def test_saved_bags_that_look_padded_open_as_they_were():
    bags = milviz.Bags.from_arrays(padded(), LABELS)
    for write in (milviz.to_csv, milviz.to_npz):
        np.testing.assert_array_equal(read(write(bags)).instances, bags.instances)


def test_an_instance_that_equals_the_mean_of_the_others_stays():
    assert len(read(CLEAN + text([["m11", 0, *X.mean(axis=0).round(4)]])).instances) == 32
    alone = CLEAN + text([["m12", 1, *X.mean(axis=0).round(4)]])
    assert reading(alone).question.keyword == "totals" and len(read(alone, totals=False)) == 13


def test_totals_under_a_bags_own_id_are_a_question_and_those_of_a_class_are_left_out():
    rows = [
        [name, y, *x]
        for name, y, bag in zip(IDS, LABELS, BAGS, strict=True)
        for x in [*bag, bag.sum(0).round(4)]
    ]
    assert reading(text([HEADER, *rows])).question.keyword == "totals"
    assert_is_the_dataset(read(text([HEADER, *rows]), totals=True))
    kept = OWNERS != 3  # a bag of one row could not be told from a total
    sums = [[f"Summe {y}", y, *X[kept & (LABELS[OWNERS] == y)].sum(0).round(4)] for y in (0, 1)]
    assert len(read(text([HEADER, *ROWS[:9], *ROWS[10:], *sums]))) == 11


def test_a_stale_total_is_a_question():
    assert (
        reading(CLEAN + text([["Yhteensä", "", *np.abs(X[:-1]).sum(0).round(4)]])).question.keyword
        == "totals"
    )


def test_a_bag_may_be_called_total():
    assert read(CLEAN + "Total,1,1,2,3,4,5\n").ids[-1] == "Total"


def test_a_row_of_zeros_in_sparse_counts_is_no_padding():
    counts = np.random.default_rng(0).poisson(0.3, (100, 5, 20))
    counts[counts.sum(axis=2) == 0] = 1
    counts[7, -1] = 0
    assert len(read(npz(X=counts, y=np.arange(100) % 2)).instances) == 500


def test_a_short_last_line_of_sparse_text_is_mentioned():
    assert "row 3, is short" in " ".join(read("0:a:1 1:2 9:1\n1:a:1 3:1 8:2\n2:b:0 2:1").notes)


def test_a_dot_that_could_mark_thousands_is_a_question():
    for separator in ";\t":
        content = text([["bag", "f"], ["a", "2.141"], ["a", "762"]], separator)
        assert reading(content).question.keyword == "decimal"
        assert read(content, decimal=",").instances.ravel().tolist() == [2141, 762]
    assert read("bag;f\na;2.141\na;1.000.000\n").instances.ravel().tolist() == [2141, 1e6]
    assert read("bag;f\na;2.141\na;0.5\na;3\n").instances.ravel().tolist() == [2.141, 0.5, 3]
    assert read("bag,f\na,2.141\na,7.620\n").instances.ravel().tolist() == [2.141, 7.62]


@pytest.mark.parametrize(
    "error", ["#NV", "#NULL!", "#¡DIV/0!", "#ЗНАЧ!", "#Н/Д", "#NOM?", "#N/D", "#BEZUG!", "#WERT!"]
)
def test_a_spreadsheets_error_is_missing_in_any_language(error):
    for one, other in ((1, 0), ("tumor", "normal")):
        bags = read(f"bag,label,f\na,{one},1\na,{one},{error}\nb,{other},3\nc,{error},4\n")
        assert (bags.labels.tolist(), np.isnan(bags.instances).sum()) == ([one, other, None], 1)


@pytest.mark.parametrize(
    "content", ["bag;f;g\na;0,5;6.643\na;1,25;5.893\n", "bag;f;g\na;0.5;6,643\na;1.25;5.893\n"]
)
def test_the_other_mark_before_three_digits_is_a_question(content):
    assert reading(content).question.keyword == "decimal"
    assert read(content, decimal="both").instances.tolist() == [[0.5, 6.643], [1.25, 5.893]]


def test_a_row_that_is_left_out_takes_its_text_along():
    assert_is_the_dataset(
        read(text([HEADER, *ROWS[:9], ["", 1, "oops", 2, 3, 4, 5], *ROWS[9:]]), blanks="empty")
    )


def test_saved_bags_whose_last_row_is_their_mean_open_whole():
    bags = milviz.Bags.from_arrays([*BAGS, X.mean(axis=0)[None]])
    assert len(read(milviz.to_csv(bags))) == 13


def test_classes_may_start_with_a_hash():
    assert read("bag,label,f\na,#AB,1\nb,#CD,2\n").labels.tolist() == ["#AB", "#CD"]


def test_stray_text_can_be_treated_as_missing_or_its_column_left_out():
    content = CLEAN.replace(str(X[5, 1]), "n.d.")
    as_missing, without = reading(content).question.answers.values()
    assert np.argwhere(np.isnan(read(content, **as_missing).instances)).tolist() == [[5, 1]]
    assert read(content, **without).feature_names == ("f1", "f3", "f4", "f5")


def test_a_merged_cell_fills_its_range_and_its_export_is_a_question():
    frame = FRAME.assign(patient=[f"p{owner // 3}" for owner in OWNERS])
    merged = saved(frame.set_index(["patient", "bag", "label"]).to_excel)
    exported = pd.read_excel(pa.BufferReader(merged), engine="openpyxl").to_csv(index=False)
    assert reading(exported).question.keyword == "blanks"
    for bags in (read(merged), read(exported, blanks="above")):
        assert_is_the_dataset(bags)
        assert bags.groups.tolist() == [f"p{n // 3}" for n in range(12)]
    assert len(read(exported, blanks="empty").instances) == 12


def test_declared_types_rule():
    assert read(relational("{NA,EU,eu}", ["NA", "EU", "eu"] * 4)).classes.tolist() == ["EU", "NA", "eu"]
    grades = np.arange(12) / 2
    assert read(relational("{" + ",".join(map(str, grades)) + "}", grades)).task == "multiclass"
    assert read(relational("numeric", [1, 2, 3] * 4)).task == "regression"
    assert read(LAYOUTS["relational ARFF"]).positive == 1


def test_large_ids_stay_apart_beside_a_null():
    patients = [None if owner == 11 else 2**60 + int(owner) for owner in OWNERS]
    assert len(set(read(parquet(patient=patients)).groups)) == 12


def test_an_estimator_takes_sparse_bags():
    model = milviz.BARTMIP().fit([sparse.csr_array(bag) for bag in BAGS], LABELS)
    scores = model.decision_function([sparse.coo_matrix(bag) for bag in BAGS])
    np.testing.assert_array_equal(scores, milviz.BARTMIP().fit(BAGS, LABELS).decision_function(BAGS))


def test_rows_are_numbered_as_in_a_spreadsheet():
    content = 'Title\n\nbag,f,note\na,1,"two\nlines"\n\na,2,x\nb,oops,x\n'
    assert "Row 7 of d.csv has 'oops'" in reading({"d.csv": content}).question.text
