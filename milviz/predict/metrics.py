"""Which score stands for a result, and how it is written."""

import numpy as np

from milviz.bags import Bags


def headline_metric(bags: Bags) -> str:
    if bags.quantities:
        return "R²"
    return "balanced accuracy" if bags.imbalanced else "accuracy"


def format_score(value: float, metric: str) -> str:
    if np.isnan(value):
        return "–"
    if "accuracy" in metric:
        return f"{value:.1%}"
    return f"{value:.4g}" if "error" in metric else f"{value:z.3f}"
