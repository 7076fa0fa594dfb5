"""Whole commands on every core, beside the program that RELEASED names."""
import json
import os
from unittest import mock

from targets import DATA, DICTUM, RELEASED, dictum, report, train_and_score


def against_release(run, key):
    if not RELEASED:
        print("  skipped: RELEASED names no program")
        return
    with mock.patch.dict(os.environ):
        os.environ.pop("OMP_NUM_THREADS", None)
        ours, theirs = run(DICTUM), run(RELEASED)
    report("seconds", ours["seconds"])
    report("the release's / that", theirs["seconds"] / ours["seconds"], least=3)
    report(f"the release's {key}", theirs[key])
    report(key, ours[key], least=round(theirs[key] - 0.005, 4))


def whole_scenes():
    """`dictum train segment` on MSRC-21"""
    against_release(
        lambda program: train_and_score("segment", "msrc21", program=program),
        "accuracy",
    )


def whole_objects():
    """Caltech-101 from JPEG files to the score of `classify`, on one split of 30 a class"""

    def run(program):
        flags = "--train-per-class", 30, "--splits", 1, "--set", "features=pyramid", "--json"
        printed, seconds, _ = dictum(
            "compare", DATA / "caltech101", "classify", *flags, program=program
        )
        return {**json.loads(printed)["classify"], "seconds": seconds}

    against_release(run, "mean_class_accuracy")


PARTS = [whole_scenes, whole_objects]
