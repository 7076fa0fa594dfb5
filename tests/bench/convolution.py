"""Convolution against PyTorch, oneDNN and SPORCO, which `make setup-peers` installs."""
import pathlib
import subprocess
import sys

import numpy as np
from race import Lua, median, race, timer
from targets import DATA, ROOT, report

HERE = pathlib.Path(__file__).parent
PYTHON = ROOT / "build/peers/bin/python"
F32 = "{dtype = 'f32', seed = 1}"
# Grey photos, less their low frequencies.
HIGH = f"""local paths = {{{", ".join(f"[[{path}]]" for path in sorted((DATA / "bsd/test").glob("*"))[:10])}}}
    function high(index, side)
      local photo = dictum.read_image(paths[index])
      photo = side > 321 and photo:resize(side, side) or photo("1:" .. side, "1:" .. side)
      return select(2, dictum.low_pass(photo))
    end"""


class Peers:
    def __init__(self):
        if not PYTHON.exists():
            sys.exit("the peers are absent: `make setup-peers` installs them")
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(
            [PYTHON, HERE / "conv_peers.py"], stdin=pipe, stdout=pipe, text=True, bufsize=1
        )

    def number(self, code):
        print(code, file=self.child.stdin)
        return float(self.child.stdout.readline())

    def timer(self, code):
        return lambda: self.number(code)


def conv_layer():
    """3x3, 32 to 32 channels, 256x256, against OpenBLAS's product of 2,048 squared and PyTorch"""
    lua = Lua(
        f"""x, Z, D = dictum.randn(256, 256, 32, {F32}), dictum.randn(256, 256, 32, {F32}),
          dictum.randn(288, 32, {F32})
        gather = require("dictum.native").gather_atoms"""
    )
    peers, square = Peers(), np.random.rand(2048, 2048).astype("f4")
    flops = 2 * 288 * 32 * 256**2
    for part, call in [
        ("forward", "dictum.correlate(D, x, {size = 3})"),
        ("image", "dictum.convolve(D, Z, {size = 3})"),
        ("atoms", "gather(D, x, Z, {size = 3})"),
    ]:
        title = "correlate" if part == "forward" else f"gradient of the {part}"
        ours, theirs, product = race(
            lua.timer(call), peers.timer(f"layer('{part}')"), timer(lambda: square @ square)
        )
        median(f"{title}, milliseconds", ours * 1e3)
        median(
            f"{title}, share of the product's rate",
            flops / ours * product / 2 / 2048**3,
            least=0.6,
        )
        median(f"{title}, PyTorch / dictum", theirs / ours, least=1)
    subprocess.run(
        ["cc", "-O2", "-fopenmp", HERE / "onednn.c", "-ldnnl", "-o", "onednn"], check=True
    )
    planes, blocked = map(float, subprocess.check_output("./onednn").split())
    best = race(lua.timer("dictum.correlate(D, x, {size = 3})")).min()
    report("oneDNN on planes / correlate", planes / best)
    report("oneDNN in its own layout / correlate", blocked / best)


def conv_growth():
    """`correlate` and `convolve`, 16 atoms of 8x8 on 16 times the pixels; and larger atoms"""
    lua = Lua(f"D, E = dictum.randn(64, 16, {F32}), dictum.randn(4096, 16, {F32})")
    lua.number(
        f"small, large = dictum.randn(1024, 1024, {F32}), dictum.randn(4096, 4096, {F32}) return 0"
    )
    both = "dictum.convolve({0}, dictum.correlate({0}, {1}))".format
    small, large, wide = race(
        *(lua.timer(both(*pair)) for pair in [("D", "small"), ("D", "large"), ("E", "small")]),
        rounds=3,
    )
    median("16 times the pixels / once", large / small)
    median("atoms of 64x64 / of 8x8", wide / small)


def conv_denoiser_step():
    """One step of training `denoiser`, against the same model in PyTorch"""
    lua, peers, steps = Lua("defaults = dictum.recipe('denoiser').options"), Peers(), 20
    shape = [
        int(lua.number(f"return defaults.{name}.default"))
        for name in "steps atoms size stride crops crop".split()
    ]
    peers.number(f"len(models.setdefault('denoiser', Denoiser(*{shape})).shape)")
    ours, theirs = race(
        lua.timer(
            f"dictum.train('denoiser', picture, {{iterations = 1, batches = {steps}}})",
            before="picture = dictum.rand(200, 200)",
        ),
        peers.timer(f"timed(lambda: [models['denoiser'].step() for _ in range({steps})])"),
        rounds=5,
    )
    median("milliseconds", ours / steps * 1e3)
    median("PyTorch / dictum", theirs / ours, least=1.5)


def conv_lasso():
    """512x512, 64 learnt atoms of 8x8, lambda 0.05, against SPORCO's ConvBPDN; both with their defaults"""
    lua = Lua(
        f"""{HIGH} x, window = high(1, 512), {{size = 8, boundary = "wrap"}}
        D = dictum.conv_learn({{high(2, 256), high(3, 256)}}, {{atoms = 64, iterations = 15}})
        dictum.save("x.npy", x:grey()) dictum.save("D.npy", D)"""
    )
    ours, theirs = race(
        lua.timer("_, reached = dictum.conv_lasso(D, x, {lambda = 0.05, boundary = 'wrap'})"),
        Peers().timer("lasso('D.npy', 'x.npy', 0.05)"),
        rounds=1,
    )
    wanted = lua.number(
        """local Z = dictum.load "maps.npy"
        return (x - dictum.convolve(D, Z, window)):norm() ^ 2 / 2 + 0.05 * Z:abs():sum()"""
    )
    report("seconds", ours[0])
    report("objective / SPORCO's", lua.number("return reached") / wanted, most=1.001)
    report("SPORCO / dictum", theirs[0] / ours[0], least=5)


def conv_learn():
    """10 pictures of 256x256, 32 atoms, lambda 0.1, against 100 iterations of ConvBPDNDictLearn. Both
    start from the same noise, and each dictionary is scored by `conv_lasso`"""
    lua = Lua(
        f"""{HIGH} x, D = dictum.zeros(256, 256, 1, 10, {{dtype = "f32"}}), dictum.randn(64, 32, {F32}):normalise()
        pictures = {{}}
        for k = 1, 10 do pictures[k] = high(k, 256) x:set(":", ":", 1, k, pictures[k]) end
        dictum.save("x.npy", x:squeeze()) dictum.save("D.npy", D)
        function score(atoms) return (select(2, dictum.conv_lasso(atoms, x, {{boundary = "wrap"}}))) end"""
    )
    theirs = Peers().number("learn('D.npy', 'x.npy', 0.1, 100)")
    ours = lua.timer("learnt = dictum.conv_learn(pictures, {init = D})")()
    # SPORCO convolves from an atom's corner, which only shifts the maps.
    wanted = lua.number("return score(dictum.load 'learnt.npy')")
    report("seconds", ours)
    report("objective / SPORCO's", lua.number("return score(learnt)") / wanted, most=1)
    report("SPORCO / dictum", theirs / ours, least=5)


PARTS = [conv_layer, conv_growth, conv_denoiser_step, conv_lasso, conv_learn]
