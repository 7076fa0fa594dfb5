"""dictum against its peers on one thread. Each time is the best of several runs."""
import ctypes
import functools
import timeit

import numpy as np
from sklearn.linear_model import Lasso, orthogonal_mp_gram
from targets import DATA, dictum, main, report
from threadpoolctl import threadpool_info

PHOTOS = sorted((DATA / "graz02-bikes/train/images").glob("*"))[:10]
RUNS = 9


def lua_seconds(setup, timed, runs=RUNS):
    code = f"""dictum.threads(1) {setup}
        local best = math.huge
        for _ = 1, {runs} do
          collectgarbage()
          local started = dictum.clock() {timed}
          best = math.min(best, dictum.clock() - started)
        end
        print(best)"""
    return float(dictum("-e", code)[0])


def seconds(body, runs=RUNS):
    return min(timeit.repeat(body, number=1, repeat=runs))


@functools.cache
def sift_workload():
    """Writes and returns 256 atoms and the SIFT descriptors of ten photos, in float32."""
    paths = ", ".join(f"[[{path}]]" for path in PHOTOS)
    code = f"""local parts = {{}}
        for k, path in ipairs {{ {paths} }} do
          parts[k] = dictum.dense_sift(dictum.read_image(path), {{step = 12}})
        end
        local X = dictum.hcat(parts)
        X = X:columns(X:norm(1):gt(0))
        dictum.save("X.npy", X)
        dictum.save("D.npy", (dictum.learn(X, {{atoms = 256, sparsity = 8, iterations = 10}})))"""
    dictum("-e", code)
    return np.load("D.npy"), np.load("X.npy")


WORKLOAD = "local D, X = dictum.dictionary(dictum.load 'D.npy'), dictum.load 'X.npy'"


def product_seconds(D, X):
    """OpenBLAS's time for D'X: whole, or in blocks that stay in the cache if that is faster."""
    rows, times = np.ascontiguousarray(X.T), []
    for block in [256, 1024, len(rows)]:
        out = np.empty((block, D.shape[1]), X.dtype)
        parts = [rows[first : first + block] for first in range(0, len(rows), block)]
        times.append(seconds(lambda: [np.matmul(p, D, out=out[: len(p)]) for p in parts]))
    blas = next(entry for entry in threadpool_info() if entry["internal_api"] == "openblas")
    report(
        f"D'X by OpenBLAS ({blas['architecture']}), microseconds a signal",
        min(times) / len(rows) * 1e6,
    )
    return min(times)


def omp():
    """SIFT, 128 x 256 atoms, 8 in a code, float32"""
    D, X = sift_workload()
    product = product_seconds(D, X)
    ours = lua_seconds(WORKLOAD, "omp(D, X, {sparsity = 8})")
    recursive = lua_seconds(WORKLOAD, "omp(D, X, {sparsity = 8, selection = 'order_recursive'})")
    report("omp, microseconds a signal", ours / X.shape[1] * 1e6)
    report("omp / D'X", ours / product, most=4)
    report("order-recursive omp / D'X", recursive / product)

    atoms, few = D / np.linalg.norm(np.float64(D), axis=0), np.float64(X[:, :2000])
    np.save("D64.npy", atoms)
    np.save("X64.npy", few)
    dictum("code", "D64.npy", "X64.npy", "-o", "S.npy", "--set", "sparsity=8")
    peer = functools.partial(orthogonal_mp_gram, atoms.T @ atoms, atoms.T @ few, n_nonzero_coefs=8)
    report("scikit-learn / omp", seconds(peer, 2) / 2000 / (ours / X.shape[1]))
    report(
        "greatest difference from scikit-learn, float64",
        abs(np.load("S.npy") - peer()).max(),
        most=1e-8,
    )


def lasso():
    """SIFT, 128 x 256 atoms, lambda 0.15, float32"""
    D, X = sift_workload()
    product = product_seconds(D, X)
    ours = lua_seconds(WORKLOAD, "dictum.lasso(D, X, {lambda = 0.15})")
    shooting = lua_seconds(
        f"{WORKLOAD} X = X:columns '1:2000'", "lasso_shoot(D, X, {lambda = 0.15})"
    )
    report("lasso, microseconds a signal", ours / X.shape[1] * 1e6)
    report("lasso / D'X", ours / product, most=9)
    report("lasso_shoot, microseconds a signal", shooting / 2000 * 1e6)

    def objective(S):
        return (
            np.sum((np.float64(few) - np.float64(D) @ S) ** 2) / 2
            + 0.15 * np.abs(np.float64(S)).sum()
        )

    few, peer = X[:, :2000], Lasso(
        alpha=0.15 / len(X), fit_intercept=False, precompute=True, max_iter=10**4
    )
    report(
        "scikit-learn / lasso", seconds(lambda: peer.fit(D, few), 1) / 2000 / (ours / X.shape[1])
    )
    dictum("code", "D.npy", "X.npy", "-o", "S.npy", "--set", "lambda=0.15")
    gap = objective(np.load("S.npy")[:, :2000]) / objective(peer.coef_.T) - 1
    report("objective / scikit-learn's - 1", gap, most=0)


