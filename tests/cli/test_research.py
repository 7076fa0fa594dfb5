"""What a researcher's scripts lean on, against NumPy, SciPy and scikit-image."""
import json
import os
import pathlib
import signal
import subprocess
import time
import wave
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
import scipy.signal
import scipy.special
import scipy.stats
from conftest import DICTUM, ROOT, dictum, lua
from PIL import Image
from scipy.spatial.distance import cdist
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

RANDOM = np.random.default_rng(1)
A, B = RANDOM.normal(size=(2, 5, 7))
Q, P, P2, X = (
    RANDOM.normal(size=(5, 5)),
    RANDOM.random((20, 24)),
    RANDOM.random((20, 24)),
    RANDOM.normal(size=(1, 200)),
)
SSIM = dict(gaussian_weights=True, use_sample_covariance=False, data_range=1)
STFT = scipy.signal.stft(X[0], nperseg=32, noverlap=24)[2] * 16
CASES = {
    "A:kron(Q)": np.kron(A, Q),
    "A:median(2)": np.median(A, 1, keepdims=True),
    "P:median()": np.median(P),
    "(500 * A):softmax()": scipy.special.softmax(500 * A, 0),
    "A // 0.3": A // 0.3,
    "dictum.scatter_add(A, {1, 3, 1, 3, 3, 1, 1})": A @ np.eye(3)[[0, 2, 0, 2, 2, 0, 0]],
    "A:distances(Q)": cdist(A.T, Q.T),
    "A:distances {metric = 'cosine'}": cdist(A.T, A.T, "cosine"),
    "Q:det()": np.linalg.det(Q),
    "Q:logdet()": np.linalg.slogdet(Q)[1],
    "(A * A:t()):chol()": np.linalg.cholesky(A @ A.T),
    "select(2, A:qr()):abs()": abs(np.linalg.qr(A)[1]),
    "(A:t() * B):pinv()": np.linalg.pinv(A.T @ B, 1e-12),
    "A:nuclear_norm()": np.linalg.norm(A, "nuc"),
    "dictum.psnr(P, P2)": peak_signal_noise_ratio(P, P2, data_range=1),
    "dictum.ssim(P, (P + P2) / 2)": structural_similarity(P, (P + P2) / 2, **SSIM),
    "select(2, dictum.fft(A, B))": np.fft.fft(A + 1j * B, axis=0).imag,
    "dictum.ifft(X)": np.fft.ifft(X).real,
    "dictum.frames(X, {size = 8, step = 3})": np.lib.stride_tricks.sliding_window_view(X[0], 8)[
        ::3
    ].T,
    "dictum.overlap_add(dictum.frames(P, {size = 7, step = 3, window = 'hann'}))": P,
    "dictum.spectrogram(X, {size = 32})": abs(STFT),
    "dictum.from_spectrogram(dictum.spectrogram(X, {size = 32}))": X,
    "dictum.dct({8}, 8)": scipy.fft.dct(np.eye(8), norm="ortho"),
}


@pytest.mark.parametrize("code", CASES)
def test_operations_agree_with_their_peers(code):
    np.savez("in.npz", A=A, B=B, Q=Q, P=P, P2=P2, X=X)
    lua(
        f"for k, v in pairs(dictum.load 'in.npz') do _G[k] = v end dictum.save('out.npy', dictum.matrix(({code})))"
    )
    np.testing.assert_allclose(np.load("out.npy"), np.atleast_2d(CASES[code]), atol=1e-9)


