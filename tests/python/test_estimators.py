import inspect
import json
import pathlib
import pickle
import re

import numpy as np
import pytest
import sklearn
from conftest import PROGRAM, ROOT, run, sparse_signals
from sklearn import decomposition
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import dictum

X, ATOMS = sparse_signals()
FLOWERS, KINDS = load_iris(return_X_y=True)


class FittingCoder(dictum.SparseCoder):
    """The checks draw samples of several lengths, and a dictionary has one."""

    def _atoms(self):
        return np.asarray(self.dictionary)[:, : getattr(self, "n_features_in_", 5)]


@parametrize_with_checks(
    [
        dictum.DictionaryLearning(),
        dictum.MiniBatchDictionaryLearning(),
        dictum.NMF(),
        FittingCoder(ATOMS),
        dictum.Classifier(),
        dictum.Classifier("lcksvd2", atoms=10),
        dictum.Regressor(),
    ]
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "name", "sparse_encode SparseCoder DictionaryLearning MiniBatchDictionaryLearning NMF".split()
)
def test_the_parameters_are_scikit_learns(name):
    theirs, ours = (
        inspect.signature(getattr(home, name)).parameters for home in [decomposition, dictum]
    )
    changed = (
        {"n_iter", "max_iter", "batch_size", "n_components"}
        if sklearn.__version__ < "1.4"
        else set()
    )
    assert {key: own.default for key, own in theirs.items() if key not in changed}.items() <= {
        key: own.default for key, own in ours.items()
    }.items()


@pytest.mark.parametrize("scales", [1, np.linspace(0.3, 2, 24)[:, None]], ids=["unit", "uneven"])
@pytest.mark.parametrize(
    "settings",
    [
        dict(algorithm="omp"),
        dict(algorithm="omp", n_nonzero_coefs=5, n_jobs=1),
        dict(),
        dict(alpha=0.05),
        dict(algorithm="threshold", alpha=0.3),
        dict(algorithm="threshold", alpha=0.3, positive=True),
    ],
    ids=str,
)
def test_codes_agree_with_scikit_learns(settings, scales):
    atoms = ATOMS * scales
    expected = decomposition.sparse_encode(X, atoms, **settings)
    np.testing.assert_allclose(
        dictum.sparse_encode(X, atoms, **settings), expected, atol=1e-8, rtol=0
    )
    codes = dictum.sparse_encode(
        X, atoms, sparse=True, gram=atoms @ atoms.T, cov=atoms @ X.T, **settings
    )
    assert codes.format == "csr" and abs(codes - expected).max() < 1e-8


def test_coordinate_descent_agrees_and_can_be_cut_short():
    settings = dict(algorithm="lasso_cd", alpha=0.1, positive=True)
    exact = dictum.sparse_encode(X, ATOMS, **settings)
    np.testing.assert_allclose(exact, decomposition.sparse_encode(X, ATOMS, **settings), atol=5e-3)
    with pytest.warns(dictum.DictumWarning, match="did not converge"):
        assert abs(dictum.sparse_encode(X, ATOMS, max_iter=1, **settings) - exact).max() > 0.01


@pytest.mark.parametrize(
    "attempt, named",
    [
        (lambda: dictum.sparse_encode(X, ATOMS, algorithm="lars"), "algorithm"),
        (lambda: dictum.sparse_encode(X, ATOMS, algorithm="omp", positive=True), "positive"),
        (lambda: dictum.sparse_encode(X, ATOMS, gram=np.eye(24)), "gram"),
        (lambda: dictum.sparse_encode(X, ATOMS, alpha=0.01, max_iter=2), "max_iter"),
        (lambda: dictum.sparse_encode(X.T, ATOMS), "features"),
        (lambda: dictum.sparse_encode(X * np.nan, ATOMS), "NaN"),
        (lambda: dictum.DictionaryLearning(transform_max_iter=3).fit(X), "transform_max_iter"),
        (lambda: dictum.NMF(solver="mu").fit(abs(X)), "solver"),
        (lambda: dictum.NMF(beta_loss="kullback-leibler").fit(abs(X)), "beta_loss"),
        (lambda: dictum.Classifier("crc", rigde=1).fit(FLOWERS, KINDS), 'did you mean "ridge"'),
    ],
)
def test_what_cannot_be_honoured_is_an_error(attempt, named):
    with pytest.raises(ValueError, match=named):
        attempt()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("name", ["DictionaryLearning", "MiniBatchDictionaryLearning"])
