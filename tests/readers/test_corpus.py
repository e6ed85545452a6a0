"""Real public files, which are not part of the project: MILVIZ_CORPUS names their folder."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import milviz
import milviz.readers

CORPUS = Path(os.environ.get("MILVIZ_CORPUS", ""))
pytestmark = [
    pytest.mark.skipif(not os.environ.get("MILVIZ_CORPUS"), reason="MILVIZ_CORPUS is not set"),
    pytest.mark.filterwarnings("ignore::milviz.readers.LeftOutWarning"),
]


def expected(*outcomes):
    lines = (CORPUS / "expected.csv").read_text().splitlines() if os.environ.get("MILVIZ_CORPUS") else []
    return [pytest.param(row, id=row["file"]) for row in csv.DictReader(lines) if row["outcome"] in outcomes]


@pytest.mark.parametrize("row", expected("read", "ask"))
def test_a_file_gives_its_counts(row):
    parsed = milviz.readers.open_paths(CORPUS / row["file"])
    reading = milviz.readers.interpret(parsed)
    if row["outcome"] == "ask" and (question := reading.question):
        reading = milviz.readers.interpret(
            parsed, **{question.keyword: next(iter(question.options.values()))}
        )
    bags = reading.bags
    assert (len(bags), len(bags.instances)) == (int(row["bags"]), int(row["instances"]))
    assert bags.n_features == int(row["features"]) or f"the {bags.n_features} columns in use" in row["note"]
    if row["class_sizes"]:
        assert sorted(np.unique(bags.labels, return_counts=True)[1]) == list(
            map(int, row["class_sizes"].split())
        )
    assert not [finding for finding in milviz.check_up(bags) if finding.serious]


@pytest.mark.parametrize("row", expected("refuse"))
def test_a_file_is_refused(row):
    with pytest.raises(milviz.InputError, match=r"plain arrays|positions"):
        milviz.read_bags(CORPUS / row["file"])


def scaled(path):
    bags = milviz.read_bags(path)
    return bags.replace(instances=(bags.instances - bags.instances.min(0)) / np.ptp(bags.instances, axis=0))


@pytest.mark.parametrize("row", [row for row in expected("read") if row.values[0]["instances"] == "476"])
def test_every_musk1_file_holds_the_same_bags(row):
    bags, reference = scaled(CORPUS / row["file"]), scaled(CORPUS / "clean1.data")
    match = cdist([bag.mean(0) for bag in bags], [bag.mean(0) for bag in reference]).argmin(axis=1)
    assert sorted(match) == list(range(92))
    assert ((bags.labels == bags.positive) == reference.labels[match]).all()
    assert max(cdist(bag, reference[n]).min(axis=1).max() for bag, n in zip(bags, match, strict=True)) < 1e-3