def test_sound_files_pass_both_ways():
    samples = RANDOM.integers(-30000, 30000, (100, 2)).astype("<i2")
    with wave.open("in.WAV", "wb") as file:
        file.setparams((2, 2, 11025, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    printed = lua(
        "s, rate = dictum.read_sound 'in.WAV' print(rate, s:get(2, 1) * 32768) dictum.write_sound('out.wav', s, rate)"
    )
    assert list(map(float, printed.split())) == [11025, samples[0, 1]]
    with wave.open("out.wav") as file:
        assert file.getparams()[:3] == (2, 2, 11025) and file.readframes(200) == samples.tobytes()
    pathlib.Path("bad.wav").write_text("RIFF and no more")
    assert "bad.wav" in dictum("-e", "dictum.load 'bad.wav'", status=1).stderr
    assert "clipped 1 sample" in dictum("-e", "dictum.write_sound('x.wav', {0, 2}, 8000)").stderr


def test_a_folder_of_faces_is_a_matrix():
    faces = np.uint8(RANDOM.integers(0, 255, (2, 6, 4)))
    for name, face in zip("ab", faces):
        os.makedirs(f"faces/{name}")
        Image.fromarray(face).save(f"faces/{name}/1.png")
    lua("dictum.save('X.npy', (dictum.dataset 'faces':signals()))")
    np.testing.assert_allclose(
        np.load("X.npy").T, faces.transpose(0, 2, 1).reshape(2, -1) / 255, atol=1e-6
    )


def save_samples(path, seed, count=90):
    labels = np.arange(count) % 3
    noise = np.random.default_rng(seed).normal(size=(count, 7))
    np.savez(path, X=A[labels] + 1.5 * noise, y=labels + 1)


@pytest.mark.parametrize("folds", [2, 5, 6])
def test_splits_are_paired_with_the_corrected_variance(folds):
    save_samples("set.npz", 1)
    rows = json.loads(
        dictum("compare", "set.npz", "svm", "llc:neighbours=1", "--folds", folds, "--json").stdout
    )
    gaps = np.subtract(*(row["values"]["accuracy"] for row in rows.values()))
    t = gaps.mean() / np.sqrt(gaps.var(ddof=1) * (1 / folds + 1 / (folds - 1)))
    assert rows["llc:neighbours=1"]["p_value"] == pytest.approx(
        2 * scipy.stats.t.sf(abs(t), folds - 1)
    )


def test_one_split_pairs_its_samples():
    save_samples("set.npz", 1)
    save_samples("test.npz", 2, 300)
    right = []
    for recipe in ["svm", "src"]:
        lua(f"dictum.save('l.npy', (dictum.train('{recipe}', 'set.npz'):predict 'test.npz'))")
        right.append(1.0 * (np.load("l.npy")[0] == np.load("test.npz")["y"]))
    rows = json.loads(
        dictum("compare", "set.npz", "svm", "src", "--test", "test.npz", "--json").stdout
    )
    assert rows["src"]["p_value"] == pytest.approx(scipy.stats.ttest_rel(*right).pvalue)


def test_sweeps_from_the_command_line():
    save_samples("set.npz", 1)
    printed = dictum(
        "compare", "set.npz", "crc:ridge=0.1,1,scale=unit", "svm", "--set", "C=1,2", "--json"
    ).stdout
    assert set(json.loads(printed)) == {
        "crc:scale=unit,ridge=0.1",
        "crc:scale=unit,ridge=1",
        "crc:ridge=0.1,1,scale=unit",
        "svm:C=1",
        "svm:C=2",
        "svm",
    }
    rows = ["terms:terms=logistic+fisher,fisher.weight=0,1", "terms:terms=hinge,hinge+fisher"]
    printed = dictum(
        "compare", "set.npz", *rows, *"--set iterations=1 --inner-folds 0 --folds 2 --json".split()
    )
    assert [row["settings"] for row in json.loads(printed.stdout).values()] == [
        {"terms": "hinge"},
        {"terms": "hinge+fisher"},
        {"fisher.weight": 0},
        {"fisher.weight": 1},
    ]
    assert "ridge must be" in dictum("compare", "set.npz", "crc:ridge=1,x", status=2).stderr


def test_ctrl_c_ends_the_workers_and_keeps_the_finished_runs():
    save_samples("set.npz", 1)
    pathlib.Path("slow.lua").write_text(
        """local slow = dictum.recipe "crc"
        local init = slow.init
        function slow.init(data, options)
          io.open("ran " .. options.ridge, "w"):close()
          while options.ridge > 1 and os.getenv "HANG" do end
          return init(data, options)
        end
        return slow"""
    )
    command = "compare set.npz slow.lua:ridge=1,2,3 --test set.npz --inner-folds 0".split()
    command += "--workers 2 --checkpoint runs.npz".split()
    running = subprocess.Popen(
        [DICTUM, *command], env={**os.environ, "HANG": "1"}, start_new_session=True
    )
    for _ in range(1000):
        time.sleep(0 if os.path.exists("ran 3") else 0.02)
    running.send_signal(signal.SIGINT)
    assert running.wait(20) == 130
    with pytest.raises(ProcessLookupError):
        os.killpg(running.pid, 0)
    for ridge in "123":
        os.remove("ran " + ridge)
    dictum(*command)
    assert [os.path.exists("ran " + ridge) for ridge in "123"] == [False, True, True]


def test_a_falling_objective_earns_a_warning():
    save_samples("set.npz", 1)
    train = "train terms set.npz -o m.npz --set shared=true --term triplet".split()
    assert "still falling" in dictum(*train, *"--set iterations=2 --set steps=3".split()).stderr
    assert "still falling" not in dictum(*train).stderr
    assert lua("print(dictum.load_model('m.npz').history[1].terms.triplet.weight)") == "0.1"


def test_regression_from_a_table():
    x = RANDOM.uniform(-1, 1, (500, 3))
    table = np.c_[1000 + 50 * abs(x[:, 0]), x, x[:, 1] - x[:, 2]]
    np.savetxt("train.csv", table[:400], delimiter=";", header="price;a;b;c;gap", comments="")
    np.savetxt("test.csv", table[400:, ::-1], delimiter=",", header="gap,c,b,a,price", comments="")
    np.savetxt("new.csv", table[400:, 1:4], delimiter=",")
    dictum(*"train task_driven train.csv --targets gap --targets price -o m.npz".split())
    scores = json.loads(dictum("eval", "m.npz", "test.csv", "--json").stdout)
    assert [own["name"] for own in scores["targets"] if own["r2"] > 0.9] == ["gap", "price"]
    turned = dictum(*"eval m.npz test.csv --targets price --targets gap --json".split()).stdout
    assert json.loads(turned) == scores
    dictum("predict", "m.npz", "new.csv", "-o", "out.csv")
    predicted = np.genfromtxt("out.csv", delimiter=",", names=True)
    errors = predicted["price"] - table[400:, 0]
    assert scores["targets"][1]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-3)
    assert scores["targets"][1]["r2"] == pytest.approx(
        1 - np.mean(errors**2) / table[400:, 0].var(), rel=1e-3
    )
    np.savez("set.npz", X=x, y=table[:, [0, 4]])
    rows = json.loads(
        dictum(
            *"compare set.npz task_driven:lambda=0.01,9 --targets y --folds 2 --json".split()
        ).stdout
    )
    assert rows["task_driven:lambda=0.01,9"]["chosen"] == [{"lambda": 0.01}] * 2
    assert (
        "needs classes"
        in dictum(*"train svm set.npz --targets y -o m.npz".split(), status=1).stderr
    )


def test_figures_keep_text_as_text():
    words = "9% a^2 `touch ran` @b & {/Symbol c} \\101"
    for markup in ["false", "true"]:
        lua(
            f"""local words = [[{words}]]
            dictum.panels({{
              {{{{1, 2}}, kind = "bar", errors = {{0.1}}, xticks = {{words, "b"}}}},
              {{dictum.rand(100, 200), log = "xy", ylim = {{0.1, math.huge}}, title = words}},
              {{dictum.rand(3, 3), kind = "heat", limits = {{0, math.huge}}, yticks = {{words}}}},
              {{{{1, 2}}, legend = {{words}}, legend_at = "below", markers = true}},
            }}, {{file = "f.svg", size = {{16, 10}}, markup = {markup}}})"""
        )
        shown = [
            "".join(e.itertext()).strip()
            for e in ElementTree.parse("f.svg").iter()
            if e.tag.endswith("}text")
        ]
        assert (
            shown.count(
                words
                if markup == "false"
                else words.replace("^", "").replace("{", "").replace("}", "")
            )
            == 4
        )
    assert not os.path.exists("ran")


def test_the_papers_example_writes_its_table_and_figure():
    source = ROOT / "examples/paper.lua"
    assert len(source.read_text().splitlines()) <= 40
    dictum(source)
    assert pathlib.Path("table.tex").read_text().count("$\\pm$") == 3
    shown = subprocess.run(["pdftotext", "figure.pdf", "-"], capture_output=True, text=True).stdout
    assert "Ablation" in shown and "log-loss" in shown and "0.01" in shown


def test_atoms_of_one_dimension_are_shown_as_curves():
    lua(
        """local waves = (dictum.range(1, 64):t() * dictum.range(1, 6) / 20):sin()
        local image = dictum.smooth(dictum.randn(40, 40), 3)
        for name, atoms in pairs {waves = waves, patches = dictum.patches(image, {size = 8}):columns "1:50:end"} do
          show(dictum.dictionary(atoms), name .. ".png")
          show(atoms, {as = name == "waves" and "curves" or "atoms", file = name .. "-asked.png"})
        end
        show(dictum.range(1, 64):t(), {as = "curves", file = "ramp.png"})"""
    )
    for name in ["waves", "patches"]:
        assert (
            pathlib.Path(name + ".png").read_bytes()
            == pathlib.Path(name + "-asked.png").read_bytes()
        )
    heights = np.array(Image.open("ramp.png"))[8:-8, 8:-8].argmin(0)
    assert np.corrcoef(heights, np.arange(len(heights)))[0, 1] < -0.99


def test_help_knows_other_names():
    for word, name in dict(
        determinant="det", cdist="distances", subplot="panels", Transpose=":t"
    ).items():
        assert dictum("help", word).stdout.split()[0].endswith(name)
    assert '"end:-1:1"' in dictum("help", "slice").stdout
    assert (
        lua(
            """local known = {}
        for _, page in ipairs(require("dictum.help.manual").pages()) do known[page.name:match "[^.:]*$"] = true end
        for name in pairs(require "dictum.help.synonyms") do if not known[name] then print(name) end end"""
        )
        == ""
    )
