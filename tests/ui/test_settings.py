"""What is on screen is what was used, and nothing else is on screen."""

from urllib.parse import parse_qsl

import numpy as np
import pytest

import milviz
from milviz.ui.state.visitor import Visitor
from tests.helpers.pages import (
    QUICK,
    charts,
    choose,
    controls,
    go_back,
    go_to,
    last_run,
    link,
    output,
    press,
    text,
    upload_of,
    visit,
)

SHARED = {"data", "distance", "k", "scaling", "seed"}


@pytest.mark.parametrize(
    ("page", "settings", "shown"),
    [
        ("data", {}, {"data", "scaling"}),
        ("bamic", {}, SHARED),
        ("bamic", dict(start="picked", picks="1,5,9"), {"data", "distance", "scaling"}),
        ("bartmip", {}, SHARED - {"k"}),
        ("bartmip", dict(use_k=1, all_variants=1), SHARED - {"distance"}),
        ("rpcl", {}, {"seed"}),
        ("networks", {}, {"data", "scaling", "seed"}),
        ("tune", {"grid.scaling": "none"}, {"data", "seed"}),
        ("compare", dict(methods="statistics"), {"data", "scaling", "seed"}),
        ("history", {}, set()),
    ],
)
def test_the_sidebar_link_and_history_have_only_what_the_page_uses(page, settings, shown):
    app = visit(page, k=7, distance="maximal", scaling="z-score", seed=3, **QUICK, **settings)
    assert controls(app).keys() & SHARED == shown
    assert link(app).keys() & SHARED == shown - {"data"}
    if page not in ("data", "history"):
        assert last_run(app).settings.keys() & SHARED == shown


def test_another_pages_settings_wait_for_it():
    app = visit("data", data="outlier", k=7, learner="knn")
    assert link(app) == dict(data="outlier")
    assert link(go_to(app, "bamic")) == dict(data="outlier", k="7")
    assert link(go_to(app, "bartmip")) == dict(data="outlier", learner="knn")
    go_back(choose(app, "seed", 4), "bartmip", dict(data="outlier", learner="knn"))
    assert link(go_to(app, "bamic")) == dict(data="outlier", k="7")


@pytest.mark.parametrize(
    "start", [dict(start="partition", restarts=10), dict(start="picked", picks="3,40,77")]
)
def test_bamic_map_and_distances_show_one_clustering(start):
    app = visit("bamic", k=9, map="MDS", **start)
    bamic = last_run(app)
    clusters = bamic.tables["Assignments"]["cluster"]
    assert last_run(go_to(app, "map")).tables["Coordinates"]["cluster"].tolist() == clusters.tolist()
    on_map = last_run(app)
    sides = charts(go_to(app, "distances"))[1]["layout"]["xaxis"]["tickvals"]
    sizes = np.bincount(clusters)[1:]
    assert sides == pytest.approx(sizes.cumsum() - (sizes + 1) / 2)
    table = bamic.tables["Clusters"].to_string()
    assert table in output(on_map) and table in output(last_run(app))


def test_a_start_without_picks_is_not_used_on_the_map():
    app = go_to(visit("bamic", start="picked", map="MDS"), "map")
    assert controls(app)["start"].value == "random" and "start" not in link(app)


@pytest.mark.parametrize(
    ("page", "settings", "key", "value", "left"),
    [
        ("bamic", dict(start="picked", picks="1,2", canvas="UMAP"), "data", "elephant", {"canvas"}),
        ("bamic", dict(start="partition", k=9), "data", "elephant", {"start", "k"}),
        ("bamic", dict(k=9, scaling="z-score", seed=2), "data", "outlier", {"seed"}),
        ("distances", dict(data="outlier", a=4, edits="0__9_4", toy_draw=2), "data", "noise", set()),
        ("bamic", dict(data="outlier", start="picked", picks="1,2", edits="0__9_4"), "toy_draw", 1, {"data"}),
        ("bartmip", dict(data="outlier", protocol="test", first=12), "test", "noise", {"data", "protocol"}),
    ],
)
def test_a_setting_goes_with_its_subject(page, settings, key, value, left):
    assert link(choose(visit(page, **settings), key, value)).keys() == left | {key}


def test_restore_opens_the_runs_link_and_leaves_defaults_free():
    app = visit("tune", data="outlier", **QUICK)
    first = last_run(app)
    press(go_to(choose(go_to(app, "data"), "data", "noise"), "history"), "Restore")
    assert last_run(app).script == first.script and link(app) == first.link
    assert "'z-score'" in last_run(choose(app, "scaling", "z-score")).script


def test_runs_that_differ_in_a_setting_are_two_and_two_views_are_one():
    app = visit("bamic", data="outlier")
    choose(choose(app, "beside", "maximal"), "below", "starts")
    first, second = app.session_state["visitor"].runs
    assert "beside" not in first.settings and second.settings["below"] == "starts"
    beside = milviz.BAMIC(2, distance="maximal", scaling="none").fit(milviz.load_sample("outlier"))
    assert f"cost {beside.inertia_:.5g}" in second.headline and f"{beside.inertia_:.5g}" in output(second)


def test_a_link_may_spell_a_value_as_people_do():
    app = visit(
        "bamic", data="Shared_Background", distance="Maximal", scaling="minmax", k="3.0", toy_noise="0,7"
    )
    assert link(app) == dict(
        data="shared-background", distance="maximal", scaling="min-max", k="3", toy_noise="0.7"
    )
    assert "The link has" not in text(app)


