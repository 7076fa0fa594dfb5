import os
import pathlib
import subprocess

import numpy as np
import pexpect
import pytest
from PIL import Image

ROOT = pathlib.Path(__file__).parents[2]
DICTUM = os.environ.get("DICTUM", str(ROOT / "build/dictum"))
QUICK = "--set atoms=8 --set size=8 --set iterations=2 --set samples=600 --set folds=1".split()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


def dictum(*arguments, status=0, stdin="", **more):
    command = [DICTUM, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120, **more)
    assert done.returncode == status, done.stderr
    return done


def lua(code):
    return dictum("-e", code).stdout.strip()


class Prompt:
    def __init__(self, *environment):
        command = ["-u", "NO_COLOR", "TERM=dumb", *environment, DICTUM]
        self.child = pexpect.spawn("env", command, encoding="utf-8", timeout=30)
        self.child.delaybeforesend = None
        self.wait()

    def wait(self):
        self.child.expect_exact(["dictum> ", "...> "])
        return self.child.before

    def enter(self, line):
        self.child.sendline(line)
        return self.wait().split("\n", 1)[1].strip()


def public_data(name):
    path = pathlib.Path(os.environ.get("DICTUM_DATA", ROOT / "../shared/data")) / name
    if not path.exists():
        pytest.skip(f"the public data {name} is absent")
    return path


def stripes(classes, turn):
    """A picture with a band of differently turned stripes for each class, and its labels from 0."""
    down, across = np.mgrid[:48, : 32 * classes]
    labels = (across // 32 + turn) % classes
    phase = np.choose(labels, [across, down, 0.7 * (down + across)][:classes])
    noise = np.random.default_rng(turn).normal(size=labels.shape)
    return np.uint8(np.clip(128 + 70 * np.sin(phase) + 20 * noise, 0, 255)), labels


def make_set(folder, values=(0, 255), mask_name="{}.png", paint=None, count=3):
    """Writes a data set whose masks hold values[label], and returns its folder."""
    folder = pathlib.Path(folder)
    (folder / "images").mkdir(parents=True)
    (folder / "masks").mkdir()
    for index in range(count):
        picture, labels = stripes(len(values), index)
        Image.fromarray(picture).save(folder / f"images/p{index}.png")
        mask = Image.fromarray(np.uint8(values)[labels])
        (paint(mask) if paint else mask).save(folder / "masks" / mask_name.format(f"p{index}"))
    return folder
