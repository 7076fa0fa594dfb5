"""Calls into Lua, and the values that stay there: models, data sets, coders, functions and traced arrays."""
import functools
import numbers
import operator
import os
import pathlib
import tempfile
from typing import Any, Callable, Optional

import numpy as np

from . import _wire
from ._wire import request


def call(body: Any, *arguments: Any, sparse: bool = False, threads: Optional[int] = None) -> Any:
    """Several results come as a tuple, and sparse ones as arrays unless `sparse` is set."""

    def job() -> list[Any]:
        form: _wire.Form = "sparse" if sparse else "dense"
        if not threads:
            return request("call", body, *arguments, form=form)
        usual, gave_way = request("threads")[0], request("give_way", False)[0]
        try:
            request("threads", threads)
            return request("call", body, *arguments, form=form)
        finally:
            _wire.engine.resume()
            request("threads", usual)
            request("give_way", gave_way)

    results = _wire.engine.run(job)
    return tuple(results) if len(results) > 1 else results[0] if results else None


@functools.cache
def find(module: str, name: str) -> Any:
    return request("index", module, name)[0]


@functools.lru_cache(64)
def chunk(source: str) -> Any:
    return request("load", source)[0]


def _operator(code: str) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        return call(chunk(f"local a, b = ... return {code}"), *operands)

    return apply


def _entrywise(code: str) -> Callable[..., Any]:
    """NumPy lines shapes up from their last axes, and dictum from their first."""

    def apply(*operands: Any) -> Any:
        shapes = [np.shape(one) for one in operands]
        rank = max(map(len, shapes))
        raised = [
            _operator("a:reshape(b)")(one, (1,) * (rank - len(shape)) + shape)
            if rank > 2 and 0 < len(shape) < rank
            else one
            for one, shape in zip(operands, shapes)
        ]
        return _operator(code)(*raised)

    return apply


def _comparison(name: str) -> Callable[..., Any]:
    """A traced value compares as its plain one does."""

    def compare(value: "Object", other: Any) -> Any:
        if value._kind != "Traced":
            return NotImplemented
        return getattr(operator, name)(
            *_operator("dictum.detach(a), dictum.detach(b)")(value, other)
        )

    return compare


class Object(_wire.Held):
    """A value in Lua. Its fields and methods are attributes, and a method's options are keywords."""

    __slots__ = ()
    __array_ufunc__ = None  # NumPy then leaves `array + self` to this class

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("tocoo", "base"):
            raise AttributeError(name)
        try:
            value = request("index", self, name)[0]
        except ValueError as problem:
            raise AttributeError(str(problem)) from None
        if value is None:
            raise AttributeError(f"this {self._kind} has no {name}")
        is_method = isinstance(value, Object) and value._kind == "function"
        return functools.partial(value, self) if is_method else value

    def __call__(self, *arguments: Any, sparse: bool = False, **options: Any) -> Any:
        return call(self, *arguments, *([options] if options else []), sparse=sparse)

    def __getitem__(self, key: Any) -> Any:
        value = request("index", self, key)[0]
        if value is None:
            raise KeyError(key)
        return value

    def __iter__(self) -> Any:
        if self._kind == "Traced":
            raise TypeError("a traced value has no items; take its `rows` or `columns`")
        return (self[index] for index in range(1, len(self) + 1))

    def __bool__(self) -> bool:
        return self._kind != "Traced" or bool(_operator("dictum.detach(a)")(self))

    __hash__ = object.__hash__
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(
        _comparison, ["eq", "ne", "lt", "le", "gt", "ge"]
    )
    __abs__, T = _operator("dictum.abs(a)"), property(_operator("a:t()"))

    __repr__, __neg__ = _operator("tostring(a)"), _operator("-a")
    __add__, __radd__ = _entrywise("a + b"), _entrywise("b + a")
    __sub__, __rsub__ = _entrywise("a - b"), _entrywise("b - a")
    __truediv__, __rtruediv__ = _entrywise("dictum.div(a, b)"), _entrywise("dictum.div(b, a)")
    __pow__ = _entrywise("dictum.pow(a, b)")
    __matmul__, __rmatmul__ = _operator("a * b"), _operator("b * a")

    def __mul__(self, other: Any) -> Any:
        return _entrywise("a * b" if isinstance(other, numbers.Real) else "dictum.mul(a, b)")(
            self, other
        )

    __rmul__ = __mul__

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a traced value."""
        sides = 'type(dictum.detach(a)) == "number" and {} or {a:shape()}'
        return tuple(_operator(sides)(self))

    def __len__(self) -> int:
        return int(self.shape[0] if self._kind == "Traced" else _operator("#a")(self))

    def __dir__(self) -> list[str]:
        return list(find("dictum.python.pages", "members")(self))

    def __deepcopy__(self, memo: Any) -> "Object":
        return self

    def __reduce__(self) -> Any:
        if self._kind != "Model":
            raise TypeError(f"a {self._kind} of Lua's does not pickle: give its name or its file")
        return model_from_bytes, (bytes_of_model(self),)


def bytes_of_model(model: Object) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.save(os.path.join(folder, "model.npz"))
        return pathlib.Path(folder, "model.npz").read_bytes()


def model_from_bytes(content: bytes, supplied: Any = None) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "model.npz").write_bytes(content)
        return find("dictum", "load_model")(os.path.join(folder, "model.npz"), with_=supplied)


_wire.object_class = Object
