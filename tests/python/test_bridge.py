import ast
import inspect
import logging
import multiprocessing
import os
import pathlib
import signal
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from conftest import ROOT, python, sparse_signals

import dictum
from dictum import lua

X, ATOMS = sparse_signals()
CUBE = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize(
    "array",
    [
        X,
        X.T,
        X[::-2, 1::3],
        X.astype(">f4"),
        np.broadcast_to(X[0], (3, 16)),
        CUBE,
        CUBE << 40,
        CUBE.astype("u1"),
        CUBE > 5,
        X[:0],
    ],
)
def test_arrays_come_back_as_they_went(array):
    back = lua.run("return ...", array)
    assert (
        back.shape == array.shape
        and (back == array).all()
        and (back.dtype == bool) == (array.dtype == bool)
    )
    assert array.size == 0 or lua.run("return (...):get(2)", array) == array.ravel("F")[1]


def test_an_array_is_copied_only_into_lua():
    big = np.ones((1000, 2000))[::2]
    tracemalloc.start()
    assert (
        lua.run("return ...", big).sum() == big.size
        and tracemalloc.get_traced_memory()[1] < big.nbytes / 20
    )
    tracemalloc.stop()


def test_coders_read_signals_where_they_lie():
    askew = np.frombuffer(b"12345678" + X.tobytes(), offset=8).reshape(X.shape)
    for coder, more in [
        (lua.omp, {}),
        (lua.llc, {}),
        (lua.lasso, dict(mask=X.T > -0.5)),
        (lua.group_lasso, dict(groups=2)),
    ]:
        assert (coder(ATOMS.T, askew.T, **more)[0] == coder(ATOMS.T, X.T.copy(), **more)[0]).all()
    assert (askew == X).all()


def test_plain_values_and_tables():
    value = {"list": [1, 2.5, "é", True], "nested": {"big": 2**62, 3: -np.inf}}
    assert lua.run("return ...", value, None, np.float32(2)) == (value, None, 2.0)
    assert lua.run("return ...", ("fisher", {"lambda_": 1})) == {1: "fisher", "lambda": 1}
    assert lua.run("local t = {} t.self = t return t")["self"]["self"]


def test_sparse_codes_and_kept_dictionaries():
    D = lua.dictionary(ATOMS.T)
    S, R, _ = lua.lasso(D, X.T, lambda_=0.1, sparse=True)
    assert S.format == "csc" and (S.toarray() == lua.lasso(D, X.T, lambda_=0.1)[0]).all()
    np.testing.assert_allclose(
        R[0], ((X.T - D @ S) ** 2).sum(0) / 2 + 0.1 * abs(S.toarray()).sum(0)
    )
    assert lua.type(D) == "Dictionary" and lua.type(D[:, :3]) == "Matrix" and not D.flags.writeable
    assert (lua.run("return ...", scipy.sparse.csr_matrix(S)) == S.toarray()).all()


def test_python_functions_get_gradients_and_their_errors_back():
    value, gradient = lua.grad(lambda A: (X[:2] @ A * 3 - 1).pow(2).sum() / 2, ATOMS.T)
    np.testing.assert_allclose(gradient, 3 * X[:2].T @ (3 * X[:2] @ ATOMS.T - 1))
    assert lua.grad(lambda w: w * w if w == 2 and w > 1 and w else -w, 2.0) == (4, 4)
    with pytest.raises(ZeroDivisionError):
        lua.learn(X.T, atoms=4, callback=lambda D, info: 1 / 0)


def test_values_are_freed_on_both_sides():
    def function():
        return 1

    watched = weakref.ref(function)
    lua.run("return (...)()", function)
    del function
    for _ in range(50):
        lua.zeros(1000, 1000)
    assert lua.run("collectgarbage() return collectgarbage 'count'") < 160000 and watched() is None


def test_every_function_has_help_and_a_stub():
    stubs = ast.parse(pathlib.Path(dictum.__file__).with_name("lua.pyi").read_text())
    assert {node.name for node in stubs.body if hasattr(node, "name")} == set(dir(lua))
    of_the_prompt = ["who", "save_workspace", "load_workspace"]
    assert set(lua.run("return dictum")) - set(dir(lua)) == {"version", *of_the_prompt}
    assert "max_squared_error" in inspect.getdoc(lua.omp) and lua.prox.l1(
        [[3, -1]], 2
    ).tolist() == [[1, 0]]
    with pytest.raises(AttributeError, match="dictum.lua.omp"):
        dictum.omp


