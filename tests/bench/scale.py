import os
import subprocess
import sys

import numpy as np
from PIL import Image
from race import Lua, median, race, timer
from targets import DATA, DICTUM, dictum, report
from works import PHOTOS, work


def start():
    """from launch to exit"""
    commands = [DICTUM, "-e", "x=1"], [sys.executable, "-c", "import sklearn.decomposition"]
    ours, theirs = race(
        *(timer(lambda c=command: subprocess.run(c, check=True)) for command in commands)
    )
    median("dictum -e x=1, milliseconds", ours * 1e3)
    median("import sklearn.decomposition / that", theirs / ours, least=10)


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


PARTS = [start, inference, large_file, large_image]
