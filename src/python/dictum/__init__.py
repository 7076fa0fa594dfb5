"""Sparse coding and dictionary learning, as scikit-learn's functions and estimators.

Here samples are rows, and a dictionary has an atom in each row. `dictum.lua` has the rest of the
library as its manual describes it, where signals are columns.
"""
from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import lua
from ._coding import sparse_encode
from ._engine import DictumWarning, Error

if TYPE_CHECKING:
    from ._decomposition import DictionaryLearning, MiniBatchDictionaryLearning, SparseCoder
    from ._nmf import NMF
    from ._recipes import Classifier, Regressor, Segmenter, load_model

__all__ = [
    "Classifier",
    "DictionaryLearning",
    "DictumWarning",
    "Error",
    "MiniBatchDictionaryLearning",
    "NMF",
    "Regressor",
    "Segmenter",
    "SparseCoder",
    "load_model",
    "lua",
    "sparse_encode",
]

# These need scikit-learn, which is slow to import and may be absent.
_ESTIMATORS = {
    "._decomposition": ["DictionaryLearning", "MiniBatchDictionaryLearning", "SparseCoder"],
    "._nmf": ["NMF"],
    "._recipes": ["Classifier", "Regressor", "Segmenter", "load_model"],
}


def __getattr__(name: str) -> Any:
    for module, names in _ESTIMATORS.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    if name == "__version__":
        return lua.run("return dictum.version")
    if not name.startswith("_") and hasattr(lua, name):
        raise AttributeError(f"{name} is dictum.lua.{name}, where signals are columns")
    raise AttributeError(f"module 'dictum' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