def test_learning_reaches_scikit_learns_cost(name, positive):
    more = dict(batch_size=50, max_iter=8) if "Mini" in name else dict(max_iter=12)
    costs = []
    for home in [decomposition, dictum]:
        learner = getattr(home, name)(
            24, alpha=0.2, fit_algorithm="cd", positive_dict=positive, random_state=0, **more
        )
        atoms = learner.fit(X).components_
        codes = dictum.sparse_encode(X, atoms, alpha=0.2)
        costs.append(((X - codes @ atoms) ** 2).sum() / 2 + 0.2 * abs(codes).sum())
    assert costs[1] < 1.03 * costs[0] and (atoms.min() >= 0) == positive
    assert "Mini" in name or learner.error_[-1] == pytest.approx(costs[1], rel=0.02)


def test_partial_fit_goes_on_after_pickling():
    whole = dictum.MiniBatchDictionaryLearning(
        24, alpha=0.2, dict_init=X[:24], shuffle=False, batch_size=100, max_iter=1
    )
    parts = clone(whole)
    for batch in np.split(X, 3):
        parts = pickle.loads(pickle.dumps(parts.partial_fit(batch)))
    np.testing.assert_allclose(parts.components_, whole.fit(X).components_, atol=1e-10)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "penalty",
    [
        {},
        dict(alpha_W=0.01, l1_ratio=0.3),
        dict(alpha_W=0.05, alpha_H=0.001, l1_ratio=1, init="random"),
    ],
)
def test_nmf_reaches_scikit_learns_objective(penalty):
    data, costs = abs(X), []
    ratio, on_W = penalty.get("l1_ratio", 0), penalty.get("alpha_W", 0)
    for home in [decomposition, dictum]:
        nmf = home.NMF(5, random_state=0, max_iter=500, **penalty)
        W, H = nmf.fit_transform(data), nmf.components_
        costs.append(((data - W @ H) ** 2).sum() / 2)
        for weight, factor in [(16 * on_W, W), (300 * penalty.get("alpha_H", on_W), H)]:
            costs[-1] += weight * (ratio * factor.sum() + (1 - ratio) * (factor**2).sum() / 2)
    assert costs[1] == pytest.approx(costs[0], rel=0.02)
    assert nmf.reconstruction_err_ == pytest.approx(np.linalg.norm(data - W @ H))


def test_a_users_term_in_a_grid_search_on_two_processes():
    pathlib.Path("mine.lua").write_text(
        "return {loss = function(batch) return batch.costs:mean() end}"
    )
    mine = dictum.Classifier(
        "terms",
        shared=True,
        terms=["logistic", (str(pathlib.Path("mine.lua").resolve()), {"weight": 0.1})],
        iterations=1,
    )
    pipeline = make_pipeline(
        dictum.DictionaryLearning(4, max_iter=3, transform_n_nonzero_coefs=4), mine
    )
    search = GridSearchCV(
        pipeline, {"classifier__lambda_": [100, 0.01]}, cv=3, n_jobs=2, error_score="raise"
    )
    search.fit(FLOWERS, np.array(["a", "b c", "d"])[KINDS])
    assert search.best_params_ == {"classifier__lambda_": 0.01} and search.best_score_ > 0.8


def test_classifiers_pass_both_ways():
    np.savez("set.npz", X=FLOWERS, y=KINDS)
    ours = dictum.Classifier("lcksvd2", atoms=3).fit(FLOWERS, KINDS)
    ours.save("ours.npz")
    assert json.loads(run(PROGRAM, "eval", "ours.npz", "set.npz", "--json"))[
        "accuracy"
    ] == pytest.approx(ours.score(FLOWERS, KINDS))
    run(PROGRAM, *"train lcksvd2 set.npz --set atoms=3 -o theirs.npz".split())
    theirs = pickle.loads(pickle.dumps(dictum.load_model(pathlib.Path("theirs.npz"))))
    np.testing.assert_array_equal(theirs.predict(FLOWERS), ours.predict(FLOWERS))
    np.testing.assert_allclose(
        theirs.decision_function(FLOWERS), ours.decision_function(FLOWERS), atol=1e-9
    )


@pytest.mark.parametrize(
    "labels", [1.0 * KINDS, KINDS > 1, KINDS.astype(str)], ids=lambda one: one.dtype.kind
)
def test_a_saved_classifier_keeps_its_labels_and_options(labels):
    trained = dictum.Classifier("crc", ridge=5, random_state=3, val=(FLOWERS, labels)).fit(
        FLOWERS, labels
    )
    trained.save("model.npz")
    loaded = dictum.load_model("model.npz")
    assert (
        loaded.predict(FLOWERS).tolist() == trained.predict(FLOWERS).tolist()
        and loaded.classes_.dtype.kind == labels.dtype.kind
    )
    assert loaded.get_params() == dict(recipe="crc", ridge=5, random_state=3)


def test_a_saved_classifier_knows_its_columns():
    table = pytest.importorskip("pandas").DataFrame(FLOWERS, columns=list("abcd"))
    dictum.Classifier("terms", terms={"softmax": 1}).fit(table, KINDS).save("model.npz")
    table.assign(label=KINDS)[["label", *"dcba"]].to_csv("turned.csv", index=False)
    assert dictum.load_model("model.npz").score(table[list("dcba")], KINDS) > 0.9
    assert json.loads(run(PROGRAM, *"eval model.npz turned.csv --json".split()))["accuracy"] > 0.9


