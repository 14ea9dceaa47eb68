"""Has CMake build the module and the program for pip. CMAKE_ARGS adds to its arguments."""

import importlib.metadata
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
BUILD = "build-pip"  # setuptools' usual folder is that of ./quickstart


def requirements() -> list[str]:
    needed = ["numpy>=1.22", "scipy>=1.8", "matplotlib>=3.6"]
    # Debian lists its h5py under another name, so pip would look for a second one.
    unlisted = importlib.util.find_spec("h5py") and not any(
        importlib.metadata.distributions(name="h5py"))
    return needed if unlisted else [*needed, "h5py>=3.5"]


def configure(folder: Path) -> None:
    if not shutil.which("cmake"):
        sys.exit("diasolve is built by CMake, against PETSc. docs/install.md lists the packages, "
                 "which ./quickstart installs on Debian, and environment.yml from conda-forge.")
    # Afresh, since the last build may have been for another environment.
    words = ["cmake", "--fresh", "-S", str(ROOT), "-B", str(folder), "-DDIASOLVE_TESTS=OFF",
             "-DDIASOLVE_INSTALL=OFF", "-DDIASOLVE_MODULE=ON",
             f"-DDIASOLVE_PYTHON={sys.executable}"]
    if shutil.which("ninja") and "CMAKE_GENERATOR" not in os.environ:
        words.append("-GNinja")
    if Path(sys.prefix, "conda-meta").is_dir():
        words.append(f"-DCMAKE_PREFIX_PATH={sys.prefix}")
    done = subprocess.run([*words, *shlex.split(os.environ.get("CMAKE_ARGS", ""))], text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode != 0:
        sys.exit(done.stderr.split("Call Stack")[0].strip())


class BuildByCMake(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        folder = ROOT / BUILD
        configure(folder)
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
        subprocess.run(["cmake", "--build", str(folder), "--parallel", jobs, "--target",
                        "diasolve_module", "diasolve_program"], check=True)
        module = Path(self.get_ext_fullpath(extension.name))
        module.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / "python/diasolve" / f"_core{sysconfig.get_config_var('EXT_SUFFIX')}",
                    module)
        # The program itself, with no script before it for each rank to start Python for.
        self.distribution.data_files = [("bin", [f"{BUILD}/bin/diasolve"])]
        network = "libexec/diasolve/diasolve-network"
        if (folder / network).exists():
            self.distribution.data_files.append((os.path.dirname(network), [f"{BUILD}/{network}"]))


setup(
    version=re.findall(r"diasolve VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    install_requires=requirements(),
    packages=["diasolve", "diasolve.report"],
    package_dir={"": "solver/python"},
    package_data={"diasolve": ["py.typed", "*.pyi"], "diasolve.report": ["*.css"]},
    include_package_data=False,
    ext_modules=[Extension("diasolve._core", sources=[])],
    cmdclass={"build_ext": BuildByCMake},
    options={"build": {"build_base": BUILD}},
)
