"""What each Lua file may require."""
import pathlib
import re

from graphs import find_circle

# The folders of lua/dictum, from the top down. Those on one line may require each other.
LAYERS = [
    ["shell", "commands", "python"],
    ["help", "display"],
    ["recipes"],
    ["training"],
    ["model", "predictors"],
    ["extract", "features"],
    ["dataset"],
    ["optim", "terms"],
    ["solvers", "coders", "restorers"],
    ["autodiff", "maths"],
    ["io"],
    ["base"],
    ["native", "terminal"],  # these two are C
]
DEPTH = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}
COPIED_BY_USERS = {"recipes", "terms", "coders", "restorers", "examples"}
HOSTS = {
    "shell",
    "commands",
    "python",
}  # they stand above the table `dictum`, as a user's script does
# These load what a caller names, as they would a user's file, and depend on none of it.
LOADERS = {"base/catalogue.lua", "help/manual.lua"}
MOST_AT_TOP = 5


def required(path: pathlib.Path) -> set[str]:
    """The modules that a file names. One that is completed at run time ends in a dot."""
    code = re.sub(r"--.*", "", path.read_text())
    return set(re.findall(r"""\brequire[\s(,]*["']([\w.]+)""", code))


def problems(root: pathlib.Path) -> list[str]:
    source, found = root / "lua/dictum", []
    graph: dict[str, set[str]] = {}
    if len(list(source.glob("*.lua"))) > MOST_AT_TOP:
        found.append(f"lua/dictum has more than {MOST_AT_TOP} files at its top")
    for path in sorted([*source.glob("*/**/*.lua"), *root.glob("examples/*.lua")]):
        place, modules = path.relative_to(root), required(path)
        folder = place.parts[0] if place.parts[0] == "examples" else place.parts[2]
        if folder in COPIED_BY_USERS:
            found += [f"{place} may require only dictum, not {m}" for m in modules - {"dictum"}]
            continue
        if place.relative_to("lua/dictum").as_posix() in LOADERS:
            modules -= {"dictum."}
        if folder not in DEPTH:
            found.append(f"{place} is in no layer")
            continue
        for module in sorted(m for m in modules if m.split(".")[0] == "dictum"):
            if module == "dictum" and folder in HOSTS:
                continue
            if DEPTH.get([*module.split("."), ""][1], -1) < DEPTH[folder]:
                found.append(f"{place} must not require {module}, which is above it")
        name = ".".join(place.with_suffix("").parts[1:]).removesuffix(".init")
        graph[name] = modules - {"dictum"}
    for name, modules in graph.items():
        prefixes = tuple(module for module in modules if module.endswith("."))
        modules |= {other for other in graph if other.startswith(prefixes) and other != name}
    circle = find_circle(graph)
    return found + (["a circle: " + " -> ".join(circle)] if circle else [])
