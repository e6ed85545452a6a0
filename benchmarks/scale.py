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

import numpy as np
from playwright.sync_api import Browser

import milviz
from benchmarks.browser import chromium, open_page, serve, settle
from benchmarks.classroom import megabytes
from benchmarks.data import corpus_file, generated
from benchmarks.distances import half_product_seconds
from benchmarks.pages import PAGES, first_chart
from benchmarks.timing import Row, at_most, seconds
from milviz.bags import Bags
from milviz.predict.methods import METHODS

_MILVIZ = (sys.executable, "-c", "from milviz.cli import main; main()")
_PEAK = """
import milviz, sys
bags = milviz.read_bags(sys.argv[1])
milviz.BAMIC().fit(bags), milviz.evaluate(milviz.BARTMIP(), bags)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
SHAPES: dict[str, Callable[[int], Bags]] = {
    "one-instance bags": lambda times: generated([1] * 200 * times, 30),
    "one huge bag": lambda times: generated([1500 * times] + [5] * 59, 30),
    "2 features": lambda times: generated([10] * 100 * times, 2),
    "5,000 features": lambda times: generated([4] * 40 * times, 5000),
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


def _cost(work: Callable[[], object]) -> tuple[float, float]:
    taken = seconds(work, budget=0.3, least=1)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return taken, peak / 1e6


def growth_rows() -> Iterator[Row]:
    """Ten times the bags is a hundred times the pairs, so that is the most that anything may grow."""
    pairs = {name: (make(1), make(10)) for name, make in SHAPES.items()}
    for name, function in FUNCTIONS.items():
        parts, met = [], True
        for small, large in pairs.values():
            function(small)
            (time_1, memory_1), (time_10, memory_10) = (
                _cost(partial(function, bags)) for bags in (small, large)
            )
            parts.append(
                f"{time_10:.2g} s (×{time_10 / time_1:.0f}), {memory_10:.0f} MB (×{memory_10 / memory_1:.0f})"
            )
            met &= max(time_10 / time_1, memory_10 / memory_1) <= 110
        yield name, "; ".join(parts), "≤ ×110", met


def page_rows(browser: Browser, folder: Path) -> Iterator[Row]:
    for name, make in SHAPES.items():
        times = []
        for size in (1, 10):
            (folder / "bags.npz").write_bytes(milviz.to_npz(make(size)))
            with serve((*_MILVIZ, str(folder / "bags.npz"))) as server:
                open_page(browser, f"{server.url}/map?data=musk1", "text=UMAP keeps").context.close()
                times.append([first_chart(browser, f"{server.url}/{page}?points=bags") for page in PAGES])
        cells = (f"{page or 'data'} {a:.1f} → {b:.1f}" for page, a, b in zip(PAGES, *times, strict=True))
        yield f"A new tab's first chart, {name} (s)", ", ".join(cells), "reported", True


def large_rows(browser: Browser, folder: Path) -> Iterator[Row]:
    bags = generated(np.tile([8, 16, 24, 32, 40], 1000).tolist(), 166)
    ours, limit = seconds(lambda: milviz.distance_matrix(bags), 0, 1), half_product_seconds(bags.instances)
    measured = f"{ours / limit:.2f} × ({ours:.1f} s against {limit:.1f})"
    yield "5,000 bags, 120,000 × 166: distances against their product", measured, "≤ 2 ×", ours <= 2 * limit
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
        yield at_most("The same: from Stop to stopped", time.perf_counter() - start, 2, "s")
        page.get_by_role("button", name="Start again").first.click()
        page.wait_for_selector(".js-plotly-plot")
        open_page(browser, f"{server.url}/map", "text=UMAP keeps")
        done.set()
    yield at_most(
        "The same: peak memory to load, cluster and map, UMAP's process included", max(memory) / 1e3, 2, "GB"
    )


def slide_rows(browser: Browser, folder: Path) -> Iterator[Row]:
    random, slides = np.random.default_rng(0), folder / "slides"
    slides.mkdir()
    for slide in range(200):
        np.save(slides / f"s{slide}.npy", random.standard_normal((2000, 512), np.float32) + slide % 2 * 0.1)
    (slides / "labels.csv").write_text("slide_id,label\n" + "".join(f"s{at},{at % 2}\n" for at in range(200)))
    with serve((*_MILVIZ, str(folder / "slides"))) as server:
        page = open_page(browser, f"{server.url}/bamic", "text=Summarise (approximate)")
        estimate, start = (
            page.locator(".notice.warning").inner_text().split("about ")[1].split(",")[0],
            time.perf_counter(),
        )
        page.get_by_role("button", name="Summarise").first.click()
        page.wait_for_selector(".js-plotly-plot")
        measured = (
            f"exact estimated at {estimate}; summarised and drawn in {time.perf_counter() - start:.1f} s"
        )
    yield "200 slides × 2,000 patches × 512", measured, "reported", True


def rows() -> Iterator[Row]:
    with chromium() as browser, tempfile.TemporaryDirectory() as name:
        for part in (large_rows, slide_rows, page_rows):
            yield from part(browser, Path(name))
    yield from growth_rows()
    peak = subprocess.check_output([sys.executable, "-W", "ignore", "-c", _PEAK, corpus_file("trec")])
    yield at_most("TREC 1: peak memory to load, cluster and score", int(peak) * 1024 / 1e9, 1, "GB")
