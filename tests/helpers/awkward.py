"""The right outcome of each file in the folder MILVIZ_AWKWARD, which is not part of the project."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("MILVIZ_AWKWARD", ""))
needs_folder = pytest.mark.skipif(not os.environ.get("MILVIZ_AWKWARD"), reason="MILVIZ_AWKWARD is not set")


@dataclass
class Right:
    counts: tuple = (8, 32, 7)
    labels: list = field(default_factory=lambda: [1, 0] * 4)
    groups: int = 0
    answer: str = ""  # part of the caption to choose, where a question is right
    says: str = ""


TUMOR = ["tumor", "normal"] * 4
READ = {
    "blank_ids": Right(labels=[0, 0, 1, 1] * 2, groups=4, says="row 10 and 11 of labels.csv"),
    "case_control": Right(labels=["case", "control"] * 4),
    "comment.arff": Right(labels=[0, 1] * 4),
    "declared_classes.arff": Right(labels=["NA", "EU", "eu"] * 2 + ["NA", "EU"]),
    "degree_sign.csv": Right((2, 8, 2), [1, 0], answer="T °C"),
    "empty_slide": Right((7, 30, 7), TUMOR[:2] + TUMOR[3:], says="s2"),
    "error_cell.csv": Right(),
    "extra_column.mat": Right(),
    "folder_per_part": Right(),
    "merged_cells.xlsx": Right(groups=4),
    "named_index.parquet": Right(labels=[0, 0, 1, 1, 0, 1, 0, 1]),
    "open_quote.csv": Right(says="row 13"),
    "padded_mask.npz": Right(says="16 rows"),
    "padded_sizes.npz": Right(says="16 rows"),
    "padded_zeros.npz": Right(answer="Leave the padding out"),
    "patient_table": Right(labels=[0, 0, 1, 1] * 2, groups=4),
    "short_header": Right(answer="label 1"),
    "some_trailing_commas.data": Right(),
    "sparse_pairs.data": Right(),
    "thousands_dot.csv": Right((8, 32, 3), answer="Decimal comma"),
    "three_files": Right(),
    "totals_row.csv": Right(says="row 34"),
    "two_id_columns": Right(labels=["normal"] * 4 + ["tumor"] * 4, answer="slide_id"),
    "windows_paths": Right(labels=TUMOR),
}
REFUSED = {
    "bzip2_member.zip": "more memory than its limit",
    "damaged.mat": "damaged",
    "frame.rds": "R data: export it with write.csv",
    "libsvm_no_bags.txt": "no bag ids",
}
