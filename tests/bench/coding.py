import functools

import numpy as np
from race import Lua, median, race, timer
from sklearn.decomposition import sparse_encode
from sklearn.linear_model import Lasso, orthogonal_mp_gram
from targets import dictum, report
from works import work

OMP, LASSO = "omp(D, X, {sparsity = 8})", "dictum.lasso(D, X, {lambda = 0.15})"
FEW = 1000  # signals for the slow peers


def product(D, X):
    """OpenBLAS's D'X: whole, or in blocks that stay in the cache if that is faster."""
    rows, timers = np.ascontiguousarray(X.T), []

    def multiply(parts, out):
        for part in parts:
            np.matmul(part, D, out=out[: len(part)])

    for block in [256, 1024, len(rows)]:
        parts = [rows[first : first + block] for first in range(0, len(rows), block)]
        timers.append(
            timer(functools.partial(multiply, parts, np.empty((block, D.shape[1]), X.dtype)))
        )
    return timers[np.median(race(*timers, rounds=3), axis=1).argmin()]


def against_product(title, name, code, most):
    D, X, setup = work(name)
    ours, floor = race(Lua(setup).timer(code), product(D, X))
    median(f"{title}, microseconds a signal", ours / X.shape[1] * 1e6)
    median(f"{title} / D'X", ours / floor, most=most)


def omp():
    """orthogonal matching pursuit"""
    against_product("SIFT, 128 x 256, 8 atoms", "sift", OMP, 3.5)
    against_product(
        "the same, order-recursive",
        "sift",
        OMP.replace("8", "8, selection = 'order_recursive'"),
        None,
    )
    against_product("patches, 64 x 256, 10 atoms", "patches", OMP.replace("8", "10"), 3)
    against_product("faces, 504 x 570, 30 atoms", "faces", OMP.replace("8", "30"), 3)

    D, X, setup = work("sift")
    atoms, few = D / np.linalg.norm(np.float64(D), axis=0), np.float64(X[:, :FEW])

    def peer():
        return orthogonal_mp_gram(atoms.T @ atoms, atoms.T @ few, n_nonzero_coefs=8)

    ours, theirs = race(Lua(setup).timer(OMP), timer(peer), rounds=3)
    median("scikit-learn / omp", theirs / FEW / ours * X.shape[1])
    np.save("D64.npy", atoms)
    np.save("X64.npy", few)
    dictum("code", "D64.npy", "X64.npy", "-o", "S.npy", "--set", "sparsity=8")
    report("greatest difference from it, float64", abs(np.load("S.npy") - peer()).max(), most=1e-8)


def lasso():
    """SIFT, 128 x 256, lambda 0.15"""
    against_product("lasso", "sift", LASSO, 4)
    D, X, setup = work("sift")
    lua, few = Lua(f"{setup} few = X:columns '1:{FEW}'"), X[:, :FEW]
    peer = Lasso(alpha=0.15 / len(X), fit_intercept=False, precompute=True, max_iter=10**4)
    ours, shooting, theirs = race(
        lua.timer(LASSO),
        lua.timer("lasso_shoot(D, few, {lambda = 0.15})"),
        timer(lambda: peer.fit(D, few)),
        rounds=3,
    )
    median("lasso_shoot, microseconds a signal", shooting / FEW * 1e6)
    median("scikit-learn / lasso", theirs / FEW / ours * X.shape[1])

    def objective(S):
        return np.sum((few - np.float64(D) @ S) ** 2) / 2 + 0.15 * np.abs(np.float64(S)).sum()

    dictum("code", "sift-atoms.npy", "sift.npy", "-o", "S.npy", "--set", "lambda=0.15")
    report(
        "objective / scikit-learn's - 1",
        objective(np.load("S.npy")[:, :FEW]) / objective(peer.coef_.T) - 1,
        most=0,
    )


