"""Start the app and a browser: for the browser tests, the timings and the README's picture."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

ROOT = Path(__file__).parent.parent
STREAMLIT = (sys.executable, "-m", "streamlit", "run")
CHROMIUM = os.environ.get("MILVIZ_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
_QUIET = ("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync")


@dataclass(frozen=True)
class Server:
    port: int
    process: subprocess.Popen[bytes]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def serve(
    command: Sequence[str] = (*STREAMLIT, str(ROOT / "app.py")),
    folder: Path = ROOT,
    log: Path | None = None,
    **environment: str,
) -> Iterator[Server]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with open(log or os.devnull, "wb") as output:
        full = [*command, "--server.port", str(port), "--server.headless", "true"]
        process = subprocess.Popen(
            full, cwd=folder, env=os.environ | environment, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 120
        while not _listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{' '.join(full)} did not start")
            time.sleep(0.02)
        yield Server(port, process)
    finally:
        process.kill()
        process.wait()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", *_QUIET])


def open_page(browser: Browser, url: str, wait_for: str = ".js-plotly-plot .trace") -> Page:
    """A new visitor on a laptop screen, once the first chart is drawn."""
    page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
    page.set_default_timeout(120_000)
    page.goto(url)
    page.wait_for_selector(wait_for, state="attached")
    return page


def settle(page: Page) -> None:
    """Wait until the page has stopped running."""
    page.wait_for_timeout(400)
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_timeout(300)
