"""The app in a real browser."""

import re
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

import milviz
from benchmarks.browser import ROOT, open_page, serve, settle
from tests.helpers.browser import go, upload

EXAMPLE = ROOT / "sample_data" / "example.csv"
PLOT = "document.querySelector('.js-plotly-plot')"


def place(page, x, y, chart=0):
    """Where a data point is on the screen."""
    plot = page.locator(".js-plotly-plot").nth(chart)
    plot.scroll_into_view_if_needed()
    return plot.evaluate(
        """(plot, [x, y]) => {
            const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
            return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
        }""",
        [float(x), float(y)],
    )


def click(page, x, y, chart=0):
    page.mouse.move(*place(page, x, y, chart), steps=2)
    page.wait_for_timeout(300)
    page.mouse.down()
    page.mouse.up()
    settle(page)


def test_a_cold_deep_link_restores_its_settings_and_stays_on_this_machine(browser, server, musk1):
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{server.url}/bamic?k=7&distance=maximal&seed=3")
    cost = milviz.BAMIC(7, distance="maximal", random_state=3).fit(musk1).inertia_
    expect(page.locator(".figures")).to_contain_text(f"{cost:.5g}")
    go(page, "Cluster", "Quality")
    expect(page).to_have_url(re.compile(r"quality\?distance=maximal&k=7&seed=3$"))
    assert all(url.startswith((server.url, "data:", "blob:")) for url in requests)


def test_the_animation_plays_pauses_steps_and_scrubs(visit, musk1):
    page, steps = visit("bamic"), milviz.BAMIC().fit(musk1).history_
    chart, button = page.locator(".js-plotly-plot"), page.locator(".updatemenu-button")
    expect(chart).to_contain_text("Done")
    button.filter(has_text="Step").click()
    expect(chart).to_contain_text("5 bags chosen as medoids")
    for caption in ("92 bags joined", "Update 1", f"{steps[3].changed} bags changed cluster"):
        page.wait_for_timeout(1300)
        button.filter(has_text="Step").click()
        expect(chart).to_contain_text(caption)
    page.wait_for_timeout(1300)
    assert page.evaluate(
        f"{PLOT}._fullData.filter(t => t.customdata?.length == 92 && t.x.length == 92).length"
    )
    button.filter(has_text="Play").click()
    expect(chart).to_contain_text("Done")
    rail = page.locator(".slider-rail-touch-rect").bounding_box()
    page.mouse.click(rail["x"] + 3, rail["y"] + 10)
    expect(chart).to_contain_text("Start")
    button.filter(has_text="Play").click()
    button.filter(has_text="Pause").click()
    page.wait_for_timeout(4000)
    expect(chart).to_contain_text(re.compile("Start|Assign 1|Update 1"), timeout=1000)


def test_many_bags_recolour_on_assign_and_the_slider_follows_an_update(visit):
    page, steps = (
        visit("bamic?data=corel-dogs"),
        milviz.BAMIC().fit(milviz.load_sample("corel-dogs")).history_,
    )
    colours = f"[...{PLOT}._fullData.find(t => t.x?.length == 2000).marker.color].map(code => code - 1)"
    for index in range(4):
        page.locator(".updatemenu-button", has_text="Step").click()
        page.wait_for_function(f"{PLOT}._fullLayout.sliders[0].active == {index}")
        page.wait_for_timeout(2000)
        assert page.evaluate(colours) == steps[index].labels.tolist()


def test_a_popover_first_opened_after_a_rerun_shows_and_keeps_its_values(visit):
    page = visit("bartmip?repeats=2")
    score = page.locator(".figures b").first.inner_text()
    for name in ("Feature table", "Scores"):
        page.get_by_role("radio", name=name).click()
        settle(page)
        page.get_by_role("button", name="Protocol").first.click()
        expect(page.get_by_role("slider", name="Folds")).to_have_value("10")
        expect(page.get_by_role("slider", name="Repeats")).to_have_value("2")
        page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile(r"bartmip\?repeats=2$"))
    expect(page.locator(".figures b").first).to_have_text(score)


