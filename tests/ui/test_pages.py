"""The pages without a browser."""

import re
from pathlib import Path

import numpy as np
import pytest

import milviz
from milviz.analyses.pages import PAGES
from milviz.datasets.toys import TOYS
from milviz.figures.report import html_report
from milviz.predict.methods import METHODS
from milviz.ui.state.uploads import Source, read
from milviz.ui.state.visitor import CACHE, Visitor
from tests.helpers.pages import QUICK, RESULT_PAGES, ROOT, charts, last_run, output, text, visit


def toy(**changes):
    return milviz.make_toy("key-instance", 12).replace(**changes)


AWKWARD = {
    "unlabelled": toy(labels=None, positive=None),
    "partly labelled": toy(labels=np.array(["a", "b"] * 5 + [None] * 2), positive=None),
    "one class": toy(labels=np.ones(12, int)),
    "one bag": toy().subset([0]),
    "three bags": toy().subset([0, 1, 2]),
    "four bags": toy().subset([0, 1, 2, 3]),
    "one-instance bags": milviz.Bags.from_arrays(
        np.random.default_rng(0).normal(size=(12, 1, 5)), [0, 1] * 6
    ),
    "one feature": toy(instances=toy().instances[:, :1], feature_names=("x",)),
    "duplicate bags": toy().subset([0, 1, 2, 3] * 3),
    "constant columns": toy(instances=np.c_[toy().instances, np.ones((96, 2))], feature_names=tuple("abcd")),
    "all distances zero": toy(instances=np.ones((96, 2))),
    "a missing cell": toy(instances=np.where(np.arange(192).reshape(96, 2) == 7, np.nan, toy().instances)),
    "a class per bag": toy(labels=np.arange(12), positive=None),
    "quantities": milviz.make_toy("affinity", 12),
    "groups": toy(groups=np.array(list("aabbccddeeff"))),
}


PREDICTING = ("predict", "bartmip", "tune", "networks", "compare")
# The pages that must refuse such data, and the cause that they must give. All others must draw it.
REFUSALS = {
    "unlabelled": dict.fromkeys(PREDICTING, "have no labels"),
    "one class": dict.fromkeys(PREDICTING, "have one class"),
    "one bag": dict.fromkeys(PREDICTING, "have one class"),
    "three bags": dict.fromkeys(PREDICTING, "train on a single class"),
    "four bags": {"tune": "train on a single class"},
    "duplicate bags": {"tune": "train on a single class"},
    "all distances zero": dict.fromkeys(PREDICTING, "too few different bags"),
    "a missing cell": dict.fromkeys(RESULT_PAGES, "has a missing value in column y"),
    "quantities": {"networks": "these labels are quantities"},
}


@pytest.mark.parametrize("page", ["data", *RESULT_PAGES])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_data_gets_a_result_or_its_true_cause(page, name):
    methods = "bartmip" if name == "quantities" else "bartmip,citation-knn"
    app = visit(page, AWKWARD[name], methods=methods, points="bags", **QUICK)
    has_result = bool(app.session_state["visitor"].runs) or page == "data"
    if cause := REFUSALS.get(name, {}).get(page):
        assert cause in text(app) and not has_result
    else:
        assert charts(app) and has_result, text(app)


