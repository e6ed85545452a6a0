import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import milviz
from milviz.runtime.cache import Cache
from milviz.runtime.progress import watch


def test_the_cache_stays_within_its_limit_and_forgets_an_owner():
    cache = Cache(100_000)
    for key in range(50):
        cache.get(key, lambda: np.zeros(1000), owner=key % 2)
        assert cache.size <= cache.limit
    assert cache.get(0, lambda: "evicted", owner=0) == "evicted"
    assert cache.get(49, lambda: "another's", owner=0) == "another's"
    cache.forget(0)
    cache.forget(1)
    assert cache.size == 0


def test_askers_share_one_computation_and_take_over_a_failed_one():
    cache, calls, together = Cache(), [], threading.Barrier(6)

    def compute():
        calls.append(1)
        if len(calls) == 1:
            raise TimeoutError
        return 42

    def ask():
        together.wait()
        return cache.get("key", compute)

    with ThreadPoolExecutor(6) as pool:
        futures = [pool.submit(ask) for _ in range(6)]
    assert [future.result() for future in futures if not future.exception()] == [42] * 5
    assert len(calls) == 2


def test_switching_variant_recomputes_nothing_but_one_changed_cell_does(musk1):
    reports = []
    instances = musk1.instances.copy()
    instances[200, 100] += 1
    with milviz.shared_work(), milviz.expecting(["minimal"]):
        first = milviz.distance_matrix(musk1)
        with watch(lambda *given: reports.append(given)):
            milviz.distance_matrix(musk1, distance="minimal")
        assert not reports
        assert (milviz.distance_matrix(musk1.replace(instances=instances)) != first).any()


def test_a_watcher_stops_the_distances():
    def stop(doing, share):
        raise KeyboardInterrupt

    with watch(stop), pytest.raises(KeyboardInterrupt):
        milviz.bag_distances(milviz.load_sample("musk2"))
