"""The installed product, from a prefix that was moved; the Debian package; the choice of PETSc."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BIN, MPIEXEC, ROOT

BUILD = BIN.parent
CMAKE = Path(os.environ.get("DIASOLVE_CMAKE", "cmake"))
LINKED = ROOT / "examples" / "linked"
ANSWER = "largest 0.250000"  # of x (1 - x)
HAS_MODULE = any(BUILD.glob("python/diasolve/_core.*.so"))

needs_module = pytest.mark.skipif(not HAS_MODULE or bool(os.environ.get("DIASOLVE_TEST_SANITIZED")),
                                  reason="needs the Python module, without sanitizers")
builds_again = pytest.mark.skipif(not os.environ.get("DIASOLVE_TEST_FETCH"),
                                  reason="builds the product again; set DIASOLVE_TEST_FETCH=1")


def attempt(*command, cwd=None, timeout=600, **environment):
    return subprocess.run([str(word) for word in command], cwd=cwd, text=True, timeout=timeout,
                          env={**os.environ, **environment}, stdin=subprocess.DEVNULL,
                          capture_output=True)


def output_of(*command, **how):
    done = attempt(*command, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    output_of(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_program_solves_and_reports(prefix, tmp_path):
    solve = prefix / "bin" / "diasolve", "solve", "-problem", "poisson2d:20", "-json"
    assert json.loads(output_of(MPIEXEC, "-n", 2, *solve, cwd=tmp_path))["converged"]
    output_of(prefix / "bin" / "diasolve", "report", "diasolve.h5", cwd=tmp_path,
              DIASOLVE_PYTHON=sys.executable)
    assert "poisson2d:20" in (tmp_path / "report.html").read_text()


@needs_module
def test_the_installed_module_solves(prefix, tmp_path):
    (packages,) = prefix.glob("lib/python3*/site-packages")
    assert output_of(sys.executable, "-c", "import diasolve; print(diasolve.solve([[4]], [2]).x)",
                     cwd=tmp_path, PYTHONPATH=str(packages)) == "[0.5]\n"


def test_nothing_installed_leads_back_to_where_it_was_made(prefix):
    origins = [str(path) for path in (BUILD, ROOT / "solver", prefix.with_name("first"))]
    texts = [output_of("readelf", "-d", prefix / path)
             for path in ("bin/diasolve", "lib/libdiasolve.so", *prefix.rglob("_core.*.so"))]
    texts += [path.read_text() for kind in ("*.cmake", "*.pc") for path in prefix.rglob(kind)]
    assert len(texts) >= 6
    assert [origin for origin in origins for text in texts if origin in text] == []


def test_only_the_c_api_and_the_plugin_entry_are_exported(prefix):
    symbols = output_of("nm", "-D", "--defined-only", prefix / "lib" / "libdiasolve.so")
    assert {line.split()[-1] for line in symbols.splitlines()} == {
        "DiasolveMatCreateShell", "DiasolveRegisterAll", "PetscDLLibraryRegister_diasolve",
        "DiasolveCreate", "DiasolveCreate64", "DiasolveSolve", "DiasolveUpdate", "DiasolveUpdate64",
        "DiasolveDestroy", "DiasolveMessage"}


def test_the_plugin_loads(prefix):
    assert "on host" in output_of(BIN / "poisson_example", "-n", 8, "-ksp_type", "diacg",
                                  "-dll_append", prefix / "lib" / "libdiasolve.so", "-dia_view")


def test_an_outside_cmake_project_builds_and_runs(prefix, tmp_path):
    output_of(CMAKE, "-S", LINKED, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of(CMAKE, "--build", tmp_path)
    assert str(prefix / "lib") in output_of("ldd", tmp_path / "linked")
    assert ANSWER in output_of(MPIEXEC, "-n", 2, tmp_path / "linked")


def test_pkg_config_gives_all_the_flags(prefix, tmp_path):
    flags = output_of("pkg-config", "--cflags", "--libs", "diasolve",
                      PKG_CONFIG_PATH=str(prefix / "lib" / "pkgconfig"))
    output_of(os.environ.get("CC", "cc"), *shlex.split(os.environ.get("CFLAGS", "")),
              LINKED / "linked.c", *shlex.split(flags), f"-Wl,-rpath,{prefix / 'lib'}",
              cwd=tmp_path)
    assert ANSWER in output_of(tmp_path / "a.out")


@pytest.mark.parametrize("language", ["c", "f90"])
def test_a_program_without_petsc_needs_our_library_alone(prefix, tmp_path, language):
    compiler = [os.environ.get("CC", "cc"), f"-I{prefix / 'include'}"]
    if language == "f90":
        compiler = [shutil.which("gfortran") or pytest.skip("needs gfortran"), "-std=f2018",
                    prefix / "include" / "diasolve" / "diasolve.f90"]
    output_of(*compiler, *shlex.split(os.environ.get("CFLAGS", "")), "-Wall", "-Werror",
              LINKED / f"csr.{language}", f"-L{prefix / 'lib'}", "-ldiasolve",
              f"-Wl,-rpath,{prefix / 'lib'}", cwd=tmp_path)
    assert output_of(tmp_path / "a.out") == f"{ANSWER}\nlargest 0.125000\n"


def petsc_is_debians():
    prefix = os.path.realpath(os.environ.get("DIASOLVE_PETSC_PREFIX", "/"))
    return prefix.startswith("/usr/lib/petscdir") and all(
        shutil.which(tool) for tool in ("dpkg-shlibdeps", "file"))


@pytest.mark.skipif(not petsc_is_debians(), reason="needs Debian's PETSc, dpkg-dev and file")
def test_the_debian_package_names_what_it_needs(tmp_path):
    output_of(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("diasolve_*.deb")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    for needed in (r"libpetsc(64)?-real\d", "libhdf5-openmpi", "libarchive", "openmpi-bin"):
        assert re.search(needed, depends), depends
    assert "-dev" not in depends
    files = output_of("dpkg-deb", "--contents", package)
    for path in ("bin/diasolve", "lib/libdiasolve.so", "include/diasolve/diasolve.h",
                 "lib/python3/dist-packages/diasolve/report/main.py"):
        assert f"./usr/{path}" in files
    assert ("./usr/lib/python3/dist-packages/diasolve/_core.cpython" in files) == HAS_MODULE


@pytest.mark.parametrize("defines, reason", [
    (["COMPLEX", "REAL_DOUBLE"], "has complex scalars"), (["REAL_SINGLE"], "is single precision")])
def test_another_scalar_type_is_refused_when_configuring(tmp_path, defines, reason):
    petsc = tmp_path / "petsc"
    (petsc / "lib" / "pkgconfig").mkdir(parents=True)
    (petsc / "lib" / "pkgconfig" / "PETSc.pc").write_text(
        f"prefix={petsc}\nName: PETSc\nDescription: -\nVersion: 3.22.0\nCflags: -I{petsc}\n")
    (petsc / "petscconf.h").write_text("".join(f"#define PETSC_USE_{name} 1\n" for name in defines))
    done = attempt(CMAKE, "-S", ROOT, "-B", tmp_path / "build", f"-DPETSC_DIR={petsc}")
    assert done.returncode != 0
    assert reason in " ".join(done.stderr.split())


def test_a_missing_petsc_gives_one_message(tmp_path):
    finds_nothing = tmp_path / "pkg-config"
    finds_nothing.write_text('#!/bin/sh\n[ "$1" = --version ] && echo 1.8.1\n')
    finds_nothing.chmod(0o755)
    done = attempt(CMAKE, "-S", ROOT, "-B", tmp_path, f"-DPKG_CONFIG_EXECUTABLE={finds_nothing}")
    assert done.returncode != 0 and done.stderr.count("CMake Error") == 1
    assert "needs PETSc" in done.stderr and "./quickstart" in done.stderr


@builds_again
def test_pip_builds_it_from_a_source_package(tmp_path):
    output_of("git", "clone", ROOT, tmp_path / "source")
    output_of(sys.executable, "-c", "import setuptools.build_meta as b; b.build_sdist('..')",
              cwd=tmp_path / "source")
    output_of(sys.executable, "-m", "venv", "--system-site-packages", tmp_path / "venv")
    programs = tmp_path / "venv" / "bin"
    output_of(programs / "pip", "install", "--no-build-isolation", "--no-index",
              *tmp_path.glob("diasolve-*.tar.gz"), timeout=3600)
    output_of(programs / "python", "-c", "import diasolve; diasolve.solve([[4]], [2]).save('a.h5')",
              cwd=tmp_path)
    output_of(programs / "diasolve", "report", "a.h5", cwd=tmp_path)
    assert "Converged" in (tmp_path / "report.html").read_text()


@builds_again
def test_fetch_content_builds_it_from_a_git_url(tmp_path):
    commit = output_of("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    output_of(CMAKE, "-S", LINKED, "-B", tmp_path, f"-DDIASOLVE_GIT_URL={ROOT.as_uri()}",
              f"-DDIASOLVE_GIT_TAG={commit}")
    output_of(CMAKE, "--build", tmp_path, "--target", "linked", timeout=3600)
    assert ANSWER in output_of(MPIEXEC, "-n", 2, tmp_path / "linked")
