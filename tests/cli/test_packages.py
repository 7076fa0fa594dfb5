import os
import pathlib
import subprocess

from conftest import ROOT


def test_the_package_and_the_module_run_from_elsewhere(tmp_path):
    def run(*command, **more):
        return subprocess.run(
            list(map(str, command)), check=True, capture_output=True, text=True, **more
        ).stdout

    run("make", "-C", ROOT, "deb")
    run("dpkg-deb", "--extract", max((ROOT / "build").glob("*.deb")), "root")
    assert (
        run("root/usr/bin/dictum", "-e", "print(#dictum.demo_data {images = 1})", env={}) == "1\n"
    )
    run("make", "-C", ROOT, "uninstall", f"DESTDIR={tmp_path}/root", "PREFIX=/usr")
    assert not [path for path in pathlib.Path("root").rglob("*") if path.is_file()]
    run(
        "luarocks",
        "--lua-version",
        "5.4",
        "--tree",
        tmp_path / "rocks",
        "make",
        *ROOT.glob("lua/*.rockspec"),
        cwd=ROOT,
    )
    code = "local dictum = require 'dictum' print(dictum.omp(dictum.eye(2), {{3}, {4}}):get(2, 1))"
    assert (
        run(
            "lua5.4",
            "-e",
            code,
            env={"LUA_CPATH": "rocks/lib/lua/5.4/?.so", "PATH": os.environ["PATH"]},
        )
        == "4.0\n"
    )
