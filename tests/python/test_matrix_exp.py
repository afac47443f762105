"""What is particular to `matrix_exp`: its scaling, and matrices that are hard for it."""

import numpy as np
import pytest
from support.arrays import DTYPES, adjoint, assert_same_bits, assert_status, roundoff
from support.backends import on, sweep
from support.matrices import gaussian
from support.operations import OPERATIONS, N, each_rule_dtype

import manymat as mm
from support import checks, reference

OP = OPERATIONS["matrix_exp"]
each_dtype = pytest.mark.parametrize("dtype", DTYPES)
# On the chip or in lanes, and in memory, where double precision takes a longer polynomial.
each_route = sweep(
    "n, dtype",
    cpu=[(n, dtype) for n in (3, N, 70) for dtype in DTYPES],
    emulator=[(N, "float32"), (N, "complex128"), (67, "complex128")],
    gpu=[(N, "float32"), (N, "complex128"), (130, "float32"), (130, "float64")],
)


def in_corner(block, n, dtype):
    a = np.zeros((n, n), dtype)
    a[: len(block), : len(block)] = block
    return a


@each_route
def test_zero_gives_exactly_the_identity(backend, n, dtype):
    assert_same_bits(backend.run(mm.matrix_exp, np.zeros((n, n), dtype)), np.eye(n, dtype=dtype))


@each_route
def test_each_matrix_is_as_if_alone_beside_a_large_one(backend, n, dtype):
    a = gaussian((4, n, n), dtype) / n
    mixed = a.copy()
    mixed[1] = 1e3 * (a[1] - adjoint(a[1])) * n
    mixed[2] = -1e30 * np.eye(n)
    if n > N:  # each squaring is slow there
        mixed[2] /= 1e27
    x = backend.run(mm.matrix_exp, mixed)
    assert_same_bits(x[::3], backend.run(mm.matrix_exp, a)[::3])
    checks.matrix_exp(mixed[1], x[1])
    assert not x[2].any()


@each_dtype
def test_the_polynomial_is_exact_to_rounding_at_every_norm(backend, dtype):
    """Far below the usual bar, which a wrong last digit of a coefficient or of the reach would pass."""
    scalars = np.outer([1, -1], np.geomspace(1e-3, 8, 200)).ravel().astype(dtype)
    a = np.zeros((len(scalars), N, N), dtype)
    a[:, 0, 0] = scalars
    error = backend.run(mm.matrix_exp, a)[:, 0, 0] / np.exp(reference.widen(scalars)) - 1
    assert (abs(error) < 30 * roundoff(dtype) * np.maximum(abs(scalars), 0.3)).all()


HARD = {
    "hump": [[-49, 24], [-64, 31]],
    "close values": [[1 + 1e-5, 1], [0, 1 - 1e-5]],
    "defective": [[4, 2, 0], [1, 4, 1], [1, 1, 4]],
    "stiff": [[-131, 19, 18], [-390, 56, 54], [-387, 57, 52]],
    "nilpotent": np.eye(4, k=1) * 6,
    "cancelling": [[100, 100], [-100, -100]],
    "generator": [[-1e4, 1e4, 0], [1, -2, 1], [0, 1e-3, -1e-3]],
}


@pytest.mark.parametrize("name", HARD)
@each_dtype
def test_hard_matrices(backend, name, dtype):
    a = in_corner(HARD[name], N, dtype)
    checks.exponential(a, backend.run(mm.matrix_exp, a), reference.by_mpmath(lambda mp, x: mp.expm(x), a))


@each_route
def test_a_large_corner_does_not_cost_the_diagonal_its_digits(backend, n, dtype):
    corner = 1e8
    x = backend.run(mm.matrix_exp, in_corner([[1, corner], [0, -1]], n, dtype))
    exact = [[np.e, corner * np.sinh(1)], [0, 1 / np.e]]
    np.testing.assert_allclose(x[:2, :2], exact, rtol=100 * roundoff(dtype))


@each_rule_dtype
def test_the_squarings_have_no_cap(backend, dtype):
    largest = np.finfo(dtype).max
    a = np.stack([-largest * np.eye(N), in_corner([[0, largest], [0, 0]], N, dtype)]).astype(dtype)
    x = backend.run(mm.matrix_exp, a)
    assert not x[0].any()
    np.testing.assert_allclose(x[1], np.eye(N) + a[1], rtol=8 * roundoff(dtype))


@each_route
def test_a_result_that_is_too_large_is_infinite(backend, n, dtype):
    edge = np.log(np.finfo(dtype).max)
    blocks = [[[edge - 1]], [[edge + 1]], [[3e3, -1], [0, 3e3]], np.eye(3, k=1) * np.finfo(dtype).max ** 0.9]
    if backend.name == "emulator" and n > N:  # where each squaring is slow
        blocks[3] = np.ones((3, 3)) * 1e3
    x, status = backend.run(
        mm.matrix_exp, np.stack([in_corner(b, n, dtype) for b in blocks]), errors="status"
    )
    assert_status(status, [0, 0, 0, 0])
    assert not np.isnan(x).any()
    assert x[3, 0, 2] == np.inf
    np.testing.assert_allclose(x[0, 0, 0], np.exp(edge - 1), rtol=1000 * edge * roundoff(dtype))
    np.testing.assert_array_equal(x[1], np.diag([np.inf] + [1] * (n - 1)))
    np.testing.assert_array_equal(x[2, :2, :2], [[np.inf, -np.inf], [0, np.inf]])


@on("emulator", "torch-cuda")
@pytest.mark.parametrize(
    ("n", "dtype", "p", "q"),
    [(16, "complex128", 8, 4), (30, "float64", 8, 4), (40, "float64", 8, 8), (61, "float64", 16, 16)],
)
def test_teams_that_sum_on_the_tensor_cores(backend, n, dtype, p, q):
    operands = OP.mixed(dtype, n, limit=5)
    with mm.tuning.forced(mm.tuning.Choice("registers", p, q, 1, "usual")):
        OP.verify(operands, backend.run(OP, *operands))


@on("emulator", "torch-cuda")
def test_one_large_matrix_whose_products_other_blocks_share(backend):
    n = 260 if backend.name == "emulator" else 700
    a = gaussian((n, n), "float32") / n
    checks.matrix_exp(a, backend.run(mm.matrix_exp, a))
