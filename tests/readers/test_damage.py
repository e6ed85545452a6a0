"""No file ends the process or gets past a limit."""

import io
import os
import struct
import time
import tracemalloc
import zipfile

import pytest
import scipy.io

from milviz import InputError
from milviz.readers import read_apart
from milviz.runtime.isolation import Aborted, isolated
from tests.helpers.damage import SPECIMENS, crashing_mat, outcome
from tests.helpers.files import (
    BAGS,
    CLEAN,
    LABELS,
    assert_holds_the_dataset,
    assert_is_the_dataset,
    cell,
    npy,
    read,
    reading,
    saved,
    text,
)

COPIES = int(os.environ.get("MILVIZ_DAMAGED_COPIES", "30"))


@pytest.mark.parametrize("name", SPECIMENS)
def test_a_damaged_copy_ends_in_bags_a_question_or_a_refusal(name):
    assert_holds_the_dataset(read(SPECIMENS[name]))
    assert "refusal" in {outcome(name, seed) for seed in range(COPIES)}


def huge_cell():
    data = saved(lambda file: scipy.io.savemat(file, {"data": cell(BAGS[:3])}))
    return data.replace(struct.pack("<IIii", 5, 8, 3, 1), struct.pack("<IIii", 5, 8, 12_000, 12_000))


def zipped_as(method, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("a.csv", content)
    return bytearray(file.getvalue())


def test_a_file_that_crashes_its_library_is_refused_and_the_next_is_read():
    with pytest.raises(InputError, match=r"a\.mat: It is damaged .* crashed"):
        reading({"a.mat": crashing_mat()})
    with pytest.raises(InputError, match=r"a\.mat: It is damaged .* crashed"):
        read_apart([("a.mat", crashing_mat())], [], {})
    assert_is_the_dataset(read_apart([("a.csv", CLEAN.encode())], [], {}).bags)


def test_one_crashing_file_among_many_can_be_left_out():
    files = [(f"{n:02}.npy", npy(bag)) for n, bag in enumerate(BAGS)] + [("bad.mat", crashing_mat())]
    files.append(("labels.csv", text((f"{n:02}", label) for n, label in enumerate(LABELS)).encode()))
    (answer,) = read_apart(files, [], {}).question.answers.values()
    assert answer == {"skip": ["bad.mat"]}
    assert_is_the_dataset(read_apart(files, [], answer).bags)


def test_a_small_file_that_declares_much_is_stopped_by_the_memory_limit():
    with pytest.raises(InputError, match="more memory than its limit"):
        reading(huge_cell())


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_member_cannot_unpack_beyond_its_stated_size(method):
    assert_is_the_dataset(read({"a.zip": bytes(zipped_as(method, CLEAN))}))
    data = zipped_as(method, b"0" * 20_000_000)
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 10)
    tracemalloc.start()
    with pytest.raises(InputError, match="damaged"):
        reading({"a.zip": bytes(data)})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


def test_a_call_that_hangs_is_ended():
    with pytest.raises(Aborted, match="longer than its limit"):
        isolated(time.sleep, 600, memory=1e9, seconds=0.2)
    assert isolated(os.getpid, memory=1e9, seconds=60) != os.getpid()
