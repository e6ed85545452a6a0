import os
from pathlib import Path

import pytest
from hypothesis import settings

import milviz

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def musk1():
    return milviz.load_sample("musk1")


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("MILVIZ_CORPUS"):
        pytest.skip("MILVIZ_CORPUS does not name a folder of real files")
    return Path(os.environ["MILVIZ_CORPUS"])
