"""Any method, from end to end."""

import numpy as np
import pytest

import milviz
from milviz.analyses import compare, grid, methods, predict
from milviz.analyses.pages import inputs_for
from milviz.analyses.settings import as_text
from milviz.ui.state.visitor import Visitor
from tests.helpers.pages import charts, choose, go_back, last_run, link, press, text, upload_of, visit


def applied(given, changes):
    merged = given | {key: None if value is None else as_text(value) for key, value in changes.items()}
    return {key: value for key, value in merged.items() if value is not None}


def test_predict_opens_on_automil_with_what_it_found():
    bags, protocol = milviz.load_sample("digit-bags"), milviz.Protocol(3)
    app = visit("predict", data="digit-bags", folds=3, repeats=1)
    whole = milviz.AutoMIL().fit(bags)
    assert last_run(app).headline.startswith(milviz.evaluate(milviz.AutoMIL(), bags, protocol).headline)
    assert whole.finding_ in text(app) and app.dataframe[0].value.equals(whole.members_)


def test_the_bartmip_page_is_predict_with_bartmip_chosen():
    settings = dict(learner="knn", medoids=0.2, distance="maximal", repeats=1, show="why")
    one, other = visit("bartmip", **settings), visit("predict", method="bartmip", **settings)
    assert last_run(one).script == last_run(other).script and charts(one) == charts(other)


def test_a_method_at_chance_says_so_and_offers_automil():
    assert "not clearly better than chance" not in text(visit("bartmip", repeats=1))
    app = visit("bartmip", data="digit-slides", folds=3, repeats=1)
    assert "not clearly better than chance" in text(app)
    press(app, "Try AutoMIL")
    assert ", 3-fold" in last_run(app).headline
    assert last_run(app).page == "Predict" and "not clearly better than chance" not in text(app)
    on_noise = visit("predict", data="noise", toy_bags=40, folds=3, repeats=1)
    assert "There may be no signal" in text(on_noise) and not on_noise.button


@pytest.mark.parametrize("more", [{}, {"with": "outlier", "board": "1"}, {"tuned": "1"}])
def test_a_row_of_compare_opens_with_its_own_score(more):
    """Whatever the visitor had set on the other pages."""
    given = dict(
        methods="bartmip,citation-knn,bpmip", folds="3", distance="maximal", learner="knn", epochs="11"
    )
    given |= {"rbf-svm.C": "0.01", "citation-knn.citers": "0", "grid.medoids": "0.1", "data": "noise"}
    given |= {"toy_bags": "30", "repeats": "1"} | more
    inputs = inputs_for("compare", given)
    board = compare.result(inputs).tables["Leaderboard"]
    for title, score in zip(board["method"], board["score"], strict=True):
        page, changes = compare.opening(inputs, title)
        opened = applied(given, changes | ({"toy_bags": None} if "with" in more else {}))
        assert f"accuracy {score:.1%} (" in last_run(visit(page, **opened)).headline, title


@pytest.mark.parametrize("method", ["miles", "distance-svm", "statistics"])
def test_a_cell_of_any_method_opens_with_its_own_score(method):
    given = dict(data="noise", toy_bags="30", folds="3", repeats="1", method=method)
    shown = charts(visit("tune", **given))[0]["data"][0]["z"]
    cells = grid.grid(inputs_for("tune", given))
    for place, score in enumerate(np.ravel(shown)):
        opened = applied(given, methods.opening(method) | cells.settings_at(place))
        assert predict.result(inputs_for("predict", opened)).evaluation.score == pytest.approx(score)


def test_new_bags_are_checked_mended_predicted_and_explained():
    new = milviz.make_toy("key-instance", 10, seed=5)
    instances = new.instances.copy()
    instances[3, 1] = np.nan
    guest = Visitor()
    guest.uploads["new.csv"] = upload = upload_of(new.replace(instances=instances, labels=None), "new.csv")
    settings = dict(data="key-instance", method="miles", repeats=1, show="new", new=upload.dataset.key)
    app = visit("predict", guest=guest, **settings)
    with_gap = link(app)
    assert "One cell is missing" in text(app) and not app.dataframe
    assert not any("feature" in button.label for button in app.button)
    press(app, "Fill")
    assert link(app)["data"] == "key-instance"
    assert app.dataframe[0].value["predicted"].tolist() == new.labels.tolist()
    effects = charts(choose(app, "new_bag", 1))[-1]["data"][0]["marker"]["color"]
    assert np.argmax(effects) == 0 and "milviz.fill_missing(new)" in last_run(app).script
    choose(choose(app, "show", "scores"), "show", "new")
    assert len(app.dataframe[0].value) == 10
    assert "One cell is missing" in text(go_back(app, "predict", with_gap))


def test_digits_are_drawn_as_pictures_with_the_key_instance_framed():
    bags = milviz.load_sample("digit-bags")
    index = int(np.argmax(bags.labels))
    mosaic, frames, centres = charts(visit("data", data="digit-bags", bag=index))[1]["data"]
    key = int(bags.instance_labels[bags.rows(index)].argmax())
    assert mosaic["type"] == "heatmap" and len(centres["x"]) == 10
    corners = np.array([frames["x"], frames["y"]], float)
    assert (np.nanmin(corners, 1) + np.nanmax(corners, 1)) / 2 == pytest.approx(
        [centres["x"][key], centres["y"][key]]
    )
