"""Masks, structure and NMF. SPAMS takes part if it can be imported: doc/results.md says how."""
import functools
import warnings

import numpy as np
from race import Lua, median, race, timer
from sklearn.decomposition import NMF
from sklearn.linear_model import MultiTaskLasso, lars_path
from targets import DATA, dictum, report
from works import work

try:
    import spams
except ImportError:
    spams = None

FEW = 500  # signals for the slow peers


def coded(lua, code):
    lua.number(f"dictum.save('S.npy', ({code}):dense()) return 0")
    return np.load("S.npy")


def masks():
    """8x8 patches with half of the pixels missing, 256 atoms"""
    D, X, setup = work("patches")
    D, X = np.asfortranarray(D), np.asfortranarray(X)
    M = np.asfortranarray(np.random.default_rng(1).random(X.shape) < 0.5)
    np.save("M.npy", np.float32(M))
    lua = Lua(f"{setup} M = dictum.load 'M.npy'")
    # SPAMS's OMP is the order-recursive one, and it scales lambda by the share that is present.
    shares = M.mean(axis=0)
    np.save("W.npy", np.float32(np.ones((256, 1)) * shares))
    lua.number("W = dictum.load 'W.npy' return 0")
    recursive = "omp(D, X, {sparsity = 10, selection = 'order_recursive', %s})"
    cases = [
        ("omp", "omp(D, X, {sparsity = 10, %s})", 0, None),
        (
            "omp, order-recursive",
            recursive,
            0,
            lambda: spams.ompMask(X, D, M, L=10, eps=0.0, lambda1=0.0, numThreads=1),
        ),
    ]
    for penalty in [0.1, 0.03]:
        peer = spams and functools.partial(spams.lassoMask, X, D, M, lambda1=penalty, numThreads=1)
        cases.append(
            (f"lasso {penalty}", f"dictum.lasso(D, X, {{lambda = {penalty}, %s}})", penalty, peer)
        )
    for name, call, penalty, peer in cases:
        masked = call % ("mask = M, weights = W" if penalty else "mask = M")
        ours, plain = race(lua.timer(masked), lua.timer(call % ""))
        median(f"{name}, microseconds a signal", ours / X.shape[1] * 1e6)
        median(f"{name}, masked / unmasked", ours / plain, most=4)
        if not (spams and peer):
            continue
        ours, theirs = race(lua.timer(masked), timer(peer), rounds=3)
        median(f"{name}, SPAMS / dictum", theirs / ours, least=5)

        if not penalty:
            report(f"{name}, SPAMS's atoms in a code", peer().nnz / X.shape[1], least=9.9)

        def cost(S):
            return np.sum((M * (X - np.float64(D) @ S)) ** 2) / 2 + penalty * np.sum(
                shares * np.abs(S)
            )

        report(
            f"{name}, cost / SPAMS's", cost(coded(lua, masked)) / cost(peer().toarray()), most=1.001
        )


def binary_trees():
    """The parents, from 1, of 32 trees of 8 atoms in depth-first order; and the forest as SPAMS takes it."""
    from scipy.sparse import csc_matrix

    within = np.array([0, 1, 2, 3, 2, 1, 6, 6])
    parents = np.concatenate(
        [np.where(within > 0, within + first, 0) for first in range(0, 256, 8)]
    )
    return parents, {
        "eta_g": np.float32([0] + [1] * 256),
        "groups": csc_matrix((np.ones(256, bool), (np.arange(1, 257), parents)), shape=(257, 257)),
        "own_variables": np.int32([0, *range(256)]),
        "N_own_variables": np.int32([0] + [1] * 256),
    }


def shrink(Z, members, penalty):
    for group in members:
        Z[group] *= np.maximum(
            0, 1 - penalty / np.maximum(np.linalg.norm(Z[group], axis=0), 1e-300)
        )
    return Z


