import csv
import json
import pathlib

import numpy as np
import pytest
import tifffile
from conftest import QUICK, dictum, lua, make_set
from PIL import Image
from skimage.color import rgb2lab

RANDOM = np.random.default_rng(0)
SEGMENT = [*QUICK, "--set", "windows=8"]
GEOTIFF = [(33550, "d", 3, (10, 10, 0)), (34735, "H", 4, (1, 1, 0, 0)), (34737, "s", 0, "UTM|")]


def pixels(path, method=""):
    lua(f"dictum.save('p.npy', dictum.read_image([[{path}]]){method}:pixels())")
    return np.load("p.npy")


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i2", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"planarconfig": "separate", "tile": (16, 32), "compression": "zlib"},
        {"planarconfig": "contig", "rowsperstrip": 7},
        {"planarconfig": "contig", "tile": (16, 16), "bigtiff": True},
    ],
)
def test_every_band_is_read(dtype, layout):
    bands = (RANDOM.random((5, 37, 41)) * 120).astype(dtype)
    stored = bands.transpose(1, 2, 0) if layout.get("planarconfig") == "contig" else bands
    tifffile.imwrite("a.tif", stored, photometric="minisblack", **layout)
    expected = bands / (1 if "f" in dtype else np.iinfo(dtype).max)
    np.testing.assert_allclose(pixels("a.tif"), expected.transpose(0, 2, 1).reshape(5, -1), 1e-6)


@pytest.mark.parametrize(
    "mode, compression",
    [("RGB", "tiff_lzw"), ("RGBA", None), ("P", None), ("1", "group4"), ("RGB", "jpeg")],
)
def test_photos_agree_with_pillow(mode, compression):
    Image.fromarray(np.uint8(RANDOM.random((20, 30, 3)) * 255)).convert(mode).save(
        "a.tif", compression=compression
    )
    expected = np.atleast_3d(Image.open("a.tif").convert("L" if mode == "1" else "RGB")) / 255
    np.testing.assert_allclose(pixels("a.tif"), expected.T.reshape(-1, 600), atol=0.005)


def test_lab_and_resizing_agree_with_peers():
    photo = np.uint8(RANDOM.random((20, 30, 3)) * 255)
    Image.fromarray(photo).save("a.png")
    np.testing.assert_allclose(
        pixels("a.png", ":lab()"), rgb2lab(photo).T.reshape(3, -1) / 100, atol=2e-3
    )
    resized = Image.fromarray(np.float32(photo[..., 0] / 255)).resize((45, 7), Image.BILINEAR)
    np.testing.assert_allclose(
        pixels("a.png", ":resize(7, 45)")[0], np.ravel(resized, "F"), atol=1e-5
    )


def test_gaps_and_damage():
    tifffile.imwrite("a.tif", np.float32([[1, np.nan], [3, 2]]))
    assert "1 missing" in dictum("-e", "dictum.read_image 'a.tif'").stderr
    assert pixels("a.tif").tolist() == [[1, 3, 2, 2]]
    tifffile.imwrite("cut.tif", np.zeros((200, 200), "u2"))
    pathlib.Path("cut.tif").write_bytes(pathlib.Path("cut.tif").read_bytes()[:9000])
    assert "cut.tif: the TIFF is damaged" in dictum("-e", "dictum.load 'cut.tif'", status=1).stderr


def test_a_satellite_set_whose_classes_differ_in_one_faint_band():
    for index in range(4):
        labels = np.roll(np.arange(64) // 32, 16 * index) * np.ones((48, 1), "u2")
        bands = 2000 + 300 * RANDOM.normal(size=(6, 48, 64))
        bands[4] = 40 + 6 * labels + 2 * RANDOM.normal(size=labels.shape)
        for kind, array in [("images", np.uint16(bands)), ("masks", np.uint16(labels * 300))]:
            folder = pathlib.Path("test" if index == 3 else "train", kind)
            folder.mkdir(parents=True, exist_ok=True)
            tifffile.imwrite(folder / f"s{index}.TIF", array, extratags=GEOTIFF)
    dictum("train", "segment", "train", "-o", "m.npz", *SEGMENT)
    assert json.loads(dictum("eval", "m.npz", "test", "--json").stdout)["accuracy"] > 0.9
    dictum("predict", "m.npz", "test", "-o", "out", "--tiff", "--overlays", "--probabilities")
    chances = tifffile.imread("out/probabilities/s3.tif")
    np.testing.assert_allclose(chances.sum(0), 1, atol=1e-5)
    with tifffile.TiffFile("out/s3.tif") as mask:
        assert (mask.asarray() == 300 * chances.argmax(0)).all()
        assert [mask.pages[0].tags[tag[0]].value for tag in GEOTIFF] == [tag[3] for tag in GEOTIFF]
    assert Image.open("out/overlays/s3.png").size == (64, 48)


def test_eval_writes_confusion_and_curves():
    make_set("set", (0, 1, 2))
    pathlib.Path("set/classes.csv").write_text("name,id\n=1+1,0\nb,1\nc,2\n")
    dictum("train", "sddl", "set", "-o", "m.npz", *QUICK)
    done = dictum("eval", "m.npz", "set", "--json", "--confusion", "c.csv", "--curve", "pr.csv")
    header, *rows = csv.reader(open("c.csv"))
    counts = np.array([row[1:] for row in rows], int)
    assert header[1:] == ["'=1+1", "b", "c"]
    assert counts.trace() / counts.sum() == pytest.approx(json.loads(done.stdout)["accuracy"])
    last = list(csv.DictReader(open("pr.csv")))[-1]
    assert (last["class"], float(last["recall"])) == ("c", 1)
    assert float(last["precision"]) == pytest.approx(1 / 3)


def test_a_users_feature_file_is_named():
    pathlib.Path("mine.lua").write_text(
        "return function(i, grid) return dictum.grid_means(i, grid) end"
    )
    dictum(
        "train", "crf", make_set("set"), "-o", "m.npz", *SEGMENT, "--set", "features=sift+mine.lua"
    )
    assert "--with mine.lua" in dictum("eval", "m.npz", "set", status=1).stderr
    dictum("predict", "m.npz", "set", "-o", "out", "--with", "mine.lua")
