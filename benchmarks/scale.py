"""Large data, and how time and memory grow on unusual shapes."""

import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from playwright.sync_api import Browser

import milviz
from benchmarks.browser import chromium, open_page, serve, settle
from benchmarks.classroom import megabytes
from benchmarks.data import corpus_file, generated
from benchmarks.distances import half_product_seconds
from benchmarks.pages import PAGES, first_chart
from benchmarks.tables import Row, Table, figure, one_row
from benchmarks.timing import seconds
from milviz.bags import Bags
from milviz.predict.methods import METHODS

_MILVIZ = (sys.executable, "-c", "from milviz.cli import main; main()")
_PEAK = """
import milviz, sys
bags = milviz.read_bags(sys.argv[1])
milviz.BAMIC().fit(bags), milviz.evaluate(milviz.BARTMIP(), bags)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
# Each is named for ten times its usual size.
SHAPES: dict[str, Callable[[int], Bags]] = {
    "2,000 bags of one instance": lambda times: generated([1] * 200 * times, 30),
    "one bag of 15,000": lambda times: generated([1500 * times] + [5] * 59, 30),
    "1,000 bags, 2 features": lambda times: generated([10] * 100 * times, 2),
    "400 bags, 5,000 features": lambda times: generated([4] * 40 * times, 5000),
}
FUNCTIONS: dict[str, Callable[[Bags], object]] = {
    "fit_scaling": milviz.fit_scaling,
    "bag_distances": milviz.bag_distances,
    "BAMIC": lambda bags: milviz.BAMIC().fit(bags),
    "quality_curves": lambda bags: milviz.quality_curves(bags, [5, 20], n_init=20),
    "mds_map": lambda bags: milviz.mds_map(milviz.distance_matrix(bags)),
    "umap_map": lambda bags: milviz.umap_map(milviz.distance_matrix(bags)),
    "RPCL": lambda bags: milviz.RPCL().fit(milviz.instance_points(bags)),
    "summarise_bags": lambda bags: milviz.summarise_bags(bags, 20),
    "check_up": milviz.check_up,
    "to_csv": milviz.to_csv,
    "to_npz": milviz.to_npz,
    "evaluate": lambda bags: milviz.evaluate(milviz.BARTMIP(), bags, milviz.Protocol(3)),
    "TunedBARTMIP": lambda bags: milviz.TunedBARTMIP(grid={"n_clusters": [0.2, 0.5]}, cv=2).fit(bags),
    **{method.title: method.make().fit for method in METHODS.values()},
}


class Growth(NamedTuple):
    """A function's cost at ten times the usual size, and how many times the usual cost that is."""

    seconds: float
    megabytes: float
    time_ratio: float
    memory_ratio: float


_GROWTH_HEADER = ("s", "MB", "time grew ×", "memory grew ×")


def _cost(work: Callable[[], object]) -> tuple[float, float]:
    taken = seconds(work, budget=0.3, least=1)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return taken, peak / 1e6


def _growth(function: Callable[[Bags], object], usual: Bags, large: Bags) -> Growth:
    function(usual)
    usual_time, usual_memory = _cost(partial(function, usual))
    taken, memory = _cost(partial(function, large))
    return Growth(taken, memory, taken / usual_time, memory / usual_memory)


def _growth_cells(growth: Growth) -> Row:
    taken, *others = growth
    return figure(taken, 2), *(f"{value:.0f}" for value in others)


def _worst_growth(growths: dict[str, Growth]) -> Row:
    """For each measure, the worst function and its figure."""
    cells: list[str] = []
    for measure in range(len(_GROWTH_HEADER)):
        figures = {name: growth[measure] for name, growth in growths.items()}
        worst = max(figures, key=figures.__getitem__)
        cells += [worst, _growth_cells(growths[worst])[measure]]
    return cells


def _first_charts(browser: Browser, bags: Bags, folder: Path) -> dict[str, float]:
    """The seconds until each page's first chart in a new tab."""
    (folder / "bags.npz").write_bytes(milviz.to_npz(bags))
    with serve((*_MILVIZ, str(folder / "bags.npz"))) as server:
        open_page(browser, f"{server.url}/map?data=musk1", "text=UMAP keeps").context.close()
        return {
            name: first_chart(browser, f"{server.url}/{path}?points=bags") for name, path in PAGES.items()
        }


