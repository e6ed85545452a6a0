"""What the README and docs of release 0.1 promised still works.

In the specimens, examples.txt has each page's Python blocks, and names.txt each name with its arguments.
"""

import inspect
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest

import milviz
from milviz.predict.methods import METHODS
from tests.helpers.files import BAGS, CLEAN, HEADER, IDS, LABELS, OWNERS, ROWS, X, npy, npz, table, text

SPECIMENS = Path(__file__).parent / "specimens" / "release-0.1"
NAMES = {
    name: arguments for name, *arguments in map(str.split, (SPECIMENS / "names.txt").read_text().splitlines())
}
EXAMPLES = dict(
    re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", (SPECIMENS / "examples.txt").read_text(), re.M | re.S)
)
TOY = milviz.make_toy("key-instance", 12, 4)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_keeps_its_arguments_in_their_order(name):
    public = pkgutil.resolve_name(name)
    if arguments := NAMES[name]:
        assert list(inspect.signature(public).parameters)[: len(arguments)] == arguments


def run_examples(page):
    variables = {"milviz": milviz}
    exec(EXAMPLES[page], variables)
    return variables


def test_the_readme_prints_its_scores(capsys):
    run_examples("README.md")
    accuracy = re.search(r"'accuracy': ([\d.]+)", capsys.readouterr().out)[1]
    assert 0.85 < float(accuracy) < 0.97


def test_the_examples_of_reading(tmp_path, monkeypatch, musk1):
    monkeypatch.chdir(tmp_path)
    Path("musk1.csv").write_bytes(milviz.to_csv(musk1))
    Path("labels.csv").write_text(table(slide_id=IDS, grade=LABELS))
    Path("slides").mkdir()
    for name, bag in zip(IDS, BAGS, strict=True):
        Path("slides", f"{name}.npy").write_bytes(npy(bag))
    bags = run_examples("docs/formats.md")["bags"]
    assert dict(zip(bags.ids, bags.labels, strict=True)) == dict(zip(IDS, LABELS, strict=True))


def test_the_examples_of_the_api():
    variables = run_examples("docs/python.md")
    assert len(set(variables["clusters"].labels_)) == 20
    assert len(variables["costs"]) == 28 and variables["costs"][-1] < variables["costs"][0]


def test_the_examples_of_the_other_methods():
    results = run_examples("docs/rivals.md")["results"]
    assert {"BARTMIP", "BP-MIP", "MIL-GCC", "Attention MIL", "Citation-kNN", "miGraph", "MILES"} <= set(
        results
    )
    assert min(result.score for result in results.values()) > 0.7


def test_the_example_of_rpcl():
    assert run_examples("docs/rpcl.md")["model"].cluster_centers_.shape == (4, 2)


def test_the_examples_of_scoring():
    result = run_examples("docs/scoring.md")["result"]
    low, high = result.interval()
    assert 0.7 < low < result.score < high <= 1


def test_no_page_of_examples_is_passed_over():
    pages = ("formats", "python", "rivals", "rpcl", "scoring")
    assert list(EXAMPLES) == ["README.md", *(f"docs/{page}.md" for page in pages)]


def test_a_method_keeps_its_key_and_its_record():
    networks = {"bpmip-linear", "bpmip", "milgcc", "attention"}
    assert {"bartmip", "statistics", "citation-knn", "migraph", "miles", *networks} <= set(METHODS)
    model = METHODS["bartmip"].make(scaling="none", seed=3, regression=True)
    assert (type(model), model.scaling, model.random_state) == (milviz.BARTMIPRegressor, "none", 3)


@pytest.mark.filterwarnings("ignore::milviz.readers.LeftOutWarning")
def test_the_keywords_of_reading(tmp_path):
    path = tmp_path / "bags.csv"
    header = ["m", "c", "who", "mark", "east", "north", "é", "skipped", "fold"]
    path.write_text(
        text([header, ["a", "u", "p", 1, 0, 1, "1,234", 5, 1], ["a", "u", "p", 0, 2, 3, "2,500", 6, 2]], ";")
        + text([["b", "v", "q", 0, 4, 5, "3,125", 7, 3]], ";"),
        encoding="cp1252",
    )
    roles = dict(bag="m", label="c", group="who", instance_label="mark", position=["east", "north"])
    reading = dict(encoding="cp1252", decimal=",", positive="u", quantities=False, recurring="merge")
    bags = milviz.read_bags(path, ignore=["skipped"], include=["fold"], **roles, **reading)
    assert (bags.feature_names, bags.instances.tolist()) == (
        ("é", "fold"),
        [[1.234, 1], [2.5, 2], [3.125, 3]],
    )
    assert (bags.positive, bags.groups.tolist(), bags.instance_labels.tolist()) == (
        "u",
        ["p", "q"],
        [1, 0, 0],
    )
    assert bags.positions.tolist() == [[0, 1], [2, 3], [4, 5]]
    path.write_text(CLEAN)
    bags = milviz.read_bags(path, features=["f2"], label=False)
    assert (bags.feature_names, bags.labels) == (("f2",), None)
    path.write_bytes(npz(features=X, bag_ids=IDS[OWNERS], labels=LABELS))
    assert milviz.read_bags(path, bag_order="appearance").labels.tolist() == LABELS.tolist()
    path.write_bytes(npz(bags=np.arange(24.0).reshape(2, 3, 4), labels=[0, 1]))
    assert milviz.read_bags(path, transpose=True)[0].shape == (4, 3)


