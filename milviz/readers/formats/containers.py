"""Binary containers of arrays, loaded as plain Python: arrays, sparse matrices, and dicts for structs."""

import io
import math
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import h5py
import numpy as np
import scipy.io
from scipy import sparse

from milviz.errors import InputError
from milviz.readers.formats.arrays import Unreadable, read_arrays
from milviz.readers.limits import Budget, within_limits
from milviz.readers.names import named_role
from milviz.readers.parsed import UNNAMED, Part

_MATLAB_OBJECT = Unreadable(
    "a MATLAB class object, which only MATLAB can open: there, copy its instances, bag ids and labels into "
    "plain arrays and run save('bags.mat', 'features', 'bag_ids', 'labels')"
)
_PICKLED = Unreadable("pickled Python objects, which could run code: save them as plain arrays")
_COMPRESSED_ELEMENT = 15
_MAT_HEADER_BYTES = 128
_PACKED_TAG_BYTES = 4096  # enough of a compressed variable to unpack its tag
_ENCRYPTED_FLAG = 1
# Groups and cells of HDF5 may be linked to one another without end, so each link counts towards a limit.
_BYTES_PER_LINK = 1000


def read_npy(data: bytes) -> list[Part]:
    return [read_arrays({UNNAMED: _array(data, Budget())})]


def read_npz(data: bytes) -> list[Part]:
    budget = Budget()
    members = unzipped(data, budget)
    return [read_arrays({name.removesuffix(".npy"): _array(content, budget) for name, content in members})]


def unzipped(
    data: bytes, budget: Budget, wanted: Callable[[str], bool] = bool
) -> Iterator[tuple[str, bytes]]:
    """The name and the content of each file in a zip archive, one at a time."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = [member for member in archive.infolist() if not member.is_dir()]
    budget.spend("files", len(members))
    budget.spend("unpacked bytes", sum(member.file_size for member in members))
    for member in members:
        if not wanted(member.filename):
            continue
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise InputError("It is protected by a password: unpack it first.")
        if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            with archive.open(member) as stream:
                yield member.filename, stream.read(member.file_size)  # read() would not stop at that size
        else:  # zipfile unpacks bzip2 and LZMA without any bound
            yield member.filename, within_limits(len(data), _unpacked, data, member.filename)


def _unpacked(data: bytes, name: str) -> bytes:
    try:
        return zipfile.ZipFile(io.BytesIO(data)).read(name)
    except Exception as error:
        raise InputError(f"Its member {name} is damaged, or packed in an unusual way ({error}).") from error


def _array(data: bytes, budget: Budget) -> Any:
    stream = io.BytesIO(data)
    if np.lib.format.read_magic(stream) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
    if dtype.hasobject:
        return _PICKLED
    budget.spend("cells", math.prod(shape))
    if math.prod(shape) * dtype.itemsize > len(data) - stream.tell():
        raise InputError(f"It is cut short: the data of an array of shape {shape} is incomplete.")
    return np.load(io.BytesIO(data), allow_pickle=False)


def read_mat(data: bytes) -> list[Part]:
    _check_unpacked_size(data)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Duplicate variable name")  # SciPy calls every object "None"
        warnings.filterwarnings("error", "Unreadable variable")
        variables = scipy.io.loadmat(io.BytesIO(data))
    arrays = {name: _from_matlab(value) for name, value in variables.items() if not name.startswith("__")}
    return [read_arrays(arrays)]


def _check_unpacked_size(data: bytes) -> None:
    """SciPy takes no limit, but a compressed variable starts with a tag that states its unpacked size."""
    is_little_endian = data[:_MAT_HEADER_BYTES].endswith(b"IM")
    tag = struct.Struct("<II" if is_little_endian else ">II")  # an element's kind and size
    budget, start = Budget(), _MAT_HEADER_BYTES
    while start + tag.size <= len(data):
        kind, size = tag.unpack_from(data, start)
        start += tag.size
        if kind == _COMPRESSED_ELEMENT:
            packed = data[start : start + min(size, _PACKED_TAG_BYTES)]
            budget.spend("unpacked bytes", tag.unpack(zlib.decompressobj().decompress(packed, tag.size))[1])
        start += size


def _from_matlab(value: Any) -> Any:
    if isinstance(value, scipy.io.matlab.MatlabOpaque):
        return _MATLAB_OBJECT
    if not isinstance(value, np.ndarray) or not value.dtype.names:
        return value
    # A struct array becomes a struct of cells, which is how version 7.3 stores it.
    return {
        name: _from_matlab(value[name].item()) if value.size == 1 else np.asarray(value[name])
        for name in value.dtype.names
    }


def read_hdf5(data: bytes) -> list[Part]:
    """Plain HDF5, or a MATLAB 7.3 file."""
    with h5py.File(io.BytesIO(data), "r") as file:
        return [read_arrays(dict(_from_hdf5(file, Budget())))]


def _telling_attributes(node: Any) -> dict[str, Any]:
    """A bag's label or patient may be an attribute rather than an array."""
    names = (name for name in node.attrs if named_role(name)[0] in ("label", "group"))
    return {name: np.asarray(node.attrs[name]) for name in names}


def _from_hdf5(node: Any, budget: Budget) -> Any:
    if "MATLAB_object_decode" in node.attrs:
        return _MATLAB_OBJECT
    if isinstance(node, h5py.Group):
        members: dict[str, Any] = {}
        for name in node:
            # Soft links too, as one may lead through an external link.
            if not isinstance(node.get(name, getlink=True), h5py.HardLink):
                members[name] = Unreadable("a link to data elsewhere: save the data itself")
            elif not name.startswith("#") and not isinstance(node[name], h5py.Datatype):
                budget.spend("unpacked bytes", _BYTES_PER_LINK)
                members[name] = _from_hdf5(node[name], budget)
        if "MATLAB_sparse" not in node.attrs:
            return _telling_attributes(node) | members
        parts = (members.get("data", []), members.get("ir", []), members["jc"])
        return sparse.csc_array(parts, (int(node.attrs["MATLAB_sparse"]), len(members["jc"]) - 1))
    if node.external or node.is_virtual:
        return Unreadable("kept in other files: save the data itself")
    if node.shape is None or node.attrs.get("MATLAB_empty"):
        return np.empty((0, 0))
    budget.spend("cells", node.size)
    budget.spend("unpacked bytes", max(node.nbytes - node.id.get_storage_size(), 0))
    values = np.asarray(node[()])
    if h5py.check_ref_dtype(node.dtype):
        cell = np.empty(values.shape, dtype=object)
        for index in np.ndindex(values.shape):
            budget.spend("unpacked bytes", _BYTES_PER_LINK)
            cell[index] = _from_hdf5(node.file[values[index]], budget)
        return cell.T
    if "MATLAB_class" not in node.attrs:
        return {"features": values} | known if (known := _telling_attributes(node)) else values
    if node.attrs["MATLAB_class"] in (b"char", "char"):
        return np.array(["".join(map(chr, row)) for row in values.T])
    return values.T  # MATLAB stores columns first
