import os
import pathlib
import subprocess
import sys

import numpy as np
import pytest

ROOT = pathlib.Path(__file__).parents[2]
PROGRAM = os.environ.get("DICTUM", str(ROOT / "build/dictum"))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command, **more):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=100, **more
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def python(code, **more):
    return run(sys.executable, "-c", code, **more).strip()


def sparse_signals(count=300, seed=0):
    """Signals of three atoms each, and those atoms."""
    atoms = np.random.default_rng(9).normal(size=(24, 16))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    random = np.random.default_rng(seed)
    codes = random.normal(size=(count, 24)) * (random.random((count, 24)).argsort(1) < 3)
    return codes @ atoms + 0.02 * random.normal(size=(count, 16)), atoms
