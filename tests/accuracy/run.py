"""Each recipe with its defaults, trained on `train` and scored on `test`."""
from targets import main, report, train_and_score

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


main([class_dictionaries, log_loss])
