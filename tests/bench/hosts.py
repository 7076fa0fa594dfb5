"""The Python package, from the wheel that `make bench` installs under build/."""
import os
import sys

import numpy as np
import sklearn.decomposition
from race import Lua, median, race, timer
from targets import ROOT, report
from works import work

CALLS = {
    "omp": (dict(algorithm="omp", n_nonzero_coefs=8), "omp(A, X, {sparsity = 8})"),
    "lasso": (dict(alpha=0.15), "dictum.lasso(A, X, {lambda = 0.15})"),
}
COUNT, FEW = 10000, 500


def violations(rows, atoms, codes, alpha):
    """How far each code is from the lasso's optimality conditions."""
    slopes = (rows - codes @ atoms) @ atoms.T
    return np.where(codes, abs(slopes - alpha * np.sign(codes)), abs(slopes) - alpha).max(1)


def python():
    """`sparse_encode` on 10,000 SIFT descriptors, with all conversions"""
    sys.path.append(str(ROOT / "build/site"))
    import dictum

    D, X, setup = work("sift")
    atoms, rows = np.ascontiguousarray(D.T), np.ascontiguousarray(X.T[:COUNT])
    assert len(rows) == COUNT
    # Cores of a shared machine differ in speed, so both hosts get the same one.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    lua = Lua(f"{setup} A, X = D:atoms(), X:columns '1:{COUNT}'")
    dictum.lua.threads(1)
    for name, (settings, code) in CALLS.items():
        dense, sparse, own_dense, own_sparse = race(
            timer(lambda: dictum.sparse_encode(rows, atoms, **settings)),
            timer(lambda: dictum.sparse_encode(rows, atoms, sparse=True, **settings)),
            lua.timer(code + ":dense()"),
            lua.timer(code),
            rounds=41,
        )
        median(f"{name}, Python / Lua", dense / own_dense, most=1.1)
        median(f"{name}, the same with sparse codes", sparse / own_sparse, most=1.1)
        ours, theirs = race(
            timer(lambda: dictum.sparse_encode(rows, atoms, **settings)),
            timer(lambda: sklearn.decomposition.sparse_encode(rows[:FEW], atoms, **settings)),
            rounds=5,
        )
        median(f"{name}, scikit-learn / dictum", theirs / FEW / ours * COUNT, least=100)
        wide = np.float64(rows[:FEW]), np.float64(atoms)
        own, peer = (
            host.sparse_encode(*wide, **settings) for host in [dictum, sklearn.decomposition]
        )
        report(f"{name}, greatest difference, float64", abs(own - peer).max(), most=1e-8)
        if name == "lasso":
            # scikit-learn's LARS ends at a kink that is within float32's epsilon of alpha.
            exact = violations(*wide, peer, **settings) < 1e-10
            report("  the share of scikit-learn's codes that are optimal", exact.mean())
            report("  the greatest difference from those", abs(own - peer)[exact].max(), most=1e-8)
            report(
                "  dictum's worst violation", violations(*wide, own, **settings).max(), most=1e-10
            )
    os.sched_setaffinity(0, cores)


PARTS = [python]
