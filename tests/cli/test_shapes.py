"""Labels as shapes: against scikit-image's polygons, and against the pixels that ImageJ gave its own ROIs."""

import base64
import io
import json
import pathlib
import re
import shutil
import zipfile

import numpy as np
import pytest
import tifffile
from conftest import ROOT, dictum
from PIL import Image
from scipy import ndimage
from skimage.draw import polygon2mask
from test_fine import BRIEF

SIZE = (64, 80)
IMAGEJ = ROOT / "tests/files/imagej"
PICTURE = np.random.default_rng(0).integers(0, 256, SIZE, np.uint8)
ROI_NAMES = "box oval polygon freehand ring rounded spline wide polyline points fine".split()


def lay_out(files):
    for name, content in files.items():
        path = pathlib.Path("data", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pathlib.Path):
            shutil.copy(content, path)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        elif isinstance(content, np.ndarray):
            np.save(path, content) if path.suffix == ".npy" else Image.fromarray(content).save(path)
        else:
            path.write_text(json.dumps(content))


def read(options="", index=1):
    """The name of each pixel's class, which is empty where it has none, and the notes."""
    done = dictum(
        "-e",
        f"""data = dictum.dataset("data", {{{options}}})
        print(table.concat(data.classes, "|")) dictum.save("labels.npy", data:labels({index}))""",
    )
    return np.array(["", *done.stdout.strip().split("|")])[np.load("labels.npy")], done.stderr


def box(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]


def painted(outside, **boxes):
    names = np.full(SIZE, outside, "U16")
    for name, (left, top, right, bottom) in boxes.items():
        names[top:bottom, left:right] = name
    return names


def feature(kind, coordinates, name=None):
    properties = {
        "objectType": "annotation",
        **({"classification": {"name": name}} if name else {}),
    }
    return {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates},
        "properties": properties,
    }


def qupath(*features):
    return {"type": "FeatureCollection", "features": features}


def labelme(*shapes, size=SIZE):
    keys = ("label", "shape_type", "points", "mask")
    shapes = [dict(zip(keys, shape, strict=False)) for shape in shapes]
    return {"shapes": shapes, "imagePath": "a.png", "imageHeight": size[0], "imageWidth": size[1]}


def coco(*outlines, name="a.png"):
    return {
        "images": [{"id": 7, "file_name": name, "height": SIZE[0], "width": SIZE[1]}],
        "categories": [{"id": 3, "name": "cell"}],
        "annotations": [{"image_id": 7, "category_id": 3, "segmentation": own} for own in outlines],
    }


