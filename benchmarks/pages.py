"""Response times in Chromium, against a bare Streamlit page."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page

from benchmarks.browser import ROOT, STREAMLIT, chromium, open_page, serve, settle
from benchmarks.data import title
from benchmarks.tables import Row, Table, speed_row, speed_table

# Each page's title and path.
PAGES = {
    title: "" if title == "Data" else title.lower()
    for title in (
        "Data",
        "Distances",
        "Map",
        "BAMIC",
        "Quality",
        "RPCL",
        "BARTMIP",
        "Tune",
        "Networks",
        "Compare",
    )
}
# The pages that have a k. Each gets another scaling for its first picture, so that nothing is cached.
_CLUSTERING = {"Distances": "auto", "BAMIC": "min-max", "Quality": "z-score", "Map": "none"}
# BARTMIP has no k, and is timed on a slider of each learner.
_LEARNERS = {"rbf-svm": "C", "knn": "Neighbours", "logistic": "C"}
_VARIANTS = ("maximal", "minimal", "average")
_BARE_TITLE = "bare page"
_BARE = (
    *(*STREAMLIT, str(ROOT / "benchmarks" / "bare.py")),
    *("--server.address", "127.0.0.1", "--browser.gatherUsageStats", "false"),
)

# From the release of the mouse button to the frame after a chart with other data has been drawn.
_WATCH = """() => {
    const drawn = () => [...document.querySelectorAll('.js-plotly-plot')]
        .filter(p => p.querySelector('.trace, .hm'));
    const content = plot => JSON.stringify(plot.data.map(t => [t.x, t.y, t.z, t.marker?.color]));
    const old = new Set(drawn().map(content)), seen = new WeakSet();
    window.response = new Promise(done => addEventListener('pointerup', event => {
        const look = () => {
            const fresh = drawn().some(p => !seen.has(p.data) && seen.add(p.data) && !old.has(content(p)));
            requestAnimationFrame(fresh ? () => done(performance.now() - event.timeStamp) : look);
            if (performance.now() - event.timeStamp > 5000) done(null);
        };
        look();
    }, {once: true, capture: true}));
}"""
_FRAME_RATE = """() => new Promise(done => {
    let frames = 0;
    const start = performance.now();
    const tick = () =>
        performance.now() - start < 6000 ? (frames++, requestAnimationFrame(tick)) : done(frames / 6);
    tick();
})"""


def _slide(label: str, *shares: float) -> Callable[[Page, int], None]:
    def act(page: Page, turn: int) -> None:
        slider = page.get_by_test_id("stSlider").filter(has=page.get_by_text(label, exact=True))
        box = slider.bounding_box()
        assert box is not None
        page.mouse.click(box["x"] + box["width"] * shares[turn], box["y"] + box["height"] - 19)

    return act


_ACTIONS: dict[str, Callable[[Page, int], None]] = {
    "k": _slide("Clusters, k", 0.12, 0.2, 0.09, 0.16, 0.25),
    "variant": lambda page, turn: page.get_by_role("radio", name=_VARIANTS[turn % len(_VARIANTS)]).click(),
    "seed": lambda page, _: page.get_by_test_id("stNumberInputStepUp").first.click(),
}


def _response(page: Page, act: Callable[[Page, int], None], turns: int = 5) -> float:
    times = []
    for turn in range(turns):
        settle(page)
        page.evaluate(_WATCH)
        act(page, turn)
        times.append(page.evaluate("window.response"))
    return float(median(filter(None, times)))


def first_chart(browser: Browser, url: str) -> float:
    start = time.perf_counter()
    page = open_page(browser, url)
    taken = time.perf_counter() - start
    page.context.close()
    return taken


def _launch(
    browser: Browser, path: str = "", command: tuple[str, ...] = (*STREAMLIT, "app.py"), folder: Path = ROOT
) -> float:
    start = time.perf_counter()
    with serve(command, folder) as server:
        return time.perf_counter() - start + first_chart(browser, f"{server.url}/{path}")


def _launch_row(browser: Browser) -> Row:
    with tempfile.TemporaryDirectory() as empty:
        bare = median(_launch(browser, "", _BARE, Path(empty)) for _ in range(3))
    ours = median(_launch(browser) for _ in range(3))
    return speed_row("pages", "launch to first chart", ours, _BARE_TITLE, bare)


def _first_launch(browser: Browser, path: str) -> float:
    """From a fresh copy, in which no kernel is compiled."""
    with tempfile.TemporaryDirectory() as folder:
        ignored = shutil.ignore_patterns("__pycache__", ".git", ".venv", ".*_cache")
        return _launch(browser, path, folder=shutil.copytree(ROOT, Path(folder, "app"), ignore=ignored))


def _bare_response(browser: Browser) -> float:
    with tempfile.TemporaryDirectory() as empty, serve(_BARE, Path(empty)) as server:
        page = open_page(browser, server.url)
        with page.context:
            return _response(page, _ACTIONS["k"])


def _responses(browser: Browser, url: str, data: str) -> dict[str, dict[str, float]]:
    """Milliseconds, by page and control."""
    times: dict[str, dict[str, float]] = {}
    for name in _CLUSTERING:
        page = open_page(browser, f"{url}/{PAGES[name]}?data={data}")
        with page.context:
            times[name] = {control: _response(page, act) for control, act in _ACTIONS.items()}
    times["BARTMIP"] = {}
    for learner, label in _LEARNERS.items():
        page = open_page(browser, f"{url}/bartmip?data={data}&learner={learner}")
        with page.context:
            times["BARTMIP"][learner] = _response(page, _slide(label, 0.95, 0.05, 0.78), turns=3)
    return times


def _first_picture(browser: Browser, url: str, name: str) -> float:
    """Milliseconds from choosing a dataset of 2,000 bags."""
    page = open_page(browser, f"{url}/{PAGES[name]}?scaling={_CLUSTERING[name]}")
    with page.context:
        settle(page)
        page.get_by_role("combobox", name="Dataset").click()
        option = page.get_by_role("option", name="Corel dogs")
        page.evaluate(_WATCH)
        option.click()
        return float(page.evaluate("window.response"))


def _frame_rate(browser: Browser, url: str, data: str) -> float:
    page = open_page(browser, f"{url}/bamic?data={data}&k=12")
    with page.context:
        settle(page)
        page.locator(".updatemenu-button").first.click()
        return float(page.evaluate(_FRAME_RATE))


def _by_page(what: str, figures: dict[str, float], form: str = ".0f") -> Row:
    return what, *(format(figures[name], form) if name in figures else "" for name in (_BARE_TITLE, *PAGES))


def tables() -> Iterator[Table]:
    header = ("measure", _BARE_TITLE, *PAGES)
    rows, details = [], []
    with chromium() as browser:
        bare = _bare_response(browser)
        with serve() as server:
            open_page(browser, f"{server.url}/map", "text=UMAP keeps").context.close()
            for data in ("musk1", "musk2"):
                responses = _responses(browser, server.url, data)
                slowest = {name: max(times.values()) for name, times in responses.items()}
                rows.append(_by_page(f"slowest control, {title(data)}, ms", slowest | {_BARE_TITLE: bare}))
                for control in (*_ACTIONS, *_LEARNERS):
                    having = {name: times[control] for name, times in responses.items() if control in times}
                    details.append(_by_page(f"{control}, {title(data)}, ms", having))
            pictures = {name: _first_picture(browser, server.url, name) for name in _CLUSTERING}
            rows.append(_by_page("first picture on 2,000 bags, ms", pictures))
            small, large = (_frame_rate(browser, server.url, data) for data in ("musk1", "corel-dogs"))
            rows.append(_by_page("playing on 2,000 bags, frames/s", {"BAMIC": large}))
            details.append(_by_page("playing on Musk1, frames/s", {"BAMIC": small}))
        launches = {name: _first_launch(browser, path) for name, path in PAGES.items()}
        rows.append(_by_page("first launch, no kernel compiled, s", launches, ".1f"))
        yield Table(header, rows)
        yield Table(header, details, is_detail=True)
        yield speed_table([_launch_row(browser)])
