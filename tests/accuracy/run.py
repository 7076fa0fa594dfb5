"""Each recipe with its defaults, trained on `train` and scored on `test`."""
import json
import os

import counting
import denoising
import fine
import inpainting
import forest
from targets import DATA, ROOT, dictum, main, report, train_and_score

BIKES = ("graz02-bikes", "--foreground", "black")


def class_dictionaries():
    """Weizmann horses and Graz bikes, plain SIFT"""
    horses, bikes, sharp = {}, {}, {}
    for recipe in ["ksvd", "softmax", "sddl"]:
        scores = train_and_score(recipe, "weizmann")
        horses[recipe] = scores["eer"]
        report(f"{recipe}, horses, accuracy", scores["accuracy"])
        report(f"{recipe}, horses, eer", horses[recipe])
        sharp[recipe] = train_and_score(recipe, *BIKES, "--set", "smooth=0")["eer"]
        scores = train_and_score(recipe, *BIKES)
        bikes[recipe] = scores["eer"]
        report(f"{recipe}, bikes, eer", bikes[recipe], least=0.68 if recipe == "sddl" else None)
        report(f"{recipe}, bikes, eer, smooth=0", sharp[recipe])
    for name, eers in [("horses", horses), ("bikes", bikes)]:
        for recipe in ["softmax", "sddl"]:
            report(f"{recipe} over ksvd, {name}", eers[recipe] - eers["ksvd"], least=0)
    report("sddl over ksvd, bikes, smooth=0", sharp["sddl"] - sharp["ksvd"], least=0.03)
    report("sddl, bikes, seconds of training", scores["seconds"], most=60)
    report("sddl, bikes, megabytes", scores["megabytes"], most=1024)


def log_loss():
    """Weizmann horses, plain SIFT, no smoothing, test EER"""
    before, after = (
        train_and_score(recipe, "weizmann", "--set", "smooth=0")["eer"]
        for recipe in ["ksvd", "terms"]
    )
    report("ksvd", before)
    report("terms", after)
    report("gain", after - before, least=0.08)


def fields(name, *flags, crf=None, segment):
    """`crf` and `segment` give the least value of each score."""
    if crf:
        scores = train_and_score("crf", name, *flags)
        for key in ["accuracy", "eer"]:
            report(f"crf, {key}", scores[key], least=crf.get(key))
    scores = train_and_score("segment", name, *flags)
    peer = forest.train_and_score(name, *flags)
    for key in ["accuracy", "mean_class_accuracy", "mean_iou", "eer"]:
        if key in scores:
            report(f"random forest, {key}", peer[key])
            report(
                f"segment, {key}", scores[key], least=max(segment.get(key, 0), round(peer[key], 4))
            )
    seconds = dictum("predict", "model.npz", DATA / name / "test", "-o", name)[1] / peer["images"]
    report("random forest, seconds an image", peer["seconds"])
    report("segment, seconds an image", seconds, most=min(0.5, round(peer["seconds"], 3)))
    report("segment, seconds of training", scores["seconds"], most=segment.get("seconds"))
    report("segment, megabytes", scores["megabytes"], most=4096)


def fields_horses():
    """Weizmann horses"""
    fields(
        "weizmann",
        crf={"accuracy": 0.87, "eer": 0.71},
        segment={"accuracy": 0.93, "eer": 0.84, "seconds": 60},
    )


def fields_bikes():
    """Graz bikes"""
    fields(*BIKES, crf={"eer": 0.70}, segment={"eer": 0.83})


def fields_scenes():
    """MSRC-21"""
    fields("msrc21", segment={"accuracy": 0.80, "mean_class_accuracy": 0.70, "seconds": 900})


def compare(title, key, least, *arguments):
    """Reports one score of each recipe in `least`, and returns the rows and the peak megabytes."""
    printed, seconds, megabytes = dictum("compare", arguments[0], *least, *arguments[1:], "--json")
    rows = json.loads(printed)
    for recipe, wanted in least.items():
        report(
            f"{title}, {recipe}",
            rows[recipe][key],
            least=wanted,
            spread=rows[recipe]["spread"][key],
        )
    return rows, seconds, megabytes


def classes_faces():
    """YaleB, 504 random projections, 32 a person, three splits; and AR with its own split"""
    least = {"lcksvd2": 0.95, "classify": 0.98, "src": None}
    rows = compare(
        "YaleB",
        "accuracy",
        least,
        DATA / "yaleb",
        "--train-per-class",
        32,
        "--splits",
        3,
        "--set",
        "features=random",
    )[0]
    report("lcksvd2, seconds of training", rows["lcksvd2"]["train_seconds"], most=5)
    report(
        "src / lcksvd2, time for a sample",
        rows["src"]["seconds_per_sample"] / rows["lcksvd2"]["seconds_per_sample"],
        least=20,
    )
    names = "--signals tr_dat --labels trls --test-signals tt_dat --test-labels ttls".split()
    compare(
        "AR", "accuracy", {"lcksvd2": 0.87, "classify": 0.92}, DATA / "ar/AR_EigenFace.mat", *names
    )


