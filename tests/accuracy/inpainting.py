"""BSD68 with half of the pixels missing at random."""
import numpy as np
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio
from skimage.restoration import inpaint_biharmonic
from targets import DATA, dictum, report


def inpainting():
    """BSD68, half missing, in 8 bits. The seconds include starting, reading and writing."""
    rows = []
    for index, path in enumerate(sorted((DATA / "bsd/test").glob("*"))):
        clean = np.array(Image.open(path))
        gaps = np.random.default_rng(index).random(clean.shape) < 0.5
        Image.fromarray(clean * ~gaps).save("damaged.png")
        Image.fromarray(gaps).save("mask.png")
        seconds = dictum("inpaint", "damaged.png", "--mask", "mask.png", "-o", "filled")[1]
        peer = np.uint8((255 * inpaint_biharmonic(clean * ~gaps, gaps)).round())
        results = np.array(Image.open("filled/damaged.png")), peer
        rows.append([seconds, *(peak_signal_noise_ratio(clean, result) for result in results)])
    seconds, ours, theirs = np.transpose(rows)
    report("mean PSNR", ours.mean())
    report("that less inpaint_biharmonic's", np.mean(ours - theirs), least=0.5)
    report("pictures on which it is ahead", np.sum(ours > theirs))
    report("seconds a picture", seconds.mean(), most=5)


PARTS = [inpainting]
