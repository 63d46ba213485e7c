"""Arrays in anonymous temporary files, for fits that exceed `memory_limit_mb`."""

import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from bnp_apps.common.io.serialization import deserialize_value, serialize_value
from bnp_core.arrays import Array

Value = TypeVar("Value")


class Spool(AbstractContextManager["Spool"]):
    """An append-only file, which the operating system deletes even if the process is killed."""

    def __init__(self, directory: Path | None) -> None:
        self._file = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
        self.size = 0

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def append_array(self, array: Array) -> int:
        """Returns the offset in bytes at which `array` starts."""
        self._file.seek(self.size)
        self._file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        self.size += array.nbytes
        return self.size - array.nbytes

    def read_array(self, offset: int, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        array = np.empty(shape, dtype)
        self._file.seek(offset)
        self._file.readinto(array.reshape(-1).view(np.uint8).data)
        return array

    def store_value(self, value: Value) -> Callable[[], Value]:
        """Write a record of arrays, and return the function that reads it back."""
        arrays: dict[str, Array] = {}
        structure = serialize_value(value, arrays, None)
        extents = {
            key: (self.append_array(array), array.shape, array.dtype)
            for key, array in arrays.items()
        }
        arrays.clear()  # a reference cycle in serialization would keep them in memory

        def load_value() -> Any:
            arrays.update((key, self.read_array(*extent)) for key, extent in extents.items())
            loaded = deserialize_value(structure, arrays)
            arrays.clear()
            return loaded

        return load_value

    def map_array(self, dtype: DTypeLike) -> Array:
        """The whole file as an array, which outlives the spool."""
        self._file.flush()
        return np.asarray(np.memmap(self._file, dtype, "r+")) if self.size else np.empty(0, dtype)
