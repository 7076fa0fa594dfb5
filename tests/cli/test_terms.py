import json
import pathlib
import re

import numpy as np
from conftest import QUICK, ROOT, dictum, make_set
from sklearn.linear_model import ElasticNet

MINE = """return {
  options = {power = 2},
  loss = function(batch, options)
    return batch.costs:pick(batch.labels):pow(options.power):mean()
  end,
}"""


def accuracy():
    return json.loads(dictum("eval", "m.npz", "data", "--json").stdout)["accuracy"]


def test_a_model_predicts_without_the_file_of_its_term():
    make_set("data")
    pathlib.Path("mine.lua").write_text(MINE)
    terms = "--term mine.lua=0.1..1 --term softmax=2 --set mine.power=3".split()
    dictum("train", "terms", "data", "-o", "m.npz", *QUICK, *terms)
    pathlib.Path("mine.lua").unlink()
    assert accuracy() > 0.9
    recorded = json.loads(np.load("m.npz")["metadata"].item())["options"]["terms"]
    assert (recorded[0]["term"], recorded[0]["power"], recorded[1]["weight"]) == ("mine", 3, 2)


def test_the_manuals_recipe_runs_from_a_file():
    make_set("data")
    manual = (ROOT / "doc/recipes.md").read_text()
    pathlib.Path("mine.lua").write_text(re.search("```lua\n(.*?)```", manual, re.S)[1])
    dictum("train", "mine.lua", "data", "-o", "m.npz", *QUICK)
    pathlib.Path("mine.lua").unlink()
    assert accuracy() > 0.9


def test_nan_fails_but_keeps_the_last_good_model():
    make_set("data")
    pathlib.Path("bad.lua").write_text("return {loss = function() return 0 / 0 end}")
    done = dictum(
        "train", "terms", "data", "-o", "m.npz", *QUICK, "--term", "bad.lua=0..1", status=1
    )
    assert 'iteration 2: the loss of "bad" is NaN' in done.stderr
    assert accuracy() > 0.9


def test_an_error_in_a_term_names_its_line():
    make_set("data")
    pathlib.Path("bad.lua").write_text(
        "return {loss = function(batch)\nlocal U = batch.costs:floor() end}"
    )
    done = dictum("train", "terms", "data", "-o", "m.npz", *QUICK, "--term", "bad.lua", status=1)
    assert "bad.lua:2: floor: it has no derivative" in done.stderr and "detach" not in done.stderr
    assert (
        "terms"
        in dictum("train", "ksvd", "data", "-o", "m.npz", "--term", "hinge", status=2).stderr
    )


def test_the_elastic_net_agrees_with_scikit_learn():
    random = np.random.default_rng(1)
    D, X = random.normal(size=(20, 40)), random.normal(size=(20, 10))
    np.save("D.npy", D)
    np.save("X.npy", X)
    dictum("code", "D.npy", "X.npy", "-o", "S.npy", "--set", "lambda=1.5", "--set", "ridge=0.5")
    peer = ElasticNet(alpha=2 / 20, l1_ratio=0.75, fit_intercept=False, tol=1e-14, max_iter=10**5)
    np.testing.assert_allclose(np.load("S.npy"), peer.fit(D, X).coef_.T, atol=1e-9)
