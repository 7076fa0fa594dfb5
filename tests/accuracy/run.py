"""Each recipe with its defaults, trained on `train` and scored on `test`."""
import forest
from targets import DATA, dictum, main, report, train_and_score

BIKES = ("graz02-bikes", "--foreground", "black")


def class_dictionaries():
    """Graz bikes, test EER"""
    sharp = {}
    for recipe in ["ksvd", "softmax", "sddl"]:
        sharp[recipe] = train_and_score(recipe, *BIKES, "--set", "smooth=0")["eer"]
        scores = train_and_score(recipe, *BIKES)
        report(f"{recipe}, smooth=0", sharp[recipe])
        report(recipe, scores["eer"], least=0.68 if recipe == "sddl" else None)
    report("sddl over ksvd, smooth=0", sharp["sddl"] - sharp["ksvd"], least=0.03)
    report("sddl, seconds of training", scores["seconds"], most=60)
    report("sddl, megabytes", scores["megabytes"], most=1024)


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


main([class_dictionaries, log_loss, fields_horses, fields_bikes, fields_scenes])