def gradient():
    """the softmax term through the lasso, with two dictionaries of that size"""
    sift_workload()
    setup = f"""{WORKLOAD}
        local batch = {{signals = X, labels = dictum.range(1, X:shape(2)) % 2 + 1}}
        local term, atoms = dictum.terms.softmax(), {{D:atoms(), D:columns "end:-1:1"}}
        local function f(x)
          return term.loss(dictum.code_batch(x, batch, {{lambda = 0.15}}), term.settings)
        end"""
    ratio = lua_seconds(setup, "dictum.grad(f, atoms)") / lua_seconds(setup, "f(atoms)")
    report("value and gradient / value", ratio, most=1.5)
    steps = """batch = {signals = X:columns "1:500", labels = batch.labels "1:500"}
        local memory
        for _ = 1, %d do
          local _, gradient = dictum.grad(f, atoms)
          atoms, memory = dictum.optim.adam(atoms, gradient, memory, {constraint = "sphere"})
        end"""
    short, long = (dictum("-e", f"{setup} {steps % count}")[2] for count in (100, 1000))
    report("peak memory of 1,000 steps / that of 100", long / short, most=1.05)


def sift():
    """640 x 480 pixels, step 4, bins of 8, against VLFeat's flat window"""
    setup = f"local grey = dictum.read_image([[{PHOTOS[0]}]]):grey()"
    call = "dictum.dense_sift(grey, {step = 4, size = 32, margin = 12})"
    dictum("-e", f"{setup} dictum.save('grey.npy', grey) dictum.save('sift.npy', ({call}))")
    grey, ours = np.ascontiguousarray(np.load("grey.npy")), np.load("sift.npy").T

    vl = ctypes.CDLL("libvl.so.1")
    vl.vl_dsift_new_basic.restype = ctypes.c_void_p
    handle = vl.vl_dsift_new_basic(grey.shape[1], grey.shape[0], 4, 8)
    state = DsiftFilter.from_address(handle)
    state.flat_window = 1
    pixels = grey.ctypes.data_as(ctypes.c_void_p)
    peer = seconds(lambda: vl.vl_dsift_process(ctypes.c_void_p(handle), pixels))
    theirs = np.ctypeslib.as_array(state.descriptors, (state.frames, 128))
    cols = (grey.shape[1] - 25) // 4 + 1
    theirs = theirs.reshape(-1, cols, 128).transpose(1, 0, 2).reshape(-1, 128)

    own = lua_seconds(setup, call)
    lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    report("dense_sift, milliseconds", own * 1e3)
    report("VLFeat / dense_sift", peer / own, least=8)
    report(
        "mean cosine",
        np.mean(np.sum(ours * theirs, axis=1) / np.maximum(lengths, 1e-9)),
        least=0.99,
    )


def inference():
    """one iteration on a grid with 3 labels, nanoseconds an edge"""
    for name in ["bp_infer", "mean_field"]:
        costs = []
        for side in [100, 316, 1000]:
            setup = f"""local crf = dictum.crf {{
              unary = dictum.randn(3, {side * side}), pairwise = 1 - dictum.eye(3),
              grid = {{{side}, {side}}} }}"""
            timed = f"dictum.{name}(crf, {{iterations = 4, tolerance = 0}})"
            costs.append(lua_seconds(setup, timed, 3) / 4 / (2 * side * (side - 1)) * 1e9)
            report(f"{name}, {side * side:.0e} nodes", costs[-1])
        report("greatest / least", max(costs) / min(costs), most=1.5)


class DsiftFilter(ctypes.Structure):
    """The start of VlDsiftFilter, whose accessors are inline and so not in the library."""

    _fields_ = [
        ("size_steps_bounds_and_geometry", ctypes.c_int * 13),
        ("flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("frames", ctypes.c_int),
        ("length", ctypes.c_int),
        ("keypoints", ctypes.c_void_p),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    ]


main([omp, lasso, gradient, sift, inference])
