"""Values as bytes, to and from lua/dictum/python/wire.lua, and the requests that are made of them."""
import collections
import inspect
import itertools
import keyword
import logging
import numbers
import os
import struct
from typing import Any, Callable, Iterator, Literal, Optional

import numpy as np

from . import _arrays
from ._engine import Engine, Error

# How a Sparse comes back. With "raw" it stays in Lua, and a mask keeps its storage.
Form = Literal["dense", "sparse", "raw"]

_released: collections.deque[int] = collections.deque()
_functions: dict[int, Callable[..., Any]] = {}
_numbers = itertools.count(1)
_raised: list[BaseException] = []  # by a function of Python's, on its way out through Lua


class Held:
    """A value that stays in Lua."""

    __slots__ = ("_number", "_kind", "__weakref__")

    def __init__(self, number: int, kind: str) -> None:
        self._number, self._kind = number, kind

    def __del__(self, release: Callable[[int], None] = _released.append) -> None:
        release(self._number)


# What stands for values that are not arrays. _objects.py sets it.
object_class: type[Held] = Held


def _counted(letter: bytes, number: int) -> bytes:
    return letter + struct.pack("<q", number)


def _send_array(value: Any) -> Held:
    """The one copy that an array needs, whatever its layout and type."""
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("dictum takes no masked array: give its .filled(numpy.nan), or a `mask`")
    base = getattr(value, "base", None)
    if isinstance(base, _arrays.Storage) and base.fixed:
        held: Held = base.held
        return held
    array = np.atleast_2d(np.asarray(value))
    blank = request(
        "blank", array.shape, _arrays.dtype_for(array), array.dtype == bool, form="raw"
    )[0]
    np.copyto(blank, array, casting="unsafe")
    held = blank.base.held
    return held


def _table(value: Any) -> Any:
    """(a, b, {"key": c}) is Lua's {a, b, key = c}."""
    if isinstance(value, tuple) and len(value) > 1 and isinstance(value[-1], dict):
        return {**dict(enumerate(value[:-1], 1)), **table_of(value[-1])}
    return value


def table_of(options: dict[Any, Any]) -> dict[Any, Any]:
    """`lambda_` stands for `lambda`, and so on."""
    table = {
        key[:-1]
        if isinstance(key, str) and key.endswith("_") and keyword.iskeyword(key[:-1])
        else key: item
        for key, item in options.items()
    }
    if len(table) < len(options):
        raise ValueError(f"two of the keys {list(options)} stand for the same one")
    return table


