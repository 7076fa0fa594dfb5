"""Pictures and masks from Python, as dictum would read them from their files."""
import os
from typing import Any

import numpy as np

from ._objects import find


def is_path(value: Any) -> bool:
    return isinstance(value, (str, os.PathLike))


def are_pictures(X: Any) -> bool:
    if isinstance(X, (list, tuple)) and X:
        return is_path(X[0]) or np.ndim(X[0]) >= 2
    return getattr(X, "ndim", 0) > 2


def _picture(image: Any) -> Any:
    """8 and 16 bits are scaled to 0..1. A fourth band that is white throughout is alpha."""
    if is_path(image):
        return image
    array = np.asarray(image)
    white = {"u1": 255, "u2": 65535}.get(array.dtype.str[1:])
    array = array / np.float32(white) if white else array
    return array[..., :3] if array.shape[2:] == (4,) and (array[..., 3] == 1).all() else array


def pictures(X: Any) -> list[Any]:
    is_one_in_colour = getattr(X, "ndim", 0) == 3 and X.shape[2] <= 4 < X.shape[1]
    if not are_pictures(X) or is_one_in_colour:
        raise ValueError("it takes a list of pictures of rows x columns, even for one: [picture]")
    return [_picture(image) for image in X]


def masks(y: Any, folder: str) -> list[Any]:
    """Those in colour become files in the folder, since only a file's reader tells colours from ids."""
    found = [mask if is_path(mask) else np.asarray(mask) for mask in y]
    for index, mask in enumerate(found):
        if not is_path(mask) and mask.dtype.kind not in "biuf":
            raise ValueError(f"mask {index} must hold numbers, not {mask.dtype}")
        if np.ndim(mask) == 3 and mask.shape[2] == 1:
            found[index] = mask[..., 0]
        elif np.ndim(mask) == 3:
            colours = _picture(mask if mask.dtype.kind == "f" else mask.astype(np.uint8))
            if colours.shape[2] != 3:
                raise ValueError(
                    f"mask {index} has the shape {mask.shape}, and is not ids or opaque RGB"
                )
            found[index] = os.path.join(folder, f"mask{index}.png")
            find("dictum", "write_image")(found[index], colours)
    return found