def test_an_upload_is_read_survives_a_bad_file_and_is_private(visit):
    page = visit("")
    upload(page, {"mine.csv": EXAMPLE.read_bytes()})
    expect(page.get_by_text("How the file was read")).to_be_visible()
    expect(page.locator(".figures b").first).to_have_text("12")
    settle(page)
    upload(page, {"empty.csv": b""})
    expect(page.locator(".notice.error")).to_contain_text("empty")
    expect(page.locator(".figures b").first).to_have_text("12")
    go(page, "Predict", "BARTMIP")
    expect(page.locator(".figures")).to_contain_text("Accuracy")
    stranger = visit(page.url.split("/", 3)[3], wait_for=".notice.warning")
    expect(stranger.locator(".notice.warning")).to_contain_text("needs the file mine.csv")
    assert stranger.locator(".js-plotly-plot").count() == 0
    go(stranger, "Data", "Data")
    upload(stranger, {"renamed.csv": EXAMPLE.read_bytes()})
    expect(stranger.locator(".figures b").first).to_have_text("12")


def test_an_ambiguous_file_asks(visit):
    page = visit("")
    rows = "".join(
        f"b{at // 2},{at // 2 % 2},{at // 4 % 2},{at * 0.37 % 1:.2f},{at * 0.61 % 1:.2f}\n"
        for at in range(24)
    )
    upload(page, {"two.csv": f"bag,label,class,u,v\n{rows}".encode()})
    page.get_by_role("combobox", name="Your answer").click()
    expect(page.locator(".figures b").first).to_have_text("92")
    page.get_by_role("option").first.click()
    expect(page.locator(".figures b").first).to_have_text("12")


def test_markup_in_a_file_stays_text(visit):
    names = ["<b>bold</b>", "![i](http://127.0.0.1:9/i.png)"]
    rows = "".join(
        f"=1+{at // 2} <a href='/x'>y</a> **z**,{names[at // 2 % 2]},"
        f"{at * 0.37 % 1 - 0.5:.2f},{at * 0.61 % 1:.2f}\n"
        for at in range(24)
    )
    page = visit("")
    upload(page, {"**a** <i>.csv": f"bag,label,<i>u</i>,v\n{rows}".encode()})
    expect(page.locator(".page-head")).to_contain_text("**a** <i>.csv")
    expect(page.get_by_role("combobox", name="Bag", exact=True)).to_have_value(re.compile(r"\*\*z\*\*"))
    tour = [("Explore", "Distances"), ("Explore", "Map"), ("Predict", "BARTMIP"), ("Predict", "Networks")]
    for group, name in [*tour, ("Results", "History"), ("Cluster", "BAMIC")]:
        go(page, group, name)
        assert (
            page.locator("img[src*='i.png'], a[href$='/x'], .js-plotly-plot a, b:text-is('bold')").count()
            == 0
        )
    expect(page.locator(".legend")).to_contain_text("<b>bold</b>")
    page.get_by_test_id("stDataFrame").hover()
    expect(page.get_by_role("button", name="Search")).to_be_visible()
    expect(page.get_by_role("button", name="Download as CSV")).to_be_hidden()
    with page.expect_download() as download:
        page.get_by_role("button", name="Assignments").first.click()
    assert "\n'=1+0" in download.value.path().read_text()


