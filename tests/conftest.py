import os
import re
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import expect

import milviz
from benchmarks.browser import CHROMIUM, chromium, open_page, serve, settle

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def musk1():
    return milviz.load_sample("musk1")


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("MILVIZ_CORPUS"):
        pytest.skip("MILVIZ_CORPUS does not name a folder of real files")
    return Path(os.environ["MILVIZ_CORPUS"])


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no Chromium on PATH or in MILVIZ_CHROMIUM")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    log = tmp_path_factory.mktemp("server") / "log"
    with serve(log=log, NUMBA_THREADING_LAYER="workqueue") as server:
        yield server
    assert "Traceback" not in log.read_text()
    assert re.findall(r"URL: (\S+)", log.read_text()) == [server.url]


@pytest.fixture
def visit(browser, server):
    def opened(path, **options):
        page = open_page(browser, f"{server.url}/{path}", **options)
        settle(page)
        return page

    yield opened
    for context in browser.contexts:
        context.close()
