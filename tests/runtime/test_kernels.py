import subprocess

import pytest

from milviz.runtime import precompile
from milviz.runtime.kernels import kernel


def test_a_kernel_runs_where_numba_finds_no_folder_for_its_cache(monkeypatch):
    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", refuse)
    assert kernel()(lambda x: x + 1)(1) == 2


@pytest.mark.parametrize(("exit_code", "compiled"), [(0, True), (1, False)])
def test_only_a_finished_compile_of_this_code_counts(monkeypatch, tmp_path, exit_code, compiled):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(
        subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, exit_code)
    )
    assert not precompile.kernels_compiled()
    precompile.compile_kernels()
    assert precompile.kernels_compiled() == compiled
    monkeypatch.setattr(precompile, "version", lambda package: "another")
    assert not precompile.kernels_compiled()
