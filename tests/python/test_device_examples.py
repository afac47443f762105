"""The fused Kalman update works from nvcc, by the installed CMake package, and from CuPy."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.backends import on

import manymat as mm

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def build_with_nvcc(folder, arch):
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    settings = f"-Dmanymat_DIR={mm.get_cmake_dir()}", f"-DCMAKE_CUDA_ARCHITECTURES={arch}"
    run("cmake", "-S", EXAMPLES / "cuda", "-B", folder, *settings, "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON")
    run("cmake", "--build", folder)
    return folder / "track"


def test_nvcc_needs_only_the_headers(tmp_path):
    assert "libmanymat" not in run("ldd", build_with_nvcc(tmp_path, 75))


@on("device-array")
def test_the_program_from_nvcc_runs(backend, tmp_path):
    lines = run(build_with_nvcc(tmp_path, mm.devices()[0].arch)).replace("-nan", "nan").splitlines()
    assert lines == ["status 0: position (3, 6, 9)", "status 1: position (nan, nan, nan)"]


@on("torch-cuda")
def test_the_raw_kernel_agrees_with_pytorch(backend):
    pytest.importorskip("cupy")
    assert run(sys.executable, EXAMPLES / "kalman_fused.py", "--count=1000").endswith("\n0 filters failed.\n")
