"""What the benchmarks and the accuracy runs share."""
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).parents[2]
DICTUM = str(ROOT / "build/dictum")
# The program of an earlier release, for what is asked against that.
RELEASED = os.environ.get("RELEASED")
DATA = pathlib.Path(os.environ.get("DICTUM_DATA", ROOT / "../shared/data")).resolve()
missed = []


def dictum(*arguments, launcher=(), program=DICTUM):
    """Returns what it printed, its seconds and its peak megabytes."""
    started = time.perf_counter()
    # A child of this process would count this one's memory as its own peak.
    command = ["time", "--format", "%M", *launcher, program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout, time.perf_counter() - started, int(done.stderr.split()[-1]) / 1024


def train_and_score(recipe, name, *flags, program=DICTUM):
    _, seconds, megabytes = dictum(
        "train", recipe, DATA / name / "train", "-o", "model.npz", *flags, program=program
    )
    scores = json.loads(
        dictum("eval", "model.npz", DATA / name / "test", "--json", program=program)[0]
    )
    return {**scores, "seconds": seconds, "megabytes": megabytes}


def report(title, value, least=None, most=None, spread=None):
    target = (
        f"at least {least}" if least is not None else f"at most {most}" if most is not None else ""
    )
    met = (least is None or value >= least) and (most is None or value <= most)
    if not met:
        missed.append(title)
    spread = f"± {spread:.2g}" if spread else ""
    print(
        f"  {title:<52}{value:>10.4g} {spread:<10}{target}{'' if met else '  MISSED'}".rstrip(),
        flush=True,
    )


def main(parts):
    """Runs the parts whose names hold a word of the command line, in a scratch folder."""
    if not DATA.is_dir():
        sys.exit(f"{DATA} is absent: doc/results.md says what goes in it")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in parts:
            if not sys.argv[1:] or any(word in part.__name__ for word in sys.argv[1:]):
                print(f"{part.__name__}: {part.__doc__}", flush=True)
                part()
    sys.exit(f"missed: {'; '.join(missed)}" if missed else 0)