def discriminative_faces():
    """The same faces: `terms` with a shared dictionary, alone and with each term, and the later recipes"""
    names = "--signals tr_dat --labels trls --test-signals tt_dat --test-labels ttls".split()
    sets = {
        "AR": ([DATA / "ar/AR_EigenFace.mat", *names], 0.85, 0.91, 0.88),
        "YaleB": (
            [DATA / "yaleb", "--train-per-class", 32, "--splits", 3, "--set", "features=random"],
            0.93,
            0.96,
            0.96,
        ),
    }
    shared = "terms:shared=true,terms=logistic"
    for title, (arguments, plain, joint, paired) in sets.items():
        least = {
            shared: plain,
            "lrsdl": joint,
            "copar": joint,
            "dpl": paired,
            "svgdl": None,
            "task_driven": None,
        }
        rows = compare(title, "accuracy", least, *arguments)[0]
        for recipe, most in zip(least, [30, 60, 60, 5, None, None]):
            report(f"{title}, {recipe}, seconds", rows[recipe]["train_seconds"], most=most)
        terms = sorted({path.stem for path in ROOT.glob("lua/dictum/terms/*.lua")} - {"logistic"})
        for term in terms:
            with open(f"{term}.lua", "w") as file:
                file.write(
                    'local recipe = dictum.recipe "terms"\n'
                    f'recipe.options.terms.default = {{"logistic", "{term}"}}\n'
                    "recipe.options.shared.default = true\nreturn recipe"
                )
        least = {f"{term}.lua": round(rows[shared]["accuracy"] - 0.03, 4) for term in terms}
        compare(f"{title}, logistic and", "accuracy", least, *arguments, "--workers", 2)


def classes_objects():
    """Caltech-101, pyramids, 30 a class, three splits, mean accuracy of the classes"""
    flags = "--train-per-class", 30, "--splits", 3, "--set", "features=pyramid"
    rows, seconds, megabytes = compare(
        "Caltech",
        "mean_class_accuracy",
        {"lcksvd2": 0.69, "classify": 0.72},
        DATA / "caltech101",
        *flags,
    )
    own = [row["train_seconds"] for row in rows.values()]
    report("seconds a split, with the slower recipe", seconds / 3 - min(own), most=300)
    report("megabytes", megabytes, most=3000)


def margins_horses():
    """Weizmann horses, plain SIFT"""
    start = train_and_score("superlatent", "weizmann", "--set", "iterations=0")
    report("K-means and SVM, accuracy", start["accuracy"])
    report("K-means and SVM, eer", start["eer"])
    for recipe, accuracy, eer in [("topdown", 0.86, 0.65), ("superlatent", 0.84, 0.62)]:
        scores = train_and_score(recipe, "weizmann")
        report(f"{recipe}, accuracy", scores["accuracy"], least=accuracy)
        report(f"{recipe}, eer", scores["eer"], least=eer)
        report(f"{recipe}, seconds of training", scores["seconds"], most=120)
    report("superlatent over its start, eer", scores["eer"] - start["eer"], least=0.1)


def margins_bikes():
    """Graz bikes, plain SIFT"""
    for recipe in ["topdown", "superlatent"]:
        report(f"{recipe}, eer", train_and_score(recipe, *BIKES)["eer"])


def clips():
    """DAVIS: `segment` with features=motion, from the first half of a clip to the second"""
    for name in ["tennis", "bmx-trees"]:
        folder = DATA / "davis" / name
        half = len(os.listdir(folder / "frames")) // 2
        dictum(
            "train",
            "segment",
            folder,
            "--frames",
            f"1:{half}",
            "--set",
            "features=motion",
            "-o",
            "model.npz",
        )
        scores = json.loads(
            dictum("eval", "model.npz", folder, "--frames", f"{half + 1}:end", "--json")[0]
        )
        report(f"{name}, box hit rate", scores["box_hit_rate"], least=0.8)
        report(f"{name}, eer", scores["eer"])


def per_class():
    """MSRC-21, each class against the rest, mean EER"""
    printed = dictum(ROOT / "examples/per_class.lua", DATA / "msrc21")[0]
    plain, trained, inferred = (float(word) / 100 for word in printed.split()[-3:])
    report("K-SVD dictionaries", plain)
    report("CRF-trained dictionaries, alone", trained)
    report("the same, with the CRF", inferred)
    report("alone, over K-SVD", trained - plain)
    report("with the CRF, over K-SVD, as in the thesis's table", inferred - plain, least=0.05)


def ranks():
    """Weizmann horses: `segment` on several ranks"""

    def eer(count, seed):
        flags = "--allow-run-as-root --oversubscribe --bind-to none".split()
        launcher = ["mpirun", *flags, "-n", str(count)]
        training = "segment", DATA / "weizmann/train", f"--set=seed={seed}"
        dictum("train", *training, "-o", "model.npz", launcher=launcher)
        found = json.loads(dictum("eval", "model.npz", DATA / "weizmann/test", "--json")[0])["eer"]
        report(f"eer with {count} ranks and seed {seed}", found)
        return found

    over_ranks = [eer(count, 1) for count in [1, 2, 4]]
    over_seeds = [over_ranks[0], eer(1, 2), eer(1, 3)]
    spread = max(over_seeds) - min(over_seeds)
    report("spread over seeds", spread)
    report("spread over ranks", max(over_ranks) - min(over_ranks), most=spread)


main(
    [
        class_dictionaries,
        log_loss,
        fields_horses,
        fields_bikes,
        fields_scenes,
        classes_faces,
        discriminative_faces,
        classes_objects,
        margins_horses,
        margins_bikes,
        clips,
        per_class,
        ranks,
        *fine.PARTS,
        *counting.PARTS,
        *denoising.PARTS,
        *inpainting.PARTS,
    ]
)
