import os
import pathlib
import shutil
import subprocess

import numpy as np
import pytest
from conftest import DICTUM, QUICK, dictum, lua, make_set

SMALL_SEGMENT = *QUICK, "--set", "features=sift", "--set", "windows=6"


def mpirun(count, *arguments, fails=False, binding="none"):
    flags = "--allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1".split()
    flags += ["--bind-to", binding]
    command = ["mpirun", *flags, "-n", str(count), DICTUM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode != 0) == fails, done.stderr
    return done


def arrays_of(path):
    return np.concatenate(
        [array.ravel() for name, array in np.load(path).items() if "dictionaries" in name]
    )


@pytest.mark.parametrize("method", ["mod", "ksvd", "descent"])
def test_ranks_learn_alike_when_only_one_has_gaps(method):
    X = np.random.default_rng(1).normal(size=(8, 301))
    np.save("init.npy", X[:, -6:])
    X[:, :100][np.random.default_rng(2).random((8, 100)) < 0.3] = np.nan
    np.save("X.npy", X)
    settings = [
        f"--set={word}" for word in ["mask=true", "init=init.npy", "sparsity=2", f"method={method}"]
    ]
    dictum("learn", "X.npy", "-o", "1.npy", *settings)
    mpirun(2, "learn", "X.npy", "-o", "2.npy", *settings)
    assert abs(np.load("1.npy") - np.load("2.npy")).max() < 1e-8


def test_ranks_learn_the_same_dictionary():
    X = np.random.default_rng(1).normal(size=(8, 501))
    np.save("X.npy", X)
    np.save("twins.npy", X[:, [0, 0, 1, 2, 3, 3]])
    pathlib.Path("s.lua").write_text(
        """local found = {}
        for _, method in ipairs {"mod", "ksvd", "kmeans", "online"} do
          local D, info = dictum.learn("X.npy", {atoms = 12, sparsity = 2, method = method,
            batch = 504, sharded = true})
          found[#found + 1] = dictum.hcat(D, dictum.full(8, 1, info.error))
        end
        found[5] = dictum.learn("X.npy", {init = dictum.load "twins.npy", sparsity = 2, method = "mod", sharded = true})
        local rank, size = dictum.cluster.rank(), dictum.cluster.size()
        assert(dictum.cluster.sum({count = rank}).count == size * (size - 1) // 2)
        if rank == size - 1 then dictum.save(size .. ".npy", dictum.hcat(found)) end"""
    )
    dictum("s.lua")
    for count in [2, 4]:
        mpirun(count, "s.lua")
        assert abs(np.load(f"{count}.npy") - np.load("1.npy")).max() < 1e-8
    mpirun(
        2,
        "learn",
        "X.npy",
        "-o",
        "D.npy",
        "--set",
        "atoms=12",
        "--set",
        "sparsity=2",
        "--set",
        "method=mod",
    )
    assert abs(np.load("D.npy") - np.load("1.npy")[:, :12]).max() < 1e-8


@pytest.mark.parametrize(
    "recipe, settings", [("sddl", [*QUICK, "--set", "folds=3"]), ("segment", SMALL_SEGMENT)]
)
def test_ranks_train_the_same_model_and_share_the_files(recipe, settings):
    dictum("train", recipe, make_set("d"), "-o", "1.npz", *settings)
    assert mpirun(2, "train", recipe, "d", "-o", "2.npz", *settings).stderr.count("wrote") == 1
    assert abs(arrays_of("1.npz") - arrays_of("2.npz")).max() < 1e-2
    assert "wrote 3 masks" in mpirun(2, "predict", "2.npz", "d", "-o", "out").stderr
    assert len(os.listdir("out")) == 3


@pytest.mark.parametrize("more", [[], ["reconstruction=1", "terms=active.lua"]])
def test_ranks_share_the_crops_of_the_dense_model(more):
    pathlib.Path("active.lua").write_text(
        "return {loss = function(b) return b.codes[2]:mean() end}"
    )
    words = ["iterations=2", "batches=4", "crops=3", "crop=16", "levels=2", "rate=0.1", *more]
    command = "train", "dense", make_set("d"), *[f"--set={word}" for word in words], "-o"
    dictum(*command, "1.npz")
    dictum(*command, "0.npz", "--set=iterations=0")
    mpirun(2, *command, "2.npz")
    start, alone, shared = (arrays_of(f"{name}.npz") for name in range(3))
    assert abs(shared - alone).max() < 0.01 * abs(alone - start).max()


@pytest.mark.parametrize(
    "ending, words",
    [
        ("error 'my fault'", "my fault"),
        ("os.exit(0)", "out of step"),
        ("dictum.cluster.sum {1, 2}", "out of step"),
    ],
)
def test_a_failing_rank_ends_the_job(ending, words):
    code = f"if dictum.cluster.rank() == 1 then {ending} end dictum.cluster.sum(1)"
    assert words in mpirun(2, "-e", code, fails=True).stderr


