"""SPAMS, where Python can import it."""
import numpy as np
from race import Lua, median, race, timer
from structure import coded, spams
from targets import report
from works import SIGNALS, work


def squared_error(X, D, S):
    return np.sum((X - np.float64(D) @ S) ** 2)


def spams_coders():
    """`omp` and `lasso`; SPAMS's OMP is the order-recursive one, so its error is held against that of ours"""
    if not spams:
        return print("  SPAMS is not installed")
    for name, least in dict(sift=4.5, patches=4, faces=3.5).items():
        D, X, setup = work(name)
        D, X, lua, atoms = np.asfortranarray(D), np.asfortranarray(X), Lua(setup), SIGNALS[name][2]
        code, results = f"omp(D, X, {{sparsity = {atoms}, selection = '%s'}})", []
        plain, recursive, theirs = race(
            lua.timer(code % "textbook"),
            lua.timer(code % "order_recursive"),
            timer(
                lambda: results.append(spams.omp(X, D, L=atoms, eps=0.0, lambda1=0.0, numThreads=1))
            ),
        )
        median(f"omp, {name}, SPAMS / dictum", theirs / plain, least=least)
        median(f"omp, {name}, the same, order-recursive", theirs / recursive)
        ours = squared_error(X, D, coded(lua, code % "order_recursive"))
        worst = max(abs(squared_error(X, D, S) / ours - 1) for S in results)
        report(f"omp, {name}, SPAMS's error is off ours by", worst, most=0.01)

    D, X, setup = work("sift")
    D, X, lua, results = np.asfortranarray(D), np.asfortranarray(X), Lua(setup), []
    code = "dictum.lasso(D, X, {lambda = 0.15})"
    ours, theirs = race(
        lua.timer(code),
        timer(lambda: results.append(spams.lasso(X, D, lambda1=0.15, numThreads=1))),
    )
    median("lasso, sift, SPAMS / dictum", theirs / ours, least=5)
    costs = [squared_error(X, D, S) / 2 + 0.15 * abs(S).sum() for S in [coded(lua, code), *results]]
    report(
        "lasso, sift, SPAMS's cost is off ours by",
        max(abs(np.array(costs) / costs[0] - 1)),
        most=0.001,
    )


def spams_learning():
    """256 atoms for the SIFT, lambda 0.15, from one start to the held-out cost of two passes of `trainDL`"""
    if not spams:
        return print("  SPAMS is not installed")
    X = work("sift")[1][:, np.random.default_rng(1).permutation(work("sift")[1].shape[1])]
    held, X = X[:, :4000], np.asfortranarray(X[:, 4000:])
    np.savez("split.npz", X=X, held=held)
    lua = Lua(
        """split = dictum.load "split.npz"
        function cost(D) return select(2, dictum.lasso(D, split.held, {lambda = 0.15})):mean() end"""
    )

    def peer():
        steps = 2 * X.shape[1] // 256
        start = np.asfortranarray(X[:, :256])
        np.save(
            "peer.npy",
            spams.trainDL(
                X, D=start, lambda1=0.15, batchsize=256, iter=steps, numThreads=1, verbose=False
            ),
        )

    def learn(passes):
        return f"""D = dictum.learn(split.X, {{method = "online", lambda = 0.15, batch = 256,
            iterations = {passes}, init = split.X:columns "1:256"}})"""

    peer()
    goal = lua.number("return cost(dictum.load 'peer.npy')")
    passes = next((n for n in range(1, 20) if lua.number(f"{learn(n)} return cost(D)") <= goal), 20)
    ours, theirs = race(lua.timer(learn(passes)), timer(peer), rounds=3)
    median("SPAMS / dictum", theirs / ours)
    report("cost / SPAMS's", lua.number("return cost(D)") / goal, most=1)


PARTS = [spams_coders, spams_learning]
