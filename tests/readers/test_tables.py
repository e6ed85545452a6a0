import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import milviz
from milviz.readers import LeftOutWarning, with_role
from tests.helpers.files import (
    CLEAN,
    HEADER,
    IDS,
    LABELS,
    OWNERS,
    ROWS,
    X,
    assert_is_the_dataset,
    read,
    reading,
    saved,
    text,
    zipped,
)

FRAME = pd.DataFrame(ROWS, columns=HEADER)
PLACES = np.concatenate([np.arange(size) for size in np.bincount(OWNERS)])
SPELLINGS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "space after commas": CLEAN.replace(",", ", "),
    "space before quotes": text([[f'"{cell}"' for cell in row] for row in [HEADER, *ROWS]], ", "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "title": "My bags, 2024\n\n" + CLEAN,
    "padded title": "My bags,,,,,,\nRows,31,,,,,\n,,,,,,\n" + CLEAN,
    "units": text([HEADER, ["", "", *["-"] * 5], *ROWS]),
    "blank rows": CLEAN.replace("\nm3", "\n\n  \n,,,,,,\nm3"),
    "totals": CLEAN + "Total,,1,2,3,4,5\n",
    "upper-case padded header": text([[f" {name.upper()} " for name in HEADER], *ROWS]),
    "header in a comment": "# " + CLEAN,
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "pandas index": FRAME.to_csv(),
    "pandas column numbers": pd.DataFrame(ROWS).to_csv(),
    "R row names": text([HEADER, *([n + 1, *row] for n, row in enumerate(ROWS))]),
    "unknown names": text([["Stoff", "Wirkung", *HEADER[2:]], *ROWS]),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"a/data.csv": CLEAN, "__MACOSX/a/._data.csv": "\0", "README.txt": "hello"}),
    "xlsx": saved(lambda file: FRAME.to_excel(file, startrow=2, startcol=1, index=False)),
    "Parquet": saved(FRAME.to_parquet),
    "label, bag": text([row[1], int(row[0][1:]), *row[2:]] for row in ROWS),
    "bag first, label last": text([row[0], *row[2:], row[1]] for row in ROWS),
    "bag and label last": text([*row[2:], int(row[0][1:]), row[1]] for row in ROWS),
    "UCI": text([row[0], f"c{n}", *row[2:], f"{row[1]}."] for n, row in enumerate(ROWS)),
    "counter, bag, label": text([n, int(row[0][1:]), *row[1:]] for n, row in enumerate(ROWS)),
    "instance number and label": text(
        [*row[:2], place + 1, int(row[1] and not place), *row[2:]]
        for place, row in zip(PLACES, ROWS, strict=True)
    ),
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_table_reads_the_same_however_it_is_written(content):
    assert_is_the_dataset(read(content))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ("bénin", "sévère")),
        ("cp1252", ("groß", "Müller")),
        ("gbk", ("阳性", "阴性")),
        ("cp1252", ("Durée Température", "Côté")),
        ("cp1251", ("опухоль", "норма")),
        ("cp932", ("陽性", "陰性")),
        ("utf-8", ("肿瘤", "é")),
    ],
)
def test_encodings_are_found(encoding, names):
    content = text([HEADER, *([row[0], names[row[1]], *row[2:]] for row in ROWS)]).encode(encoding)
    assert_is_the_dataset(read(content), [names[label] for label in LABELS])


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1252", ("T °C", "a")), ("gb18030", ("肿瘤", "正常")), ("cp932", ("あり", "なし"))],
)
def test_tied_encodings_are_a_question_that_shows_the_readings(encoding, names):
    content = text([HEADER, *([row[0], names[row[1]], *row[2:]] for row in ROWS)]).encode(encoding)
    caption = next(key for key, value in reading(content).question.options.items() if value == encoding)
    assert names[0] in caption or names[1] in caption
    assert_is_the_dataset(read(content, encoding=encoding), [names[label] for label in LABELS])


def test_an_encoding_can_be_given():
    assert read("bag,f\nбаг,1\nбаг,2\n".encode("koi8-r"), encoding="koi8-r").ids.tolist() == ["баг"]


def test_ids_stay_as_written():
    assert read("bag,f\n007,1\n7,2\nNA,3\n7.0,4\n7,5\n").ids.tolist() == ["007", "7", "NA", "7.0"]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.permutations(range(len(ROWS))), st.sampled_from(",;\t "), st.booleans(), st.booleans())
def test_scattered_rows_give_the_same_bags(order, separator, has_header, numbered):
    rows = [[OWNERS[n] if numbered else ROWS[n][0], *ROWS[n][1:]] for n in order]
    bags = read(text([HEADER] * has_header + rows, separator))
    clean = read(CLEAN)
    assert dict(zip(bags.contents, bags.labels, strict=True)) == dict(
        zip(clean.contents, LABELS, strict=True)
    )


def test_headerless_features_are_numbered_without_the_other_columns():
    assert read(SPELLINGS["UCI"]).feature_names == ("1", "2", "3", "4", "5")


