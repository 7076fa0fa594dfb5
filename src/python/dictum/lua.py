"""The whole library, as its manual describes it: signals are columns, and indices start at 1.

Options are keywords, with `lambda_` for `lambda`. Several results come as a tuple. Sparse codes
come as arrays, or with `sparse=True` as SciPy's matrices.
"""
import functools
import types
from typing import Any, Callable

import numpy as np

from . import _objects
from ._arrays import Lent
from ._wire import engine


def run(source: str, /, *arguments: Any, sparse: bool = False) -> Any:
    """Runs Lua code, which gets the arguments as `...`, and gives what that returns."""
    return _objects.call(_objects.chunk(source), *arguments, sparse=sparse)


@functools.cache
def _names() -> list[str]:
    return list(_objects.find("dictum.python.pages", "names")())


def _like(result: Any, arguments: tuple[Any, ...]) -> Any:
    """A grey picture that went in with two axes comes back so, or else the two would broadcast."""
    given = arguments[0] if arguments else None
    if isinstance(result, np.ndarray) and isinstance(given, np.ndarray):
        return result[..., 0] if result.shape == (*given.shape, 1) else result
    return result


def _function(name: str) -> Callable[..., Any]:
    body = run("return dictum." + name)
    manual, before, borrows = _objects.find("dictum.python.pages", "describe")(name)

    def function(*arguments: Any, sparse: bool = False, **options: Any) -> Any:
        # Within a callback, `grad` may be recording the arguments.
        if borrows and len(arguments) > 1 and not engine.is_current():
            arguments = (arguments[0], Lent(arguments[1]), *arguments[2:])
        if options:
            arguments = (*arguments, *[None] * (before - len(arguments)), options)
        result = _objects.call(body, *arguments, sparse=sparse)
        if isinstance(result, tuple):
            return (_like(result[0], arguments), *result[1:])
        return _like(result, arguments)

    function.__name__, function.__qualname__ = name.rpartition(".")[2], name
    function.__doc__, function.__module__ = manual, __name__
    return function


@functools.cache
def __getattr__(name: str) -> Any:
    if name.startswith("_") or name not in __dir__():
        raise AttributeError(f"dictum.lua has no {name!r}; dictum.lua.help(word) searches")
    if name in _names():
        return _function(name)
    members = [full for full in _names() if full.startswith(name + ".")]
    return types.SimpleNamespace(**{full.partition(".")[2]: _function(full) for full in members})


def __dir__() -> list[str]:
    return sorted({"run", *(name.partition(".")[0] for name in _names())})
