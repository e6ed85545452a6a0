"""Binary containers of arrays, loaded as plain Python: arrays, sparse matrices, and dicts for structs."""

import io
import math
import struct
import zlib
from typing import Any

import h5py
import numpy as np
import scipy.io
from scipy import sparse

from milviz.errors import InputError
from milviz.readers.limits import Budget

_MATLAB_OBJECT = (
    "It holds a MATLAB class object, which only MATLAB can open: there, copy its instances, bag ids and "
    "labels into plain arrays and run save('bags.mat', 'features', 'bag_ids', 'labels')."
)
_COMPRESSED_ELEMENT = 15


def load_npy(data: bytes, budget: Budget) -> Any:
    stream = io.BytesIO(data)
    formats = np.lib.format
    first_version = formats.read_magic(stream) == (1, 0)
    shape, _, dtype = (formats.read_array_header_1_0 if first_version else formats.read_array_header_2_0)(
        stream
    )
    if dtype.hasobject:
        raise InputError(
            "It holds pickled Python objects, which could run code: save the stacked instances, "
            "the bag ids and the labels as plain arrays."
        )
    budget.spend("cells", math.prod(shape))
    if math.prod(shape) * dtype.itemsize > len(data) - stream.tell():
        raise InputError(f"It is cut short: the data of an array of shape {shape} is incomplete.")
    return np.load(io.BytesIO(data), allow_pickle=False)


def load_mat(data: bytes, budget: Budget) -> dict[str, Any]:
    # A compressed variable states its unpacked size in its first 8 bytes; SciPy takes no limit.
    order, start = "<" if data[126:128] == b"IM" else ">", 128
    while start + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, start)
        if kind == _COMPRESSED_ELEMENT:
            tag = zlib.decompressobj().decompress(data[start + 8 : start + 8 + min(size, 4096)], 8)
            budget.spend("unpacked bytes", struct.unpack(f"{order}II", tag)[1])
        start += 8 + size
    variables = scipy.io.loadmat(io.BytesIO(data))
    if any(isinstance(value, scipy.io.matlab.MatlabOpaque) for value in variables.values()):
        raise InputError(_MATLAB_OBJECT)
    return {name: _from_matlab(value) for name, value in variables.items() if not name.startswith("__")}


def _from_matlab(value: Any) -> Any:
    if not isinstance(value, np.ndarray) or not value.dtype.names:
        return value
    # A struct array becomes a struct of cells, which is how version 7.3 stores it.
    return {
        name: _from_matlab(value[name].item()) if value.size == 1 else np.asarray(value[name])
        for name in value.dtype.names
    }


def load_hdf5(data: bytes, budget: Budget) -> dict[str, Any]:
    """Plain HDF5, or a MATLAB 7.3 file."""
    with h5py.File(io.BytesIO(data), "r") as file:
        return dict(_from_hdf5(file, budget))


def _from_hdf5(node: Any, budget: Budget) -> Any:
    if "MATLAB_object_decode" in node.attrs:
        raise InputError(_MATLAB_OBJECT)
    if isinstance(node, h5py.Group):
        members = {}
        for name in node:
            # Soft links too, as one may lead through an external link.
            if not isinstance(node.get(name, getlink=True), h5py.HardLink):
                raise InputError(f"{name!r} is a link to data elsewhere: save the data itself.")
            if not name.startswith("#") and not isinstance(node[name], h5py.Datatype):
                budget.spend("unpacked bytes", 1000)  # groups may be linked to one another without end
                members[name] = _from_hdf5(node[name], budget)
        if "MATLAB_sparse" not in node.attrs:
            return members
        parts = (members.get("data", []), members.get("ir", []), members["jc"])
        return sparse.csc_array(parts, (int(node.attrs["MATLAB_sparse"]), len(members["jc"]) - 1))
    if node.external or node.is_virtual:
        raise InputError(f"{node.name!r} keeps its data in other files: save the data itself.")
    if node.shape is None or node.attrs.get("MATLAB_empty"):
        return np.empty((0, 0))
    budget.spend("cells", node.size)
    budget.spend("unpacked bytes", max(node.nbytes - node.id.get_storage_size(), 0))
    values = np.asarray(node[()])
    if h5py.check_ref_dtype(node.dtype):
        cell = np.empty(values.shape, dtype=object)
        for index in np.ndindex(values.shape):
            budget.spend("unpacked bytes", 1000)
            cell[index] = _from_hdf5(node.file[values[index]], budget)
        return cell.T
    if "MATLAB_class" not in node.attrs:
        return values
    if node.attrs["MATLAB_class"] in (b"char", "char"):
        return np.array(["".join(map(chr, row)) for row in values.T])
    return values.T  # MATLAB stores columns first
