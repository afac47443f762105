"""<manymat/device.cuh> gives the library's results and statuses inside a user's kernel."""

import ctypes
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from support.arrays import (
    adjoint,
    assert_all_nan,
    assert_same_bits,
    is_complex,
    transpose,
    with_nan_above_diagonal,
)
from support.backends import on
from support.user_kernels import compile_with, launch, manual_code

import manymat as mm
from manymat._services import locate_library
from support import checks, matrices

HERE = Path(__file__).parent
KALMAN = (HERE.parents[1] / "examples" / "cuda" / "kalman_update.cuh").read_text()
FUNCTIONS_SOURCE = (HERE / "support" / "device_functions.cuh").read_text()
FUNCTIONS = re.findall(r"\w+", re.search(r"enum Function \{(.*?)\}", FUNCTIONS_SOURCE, re.DOTALL)[1])
SCALARS = {"f": "float", "d": "double", "F": "Complex<float>", "D": "Complex<double>"}


class Case(NamedTuple):
    """Square functions get n x n matrices and k right-hand sides, and the others m x n."""

    dtype: str
    m: int
    n: int
    k: int
    p: int = 1
    q: int = 1

    def __str__(self):
        return f"{self.dtype}-{self.m}x{self.n}x{self.k}-team{self.p}x{self.q}"

    @property
    def threads(self):
        return max(32, self.p * self.q)

    @property
    def source(self):
        scalar = ("manymat::device::" if is_complex(self.dtype) else "") + SCALARS[np.dtype(self.dtype).char]
        constants = ", ".join(f"{name} = {getattr(self, name)}" for name in (*self._fields[1:], "threads"))
        prefix = f"#include <manymat/device.cuh>\nusing Scalar = {scalar};\nconstexpr int {constants};\n"
        return prefix + FUNCTIONS_SOURCE

    def result_shapes(self, function):
        m, n, k, least = self.m, self.n, self.k, min(self.m, self.n)
        return {
            "cholesky": [(n, n)],
            "inv": [(n, n)],
            "det": [()],
            "slogdet": [(), ()],
            "eigh": [(n,), (n, n)],
            "eigvalsh": [(n,)],
            "qr": [(m, least), (least, n)],
            "svd": [(m, least), (least,), (least, n)],
            "arithmetic": [(m, k), (n, m), (n, n)],
        }.get(function, [(n, k)])

    def sides(self, count):
        return matrices.gaussian((count, self.n, self.k), self.dtype)

    def run(self, backend, function, a, b=None):
        """The results and the statuses."""
        count, size, side = len(a), self.p * self.q, max(self.m, self.n)
        padded = -(-count * size // self.threads) * self.threads // size
        first, second = np.zeros((2, padded, side * side), self.dtype)
        for room, x in (first, a), (second, self.sides(count) if b is None else b):
            room[:count, : x[0].size] = x.reshape(count, -1)
        results, statuses = np.zeros((padded, 3, side, side), self.dtype), np.zeros((padded, size), np.int32)
        arguments = np.int32(FUNCTIONS.index(function)), first, second, results, statuses
        launch(backend, self.source, "apply_to_batch", padded * size, self.threads, *arguments)
        assert (statuses == statuses[:, :1]).all()
        found = []
        for number, shape in enumerate(self.result_shapes(function)):
            x = results[(slice(count), number, *map(slice, shape), 0, 0)[:4]]
            found.append(x.real if len(shape) == 1 or (function, number) == ("slogdet", 1) else x)
        return found, statuses[:count, 0]


ON_GPU = [Case("float32", 4, 3, 2), Case("complex128", 5, 7, 2, 4, 2)]
ON_EMULATOR = [
    *ON_GPU,
    Case("float32", 1, 1, 1),
    Case("float32", 1, 1, 1, 32, 1),  # where the determinant needs the most workspace
    Case("complex64", 3, 4, 1),
    Case("float64", 9, 7, 3),
    Case("float32", 12, 9, 1, 1, 4),
    Case("complex64", 6, 6, 6, 16, 1),
    Case("float64", 20, 19, 3, 8, 8),
]
every_case = pytest.mark.parametrize(
    "backend, case",
    [*(("emulator", case) for case in ON_EMULATOR), *(("cupy", case) for case in ON_GPU)],
    indirect=["backend"],
    ids=str,
)

# The matrices that each function takes, and its check.
SQUARE = {
    "cholesky": (matrices.positive, checks.cholesky),
    "cholesky_solve": (matrices.triangular, checks.cholesky_solve),
    "solve_pos": (matrices.positive, checks.solve_positive),
    "solve": (matrices.invertible, checks.solve),
    "lower": (matrices.triangular, checks.solve_triangular),
    "inv": (matrices.invertible, checks.inv),
    "det": (matrices.well_conditioned, checks.det),
    "slogdet": (matrices.well_conditioned, checks.slogdet),
    "eigh": (matrices.hermitian, checks.eigh),
    "eigvalsh": (matrices.hermitian, checks.eigvalsh),
}
READ_LOWER = ("cholesky", "cholesky_solve", "solve_pos", "lower", "eigh", "eigvalsh")
SOLVES = ("cholesky_solve", "solve_pos", "solve", "lower")


def benign(case, family, count=5):
    return matrices.benign(family, matrices.Source(case.dtype), (count,), case.n).astype(case.dtype)


@every_case
def test_square_functions_are_accurate(backend, case):
    for function, (family, check) in SQUARE.items():
        a = matrices.mixed(family, case.n, case.dtype, scaled=False).astype(case.dtype)
        results, status = case.run(
            backend, function, with_nan_above_diagonal(a) if function in READ_LOWER else a
        )
        assert not status.any(), function
        check(a, *([case.sides(len(a))] if function in SOLVES else []), *results)


@every_case
def test_rectangular_functions_are_accurate(backend, case):
    # Every third is unscaled. CuPy flushes subnormals, which the smallest float32 ones would need.
    step = 3 if backend.name == "cupy" and case.dtype == "float32" else 1
    a = matrices.mixed_rectangular(case.m, case.n, case.dtype)[::step]
    for function, check in ("qr", checks.qr), ("svd", checks.svd):
        results, status = case.run(backend, function, a)
        assert not status.any(), function
        check(a, *results)


@every_case
def test_upper_and_unit_triangles(backend, case):
    a, b = benign(case, matrices.triangular), case.sides(5)
    (x,), _ = case.run(backend, "upper", transpose(with_nan_above_diagonal(a)))
    checks.solve(transpose(a), b, x)
    eye = np.eye(case.n, dtype=case.dtype)
    (x,), _ = case.run(backend, "unit", np.where(eye, np.nan, a))
    checks.solve(np.tril(a, -1) + eye, b, x)


@every_case
def test_arithmetic(backend, case):
    m, n = case.m, case.n
    data = matrices.gaussian((5, max(m, n) * n), case.dtype)
    rectangle, a = data[:, : m * n].reshape(5, m, n), data[:, : n * n].reshape(5, n, n)
    (product, flipped, combination), _ = case.run(backend, "arithmetic", data)
    checks.matmul(rectangle, case.sides(5), product)
    assert np.array_equal(flipped, adjoint(rectangle))
    assert np.array_equal(combination, 2 * transpose(a) - a + np.eye(n, dtype=case.dtype))


@every_case
def test_a_failure_stays_with_its_matrix(backend, case):
    for function in (*SQUARE, "qr", "svd"):
        if function in SQUARE:
            a = benign(case, SQUARE[function][0])
        else:
            a = matrices.gaussian((5, case.m, case.n), case.dtype)
        expected, _ = case.run(backend, function, a)
        a[1, -1, 0] = np.inf
        a[3, -1] = 0
        results, status = case.run(backend, function, a)
        singular = case.n if function in (*SOLVES, "cholesky", "inv") else 0
        assert status.tolist() == [0, -1, 0, singular, 0], function
        for result, good in zip(results, expected, strict=True):
            assert np.isnan(result[status != 0]).all(), function
            assert np.isfinite(result[3]).all() or singular or function == "slogdet", function
            assert_same_bits(result[::2], good[::2])


@every_case
def test_nan_in_a_right_hand_side_spoils_only_its_column(backend, case):
    a, b = benign(case, matrices.invertible), case.sides(5)
    (expected,), _ = case.run(backend, "solve", a, b)
    b[2, -1, 0] = np.nan
    (x,), status = case.run(backend, "solve", a, b)
    assert status.tolist() == [0, 0, -1, 0, 0]
    assert_all_nan(x[2, :, 0])
    x[2, :, 0] = expected[2, :, 0]
    assert_same_bits(x, expected)


DIVERGENT = """
#include <manymat/device.cuh>
namespace md = manymat::device;
extern "C" __global__ void divergent(const float* as, float* bs) {
  const int i = threadIdx.x;
  float* const b = bs + 5 * i;
  if (i % 2 == 1) md::store(md::solve_pos(md::load<5>(as + 25 * i), md::load<5, 1>(b)).value, b);
  __syncthreads();
  const md::Matrix<float, 2, 2> literal = {1, 2, 3, 4};
  if (i == 0) bs[0] = literal(1, 0);
}
"""


@on("emulator", "cupy")
def test_a_thread_does_not_wait_for_its_warp(backend):
    case = Case("float32", 5, 5, 1)
    a, b, x = benign(case, matrices.positive, 32), case.sides(32), case.sides(32)
    launch(backend, DIVERGENT, "divergent", 32, 32, a, x)
    checks.solve_positive(a[1::2], b[1::2], x[1::2])
    assert x[0, 0, 0] == 3


@on("emulator", "cupy")
def test_the_manuals_kernels(backend):
    count, source = 37, manual_code("cuda")
    a, b = matrices.gaussian((count, 5, 3), "float32"), matrices.gaussian((count, 5, 1), "float32", seed=1)
    x, status = np.zeros((count, 3, 1), np.float32), np.ones(count, np.int32)
    launch(backend, source, "ridge", count, 64, a, b, x, status, np.float32(2), np.int32(count))
    assert not status.any()
    np.testing.assert_allclose(
        x, np.linalg.solve(transpose(a) @ a + 2 * np.eye(3), transpose(a) @ b), atol=1e-5
    )

    a, q = matrices.gaussian((count, 12, 12), "float64"), np.zeros((count, 12, 12))
    launch(backend, source, "orthogonalise", 8 * count, 64, a, q, np.int32(count))
    u, _, vh = np.linalg.svd(a)
    np.testing.assert_allclose(q, u @ vh, atol=1e-12)


@on("emulator", "cupy")
def test_the_fused_kalman_update(backend):
    count = 37
    x, z, h = (matrices.gaussian(shape, "float32") for shape in ((count, 6, 1), (count, 3, 1), (3, 6)))
    p, r = benign(Case("float32", 6, 6, 1), matrices.positive, count), np.eye(3, dtype=np.float32) + 0.5
    p[-1] = -100 * np.eye(6)
    # The information form, which shares no step with the kernel's.
    weighted = transpose(h) @ np.linalg.inv(r.astype(np.float64))
    information = np.linalg.inv(p.astype(np.float64))
    covariance = np.linalg.inv(information + weighted @ h)
    mean = covariance @ (information @ x + weighted @ z)

    status = np.ones(count, np.int32)
    launch(backend, KALMAN, "kalman_update", count, 32, x, p, z, h, r, status, np.int32(count))
    assert status.tolist() == [0] * (count - 1) + [1]
    assert_all_nan((x[-1], p[-1]))
    np.testing.assert_allclose(x[:-1], mean[:-1], atol=1e-5)
    np.testing.assert_allclose(p[:-1], covariance[:-1], atol=1e-5)


def compile_as_cupy_does(source, arch=90):
    if not (path := locate_library("nvrtc")):
        pytest.skip("NVRTC is not installed")
    added = ("-ftz=true", f"-arch=sm_{arch}", "--device-as-default-execution-space")
    return compile_with(ctypes.CDLL(path), source, ("-std=c++20", f"-I{mm.get_include()}", *added))


COMPILED = {
    **{str(case): case.source for case in ON_GPU},
    "manual": manual_code("cuda"),
    "kalman": KALMAN,
    "divergent": DIVERGENT,
}


@pytest.mark.parametrize("name", COMPILED)
def test_nvrtc_compiles_without_a_warning(name):
    image, log = compile_as_cupy_does(COMPILED[name])
    assert image.raw.startswith(b"\x7fELF")
    assert log == ""


@pytest.mark.parametrize(
    "statement, message",
    [
        ("md::inv(md::load<9>(a, md::team<2, 2>(workspaces)))", "Workspace is too small"),
        ("md::load<4>(a, md::team<2, 2>(workspaces))(0, 0)", "reached through each"),
        ("md::team<3, 4>(workspaces)", "powers of two"),
        ("md::team<8, 8>(workspaces)", "or else one team"),
    ],
)
def test_misuse_does_not_compile(statement, message):
    source = f"""#include <manymat/device.cuh>
    namespace md = manymat::device;
    __global__ void misuse(float* a) {{ __shared__ md::Workspace<float, 4> workspaces[8]; {statement}; }}"""
    with pytest.raises(RuntimeError, match=f"manymat: .*{message}"):
        compile_as_cupy_does(source)