def test_errors_warnings_and_notes_are_pythons(caplog, capfd):
    with pytest.raises(dictum.Error, match='did you mean "sparsity"'):
        lua.omp(ATOMS.T, X.T, sparsty=1)
    with pytest.warns(dictum.DictumWarning, match="clipped") as warned:
        lua.write_sound("a.wav", [2], 8000)
    assert warned[0].filename == __file__
    with caplog.at_level(logging.INFO, "dictum"):
        lua.training.note("a %s", "note")
    assert caplog.messages == ["a note"] and capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "code",
    [
        "while true do pcall(math.sin, 1) end",
        "dictum.learn(dictum.randn(64, 50000), {iterations = 1e6})",
    ],
)
def test_ctrl_c_stops_a_call_and_other_threads_run_meanwhile(code):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        lua.run(code)
    assert lua.eye(2).sum() == 2


def code(seed):
    return dictum.sparse_encode(np.tile(X, (seed + 5, 1)), ATOMS, alpha=0.1).sum()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_children_can_call():
    expected = list(map(code, range(4)))
    assert list(ThreadPoolExecutor(4).map(code, range(4))) == expected
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(code, range(4)).get(60) == expected


def test_it_leaves_the_process_as_it_was():
    printed = python(
        """
import ctypes, random, signal, numpy as np, sklearn.svm, threadpoolctl, dictum
def state():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    return pools, np.random.get_state()[1].sum(), np.random.get_state()[2], random.getstate(), signal.getsignal(2)
libc, X = ctypes.CDLL(None), np.random.rand(60, 4)
libc.srand(1); drawn = libc.rand(); libc.srand(1)
before = state()
dictum.Classifier("svm").fit(X, X[:, 0] > 0.5), dictum.MiniBatchDictionaryLearning(3, max_iter=1).fit(X)
forks = dictum.lua.run("return package.loaded['dictum.terminal']")
print(before[0].items() <= state()[0].items(), before[1:] == state()[1:], libc.rand() == drawn, forks)
""",
        env={**os.environ, "OMP_NUM_THREADS": "2"},
    )
    assert printed == "True True True None"


def test_coding_needs_only_numpy():
    code = "import sys; sys.modules.update(sklearn=None, scipy=None); import dictum; "
    code += "print(dictum.sparse_encode([[3, 0]], [[1, 0]]))"
    assert python(code) == "[[2.]]"


@pytest.mark.parametrize("shape", [(4,), (4, 1), (4, 4), (2, 1, 4)])
def test_traced_values_broadcast_as_numpys(shape):
    cube, other = np.arange(32.0).reshape(2, 4, 4), np.random.default_rng(0).random(shape)

    def loss(a, b):
        return ((a * b - b / (a + 1)) ** 2).sum() / len(a) + a.shape[2]

    assert np.isclose(lua.grad(lambda a: loss(a, other), cube)[0], loss(cube, other))
    assert np.isclose(lua.grad(lambda b: loss(cube, b), other)[0], loss(cube, other))


def test_a_grey_picture_keeps_its_axes():
    for shape in [(16, 20), (16, 20, 1)]:
        assert lua.denoise(np.random.default_rng(0).random(shape), sigma=0.1)[0].shape == shape


def test_slips_are_named():
    with pytest.warns(dictum.DictumWarning, match="divide by 255"):
        lua.write_image("a.png", np.full((4, 4), 100, np.uint8))
    with pytest.raises(dictum.Error, match=r"X\[0, 7\] is nan"):
        dictum.sparse_encode(np.where(np.arange(16) == 7, np.nan, X), ATOMS)
    with pytest.raises(dictum.Error, match=r"^\(Python\):1: syntax"):
        lua.run("retur 1")
    with pytest.raises(ValueError, match="stand for the same"):
        lua.save("a.npz", {"lambda": X, "lambda_": X})


def test_no_public_name_or_parameter_is_lost():
    found = set()
    for name in dictum.__all__:
        value = getattr(dictum, name)
        found.add(name)
        if name not in ["lua", "Error", "DictumWarning"]:
            found |= {f"{name}({key})" for key in inspect.signature(value).parameters}
    recorded = set((ROOT / "tests/files/surface-python.txt").read_text().split())
    assert found == recorded
