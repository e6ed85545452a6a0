"""The pages, the history, the report, the downloads and the scripts all say the same."""

import html
from itertools import islice

import numpy as np
import pytest

import milviz
from milviz.analyses import compare, tune
from milviz.evaluation import validation
from milviz.figures.report import html_report
from milviz.ui.state.visitor import Visitor
from milviz.ui.widgets import display
from tests.helpers.bags import clean_groups, leaky
from tests.helpers.pages import QUICK, RESULT_PAGES, charts, last_run, output, text, visit


@pytest.fixture
def downloads(monkeypatch):
    """What makes each file that the last page offered."""
    offered = {}
    monkeypatch.setattr(display, "download", lambda _, make, name, **more: offered.update({name: make}))
    return offered


def plain_text(app):
    return " ".join(element.value for element in app.text)


@pytest.mark.parametrize("page", RESULT_PAGES)
def test_cautions_go_wherever_a_result_goes(page, downloads):
    guest = Visitor()
    settings = dict(
        methods="bartmip,statistics", points="bags", subsample=20, summarise=5, distance="minimal"
    )
    app = visit(page, leaky(), guest, **settings, **QUICK)
    run = last_run(app)
    assert {"check-up", "subsample", "summary"} <= {caution.kind for caution in run.cautions}
    places = [text(app), html.unescape(html_report([run])), output(run, leaky())]
    places += [make().decode() for name, make in downloads.items() if name.endswith(".csv")]
    past = visit("history", guest=guest)
    places += [text(past), past.dataframe[0].value["cautions"][0], downloads["history.csv"]().decode()]
    for caution in run.cautions:
        assert [caution in place for place in places] == [True] * len(places), caution


@pytest.mark.parametrize(
    "page", [page for page in RESULT_PAGES if page not in ("networks", "tune", "predict")]
)
def test_a_distance_of_no_use_is_kept(page):
    settings = dict(data="shared-background", distance="minimal", points="bags", methods="citation-knn")
    run = last_run(visit(page, **settings, **QUICK))
    assert run.cautions[0].kind == "zero distance" and run.cautions[0] in output(run)


@pytest.mark.parametrize("page", ["compare", "bartmip"])
def test_the_verdict_is_part_of_the_result(page):
    run = last_run(visit(page, data="noise", methods="bartmip,statistics", show="learners", repeats=1))
    assert "No gap to it is more than noise" in run.headline
    assert "No gap to it is more than noise" in output(run)


@pytest.fixture
def stopper(monkeypatch):
    """A visitor who presses Stop after three results."""
    whole, visitor = validation.evaluations, Visitor()

    def stopping(*args, **kwargs):
        yield from islice(whole(*args, **kwargs), 3)
        next(iter(visitor.jobs.values())).stop()
        yield from whole(*args, **kwargs)

    for module in (compare, tune):
        monkeypatch.setattr(module, "evaluations", stopping)
    return visitor


def test_a_stopped_search_is_marked(stopper, downloads):
    app = visit("tune", guest=stopper, **QUICK)
    assert "the search was stopped" in text(app) and b"the search was stopped" in downloads["grid.csv"]()
    assert not stopper.runs


def test_a_stopped_comparison_is_marked(stopper, downloads):
    app = visit("compare", guest=stopper, methods="bartmip,statistics", repeats=1)
    for place in (text(app), downloads["comparison-1.csv"]().decode()):
        assert "only 3 of the 10 folds" in place and "Not scored yet: BARTMIP" in place
    assert "(3 of 10 folds)" in str(charts(app)[0]["layout"]["yaxis"]["ticktext"])
    assert not any("gets wrong" in heading.value for heading in app.subheader) and not stopper.runs


@pytest.mark.parametrize("more", [{}, {"summarise": 5}])
def test_a_dataset_is_not_tested_on_itself(more):
    app = visit("compare", methods="bartmip", protocol="test", **{"with": "musk2"}, **more)
    assert "is left out: Every test bag is also a training bag" in text(app)
    assert last_run(app).tables["Headline score on each dataset"].iloc[0, 2:].isna().all()


@pytest.mark.parametrize("page", ["bartmip", "tune", "compare"])
def test_testing_on_the_training_set_is_refused(page):
    app = visit(page, protocol="test", test="musk1")
    assert "Every test bag is also a training bag" in text(app) and not charts(app)


def test_why_explains_only_bags_that_were_held_out():
    app = visit("bartmip", subsample=50, protocol="test", test="musk1", show="why")
    (menu,) = (box for box in app.selectbox if box.label == "Bag")
    assert len(menu.options) == 42 and "42 separate test bags" in text(app)
    twins = milviz.make_toy("key-instance", 10).subset([*range(10)] * 2)
    assert "learned an identical bag" in plain_text(
        visit("bartmip", twins, protocol="loo", twins=0, show="why")
    )


def test_0_is_undecided_only_between_two_classes():
    assert "0 is undecided" in plain_text(visit("bartmip", data="outlier", show="why"))
    assert "highest of the classes" in plain_text(
        visit("bartmip", data="five-classes", show="why", repeats=1)
    )


def test_the_headline_repeats_the_folds_and_a_link_overrules_that(musk1):
    for repeats, app in ((10, visit("bartmip")), (1, visit("bartmip", repeats=1))):
        result = milviz.evaluate(milviz.BARTMIP(), musk1, milviz.Protocol(10, repeats))
        assert result.described_interval in text(app) and result.headline in last_run(app).headline


def test_the_quality_page_suggests_only_what_it_found():
    assert "suggests k = 7" in last_run(visit("quality", clean_groups(7))).headline
    run = last_run(visit("quality", data="noise", measures="shape", runs=10))
    assert "suggests" not in run.headline and run.cautions[0].kind == "like noise"
    assert run.cautions[0] in output(run)


def test_typed_values_of_k_are_a_range_or_refused():
    assert last_run(visit("quality", data="outlier", ks="2-10")).tables["Curves"]["k"].tolist() == [
        *range(2, 11)
    ]
    app = visit("quality", data="outlier", ks="2.5")
    assert "gives no values of k" in text(app) and not charts(app)


def test_rpcl_hands_over_no_count_that_it_did_not_find():
    app = visit(
        "rpcl", milviz.Bags.from_arrays(np.random.default_rng(0).normal(size=(60, 5, 4))), points="instances"
    )
    run = last_run(app)
    assert run.headline.count("no count found") == 3 and run.cautions[0].kind == "all units kept"
    assert [button.disabled for button in app.button if "hand" in button.label.lower()] == [True]


def test_the_report_and_the_script_give_the_version():
    run = last_run(visit("bamic", data="outlier"))
    assert f"Versions: milviz {milviz.__version__}," in html_report([run])
    assert run.script.startswith(f"# Made with milviz {milviz.__version__}")
