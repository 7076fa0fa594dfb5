"""Has the project's Makefile build the engine and the type stubs, and puts them in the package."""
import os
import pathlib
import re
import shutil
import subprocess
import sysconfig

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILT = ROOT / os.environ.get("BUILD", "build") / "python"
VERSION = re.findall(r'dictum.version = "(.*)"', (ROOT / "lua/dictum/library.lua").read_text())[0]


class BuildWithEngine(build_py):  # type: ignore[misc]
    def run(self) -> None:
        subprocess.run(["make", "-C", ROOT, "python-engine"], check=True)
        shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()
        for name in ["engine.so", "lua.pyi"]:
            shutil.copy(BUILT / name, pathlib.Path(self.build_lib, "dictum"))
        shutil.copy(ROOT / "LICENSE", pathlib.Path(self.build_lib, "dictum"))


BUILT.mkdir(parents=True, exist_ok=True)
setup(
    version=VERSION,
    cmdclass={"build_py": BuildWithEngine},
    options={
        "build": {"build_base": str(BUILT)},
        "egg_info": {"egg_base": str(BUILT)},
        "bdist_wheel": {"plat_name": sysconfig.get_platform()},
    },
)
