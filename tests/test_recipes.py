"""The recipes of docs/development.md, applied to a copy of the project: each is all that it takes."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

import milviz
from benchmarks.browser import ROOT, STREAMLIT, open_page, serve, settle
from tests.helpers.browser import go, upload

RECIPE = re.compile(r"```python\n(# (?:At the end of|In the new file) (\S+)\n.*?)```", re.DOTALL)
SHAPES = [np.random.default_rng(at).normal(at % 2, 1, (2 + at % 3, 2)).round(2) for at in range(24)]
POINT_LISTS = "#points\n" + "".join(
    f"b{at} {at % 2} {' '.join(f'{x},{y}' for x, y in bag)}\n" for at, bag in enumerate(SHAPES)
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for name in ("milviz", "pages", "sample_data", ".streamlit", "tests", "benchmarks"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("app.py", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    recipes = RECIPE.findall((ROOT / "docs" / "development.md").read_text("utf-8"))
    assert len(recipes) == 7
    for code, path in recipes:
        with open(folder / path, "a", encoding="utf-8") as file:
            file.write(f"\n\n{code}")
    (folder / "shapes.pts").write_text(POINT_LISTS)
    return folder


@pytest.fixture(scope="module")
def url(project, browser):
    with serve([*STREAMLIT, "app.py"], project, project / "log") as server:
        yield server.url
    assert "Traceback" not in (project / "log").read_text()


def printed_by_the_script(page, project):
    page.get_by_role("button", name="Copy as Python").first.click()
    (project / "copied.py").write_text(page.get_by_test_id("stCode").inner_text(), encoding="utf-8")
    page.keyboard.press("Escape")
    run = subprocess.run([sys.executable, "copied.py"], cwd=project, capture_output=True, text=True)
    assert not run.returncode, run.stderr
    return run.stdout


def test_a_new_format_and_distance_work_on_the_pages_in_a_link_and_in_a_script(browser, url, project):
    page = open_page(browser, f"{url}/?scaling=none")
    upload(page, {"shapes.pts": POINT_LISTS})
    expect(page.locator(".figures b")).to_have_text(["24", "72", "2", "2 classes"])
    go(page, "Explore", "Distances")
    page.get_by_role("radio", name="centres").click()
    centres = [bag.mean(axis=0) for bag in SHAPES]
    between = f"{cdist(centres, centres)[0, 1]:.4g}"
    expect(page.locator(".st-key-formula-current")).to_contain_text(f"centres: {between}")
    settle(page)
    assert f"centres distance {between}" in printed_by_the_script(page, project)
    for group, name in (("Explore", "Map"), ("Cluster", "Quality"), ("Predict", "BARTMIP")):
        go(page, group, name)
        expect(page.locator(".js-plotly-plot .trace").first).to_be_attached()
        expect(page).to_have_url(re.compile("distance=centres"))
    page.get_by_role("radio", name="Why this prediction?").click()
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    go(page, "Cluster", "BAMIC")
    cost = page.locator(".figures b").first.inner_text()
    assert f"cost {cost}" in printed_by_the_script(page, project)

    other = open_page(browser, page.url, ".notice.warning")
    go(other, "Data", "Data")
    upload(other, {"shapes.pts": POINT_LISTS})
    expect(other.locator(".figures b").first).to_have_text("24")
    go(other, "Cluster", "BAMIC")
    expect(other.locator(".figures b").first).to_have_text(cost)


def test_a_new_distance_is_in_the_grid_but_not_in_all(browser, url, project):
    link = f"{url}/tune?data=outlier&folds=2&grid.distance=centres,all&grid.medoids=0.2&grid.rbf-svm.C=1"
    page = open_page(browser, link, "text=Copy as Python")
    expect(page.locator(".js-plotly-plot")).to_contain_text("centres, RBF SVM")
    assert page.locator(".figures b").first.inner_text() in printed_by_the_script(page, project)
    code = "from milviz import *; print(*set(BARTMIP(distance='all').fit(load_sample()).medoid_distances_))"
    used = subprocess.check_output([sys.executable, "-c", code], cwd=project, text=True)
    assert sorted(used.split()) == ["average", "maximal", "minimal"]


def test_a_new_method_works_on_the_pages_in_a_link_and_in_a_script(browser, url, project, musk1):
    def accuracy(quantile):
        right = 0
        for train, test in milviz.Protocol().splits(musk1):
            scaled = milviz.fit_scaling(musk1[train]).transform(musk1)
            table = np.array([np.quantile(bag, quantile, axis=0) for bag in scaled])
            learner = LogisticRegression().fit(table[train], musk1.labels[train])
            right += (learner.predict(table[test]) == musk1.labels[test]).sum()
        return f"accuracy {right / len(musk1):.1%}"

    for link, quantile in (
        ("compare?methods=quantile", 0.9),
        ("predict?method=quantile&quantile.quantile=1", 1),
    ):
        page = open_page(browser, f"{url}/{link}&repeats=1", "text=Copy as Python")
        expect(page.locator("body")).to_contain_text(accuracy(quantile).removeprefix("accuracy "))
        assert accuracy(quantile) in printed_by_the_script(page, project)
    expect(page.get_by_role("slider", name="Quantile")).to_be_attached()
    go(page, "Predict", "Tune")
    expect(page.locator(".js-plotly-plot")).to_contain_text(accuracy(0.5).removeprefix("accuracy "))
    contract = [sys.executable, "-m", "pytest", "-q", "tests/test_contract.py", "-k", "uantile"]
    assert re.search(r"\d\d passed", subprocess.check_output(contract, cwd=project, text=True))


def test_a_new_page_has_a_link_a_script_and_a_history(browser, url, project, musk1):
    page, headline = open_page(browser, f"{url}/sizes?least=8"), f"{(musk1.sizes >= 8).sum()} large bags"
    expect(page.locator(".notice.info")).to_have_text(headline)
    settle(page)
    assert printed_by_the_script(page, project).strip() == headline
    go(page, "Results", "History")
    page.get_by_role("button", name="Restore").first.click()
    expect(page).to_have_url(f"{url}/sizes?least=8")