def test_groups_positions_and_instance_labels_stay_beside_the_features():
    bags = read(
        "slide,patient,label,instance_label,x,y,f1,f2\n"
        "a,p,1,0,0,8,.1,.2\nb,p,0,0,4,0,.3,.4\na,p,1,1,2,9,.5,.6\n"
    )
    assert bags.instances.tolist() == [[0.1, 0.2], [0.5, 0.6], [0.3, 0.4]]
    assert bags.positions.tolist() == [[0, 8], [2, 9], [4, 0]]
    assert (bags.groups.tolist(), bags.instance_labels.tolist()) == (["p", "p"], [0, 1, 0])


def test_x_and_y_alone_are_features():
    assert read("bag,x,y\na,0,1\na,1,0\nb,1,3\nb,2,0\n").feature_names == ("x", "y")


@pytest.mark.parametrize(
    ("classes", "positive"),
    [("1 0", 1), ("-1 +1", 1), ("1 2", None), ("non-musk musk", "musk"), ("No Yes", "Yes"), ("a b", None)],
)
def test_a_class_is_positive_only_beyond_doubt(classes, positive):
    assert read("bag,label,f\na,{},1\nb,{},2\n".format(*classes.split())).positive == positive


def test_blank_labels_are_unlabelled_and_the_rest_stay_ints():
    assert read("bag,label,f\na,1.0,1\nb,,2\nc,0,3\n").labels.tolist() == [1, None, 0]


def test_quantities_are_inferred_and_can_be_switched():
    content = "bag,label,f\na,0.5,1\nb,1.5,2\nc,3,3\n"
    assert (read(content).task, read(content, quantities=False).task) == ("regression", "multiclass")


def test_a_bag_is_positive_if_any_instance_is():
    content = "bag,label,f\na,{0},1\na,{1},2\nb,{0},3\n"
    bags = read(content.format(0, 1))
    assert (bags.labels.tolist(), bags.instance_labels.tolist()) == ([1, 0], [0, 1, 0])
    assert any("Mixed labels in 1" in note for note in bags.notes)
    assert reading(content.format("z", "k")).question.keyword == "positive"
    assert read(content.format("z", "k"), positive="k").labels.tolist() == ["k", "z"]


@pytest.mark.parametrize("header", [[HEADER], []])
def test_ids_that_restart_for_each_class_are_a_question(header):
    content = text(header + [[owner % 6, *row[1:]] for owner, row in zip(OWNERS, ROWS, strict=True)])
    keywords = {} if header else {"label": "column 2"}
    assert reading(content).bags is None
    assert reading(content, **keywords).question.keyword == "recurring"
    assert_is_the_dataset(read(content, recurring="split", **keywords))
    assert len(read(content, recurring="merge", **keywords)) == 6


def test_labels_that_were_not_picked_are_no_features():
    content = text(
        [["bag", "wren", "owl", *HEADER[2:]], *([*r[:2], int(r[0][1:]) % 2, *r[2:]] for r in ROWS)]
    )
    asked = reading(content)
    assert list(asked.question.options.values()) == ["wren", "owl", False]
    assert [column.role for column in asked.columns[:2]] == ["bag", None]
    assert_is_the_dataset(read(content, label="wren"))


@pytest.mark.parametrize("content", [CLEAN, text(ROWS)])
def test_an_unused_label_is_no_feature(content):
    bags = read(content, label=False)
    assert bags.labels is None
    np.testing.assert_array_equal(bags.instances, X)


def test_a_comma_that_could_mark_thousands_is_a_question():
    content = "bag;f\na;1,234\nb;12\n"
    assert reading(content).question.keyword == "decimal"
    assert [read(content, decimal=mark).instances[0, 0] for mark in ",."] == [1.234, 1234]
    assert read("bag;f;g\na;1.234;0,5\nb;12;1.000,5\n").instances.tolist() == [[1234, 0.5], [12, 1000.5]]


def test_spaces_may_group_digits():
    assert read("bag;f\na;1 234 567,5\na;12\u00a0000\n").instances.ravel().tolist() == [1234567.5, 12000]


def test_missing_cells_stay_missing():
    assert np.isnan(read("bag,f,g\na,,1\na,n/a,2\nb,?,3\nb,4,#DIV/0!\n").instances).sum() == 4


def test_a_stray_word_is_named_rather_than_costing_the_column():
    question = reading(CLEAN.replace(str(X[5, 1]), "about 3")).question
    assert "Row 7 of data has 'about 3' in 'f2'" in question.text
    assert "'about 3'" in reading(text(ROWS).replace(str(X[0, 0]), "about 3")).question.text


def test_roles_can_be_changed():
    keywords = with_role(with_role({}, "f1", "ignored"), "f2", "position")
    assert keywords == {"ignore": ["f1"], "position": ["f2"]}
    assert read(CLEAN, **keywords).feature_names == ("f3", "f4", "f5")
    keywords = with_role(with_role(keywords, "f1", "feature"), "label", "feature")
    bags = read(CLEAN, **keywords)
    assert (bags.feature_names, bags.labels) == (("label", "f1", "f3", "f4", "f5"), None)


def test_python_warns_of_what_is_left_out_and_names_the_keyword_that_settles_a_question(folder):
    path = folder({"a.csv": FRAME.assign(colour="red").to_csv(index=False), "b.csv": "bag;f\na;1,234\n"})
    with pytest.warns(LeftOutWarning, match="colour"):
        assert milviz.read_bags(path / "a.csv").ids.tolist() == IDS.tolist()
    with pytest.raises(milviz.InputError, match="decimal=','"):
        milviz.read_bags(str(path / "b.csv"))
