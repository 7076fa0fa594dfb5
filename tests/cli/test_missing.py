"""Tables with gaps, occluded faces, inpainting, and the plot of a path."""
import csv
import json
import pathlib

import numpy as np
import pytest
import tifffile
from conftest import dictum, lua
from PIL import Image
from skimage import data
from skimage.restoration import inpaint_biharmonic


def write_table(name, seed, words=("",), share=0.35, separator=","):
    """Classes that differ only in how their features go together, which a feature's mean hides."""
    random = np.random.default_rng(seed)
    labels = np.arange(240) % 3
    rows = np.random.default_rng(0).normal(size=(3, 12))[labels] * random.choice([-1, 1], (240, 1))
    rows = rows * random.uniform(1, 2, (240, 1)) + 0.1 * random.normal(size=rows.shape) + 50
    rows[random.random(rows.shape) < share] = np.nan
    lines = [[f"f{k}" for k in range(12)] + ["class"]]
    for row, label in zip(rows, labels):
        lines.append(
            [random.choice(words) if np.isnan(v) else f"{v:.4f}" for v in row] + ["abc"[label]]
        )
    pathlib.Path(name).write_text("".join(separator.join(line) + "\n" for line in lines))
    return rows.round(4), labels


def accuracy(model, table):
    done = dictum("eval", model, table, "--json")
    return json.loads(done.stdout)["accuracy"], done.stderr


@pytest.mark.parametrize("recipe", "classify src crc ksvd sddl softmax terms lcksvd2".split())
def test_a_table_with_gaps_classifies_without_imputation(recipe):
    write_table("train.csv", 1), write_table("test.csv", 2)
    few = (
        ["--set", "atoms=2", "--set", "sparsity=1"] if recipe in ("ksvd", "sddl", "softmax") else []
    )
    said = dictum("train", recipe, "train.csv", "-o", "m.npz", *few).stderr
    score, more = accuracy("m.npz", "test.csv")
    assert "gaps, from line 2" in said and "warning" not in said + more
    assert score > (0.6 if recipe == "lcksvd2" else 0.9)


def test_every_spelling_of_a_gap_gives_the_same_predictions():
    rows, labels = write_table("train.csv", 1, share=0)
    dictum("train", "crc", "train.csv", "-o", "m.npz")
    found = []
    for words, separator in [
        ([""], ","),
        (["NA"], ";"),
        (["?"], "\t"),
        (["NaN"], ","),
        (["#DIV/0!"], ","),
    ]:
        rows, labels = write_table("test.csv", 2, words, separator=separator)
        dictum("predict", "m.npz", "test.csv", "-o", "out.csv")
        found.append(pathlib.Path("out.csv").read_text())
    np.save("test.npy", rows)
    dictum("predict", "m.npz", "test.npy", "-o", "out.csv")
    assert set(found) == {pathlib.Path("out.csv").read_text()}


def test_ridge_coding_around_gaps_is_that_of_the_rows_present():
    printed = lua(
        """local X, y = dictum.randn(9, 30), dictum.range(1, 30) % 2 + 1
        local model = dictum.train("crc", {signals = X, labels = y}, {scale = "rms"})
        local x, mask = dictum.randn(9, 1), dictum.matrix {1, 0, 1, 1, 0, 0, 1, 1, 1}:t()
        local D, seen = model:dictionaries()[1]:rows(mask:find()), x:rows(mask:find()) * 30^0.5 / X:norm()
        print((model:encode(x, {mask = mask})[1] - (D:t() * D + 0.03 * dictum.eye(30)):solve(D:t() * seen)):norm())"""
    )
    assert float(printed) < 1e-9


def test_what_cannot_take_gaps_says_so():
    write_table("train.csv", 1)
    assert "svm cannot leave out gaps" in dictum("train", "svm", "train.csv", "-o", "m.npz").stderr
    assert accuracy("m.npz", "train.csv")[1].count("cannot leave out gaps") == 1
    said = dictum(
        "train", "crc", "train.csv", "-o", "m.npz", "--set", "dimensions=3", status=1
    ).stderr
    assert "projection" in said
    with open("train.csv", "a") as table:
        table.write("1,2,3\n")
    assert "line 242" in dictum("train", "crc", "train.csv", "-o", "m.npz", status=1).stderr


