"""scikit-learn's NMF."""
import warnings
from typing import Any, Optional, Union

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import validation

from ._arrays import Array
from ._base import Transformer, seed_of
from ._coding import as_rows, check_choice, check_number, helper
from ._objects import call


class NMF(Transformer):
    """X is near W @ components_, both non-negative. The parameters and the objective are scikit-learn's.

    `tol` is the share by which ten passes must still lower that objective.
    """

    _takes_sparse = _needs_positive = True

    def __init__(
        self,
        n_components: Union[int, str, None] = "auto",
        *,
        init: Optional[str] = None,
        solver: str = "cd",
        beta_loss: Union[str, float] = "frobenius",
        tol: float = 1e-4,
        max_iter: int = 200,
        random_state: Any = None,
        alpha_W: float = 0.0,
        alpha_H: Union[str, float] = "same",
        l1_ratio: float = 0.0,
        verbose: int = 0,
        shuffle: bool = False,
    ) -> None:
        self._keep(locals())

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _samples(self, X: ArrayLike, reset: bool) -> Array:
        samples = self._validate(X, reset=reset, accept_sparse=["csr", "csc"])
        validation.check_non_negative(samples, "NMF (input X)")
        return np.asarray(samples.toarray() if hasattr(samples, "toarray") else samples)

    def _penalty(self, alpha: float, count: int) -> dict[str, float]:
        """Each factor's penalty is scaled by the side of X that the factor lacks."""
        return {"l1": count * alpha * self.l1_ratio, "l2": count * alpha * (1 - self.l1_ratio)}

    def _start(self, X: Array, W: Optional[ArrayLike], H: Optional[ArrayLike], seed: Any) -> Array:
        check_choice("init", self.init, [None, "random", "nndsvd", "nndsvda", "nndsvdar", "custom"])
        if (self.init == "custom") != (H is not None) or H is None and W is not None:
            raise ValueError('a starting W and H go with init="custom", which needs H')
        usual = X.shape[1] if H is None else len(as_rows("H", H))
        count = usual if self.n_components in (None, "auto") else self.n_components
        check_number("n_components", count, 1, whole=True)
        if H is not None:
            # The first step finds the best W for this H, wherever it starts.
            if (
                np.shape(H) != (count, X.shape[1])
                or W is not None
                and np.shape(W) != (len(X), count)
            ):
                raise ValueError(
                    f"W and H must have the shapes {(len(X), count)} and {(count, X.shape[1])}"
                )
            return as_rows("H", H).astype(X.dtype).T
        if self.init not in (None, "random") and count > min(X.shape):
            raise ValueError(f"init={self.init!r} needs n_components <= min(n_samples, n_features)")
        init = self.init or ("nndsvda" if count <= min(X.shape) else "random")
        return np.asarray(call(helper("nmf_start"), X.T, {"atoms": count, "seed": seed}, init))

    def fit_transform(
        self,
        X: ArrayLike,
        y: Any = None,
        W: Optional[ArrayLike] = None,
        H: Optional[ArrayLike] = None,
    ) -> Array:
        samples, seed = self._samples(X, reset=True), seed_of(self.random_state)
        alpha_H = self.alpha_W if self.alpha_H == "same" else self.alpha_H
        check_choice("solver", self.solver, ["cd"])
        check_choice("beta_loss", self.beta_loss, ["frobenius", 2])
        check_choice("shuffle", self.shuffle, [False])
        for name, value in dict(
            alpha_W=self.alpha_W, alpha_H=alpha_H, tol=self.tol, l1_ratio=self.l1_ratio
        ).items():
            check_number(name, value, 0)
        check_number("1 - l1_ratio", 1 - self.l1_ratio, 0)
        check_number("max_iter", self.max_iter, 1, whole=True)
        settings = {
            "init": self._start(samples, W, H, seed),
            "iterations": self.max_iter,
            "tolerance": self.tol,
            "seed": seed,
        }
        if self.verbose:
            settings["callback"] = lambda _, info: print(
                f"the mean cost is {info['errors'][-1]:.6g}"
            )
        penalties = self._penalty(alpha_H, len(samples)), self._penalty(
            self.alpha_W, samples.shape[1]
        )
        atoms, self.n_iter_, converged = call(helper("nmf"), samples.T, settings, *penalties)
        if not converged and self.tol > 0:
            warnings.warn(
                f"NMF had not converged after max_iter={self.max_iter} passes",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.components_: Array = atoms.T.copy()
        self.n_components_ = len(self.components_)
        codes = self._codes(samples)
        self.reconstruction_err_ = float(np.linalg.norm(samples - codes @ self.components_))
        return codes

    def fit(self, X: ArrayLike, y: Any = None, **factors: Any) -> "NMF":
        self.fit_transform(X, **factors)
        return self

    def _codes(self, X: Array) -> Array:
        penalty = self._penalty(self.alpha_W, X.shape[1])
        settings = {"lambda": penalty["l1"], "ridge": penalty["l2"], "nonnegative": True}
        return np.asarray(
            call(helper("encode"), "lasso", self.components_.astype(X.dtype).T, X.T, settings).T
        )

    def transform(self, X: ArrayLike) -> Array:
        """The best W for these samples."""
        validation.check_is_fitted(self)
        return self._codes(self._samples(X, reset=False))

    def inverse_transform(self, X: Any) -> Array:
        validation.check_is_fitted(self)
        return np.asarray(X @ self.components_)
