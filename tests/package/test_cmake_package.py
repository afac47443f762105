"""A C++ program can use the library that pip installed."""

import subprocess
from pathlib import Path

import pytest

import manymat as mm

EXAMPLE = Path(__file__).parents[2] / "examples" / "cpp"


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    run("cmake", "-S", EXAMPLE, "-B", folder, f"-Dmanymat_DIR={mm.get_cmake_dir()}")
    run("cmake", "--build", folder)
    return folder


def test_the_comparison_with_lapack_agrees(built):
    if not (built / "beside_lapack").exists():
        pytest.skip("CMake found no LAPACK to link")
    assert " 0 entries differ" in run(built / "beside_lapack")


def test_example_builds_and_runs_without_cuda(built):
    assert run(built / "solve").splitlines() == ["status 0: x = (1, 2)", "status 2: x = (nan, nan)"]
    assert "CMAKE_CUDA_COMPILER" not in (built / "CMakeCache.txt").read_text()
    assert "libcuda" not in run("ldd", built / "solve")
