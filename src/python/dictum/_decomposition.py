"""scikit-learn's estimators of sparse codes and dictionaries."""
import math
from typing import Any, Callable, Iterator, Optional

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import validation

from ._arrays import Array
from ._base import FLOATS, Transformer, seed_of
from ._coding import (
    EXACT_ITERATIONS,
    as_rows,
    check_choice,
    check_number,
    helper,
    sparse_encode,
    threads_for,
)
from ._objects import call


class _Coder(Transformer):
    components_: Array

    def _atoms(self) -> Array:
        validation.check_is_fitted(self)
        return self.components_

    @property
    def _n_features_out(self) -> int:
        return len(self._atoms()) * (2 if self.split_sign else 1)

    def transform(self, X: ArrayLike) -> Array:
        """The code of each sample; with `split_sign`, its positive part and then its negative one."""
        atoms, samples = self._atoms(), self._validate(X, reset=False)
        alpha = (
            getattr(self, "alpha", None) if self.transform_alpha is None else self.transform_alpha
        )
        codes: Array = sparse_encode(
            samples,
            atoms.astype(samples.dtype, copy=False),
            algorithm=self.transform_algorithm,
            n_nonzero_coefs=self.transform_n_nonzero_coefs,
            alpha=alpha,
            max_iter=self.transform_max_iter,
            n_jobs=self.n_jobs,
            positive=self.positive_code,
        )
        return np.hstack([codes.clip(0), (-codes).clip(0)]) if self.split_sign else codes

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The samples that these codes stand for."""
        codes = validation.check_array(X, dtype=FLOATS, accept_sparse="csr")
        count = len(self._atoms())
        if codes.shape[1] != self._n_features_out:
            raise ValueError(
                f"the codes have {codes.shape[1]} components, not {self._n_features_out}"
            )
        return np.asarray(
            (codes[:, :count] - codes[:, count:] if self.split_sign else codes) @ self._atoms()
        )


class SparseCoder(_Coder):
    """`sparse_encode` with a fixed dictionary, as scikit-learn's SparseCoder."""

    _required_parameters = ["dictionary"]

    def __init__(
        self,
        dictionary: ArrayLike,
        *,
        transform_algorithm: str = "omp",
        transform_n_nonzero_coefs: Optional[int] = None,
        transform_alpha: Optional[float] = None,
        split_sign: bool = False,
        n_jobs: Optional[int] = None,
        positive_code: bool = False,
        transform_max_iter: int = EXACT_ITERATIONS,
    ) -> None:
        self._keep(locals())

    def _atoms(self) -> Array:
        return as_rows("the dictionary", self.dictionary)

    def fit(self, X: ArrayLike, y: Any = None) -> "SparseCoder":
        """There is nothing to learn, and `transform` works without it."""
        length, atoms = self._validate(X, reset=True).shape[1], self._atoms()
        if length != atoms.shape[1]:
            raise ValueError(f"X has {length} features, but the dictionary has {atoms.shape[1]}")
        return self

    @property
    def n_components_(self) -> int:
        return len(self._atoms())

    def _more_tags(self) -> dict[str, Any]:
        return {"requires_fit": False, "stateless": True}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class _Learner(_Coder):
    def _settings(self, X: Array) -> dict[str, Any]:
        """Those of `dictum.learn`."""
        count = X.shape[1] if self.n_components is None else self.n_components
        check_number("n_components", count, 1, whole=True)
        check_number("alpha", self.alpha, 0)
        check_number("tol", self.tol, 0)
        check_number("max_iter", self.max_iter, 0, whole=True)
        check_choice("fit_algorithm", self.fit_algorithm, ["lars", "cd"])
        if self.transform_max_iter < min(
            EXACT_ITERATIONS, count if self.fit_algorithm == "lars" else math.inf
        ):
            raise ValueError(
                f"dictum learns from exact codes, which transform_max_iter={self.transform_max_iter} would cut short"
            )
        start = None if self.dict_init is None else as_rows("dict_init", self.dict_init)
        if start is not None and start.shape != (count, X.shape[1]):
            raise ValueError(f"dict_init has the shape {start.shape}, not {(count, X.shape[1])}")
        return {
            "atoms": count,
            "lambda": self.alpha,
            "nonnegative": bool(self.positive_code),
            "nonnegative_atoms": bool(self.positive_dict),
            "init": None if start is None else start.astype(X.dtype).T,
            "seed": seed_of(self.random_state),
        }


