"""Checks that the C includes only downwards, knows of Lua only in its hosts, and has no circle.

A unit is x.c with x.h. It depends on another if it includes that one's header, or uses a dt_ symbol
that the other defines.
"""
import pathlib
import re
import sys

from graphs import find_circle

LAYERS = """shell python bind io vision objects metrics autodiff margin field learning convolution coding
    kernels core""".split()
HOSTS = LAYERS[:3]
INCLUDE = re.compile(r'^#\s*include\s*[<"](.*?)[>"]', re.M)
COMMENT_OR_TEXT = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
DIRECTIVE = re.compile(r"^#(?:\\\n|[^\n])*", re.M)
SYMBOL = re.compile(r"\bdt_\w+")


def split_scopes(code):
    """The text at file scope, with each pair of braces emptied; and what those held."""
    outer, inner, depth = [], [], 0
    for piece in re.split(r"([{}])", code):
        depth -= piece == "}"
        (inner if depth > 0 else outer).append(piece)
        depth += piece == "{"
    return "".join(outer), " ".join(inner)


def symbols(source):
    """The dt_ symbols that a file defines for others, and those that it uses. A prototype is neither."""
    code = COMMENT_OR_TEXT.sub(" ", re.sub(r'extern "C" \{', "", source))
    outer, inner = split_scopes(DIRECTIVE.sub("", code))
    defined, used = set(), set(SYMBOL.findall(inner))
    for statement in re.findall(r"[^;]*?\)\s*\{\}|[^;]*;", outer):
        used.update(re.findall(r"=\s*&?(dt_\w+)", statement))
        if re.search(r"\b(static|typedef)\b", statement):
            continue
        if statement.endswith("}"):
            defined.update(re.findall(r"\b(dt_\w+)\s*\(", statement)[:1])
        else:
            defined.update(re.findall(r"\b(dt_\w+)\s*(?:\[[^]]*\]\s*)*=", statement))
    for directive in DIRECTIVE.findall(code):
        used.update(SYMBOL.findall(directive))
    return defined, used


def unit_of(path):
    return path.rpartition(".")[0]


def dependencies(sources):
    graph = {unit_of(path): set() for path in sources}
    found = {path: symbols(source) for path, source in sources.items()}
    homes = {name: unit_of(path) for path, (defined, _) in found.items() for name in defined}
    for path, source in sources.items():
        included = {unit_of(header) for header in INCLUDE.findall(source) if header in sources}
        called = {homes[name] for name in found[path][1] if name in homes}
        graph[unit_of(path)] |= (included | called) - {unit_of(path)}
    return graph


def circles(graph):
    """Each circle that is found loses an edge, until there is none."""
    while circle := find_circle(graph):
        yield circle
        graph[circle[0]].remove(circle[1])


def upward_includes(path, source):
    layer = path.split("/")[0]
    for header in INCLUDE.findall(source):
        higher = header.split("/")[0] in LAYERS[: LAYERS.index(layer)]
        if higher or layer not in HOSTS and re.match("l(ua|auxlib)", header):
            yield f"src/{path} must not include {header}"


def problems(root) -> list[str]:
    """What is wrong with the C in the folder src of `root`."""
    folder = pathlib.Path(root) / "src"
    paths = sorted([*folder.glob("*/**/*.[ch]"), *folder.glob("*/**/*.cpp")])
    sources = {path.relative_to(folder).as_posix(): path.read_text() for path in paths}
    upward = [line for path, source in sources.items() for line in upward_includes(path, source)]
    return upward + [
        "a circle in src: " + " -> ".join(circle) for circle in circles(dependencies(sources))
    ]


if __name__ == "__main__":
    sys.exit("\n".join(problems(pathlib.Path(__file__).parents[2])) or 0)
