"""Tensors from a file in PyTorch's older format, without PyTorch and without running its code.

The file is five pickles (a magic number, a version, system details, the contents and the order of
the storages), and then each storage's length and numbers.
"""

import io
import pickle
from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np

from bnp_core.arrays import Floats


class _Tensor(NamedTuple):
    storage: str
    offset: int
    shape: tuple[int, ...]


def _rebuild_tensor(storage: str, offset: int, shape: tuple[int, ...], *_: object) -> _Tensor:
    return _Tensor(storage, offset, shape)


_ALLOWED_GLOBALS = {
    ("collections", "OrderedDict"): OrderedDict,
    ("torch", "FloatStorage"): "float32",
    ("torch._utils", "_rebuild_tensor_v2"): _rebuild_tensor,
}


class _TensorUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED_GLOBALS:
            raise pickle.UnpicklingError(f"{module}.{name} is not part of a tensor")
        return _ALLOWED_GLOBALS[module, name]

    def persistent_load(self, description: Any) -> Any:
        return description[2]


def read_tensors(contents: bytes, entry: str) -> dict[str, Floats]:
    """The contiguous float32 tensors in the checkpoint's dictionary `entry`."""
    stream = io.BytesIO(contents)
    *_, checkpoint, order = (_TensorUnpickler(stream).load() for _ in range(5))
    storages = {}
    for key in order:
        length = int.from_bytes(stream.read(8), "little")
        storages[key] = np.frombuffer(stream.read(4 * length), "<f4")
    return {
        name: storages[storage][offset : offset + int(np.prod(shape))].reshape(shape)
        for name, (storage, offset, shape) in checkpoint[entry].items()
    }