class DictionaryLearning(_Learner):
    """Minimises |X - codes @ components_|^2 / 2 + alpha |codes|_1 over atoms of norm up to 1.

    The parameters are those of scikit-learn's DictionaryLearning. `error_` has the cost of each pass.
    """

    def __init__(
        self,
        n_components: Optional[int] = None,
        *,
        alpha: float = 1,
        max_iter: int = 1000,
        tol: float = 1e-8,
        fit_algorithm: str = "lars",
        transform_algorithm: str = "omp",
        transform_n_nonzero_coefs: Optional[int] = None,
        transform_alpha: Optional[float] = None,
        n_jobs: Optional[int] = None,
        code_init: Optional[ArrayLike] = None,
        dict_init: Optional[ArrayLike] = None,
        callback: Optional[Callable[[dict[str, Any]], Any]] = None,
        verbose: int = False,
        split_sign: bool = False,
        random_state: Any = None,
        positive_code: bool = False,
        positive_dict: bool = False,
        transform_max_iter: int = EXACT_ITERATIONS,
    ) -> None:
        self._keep(locals())

    def fit(self, X: ArrayLike, y: Any = None) -> "DictionaryLearning":
        samples = self._validate(X, reset=True)
        settings = {**self._settings(samples), "iterations": self.max_iter}
        # Exact codes do not depend on where their search starts.
        if self.code_init is not None and np.shape(self.code_init) != (
            len(samples),
            settings["atoms"],
        ):
            raise ValueError(
                f"code_init has the shape {np.shape(self.code_init)}, not {(len(samples), settings['atoms'])}"
            )

        def observe(atoms: Array, done: int, cost: float) -> None:
            if self.verbose:
                print(f"pass {done}: the cost is {cost * len(samples):.6g}")
            if self.callback and done % 5 == 1:
                self.callback(
                    {"dictionary": atoms.T, "ii": done - 1, "current_cost": cost * len(samples)}
                )

        observer = observe if self.verbose or self.callback else None
        atoms, costs = call(
            helper("learn"),
            samples.T,
            settings,
            self.tol,
            observer,
            threads=threads_for(self.n_jobs),
        )
        self.components_, self.n_iter_ = atoms.T.copy(), len(costs)
        self.error_ = [cost * len(samples) for cost in costs]
        return self


class MiniBatchDictionaryLearning(_Learner):
    """The same by online learning, with the parameters of scikit-learn's estimator of this name."""

    def __init__(
        self,
        n_components: Optional[int] = None,
        *,
        alpha: float = 1,
        max_iter: int = 1000,
        fit_algorithm: str = "lars",
        n_jobs: Optional[int] = None,
        batch_size: int = 256,
        shuffle: bool = True,
        dict_init: Optional[ArrayLike] = None,
        transform_algorithm: str = "omp",
        transform_n_nonzero_coefs: Optional[int] = None,
        transform_alpha: Optional[float] = None,
        verbose: int = False,
        split_sign: bool = False,
        random_state: Any = None,
        positive_code: bool = False,
        positive_dict: bool = False,
        transform_max_iter: int = EXACT_ITERATIONS,
        callback: Optional[Callable[[dict[str, Any]], Any]] = None,
        tol: float = 1e-3,
        max_no_improvement: Optional[int] = 10,
    ) -> None:
        self._keep(locals())

    def _start(self, X: Array, settings: dict[str, Any]) -> None:
        self.components_ = call(helper("learn"), X.T, {**settings, "iterations": 0}, 0)[0].T.copy()
        self.n_steps_, self._memory = 0, None

    def _steps(self, batches: Iterator[Array], is_done: Callable[[float, float], bool]) -> None:
        coding = {"lambda": self.alpha, "nonnegative": bool(self.positive_code)}
        first = {"atoms": self.components_.T, "memory": self._memory}
        state: Any = first
        for batch in batches:
            state, cost, change = call(
                helper("learn_from"),
                state,
                batch.T,
                coding,
                bool(self.positive_dict),
                threads=threads_for(self.n_jobs),
            )
            self.n_steps_ += 1
            if self.verbose:
                print(f"step {self.n_steps_}: the mean cost is {cost:.6g}")
            if is_done(cost, change):
                break
            if self.callback:
                self.callback(
                    {"dictionary": state()["atoms"].T, "i": self.n_steps_ - 1, "batch_cost": cost}
                )
        if state is not first:
            last = state()
            self.components_, self._memory = last["atoms"].T.copy(), last["memory"]

    def fit(self, X: ArrayLike, y: Any = None) -> "MiniBatchDictionaryLearning":
        """Stops once the atoms move by `tol` each, or the smoothed cost has stopped falling."""
        samples = self._validate(X, reset=True)
        settings, count = self._settings(samples), len(samples)
        check_number("batch_size", self.batch_size, 1, whole=True)
        size, seed = min(self.batch_size, count), settings["seed"]
        order = (
            np.random.default_rng(abs(seed or 0)).permutation(count)
            if self.shuffle
            else np.arange(count)
        )
        smoothed: list[float] = []
        best = 0

        def is_done(cost: float, change: float) -> bool:
            nonlocal best
            if self.n_steps_ <= min(100, count / size):
                return False
            smoothed.append(
                cost if not smoothed else smoothed[-1] + size / (count + 1) * (cost - smoothed[-1])
            )
            best = len(smoothed) - 1 if smoothed[-1] < smoothed[best] else best
            has_stalled = (
                self.max_no_improvement is not None
                and len(smoothed) - 1 - best >= self.max_no_improvement
            )
            return bool(has_stalled or self.tol > 0 and change <= self.tol * settings["atoms"])

        self._start(samples, settings)
        firsts = range(0, count, size)
        self._steps(
            (
                samples[order[first : first + size]]
                for _ in range(self.max_iter)
                for first in firsts
            ),
            is_done,
        )
        self.n_iter_ = math.ceil(self.n_steps_ / len(firsts))
        return self

    def partial_fit(self, X: ArrayLike, y: Any = None) -> "MiniBatchDictionaryLearning":
        """One step, with all of X as its batch."""
        is_first = not hasattr(self, "components_")
        samples = self._validate(X, reset=is_first)
        if is_first:
            self._start(samples, self._settings(samples))
        self._steps(iter([samples.astype(self.components_.dtype, copy=False)]), lambda *_: True)
        return self
