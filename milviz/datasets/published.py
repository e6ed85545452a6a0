"""Figures that others have published, each with its source."""

import pandas as pd

# Zhang and Zhou (2009), Musk1, average distance, as transcribed at
# https://blog.csdn.net/weixin_56603442/article/details/131828700
MUSK1_BANDS = pd.DataFrame(
    {
        "k": [5, 20, 35, 50, 65, 80],
        "purity": [0.587, 0.812, 0.867, 0.902, 0.942, 0.978],
        "purity_sd": [0.016, 0.050, 0.027, 0.026, 0.015, 0.013],
        "entropy": [0.953, 0.513, 0.369, 0.245, 0.141, 0.050],
        "entropy_sd": [0.034, 0.088, 0.062, 0.056, 0.041, 0.030],
    }
)

PUBLISHED_SOURCE = (
    "Carbonneau, Cheplygina, Granger and Gagnon, “Multiple Instance Learning: A Survey of Problem "
    "Characteristics and Applications”, supplementary results, Table 4: 10 × 10-fold, hyperparameters "
    "chosen by cross-validation."
)
# Accuracy in per cent, by a method's title. The first three methods are not in milviz.
PUBLISHED = {
    title: dict(zip(("musk1", "musk2", "elephant", "fox", "tiger"), figures, strict=True))
    for title, figures in {
        "MInD": (90.1, 92.4, 86.8, 63.1, 82.0),
        "EMD kernel": (87.0, 90.7, 88.3, 63.2, 85.2),
        "MI-SVM": (85.1, 80.5, 80.3, 61.4, 82.2),
        "MILES": (84.7, 87.6, 79.5, 68.2, 83.4),
        "miGraph": (86.4, 75.0, 81.1, 61.0, 75.5),
        "Citation-kNN": (82.9, 76.0, 80.9, 61.0, 79.6),
    }.items()
}