@pytest.mark.parametrize("recipe, settings", [("sddl", QUICK), ("segment", SMALL_SEGMENT)])
def test_resuming_after_a_kill_gives_the_same_model(recipe, settings):
    pathlib.Path("mortal.lua").write_text(
        f"""local recipe = require "dictum.recipes.{recipe}"
        local step = recipe.step
        function recipe.step(state, ...)
          print(state.iteration) io.stdout:flush()
          if os.getenv "DIE" and state.iteration == 2 then os.execute "sleep 1" end
          if os.getenv "DIE" and state.iteration == 3 then os.execute "kill -9 $PPID" end
          return step(state, ...)
        end
        return recipe"""
    )
    command = "train", "mortal.lua", make_set("d"), *settings, "--set", "iterations=4", "-o"
    dictum(*command, "whole.npz")
    dictum(*command, "m.npz", status=-9, env={**os.environ, "DIE": "1"})
    assert dictum(*command, "m.npz", "--resume").stdout.split()[0] != "1"
    assert pathlib.Path("m.npz").read_bytes() == pathlib.Path("whole.npz").read_bytes()
    assert not pathlib.Path("m.npz.checkpoint").exists()


@pytest.mark.parametrize("order", "CF")
def test_streams_any_layout(order):
    X = np.random.default_rng(1).integers(-99, 99, (1300, 5))
    np.save("X.npy", np.array(X, ">i2", order=order))
    np.save("plain.npy", np.float32(X.T))
    lua(
        "dictum.save('a.npy', (dictum.learn(dictum.load 'plain.npy', {atoms = 4, method = 'mod', iterations = 2})))"
    )
    dictum(
        "learn",
        "X.npy",
        "--rows",
        "-o",
        "b.npy",
        *"--set atoms=4 --set method=mod --set iterations=2 --set memory=0.001".split(),
    )
    assert abs(np.load("a.npy") - np.load("b.npy").T).max() < 1e-5


def test_predict_mirrors_folders_and_skips_what_is_done():
    dictum("train", "ksvd", make_set("d"), "-o", "m.npz", *QUICK)
    for place in ["a", "b/c"]:
        shutil.copytree("d/images", f"in/{place}")
    dictum("predict", "m.npz", "in", "-o", "out")
    assert pathlib.Path("out/a/p1.png").read_bytes() == pathlib.Path("out/b/c/p1.png").read_bytes()
    os.remove("out/a/p1.png")
    assert "wrote 1 mask" in dictum("predict", "m.npz", "in", "-o", "out", "--skip-existing").stderr
    assert "both" in dictum("predict", "m.npz", "in/a", "in/b/c", "-o", "out", status=1).stderr


def test_says_when_mpirun_leaves_cores_idle(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("there is one core")
    code = "-e", "print(dictum.threads())"
    bound = mpirun(1, *code, binding="core")
    assert "--bind-to none" in bound.stderr
    free = mpirun(1, *code)
    assert "--bind-to" not in free.stderr and free.stdout == dictum(*code).stdout


def test_tasks_that_cannot_reach_each_other_do_not_run_alone():
    launched = {**os.environ, "PMI_RANK": "1", "PMI_SIZE": "2"}
    assert "one of 2 tasks" in dictum("-e", "x = 1", status=1, env=launched).stderr
    dictum("-e", "x = 1", env={**launched, "PMI_RANK": "0", "PMI_SIZE": "1"})


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it takes two cores")
def test_busy_cores_get_one_thread_unless_it_is_set():
    cores = sorted(os.sched_getaffinity(0))[:2]
    plain = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    code = """local native, started = require "dictum.native", dictum.clock()
        while dictum.clock() < started + 0.5 do end
        print(dictum.threads(), (select(2, native.give_way(true))))
        print(dictum.threads(2), (select(2, native.give_way(true))))"""

    def on(some):
        return dict(env=plain, preexec_fn=lambda: os.sched_setaffinity(0, some))

    assert dictum("-e", "print(dictum.threads())", **on(cores[:1])).stdout == "1\n"
    others = [subprocess.Popen(["sh", "-c", "while :; do :; done"], **on(cores)) for _ in range(4)]
    try:
        assert dictum("-e", code, **on(cores)).stdout.split()[1:] == ["1", "2", "2"]
    finally:
        for other in others:
            other.kill()


def test_a_rank_whose_crops_hold_no_object_still_takes_part():
    pathlib.Path("s.lua").write_text(
        """local mask = dictum.zeros(96, 96):set("1:9", "1:9", 1):set("1:9", "10:18", 2)
        local data = dictum.dataset {images = {mask:gt(0) * 0.5 + dictum.rand(96, 96, {seed = 1}) / 4},
          masks = {mask}, instances = true}
        local model = dictum.train("dense", data, {levels = 2, crop = 16, crops = 2, iterations = 1,
          batches = 12, calibrate = false, sharded = true})
        if dictum.cluster.rank() == 0 then print(model.history[1].objective) end"""
    )
    assert float(mpirun(2, "s.lua").stdout) == pytest.approx(float(dictum("s.lua").stdout), 1e-4)
