"""NumPy's views of the arrays that Lua holds."""
import math
from typing import Any, NamedTuple, Optional

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DTYPES: dict[str, Any] = {
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "i32": np.dtype(np.int32),
}


class Storage:
    """The base of such a view, which keeps the array from Lua's collector."""

    def __init__(self, held: Any, address: int, dtype: Any, sides: list[int], fixed: bool) -> None:
        self.held, self.fixed = held, fixed
        self.__array_interface__ = {
            "version": 3,
            "data": (address, fixed),
            "typestr": dtype.str,
            "shape": tuple(sides),
            "strides": tuple(
                dtype.itemsize * math.prod(sides[:axis]) for axis in range(len(sides))
            ),
        }


def view(held: Any, kind: str, facts: list[Any]) -> Array:
    """A Dictionary cannot be written to, and a mask is a copy in booleans."""
    array = np.asarray(Storage(held, facts[3], DTYPES[facts[0]], facts[1], kind == "Dictionary"))
    return array.astype(bool) if facts[2] and kind != "Dictionary" else array


def compressed(held: Any, facts: list[Any]) -> Any:
    """A Sparse as SciPy's matrix."""
    from scipy.sparse import csc_matrix

    dtype, sides, _, entries, rows, starts = facts
    bounds = np.asarray(Storage(held, starts, np.dtype(np.int64), [sides[1] + 1], False))
    parts = [
        np.asarray(Storage(held, address, DTYPES[own], [int(bounds[-1])], False))
        for address, own in [(entries, dtype), (rows, "i32")]
    ]
    # SciPy rearranges the parts in place, and Lua may use them still.
    return csc_matrix((*parts, bounds), shape=tuple(sides), copy=True)


class Lent(NamedTuple):
    """An argument of a function that neither keeps nor changes it, so that it may need no copy."""

    array: Any

    def facts(self) -> Optional[list[Any]]:
        array = self.array
        fits = (
            type(array) is np.ndarray
            and array.ndim == 2
            and array.flags.f_contiguous
            and array.flags.aligned
        )
        if (
            not fits
            or array.dtype not in (np.float32, np.float64)
            or not array.size
            or isinstance(array.base, Storage)
        ):
            return None
        return [array.shape, dtype_for(array), array.ctypes.data]


def dtype_for(array: Array) -> str:
    """Whole numbers are i32 if they fit."""
    if array.dtype.kind == "f":
        return "f32" if array.dtype.itemsize <= 4 else "f64"
    if array.dtype.kind not in "biu":
        raise TypeError(f"dictum takes arrays of real numbers, not of {array.dtype}")
    fits = np.can_cast(array.dtype, np.int32) or array.size == 0
    return "i32" if fits or -(2**31) <= array.min() and array.max() < 2**31 else "f64"