@pytest.mark.parametrize("recipe", ["src", "crc", "ksvd"])
def test_a_face_is_coded_around_its_occlusion(recipe):
    random = np.random.default_rng(1)
    people = random.uniform(40, 200, (4, 16, 16))
    hidden = np.arange(16)[:, None] + np.zeros(16) > 4
    for person, face in enumerate(people):
        for folder in [f"train/{person}", "new"]:
            pathlib.Path(folder).mkdir(parents=True, exist_ok=True)
        for index in range(8):
            Image.fromarray(np.uint8(face + random.normal(0, 8, face.shape))).save(
                f"train/{person}/{index}.png"
            )
        Image.fromarray(np.uint8(np.where(hidden, people[person - 1], face))).save(
            f"new/{person}.png"
        )
    Image.fromarray(hidden).save("scarf.png")
    dictum("train", recipe, "train", "-o", "m.npz")
    for flags, expected in [([], "3012"), (["--mask", "scarf.png"], "0123")]:
        dictum("predict", "m.npz", "new", "-o", "out.csv", *flags)
        assert "".join(row["class"] for row in csv.DictReader(open("out.csv"))) == expected


def test_learn_and_code_take_a_mask():
    random = np.random.default_rng(1)
    clean = random.normal(size=(3, 12))[np.arange(300) % 3] * random.uniform(1, 2, (300, 1))
    present = random.random(clean.shape) > 0.3
    np.save("X.npy", np.where(present, clean, np.nan)), np.save("M.npy", present)
    for mask in ["mask=true", "mask=M.npy"]:
        common = ["--rows", "--set", mask, "--set", "sparsity=1"]
        dictum("learn", "X.npy", "-o", "D.npy", "--set", "atoms=6", "--set", "init=dct", *common)
        dictum("code", "D.npy", "X.npy", "-o", "S.npy", *common)
        assert np.linalg.norm(np.load("S.npy") @ np.load("D.npy") - clean) < 0.1 * np.linalg.norm(
            clean
        )


@pytest.mark.parametrize(
    "clean",
    [data.camera()[100:228, 200:328], data.astronaut()[:192:2, 150:342:2]],
    ids=["grey", "colour"],
)
def test_inpaint_beats_biharmonic_and_keeps_what_is_known(clean):
    gaps = np.random.default_rng(1).random(clean.shape[:2]) < 0.5
    damaged = clean.copy()
    damaged[gaps] = 255
    Image.fromarray(damaged).save("a.png"), Image.fromarray(gaps).save("mask.png")
    dictum("inpaint", "a.png", "--mask", "mask.png", "-o", "out")
    ours = np.array(Image.open("out/a.png"))
    theirs = 255 * inpaint_biharmonic(damaged, gaps, channel_axis=2 if clean.ndim == 3 else None)
    assert np.array_equal(ours[~gaps], clean[~gaps])
    assert np.linalg.norm(np.float64(ours) - clean) < 0.97 * np.linalg.norm(theirs - clean)


