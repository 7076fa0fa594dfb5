import json
import os
import pathlib

import numpy as np
import pytest
import tifffile
from conftest import dictum
from PIL import Image, ImageOps

FAST = "--set iterations=2 --set atoms=48 --set count=24 --set radius=6".split()
TINY = "steps=3 atoms=16 size=4 crop=24 crops=4 batches=30 iterations=3 rate=0.003".split()
TINY = [word for setting in TINY for word in ("--set", setting)]


def scene(rows=64, cols=80, channels=0):
    down, across = np.mgrid[:rows, :cols]
    plane = 0.25 + 0.2 * across / cols + 0.3 * (np.hypot(down % 40 - 20, across % 50 - 25) < 13)
    return np.dstack([plane * (1 - 0.1 * k) for k in range(channels)]) if channels else plane


def noisy(clean, white=255, dtype="u1", sigma=0.06):
    values = white * (clean + sigma * np.random.default_rng(1).normal(size=clean.shape))
    return (values if dtype[0] == "f" else values.clip(0, white).round()).astype(dtype)


def denoise(*arguments, **more):
    return dictum("denoise", *arguments, "-o", "out", *FAST, **more)


def assert_cleaner(found, given, clean):
    assert (found.shape, found.dtype) == (given.shape, given.dtype)
    assert np.sqrt(np.mean((found - clean) ** 2)) < 0.5 * np.std(given - clean)


@pytest.mark.parametrize(
    "name, channels",
    [("a.png", 0), ("a.PNG", 3), ("a.bmp", 3), ("a.pgm", 0), ("a.ppm", 3), ("a.tif", 3)],
)
def test_pictures_come_back_in_their_own_format(name, channels):
    given = noisy(scene(channels=channels))
    Image.fromarray(given).save(name)
    denoise(name)
    found = Image.open(f"out/{name}")
    assert found.format == Image.open(name).format
    assert_cleaner(np.array(found), given, 255 * scene(channels=channels))


@pytest.mark.parametrize(
    "white, dtype",
    [(65535, "u2"), (4000, "u2"), (200, "u2"), (3000, "i2"), (1, "f4"), (1e-4, "f8"), (9e4, "f4")],
)
def test_deep_pictures_keep_their_type_and_units(white, dtype):
    given = noisy(scene(), white, dtype)
    tifffile.imwrite("a.tif", given)
    np.save("a.npy", given)
    report = denoise("a.tif", "a.npy").stderr
    assert_cleaner(tifffile.imread("out/a.tif"), given, white * scene())
    assert_cleaner(np.load("out/a.npy").astype(dtype), given, white * scene())
    sigmas = [
        float(line.split("sigma ")[1].split(",")[0])
        for line in report.splitlines()
        if "sigma" in line
    ]
    assert sigmas == pytest.approx([0.06 * white] * 2, rel=0.1)
    denoise("a.tif", "--sigma", 0.06 * white)
    assert_cleaner(tifffile.imread("out/a.tif"), given, white * scene())


def test_a_png_keeps_its_depth_alpha_and_resolution():
    Image.fromarray(noisy(scene(), 65535, "u2")).save("deep.png", dpi=(600, 600))
    alpha = np.uint8(np.random.default_rng(2).integers(1, 256, (64, 80)))
    Image.fromarray(np.dstack([noisy(scene(channels=3)), alpha])).save("clear.png")
    denoise("deep.png", "clear.png")
    deep = Image.open("out/deep.png")
    assert_cleaner(np.uint16(deep), noisy(scene(), 65535, "u2"), 65535 * scene())
    assert deep.info["dpi"] == pytest.approx((600, 600), abs=0.1)
    clear = np.array(Image.open("out/clear.png"))
    assert (clear[..., 3] == alpha).all()
    assert_cleaner(clear[..., :3], noisy(scene(channels=3)), 255 * scene(channels=3))


def test_a_turned_jpeg_looks_as_it_did_and_a_gif_becomes_a_png():
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(np.rot90(noisy(scene(channels=3)))).save(
        "a.jpg", quality=100, subsampling=0, exif=exif
    )
    Image.fromarray(noisy(scene())).save("b.gif")
    denoise("a.jpg", "b.gif")
    seen = np.array(ImageOps.exif_transpose(Image.open("out/a.jpg")))
    assert_cleaner(seen, noisy(scene(channels=3)), 255 * scene(channels=3))
    assert_cleaner(np.array(Image.open("out/b.png").convert("L")), noisy(scene()), 255 * scene())


@pytest.mark.parametrize("shape, axes", [((3,), "ZYX"), ((5,), "TYX"), ((2, 2), "ZCYX")])
def test_a_stack_keeps_its_axes_and_calibration(shape, axes):
    clean = np.moveaxis(scene(channels=np.prod(shape)), 2, 0).reshape(*shape, 64, 80)
    given, metadata = noisy(clean, 4000, "u2"), {"axes": axes, "unit": "um", "spacing": 0.5}
    tifffile.imwrite(
        "a.tif", given, imagej=True, resolution=(4, 4), metadata=metadata, photometric="minisblack"
    )
    denoise("a.tif")
    with tifffile.TiffFile("out/a.tif") as found:
        assert_cleaner(found.asarray(), given, 4000 * clean)
        assert (found.series[0].axes, found.imagej_metadata["spacing"]) == (axes, 0.5)
        top, bottom = found.pages[0].tags["XResolution"].value
        assert top / bottom == 4


