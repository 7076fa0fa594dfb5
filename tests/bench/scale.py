import os
import subprocess
import sys

import numpy as np
from PIL import Image
from race import Lua, median, race, timer
from targets import DATA, DICTUM, RELEASED, dictum, report
from works import PHOTOS, work


def start():
    """from launch to exit"""
    commands = [DICTUM, "-e", "x=1"], [sys.executable, "-c", "import sklearn.decomposition"]
    ours, theirs = race(
        *(timer(lambda c=command: subprocess.run(c, check=True)) for command in commands)
    )
    median("dictum -e x=1, milliseconds", ours * 1e3)
    median("import sklearn.decomposition / that", theirs / ours, least=10)
    if RELEASED:
        commands = [[program, "-e", "x=1"] for program in [DICTUM, RELEASED]]
        ours, theirs = race(
            *(timer(lambda c=command: subprocess.run(c, check=True)) for command in commands),
            rounds=31,
        )
        median("this / the release", ours / theirs, most=1)


def busy():
    """four small jobs at once on two cores, beside two programs that never rest"""
    work("sift")
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
    plain = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    jobs = {
        "learning": "dictum.learn(dictum.load 'sift.npy':columns '1:3000', "
        "{atoms = 64, lambda = 0.15, method = 'online'})",
        "training": "dictum.train('crf', dictum.demo_data {images = 2}, {atoms = 16, iterations = 2, windows = 8})",
    }

    def four(code):
        running = [
            subprocess.Popen([*pinned, DICTUM, "-e", code], env=plain, stderr=subprocess.DEVNULL)
            for _ in range(4)
        ]
        assert not any([job.wait() for job in running])

    others = [
        subprocess.Popen([*pinned, sys.executable, "-c", "while True: pass"]) for _ in range(2)
    ]
    try:
        for name, code in jobs.items():
            usual, single = race(
                timer(lambda: four(code)),
                timer(lambda: four("dictum.threads(1) " + code)),
                rounds=3,
            )
            median(f"{name}, default threads / one each", usual / single, most=1.2)
    finally:
        for other in others:
            other.kill()


def inference():
    """one iteration on a grid with 3 labels, nanoseconds an edge"""
    sides, lua = np.array([100, 316, 1000]), Lua("fields = {}")
    for side in sides:
        lua.number(
            f"""fields[{side}] = dictum.crf {{unary = dictum.randn(3, {side * side}),
              pairwise = 1 - dictum.eye(3), grid = {{{side}, {side}}} }} return 0"""
        )
    for name in ["bp_infer", "mean_field"]:
        calls = [
            f"dictum.{name}(fields[{side}], {{iterations = 8, tolerance = 0}})" for side in sides
        ]
        costs = race(*map(lua.timer, calls), rounds=3).T / 8 / (2 * sides * (sides - 1)) * 1e9
        for side, cost in zip(sides, costs.T):
            median(f"{name}, {side * side:.0e} nodes", cost)
        median("greatest / least", costs.max(axis=1) / costs.min(axis=1), most=1.5)
    calls = [
        f"dictum.{name}(fields[316], {{iterations = {count}, tolerance = 0}})"
        for name in ["bp_infer", "mean_field"]
        for count in [2, 12]
    ]
    short, long, short_mean, long_mean = race(*map(lua.timer, calls))
    median(
        "bp_infer / mean_field, one more iteration",
        (long - short) / (long_mean - short_mean),
        most=2.5,
    )
    by_map = race(
        *(lua.timer(call.replace("tolerance", "mode = 'map', tolerance")) for call in calls[:2])
    )
    median("the same with mode=map", (by_map[1] - by_map[0]) / (long_mean - short_mean), most=2.5)
    median("marginals, whole calls of 12", long / long_mean, most=2.5)


def large_file():
    """one online pass over 10 million SIFT descriptors, those above repeated, on all the cores"""
    rows, count = np.ascontiguousarray(work("sift")[1].T), 10**7
    with open("large.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (count, 128)}
        )
        for first in range(0, count, len(rows)):
            rows[: count - first].tofile(file)
    flags = "--rows", "--set", "sparsity=8", "--set", "batch=4096", "--threads", os.cpu_count()
    _, seconds, megabytes = dictum("learn", "large.npy", "-o", "atoms.npy", *flags)
    os.remove("large.npy")
    report("seconds", seconds)
    report("peak megabytes", megabytes, most=500)


def large_image():
    """`segment` on a photo repeated to 50 megapixels, on all the cores"""
    threads = "--threads", os.cpu_count()
    dictum(
        "train",
        "segment",
        DATA / "weizmann/train",
        "-o",
        "model.npz",
        "--set",
        "iterations=2",
        "--set",
        "step=12",
        *threads,
    )
    Image.fromarray(np.tile(np.array(Image.open(PHOTOS[0])), (15, 11, 1))).save("large.jpg")
    _, seconds, megabytes = dictum("predict", "model.npz", "large.jpg", "-o", "masks", *threads)
    report("seconds", seconds)
    report("peak megabytes", megabytes, most=2000)


PARTS = [start, busy, inference, large_file, large_image]