@pytest.mark.parametrize("show", ["errors", "why", "new", "table"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_has_the_panels(method, show):
    app = visit("predict", data="key-instance", method=method, show=show, new="outlier", repeats=1, **QUICK)
    if show == "table" and not hasattr(METHODS[method].make(), "transform"):
        assert "show = table, which is not one of" in text(app)
    else:
        assert charts(app) and last_run(app).settings["show"] == show and "The link has" not in text(app)


@pytest.mark.parametrize("show", ["table", "errors", "learners", "why", "new"])
@pytest.mark.parametrize("name", ["four bags", "partly labelled", "one feature", "quantities"])
def test_bartmips_views_on_awkward_data(show, name):
    app = visit("bartmip", AWKWARD[name], show=show)
    assert last_run(app).settings["show"] == show and (charts(app) or show == "new")
    assert text(app).count("notice warning") == text(app).count("not clearly better than chance")


@pytest.mark.parametrize("page", PAGES)
def test_every_control_has_help(page):
    app = visit(page, data="key-instance", methods="bartmip", **QUICK)
    kinds = (
        "selectbox",
        "slider",
        "select_slider",
        "number_input",
        "toggle",
        "button_group",
        "button",
        "text_input",
    )
    controls = [control for kind in kinds for control in app.get(kind)]
    assert controls and all(control.proto.help for control in controls)


@pytest.mark.parametrize("name", TOYS)
def test_toys_are_drawn_as_bags(name):
    assert any(trace.get("fill") for trace in charts(visit("bamic", data=name))[0]["data"])


@pytest.mark.parametrize(
    ("page", "settings"),
    [
        (
            "bamic",
            dict(k=7, start="partition", restarts=5, distance="maximal", beside="seed", below="starts"),
        ),
        ("bamic", dict(data="outlier", start="picked", picks="3,4,9", edits="0__9_4", toy_noise=0.7)),
        ("bamic", dict(data="musk2", summarise=5, subsample=40)),
        ("quality", dict(also="minimal", runs=10, seed=4)),
        ("quality", dict(data="elephant", measures="shape", ks="2,9")),
        ("map", dict(map="MDS", scaling="z-score")),
        ("distances", dict(a=5, b=70, distance="minimal")),
        ("bartmip", dict(learner="logistic", medoids=0.3, repeats=2, show="learners")),
        ("bartmip", dict(protocol="test", first=60, show="why", all_variants=1)),
        ("bartmip", dict(data="affinity", learner="mlp", folds=3, show="why")),
        ("bartmip", dict(data="five-classes", toy_bags=20, protocol="loo", learner="knn", use_k=1)),
        ("tune", QUICK | {"grid.learners": "knn,logistic", "twins": 0}),
        ("tune", QUICK | dict(data="affinity")),
        ("tune", dict(method="citation-knn", folds=3)),
        ("predict", dict(data="key-instance", folds=3, show="why")),
        ("predict", dict(data="affinity", folds=3, repeats=1, show="new", new="noise", new_bag=4)),
        ("predict", dict(method="distance-svm", distance="energy", repeats=1, show="table")),
        ("predict", dict(method="attention", data="digit-bags", epochs=20, folds=2, repeats=1, show="why")),
        ("compare", dict(methods="citation-knn,statistics", tuned=1, folds=3)),
        ("distances", dict(distance="emd", b=9)),
        ("bamic", dict(distance="chamfer", beside="energy")),
        ("compare", {"methods": "bartmip,citation-knn,statistics", "with": "outlier", "folds": 3}),
        ("bartmip", dict(data="outlier", show="new", new="noise")),
        ("quality", dict(data="outlier", bands="2_0.9_0.2_nan_nan", runs=3)),
        ("networks", dict(network="milgcc", epochs=10, beta=0.5)),
        ("networks", dict(network="attention", epochs=10, data="five-classes")),
        ("rpcl", dict(points="instances")),
        ("rpcl", dict(points="bags", units=5)),
    ],
)
def test_the_script_gives_the_pages_numbers(page, settings):
    run = last_run(visit(page, **settings))
    printed = output(run)
    assert all(line in printed for line in expected_lines(page, run)), printed
    restored = last_run(visit(page, **run.link))
    assert (restored.script, restored.headline) == (run.script, run.headline)


def expected_lines(page, run):
    """The headline's figures as the script must print them, each with the words that say what it is."""
    headline = run.headline
    if page == "bamic":
        return re.findall(r"(?:cost|purity|entropy) [\d.]+", headline)
    if page == "quality":
        lines = run.tables["Curves"].groupby(["distance", "start"])
        return [line.iloc[:, 2:].to_string(float_format="%.3f") for _, line in lines]
    if page == "rpcl":
        return [f"{name} {count} units stay" for count, name in re.findall(r"(\d+) \(([^:)]+)", headline)]
    if page == "tune":
        return [headline.partition(", best cell")[0], f"best cell {run.tables['Grid'].iloc[0, -2]}"]
    patterns = dict(map=r".*", distances=r"\w+ distance \S+", compare=r".*(?= \()")
    return [re.search(patterns.get(page, r"(accuracy|R²) \S+ \([^)]*\)"), headline)[0]]


def test_the_pages_defaults_are_the_estimators(musk1):
    protocol = milviz.Protocol(repeats=milviz.usual_repeats(musk1))
    assert milviz.evaluate(milviz.BARTMIP(), musk1, protocol).headline in last_run(visit("bartmip")).headline
    assert "milviz.BAMIC()" in last_run(visit("bamic")).script


def test_only_musk1_gets_the_papers_bands(musk1):
    assert "partition start: 12 of 12" in text(visit("quality", musk1.subset(range(91, -1, -1))))
    assert "paper" not in text(visit("quality", data="musk2", runs=3))
    assert "your reference: average, random start: 1 of 2" in text(
        visit("quality", data="outlier", bands="2_0.9_0.2_5_0.1")
    )


@pytest.mark.parametrize("bands", ["2_70_1_0_0", "999_0.7_0_0_0", "nan_0.7_0_0_0"])
def test_impossible_reference_values_are_refused(bands):
    app = visit("quality", data="outlier", bands=bands)
    assert "your reference values" in text(app) and not charts(app)


@pytest.mark.parametrize("page", ["bamic", "bartmip", "data"])
def test_a_link_to_an_upload_never_shows_other_data(page):
    app = visit(page, data="file:theirs.csv:0123456789")
    assert "needs the file theirs.csv" in text(app) and not charts(app)


def test_too_many_bags_are_offered_a_subsample():
    bags = milviz.Bags.from_arrays(np.random.default_rng(0).normal(size=(8001, 1, 2)), np.arange(8001) % 2)
    app = visit("bamic", bags)
    assert "take up to 8,000" in text(app) and not charts(app)
    app.button[0].click().run()
    assert "2,000 of the 8,001" in text(app) and charts(app)


def test_long_work_is_estimated_first_and_a_summary_is_marked(monkeypatch):
    monkeypatch.setattr("milviz.ui.panels.limits.distance_seconds", lambda bags, _: len(bags.instances) / 20)
    app = visit("bamic", data="musk2", summary_size=5)
    assert "will take about 5 min" in text(app) and not charts(app)
    app.button[0].click().run()
    assert charts(app) and "Approximate" in text(app) and "Approximate" in html_report([last_run(app)])


def test_the_script_of_an_upload_reads_the_file_with_the_same_roles(tmp_path, monkeypatch, capsys):
    files = (("it's mine.csv", (ROOT / "sample_data" / "example.csv").read_bytes()),)
    guest, upload = Visitor(), read(Source(files), {"ignore": ["height"]})
    guest.uploads[upload.name] = upload
    run = last_run(visit("bamic", guest=guest, data=upload.dataset.key))
    monkeypatch.chdir(tmp_path)
    Path(upload.name).write_bytes(files[0][1])
    exec(run.script, {})
    assert capsys.readouterr().out.strip().replace("\n", ", ") == run.headline


def test_a_link_cannot_name_a_path():
    for key in (ROOT / "sample_data" / "example.csv", "../sample_data/musk1", "file:sample_data/example.csv"):
        assert not charts(visit("data", data=key))


def test_a_feature_that_copies_the_label_is_pointed_out_beside_the_score():
    leaky = np.c_[toy().instances, np.repeat(toy().labels, 8)]
    assert "See the Data page" in text(visit("bartmip", toy(instances=leaky, feature_names=tuple("xyz"))))


def test_the_history_lists_runs_and_the_report_escapes_text():
    guest = Visitor()
    visit("bamic", toy(ids=np.array([f"<img src=x{at}>" for at in range(12)])), guest)
    visit("bartmip", guest=guest)
    assert visit("history", guest=guest).dataframe[0].value["page"].tolist() == ["BARTMIP", "BAMIC"]
    report = html_report(guest.runs)
    assert "<img src=x" not in report and "&lt;img src=x0" in report and "<script src" not in report
    assert guest.runs[0].fingerprint in report and "scikit-learn 1." in report


def test_a_visitors_data_is_freed():
    guest, before = Visitor(), CACHE.size
    visit("bamic", toy(), guest)
    assert CACHE.size > before
    guest.free()
    assert CACHE.size == before and not guest.uploads and not guest.runs
