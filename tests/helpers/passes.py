"""Watch the passes over the instances."""

from dataclasses import replace

from milviz.distances import hausdorff
from milviz.distances.table import DISTANCES, HAUSDORFF


def record_passes(monkeypatch):
    """A list that gains the variants of each pass of the Hausdorff family."""
    passes = []

    def family(left, right, variants, dtype):
        passes.append(list(variants))
        return hausdorff.matrices(left, right, variants, dtype)

    for name in (*HAUSDORFF, "chamfer"):
        monkeypatch.setitem(DISTANCES, name, replace(DISTANCES[name], family=family))
    return passes