POLYGONS = {
    "geojson": lambda ring: {"a.geojson": qupath(feature("Polygon", [ring], "cell"))},
    "a bare list of features": lambda ring: {
        "labels/a.json": [feature("MultiPolygon", [[ring]], "cell")]
    },
    "labelme": lambda ring: {"a.json": labelme(("cell", "polygon", ring))},
    "coco": lambda ring: {"_annotations.coco.json": coco([sum(ring, [])])},
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", POLYGONS)
def test_polygons_that_cross_themselves_and_the_border_equal_polygon2mask(kind, seed):
    ring = np.random.default_rng(seed).uniform(-15, 90, (9, 2))
    lay_out({"a.png": PICTURE, **POLYGONS[kind](ring.tolist())})
    names, notes = read()
    # scikit-image counts from the centre of the first pixel, and these tools from its corner.
    assert np.array_equal(
        names, np.where(polygon2mask(SIZE, ring[:, ::-1] - 0.5), "cell", "background")
    )
    assert "outside the shapes is taken as background" in notes


def test_a_hole_is_outside_and_a_covered_shape_stays_in_view():
    nucleus = feature("Polygon", [box(8, 8, 12, 12)], "nucleus")
    cell = feature("Polygon", [box(5, 5, 50, 40), box(20, 15, 30, 25)], "cell")
    ignored = feature("Polygon", [box(60, 0, 70, 9)], "Ignore*")
    region = feature("Polygon", [box(0, 0, 80, 64)], "Region*")
    lay_out({"a.png": PICTURE, "a.geojson": qupath(nucleus, cell, region)})
    boxes = {"cell": (5, 5, 50, 40), "nucleus": (8, 8, 12, 12)}
    assert np.array_equal(read()[0], painted("background", **boxes, background=(20, 15, 30, 25)))
    assert np.array_equal(
        read('outside = "unlabelled"')[0], painted("", **boxes, **{"": (20, 15, 30, 25)})
    )

    lay_out({"a.geojson": qupath(nucleus, cell, ignored)})
    names, notes = read()
    assert names[3, 65] == "Ignore*" and names[60, 3] == "" and "taken as not labelled" in notes


def test_lines_are_strokes_of_the_width_that_is_asked_for():
    lines = [
        feature("LineString", [[10.5, 20.5], [40.5, 20.5]], "cell"),
        feature("LineString", [[60.5, 5.5], [60.5, 50.5]], "wall"),
    ]
    lay_out({"a.png": PICTURE, "a.geojson": qupath(*lines)})
    names, notes = read()
    assert np.array_equal(names, painted("", cell=(10, 20, 41, 21), wall=(60, 5, 61, 51)))
    assert "not labelled, since they are strokes" in notes and "--outside background" in notes
    near = ndimage.distance_transform_edt(names != "cell") <= 2.5
    wide = read('stroke_width = 5, outside = "background"')[0]
    assert np.array_equal(wide == "cell", near) and wide[0, 0] == "background"


def test_labelme_has_rectangles_circles_points_and_masks():
    patch, file = np.uint8(np.tri(6, 7)), io.BytesIO()
    Image.fromarray(patch).save(file, "PNG")
    shapes = [
        ("box", "rectangle", [[30, 20], [10, 5]]),
        ("disc", "circle", [[55, 40], [55, 50]]),
        ("dot", "point", [[3.2, 60.7]]),
        ("patch", "mask", [[20, 40], [26, 45]], base64.b64encode(file.getvalue()).decode()),
    ]
    lay_out({"images/a.png": PICTURE, "annotations/other name.json": labelme(*shapes)})
    wanted, (down, across) = (
        painted("", box=(10, 5, 30, 20), dot=(3, 60, 4, 61)),
        np.indices(SIZE) + 0.5,
    )
    wanted[np.hypot(across - 55, down - 40) < 10] = "disc"
    wanted[40:46, 20:27][patch > 0] = "patch"
    assert np.array_equal(read('outside = "unlabelled"')[0], wanted)


def test_coco_runs_go_down_the_columns_and_each_annotation_is_an_object():
    # The text is what pycocotools makes of the second, whose two pieces count apart.
    plain = {"size": SIZE, "counts": [2 * 64 + 3, 4, 60, 4, 64 * 80 - 199]}
    packed = {"size": SIZE, "counts": "S8b0^10kNAi0?>NN2m]4"}
    lay_out({"images/a.png": PICTURE, "annotations/instances.json": coco(plain, packed)})
    wanted = np.zeros(SIZE, int)
    wanted[3:7, 2:4], wanted[3:21, 4:9], wanted[30:33, 5], wanted[3:5, 7] = 1, 2, 3, 0
    dictum("-e", 'dictum.save("ids.npy", (dictum.dataset("data"):objects(1)))')
    assert np.array_equal(np.load("ids.npy"), wanted)


def test_coco_files_for_training_and_validation_each_keep_their_pictures():
    outline = [sum(box(5, 5, 20, 20), [])]
    files = {
        f"annotations/instances_{part}.json": coco(outline, name=f"{part[0]}.png")
        for part in ("train", "val")
    }
    lay_out({"images/t.png": PICTURE, "images/v.png": PICTURE, **files})
    code = 'data = dictum.dataset("data", {%s}) print(#data, data:name(1))'
    assert dictum("-e", code % "").stdout.split() == ["1", "t"]
    assert dictum("-e", code % 'split = "val"').stdout.split() == ["1", "v"]


def test_geojson_on_the_map_of_a_geotiff_lands_on_its_pixels():
    tags = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0))]
    ring = [[500000 + 10 * x, 4000000 - 10 * y] for x, y in box(5, 8, 30, 20)]
    field = {**feature("Polygon", [ring]), "properties": {"id": 1, "Class": "wheat"}}
    lay_out({"a.geojson": qupath(field)})
    tifffile.imwrite("data/a.tif", PICTURE, extratags=tags)
    assert np.array_equal(read()[0], painted("background", wheat=(5, 8, 30, 20)))