def _shape_tables(browser: Browser, folder: Path) -> Iterator[Table]:
    rows, growth_rows, page_rows = [], [], []
    for shape, make in SHAPES.items():
        usual, large = make(1), make(10)
        growths = {name: _growth(function, usual, large) for name, function in FUNCTIONS.items()}
        growth_rows += [[shape, name, *_growth_cells(growth)] for name, growth in growths.items()]
        at_usual, at_large = (_first_charts(browser, bags, folder) for bags in (usual, large))
        for size, times in (("a tenth", at_usual), ("full", at_large)):
            page_rows.append([shape, size, *(f"{taken:.1f}" for taken in times.values())])
        slowest = max(at_large, key=at_large.__getitem__)
        rows.append([shape, *_worst_growth(growths), slowest, f"{at_large[slowest]:.1f}"])
    header = ("shape", "slowest", "s", "largest", "MB", "time grew most", "×", "memory grew most", "×")
    yield Table((*header, "slowest page", "s"), rows)
    yield Table(("shape", "function", *_GROWTH_HEADER), growth_rows, is_detail=True)
    yield Table(("first chart, s", "size", *PAGES), page_rows, is_detail=True)


def _many_bags(browser: Browser, folder: Path) -> dict[str, str]:
    bags = generated(np.tile([8, 16, 24, 32, 40], 1000).tolist(), 166)
    ours = seconds(lambda: milviz.distance_matrix(bags), budget=0, least=1)
    product = half_product_seconds(bags.instances)
    (folder / "large.npz").write_bytes(milviz.to_npz(bags))
    memory, done = [], threading.Event()
    with serve((*_MILVIZ, str(folder / "large.npz"))) as server:

        def sample() -> None:
            while not done.wait(0.05):
                memory.append(megabytes(server))

        threading.Thread(target=sample, daemon=True).start()
        settle(open_page(browser, server.url))
        page = open_page(browser, f"{server.url}/bamic", "text=Measuring distances")
        start = time.perf_counter()
        page.get_by_role("button", name="Stop", exact=True).last.click()
        page.wait_for_selector("text=Stopped.")
        stopping = time.perf_counter() - start
        page.get_by_role("button", name="Start again").first.click()
        page.wait_for_selector(".js-plotly-plot")
        open_page(browser, f"{server.url}/map", "text=UMAP keeps")
        done.set()
    return {
        "5,000 bags: distances, s": figure(ours),
        "their product, s": figure(product),
        "Stop, s": figure(stopping, 2),
        "load, cluster and map, GB": figure(max(memory) / 1e3),
    }


def _slides(browser: Browser, folder: Path) -> dict[str, str]:
    random, slides = np.random.default_rng(0), folder / "slides"
    slides.mkdir()
    for slide in range(200):
        np.save(slides / f"s{slide}.npy", random.standard_normal((2000, 512), np.float32) + slide % 2 * 0.1)
    (slides / "labels.csv").write_text("slide_id,label\n" + "".join(f"s{at},{at % 2}\n" for at in range(200)))
    with serve((*_MILVIZ, str(slides))) as server:
        page = open_page(browser, f"{server.url}/bamic", "text=Summarise (approximate)")
        estimate = page.locator(".notice.warning").inner_text().split("about ")[1].split(",")[0]
        start = time.perf_counter()
        page.get_by_role("button", name="Summarise").first.click()
        page.wait_for_selector(".js-plotly-plot")
        taken = time.perf_counter() - start
    return {"slides: exact, estimated": estimate, "summarised and drawn, s": figure(taken, 2)}


def _text_set() -> dict[str, str]:
    kibibytes = subprocess.check_output([sys.executable, "-W", "ignore", "-c", _PEAK, corpus_file("trec")])
    return {"TREC 1: load, cluster and score, GB": figure(int(kibibytes) * 1024 / 1e9, 2)}


def tables() -> Iterator[Table]:
    with chromium() as browser, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _shape_tables(browser, folder)
        yield one_row(_text_set() | _many_bags(browser, folder) | _slides(browser, folder))
