"""Any recipe as an estimator. Its options are the estimator's parameters."""
import numbers
import os
import tempfile
from ast import literal_eval
from typing import Any, Callable, Optional, Union

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import validation
from sklearn.utils.multiclass import check_classification_targets

from ._arrays import Array
from ._base import Estimator, seed_of
from ._coding import helper
from ._engine import Error
from ._objects import bytes_of_model, find, model_from_bytes
from ._pictures import are_pictures, is_path, masks, pictures
from ._wire import table_of


Path = Union[str, "os.PathLike[str]"]


def _terms(terms: Any) -> Any:
    """{"fisher": 0.1} and [("fisher", 0.1)] give weights."""
    is_weights = isinstance(terms, dict) and all(
        isinstance(one, numbers.Real) for one in terms.values()
    )
    if not is_weights and not isinstance(terms, list):
        return terms
    return [
        (one[0], {"weight": one[1]})
        if isinstance(one, tuple) and isinstance(one[-1], numbers.Real)
        else one
        for one in (terms.items() if is_weights else terms)
    ]


class _Trained(Estimator):
    model_: Any

    def _keep_options(self, recipe: Any, random_state: Any, options: dict[str, Any]) -> None:
        self.recipe, self.random_state = recipe, random_state
        self.set_params(**options)

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_options", {}):
            return self._options[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        assigned = {
            name: value for name, value in vars(self).items() if "_" not in (name[0], name[-1])
        }
        return {**vars(self).get("_options", {}), **assigned}

    def set_params(self, **params: Any) -> Any:
        """`fit` refuses an option that the recipe lacks."""
        for name, value in table_of(params).items():
            if "_" in (name[0], name[-1]) or "__" in name:
                raise ValueError(f"{name} cannot be a parameter of {type(self).__name__}")
            if isinstance(value, _Trained):  # `clone` would strip it of its model
                validation.check_is_fitted(value)
                value = value.model_
            if name in vars(self):
                setattr(self, name, value)
            else:
                self._options: dict[str, Any] = {**vars(self).get("_options", {}), name: value}
        return self

    def _more_tags(self) -> dict[str, Any]:
        excuse = "a recipe's options are in no signature, and scikit-learn 1.2 allows no private attribute for them"
        return {
            "_xfail_checks": {"check_no_attributes_set_in_init": excuse}
            if "_options" in vars(self)
            else {}
        }

    def __sklearn_tags__(self) -> Any:
        """Later versions refuse a class that has only `_more_tags`."""
        return super().__sklearn_tags__()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _train(self, data: Any, other_data: Callable[[Any, Any], Any], **facts: Any) -> None:
        """`other_data` makes the same of the option val=(X, y). The model remembers the `facts`."""
        options = {name: value for name, value in self.get_params().items() if value is not None}
        recipe, seed = options.pop("recipe"), seed_of(options.pop("random_state", None))
        if seed is not None and options.setdefault("seed", seed) != seed:
            raise ValueError("give random_state or seed, not both")
        reading = {name: options.pop(name) for name in helper("data_options") if name in options}
        if getattr(options.get("from"), "task", None) == "segmentation":
            reading = {
                **dict(find("dictum.training.former", "reading")(options["from"])),
                **reading,
            }
        if isinstance(options.get("val"), tuple):
            options["val"] = helper("dataset")(other_data(*options["val"]), reading, {})
        options["terms"] = _terms(options.get("terms"))
        if hasattr(self, "feature_names_in_"):
            facts["columns"] = list(self.feature_names_in_)
        self.model_ = find("dictum", "train")(
            recipe, helper("dataset")(data, reading, facts), options
        )

    def save(self, path: Path) -> None:
        """Writes the model as the command line reads it."""
        validation.check_is_fitted(self)
        self.model_.save(path)

    def _own_code(self) -> list[Any]:
        """What may hold a feature, coder or predictor of the user's."""
        given = [getattr(self, name, None) for name in ["recipe", "features", "coder"]]
        code = list(getattr(self, "_supplied", []))
        for value in [item for one in given for item in (one if isinstance(one, list) else [one])]:
            value = value[0] if isinstance(value, tuple) else value
            if is_path(value):
                parts = [
                    part.partition(".lua:")[0].removesuffix(".lua")
                    for part in str(value).split("+")
                    if ".lua" in part
                ]
                code += [os.path.abspath(part + ".lua") for part in parts]
            elif value is not None:
                code.append(value)
        return code

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "model_" in state:
            state["model_"] = bytes_of_model(self.model_), self._own_code()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "model_" in vars(self):
            content, code = self.model_
            try:
                self.model_ = model_from_bytes(content)
            except Error:
                self.model_ = model_from_bytes(content, code or None)


class _OfSamples(_Trained):
    _takes_gaps = True

    def _data(self, X: Any, y: Any, reset: bool, **checks: Any) -> tuple[dict[str, Any], Array]:
        if not are_pictures(X):
            X, y = self._validate(X, y, reset=reset, **checks)
            return {"signals": X.T, "mask": True}, y
        validation.check_consistent_length(X, y)
        return {"images": pictures(X)}, np.asarray(y)

    def _predict(self, X: Any) -> Any:
        validation.check_is_fitted(self)
        if "length" not in helper("coding")(self.model_):
            return self.model_.predict(pictures(X))
        # A model that was saved from a table knows its features by their headings.
        columns = getattr(self, "_columns", None)
        if columns and hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            X = np.asarray(X[columns])
        return self.model_.predict(self._validate(X, reset=False).T, mask=True)


def _names(classes: Array) -> list[str]:
    """dictum would take a blank name for no label, and ignores spaces about one."""
    names = [str(name) for name in classes.tolist()]
    return [name if name and name == name.strip().lstrip("'\"") else repr(name) for name in names]


class Classifier(ClassifierMixin, _OfSamples):  # type: ignore[misc]
    """A recipe for whole samples: a built-in name or a .lua file, with its options as keywords.

    X has a sample in each row, with NaN for gaps; or it is a list or an array of pictures.
    `model_` is dictum's own model.
    """

    def __init__(
        self, recipe: Any = "classify", *, random_state: Any = None, **options: Any
    ) -> None:
        self._keep_options(recipe, random_state, options)

    def fit(self, X: Any, y: ArrayLike) -> "Classifier":
        def labelled(X: Any, y: Any, reset: bool = False) -> tuple[dict[str, Any], Array]:
            data, truth = self._data(X, y, reset)
            check_classification_targets(truth)
            classes, labels = np.unique(truth, return_inverse=True)
            return {**data, "labels": labels + 1, "classes": _names(classes)}, classes

        data, classes = labelled(X, y, True)
        dtype = np.array(classes.tolist()).dtype if classes.dtype == object else classes.dtype
        self._train(
            data,
            lambda *held: labelled(*held)[0],
            label_dtype=dtype.name if dtype.kind in "biuf" else "str",
        )
        self.classes_: Array = classes
        return self

    def decision_function(self, X: Any) -> Array:
        """A score for each class, higher for likelier; with two, the second's less the first's."""
        scores: Array = self._predict(X)[1].T
        return np.asarray(scores[:, 1] - scores[:, 0]) if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Array:
        labels = self._predict(X)[0][0]
        return np.asarray(self.classes_[labels - 1])


class Regressor(RegressorMixin, _OfSamples):  # type: ignore[misc]
    """As Classifier, for a recipe that predicts one number or several."""

    _takes_many_targets = True

    def __init__(
        self, recipe: Any = "task_driven", *, random_state: Any = None, **options: Any
    ) -> None:
        self._keep_options(recipe, random_state, options)

    def fit(self, X: Any, y: ArrayLike) -> "Regressor":
        def with_targets(X: Any, y: Any, reset: bool = False) -> dict[str, Any]:
            data, targets = self._data(X, y, reset, multi_output=True, y_numeric=True)
            return {**data, "targets": targets.astype(float).T}

        self._train(with_targets(X, y, True), with_targets)
        self._is_column = np.asarray(y).ndim == 2
        return self

    def predict(self, X: Any) -> Array:
        values: Array = self._predict(X).T
        return values if values.shape[1] > 1 or getattr(self, "_is_column", False) else values[:, 0]


class Segmenter(_Trained):
    """A recipe that labels each pixel, with its options and those of `dictum.dataset` as keywords.

    Pictures and masks come in lists, as arrays or paths. Masks hold what their files would: class
    ids with 255 for void, or black and white. Predictions are in the same values.
    """

    def __init__(
        self, recipe: Any = "segment", *, random_state: Any = None, **options: Any
    ) -> None:
        self._keep_options(recipe, random_state, options)

    def _data(self, X: Any, y: Any, folder: str) -> Any:
        if y is None and is_path(X):
            return X
        images = pictures(X)
        if y is None or len(images) != len(y):
            raise ValueError("give a list of pictures and as many masks, or the path of a data set")
        return {"images": images, "masks": masks(y, tempfile.mkdtemp(dir=folder))}

    def fit(self, X: Any, y: Any = None) -> "Segmenter":
        with tempfile.TemporaryDirectory() as folder:
            data = self._data(X, y, folder)
            arrays = [] if is_path(data) else [mask for mask in data["masks"] if not is_path(mask)]
            is_deep = any(mask.max(initial=0) == 65535 for mask in arrays)
            self._train(
                data,
                lambda images, truth: self._data(images, truth, folder),
                label_dtype=arrays[0].dtype.name if arrays else None,
            )
        self._white = 65535 if is_deep else 255
        return self

    @property
    def classes_(self) -> Array:
        """What a mask holds for each class: a number, or a row of red, green and blue."""
        coding = helper("coding")(self.model_)
        values = np.array(coding["values"])
        if coding["space"] == "colours":
            return np.asarray(values[:, None] >> np.array([16, 8, 0])).astype(np.uint8)
        if coding["space"] == "binary":
            values = np.where(values == 255, getattr(self, "_white", 255), values)
        return values.astype(coding.get("label_dtype") or np.min_scalar_type(values.max()))

    def _each(self, method: str, X: Any) -> list[Any]:
        validation.check_is_fitted(self)
        images, run = pictures(X), getattr(self.model_, method)
        if getattr(self, "stack", False) or helper("coding")(self.model_).get("stacks"):
            results = run(images, stack=True)
            return list(results[0] if isinstance(results, tuple) else results)
        return [result[0] if isinstance(result, tuple) else result for result in map(run, images)]

    def predict(self, X: Any) -> list[Array]:
        """A mask for each picture. A pixel with no data is 255."""
        found, classes = self._each("predict", X), self.classes_
        values = np.concatenate([np.full_like(classes[:1], 255), classes])
        return [values[labels] for labels in found]

    def predict_proba(self, X: Any) -> list[Array]:
        """For each picture, rows x columns x classes."""
        sides = [np.shape(find("dictum", "read_image")(one) if is_path(one) else one) for one in X]
        return [
            chances.T.reshape(*shape[:2], -1, order="F")
            for chances, shape in zip(self._each("probabilities", X), sides)
        ]

    def score(self, X: Any, y: Any = None) -> float:
        """The mean over the classes of the intersection over the union."""
        validation.check_is_fitted(self)
        with tempfile.TemporaryDirectory() as folder:
            return float(self.model_.evaluate(self._data(X, y, folder))["mean_iou"])


def _class_values(names: list[str], dtype: Optional[str]) -> Array:
    """If the model does not say, names that are all whole numbers were those."""
    if dtype == "str":
        return np.array([literal_eval(name) if name[0] in "'\"" else name for name in names])
    if dtype:
        return np.array(names) == "True" if dtype == "bool" else np.array(names).astype(dtype)
    are_whole = all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in names)
    return np.array([int(name) for name in names] if are_whole else names)


def load_model(path: Path, with_: Optional[Any] = None) -> Any:
    """A saved model as a fitted Classifier, Regressor or Segmenter; a denoiser as dictum's own model.

    `with_` has the .lua files of any feature, coder or predictor of your own that it needs.
    """
    model = find("dictum", "load_model")(path, with_=with_)
    kind = {"classification": Classifier, "regression": Regressor, "segmentation": Segmenter}.get(
        model.task
    )
    if not kind:
        return model
    options = dict(helper("changed_options")(model))
    estimator, coding = kind(
        model.recipe, random_state=options.pop("seed", None), **options
    ), helper("coding")(model)
    estimator.model_, estimator._columns = model, coding.get("columns")
    supplied = with_ if isinstance(with_, list) else [] if with_ is None else [with_]
    estimator._supplied = [os.path.abspath(one) if is_path(one) else one for one in supplied]
    if kind is Classifier:
        estimator.classes_ = _class_values(model.classes, coding.get("label_dtype"))
    if "length" in coding:
        estimator.n_features_in_ = coding["length"]
    return estimator