def stripes(turn):
    down, across = np.mgrid[:40, :64]
    inside = (across + 20 * turn) % 64 < 30
    return np.uint8(128 + 90 * np.sin(np.where(inside, down, across))), inside


def test_pictures_with_a_users_feature_pickle():
    pathlib.Path("energy.lua").write_text(
        "return {extract = function(image) return image:channel(1):std(1) end}"
    )
    pictures, names = [
        stripes(0)[0][:, first : first + 8] for first in [0, 9, 18, 32, 41, 50]
    ], list("aaabbb")
    trained = dictum.Classifier("svm", features="energy.lua").fit(pictures, names)
    assert list(pickle.loads(pickle.dumps(trained)).predict(np.stack(pictures))) == names
    for one in [pictures[0], np.dstack(pictures[:3])]:
        with pytest.raises(ValueError, match="list of pictures"):
            trained.predict(one)


def test_masks_in_colour_and_opaque_pictures():
    pictures, inside = zip(*map(stripes, range(3)))
    masks = [np.uint8([[0, 128, 0], [255, 0, 0]])[1 * one] for one in inside]
    opaque = [np.dstack([one, one, one, 255 + 0 * one]) for one in pictures]
    trained = dictum.Segmenter("ksvd", atoms=4, size=8, iterations=2, val=(opaque, masks)).fit(
        opaque, masks
    )
    assert (trained.predict([opaque[0][..., :3]])[0] == masks[0]).mean() > 0.9
    assert trained.score(opaque, masks) > 0.8


@pytest.mark.parametrize(
    "values", [np.array([False, True]), np.uint8([0, 255]), np.array([7, 3])], ids=str
)
def test_segmenters_answer_in_the_masks_values(values):
    pictures, masks = zip(
        *[(picture, values[1 * inside]) for picture, inside in map(stripes, range(4))]
    )
    trained = dictum.Segmenter("ksvd", atoms=4, size=8, iterations=2, folds=1).fit(
        pictures[:3], masks[:3]
    )
    predicted = pickle.loads(pickle.dumps(trained)).predict(pictures[3:])[0]
    assert predicted.dtype == values.dtype and (predicted == masks[3]).mean() > 0.9
    assert (
        trained.classes_[trained.predict_proba(pictures[3:])[0].argmax(2)] == predicted
    ).mean() > 0.97
    assert clone(trained).fit(pictures[:3], masks[:3]).score(pictures[3:], masks[3:]) > 0.8
    trained.save("model.npz")
    dictum.lua.write_image("new.png", pictures[3] / 255)
    run(PROGRAM, *"predict model.npz new.png -o out".split())
    assert (
        dictum.lua.read_mask("out/new.png")
        == dictum.load_model("model.npz").predict(["new.png"])[0]
    ).all()


@pytest.mark.parametrize("page", ["README.md", "doc/python.md"])
def test_the_manuals_code_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    assert blocks
    exec("".join(blocks), {})


def reloaded(estimator):
    estimator.save("model.npz")
    return dictum.load_model("model.npz")


def test_a_segmenter_clones_with_its_start_and_its_reading_of_masks():
    pictures, insides = zip(*map(stripes, range(2)))
    masks = [(inside + 1) * (np.arange(inside.shape[1]) % 4 == 0) for inside in insides]
    first = dictum.Segmenter("ksvd", atoms=4, size=8, iterations=1, folds=1, void=0)
    assert list(clone(reloaded(first.fit(pictures, masks))).fit(pictures, masks).classes_) == [1, 2]
    second = clone(dictum.Segmenter("ksvd", from_=first)).fit(pictures, masks)
    assert "from" in second.model_.provenance and "objects" in dir(second.model_)


def test_odd_class_names_are_saved_as_they_are():
    for names in [["", "a ", "b"], ["'a '", '"', "it's"]]:
        trained = dictum.Classifier("crc").fit(FLOWERS, np.array(names)[KINDS])
        assert list(reloaded(trained).classes_) == sorted(names)


def test_a_term_may_take_only_the_batch():
    trained = dictum.Classifier("terms", terms=[lambda batch: batch["costs"].mean()], iterations=1)
    assert trained.fit(FLOWERS, KINDS).score(FLOWERS, KINDS) > 0.5


def test_sparse_codes_are_turned_back():
    coder, codes = dictum.SparseCoder(ATOMS), dictum.sparse_encode(X, ATOMS, sparse=True)
    assert coder.n_components_ == len(ATOMS)
    assert np.allclose(coder.inverse_transform(codes), codes.toarray() @ ATOMS)
