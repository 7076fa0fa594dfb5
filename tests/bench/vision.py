import ctypes

import numpy as np
from race import Lua, median, race, timer
from skimage.registration import optical_flow_ilk
from targets import dictum, report
from works import PHOTOS

PHOTO = f"photo = dictum.read_image [[{PHOTOS[0]}]] grey = photo:grey()"


def from_lua(expression):
    dictum("-e", f"{PHOTO} dictum.save('value.npy', ({expression}))")
    return np.ascontiguousarray(np.load("value.npy"))


def address(array):
    return array.ctypes.data_as(ctypes.c_void_p)


class DsiftFilter(ctypes.Structure):
    """The start of VlDsiftFilter, whose accessors are inline and so not in the library."""

    _fields_ = [
        ("size_steps_bounds_and_geometry", ctypes.c_int * 13),
        ("flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("frames", ctypes.c_int),
        ("length", ctypes.c_int),
        ("keypoints", ctypes.c_void_p),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    ]


def sift():
    """640 x 480 pixels, step 4, bins of 8, against VLFeat's flat window"""
    call = "dictum.dense_sift(grey, {step = 4, size = 32, margin = 12})"
    grey, descriptors = from_lua("grey"), from_lua(call).T
    vl = ctypes.CDLL("libvl.so.1")
    vl.vl_dsift_new_basic.restype = ctypes.c_void_p
    handle = vl.vl_dsift_new_basic(grey.shape[1], grey.shape[0], 4, 8)
    state = DsiftFilter.from_address(handle)
    state.flat_window = 1
    ours, theirs = race(
        Lua(PHOTO).timer(call),
        timer(lambda: vl.vl_dsift_process(ctypes.c_void_p(handle), address(grey))),
    )
    median("dense_sift, milliseconds", ours * 1e3)
    median("VLFeat / dense_sift", theirs / ours, least=10)

    peer = np.ctypeslib.as_array(state.descriptors, (state.frames, 128))
    peer = peer.reshape(-1, (grey.shape[1] - 25) // 4 + 1, 128).transpose(1, 0, 2).reshape(-1, 128)
    lengths = np.linalg.norm(descriptors, axis=1) * np.linalg.norm(peer, axis=1)
    report(
        "mean cosine",
        np.mean(np.sum(descriptors * peer, axis=1) / np.maximum(lengths, 1e-9)),
        least=0.99,
    )


def flow():
    """the photo at half size, moved 2.5 pixels down and 6.5 across"""
    halves = [
        from_lua(f"photo:slice('{top}:{top + 459}', '{left}:{left + 459}'):resize(230, 230):grey()")
        for top, left in [(6, 14), (1, 1)]
    ]
    np.savez("pair.npz", *halves)
    lua, call = Lua("pair = dictum.load 'pair.npz'"), "flow = dictum.flow(pair.arr_0, pair.arr_1)"
    ours, theirs = race(lua.timer(call), timer(lambda: optical_flow_ilk(*halves)), rounds=5)
    median("scikit-image / flow", theirs / ours, least=5)
    peer = optical_flow_ilk(*halves)
    report("its mean error, pixels", np.hypot(peer[0] - 2.5, peer[1] - 6.5).mean())
    report(
        "dictum's", lua.number("return (flow:pixels() - {{2.5}, {6.5}}):norm(1):mean()"), most=0.25
    )


def slic():
    """the photo in Lab, regions of 16 pixels, the same compactness"""
    planes = np.stack([from_lua(f"photo:lab():channel({k})") for k in (1, 2, 3)])
    peer, size, vl = (
        np.zeros(planes.shape[1:], np.uint32),
        ctypes.c_size_t,
        ctypes.CDLL("libvl.so.1"),
    )
    sides = [size(side) for side in reversed(planes.shape)]

    def segment():
        vl.vl_slic_segment(
            address(peer), address(planes), *sides, size(16), ctypes.c_float(0.15**2), size(64)
        )

    def scatter(regions):
        """The mean squared distance of a pixel's colour from its region's."""
        ids, counts = regions.ravel(), np.maximum(1, np.bincount(regions.ravel()))
        return sum(
            np.mean((plane - (np.bincount(ids, plane) / counts)[ids]) ** 2)
            for plane in planes.reshape(3, -1)
        )

    ours, theirs = race(
        Lua(f"{PHOTO} lab = photo:lab()").timer("dictum.slic(lab)"), timer(segment), rounds=3
    )
    median("VLFeat / slic", theirs / ours, least=1)
    report(
        "scatter within regions / VLFeat's",
        scatter(from_lua("dictum.slic(photo:lab())")) / scatter(peer),
    )


PARTS = [sift, flow, slic]