@pytest.mark.parametrize("name", ["a.zip", "RoiSet.zip", "rois/RoiSet_a.zip"])
def test_rois_cover_the_pixels_that_imagej_says_they_contain(name):
    lay_out({"a.png": PICTURE, name: IMAGEJ / "RoiSet.zip"})
    names, contained = read()[0], np.array(Image.open(IMAGEJ / "contained.png"))
    for number, roi in enumerate(ROI_NAMES, 1):
        own, theirs = names == roi, contained == number
        # ImageJ rounds the bounds of the oval "fine" outwards.
        if roi in ("box", "points"):
            assert np.array_equal(own, theirs), roi
        assert not (own & ~ndimage.binary_dilation(theirs, np.ones((3, 3)))).any(), roi
        assert own.sum() == pytest.approx(
            theirs.sum(), rel=0.2 if roi in ("wide", "polyline", "fine") else 0.05
        ), roi


def test_a_lone_roi_is_the_foreground_and_a_file_for_each_class_names_it():
    lay_out({"images/a.png": PICTURE, "masks/a.roi": IMAGEJ / "box.roi"})
    assert np.array_equal(read()[0], painted("background", foreground=(2, 3, 14, 12)))
    pathlib.Path("data/masks/a.roi").rename("data/masks/a_cell.roi")
    lay_out({"masks/a_wall.geojson": qupath(feature("Polygon", [box(40, 40, 50, 50)]))})
    assert np.array_equal(
        read()[0], painted("background", cell=(2, 3, 14, 12), wall=(40, 40, 50, 50))
    )


def test_rois_label_their_own_slices_and_leave_the_others_unlabelled():
    lay_out({"a.zip": IMAGEJ / "slices.zip"})
    tifffile.imwrite("data/a.tif", np.stack([PICTURE] * 4), imagej=True, metadata={"axes": "ZYX"})
    assert np.array_equal(read(index=1)[0], painted("background", foreground=(5, 6, 15, 14)))
    assert np.array_equal(read(index=2)[0], painted(""))
    assert np.array_equal(read(index=3)[0], painted("background", foreground=(25, 6, 35, 14)))


@pytest.mark.parametrize("form", ["plain", "ilastik", "napari"])
def test_masks_in_npy_are_read_as_pictures_are(form):
    ids = np.uint8(painted("0", **{"1": (0, 0, 30, 30), "2": (40, 40, 70, 60)}).astype(int))
    mask = {"plain": ids, "ilastik": ids[..., None], "napari": np.asfortranarray(np.int64(ids))}[
        form
    ]
    lay_out({"images/a.png": PICTURE, "labels/a_Labels.npy": mask})
    assert np.array_equal(read("void = 0")[0], np.where(ids, ids.astype(str), ""))


def test_a_model_of_shapes_scores_shapes_that_lack_one_of_its_classes():
    picture = np.uint8(
        painted("20", **{"120": (5, 5, 35, 35), "230": (45, 25, 75, 60)}).astype(int)
        + PICTURE // 16
    )
    cell, wall = ("cell", "polygon", box(5, 5, 35, 35)), ("wall", "polygon", box(45, 25, 75, 60))
    lay_out({"a.png": picture, "a.json": labelme(wall, cell)})
    dictum("train", "dense", "data", "-o", "m.npz", *BRIEF)
    lay_out({"a.json": labelme(wall)})
    scores = json.loads(dictum("eval", "m.npz", "data", "--json").stdout)
    counts = {row["name"]: row["count"] for row in scores["classes"]}
    assert counts == {"background": 64 * 80 - 1050, "cell": 0, "wall": 1050}
    assert scores["confusion"][2][2] > 900


