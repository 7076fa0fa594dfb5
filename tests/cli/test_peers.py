"""dictum against NumPy, SciPy, scikit-learn and Pillow."""
import os
import pathlib

import numpy as np
import pytest
import scipy.sparse
from conftest import dictum, lua, public_data, stripes
from PIL import Image, ImageOps
from sklearn.linear_model import orthogonal_mp


def read_channels(path):
    lua(
        f"local image, planes = dictum.read_image [[{path}]], {{}} "
        "for k = 1, select(3, image:shape()) do planes['c' .. k] = image:channel(k) end "
        "dictum.save('planes.npz', planes)"
    )
    return np.dstack(list(np.load("planes.npz").values()))


@pytest.mark.parametrize("kernels", ["portable", "avx2", "avx512"])
def test_omp_agrees_with_scikit_learn(kernels):
    if kernels not in lua("print(table.unpack((select(2, dictum.kernels()))))"):
        pytest.skip(f"this processor has no {kernels}")
    random = np.random.default_rng(1)
    D, X = random.normal(size=(128, 256)), random.normal(size=(128, 200))
    D /= np.linalg.norm(D, axis=0)
    np.save("D.npy", D)
    np.save("X.npy", X)
    forced = {**os.environ, "DICTUM_KERNELS": kernels}
    assert dictum("-e", "print((dictum.kernels()))", env=forced).stdout.strip() == kernels
    dictum("code", "D.npy", "X.npy", "-o", "S.npz", "--set", "sparsity=8", env=forced)
    codes, expected = scipy.sparse.load_npz("S.npz").toarray(), orthogonal_mp(
        D, X, n_nonzero_coefs=8
    )
    assert np.array_equal(codes != 0, expected != 0)
    np.testing.assert_allclose(codes, expected, atol=1e-10)


def test_learn_and_code_take_rows():
    random = np.random.default_rng(2)
    X = np.eye(6)[random.integers(6, size=300)] @ random.normal(size=(6, 10))
    np.save("X.npy", X)
    dictum("learn", "X.npy", "-o", "D.npy", "--rows", "--set", "atoms=6", "--set", "sparsity=1")
    dictum("code", "D.npy", "X.npy", "-o", "S.npz", "--rows", "--set", "sparsity=1")
    np.testing.assert_allclose(scipy.sparse.load_npz("S.npz") @ np.load("D.npy"), X, atol=1e-8)
    assert "--rows" in dictum("code", "D.npy", "X.npy", "-o", "S.npz", status=1).stderr


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8", "u1", ">i2", "<i8", "?"])
def test_reads_numpy_types(dtype):
    array = np.arange(6).reshape(2, 3).astype(dtype)
    np.save("a.npy", array)
    lua("dictum.save('b.npy', dictum.load 'a.npy')")
    assert np.array_equal(np.load("b.npy"), array)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_read_upright(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stripes(2, 0)[0]).save("p.jpg", exif=exif, quality=95)
    expected = np.array(ImageOps.exif_transpose(Image.open("p.jpg")))
    np.testing.assert_allclose(read_channels("p.jpg")[..., 0] * 255, expected, atol=2)


def test_a_cut_off_jpeg_is_refused():
    Image.fromarray(stripes(3, 0)[0]).save("p.jpg")
    whole = pathlib.Path("p.jpg").read_bytes()
    pathlib.Path("p.jpg").write_bytes(whole[: len(whole) * 2 // 3])
    assert "p.jpg" in dictum("-e", "dictum.read_image 'p.jpg'", status=1).stderr


def test_grey_rgb_and_rgba_give_the_same_features():
    features = []
    for mode in ["L", "RGB", "RGBA"]:
        Image.fromarray(stripes(2, 0)[0]).convert(mode).save("p.png")
        lua("dictum.save('f.npy', (dictum.dense_sift(dictum.read_image 'p.png')))")
        features.append(np.load("f.npy"))
        np.testing.assert_allclose(features[-1], features[0], atol=1e-5)


def test_reads_every_kind_of_png():
    for path in sorted(public_data("formats/pngsuite").glob("bas*.png")):
        picture, channels = Image.open(path), read_channels(path)
        deep = picture.mode.startswith("I")
        expected = (
            np.array(picture) / 65535 if deep else np.array(picture.convert("RGB"))[..., 0] / 255
        )
        np.testing.assert_allclose(channels[..., 0], expected, atol=0.005, err_msg=path.name)
