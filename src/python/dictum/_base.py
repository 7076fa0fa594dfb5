"""What the estimators share. It serves scikit-learn from 1.2 on, whose interface changed in 1.6."""
import numbers
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state, validation

FLOATS = [np.float64, np.float32]


def seed_of(random_state: Any) -> Any:
    """None is dictum's own seed, so that NumPy's global stream stays as it is."""
    if random_state is None or isinstance(random_state, numbers.Integral):
        return random_state
    return int(check_random_state(random_state).randint(2**31))


class Estimator(BaseEstimator):  # type: ignore[misc]
    _takes_gaps = _takes_sparse = _needs_positive = _takes_many_targets = False

    def _keep(self, parameters: dict[str, Any]) -> None:
        """Takes the `locals()` of a constructor."""
        self.__dict__.update({name: value for name, value in parameters.items() if name != "self"})

    def _validate(self, *data: Any, reset: bool, **checks: Any) -> Any:
        is_new = hasattr(validation, "validate_data")
        if self._takes_gaps:
            checks["ensure_all_finite" if is_new else "force_all_finite"] = "allow-nan"
        validate = validation.validate_data if is_new else type(self)._validate_data
        return validate(self, *data, reset=reset, dtype=FLOATS, **checks)

    def _more_tags(self) -> dict[str, Any]:
        return {
            "preserves_dtype": FLOATS,
            "allow_nan": self._takes_gaps,
            "requires_positive_X": self._needs_positive,
            "multioutput": self._takes_many_targets,
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan, inputs.sparse = self._takes_gaps, self._takes_sparse
        inputs.positive_only = self._needs_positive
        tags.target_tags.multi_output = self._takes_many_targets
        return tags


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