@pytest.mark.parametrize(
    ("key", "given", "sentence", "kept"),
    [
        ("k", "abc", "k = abc, which is not a whole number, so k is 5", None),
        ("k", "500", "k = 500, which is not from 1 to 92, so k is 92", "92"),
        ("seed", "-3", "seed = -3, which is not from 0 to 1000000, so seed is 0", None),
        ("distance", "../x", "which is not one of average, maximal, minimal,", None),
        ("summarise", "nan", "summarise = nan, which is not a whole number", None),
        ("beside", "all", "so it is left out", None),
        ("distanse", "maximal", "distanse, which is no setting", None),
    ],
)
def test_what_a_link_gets_wrong_is_said_and_leaves_the_url(key, given, sentence, kept):
    app = visit("bamic", **{key: given})
    assert sentence in text(app) and link(app).get(key) == kept and charts(app)
    assert sentence in text(app.run()) and "The link has" not in text(choose(app, "start", "partition"))


def test_a_fault_in_another_pages_setting_is_said_on_that_page():
    app = visit("data", data="outlier", learner="svn")
    assert "The link has" not in text(app) and "learner = svn" in text(go_to(app, "bartmip"))


def test_back_after_a_hand_over_finds_the_page_as_it_was():
    app = visit("rpcl", data="bad-start", points="bags")
    before, count = link(app), last_run(app).headline
    press(app, "Hand k")
    assert link(app)["start"] == "picked" and "k" not in controls(app)
    assert f"k = {len(last_run(app).tables['Clusters'])}, the number of picked" in text(app)
    assert last_run(go_back(app, "rpcl", before)).headline == count


def test_back_and_forward_cross_a_remedy():
    instances = np.random.default_rng(0).normal(size=(12, 4, 3))
    instances[2, 1, 0] = np.nan
    app = visit("data", milviz.Bags.from_arrays(instances, [0, 1] * 6), Visitor())
    with_gap, filled = link(app), link(press(app, "Fill"))
    assert "One cell is missing" not in text(app) and filled != with_gap
    assert "One cell is missing" in text(go_back(app, "data", with_gap))
    assert "Last change: Filled" in text(go_back(app, "data", filled))
    assert "milviz.fill_missing(bags)" in last_run(go_to(app, "bamic")).script


def test_back_brings_the_settings_that_went_with_a_dataset():
    app = visit("bamic", start="picked", picks="1,5,70")
    go_back(choose(go_to(app, "data"), "data", "musk2"), "data", {})
    assert link(go_to(app, "bamic")) == dict(start="picked", picks="1,5,70")


def test_a_link_keeps_its_settings_while_its_file_is_mended():
    instances = np.random.default_rng(0).normal(size=(12, 4, 3))
    instances[2, 1, 0] = np.nan
    bags = milviz.Bags.from_arrays(instances, [0, 1] * 6)
    asked = dict(data=upload_of(milviz.fill_missing(bags)).dataset.key, start="picked", picks="1,5")
    app = go_to(visit("bamic", bags, **asked), "data")
    press(choose(app, "data", upload_of(bags).dataset.key), "Fill")
    assert link(go_to(app, "bamic")) == asked


def test_a_link_names_the_test_set_even_if_the_page_chose_it():
    app = visit("bartmip", protocol="test")
    assert link(app) == last_run(app).link == dict(protocol="test", test="musk2")


def test_toy_points_are_not_filed_under_the_dataset():
    run = last_run(visit("rpcl", data="shared-background", distance="minimal", subsample=20))
    assert (run.dataset, run.cautions) == ("toy points", []) and "bags" not in run.script


@pytest.mark.parametrize(
    ("address", "in_script"),
    [
        (
            "bamic?data=outlier&distance=maximal&k=3",
            "BAMIC(n_clusters=3, distance='maximal', scaling='none')",
        ),
        ("bamic?data=bad-start&start=picked&picks=4,9&k=2&edits=0__9_4,1_0", "init=[4, 9]"),
        ("bamic?beside=seed&restarts=5&summary_size=5&image=svg&learner=knn", "n_init=5, random_state=1"),
        ("quality?starts=&also=average,minimal&runs=3&ks=2,9", "('minimal', 'partition')"),
        ("bartmip?show=learners&learners=rbf-svm,knn&repeats=1&twins=0", "'k-NN': "),
        ("bartmip?use_k=1&k=7&medoids=0.2&learner=bayes&bayes.var_smoothing=0.001", "n_clusters=7"),
        ("tune?data=outlier&folds=2&scaling=z-score&grid.distance=all&grid.rbf-svm.C=", "['z-score']"),
        ("tune?data=outlier&folds=2&grid.scaling=min-max,none&grid.distance=all", "['min-max', 'none']"),
        ("networks?network=milgcc&epochs=12&nodes=3&milgcc.rate=0.01&beta=0.5&keep=0.3", "n_nodes=3"),
        ("compare?methods=statistics&with=musk1,outlier&board=1&repeats=1&k=9", "load_sample('outlier')"),
        ("distances?data=key-instance&a=0&b=2&lesson=1-bags&step=1", "matrix[0, 2]"),
    ],
)
def test_a_link_of_version_1_opens_whole(address, in_script):
    page, _, query = address.partition("?")
    app = visit(page, **dict(parse_qsl(query, keep_blank_values=True)))
    assert in_script in last_run(app).script and "The link has" not in text(app)
