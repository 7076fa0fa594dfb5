"""`sparse_encode`, which needs only NumPy."""
import numbers
import os
from typing import Any, Optional

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, Lent
from ._engine import Error
from ._objects import call, find

EXACT_ITERATIONS = 1000  # scikit-learn's default; from there on, a user wants the minimum


def helper(name: str) -> Any:
    return find("dictum.python.estimators", name)


def check_choice(name: str, value: Any, choices: list[Any]) -> None:
    if not isinstance(value, (str, numbers.Real, type(None))) or value not in choices:
        raise ValueError(f"dictum takes {name}={' or '.join(map(repr, choices))}, not {value!r}")


def check_number(name: str, value: Any, least: float, whole: bool = False) -> None:
    is_number = isinstance(value, numbers.Integral if whole else numbers.Real)
    if not is_number or isinstance(value, bool) or not value >= least:
        kind = "a whole number" if whole else "a number"
        raise ValueError(f"{name} must be {kind}, at least {least}, not {value!r}")


def threads_for(n_jobs: Optional[int]) -> Optional[int]:
    """As joblib counts: -1 is every core."""
    if n_jobs is None:
        return None
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number but 0, not {n_jobs!r}")
    return n_jobs if n_jobs > 0 else max(1, len(os.sched_getaffinity(0)) + 1 + n_jobs)


def as_rows(name: str, value: ArrayLike) -> Array:
    if hasattr(value, "tocoo") or isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} must be a plain dense array, not a {type(value).__name__}")
    array = np.asarray(value)
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"{name} must have two axes and some entries, not the shape {array.shape}")
    return array.astype(float) if array.dtype == object else array


def _check_finite(name: str, array: Array) -> None:
    """Names the place as NumPy counts it."""
    for row, column in np.argwhere(~np.isfinite(array))[:1]:
        raise Error(
            f"{name}[{row}, {column}] is {array[row, column]}: NaN and infinity cannot be coded"
        ) from None


def _check_product(name: str, given: Optional[ArrayLike], atoms: Array, other: Array) -> None:
    """dictum makes its own products, so a given one can only be the same."""
    if given is None:
        return
    own = atoms.astype(float) @ other.T
    if np.shape(given) != own.shape or np.abs(own - given).max() > 1e-3 * np.abs(own).max():
        raise ValueError(f"{name} is not the product that it stands for")


def sparse_encode(
    X: ArrayLike,
    dictionary: ArrayLike,
    *,
    gram: Optional[ArrayLike] = None,
    cov: Optional[ArrayLike] = None,
    algorithm: str = "lasso_lars",
    n_nonzero_coefs: Optional[int] = None,
    alpha: Optional[float] = None,
    copy_cov: bool = True,
    init: Optional[ArrayLike] = None,
    max_iter: int = EXACT_ITERATIONS,
    n_jobs: Optional[int] = None,
    check_input: bool = True,
    verbose: int = 0,
    positive: bool = False,
    sparse: bool = False,
) -> Any:
    """The code of each row of X in the rows of the dictionary, as scikit-learn's function gives it.

    "lasso_lars" and "lasso_cd" minimise |x - code @ dictionary|^2 / 2 + alpha |code|_1, "omp" takes
    `n_nonzero_coefs` atoms, and "threshold" shrinks the correlations by alpha. `n_jobs` is the
    number of threads. With `sparse`, the result is a CSR matrix.
    """
    signals, atoms = as_rows("X", X), as_rows("the dictionary", dictionary)
    if signals.shape[1] != atoms.shape[1]:
        raise ValueError(
            f"X has the shape {signals.shape} and the dictionary {atoms.shape}: their numbers of features differ"
        )
    check_choice("algorithm", algorithm, ["lasso_lars", "lasso_cd", "omp", "threshold"])
    check_number("max_iter", max_iter, 1, whole=True)
    alpha = 1.0 if alpha is None else alpha
    check_number("alpha", alpha, 0)
    _check_product("gram", gram, atoms, atoms)
    _check_product("cov", cov, atoms, signals)
    if verbose:
        print(f"coding {len(signals)} samples with {len(atoms)} atoms by {algorithm}")
    settings: dict[str, Any] = {"lambda": alpha, "nonnegative": bool(positive)}
    coder = "lasso"
    if algorithm == "omp":
        if positive:
            raise ValueError("positive codes are not possible with omp")
        usual = min(max(atoms.shape[1] // 10, 1), len(atoms))
        sparsity = usual if n_nonzero_coefs is None else n_nonzero_coefs
        check_number("n_nonzero_coefs", sparsity, 1, whole=True)
        if sparsity > len(atoms):
            raise ValueError(f"n_nonzero_coefs is {sparsity}, but there are {len(atoms)} atoms")
        lengths = np.einsum("ij,ij->i", atoms, atoms, dtype=float)
        are_alike = (
            np.ptp(lengths) <= 1e-6 * lengths.max()
            if atoms.dtype == np.float32
            else np.ptp(lengths) <= 1e-14 * lengths.max()
        )
        coder, settings = "omp", {
            "sparsity": sparsity,
            "selection": "textbook" if are_alike else "unscaled",
        }
    elif algorithm == "lasso_cd":
        settings["init"] = None if init is None else as_rows("init", init).T
        if max_iter < EXACT_ITERATIONS:
            coder, settings["iterations"] = "lasso_shoot", max_iter
    if algorithm == "threshold":
        arguments: tuple[Any, ...] = (
            helper("threshold"),
            atoms.T,
            signals.T,
            alpha,
            bool(positive),
        )
    else:
        arguments = (helper("encode"), coder, atoms.T, Lent(signals.T), settings)
    try:
        codes = call(*arguments, sparse=sparse, threads=threads_for(n_jobs)).T
    except Error:
        _check_finite("X", signals)
        _check_finite("dictionary", atoms)
        raise
    if algorithm == "lasso_lars" and max_iter < len(atoms) and (codes != 0).sum(1).max() > max_iter:
        raise ValueError(
            f"a code has more atoms than max_iter={max_iter}, and dictum cannot stop LARS early"
        )
    return codes