def test_click_and_lasso_select_on_the_map(visit, musk1):
    xy = milviz.mds_map(milviz.distance_matrix(musk1))
    page, far = visit("map?map=MDS"), xy[:, 0].argmax()
    click(page, *xy[far])
    expect(page).to_have_url(re.compile(f"bag={far}"))
    page.get_by_role("radio", name="lasso").click()
    expect(page.get_by_text("Drag around some bags")).to_be_visible()
    settle(page)
    (left, bottom), (right, top) = (0.3, xy[:, 1].min() - 0.1), xy.max(axis=0) + 0.1
    page.mouse.move(*place(page, left, bottom))
    page.mouse.down()
    for corner in ((right, bottom), (right, top), (left, top), (left, bottom)):
        page.mouse.move(*place(page, *corner), steps=5)
    page.mouse.up()
    expect(page.get_by_text(f"{(xy[:, 0] > left).sum()} bags selected")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Clear the selection").first.click()
    expect(page.get_by_text("Drag around some bags")).to_be_visible()
    page.go_back()
    expect(page.get_by_text(f"{(xy[:, 0] > left).sum()} bags selected")).to_be_visible()


def back_to(page, ending):
    page.go_back()
    settle(page)
    expect(page).to_have_url(re.compile(re.escape(ending) + "$"))


def test_back_undoes_one_action_at_a_time(visit):
    page = visit("bamic")
    cost = page.locator(".figures b").first
    usual = cost.inner_text()
    page.get_by_role("radio", name="maximal").click()
    expect(cost).not_to_have_text(usual)
    maximal = cost.inner_text()
    go(page, "Predict", "BARTMIP")
    page.get_by_role("radio", name="minimal").click()
    settle(page)
    back_to(page, "/bartmip?distance=maximal")
    expect(page.get_by_role("radio", name="maximal")).to_be_checked()
    back_to(page, "/bamic?distance=maximal")
    expect(cost).to_have_text(maximal)
    back_to(page, "/bamic")
    expect(cost).to_have_text(usual)
    expect(page.get_by_role("radio", name="average")).to_be_checked()
    page.go_forward()
    expect(cost).to_have_text(maximal)


def test_back_from_a_cell_finds_the_grid_whose_method_was_chosen_in_the_menu(visit):
    page = visit("tune?data=key-instance&method=miles&folds=3", wait_for="text=Copy as Python")
    page.get_by_role("combobox", name="Method").click()
    page.get_by_role("option", name="miGraph").click()
    expect(page).to_have_url(re.compile("migraph"))
    settle(page)
    expect(page.locator(".figures")).to_contain_text("the one to report")
    settle(page)
    click(page, 1, 1)
    expect(page).to_have_url(re.compile(r"predict\?data"))
    back_to(page, "/tune?data=key-instance&method=migraph&folds=3")


def test_a_double_click_is_one_action(visit):
    start = "distances?data=key-instance&lesson=1-bags&guess=2"
    page = visit(start)
    box = page.get_by_role("button", name="Next step").first.bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + 20, box["y"] + 10)
        page.wait_for_timeout(120)
    expect(page).to_have_url(re.compile("bamic.*step=2"))
    settle(page)
    back_to(page, start)


def test_back_and_reload_keep_a_lessons_place(visit):
    page = visit("lessons", wait_for=".figures")
    for label in ("Start", "About half", "Next step"):
        page.get_by_role("button", name=label).locator("visible=true").first.click()
        settle(page)
    back_to(page, "/distances?data=key-instance&lesson=1-bags&guess=2")
    page.reload()
    expect(page.get_by_text("The answer is: Just one")).to_be_visible()
    back_to(page, "/distances?data=key-instance&b=2&lesson=1-bags")
    expect(page.get_by_role("button", name="About half").first).to_be_visible()


def test_the_map_switches_to_umap_by_itself(visit):
    expect(visit("map?data=musk2").get_by_text("UMAP keeps")).to_be_visible(timeout=240_000)


def test_a_student_adds_moves_and_removes_an_instance_and_picks_a_pair(visit):
    page = visit("distances?data=key-instance&b=2&distance=maximal")
    maximal = page.locator(".st-key-formula-current strong")
    before = maximal.inner_text()
    click(page, 3.2, 2.6)
    expect(maximal).to_have_text(re.compile(r"maximal: [2-4]\.\d"))
    page.get_by_role("radio", name="Move", exact=True).click()
    settle(page)
    click(page, 3.2, 2.6)
    click(page, -2.5, -2.4)
    expect(page).to_have_url(re.compile(r"0_8_-2\.\d+_-2\."))
    page.get_by_role("radio", name="Remove").click()
    settle(page)
    click(page, -2.5, -2.4)
    expect(maximal).to_have_text(before)
    click(page, 30, 5, chart=1)
    expect(page).to_have_url(re.compile(r"[?&]a=\d+"))


def test_clicked_bags_become_the_starting_medoids(visit, musk1):
    xy = milviz.mds_map(milviz.distance_matrix(musk1))
    page, picks = visit("bamic?start=picked"), (xy[:, 0].argmax(), xy[:, 1].argmin())
    for count, bag in enumerate(picks):
        click(page, *xy[bag])
        expect(page.get_by_text(f"Picked: {count + 1}")).to_be_visible()
        settle(page)
    cost = milviz.BAMIC(2, init=picks).fit(musk1).inertia_
    expect(page.locator(".figures")).to_contain_text(f"{cost:.5g}")


def test_rpcl_hands_its_k_to_bamic(visit):
    page = visit("rpcl?data=bad-start&points=bags")
    button = page.get_by_role("button", name=re.compile("Hand k")).first
    k = re.search(r"\d+", button.inner_text())[0]
    button.click()
    expect(page.locator(".js-plotly-plot")).to_contain_text(f"{k} bags chosen as medoids")
    settle(page)
    back_to(page, "/rpcl?data=bad-start&points=bags")