def long_codes():
    """the lasso on the same SIFT, with a lambda that leaves 30 or more atoms in a code"""
    D, X, setup = work("sift")
    lua, few = Lua(setup), np.ascontiguousarray(X.T[:: X.shape[1] // 300])
    code, results = "S = dictum.lasso(D, X, {lambda = 0.01})", []
    ours, theirs = race(
        lua.timer(code),
        timer(lambda: results.append(sparse_encode(few, D.T, algorithm="lasso_cd", alpha=0.01))),
        rounds=3,
    )
    report("atoms in a code", lua.number("return S:nnz()") / X.shape[1], least=30)
    median("microseconds a signal", ours / X.shape[1] * 1e6)
    median("scikit-learn's lasso_cd / lasso", theirs / len(few) / ours * X.shape[1], least=40)
    costs = np.sum((few - np.float64(results[0]) @ D.T) ** 2, 1) / 2 + 0.01 * abs(results[0]).sum(1)
    own = lua.number(
        f"return select(2, dictum.lasso(D, X:columns '1:{X.shape[1] // 300}:end', {{lambda = 0.01}})):mean()"
    )
    report("objective / scikit-learn's - 1", own / costs.mean() - 1, most=1e-5)


def variants():
    """the same SIFT with other types, kernels, threads and sizes"""
    lua = Lua(
        f"""{work("sift")[2]} best, wide = dictum.kernels(), dictum.dictionary(D:astype "f64")
        X64, one, atoms = X:astype "f64", X:column(1), D:atoms()
        turned = atoms:t()
        many = dictum.hcat(X, X, X, X, X, X, X, X, X, X)"""
    )
    usual = "dictum.kernels(best) dictum.threads(1)"
    for name, code in [("omp", OMP), ("lasso", LASSO)]:
        own, double, two, bare_two, bare, tenfold = race(
            lua.timer(code, usual),
            lua.timer(code.replace("D, X", "wide, X64")),
            lua.timer(code, "dictum.threads(2)"),
            lua.timer("local _ = turned * X"),
            lua.timer("local _ = turned * X", usual),
            lua.timer(code.replace("D, X", "D, many"), usual),
        )
        median(f"{name}, float64 / float32", double / own, most=2.2)
        median("a bare product, one thread / two", bare / bare_two)
        median(
            f"{name}, one thread / two",
            own / two,
            least=round(min(1.8, np.median(bare / bare_two)), 2),
        )
        median(f"{name}, ten times the signals", tenfold / own, most=11)
        if lua.number("return best == 'avx512' and 1 or 0"):
            own, narrow = race(lua.timer(code, usual), lua.timer(code, "dictum.kernels 'avx2'"))
            median(f"{name}, AVX2 / AVX-512", narrow / own, most=1.6)
    repeated = "for _ = 1, 200 do omp(%s, one, {sparsity = 8}) end"
    prepared, bare = race(
        lua.timer(repeated % "D", f"{usual} dictum.threads(2)"), lua.timer(repeated % "atoms")
    )
    median("one signal on a Dictionary, microseconds a call", prepared / 200 * 1e6)
    median("that / on a bare Matrix", prepared / bare, most=0.2)


def gradient():
    """the softmax term through the lasso, with two dictionaries of that size"""
    setup = f"""{work("sift")[2]}
        batch = {{signals = X, labels = dictum.range(1, X:shape(2)) % 2 + 1}}
        term, atoms = dictum.terms.softmax(), {{D:atoms(), D:columns "end:-1:1"}}
        function f(x)
          return term.loss(dictum.code_batch(x, batch, {{lambda = 0.15}}), term.settings)
        end"""
    lua = Lua(setup)
    both, value = race(lua.timer("dictum.grad(f, atoms)"), lua.timer("f(atoms)"))
    median("value and gradient / value", both / value, most=1.5)
    steps = """batch = {signals = X:columns "1:500", labels = batch.labels "1:500"}
        for _ = 1, %d do
          local _, gradient = dictum.grad(f, atoms)
          atoms, memory = dictum.optim.adam(atoms, gradient, memory, {constraint = "sphere"})
        end"""
    short, long = (dictum("-e", f"{setup} {steps % count}")[2] for count in (100, 1000))
    report("peak memory of 1,000 steps / that of 100", long / short, most=1.05)


PARTS = [omp, lasso, long_codes, variants, gradient]