def test_inpaint_takes_files_and_masks_as_people_save_them():
    clean = np.uint16(30000 + 20000 * np.sin(np.arange(40) / 3) * np.ones((30, 1)))
    gaps = np.zeros(clean.shape, bool)
    gaps[8:12] = True
    tifffile.imwrite("deep.tif", clean * ~gaps)
    np.save("array.npy", np.where(gaps, np.nan, clean / 3))
    Image.fromarray(np.uint8(gaps)).save("ones.png")
    Image.fromarray(np.uint8(gaps[..., None] * [255, 0, 0])).save("red.png")
    Image.fromarray(np.uint8(gaps * 255)).save("lossy.jpg")
    np.save("mask.npy", gaps)
    results = []
    for mask in ["ones.png", "red.png", "lossy.jpg", "mask.npy"]:
        dictum("inpaint", "deep.tif", "array.npy", "--mask", mask, "-o", "out")
        results.append(tifffile.imread("out/deep.tif"))
        assert np.array_equal(results[0], results[-1]) and results[0].dtype == np.uint16
    assert np.array_equal(np.load("out/array.npy")[~gaps], clean[~gaps] / 3)
    assert (
        abs(results[0] / 3 - clean / 3).max() < 1000
        and abs(np.load("out/array.npy") - clean / 3).max() < 1000
    )

    stack, holes = np.stack([clean] * 6), np.stack([np.roll(gaps, 3 * k, 0) for k in range(6)])
    tifffile.imwrite("stack.tif", stack * ~holes, imagej=True), tifffile.imwrite(
        "holes.tif", np.uint8(holes), imagej=True
    )
    dictum("inpaint", "stack.tif", "--mask", "holes.tif", "-o", "out")
    filled = tifffile.imread("out/stack.tif")
    assert (
        np.array_equal(filled[~holes], stack[~holes]) and abs(filled / 3 - stack / 3).max() < 1000
    )


def test_inpaint_of_flat_and_tiny_pictures_and_with_wrong_masks():
    for shape in [(1, 2), (5, 3), (40, 40)]:
        gaps = np.arange(shape[0] * shape[1]).reshape(shape) % 2 == 0
        Image.fromarray(gaps).save("mask.png")
        for picture in [np.full(shape, 77), np.random.default_rng(1).integers(50, 100, shape)]:
            Image.fromarray(np.uint8(picture * ~gaps)).save("a.png")
            dictum("inpaint", "a.png", "--mask", "mask.png", "-o", "out")
            result = np.array(Image.open("out/a.png"))
            assert picture.min() <= result.min() and result.max() <= picture.max()
    for mask, cause in [(np.ones((40, 40), bool), "no pixel"), (np.ones((4, 4), bool), "4x4")]:
        Image.fromarray(mask).save("mask.png")
        assert (
            cause in dictum("inpaint", "a.png", "--mask", "mask.png", "-o", "out", status=1).stderr
        )
    assert (
        "replace this input"
        in dictum("inpaint", "a.png", "--mask", "mask.png", "-o", ".", status=1).stderr
    )


def test_inpaint_fills_the_no_data_under_its_mask_and_reads_alpha():
    clean = np.float32(np.sin(np.arange(200) / 3) * np.ones((150, 1)))
    gaps, border = np.zeros((2, *clean.shape), bool)
    gaps[8:11, 20:40], border[:, -3:] = True, True
    tifffile.imwrite("a.tif", np.where(gaps | border, np.nan, clean))
    Image.fromarray(np.uint8(np.dstack([np.full((*gaps.shape, 3), 255), 255 * gaps]))).save("m.png")
    dictum("inpaint", "a.tif", "--mask", "m.png", "-o", "out")
    filled = tifffile.imread("out/a.tif")
    assert np.array_equal(np.isnan(filled), border) and np.nanmax(abs(filled - clean)) < 0.2
    Image.fromarray(np.uint8(np.dstack([np.zeros((*gaps.shape, 3)), 255 * gaps]))).save("m.png")
    assert "hides nothing" in dictum("inpaint", "a.tif", "--mask", "m.png", "-o", "out").stderr


def test_an_empty_column_with_no_header_is_one_of_gaps():
    rows, labels = write_table("train.csv", 1, share=0)
    dictum("train", "crc", "train.csv", "-o", "m.npz")
    pathlib.Path("one.csv").write_text(
        ",".join("" if k == 4 else str(v) for k, v in enumerate(rows[1]))
    )
    dictum("predict", "m.npz", "one.csv", "-o", "out.csv")
    assert [row["class"] for row in csv.DictReader(open("out.csv"))] == ["b"]


def test_a_path_is_plotted_with_a_line_for_each_atom_in_use():
    lua(
        """local S, lambdas = dictum.lasso_path(dictum.eye(9), dictum.range(1, 9):t(), {lambda = 6.5})
        plot(lambdas, S, "path.svg")"""
    )
    drawn = pathlib.Path("path.svg").read_text()
    assert "gnuplot_plot_3" in drawn and "gnuplot_plot_4" not in drawn
