import warnings

import numpy as np
from race import Lua, median, race, timer
from sklearn.cluster import KMeans
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.svm import LinearSVC
from targets import report
from works import work


def updates():
    """one update on the SIFT and its codes of 8 atoms"""
    lua = Lua(work("sift")[2] + " S = omp(D, X, {sparsity = 8})")
    coding, sweep, mod = race(
        *map(lua.timer, ["omp(D, X, {sparsity = 8})", "ksvd_step(D, X, S)", "mod_update(D, X, S)"])
    )
    median("ksvd_step / omp", sweep / coding, most=0.5)
    median("mod_update / omp", mod / coding)


def online():
    """256 atoms for the SIFT, lambda 0.15, from one start to the held-out objective of one pass of the peer"""
    X = work("sift")[1].T[np.random.default_rng(1).permutation(work("sift")[1].shape[1])]
    held, X = X[:4000], X[4000:]
    np.savez("split.npz", X=X.T, held=held.T)
    peer = MiniBatchDictionaryLearning(
        256,
        alpha=0.15,
        batch_size=256,
        max_iter=1,
        fit_algorithm="cd",
        dict_init=X[:256].copy(),
        random_state=1,
        tol=0,
        max_no_improvement=None,
    )
    lua = Lua(
        """split = dictum.load "split.npz"
        function objective(D) return select(2, dictum.lasso(D, split.held, {lambda = 0.15})):mean() end"""
    )

    def learn(passes):
        return f"""D = dictum.learn(split.X, {{method = "online", lambda = 0.15, batch = 256,
            iterations = {passes}, init = split.X:columns "1:256"}})"""

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        theirs = timer(lambda: peer.fit(X))()
    np.save("peer.npy", peer.components_.T)
    goal = lua.number("return objective(dictum.load 'peer.npy')")
    passes = next(
        (n for n in range(1, 20) if lua.number(f"{learn(n)} return objective(D)") <= goal), 20
    )
    report("objective / scikit-learn's", lua.number("return objective(D)") / goal, most=1)
    median("scikit-learn / dictum", theirs / race(lua.timer(learn(passes)))[0], least=30)


def kmeans():
    """ten iterations on the SIFT with 256 centres, from one start"""
    _, X, setup = work("sift")
    rows, lua = np.ascontiguousarray(X.T), Lua(setup)
    peer = KMeans(256, init=rows[::80][:256], n_init=1, max_iter=10, tol=0)
    code = (
        "info = select(3, dictum.kmeans(X, 256, {init = X:columns '1:80:20401', iterations = 10}))"
    )
    ours, theirs = race(lua.timer(code), timer(lambda: peer.fit(rows)), rounds=5)
    median("scikit-learn / dictum", theirs / ours, least=4)
    report(
        "error / scikit-learn's",
        lua.number("return info.error") * len(rows) / peer.inertia_,
        most=1.005,
    )


def svm():
    """the SIFT in two classes, against LIBLINEAR as scikit-learn calls it"""
    _, X, setup = work("sift")
    rows, labels = np.ascontiguousarray(X.T, np.float64), np.arange(X.shape[1]) * 2 // X.shape[1]
    np.save("labels.npy", labels + 1)
    lua, peer = Lua(f"{setup} y = dictum.load 'labels.npy'"), LinearSVC(dual=False, tol=1e-3)
    ours, theirs = race(
        lua.timer("W, b = dictum.svm(X, y)"), timer(lambda: peer.fit(rows, labels)), rounds=3
    )
    median("LIBLINEAR / dictum.svm", theirs / ours)
    report(
        "accuracy less LIBLINEAR's",
        lua.number("return (W * X + b):argmax(1):eq(y):mean()") - peer.score(rows, labels),
        least=-0.002,
    )


PARTS = [updates, online, kmeans, svm]