def cut_archive():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("one.roi", (IMAGEJ / "box.roi").read_bytes()[:30])
    return file.getvalue()


BAD = {
    "cut off": ("a.geojson", b'{"type": "FeatureCollection", "feat'),
    "not pairs of numbers": ("a.geojson", qupath(feature("Polygon", [[[1, "x"], [2, 3], [4, 5]]]))),
    "no geometry": ("a.geojson", qupath(feature("Blob", [1, 2]))),
    "no shape lies on the picture": (
        "a.geojson",
        qupath(feature("Polygon", [box(900, 900, 950, 950)])),
    ),
    "drawn on 128x160": ("a.json", labelme(("cell", "polygon", box(1, 1, 9, 9)), size=(128, 160))),
    "only boxes": ("coco.json", coco([])),
    "runs": ("coco.json", coco({"size": SIZE, "counts": [10, 10**6]})),
    "not an ROI": ("a.roi", b"some other file"),
    "damaged or cut off": ("a.zip", cut_archive()),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_of_shapes_is_named_with_the_cause(cause):
    name, content = BAD[cause]
    lay_out({"a.png": PICTURE, name: content})
    error = dictum("train", "dense", "data", "-o", "m.npz", *BRIEF, status=1).stderr
    assert name in error and cause in error and ".lua" not in error


def test_polygons_of_either_class_score_a_model_of_strokes():
    cell = feature("LineString", [[10, 10], [30, 30]], "cell")
    wall = feature("LineString", [[50, 10], [70, 50]], "wall")
    lay_out({"a.png": PICTURE, "a.geojson": qupath(cell, wall)})
    dictum("train", "dense", "data", "-o", "m.npz", *BRIEF)
    assert "boundary_f" not in json.loads(dictum("eval", "m.npz", "data", "--json").stdout)
    assert re.search(r"in masks +1, 2", dictum("info", "m.npz").stdout)
    for drawn, other in [("cell", "wall"), ("wall", "cell")]:
        lay_out({"a.geojson": qupath(feature("Polygon", [box(5, 5, 35, 35)], drawn))})
        for flags in [[], ["--foreground", drawn]]:
            scores = json.loads(dictum("eval", "m.npz", "data", "--json", *flags).stdout)
            counts = {row["name"]: row["count"] for row in scores["classes"]}
            assert counts == {drawn: 900, other: 64 * 80 - 900}
    notes = dictum("eval", "m.npz", "data", "--objects").stderr
    assert '"cell" is taken as the background' in notes and "--instances keeps them apart" in notes
    assert ".html" in dictum("eval", "m.npz", "data", "--report", "data/a.png", status=2).stderr

    shutil.copy("data/a.png", "b.png")
    predict = ["predict", "m.npz", "-o", "out", "--uncertainty", "b.png"]
    assert "loses" not in dictum(*predict).stderr + dictum(*predict, "data/a.png").stderr
    assert "loses the rows of a" in dictum(*predict).stderr


def test_shapes_off_the_picture_get_a_warning():
    for shift, warns in [(40, False), (400, True)]:
        shapes = [feature("Polygon", [box(x, 5, x + 20, 35)], "cell") for x in [5, shift]]
        lay_out({"a.png": PICTURE, "a.geojson": qupath(*shapes)})
        assert read()[1].count("only 1 of 2 shapes show") == warns


def test_a_checkpoint_of_compare_tells_readings_of_one_file_apart():
    lines = [feature("LineString", [[x, 5], [x, 60]], name) for x, name in [(20, "a"), (60, "b")]]
    lay_out({"a.png": PICTURE, "a.geojson": qupath(*lines)})

    def accuracy(width, *more):
        row = "ksvd:atoms=2,iterations=1,size=8,step=2,smooth=0,folds=1"
        flags = ["--test", "data", "--json", "--stroke-width", width, *more]
        return json.loads(dictum("compare", "data", row, *flags).stdout)[row]["accuracy"]

    kept = ["--checkpoint", "runs.npz"]
    assert accuracy(3, *kept) != accuracy(25, *kept) == accuracy(25)
