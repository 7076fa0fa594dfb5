"""Fails if a C file includes a header of a higher layer, or one below the bindings knows of Lua."""
import pathlib
import re
import sys

LAYERS = "shell bind io vision metrics autodiff margin field learning coding kernels core".split()
SOURCE = pathlib.Path(__file__).parents[2] / "src"

problems = []
for path in sorted([*SOURCE.glob("*/**/*.[ch]"), *SOURCE.glob("*/**/*.cpp")]):
    own = LAYERS.index(path.relative_to(SOURCE).parts[0])
    for header in re.findall(r'#include [<"](.*)[>"]', path.read_text()):
        if header.split("/")[0] in LAYERS[:own] or own > 1 and re.match("l(ua|auxlib)", header):
            problems.append(f"{path.relative_to(SOURCE.parent)} must not include {header}")
sys.exit("\n".join(problems) or 0)