def against_fista(name, call, penalty, members, fista):
    D, X, setup = work("sift")
    D, few = np.asfortranarray(D), np.asfortranarray(X[:, :: X.shape[1] // FEW][:, :FEW])
    np.save("few.npy", few)
    lua = Lua(f"{setup} X, P = dictum.load 'few.npy', dictum.load 'parents.npy'")
    wide, exact = np.float64(D), coded(lua, call.replace("D, X", "D, X:astype 'f64'"))
    step = exact + wide.T @ (few - wide @ exact)
    report(
        f"{name}, optimality in float64",
        abs(exact - shrink(step, members, penalty)).max(),
        most=1e-6,
    )
    report(f"{name}, atoms in a code", np.count_nonzero(exact) / FEW)
    median(f"{name}, microseconds a signal", race(lua.timer(call))[0] / FEW * 1e6)
    if not spams:
        return

    def excess(S):
        def cost(codes):
            norms = sum(np.linalg.norm(codes[group], axis=0).sum() for group in members)
            return np.sum((few - wide @ codes) ** 2) / 2 + penalty * norms

        return cost(np.float64(S)) / cost(exact) - 1

    def peer(steps):
        start = np.zeros((256, FEW), np.float32, order="F")
        settings = dict(loss="square", lambda1=penalty, numThreads=1, compute_gram=True)
        return fista(few, D, start, max_it=steps, it0=steps, tol=0, **settings)

    report(f"{name}, objective / the least - 1", excess(coded(lua, call)), most=1e-6)
    steps = 25
    while steps < 5000 and excess(peer(steps)) > 1e-6:
        steps += steps // 4
    report(f"{name}, SPAMS's steps to within 1e-6", steps)
    ours, theirs = race(lua.timer(call), timer(lambda: peer(steps)), rounds=3)
    median(f"{name}, SPAMS / dictum", theirs / ours, least=10)


def groups():
    """the group and tree lasso on SIFT, 256 atoms in groups or trees of 8"""
    parents, tree = binary_trees()
    np.save("parents.npy", np.int32(parents))
    below = [[atom] for atom in range(256)]
    for atom in range(255, 0, -1):
        if parents[atom]:
            below[parents[atom] - 1] += below[atom]
    against_fista(
        "groups",
        "dictum.group_lasso(D, X, {lambda = 0.15, groups = 8})",
        0.15,
        list(np.arange(256).reshape(-1, 8)),
        lambda *given, **more: spams.fistaFlat(
            *given, regul="group-lasso-l2", size_group=8, **more
        ),
    )
    against_fista(
        "trees",
        "dictum.tree_lasso(D, X, {lambda = 0.05, parents = P})",
        0.05,
        below[::-1],
        lambda *given, **more: spams.fistaTree(*given, tree, regul="tree-l2", **more),
    )


def joint():
    """the joint lasso and the path on SIFT, in float64, against scikit-learn"""
    D, X, setup = work("sift")
    D, X = np.float64(D), np.float64(X[:, :: X.shape[1] // 200][:, :200])
    np.save("few.npy", X)
    lua = Lua(f"{setup} D, X = dictum.dictionary(D:astype 'f64'), dictum.load 'few.npy'")
    for size in [10, 200]:
        penalty = 0.15 * size**0.5
        call = f"dictum.joint_lasso(D, X, {{lambda = {penalty}, sets = {size}}})"

        def peer(tolerance):
            model = MultiTaskLasso(
                penalty / len(X), fit_intercept=False, tol=tolerance, max_iter=10**5
            )
            return np.hstack([model.fit(D, part).coef_.T for part in np.hsplit(X, 200 // size)])

        S = coded(lua, call)
        report(f"sets of {size}, greatest difference", abs(peer(1e-9) - S).max(), most=1e-6)
        ours, theirs = race(lua.timer(call), timer(lambda: peer(1e-4)), rounds=3)
        median(f"sets of {size}, MultiTaskLasso as it comes / dictum", theirs / ours, least=5)

    def paths():
        return [lars_path(D, x, Gram=gram, method="lasso", max_iter=5000) for x in X.T[:20]]

    def violation(x, S, lambdas):
        pull = D.T @ (x[:, None] - D @ S)
        return np.where(abs(S) > 1e-12, abs(pull - lambdas * np.sign(S)), abs(pull) - lambdas).max()

    gram, worst = D.T @ D, np.zeros(4)
    for j, (alphas, _, codes) in enumerate(paths()):
        S = coded(lua, f"dictum.lasso_path(D, X:column({j + 1}))")
        lua.number(
            f"dictum.save('lambdas.npy', select(2, dictum.lasso_path(D, X:column({j + 1})))) return 0"
        )
        kinks = len(alphas) - 1  # it stops short, at an alpha of float32's epsilon
        gaps, theirs = abs(S[:, :kinks] - codes[:, :kinks]).max(axis=0), len(X) * alphas[:kinks]
        own = violation(X[:, j], S, np.load("lambdas.npy"))
        found = [
            gaps.max(),
            gaps[theirs > 1e-3].max(),
            own,
            violation(X[:, j], codes[:, :kinks], theirs),
        ]
        worst = np.maximum(worst, found)
    report("path, greatest difference", worst[0], most=1e-6)
    report("the same, for lambda above 0.001", worst[1])
    report("path, violation of optimality", worst[2], most=1e-9)
    report("the same for lars_path", worst[3])
    ours, theirs = race(
        lua.timer("for j = 1, 20 do dictum.lasso_path(D, X:column(j)) end"), timer(paths), rounds=3
    )
    median("lars_path / dictum", theirs / ours, least=5)


def nmf():
    """49 atoms for YaleB, against scikit-learn's coordinate descent as it comes"""
    dictum(
        "-e",
        f"""local faces, parts = dictum.dataset [[{DATA / "yaleb"}]], {{}}
        for k = 1, #faces do parts[k] = faces:image(k):pixels():t() end
        dictum.save("yaleb.npy", dictum.hcat(parts))""",
    )
    rows, peer = np.ascontiguousarray(np.load("yaleb.npy").T), NMF(49, random_state=1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        theirs = race(timer(lambda: peer.fit(rows)), rounds=1)[0]
    goal = peer.reconstruction_err_**2 / 2 / len(rows)
    lua = Lua("X = dictum.load 'yaleb.npy'")
    until = f"""info = select(3, dictum.nmf(X, {{atoms = 49,
        callback = function(_, info) return info.errors[#info.errors] > {goal} end}}))"""
    median(
        "scikit-learn / dictum, to its error", theirs / race(lua.timer(until), rounds=3)[0], least=3
    )
    report("error there / scikit-learn's", (lua.number("return info.error") / goal) ** 0.5, most=1)
    whole = race(lua.timer("info = select(3, dictum.nmf(X, {atoms = 49}))"), rounds=1)[0]
    median("scikit-learn / dictum as it comes", theirs / whole)
    report("error then / scikit-learn's", (lua.number("return info.error") / goal) ** 0.5, most=1)


PARTS = [masks, groups, joint, nmf]
