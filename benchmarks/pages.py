"""Response times in Chromium, against a bare Streamlit page."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page

from benchmarks.browser import ROOT, STREAMLIT, chromium, open_page, serve, settle
from benchmarks.timing import Row, at_most

PAGES = ("", "distances", "map", "bamic", "quality", "rpcl", "bartmip", "tune", "networks", "compare")
_BARE = (*STREAMLIT, str(ROOT / "benchmarks" / "bare.py"), "--server.address", "127.0.0.1")
_BARE_OPTIONS = ("--browser.gatherUsageStats", "false")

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
    "variant": lambda page, turn: page.get_by_role(
        "radio", name=("maximal", "minimal", "average")[turn % 3]
    ).click(),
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


def launch_rows(browser: Browser) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as empty:
        bare = median(_launch(browser, "", _BARE + _BARE_OPTIONS, Path(empty)) for _ in range(3))
    ours = median(_launch(browser) for _ in range(3))
    yield (
        "Launch to first chart",
        f"{ours / bare:.2f} × ({ours:.1f} s against {bare:.1f})",
        "≤ 1.5 ×",
        ours <= 1.5 * bare,
    )
    times = {}
    for path in PAGES:
        with tempfile.TemporaryDirectory() as folder:
            ignored = shutil.ignore_patterns("__pycache__", ".git", ".venv", ".*_cache")
            times[path or "data"] = _launch(
                browser, path, folder=shutil.copytree(ROOT, Path(folder, "app"), ignore=ignored)
            )
    measured = ", ".join(f"{name} {taken:.1f}" for name, taken in times.items())
    yield (
        "First launch, no kernel compiled, straight to each page (s)",
        measured,
        "≤ 10 s",
        max(times.values()) <= 10,
    )


def response_rows(browser: Browser) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as empty, serve(_BARE + _BARE_OPTIONS, Path(empty)) as server:
        page = open_page(browser, server.url)
        bare = _response(page, _ACTIONS["k"])
        page.context.close()
    yield "The bare page's response", f"{bare:.0f} ms", "reported", True
    with serve() as server:
        open_page(browser, f"{server.url}/map", "text=UMAP keeps").context.close()
        for name, data in product(("distances", "bamic", "quality", "map"), ("musk1", "musk2")):
            page = open_page(browser, f"{server.url}/{name}?data={data}")
            times = {control: _response(page, act) for control, act in _ACTIONS.items()}
            measured = ", ".join(f"{control} {taken:.0f}" for control, taken in times.items())
            yield (
                f"{name}, {data}: until the new chart (ms)",
                measured,
                f"≤ {3 * bare:.0f} ms",
                max(times.values()) <= 3 * bare,
            )
            page.context.close()
        for data in ("musk1", "musk2"):
            times = {}
            for learner, label in (("rbf-svm", "C"), ("knn", "Neighbours"), ("logistic", "C")):
                page = open_page(browser, f"{server.url}/bartmip?data={data}&learner={learner}")
                times[learner] = _response(page, _slide(label, 0.95, 0.05, 0.78), 3)
                page.context.close()
            measured = ", ".join(f"{learner} {taken:.0f}" for learner, taken in times.items())
            yield (
                f"bartmip, {data}: until the new score (ms)",
                measured,
                "≤ 500 ms",
                max(times.values()) <= 500,
            )
        for name, scaling in zip(
            ("distances", "bamic", "quality", "map"), ("auto", "min-max", "z-score", "none"), strict=True
        ):
            page = open_page(
                browser, f"{server.url}/{name}?scaling={scaling}"
            )  # another scaling, so nothing is cached
            settle(page)
            page.get_by_role("combobox", name="Dataset").click()
            option = page.get_by_role("option", name="Corel dogs")
            page.evaluate(_WATCH)
            option.click()
            yield at_most(
                f"{name}: first picture on 2,000 bags", page.evaluate("window.response") / 1000, 1, "s"
            )
            page.context.close()
        for data in ("musk1", "corel-dogs"):
            page = open_page(browser, f"{server.url}/bamic?data={data}&k=12")
            settle(page)
            page.locator(".updatemenu-button").first.click()
            yield (
                f"bamic, {data}: while playing, no GPU",
                f"{page.evaluate(_FRAME_RATE):.0f} frames/s",
                "reported",
                True,
            )
            page.context.close()


def rows() -> Iterator[Row]:
    with chromium() as browser:
        yield from response_rows(browser)
        yield from launch_rows(browser)
