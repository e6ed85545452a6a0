from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from milviz.runtime.threads import _blas, single_threaded_blas


def blas_threads():
    known = {library.filepath for library in _blas().lib_controllers}
    return {library["num_threads"] for library in threadpool_info() if library["filepath"] in known}


@pytest.fixture
def visitors():
    """Two threads that stay alive between calls."""
    if blas_threads() <= {1}:
        pytest.skip("BLAS has one thread here")
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        yield (lambda *call: first.submit(*call).result()), (lambda *call: second.submit(*call).result())


def test_the_last_to_leave_lifts_the_limit_whoever_set_it(visitors):
    (first, second), usual = visitors, blas_threads()
    one, other = single_threaded_blas(), single_threaded_blas()
    first(one.__enter__)
    second(other.__enter__)
    first(one.__exit__, None, None, None)
    assert second(blas_threads) == {1}
    second(other.__exit__, None, None, None)
    assert blas_threads() == usual


def test_anothers_limit_is_not_taken_for_the_usual_count(visitors):
    (first, second), usual = visitors, blas_threads()
    theirs, ours = first(threadpool_limits, 1, "blas"), single_threaded_blas()
    first(theirs.__enter__)
    second(ours.__enter__)
    first(theirs.__exit__, None, None, None)
    second(ours.__exit__, None, None, None)
    assert blas_threads() == usual
