"""Real signals in float32, each with a dictionary that was learnt from them."""
import functools

import numpy as np
from targets import DATA, dictum

PHOTOS = sorted((DATA / "graz02-bikes/train/images").glob("*"))[:10]
OF_PHOTOS = """local parts = {}
    for k, path in ipairs {%s} do
      local image = dictum.read_image(path)
      parts[k] = %%s
    end
    X = dictum.hcat(parts)""" % ", ".join(
    f"[[{path}]]" for path in PHOTOS
)
SIGNALS = {
    "sift": (OF_PHOTOS % "dictum.dense_sift(image, {step = 12})", 256, 8),
    "patches": (
        OF_PHOTOS % "dictum.patches(image:grey(), {step = 12})" + " X = X - X:mean(1)",
        256,
        10,
    ),
    "faces": (
        f"""local faces, parts = dictum.dataset [[{DATA / "yaleb"}]], {{}}
        for k = 1, #faces do parts[k] = faces:image(k):pixels():t() end
        X = (dictum.randn(504, #parts[1], {{dtype = "f32"}}) * dictum.hcat(parts)):normalise()""",
        570,
        30,
    ),
}


@functools.cache
def work(name):
    """The atoms, the signals, and Lua that loads them as D and X."""
    code, atoms, sparsity = SIGNALS[name]
    dictum(
        "-e",
        f"""{code} X = X:columns(X:norm(1):gt(0))
        local D = dictum.learn(X, {{atoms = {atoms}, sparsity = {sparsity}, iterations = 10}})
        dictum.save("{name}.npy", X) dictum.save("{name}-atoms.npy", D)""",
    )
    setup = f"D, X = dictum.dictionary(dictum.load '{name}-atoms.npy'), dictum.load '{name}.npy'"
    return np.load(f"{name}-atoms.npy"), np.load(f"{name}.npy"), setup