def test_what_is_left_out_warns_and_bad_input_is_a_value_error(tmp_path):
    path = tmp_path / "bags.csv"
    path.write_text(text([[*HEADER, "remark"], *([*row, f"row {n}"] for n, row in enumerate(ROWS))]))
    with pytest.warns(milviz.readers.LeftOutWarning, match="remark"):
        milviz.read_bags(path)
    with pytest.raises(ValueError, match="no file"):
        milviz.read_bags(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("name", "keyword", "values"),
    [
        ("BAMIC", "init", ["random", "partition", "k-medoids++"]),
        ("BAMIC", "scaling", ["auto", "min-max", "z-score", "none"]),
        ("BARTMIP", "distance", ["average", "maximal", "minimal", "all"]),
        ("BARTMIP", "n_clusters", [0.5, 3]),
        ("BPMIP", "hidden", [0]),
    ],
)
def test_documented_values_are_taken(name, keyword, values):
    for value in values:
        assert len(getattr(milviz, name)(**{keyword: value}).fit(TOY).predict(TOY)) == len(TOY)


@pytest.mark.parametrize(
    ("name", "defaults"),
    [
        ("BARTMIP", dict(n_clusters=0.6, distance="average", scaling="auto", random_state=0)),
        ("BPMIP", dict(hidden=80, epochs=60, learning_rate=0.02, weight_decay=0.002)),
        ("MILGCC", dict(n_nodes=20, beta=1, keep=0.6, hidden=60, epochs=40, learning_rate=0.003)),
        ("AttentionMIL", dict(hidden=64, epochs=60, learning_rate=0.005, weight_decay=0.05)),
        ("CitationKNN", dict(references=3, citers=5)),
        ("MIGraph", dict(C=100, gamma=2)),
        ("MILES", dict(C=100, gamma=1)),
        ("RPCL", dict(epochs=80, alpha=0.01, beta=0.001)),
    ],
)
def test_documented_defaults_stand(name, defaults):
    assert defaults.items() <= getattr(milviz, name)().get_params().items()


def test_the_attributes_of_the_networks_and_miles():
    model = milviz.MILGCC(epochs=2).fit(TOY, TOY.labels, watch=TOY.subset([0, 1, 2]))
    assert len(model.loss_curve_) == 3
    assert (model.score_history_.shape, model.watched_history_.shape) == ((3, 12, 2), (3, 3, 2))
    stages = model.stages(TOY, 1)
    assert stages.adjacency.shape == (4, 4)
    assert [len(part) for part in (stages.node_of, stages.nodes, stages.importance, stages.kept)] == [4] * 4
    assert milviz.AttentionMIL(epochs=2).fit(TOY).instance_scores(TOY[1]).sum() == pytest.approx(1, abs=1e-5)
    assert milviz.MILES(positive=1).fit(TOY).prototypes_.shape[1] == 2


@pytest.mark.parametrize("density", ["none", "radius", "auto"])
def test_the_attributes_of_rpcl(density):
    points, _ = milviz.noisy_blobs(3, n_dims=2, seed=0)
    model = milviz.RPCL(5, density=density).fit(points)
    frames = len(model.history_epochs_)
    assert (model.history_.shape, model.kept_history_.shape) == ((frames, 5, 2), (frames, 5))
    assert model.kept_.sum() == model.n_clusters_
    assert model.density_.mean() == pytest.approx(1)


def test_the_protocols_and_the_search():
    protocols = milviz.Protocol("loo"), milviz.Protocol(3, by_group=False, twins_together=False)
    assert [milviz.evaluate(milviz.BARTMIP(), TOY, each).n_folds for each in protocols] == [12, 3]
    search = milviz.TunedBARTMIP(grid={"n_clusters": [0.5, 1.0]}, blend=0)
    assert milviz.evaluate(search, TOY, milviz.make_toy("key-instance", 10, 4, seed=1)).score == 1
    assert len(milviz.grid_cells(milviz.BARTMIP(), milviz.preset_grid())) == 48