def _as_lua_calls(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like a function of Lua's, it may leave out the arguments that it has no use for."""
    if not inspect.isfunction(function) or inspect.getfullargspec(function).varargs:
        return function
    return lambda *arguments: function(*arguments[: function.__code__.co_argcount])


def _encode(value: Any, kept: list[Held]) -> Iterator[bytes]:
    if isinstance(value, _arrays.Lent):
        facts = value.facts()
        yield b"b" * bool(facts) + b"".join(_encode(facts or value.array, kept))
        return
    value = _table(
        value.item() if isinstance(value, (np.generic, np.ndarray)) and not value.ndim else value
    )
    if value is None or isinstance(value, bool):
        yield {None: b"n", True: b"t", False: b"f"}[value]
    elif isinstance(value, int) and abs(value) < 2**63:
        yield _counted(b"i", value)
    elif isinstance(value, numbers.Real):
        yield b"d" + struct.pack("<d", float(value))
    elif isinstance(value, (str, bytes, os.PathLike)):
        yield _counted(b"s", len(os.fsencode(value))) + os.fsencode(value)
    elif isinstance(value, Held):
        kept.append(value)
        yield _counted(b"h", value._number)
    elif isinstance(value, (list, tuple, range, dict)):
        pairs = table_of(value) if isinstance(value, dict) else None
        yield _counted(b"l", len(value)) if pairs is None else _counted(b"m", len(pairs))
        for item in value if pairs is None else itertools.chain(*pairs.items()):
            yield from _encode(item, kept)
    elif hasattr(value, "tocoo"):
        entries = value.tocoo()
        sparse = request(
            "from_entries", entries.shape, entries.row, entries.col, entries.data, form="raw"
        )
        yield from _encode(sparse[0], kept)
    elif hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        is_text = getattr(value, "dtype", np.dtype(float)).kind in "OUS" and np.ndim(value) == 1
        yield from _encode(list(value) if is_text else _send_array(value), kept)
    elif callable(value):
        number = next(_numbers)
        _functions[number] = _as_lua_calls(value)
        yield _counted(b"p", number)
    else:
        raise TypeError(f"dictum cannot take a {type(value).__name__}")


class _Reader:
    def __init__(self, message: bytes, form: Form) -> None:
        self.message, self.at, self.form = message, 0, form

    def take(self, size: int) -> bytes:
        self.at += size
        return self.message[self.at - size : self.at]

    def integer(self) -> int:
        return int.from_bytes(self.take(8), "little", signed=True)

    def text(self) -> str:
        return os.fsdecode(self.take(self.integer()))

    def value(self) -> Any:
        letter = self.take(1)
        if letter in b"ntf":
            return {b"n": None, b"t": True, b"f": False}[letter]
        if letter == b"d":
            return struct.unpack("<d", self.take(8))[0]
        if letter == b"s":
            return self.text()
        number = self.integer()
        if letter == b"i":
            return number
        if letter == b"l":
            return [self.value() for _ in range(number)]
        if letter == b"m":
            return {self.value(): self.value() for _ in range(number)}
        kind = self.text()
        if letter == b"h":
            return object_class(number, kind)
        held, facts = Held(number, kind), self.value()
        if kind != "Sparse":
            facts[2] = facts[2] and self.form != "raw"
            return _arrays.view(held, kind, facts)
        if self.form != "dense":
            return held if self.form == "raw" else _arrays.compressed(held, facts)
        # NumPy frees its arrays at once, so the next one finds their memory in the cache.
        dense = np.empty(facts[1], _arrays.DTYPES[facts[0]], order="F")
        request("spread", held, dense.ctypes.data)
        return dense


def _serve(message: bytes) -> bytes:
    """What Lua asks of Python."""
    try:
        forgotten, name, *arguments = _Reader(message, "dense").value()
        for number in forgotten:
            del _functions[number]
        result = _functions[arguments[0]](*arguments[1:]) if name == "call" else None
        if name == "print":
            print(arguments[0])
        elif name == "report" and arguments[0].startswith("warning: "):
            engine.warnings.append(arguments[0].removeprefix("warning: "))
        elif name == "report":
            logging.getLogger("dictum").info("%s", arguments[0].removeprefix("note: "))
        kept: list[Held] = []
        return b"".join(_encode([True, *(result if isinstance(result, tuple) else [result])], kept))
    except BaseException as problem:
        _raised[:] = [problem]
        return b"".join(_encode([False, f"{type(problem).__name__} in Python"], []))


engine = Engine(_serve)


def request(name: str, *arguments: Any, form: Form = "dense") -> list[Any]:
    """The results of a request of lua/dictum/python/bridge.lua."""

    def job() -> list[Any]:
        kept: list[Held] = []
        body = b"".join(part for value in [name, *arguments] for part in _encode(value, kept))
        released = [_released.popleft() for _ in range(len(_released))]
        head = _counted(b"l", len(arguments) + 2) + b"".join(_encode(released, kept))
        succeeded, *results = _Reader(engine.request(head + body), form).value()
        if succeeded:
            return list(results)
        cause: Optional[BaseException] = _raised.pop() if _raised else None
        if cause and f"{type(cause).__name__} in Python" in results[0]:
            raise cause
        raise (MemoryError if "not enough memory" in results[0] else Error)(results[0])

    return engine.run(job)
