"""Stacks, as ImageJ, OME, tifffile and NumPy save them."""
import json
import os
import pathlib
import shutil

import numpy as np
import pytest
import tifffile
from conftest import QUICK, dictum, lua
from scipy.ndimage import gaussian_filter

BRIEF = [f"--set={word}" for word in "levels=2 crop=16 batches=20 iterations=3 rate=0.005".split()]
CALIBRATED = {"resolution": (2, 2), "metadata": {"axes": "ZYX", "spacing": 0.5, "unit": "um"}}
WRITERS = {
    "imagej": lambda path, x: tifffile.imwrite(path, x, imagej=True, **CALIBRATED),
    "one directory": lambda path, x: tifffile.imwrite(
        path, x, imagej=True, truncate=True, **CALIBRATED
    ),
    "frames": lambda path, x: tifffile.imwrite(path, x, imagej=True, metadata={"axes": "TYX"}),
    "ome": lambda path, x: tifffile.imwrite(
        path, x, ome=True, photometric="minisblack", metadata={"axes": "ZYX"}
    ),
    "tifffile": lambda path, x: tifffile.imwrite(
        path, x, photometric="minisblack", metadata={"axes": "ZYX"}
    ),
    "pages": lambda path, x: tifffile.imwrite(path, x, photometric="minisblack", metadata=None),
    "npy": lambda path, x: np.save(path.replace(".tif", ".npy"), x),
}


def volume(seed, slices=9, depth=3):
    random = np.random.default_rng(seed)
    field = gaussian_filter(random.normal(size=(slices, 40, 48)), (depth, 3, 3), mode="wrap")
    noisy = 120 + 40 * field / field.std() + 3 * random.normal(size=field.shape)
    return np.uint8(noisy.clip(0, 255)), np.uint8(field > 0.5 * field.std())


def write_set(folder, picture, mask, form="imagej"):
    for kind, array in [("images", picture), ("masks", mask)]:
        os.makedirs(f"{folder}/{kind}")
        WRITERS[form](f"{folder}/{kind}/s.tif", array)
    return folder


def few_slices(mask):
    return np.where((np.arange(len(mask)) % 4 == 2)[:, None, None], mask, 255)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, (picture, mask) = tmp_path_factory.mktemp("stack"), volume(1)
    write_set(f"{folder}/a", picture, few_slices(mask))
    dictum("train", "dense", folder / "a", "-o", folder / "m.npz", *BRIEF)
    WRITERS["imagej"](f"{folder}/s.tif", volume(2)[0])
    dictum("predict", folder / "m.npz", folder / "s.tif", "-o", folder / "out")
    return folder / "m.npz", tifffile.imread(folder / "out/s.tif")


@pytest.mark.parametrize("form", WRITERS)
def test_every_form_trains_and_predicts_alike(form, trained):
    picture, mask = volume(1)
    flags = ["--stack"] if form in ["pages", "npy"] else []
    write_set("a", picture, few_slices(mask), form)
    assert "9 slices" in dictum("train", "dense", "a", "-o", "m.npz", *BRIEF, *flags).stderr
    write_set("b", *volume(2), form)
    dictum("predict", "m.npz", "b", "-o", "out", *flags)
    found = tifffile.imread("out/s.tif")
    assert found.shape == (9, 40, 48) and (found == trained[1]).all()
    scores = json.loads(dictum("eval", "m.npz", "b", "--json", *flags).stdout)
    assert (
        scores["accuracy"] == pytest.approx((found == volume(2)[1]).mean())
        and scores["dice"] > 0.85
    )


def test_results_are_calibrated_stacks_that_replace_only_their_like(trained):
    WRITERS["imagej"]("s.tif", volume(2)[0])
    for _ in range(2):
        dictum("predict", trained[0], "s.tif", "-o", "out", "--probabilities", "--overlays")
    with tifffile.TiffFile("out/s.tif") as file:
        assert file.series[0].axes == "ZYX" and file.pages[0].tags["XResolution"].value == (2, 1)
        assert (file.imagej_metadata["spacing"], file.imagej_metadata["unit"]) == (0.5, "um")
    assert (tifffile.imread("out/probabilities/s.tif").argmax(1) == trained[1]).all()
    assert tifffile.imread("out/overlays/s.tif").shape == (9, 40, 48, 3)
    shutil.copy("s.tif", "out/s.tif")
    assert "--force" in dictum("predict", trained[0], "s.tif", "-o", "out", status=1).stderr


def test_a_stack_that_fails_half_way_leaves_the_old_result(trained):
    tifffile.imwrite("s.tif", volume(2, 40)[0], imagej=True, compression="zlib", **CALIBRATED)
    dictum("predict", trained[0], "s.tif", "-o", "out")
    before = pathlib.Path("out/s.tif").read_bytes()
    with tifffile.TiffFile("s.tif") as file:
        place = file.pages[30].dataoffsets[0]
    with open("s.tif", "r+b") as file:
        file.seek(place)
        file.write(bytes(50))
    assert "s.tif" in dictum("predict", trained[0], "s.tif", "-o", "out", status=1).stderr
    assert os.listdir("out") == ["s.tif"] and pathlib.Path("out/s.tif").read_bytes() == before


