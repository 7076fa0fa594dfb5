"""Contenders take turns within one run, so that a busy moment costs each of them alike."""
import pathlib
import subprocess
import time

import numpy as np
from targets import DICTUM, dictum, report
from threadpoolctl import threadpool_info

ROUNDS = 9


class Lua:
    """A dictum that stays open, so that its data stays loaded between turns."""

    def __init__(self, setup=""):
        pipe = subprocess.PIPE
        self.child = subprocess.Popen([DICTUM], stdin=pipe, stdout=pipe, text=True, bufsize=1)
        self.number(f"dictum.threads(1) {setup} return 0")

    def number(self, code):
        print(
            f"print(select(2, pcall(function() {' '.join(code.split())} end)))",
            file=self.child.stdin,
        )
        return float(self.child.stdout.readline())

    def timer(self, code, before=""):
        return lambda: self.number(
            f"{before} collectgarbage() local started = dictum.clock() {code} return dictum.clock() - started"
        )


def timer(body):
    def seconds():
        started = time.perf_counter()
        body()
        return time.perf_counter() - started

    return seconds


def race(*timers, rounds=ROUNDS):
    """The seconds of each contender in each round, after one round to warm up."""
    return np.array([[seconds() for seconds in timers] for _ in range(rounds + (rounds > 1))])[
        -rounds:
    ].T


def median(title, values, **target):
    """Reports the median, and half of the range between the quartiles."""
    low, middle, high = np.percentile(values, [25, 50, 75])
    report(title, middle, spread=(high - low) / 2, **target)


def describe_machine():
    lines = pathlib.Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    blas = next(entry for entry in threadpool_info() if entry["internal_api"] == "openblas")
    kernels = dictum("-e", "print((dictum.kernels()))")[0].strip()
    print(
        f"{len(names)} x {', '.join(set(names))}; dictum's kernels {kernels}; OpenBLAS's {blas['architecture']}"
    )
