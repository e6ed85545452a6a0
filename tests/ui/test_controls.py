"""Every control of every page: it changes the page, the link brings it back, and Back undoes it."""

import numpy as np
import pytest

import milviz
from milviz.analyses import grid
from milviz.analyses.frame import IMAGE
from milviz.analyses.pages import PAGES, inputs_for, settings_of
from milviz.analyses.settings import Choice, Number, Several, Switch, as_text
from milviz.predict.learners import LEARNERS
from milviz.predict.methods import METHODS
from tests.helpers.pages import (
    charts,
    choose,
    controls,
    go_back,
    last_run,
    link,
    other_widgets,
    text,
    upload_of,
    visit,
)


def patients():
    """Hard enough for every setting to matter, with groups and with identical bags."""
    random = np.random.default_rng(1)
    labels = np.arange(30) % 2
    arrays = [(random.normal(size=(4, 3)) + 0.5 * label) * [1, 3, 9] for label in labels]
    bags = milviz.Bags.from_arrays(arrays, labels, groups=(np.arange(30) // 3).astype(str))
    return bags.subset([*range(30), 0, 7, 12]).replace(groups=(np.arange(33) // 3).astype(str))


MINE = patients()
OWN = {"data": upload_of(MINE).dataset.key}
# A toy on which the methods make mistakes, so that a change shows in the scores.
TOY = dict(data="five-classes", toy_bags=20, toy_noise=1.5)
FEW_FOLDS = dict(folds=2, repeats=1)
ONE_CELL = FEW_FOLDS | {"grid.distance": "average", "grid.medoids": 0.5, "grid.rbf-svm.C": "1,100"}
TWO_METHODS = FEW_FOLDS | dict(methods="bartmip,statistics")
TEST_SET = dict(data="two-concepts", toy_bags=20, protocol="test", test="noise")


def few_cells(method):
    lists = {each.key: each.kind.default[0] for each in grid.method_settings(method).values()}
    return (
        ONE_CELL
        | {key: 10 if key.endswith("epochs") else value for key, value in lists.items()}
        | {"method": method}
    )


# Links to start from. Between them, they show every control of the page.
STARTS = {
    "data": [OWN, TOY],
    "distances": [OWN, TOY],
    "map": [OWN | dict(map="MDS"), TOY | dict(map="MDS"), OWN],
    "bamic": [OWN, TOY, OWN | dict(canvas="UMAP")],
    "quality": [OWN | dict(runs=3, ks="2-6"), TOY | dict(runs=3, ks="2-6")],
    "rpcl": [{}, OWN | dict(points="bags"), TOY | dict(points="instances")],
    "predict": [
        OWN | FEW_FOLDS,
        *(OWN | FEW_FOLDS | dict(method=name, epochs=10, show="why") for name in METHODS),
        *(OWN | FEW_FOLDS | dict(method="statistics", learner=name) for name in LEARNERS),
        *(OWN | FEW_FOLDS | dict(method="bartmip", show=panel, use_k=1) for panel in ("learners", "why")),
        TOY | FEW_FOLDS | dict(method="miles", show="new", new="noise"),
        TEST_SET | dict(method="citation-knn"),
    ],
    "bartmip": [
        *(OWN | FEW_FOLDS | dict(learner=name) for name in LEARNERS),
        *(OWN | FEW_FOLDS | dict(show=panel) for panel in ("learners", "why")),
        OWN | FEW_FOLDS | dict(use_k=1),
        TOY | FEW_FOLDS | dict(show="new", new="noise"),
        TEST_SET,
    ],
    "tune": [
        OWN | ONE_CELL,
        OWN | ONE_CELL | {"grid.distance": "average,maximal,minimal,all"},
        *(TOY | ONE_CELL | {"grid.learners": name} for name in LEARNERS),
        *(TOY | few_cells(name) for name, method in METHODS.items() if method.parameters),
        TEST_SET | ONE_CELL,
    ],
    "networks": [
        *(OWN | dict(network=name, epochs=10) for name, method in METHODS.items() if method.is_network),
        TOY | dict(epochs=10),
    ],
    "compare": [OWN | TWO_METHODS, TOY | TWO_METHODS | {"with": "outlier"}, TEST_SET | TWO_METHODS],
}
# The first values to try, where just any would be slow.
QUICK_VALUES = dict(data="outlier", test="key-instance", new="outlier", experiment="iris", runs=10)
QUICK_VALUES |= {
    "with": ["outlier"],
    "ks": "2-4",
    "toy_bags": 24,
    "protocol": "loo",
    "nodes": 2,
    "method": "statistics",
}


def seen(app):
    """All that the page shows, but neither its controls, its script nor any timing."""
    main = app.main
    tables = [each.value.drop(columns="seconds", errors="ignore").to_csv() for each in main.dataframe]
    words = [each.value for each in (*main.markdown, *main.text)]
    buttons = [(each.label, each.help) for each in main.button]
    cameras = [chart.proto.config for chart in app.get("plotly_chart")]
    return charts(app), text(main), tables, words, buttons, cameras


def other_values(key, kind, now):
    if key in QUICK_VALUES and QUICK_VALUES[key] != now:
        return [QUICK_VALUES[key]]
    if isinstance(kind, Switch):
        return [not now]
    if isinstance(kind, Several):
        return [[*now, option] for option in kind.options if option not in now] or [now[1:]]
    if isinstance(kind, Choice):
        return [option for option in kind.options if option != now]
    assert isinstance(kind, Number)
    nearby = (round(now + steps * (kind.step or 1), 2) for steps in (1, -1, 4, -4, -8))
    return [value for value in nearby if kind.low <= value <= kind.high]


def walk(page, app, key, inputs):
    setting = inputs.settings[key]
    before, first_link, now = seen(app), link(app), inputs[setting]
    script = last_run(app).script if page != "data" else None
    for value in other_values(key, inputs.kind(setting), now):
        choose(app, key, value)
        after, new_link = seen(app), link(app)
        has_changed = after != before
        if has_changed:
            assert "notice warning" not in text(app) or charts(app), text(app)
            assert as_text(controls(app)[key].value) == as_text(value) or isinstance(value, list)
            assert seen(visit(page, MINE, **{"data": "musk1"} | new_link)) == after, "the link"
            if script and not setting.only_shows:
                assert (
                    last_run(app).script != script
                    and last_run(app).link == inputs_for(page, new_link, inputs.own).link()
                )
        go_back(app, page, first_link)
        assert (seen(app), link(app)) == (before, first_link), "Back"
        assert as_text(controls(app)[key].value) == as_text(now)
        if has_changed:
            return
    pytest.fail("no value changes the page")


def test_every_page_with_settings_is_walked():
    assert set(STARTS) == {page for page in PAGES if settings_of(page)}


@pytest.mark.parametrize("page", STARTS)
def test_each_control_changes_the_page_and_its_link_and_back_undoes_it(page, subtests):
    walked = set()
    for start in STARTS[page]:
        app = visit(page, MINE, **{"data": "musk1"} | start)
        inputs = inputs_for(page, link(app), [upload_of(MINE).dataset])
        in_use = {key for key, each in inputs.settings.items() if inputs.uses(each) and each.look != "clicks"}
        assert controls(app).keys() - {IMAGE.key} == in_use and "The link has" not in text(app)
        assert [each.label for each in other_widgets(app)] in ([], ["A whole folder"])
        if page != "data":
            assert last_run(app).settings.keys() <= in_use and link(app).keys() <= in_use
        for key in sorted(in_use - walked):
            with subtests.test(key):
                walk(page, app, key, inputs)
            walked.add(key)
    assert walked == {setting.key for setting in settings_of(page) if setting.look != "clicks"}


def test_the_figures_format_is_in_the_link_but_not_in_the_history():
    app = choose(visit("bamic", data="outlier"), "image", "svg")
    assert '"format": "svg"' in app.get("plotly_chart")[0].proto.config
    assert link(app) == dict(data="outlier", image="svg") and "image" not in last_run(app).settings
    assert (
        '"format": "png"' in go_back(app, "bamic", dict(data="outlier")).get("plotly_chart")[0].proto.config
    )