def test_lua_gives_labels_in_the_stacks_shape(trained):
    WRITERS["imagej"]("s.tif", volume(2)[0])
    np.save("s.npy", volume(2)[0])
    lua(
        f"""model = dictum.load_model "{trained[0]}"
        dictum.save("a.npy", (model:predict "s.tif"))
        dictum.save("b.npy", (model:predict(dictum.load "s.npy", {{stack = true}})))"""
    )
    assert (np.load("a.npy") == trained[1] + 1).all() and (np.load("b.npy") == trained[1] + 1).all()


@pytest.mark.parametrize("depth, spacing, span", [(3, 0.5, 5), (3, 1.5, 3), (3, 5, 1), (0, 0.5, 1)])
def test_atoms_span_slices_by_the_voxels_shape(depth, spacing, span):
    picture, mask = volume(1, depth=depth)
    write_set("a", picture, mask)
    metadata = {"axes": "ZYX", "spacing": spacing}
    tifffile.imwrite("a/images/s.tif", picture, imagej=True, resolution=(2, 2), metadata=metadata)
    assert lua("print(dictum.train('dense', 'a', {iterations = 0}).options.slices)") == str(span)


def test_slice_by_slice_a_stack_trains_as_its_labelled_pictures_do():
    picture, mask = volume(1, depth=0)
    dictum("train", "dense", write_set("a", picture, few_slices(mask)), "-o", "a.npz", *BRIEF)
    for kind, array in [("images", picture), ("masks", mask)]:
        os.makedirs(f"b/{kind}")
        for place in [2, 6]:
            tifffile.imwrite(f"b/{kind}/{place}.tif", array[place])
    dictum("train", "dense", "b", "-o", "b.npz", *BRIEF)
    picture[0] = 60 + np.random.default_rng(1).integers(0, 6, picture[0].shape)
    WRITERS["imagej"]("s.tif", picture)
    for name in "ab":
        dictum("predict", f"{name}.npz", "s.tif", "-o", name + "-out")
    joined, apart = tifffile.imread("a-out/s.tif"), tifffile.imread("b-out/s.tif")
    assert (joined[1:] == apart[1:]).all()
    assert apart[0].any() and not joined[0].any(), "an empty slice"


def test_three_slices_are_not_a_colour_picture():
    picture, mask = volume(1, slices=3)
    for kind, array in [("images", np.stack([picture[0]] * 3, 2)), ("masks", mask[0])]:
        os.makedirs(f"flat/{kind}")
        tifffile.imwrite(f"flat/{kind}/p.tif", array)
    dictum("train", "ksvd", "flat", "-o", "m.npz", *QUICK)
    WRITERS["imagej"]("s.tif", picture)
    tifffile.imwrite("last.tif", picture[2])
    dictum("predict", "m.npz", "s.tif", "last.tif", "-o", "out", "--tiff")
    assert (tifffile.imread("out/s.tif")[2] == tifffile.imread("out/last.tif")).all()


@pytest.mark.parametrize("slices", [3, 4])
def test_with_a_mask_of_one_plane_the_slices_are_bands(slices):
    picture, mask = volume(1, slices)
    write_set("a", picture, mask)
    tifffile.imwrite("a/masks/s.tif", mask[0])
    assert "read as bands" in dictum("train", "ksvd", "a", "-o", "m.npz", *QUICK).stderr
    dictum("predict", "m.npz", "a", "-o", "out")
    assert os.listdir("out") == ["s.png"]


@pytest.mark.parametrize("axes, form", [("TZCYX", "imagej"), ("CTZYX", "ome"), ("ZCTYX", "ome")])
def test_a_slice_has_its_channels_in_any_order_of_axes(axes, form):
    planes = np.random.default_rng(1).integers(0, 256, (2, 3, 2, 8, 9), dtype="u1")
    write_set("a", planes[0, :, 0], np.uint8(planes[:, :, 0] > 128).reshape(6, 8, 9))
    stored = planes.transpose(["TZCYX".index(letter) for letter in axes])
    tifffile.imwrite(
        "a/images/s.tif", stored, photometric="minisblack", metadata={"axes": axes}, **{form: True}
    )
    lua("dictum.save('slice.npy', dictum.dataset('a'):image(5))")
    assert (np.round(255 * np.load("slice.npy")) == planes[1, 1].transpose(1, 2, 0)).all()


def test_masks_that_do_not_fit_are_named():
    picture, mask = volume(1)
    said = dictum("train", "dense", write_set("a", picture, mask[:7]), "-o", "m.npz", status=1)
    assert "masks/s.tif: the mask has 7 slices, but a/images/s.tif has 9" in said.stderr
    blank = np.where(few_slices(mask) == 1, 255, 0).astype("u1")
    said = dictum(
        "train", "dense", write_set("b", picture, blank), "-o", "m.npz", "--set=iterations=0"
    )
    assert "7 of 9 slices are all black or all white" in said.stderr


def test_a_checkpoint_of_compare_tells_the_slices_of_one_file_apart():
    write_set("data", *volume(1, slices=3))
    command = "compare data ksvd:atoms=2,iterations=1,size=8,folds=1 --folds 3 --json".split()
    plain, kept = (
        json.loads(dictum(*command, *more).stdout).popitem()[1]["values"]["accuracy"]
        for more in [[], ["--checkpoint", "runs.npz"]]
    )
    assert plain == kept and len(set(kept)) == 3