def test_tuning_stops_goes_on_across_pages_and_opens_a_cell(visit):
    page = visit("tune?repeats=2", wait_for=".js-plotly-plot")
    page.get_by_role("button", name="Stop", exact=True).first.click()
    page.get_by_role("button", name="Continue").first.click()
    go(page, "Data", "Data")
    go(page, "Predict", "Tune")
    expect(page.locator(".figures")).to_contain_text("the one to report", timeout=240_000)
    settle(page)
    score = page.evaluate(f"{PLOT}.data[0].text[5][1]")
    click(page, 1, 5)
    expect(page.locator(".page-head h1")).to_have_text("BARTMIP")
    expect(page.locator(".figures b").first).to_have_text(score)


def test_a_row_of_compare_opens_its_method_which_predicts_uploaded_bags(visit):
    page = visit(
        "compare?data=key-instance&methods=miles,statistics&folds=3&repeats=1", wait_for="text=Report"
    )
    title, score = page.evaluate(f"[{PLOT}.layout.yaxis.ticktext[1], {PLOT}.data[1].x[1]]")
    click(page, score, 1)
    expect(page.get_by_role("combobox", name="Method")).to_have_value(title)
    expect(page.locator(".figures b").first).to_have_text(f"{score:.1%}")
    page.get_by_role("radio", name="Predict new bags").click()
    expect(page.get_by_text("then applied to the new ones")).to_be_visible()
    settle(page)
    upload(page, {"new.csv": milviz.to_csv(milviz.make_toy("key-instance", 10, seed=3).replace(labels=None))})
    expect(page.get_by_text("by a model that never saw this bag")).to_be_visible()
    expect(page).to_have_url(re.compile("data=key-instance.*new=file"))


def test_the_sidebar_shows_the_settings_that_a_lesson_sets(visit):
    page = visit("lessons", wait_for=".figures")
    page.get_by_role("button", name="Start").locator("visible=true").nth(1).click()
    expect(page.locator(".st-key-formula-current")).to_contain_text("maximal")
    settle(page)
    expect(page.get_by_role("radio", name="maximal")).to_be_checked()
    page.get_by_role("radio", name="average").click()
    expect(page.locator(".st-key-formula-current")).to_contain_text("average")


def test_a_lesson_asks_before_it_tells_and_the_history_restores(visit):
    page = visit("lessons", wait_for=".figures")
    page.get_by_role("button", name="Start").first.click()
    page.get_by_role("button", name="About half").first.click()
    expect(page.get_by_text("The answer is: Just one")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Next step").first.click()
    expect(page.locator(".js-plotly-plot").first).to_contain_text("Done")
    settle(page)
    go(page, "Results", "History")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report of all").first.click()
    report = page.context.new_page()
    report.set_content(download.value.path().read_text())
    expect(report.locator(".js-plotly-plot").first).to_contain_text("Done")
    page.get_by_role("button", name="Restore").first.click()
    expect(page).to_have_url(re.compile("bamic.*restarts=10"))


@pytest.mark.parametrize("kind", ["png", "svg"])
def test_a_figure_downloads(visit, kind):
    page = visit(f"quality?image={kind}")
    page.locator(".js-plotly-plot").hover()
    with page.expect_download() as download:
        page.locator(".modebar-btn[data-title^='Download']").click()
    assert kind.encode() in download.value.path().read_bytes()[:5].lower()


def test_the_wheel_starts_from_any_folder_on_a_file(browser, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (tmp_path / "mine.csv").write_bytes(EXAMPLE.read_bytes())
    code = "import milviz.cli; assert 'site' in milviz.cli.APP_FOLDER.parts; milviz.cli.main()"
    command = [sys.executable, "-c", code, "mine.csv"]
    with serve(command, tmp_path, tmp_path / "log", PYTHONPATH=str(tmp_path / "site")) as server:
        expect(open_page(browser, server.url).locator(".page-head")).to_contain_text("mine.csv")
        expect(open_page(browser, f"{server.url}/?data=elephant").locator(".figures")).to_contain_text(
            "1,391"
        )
        expect(open_page(browser, f"{server.url}/lessons", ".figures").locator(".figures")).to_have_count(6)
    assert re.findall(r"URL: (\S+)", (tmp_path / "log").read_text()) == [server.url]