@pytest.mark.parametrize("peak, gain, offset", [(8, 1, 0), (300, 1, 0), (60, 7, 100)])
def test_counts_lose_their_noise_and_keep_their_mean(peak, gain, offset):
    rates = peak * scene(128, 160) ** 2
    given = np.float32(offset + gain * np.random.default_rng(1).poisson(rates))
    tifffile.imwrite("a.tif", given)
    denoise("a.tif", "--poisson")
    found = tifffile.imread("out/a.tif")
    assert_cleaner(found, given, offset + gain * rates)
    assert found.mean() - offset == pytest.approx(gain * rates.mean(), rel=0.03)


def test_a_flat_picture_is_the_same_and_a_bad_one_does_not_stop_the_rest():
    os.makedirs("in/deeper")
    Image.new("L", (40, 30), 77).save("in/deeper/flat.png")
    Image.fromarray(noisy(scene(3, 3))).save("in/dot.png")
    pathlib.Path("in/broken.png").write_text("no picture")
    report = denoise("in", status=1).stderr
    assert (
        "dot.png: denoise: 3x3 is too small" in report
        and "broken.png" in report
        and "2 pictures" in report
    )
    assert (np.array(Image.open("out/deeper/flat.png")) == 77).all()


def test_no_file_of_the_user_is_replaced_unasked():
    Image.fromarray(noisy(scene())).save("a.png")
    before = pathlib.Path("a.png").read_bytes()
    assert (
        "would replace this input"
        in dictum("denoise", "a.png", "-o", ".", "--force", status=1).stderr
    )
    os.mkdir("out")
    pathlib.Path("out/a.png").write_bytes(before)
    assert "--force" in denoise("a.png", status=1).stderr
    denoise("a.png", "--skip-existing")
    assert pathlib.Path("out/a.png").read_bytes() == pathlib.Path("a.png").read_bytes() == before
    denoise("a.png", "--force")
    denoise("a.png")
    assert pathlib.Path("out/a.png").read_bytes() != before


def test_a_copy_of_the_restorer_gives_the_same():
    Image.fromarray(noisy(scene())).save("a.png")
    pathlib.Path("mine.lua").write_text(dictum("help", "--source", "nonlocal").stdout)
    denoise("a.png")
    first = pathlib.Path("out/a.png").read_bytes()
    denoise("a.png", "--restorer", "mine.lua")
    assert pathlib.Path("out/a.png").read_bytes() == first
    assert "--sigma" in denoise("a.png", "--sigma", "much", status=2).stderr


def test_a_model_is_trained_scored_and_used():
    os.mkdir("clean")
    Image.fromarray(noisy(scene(90, 70), sigma=0)).save("clean/a.png")
    Image.fromarray(noisy(scene())).save("a.png")
    pathlib.Path("mine.lua").write_text(dictum("help", "--source", "denoiser").stdout)
    for recipe in ["denoiser", "mine.lua"]:
        dictum(
            "train", recipe, "clean", "-o", f"{recipe}.npz", "--seed", 1, "--set", "sigma=15", *TINY
        )
    own, copied = (
        json.loads(dictum("eval", f"{recipe}.npz", "clean", "--json").stdout)
        for recipe in ["denoiser", "mine.lua"]
    )
    assert own["psnr"] == copied["psnr"] > own["noisy_psnr"] + 6
    assert "PSNR" in dictum("eval", "denoiser.npz", "clean").stdout
    assert "denoising" in dictum("info", "denoiser.npz").stdout
    dictum("denoise", "a.png", "--model", "denoiser.npz", "-o", "out")
    assert_cleaner(np.array(Image.open("out/a.png")), noisy(scene()), 255 * scene())
    assert (
        "dictum denoise"
        in dictum("predict", "denoiser.npz", "a.png", "-o", "more", status=1).stderr
    )


def test_channels_that_are_pages_are_denoised_apart():
    planes = np.stack(
        [noisy(scene(), sigma=0.1), noisy(scene()[::-1] / 4, sigma=0.02), noisy(1 - scene())]
    )
    tifffile.imwrite("all.tif", planes, imagej=True, metadata={"axes": "CYX"})
    tifffile.imwrite("one.tif", planes[1])
    Image.fromarray(np.dstack(planes)).save("all.png")
    denoise("all.tif", "one.tif")
    denoise("all.png", "--apart")
    alone = tifffile.imread("out/one.tif")
    assert np.array_equal(tifffile.imread("out/all.tif")[1], alone)
    assert np.array_equal(np.array(Image.open("out/all.png"))[..., 1], alone)


def test_low_counts_get_a_warning_of_rounding():
    for dtype, warns in [("u2", True), ("f4", False)]:
        tifffile.imwrite("a.tif", np.random.default_rng(0).poisson(2 * scene()).astype(dtype))
        assert ("too coarse" in denoise("a.tif", "--poisson").stderr) == warns
