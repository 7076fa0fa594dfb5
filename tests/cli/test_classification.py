import csv
import json
import pathlib

import numpy as np
import pytest
import scipy.io
from conftest import dictum, lua, make_set, stripes
from PIL import Image

NAMES = ["=cmd()", "Zoë, the cat", "007"]
LABELS = np.arange(30) % 3
X = np.round(np.eye(4)[LABELS] * 5 + np.random.default_rng(1).normal(size=(30, 4)) / 2, 2)


def write_table(path="d.csv", separator=",", start="", end="\n", decimal=".", header=True):
    with open(path, "w", newline="") as file:
        file.write(start)
        writer = csv.writer(file, delimiter=separator, lineterminator=end)
        writer.writerows([["a", "b", "c", "d", "Kind"]] * header)
        writer.writerows(
            [*(str(v).replace(".", decimal) for v in x), NAMES[y]] for x, y in zip(X, LABELS)
        )


def predictions(*inputs):
    dictum("predict", "m.npz", *inputs, "-o", "p.csv")
    return list(csv.reader(open("p.csv")))[1:]


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"separator": ";", "decimal": ","},
        {"separator": "\t"},
        {"decimal": ","},
        {"start": "\ufeff", "end": "\r\n"},
        {"start": "Pets, 2024\n\n", "end": "\n\n"},
        {"header": False},
    ],
)
def test_tables_as_people_save_them(form):
    write_table(**form)
    assert lua(
        "d = dictum.dataset 'd.csv' dictum.save('x.npy', d:signals()) print(table.concat(d.classes, '|'))"
    ).split("|") == sorted(NAMES)
    assert (np.load("x.npy") == X.T).all()
    dictum(
        "train", "crc", "d.csv", "-o", "m.npz", "--label", "kind" if form.get("header", True) else 5
    )
    assert [row[1] for row in predictions("d.csv")] == ["'=cmd()", *NAMES[1:]] * 10


def test_faults_in_a_table_are_named():
    write_table()
    dictum("train", "svm", "d.csv", "-o", "m.npz")
    text = pathlib.Path("d.csv").read_text()
    for damaged, words in [
        (text + "1,2,high,4,007\n", ["line 32", '"c"', "high"]),
        (text + "1,2,3,4,dog\n", ['"dog"']),
        (text + "1,2,007\n", ["line 32"]),
        (text.replace("a,b,c", "a,x,c"), ['"b"']),
    ]:
        pathlib.Path("bad.csv").write_text(damaged)
        message = dictum("eval", "m.npz", "bad.csv", status=1).stderr
        assert all(word in message for word in ["bad.csv", *words]), message


@pytest.mark.parametrize(
    "save, path", [(lambda p, v: np.savez(p, **v), "d.npz"), (scipy.io.savemat, "d.mat")]
)
@pytest.mark.parametrize("turn", [np.array, np.transpose])
def test_arrays_lie_either_way(save, path, turn):
    save(
        path,
        {
            "X": turn(X),
            "y": LABELS,
            "T": turn(X[:9]),
            "t": LABELS[:9],
            "square": X[:4],
            "four": LABELS[:4],
        },
    )
    names = "--signals X --labels y --test-signals T --test-labels t".split()
    assert (
        json.loads(dictum("compare", path, "src", *names, "--json").stdout)["src"]["accuracy"] == 1
    )
    square = "train", "svm", path, "--signals", "square", "--labels", "four", "-o", "m.npz"
    assert "--rows" in dictum(*square, status=1).stderr
    dictum(*square, "--rows")


@pytest.mark.parametrize("features", ["pixels", "random", "pyramid"])
def test_folders_of_images(features):
    for index in range(8):
        folder = pathlib.Path("d", ["up", "é flat"][index % 2])
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "live photo.mov").write_text("stray")
        picture = stripes(2, 2 * index)[0][:, 32 * (index % 2) :][:, :32]
        Image.fromarray(picture).convert(["L", "RGB", "RGBA"][index % 3]).save(
            folder / f"{index}.PNG"
        )
    dictum(
        "train",
        "classify",
        "d",
        "-o",
        "m.npz",
        "--set",
        f"features={features}",
        "--set",
        "codebook=8",
    )
    assert [row[1] for row in predictions("d")] == ["up"] * 4 + ["é flat"] * 4


def test_compare_prints_text_csv_and_latex():
    write_table()
    command = (
        "compare",
        "d.csv",
        "ksvd_ridge:atoms=2,ridge=1",
        "svm",
        "--train-per-class",
        5,
        "--splits",
        2,
        "--seeds",
        2,
        "--set",
        "C=3",
    )
    rows = list(csv.DictReader(dictum(*command, "--csv").stdout.splitlines()))
    assert [row["recipe"] for row in rows] == ["ksvd_ridge:atoms=2,ridge=1", "svm"] and float(
        rows[1]["accuracy"]
    ) == 1
    assert (
        "100.0 ± 0.0" in dictum(*command).stdout
        and "ksvd\\_ridge" in dictum(*command, "--latex").stdout
    )
    assert json.loads(dictum(*command, "--json").stdout)["svm"]["runs"] == 4
    assert "atom" in dictum(*command, "--set", "atom=1", status=2).stderr


def test_compare_folds_whole_images():
    printed = dictum(
        "compare", make_set("d"), "ksvd:atoms=8,size=8,iterations=2,folds=1", "--folds", 3, "--json"
    ).stdout
    (row,) = json.loads(printed).values()
    assert row["runs"] == 3 and row["eer"] > 0.9
